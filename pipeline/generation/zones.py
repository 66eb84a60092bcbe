"""One player's share of a map: round zones at three levels, packed clear of the others' copies.

Lengths are in the plan's units, of which a base needs a radius of 11.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.generation.seats import Seat, dot, heading, length, shores

BASE_RADIUS = 11.0
#: The water kept round the map, and the least between two players' islands.
SHORE, STRAIT = 1.0, 9.0
#: The first zones of every share. The front is the field that the natural opens onto.
MAIN, NATURAL, FRONT = range(3)


class Zone(NamedTuple):
    #: "main", "natural", "expansion", "field" (which has no resources) or "water".
    role: str
    centre: complex
    radius: float
    level: int
    player: int = 0
    #: The copies of one drawn zone share this number.
    number: int = 0


def neck(one: Zone, other: Zone) -> complex:
    """Return the middle of the gap between two zones."""
    way = other.centre - one.centre
    return one.centre + (way + heading(way) * (one.radius - other.radius)) / 2


class Share:
    """Puts zones down where neither they nor their copies overlap any other."""

    def __init__(
        self, random: np.random.Generator, seats: list[Seat], half: float, islands: bool
    ) -> None:
        self.random, self.seats, self.half, self.islands = random, seats, half, islands
        self.zones: list[Zone] = []
        x, y = random.uniform(-half, half, (2, 6000))
        points = x + 1j * y
        # The radius that a zone could have at each point: first for the shore, then for others.
        inland = half - SHORE - np.max([dot(points, side) for side in shores(seats)], axis=0)
        self.points, self.inland = points[inland > 5], inland[inland > 5]
        copies = np.array([seat.place(self.points) for seat in seats])
        self.room = (length(copies[1:] - copies[0]).min(axis=0) - STRAIT * islands) / 2

    def draw(self) -> list[Zone] | None:
        """Return the main, its natural, the front, a third base, and whatever else fits."""
        random, points, inland = self.random, self.points, self.inland
        whim = random.uniform(0, 1, len(points))
        # On a crowded map the main shrinks to little more than a base needs.
        spare = min(max(self.half * self.half / len(self.seats) / 500 - 1.7, 0), 1)
        # The room is half the way to the nearest copy, so the players end up evenly spaced. Where
        # that leaves none for a natural, some tries must ask for less.
        enough = self.half if spare == 1 else random.uniform(0.15, 1) * self.half
        apart = np.minimum(self.room, enough) * (1 + 0.15 * whim) + length(points) / 2 - inland
        natural = BASE_RADIUS + 1
        if not self._add("main", BASE_RADIUS + 2 + 2.5 * spare, apart, level=2):
            return None
        # The way out of the main leads along the shore, and not straight at an enemy.
        enemies = [self._copy(self.zones[MAIN], seat) for seat in self.seats[1:]]
        to_enemy = np.min([length(points - enemy) for enemy in enemies], axis=0)
        if not (
            self._add(
                "natural", natural, 8 * whim - inland + to_enemy / 2, self._beside(natural), 1
            )
            and self._add(
                "field", 9 + spare, 12 * whim + inland + to_enemy / 2, self._beside(9 + spare)
            )
        ):
            return None
        front = self.zones[FRONT].centre
        middle = min(float(length(zone.centre)) - zone.radius for zone in self.zones)
        if middle > 0 and not self.islands:
            is_lake = middle < 8 or not random.integers(3)
            radius = min(middle, random.uniform(4, 8) if is_lake else random.uniform(9, 11))
            self._take(Zone("water" if is_lake else "field", 0j, radius, int(random.integers(2))))
        if not self._add("expansion", BASE_RADIUS, -length(points - front) - inland / 2):
            return None
        # Most expansions line the shore, which leaves the middle to the armies.
        shore = inland < BASE_RADIUS + 7
        while self._add(
            "expansion", BASE_RADIUS, -abs(self.room - BASE_RADIUS - 4) - inland / 2, shore
        ):
            pass
        if self.islands or sum(zone.role == "expansion" for zone in self.zones) < 5:
            self._add("expansion", BASE_RADIUS, -self.room - inland)
        # The wide middle of a large map has bases, lakes and plains of its own.
        for _ in range(round((self.half * self.half - 4000) / 1500 / len(self.seats))):
            self._add("expansion", BASE_RADIUS, random.permutation(whim), self.room < 13)
            self._add("field", 13, whim - self.room, length(points - front) > 36)
            self._add("water", 4, whim - self.room, length(points - front) > 22)
        for radius in (10, 8.5, 7):
            while self._add("field", radius, whim - self.room):
                pass
        return [zone for zone in self.zones if zone.role != "water"]

    def _beside(self, radius: float) -> NDArray[np.bool_]:
        """Return the points at which a zone of this radius would be next to the last one."""
        last = self.zones[-1]
        return length(self.points - last.centre) <= last.radius + radius + 2.5

    def _add(
        self,
        role: str,
        radius: float,
        liking: NDArray[np.float64],
        allowed: NDArray[np.bool_] | bool = True,
        level: int | None = None,
    ) -> bool:
        """Put a zone at the best-liked allowed point that has room, if there is one."""
        fits = (np.minimum(self.room, self.inland) >= radius) & allowed
        if not fits.any():
            return False
        centre = complex(self.points[np.argmax(np.where(fits, liking, -np.inf))])
        self._take(Zone(role, centre, radius, self._level(centre) if level is None else level))
        return True

    def _level(self, centre: complex) -> int:
        """Return low or middle ground: more often than not, that of the nearest zone."""
        nearest = min(self.zones[NATURAL:], key=lambda zone: length(zone.centre - centre))
        return nearest.level if self.random.uniform() < 0.55 else 1 - nearest.level

    def _take(self, zone: Zone) -> None:
        self.zones.append(zone)
        for player, seat in enumerate(self.seats):
            keep_off = zone.radius + STRAIT * (self.islands and player > 0)
            self.room = np.minimum(
                self.room, length(self.points - self._copy(zone, seat)) - keep_off
            )

    def _copy(self, zone: Zone, seat: Seat) -> complex:
        """Return the centre of another player's copy of a zone, as this share sees it."""
        return complex(self.seats[0].undo(seat.place(zone.centre)))
