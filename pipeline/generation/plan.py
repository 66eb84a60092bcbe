"""The plan of a map: every player's copy of one share of zones, and the links between them."""

import heapq
import math
from collections import Counter, defaultdict
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pipeline.generation.seats import Seat, dot, heading, length
from pipeline.generation.zones import FRONT, MAIN, NATURAL, Share, Zone, neck

#: The widths of the main's ramp of the same in StarCraft II, and of the natural's entrance.
RAMP, SC2_RAMP, ENTRANCE = 3.0, 2.0, 6.0
#: The narrowest and the widest of the other gates, and the most that linked zones may be apart.
NARROW, WIDE, LONGEST_LINK = 5.0, 9.5, 12.0
#: A wall or rocks close short cuts until the way to the enemy is this long, or this many times as
#: long as by air.
RUSH, DETOUR = 160.0, 1.85
#: For each player: the most short cuts that are closed, and the most rocks.
CUTS, ROCKS = 4, 3
#: The most zones that no cliff parts.
LONGEST_PLATEAU = 3


class Link(NamedTuple):
    one: int
    other: int
    width: float
    #: "gate", "rocks" (a gate that they close) or "open" (no cliff parts the zones).
    kind: str = "gate"


#: A link and its copies, which are taken or left together.
type Twins = tuple[Link, ...]


class Blueprint(NamedTuple):
    seats: list[Seat]
    #: Player after player. Each has a copy of a zone in the middle, but links lead to the first.
    zones: list[Zone]
    links: list[Link]


def draw_plan(
    random: np.random.Generator, seats: list[Seat], half: float, islands: bool, is_sc2: bool
) -> Blueprint | None:
    """Return a plan for a map that reaches `half` each way, or None if this try found no room."""
    share = Share(random, seats, half, islands).draw()
    if share is None:
        return None
    network = _Network(random, seats, share, islands, SC2_RAMP if is_sc2 else RAMP)
    if not network.is_sound():
        return None
    if not islands:
        network.lengthen_rush(rocks=is_sc2)
    if is_sc2:
        network.add_rocks()
    network.open_up()
    return network.blueprint()


