"""Moving a point off blocked ground, to where a unit can stand."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.flood import flood
from pipeline.grid.jit import kernel
from pipeline.model.profiles import Profile
from pipeline.model.terrain import Terrain


class Ground(NamedTuple):
    """What snapping needs to know of a map."""

    passable: NDArray[np.bool_]
    height: NDArray[Any]
    level_step: float
    #: How many cells a point may move.
    reach: int

    @classmethod
    def of(cls, terrain: Terrain, passable: NDArray[np.bool_]) -> Ground:
        profile = terrain.profile
        return cls(passable, terrain.height, profile.level_step, snap_range(profile))


def snap_range(profile: Profile) -> int:
    """Return how many cells a point may move: enough to leave a town hall with buildings by it."""
    return max(8, profile.hall_width, profile.hall_height)


@kernel
def snap(ground: Ground, cell: int) -> int:
    """Return the passable cell on this cell's level that is nearest to it, or -1 if none is near.

    Of equals, the lowest number wins. `cell` must be on the map.
    """
    passable, height, level_step, reach = ground
    rows, columns = passable.shape
    row, column = cell // columns, cell % columns
    if passable[row, column]:
        return cell
    level, nearest, least = np.float64(height[row, column]), -1, reach * reach + 1
    for other_row in range(max(row - reach, 0), min(row + reach + 1, rows)):
        for other in range(max(column - reach, 0), min(column + reach + 1, columns)):
            gap = (other_row - row) ** 2 + (other - column) ** 2
            on_level = abs(height[other_row, other] - level) < level_step
            if gap < least and passable[other_row, other] and on_level:
                nearest, least = other_row * columns + other, gap
    return nearest


def step_out(passable: NDArray[np.bool_], room: NDArray[np.bool_], cell: int, reach: int) -> int:
    """Return the cell of `room` that is nearest over ground, so never through a wall; or -1."""
    row, column = divmod(cell, passable.shape[1])
    top, left = max(row - reach, 0), max(column - reach, 0)
    window = np.s_[top : row + reach + 1, left : column + reach + 1]
    width = passable[window].shape[1]
    distance = flood(passable[window], [(row - top) * width + column - left], limit=reach).distance
    distance[~room[window]] = np.inf
    row, column = divmod(int(distance.argmin()), width)
    return (top + row) * passable.shape[1] + left + column if distance[row, column] <= reach else -1
