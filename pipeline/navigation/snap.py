"""Moving a point off blocked ground, to where a unit can stand."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.flood import flood
from pipeline.grid.jit import kernel
from pipeline.grid.moves import COLUMN_STEP, ROW_STEP, STEP_LENGTH
from pipeline.model.profiles import Profile
from pipeline.model.terrain import Terrain


class Ground(NamedTuple):
    """What snapping needs to know of a map."""

    passable: NDArray[np.bool_]
    #: The ground without objects and buildings.
    bare: NDArray[np.bool_]
    height: NDArray[Any]
    level_step: float
    #: How many cells a point may move.
    reach: int

    @classmethod
    def of(cls, terrain: Terrain, passable: NDArray[np.bool_]) -> Ground:
        profile = terrain.profile
        return cls(
            passable, terrain.walkable, terrain.height, profile.level_step, snap_range(profile)
        )


def snap_range(profile: Profile) -> int:
    """Return how many cells a point may move: enough to leave a town hall with buildings by it."""
    return max(8, profile.hall_width, profile.hall_height)


@kernel
def snap(ground: Ground, cell: int) -> int:
    """Return the passable cell on this cell's level that is nearest to it, or -1 if none is near.

    Of equals, the lowest number wins. `cell` must be on the map.
    """
    passable, _, height, level_step, reach = ground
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


@kernel
def exits(ground: Ground, cells: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return, for each cell, a row of the nine cells where a way from it may start; -1 for none.

    The first is where it snaps to. A cell inside an object also has the first passable cell in
    each of the eight directions, if that is within `reach`, and at most half of `reach` farther
    than the nearest of them. A question takes the one that serves it best.
    """
    found, steps = np.full((len(cells), 9), -1), np.empty(8)
    columns = ground.passable.shape[1]
    for index, cell in enumerate(cells):
        found[index, 0] = snap(ground, cell)
        row, column = divmod(cell, columns)
        if ground.bare[row, column] and not ground.passable[row, column]:
            limit = float(ground.reach)
            for direction in range(8):
                steps[direction] = _steps_out(ground, row, column, direction)
                limit = min(limit, steps[direction] * STEP_LENGTH[direction] + ground.reach / 2)
            for direction in range(8):
                if steps[direction] * STEP_LENGTH[direction] <= limit + 1e-6:
                    step = ROW_STEP[direction] * columns + COLUMN_STEP[direction]
                    found[index, 1 + direction] = cell + int(steps[direction]) * step
    return found


@kernel
def _steps_out(ground: Ground, row: int, column: int, direction: int) -> float:
    """Return the steps over bare ground to a passable cell; infinite if a wall comes first."""
    bare, down, across = ground.bare, ROW_STEP[direction], COLUMN_STEP[direction]
    for steps in range(1, ground.reach + 1):
        row, column = row + down, column + across
        if not (0 <= row < bare.shape[0] and 0 <= column < bare.shape[1]):
            break
        if not (bare[row, column] and bare[row - down, column] and bare[row, column - across]):
            break
        if ground.passable[row, column]:
            return steps
    return np.inf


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
