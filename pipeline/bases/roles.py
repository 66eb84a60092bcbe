"""What each base is to each start: its main, its naturals and its thirds, with their entrances."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.model.features import Base, Chokepoint, Region, Role
from pipeline.model.record import in_map_units
from pipeline.model.table import Table
from pipeline.model.terrain import Terrain

#: How many of the bases nearest a start are considered.
CANDIDATES = 8
#: A base with no gas counts as this much farther, when the natural is chosen.
NO_GAS = 1.5
#: A third may be this much farther from its start than from another.
CONTESTED = 1.1
#: Ground is held from farther out if that leaves at most this share of the width to guard.
NARROWER = 0.9


class Door(NamedTuple):
    """What roles need to know of a chokepoint."""

    id: int
    regions: tuple[int, int]
    width: float
    blocked: bool


#: By region: each door that leads out of it, and the region beyond.
type Exits = dict[int, list[tuple[Door, int]]]


def find_roles(
    terrain: Terrain,
    regions: Table[Region],
    chokepoints: Table[Chokepoint],
    bases: Table[Base],
    base_steps: NDArray[np.int32],
) -> Table[Role]:
    """Return, for each start in turn: its main, its naturals and its thirds."""
    starts = [base for base in bases if base.is_start and base.region]
    if not starts:
        return Table.of(Role, ())
    # Maps put starts without resources where observers are to look.
    starts = [start for start in starts if start.resources] or starts
    exits = _exits(chokepoints, terrain.profile.min_gap * terrain.cell_size)
    rows = {s.id: in_map_units(base_steps[s.id - 1], terrain.cell_size).tolist() for s in starts}
    areas = regions["area"].tolist()
    players = [_Player(start, starts, areas, exits, tuple(bases), rows) for start in starts]
    taken = {base.id for player in players for base in player.naturals}
    return Table.of(Role, [role for player in players for role in player.roles(taken)])


def _exits(chokepoints: Table[Chokepoint], least_width: float) -> Exits:
    exits: Exits = defaultdict(list)
    columns = (
        chokepoints[name].tolist() for name in ("region_a", "region_b", "width", "open_width")
    )
    for number, (one, other, width, open_width) in enumerate(zip(*columns, strict=True), 1):
        if width >= least_width:
            door = Door(number, (one, other), width, open_width == 0)
            exits[one].append((door, other))
            exits[other].append((door, one))
    return exits


class _Player:
    def __init__(
        self,
        start: Base,
        starts: Sequence[Base],
        areas: Sequence[float],
        exits: Exits,
        bases: Sequence[Base],
        distances: dict[int, list[float]],
    ) -> None:
        self.start, self.areas, self.exits = start, areas, exits
        self.settled = {base.region for base in bases}
        self.distance = distances[start.id]
        rivals = [other for other in starts if other.region != start.region]
        self.hostile = {other.region or 0 for other in rivals}
        nearest = sorted(range(len(bases)), key=self.distance.__getitem__)[: 2 * CANDIDATES]
        # A distance may be finite through a crack in the terrain, which no unit fits.
        in_reach = self._joined([start.region or 0], (), must_be_open=True)
        walkable = (bases[n] for n in nearest if self.distance[n] < np.inf)
        self.near = [b for b in walkable if not b.is_start and b.region in in_reach][:CANDIDATES]
        self.to_rival = {
            b.id: min((distances[r.id][b.id - 1] for r in rivals), default=np.inf)
            for b in self.near
        }
        self.main = self._hold(start, "main", behind=())

        rivals = [other for other in rivals if self.distance[other.id - 1] < np.inf]
        # Where blockers shut the player in, front and back are as they will be once they go.
        is_open = start.region in self._exposed((), must_be_open=True)
        exposed = self._exposed(self.main.regions, is_open)
        self.back = [b for b in self.near if rivals and b.region not in exposed]

        def inconvenience(base: Base) -> float:
            """A natural is near, and on the way to the enemies."""
            own = self.distance[base.id - 1]
            detour = sum(
                own + distances[r.id][base.id - 1] - self.distance[r.id - 1] for r in rivals
            )
            return own * (NO_GAS if base.is_mineral_only else 1) + detour / 2 / max(len(rivals), 1)

        front = [base for base in self.near if base not in self.back]
        self.naturals = sorted(front, key=inconvenience)[:1] + self.back[:1]

    def roles(self, taken: Collection[int]) -> list[Role]:
        thirds = [
            base
            for base in self.near
            if base.id not in taken
            and self.distance[base.id - 1] <= CONTESTED * self.to_rival[base.id]
        ]
        # Ground distances of twins may differ by rounding, so the air helps to order them.
        thirds = sorted(thirds[:2], key=lambda b: self.distance[b.id - 1] + self._air(b))
        named = [(b, "back_natural" if b in self.back else "natural") for b in self.naturals]
        named += [(base, "third") for base in thirds]
        return [self.main, *(self._hold(base, role, self.main.regions) for base, role in named)]

    def _air(self, base: Base) -> float:
        return math.dist(self.start.position, base.position)

    def _hold(self, base: Base, role: str, behind: Collection[int]) -> Role:
        """Return the role, holding the base's own region and any that narrow its doors."""
        held = {base.region or 0}
        doors = self._doors(held, behind)
        # A main or a natural holds its forecourt, but not the middle of the map.
        room = self.areas[(base.region or 0) - 1] if role != "third" else 0
        while True:
            sides = {region for door in doors for region in door.regions}
            beyond = {region for region in sides - self.settled if self.areas[region - 1] <= room}
            wider = [
                (self._doors(held | {r}, behind), r) for r in sorted(beyond - held - {*behind})
            ]
            better, region = min(wider, key=lambda option: _width(option[0]), default=([], 0))
            if not 0 < _width(better) <= NARROWER * _width(doors):
                break
            doors, held = better, held | {region}
            room -= self.areas[region - 1]
        ids = tuple(sorted(door.id for door in doors))
        distance = self.distance[base.id - 1]
        return Role(self.start.id, role, base.id, distance, tuple(sorted(held)), ids)

    def _doors(self, held: set[int], behind: Collection[int]) -> list[Door]:
        """Return the chokepoints by which an enemy can enter, now or once blockers are gone.

        That is not by way of the regions `behind`, unless there is no other way; and where no
        enemy can come on foot, it is all of them.
        """
        borders = [way for region in held for way in self.exits[region] if way[1] not in held]
        for shut in ({*held, *behind}, held):
            exposed = self._exposed(shut, must_be_open=False)
            if doors := [door for door, outside in borders if outside in exposed]:
                return doors
        return [door for door, _ in borders]

    def _exposed(self, shut: Collection[int], must_be_open: bool) -> set[int]:
        """Return the regions that the region graph joins to an enemy, through none of `shut`."""
        return self._joined(self.hostile, shut, must_be_open)

    def _joined(
        self, first: Collection[int], shut: Collection[int], must_be_open: bool
    ) -> set[int]:
        found = [region for region in first if region not in shut]
        seen = {*found, *shut}
        for here in found:
            for door, there in self.exits[here]:
                if there not in seen and not (must_be_open and door.blocked):
                    seen.add(there)
                    found.append(there)
        return set(found)


def _width(doors: Sequence[Door]) -> float:
    return sum(door.width for door in doors)
