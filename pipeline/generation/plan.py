"""The plan of a map: round zones at three levels, and the links between them.

One player's share is drawn and every other player gets a turned or mirrored copy. Points are
complex numbers from the middle of the map, in units of which a base needs a radius of 12.
"""

import cmath
import math
from collections import Counter
from itertools import combinations
from typing import NamedTuple, SupportsInt

import numpy as np
from numpy.typing import NDArray

BASE_RADIUS = 12.0
#: The water kept round the map.
SHORE = 2.0
#: The most that two linked zones may be apart, and the least between two players' islands.
LONGEST_LINK = 9.0
STRAIT = 9.0
#: The width of an entrance to each kind of zone. A link has the narrower of its two.
WIDTHS = {"main": 4.0, "natural": 6.0, "expansion": 7.0, "field": 8.5}

type Points = NDArray[np.complex128]


class Seat(NamedTuple):
    """How the drawn share is moved to one player: flipped about the x axis or not, then turned."""

    turn: complex
    flipped: bool

    def place(self, points: Points) -> Points:
        return self.turn * (np.conj(points) if self.flipped else points)

    def undo(self, points: Points) -> Points:
        return np.conj(points / self.turn) if self.flipped else points / self.turn


class Zone(NamedTuple):
    #: "main", "natural", "expansion", "field" (which has no resources) or "water".
    role: str
    centre: complex
    radius: float
    level: int
    player: int = 0
    #: The copies of one drawn zone share this number.
    number: int = 0


class Link(NamedTuple):
    one: int
    other: int
    width: float


class Blueprint(NamedTuple):
    seats: list[Seat]
    zones: list[Zone]
    links: list[Link]


def draw_plan(
    random: np.random.Generator, players: int, half: float, islands: bool, mirror: bool
) -> Blueprint | None:
    """Return a plan for a map that reaches `half` each way, or None if this try found no room."""
    seats = _seats(players, mirror)
    share = _Share(random, seats, half, islands).draw()
    if share is None:
        return None
    zones = _copies(share, seats)
    links = _links(zones, islands)
    # The players must be joined round the middle as well: a map needs more than one way to attack.
    round_about = _joined([link for link in links if all(zones[i].centre for i in link[:2])])
    if not islands and not round_about.issuperset(range(0, len(zones), len(share))):
        return None
    joined = {zones[index].number for index in _joined(links)}
    # What nobody could walk to stays water, unless it is an island to expand to.
    kept = [z for n, z in enumerate(share) if n in joined or (islands and z.role == "expansion")]
    zones = _copies(kept, seats)
    has_third = any(share[number].role == "expansion" for number in joined)
    return Blueprint(seats, zones, _links(zones, islands)) if has_third else None


def _joined(links: list[Link]) -> set[int]:
    """Return the zones that links join to the first."""
    joined = {0}
    while more := {i for link in links if joined.intersection(link[:2]) for i in link[:2]} - joined:
        joined |= more
    return joined


def _copies(share: list[Zone], seats: list[Seat]) -> list[Zone]:
    return [
        zone._replace(centre=complex(seat.place(np.array(zone.centre))), player=player, number=n)
        for player, seat in enumerate(seats)
        for n, zone in enumerate(share)
    ]


def _seats(players: int, mirror: bool) -> list[Seat]:
    """Return the seats. Mirrored ones pair up about lines, of which one is the y axis."""
    step = 2 * math.pi / players
    return [
        Seat(1j * cmath.exp(1j * step * (player + mirror * player % 2)), mirror and player % 2 == 1)
        for player in range(players)
    ]


