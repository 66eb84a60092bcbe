"""Everything that is kept of an analysed map, in the database or in a snapshot."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.model.features import Area, Base, Gates, Layout, Role, Unserved

#: The grids that follow from the passable ground alone, by their names on a `State`.
SCENE_GRIDS = ("islands", "clearance", "closest_base")
#: Stored distances are whole numbers, this many to a cell; `NO_WAY` is infinity.
STEP, NO_WAY = 29, 2**29


@dataclass(frozen=True)
class Record:
    name: str
    layout: Layout
    bases: tuple[Base, ...]
    unserved: tuple[Unserved, ...]
    roles: tuple[Role, ...]
    areas: tuple[Area, ...]
    #: The ground distance from each base to each other.
    base_steps: NDArray[np.int32]
    #: `SCENE_GRIDS` and `closest_chokepoint`.
    grids: dict[str, NDArray[Any]]
    #: A snapshot has none: they are quicker to build than to check.
    gates: Gates | None = None