class _Network:
    """The zones of all players, and the links that are chosen so far."""

    def __init__(
        self,
        random: np.random.Generator,
        seats: list[Seat],
        share: list[Zone],
        islands: bool,
        ramp: float,
    ) -> None:
        self.random, self.seats, self.count, self.islands = random, seats, len(share), islands
        self.zones = [
            zone._replace(centre=seat.place(zone.centre), player=player, number=number)
            for player, seat in enumerate(seats)
            for number, zone in enumerate(share)
        ]
        self.home = (*self._twins(MAIN, NATURAL, ramp), *self._twins(NATURAL, FRONT, ENTRANCE))
        self.chosen: list[Twins] = []
        self._choose(self._candidates())
        self._drop_dead_ends()
        self.reached = _joined(self._links())

    def _twins(self, one: int, other: int, width: float) -> Twins:
        """Return a link from one of the first player's zones, as each player has it."""
        links: dict[frozenset[int], Link] = {}
        for player, seat in enumerate(self.seats):
            ends = []
            for zone in (self.zones[one], self.zones[other]):
                owner = (player + (-zone.player if seat.flipped else zone.player)) % len(self.seats)
                ends.append(owner * self.count * bool(zone.centre) + zone.number)
            links.setdefault(frozenset(ends), Link(ends[0], ends[1], width))
        return tuple(links.values())

    def _candidates(self) -> list[Twins]:
        """Return the links that have room for a gate: first those of fronts, then of bases."""
        zones = self.zones
        centres, radii = np.array([z.centre for z in zones]), np.array([z.radius for z in zones])
        ranked: dict[frozenset[frozenset[int]], tuple[float, Twins]] = {}
        for one, first in enumerate(zones[FRONT : self.count], FRONT):
            gaps = length(centres - first.centre) - radii - first.radius
            for other in np.flatnonzero(
                (gaps <= LONGEST_LINK) & (centres != first.centre)
            ).tolist():
                second = zones[other]
                if second.number < one or (second.player and (self.islands or not second.centre)):
                    continue
                others = (centres != first.centre) & (centres != second.centre)
                aside = (length(centres - neck(first, second)) - radii)[others].min()
                # The walls of the zones on either side take their part of the gap between them.
                room = 1.6 * aside - gaps[other] / 4 - 3.3
                if room >= NARROW:
                    twins = self._twins(one, other, min(room, self.random.uniform(7.2, WIDE)))
                    rank = (first.role == second.role) - 2 * (one == FRONT) + self.random.uniform()
                    ranked.setdefault(frozenset(frozenset(k[:2]) for k in twins), (rank, twins))
        return [twins for _, twins in sorted(ranked.values())]

    def _choose(self, candidates: list[Twins]) -> None:
        """Take each link that leaves a field some walls, and a base one side for its resources."""
        exits: dict[int, list[complex]] = defaultdict(list)
        for twins in candidates:
            new: dict[int, list[complex]] = defaultdict(list)
            for one, other, *_ in twins:
                way = heading(self.zones[other].centre - self.zones[one].centre)
                new[one].append(way)
                new[other].append(-way)
            own = [index for index in new if index < self.count]
            if all(_can_have(self.zones[index], exits[index] + new[index]) for index in own):
                self.chosen.append(twins)
                for index in own:
                    exits[index] += new[index]

    def _drop_dead_ends(self) -> None:
        """Leave out each field that leads nowhere."""
        while True:
            ends = Counter(end for link in self._links() for end in link[:2])
            dead = {i for i, count in ends.items() if count == 1 and self.zones[i].role == "field"}
            kept = [twins for twins in self.chosen if dead.isdisjoint(twins[0][:2])]
            if kept == self.chosen:
                return
            self.chosen = kept

    def _links(self) -> list[Link]:
        return [*self.home, *(link for twins in self.chosen for link in twins)]

    def _passable(self) -> list[Link]:
        return [link for link in self._links() if link.kind != "rocks"]

    def is_sound(self) -> bool:
        """Say whether there is a third base, and more than one way out and to the enemy."""
        links = self._passable()
        if _joined(links) != self.reached or sum(FRONT in link[:2] for link in links) < 3:
            return False
        if not any(self.zones[index].role == "expansion" for index in self.reached):
            return False
        round_about = _joined([k for k in links if all(self.zones[i].centre for i in k[:2])])
        return self.islands or round_about.issuperset(range(0, len(self.zones), self.count))

    def _close(self, twins: Twins, with_rocks: bool) -> bool:
        """Wall a link up, or block it with rocks, if the plan can do without it."""
        before, rocks = self.chosen, tuple(link._replace(kind="rocks") for link in twins)
        self.chosen = [other for other in before if other != twins] + [rocks] * with_rocks
        if not (is_sound := self.is_sound()):
            self.chosen = before
        return is_sound

    def lengthen_rush(self, rocks: bool) -> None:
        """Close short cuts to the enemy. With `rocks`, the first can be opened again."""
        mains = np.array([zone.centre for zone in self.zones[:: self.count]])
        wanted = min(RUSH, DETOUR * length(mains[1:] - mains[0]).min())
        for cut in range(CUTS):
            distance, way = self._rush()
            # A cut near a front would cost it a way out.
            middle_first = sorted(range(len(way)), key=lambda n: abs(2 * n + 1 - len(way)))
            cuts = [twins for n in middle_first for twins in self.chosen if way[n] in twins]
            if distance >= wanted or not any(
                self._close(twins, rocks and not cut) for twins in cuts
            ):
                break

    def _rush(self) -> tuple[float, tuple[Link, ...]]:
        """Return the length and the links of the shortest way to an enemy, from neck to neck."""
        exits = defaultdict(list)
        for link in self._passable():
            at = neck(self.zones[link.one], self.zones[link.other])
            exits[link.one].append((link, link.other, at))
            exits[link.other].append((link, link.one, at))
        queue: list[tuple[float, tuple[Link, ...], int, complex]]
        queue, seen = [(0.0, (), MAIN, self.zones[MAIN].centre)], set()
        while True:
            distance, way, here, place = heapq.heappop(queue)
            if here != MAIN and self.zones[here].role == "main":
                return distance + length(self.zones[here].centre - place), way
            if (here, place) not in seen:
                seen.add((here, place))
                for link, there, at in exits[here]:
                    if at != place:
                        step = (distance + float(length(at - place)), (*way, link), there, at)
                        heapq.heappush(queue, step)

    def add_rocks(self) -> None:
        """Block the narrowest gates that can be spared, at most one to a zone."""
        for twins in sorted(self.chosen, key=lambda twins: twins[0].width):
            rocks = [link for link in self._links() if link.kind == "rocks"]
            if len(rocks) >= ROCKS * len(self.seats):
                break
            if set(twins[0][:2]) <= self.reached - {end for link in rocks for end in link[:2]}:
                self._close(twins, with_rocks=True)

    def open_up(self) -> None:
        """Join zones on one level into long plateaus. No three are joined round one corner."""
        plateau = list(range(self.count))
        for index, twins in enumerate(self.chosen):
            one, other = (self.zones[end] for end in twins[0][:2])
            ends = plateau[one.number], plateau[other.number]
            is_flat = twins[0].kind == "gate" and one.level == other.level
            is_chain = ends[0] != ends[1] and sum(map(plateau.count, ends)) <= LONGEST_PLATEAU
            if is_flat and is_chain and one.centre and other.centre:
                plateau = [ends[0] if number in ends else number for number in plateau]
                self.chosen[index] = tuple(link._replace(kind="open") for link in twins)

    def blueprint(self) -> Blueprint:
        """Return the plan. What nobody could walk to is water, unless it is an island to take."""
        numbers = {self.zones[index].number for index in self.reached}
        zones = [
            zone
            if zone.number in numbers or (self.islands and zone.role == "expansion")
            else zone._replace(role="water")
            for zone in self.zones
        ]
        links = [link for link in self._links() if zones[link.one].number in numbers]
        return Blueprint(self.seats, zones, links)


def _can_have(zone: Zone, exits: list[complex]) -> bool:
    """Say whether a zone can have links in these directions."""
    if zone.role == "expansion":
        return len(exits) <= 3 and all(dot(*pair) > -0.4 for pair in combinations(exits, 2))
    return len(exits) <= (5 if zone.centre else math.inf)


def _joined(links: list[Link]) -> set[int]:
    """Return the zones that links join to the first."""
    neighbours = defaultdict(set)
    for one, other, *_ in links:
        neighbours[one].add(other)
        neighbours[other].add(one)
    joined, last = {MAIN}, {MAIN}
    while last := {there for here in last for there in neighbours[here]} - joined:
        joined |= last
    return joined