class _Share:
    """One player's zones, put down where neither they nor their copies overlap any other."""

    def __init__(
        self, random: np.random.Generator, seats: list[Seat], half: float, islands: bool
    ) -> None:
        self.random, self.seats, self.half, self.islands = random, seats, half, islands
        self.zones: list[Zone] = []
        self.points = random.uniform(-half, half, (3000, 2)) @ np.array([1, 1j])
        copies = np.array([seat.place(self.points) for seat in seats])
        # The radius that a zone could have at each point: first for the shore, then for others.
        self.inland = half - SHORE - np.maximum(abs(copies.real), abs(copies.imag)).max(axis=0)
        self.room = (abs(copies[1:] - copies[0]).min(axis=0) - STRAIT * islands) / 2

    def draw(self) -> list[Zone] | None:
        """Return the main, its natural, the field in front of that, and whatever else fits."""
        random, points, inland = self.random, self.points, self.inland
        whim = random.uniform(0, 1, len(points))
        # The room is half the way to the nearest copy, so the players end up evenly spaced.
        apart = self.room * (1 + 0.25 * whim) + abs(points) / 2 - inland
        # On a crowded map the main and the natural shrink to the least that a base needs.
        spare = np.clip(self.half**2 / len(self.seats) / 500 - 1.7, 0, 1)
        main, natural = BASE_RADIUS + 1 + 3 * spare, BASE_RADIUS + spare
        if not (
            self._add("main", main, 2, apart)
            and self._add("natural", natural, 1, 20 * whim - inland, self._beside(natural))
            and self._add("field", 9, 0, 20 * whim + inland, self._beside(9))
        ):
            return None
        front = self.zones[2].centre
        middle = min(abs(zone.centre) - zone.radius for zone in self.zones)
        if middle > 8 and not self.islands:
            radius = min(middle, random.uniform(0.15, 0.25) * self.half)
            self._take(Zone("field", 0j, radius, int(len(self.seats) < 5 and random.integers(2))))
        # Expansions line the shore, which leaves the middle to the armies.
        shore = inland < BASE_RADIUS + 9
        third = self.half * shore - abs(points - front) - inland
        if not self._add("expansion", BASE_RADIUS, random.integers(2), third):
            return None
        while self._add("expansion", BASE_RADIUS, random.integers(2), -self.room - inland, shore):
            if random.integers(3):
                self._add("water", 7, 0, -self.room - inland, inland < 10)
        if self.half > 80 or self.islands:
            self._add("expansion", BASE_RADIUS, 1, -self.room - inland)
        for _ in range(round(self.half**2 / 2000 / len(self.seats))):
            self._add("water", 8, 0, random.permutation(whim), abs(points - front) > 22)
        for radius in (11, 8.5, 6):
            level = int(radius > 10)
            while self._add("field", radius, level, whim - self.room):
                level = int(radius > 8 and not level and random.integers(2))
        return [zone for zone in self.zones if zone.role != "water"]

    def _beside(self, radius: float) -> NDArray[np.bool_]:
        """Return the points at which a zone of this radius would be next to the last one."""
        last = self.zones[-1]
        return abs(self.points - last.centre) <= last.radius + radius + 2.5

    def _add(
        self,
        role: str,
        radius: float,
        level: SupportsInt,
        liking: NDArray[np.float64],
        allowed: NDArray[np.bool_] | bool = True,
    ) -> bool:
        """Put a zone at the best-liked allowed point that has room, if there is one."""
        fits = (np.minimum(self.room, self.inland) >= radius) & allowed
        if fits.any():
            best = np.argmax(np.where(fits, liking, -np.inf))
            self._take(Zone(role, complex(self.points[best]), radius, int(level)))
        return bool(fits.any())

    def _take(self, zone: Zone) -> None:
        self.zones.append(zone)
        for player, seat in enumerate(self.seats):
            centre = seat.place(np.array(zone.centre)) / self.seats[0].turn
            keep_off = zone.radius + STRAIT * (self.islands and player > 0)
            self.room = np.minimum(self.room, abs(self.points - centre) - keep_off)


def _links(zones: list[Zone], islands: bool) -> list[Link]:
    """Link each main to its natural, that to its field, and the other zones to their neighbours.

    Links from fields to expansions or to the middle come first, then the shortest. The copies of
    a link are taken or left together.
    """
    pairs = [(index, index + 1) for index, zone in enumerate(zones) if zone.number < 2]
    centres, radii = np.array([z.centre for z in zones]), np.array([z.radius for z in zones])
    # Each player has a copy of the middle zone, but one is enough to link to.
    public = [i for i, z in enumerate(zones) if z.number > 1 and (z.centre or not z.player)]
    copies: dict[tuple[int, float, int, int], list[tuple[int, int]]] = {}
    for one, other in combinations(public, 2):
        first, second = zones[one], zones[other]
        way = second.centre - first.centre
        gap = abs(way) - first.radius - second.radius
        if gap > LONGEST_LINK or (islands and first.player != second.player):
            continue
        neck = first.centre + way / abs(way) * (first.radius + gap / 2)
        others = (centres != first.centre) & (centres != second.centre)
        if (abs(centres - neck) - radii)[others].min() > WIDTHS["expansion"] / 2:
            low, high = sorted((first.number, second.number))
            rank = (first.role == second.role) - (0 in (first.centre, second.centre))
            key = (rank, round(gap, 6), low, high)
            copies.setdefault(key, []).append((one, other))
    entrances: Counter[int] = Counter()
    for (_, _, *numbers), twins in sorted(copies.items()):
        if all(entrances[n] < _most_entrances(zones[n]) for n in numbers):
            pairs += twins
            entrances.update(numbers)
    return [Link(*pair, min(WIDTHS[zones[i].role] for i in pair)) for pair in pairs]


def _most_entrances(zone: Zone) -> float:
    """Return how many links a zone may have. Every player has a copy of those to the middle."""
    if zone.role == "expansion":
        return 2
    return math.inf if zone.level == 0 else 3 if zone.centre else 1
