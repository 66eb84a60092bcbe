"""Everything that is kept of an analysed map. The stages fill it; all else only carries it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.units import NO_WAY, STEP
from pipeline.model.features import Area, Base, Chokepoint, Obstacle, Region, Role, Unserved
from pipeline.model.gates import Gates
from pipeline.model.objects import Box
from pipeline.model.table import Table
from pipeline.model.terrain import Terrain

#: The record's tables, by their names in it and in the database.
FEATURES: dict[str, type] = {
    "obstacles": Obstacle,
    "regions": Region,
    "chokepoints": Chokepoint,
    "bases": Base,
    "unserved": Unserved,
    "roles": Role,
    "areas": Area,
}
#: Its grids of ids, which change seldom along a row.
ID_GRIDS = ("labels", "islands", "closest_base", "closest_chokepoint")


@dataclass(frozen=True, kw_only=True)
class Record:
    name: str
    terrain: Terrain

    obstacles: Table[Obstacle]
    regions: Table[Region]
    chokepoints: Table[Chokepoint]
    bases: Table[Base]
    unserved: Table[Unserved]
    roles: Table[Role]
    areas: Table[Area]

    #: The region of each cell; 0 where the bare ground is blocked or in no region.
    labels: NDArray[Any]
    #: Each passable cell's island, from 1 and the largest first; 0 on blocked cells.
    islands: NDArray[Any]
    closest_base: NDArray[Any]
    closest_chokepoint: NDArray[Any]
    #: In `CLEARANCE_SCALE` parts of a cell.
    clearance: NDArray[Any]

    #: The ground distance from each base to each other, in `STEP` parts of a cell.
    base_steps: NDArray[np.int32]
    #: A snapshot has none: they are quicker to build than to check.
    gates: Gates | None = None

    #: The state of the game that all this holds for. A stored map's is the start.
    gone: frozenset[int] = frozenset()
    buildings: frozenset[Box] = frozenset()

    def check(self) -> None:
        """Raise ValueError unless the parts of a record that was read back fit one another."""
        for name in (*ID_GRIDS, "clearance"):
            grid = getattr(self, name)
            if grid.shape != self.terrain.walkable.shape or grid.dtype.kind != "u":
                raise ValueError(f"its grid {name} does not fit the map")
        if self.base_steps.shape != (len(self.bases),) * 2:
            raise ValueError("its distances do not fit its bases")
        regions, chokepoints, bases, roles = self.regions, self.chokepoints, self.bases, self.roles
        sides = chokepoints["region_a"], chokepoints["region_b"]
        references = {
            "regions": (self.labels, bases["region"], *sides),
            "chokepoints": (self.closest_chokepoint, regions["chokepoints"].values),
            "bases": (self.closest_base, roles["start"], roles["base"]),
        }
        for name, columns in references.items():
            if max(ids.max(initial=0) for ids in columns) > len(getattr(self, name)):
                raise ValueError(f"some of its {name} are missing")
        if bases["resources"].values.max(initial=0) > len(self.terrain.objects):
            raise ValueError("some of its objects are missing")


def in_map_units(steps: NDArray[np.int32], cell_size: float) -> NDArray[np.float64]:
    """Return stored distances as lengths, which are infinite where there is no way."""
    return np.where(steps < NO_WAY, steps * cell_size / STEP, np.inf)
