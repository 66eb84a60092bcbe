"""The cheapest way over a grid of costs. A step costs its length times its two cells' mean cost."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.errors import TerrainError
from pipeline.grid.heap import lowest_bit
from pipeline.grid.jit import inline, kernel
from pipeline.grid.moves import FIRST, STEP_LENGTH, legal_moves, offset
from pipeline.grid.units import DIAGONAL

#: A cell that costs nothing is searched as if it cost this, so that the shortest free way wins.
#: If all costs are under 1, it is this share of the greatest.
LEAST_COST = 1e-6
#: A cost from here up closes its cell; sums of lesser ones cannot overflow.
CLOSED = 1e200
# The queue sorts 63-bit keys by digits of this many bits.
DIGIT_BITS, DIGITS, LEVELS = 6, 64, 11


def check_cost(cost: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Return a user's cost grid as a copy that the kernels can trust."""
    try:
        given = np.asarray(cost)
    except ValueError as error:
        raise TerrainError("cost must have rows of one length") from error
    if given.shape != shape or given.dtype.kind not in "biuf":
        raise TerrainError(
            f"cost must be a grid of numbers with the map's shape, {shape} as [row, column], "
            f"not {given.dtype} of shape {given.shape}"
        )
    grid = np.array(given, np.float64, order="C")
    if np.ma.isMaskedArray(cost):
        grid[np.ma.getmaskarray(cost)] = np.inf
    if not grid.min() >= 0:
        row, column = np.argwhere(~(grid >= 0))[0]
        raise TerrainError(f"cost must be 0 or more, but [{row}, {column}] is {grid[row, column]}")
    return grid


def cheapest_way(
    free: NDArray[np.bool_], cost: NDArray[np.float64], start: int, goal: int
) -> NDArray[np.int64]:
    """Return the cells of the cheapest way, or none. `free` must leave out the closed cells."""
    if min(start, goal) < 0 or not (free.flat[start] and free.flat[goal]):
        return np.empty(0, np.int64)
    least = float(cost.min())
    if least < 1:  # Blocked cells are often left at 0, which would blunt the search's aim.
        least = float(np.where(free, cost, np.inf).min())
    if least < LEAST_COST:
        cost, least = np.where(free, cost, 0), LEAST_COST
        if 0 < (most := cost.max()) < 1:
            cost /= most
        np.maximum(cost, least, out=cost)
    return _search(legal_moves(free), cost.ravel(), least, start, goal)


@kernel
def _search(
    moves: NDArray[np.uint8], cost: NDArray[np.float64], least: float, start: int, goal: int
) -> NDArray[np.int64]:
    """A* from the goal, with a radix queue, which suits any range of costs.

    A key counts cheapest steps. Cells with one key are taken in any order, and again if they gain.
    A cell waits in the list for the highest digit in which its key differs from the present one.
    """
    size, columns, legal = moves.size, moves.shape[1], moves.reshape(moves.size)
    total, came = np.empty(size, np.float64), np.empty(size, np.uint8)
    for index in range(size):
        total[index] = np.inf
    # Rings of (next, previous): the cells, then a head for each list. A taken cell is its own next.
    rings = np.empty((size + DIGITS * LEVELS, 2), np.uint32)
    for head in range(size, len(rings)):
        rings[head, 0] = rings[head, 1] = head
    # By level, a bit for each list that may hold a cell.
    used = np.zeros(LEVELS, np.int64)
    scale, key, here = 0.5 / least, 0, np.uint32(goal)
    total[goal] = 0
    aim = np.uint32(columns), start // columns, start % columns
    while key <= _key(total[start] * scale):
        reach, own, steps = total[here], cost[here], legal[here]
        rings[here, 0] = here
        # Which steps gain is hard to predict, so find out with no branch. Illegal ones stay put.
        gains = 0
        for turn in range(8):
            there = np.uint32(here + offset(turn, columns) * (steps >> turn & 1))
            gains |= (reach + STEP_LENGTH[turn] * (own + cost[there]) < total[there]) << turn
        while gains:
            direction, gains = FIRST[gains], gains & gains - 1
            there = np.uint32(here + offset(direction, columns))
            if total[there] < np.inf and rings[there, 0] != there:
                _unlink(rings, there)
            new = reach + STEP_LENGTH[direction] * (own + cost[there])
            total[there], came[there] = new, direction
            _file(rings, used, there, max(_key(new * scale + _rest(there, aim)), key), key)
        level = 0
        while True:
            while not used[level]:
                level += 1
                if level == LEVELS:
                    return _trace(came, total, start, goal, columns)
            digit = lowest_bit(used[level])
            ring = np.uint32(size + level * DIGITS + digit)
            here = rings[ring, 0]
            if here != ring:
                if level == 0:
                    key = key & -DIGITS | digit
                    break
                key = _key(total[here] * scale + _rest(here, aim))
                if rings[here, 0] == ring:
                    break
                key = key >> level * DIGIT_BITS << level * DIGIT_BITS
            used[level] ^= 1 << digit
            while rings[ring, 0] != ring:
                cell, level = rings[ring, 0], 0
                _unlink(rings, cell)
                _file(rings, used, cell, _key(total[cell] * scale + _rest(cell, aim)), key)
        _unlink(rings, here)
    return _trace(came, total, start, goal, columns)


@inline
def _key(steps: float) -> Any:
    # Past the whole numbers that a float can hold, its bits still rise with it.
    return np.int64(steps) if steps < 2.0**52 else np.float64(steps).view(np.int64)


@inline
def _rest(cell: Any, aim: tuple[Any, int, int]) -> float:
    """Return the length of the direct way to a row and column, on a grid of so many columns."""
    columns, row, column = aim
    own_row = np.uint32(cell) // columns
    down, across = abs(np.int64(own_row) - row), abs(np.int64(cell - own_row * columns) - column)
    return max(down, across) + (DIAGONAL - 1) * min(down, across)


@inline
def _file(
    rings: NDArray[np.uint32], used: NDArray[np.int64], cell: Any, key: int, now: int
) -> None:
    level = 0
    while key >> DIGIT_BITS != now >> DIGIT_BITS:
        key, now, level = key >> DIGIT_BITS, now >> DIGIT_BITS, level + 1
    digit = key & DIGITS - 1
    used[level] |= 1 << digit
    head = np.uint32(len(rings) - (LEVELS - level) * DIGITS + digit)
    last = rings[head, 1]
    rings[cell, 0], rings[cell, 1] = head, last
    rings[last, 0] = rings[head, 1] = cell


@inline
def _unlink(rings: NDArray[np.uint32], cell: Any) -> None:
    after, before = rings[cell, 0], rings[cell, 1]
    rings[before, 0], rings[after, 1] = after, before


@kernel
def _trace(
    came: NDArray[np.uint8], total: NDArray[np.float64], start: int, goal: int, columns: int
) -> NDArray[np.int64]:
    if total[start] == np.inf:
        return np.empty(0, np.int64)
    cell, count = start, 1
    while cell != goal:
        cell, count = cell - offset(came[cell], columns), count + 1
    way = np.empty(count, np.int64)
    way[0] = start
    for place in range(1, count):
        way[place] = way[place - 1] - offset(came[way[place - 1]], columns)
    return way
