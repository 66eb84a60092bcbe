"""The cheapest way over a grid of costs. A step costs its length times its two cells' mean cost."""

from typing import Any, NamedTuple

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


class Leaps(NamedTuple):
    """Moves from cell to cell that are no steps, such as jumps. Each is listed from both ends."""

    #: Those from a cell are from `first[cell]` up to `first[cell + 1]`. Empty if there are none.
    first: NDArray[np.int64]
    target: NDArray[np.int64]
    length: NDArray[np.float64]
    #: Whether any is shorter than the direct way, so that a search cannot be aimed.
    are_shortcuts: bool


NO_LEAPS = Leaps(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), False)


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
    goals, starts = np.array([goal], np.int64), np.array([start], np.int64)
    _, onward = search(legal_moves(free), NO_LEAPS, cost.ravel(), least, goals, starts, np.inf)
    return trace(onward, start)


def cheapest_field(
    free: NDArray[np.bool_], cost: NDArray[np.float64], goals: NDArray[np.int64], limit: float
) -> NDArray[np.float64]:
    """Return each cell's least cost to a goal, in cells; infinite past `limit`."""
    free = free & (cost < CLOSED)
    least = max(float(cost.min(where=free & (cost > 0), initial=CLOSED)), 1 / CLOSED)
    goals, everywhere = goals[free.take(goals)], np.empty(0, np.int64)
    twice, _ = search(legal_moves(free), NO_LEAPS, cost.ravel(), least, goals, everywhere, limit)
    return np.where(twice <= 2 * limit, twice / 2, np.inf).reshape(free.shape)


@kernel
def search(
    moves: NDArray[np.uint8],
    leaps: Leaps,
    cost: NDArray[np.float64],
    least: float,
    goals: NDArray[np.int64],
    starts: NDArray[np.int64],
    limit: float,
) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
    """Return twice each cell's cost to a goal, and its next cell: itself at a goal, -1 for none.

    Both are final on the ways from `starts`; with no starts, on every cell up to `limit`.
    This is A* from the goals to the box round the starts, with a radix queue for any costs.
    A key counts cheapest steps. Cells with one key are taken in any order, and again if they gain.
    A cell waits in the list for the highest digit in which its key differs from the present one.
    """
    size, columns, legal = moves.size, moves.shape[1], moves.reshape(moves.size)
    total, onward = np.empty(size, np.float64), np.empty(size, np.int32)
    for index in range(size):
        total[index], onward[index] = np.inf, -1
    if not len(goals):
        return total, onward
    # Rings of (next, previous): the cells, then a head for each list. A taken cell is its own next.
    rings = np.empty((size + DIGITS * LEVELS, 2), np.uint32)
    for head in range(size, len(rings)):
        rings[head, 0] = rings[head, 1] = head
    # By level, a bit for each list that may hold a cell.
    used = np.zeros(LEVELS, np.int64)
    scale, key, here = 0.5 / least, 0, np.uint32(goals[0])
    aim = _box(starts[:0] if leaps.are_shortcuts else starts, columns)
    for goal in goals:
        if total[goal] and goal != here:
            _file(rings, used, np.uint32(goal), _key(_rest(goal, aim)), key)
        total[goal], onward[goal] = 0, goal
    settled, last_key = 0, _key(2 * limit * scale)
    while key <= last_key:
        while settled < len(starts) and key > _key(total[starts[settled]] * scale):
            settled += 1
        if 0 < settled == len(starts):
            break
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
            total[there], onward[there] = new, here
            _file(rings, used, there, max(_key(new * scale + _rest(there, aim)), key), key)
        if len(leaps.first):
            for leap in range(leaps.first[here], leaps.first[here + 1]):
                there = np.uint32(leaps.target[leap])
                new = reach + leaps.length[leap] * (own + cost[there])
                if new < total[there]:
                    if total[there] < np.inf and rings[there, 0] != there:
                        _unlink(rings, there)
                    total[there], onward[there] = new, here
                    _file(rings, used, there, max(_key(new * scale + _rest(there, aim)), key), key)
        level = 0
        while True:
            while not used[level]:
                level += 1
                if level == LEVELS:
                    return total, onward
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
    return total, onward


@inline
def _key(steps: float) -> Any:
    # Past the whole numbers that a float can hold, its bits still rise with it.
    return np.int64(steps) if steps < 2.0**52 else np.float64(steps).view(np.int64)


@kernel
def _box(cells: NDArray[np.int64], columns: int) -> tuple[Any, ...]:
    """Return the columns, and the cells' least and greatest row and column; with no cells, all."""
    top, bottom, left, right = (2**31, 0, columns, 0) if len(cells) else (0, 2**31, 0, columns)
    for cell in cells:
        row, column = divmod(cell, columns)
        top, bottom = min(top, row), max(bottom, row)
        left, right = min(left, column), max(right, column)
    return np.uint32(columns), top, bottom, left, right


@inline
def _rest(cell: Any, aim: tuple[Any, ...]) -> float:
    """Return the length of the direct way to a `_box`."""
    columns, top, bottom, left, right = aim
    row = np.int64(np.uint32(cell) // columns)
    column = np.int64(cell) - row * columns
    down, across = max(top - row, row - bottom, 0), max(left - column, column - right, 0)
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
def trace(onward: NDArray[np.int32], start: int) -> NDArray[np.int64]:
    """Return the cells from a start to its goal, or none."""
    if onward[start] < 0:
        return np.empty(0, np.int64)
    cell, count = start, 1
    while onward[cell] != cell:
        cell, count = onward[cell], count + 1
    way = np.empty(count, np.int64)
    way[0] = start
    for place in range(1, count):
        way[place] = onward[way[place - 1]]
    return way
