"""Straight lines between cells: whether they are clear, what they cost, and smoothing with them."""

import math

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import kernel

#: Stands for a cost of 1 everywhere.
NO_COST = np.empty((0, 0))
#: The most rounds of drawing a smooth way tight; later ones gain next to nothing.
TIGHTENINGS = 3


@kernel
def measure(
    way: NDArray[np.int64], free: NDArray[np.bool_], cost: NDArray[np.float64]
) -> tuple[float, float]:
    """Return the length and the cost of the lines that join these cells."""
    length = total = 0.0
    columns = free.shape[1]
    for place in range(1, way.size):
        start, end = way[place - 1], way[place]
        down, right = end // columns - start // columns, end % columns - start % columns
        length += math.sqrt(down * down + right * right)
        total += _line_cost(free, cost, start, end)
    return length, total


@kernel
def _line_cost(free: NDArray[np.bool_], cost: NDArray[np.float64], start: int, end: int) -> float:
    """Return a line's cost, taken at each row or column that it crosses; infinite if not clear.

    It is clear if the cell centres on both of its sides are free, so it keeps as far from
    obstacles as a way of steps does.
    """
    columns = free.shape[1]
    row, column = start // columns, start % columns
    down, right = end // columns - row, end % columns - column
    steps = max(abs(down), abs(right), 1)
    total = 0.0
    for step in range(steps):
        y, x = row + down * step / steps, column + right * step / steps
        next_y, next_x = row + down * (step + 1) / steps, column + right * (step + 1) / steps
        for near_row in range(int(min(y, next_y)), math.ceil(max(y, next_y)) + 1):
            for near in range(int(min(x, next_x)), math.ceil(max(x, next_x)) + 1):
                if not free[near_row, near]:
                    return np.inf
        if cost.size:
            total += cost[int(y + 0.5), int(x + 0.5)] + cost[int(next_y + 0.5), int(next_x + 0.5)]
    return math.sqrt(down * down + right * right) * (total / (2 * steps) if cost.size else 1.0)


def smooth_way(
    way: NDArray[np.int64], free: NDArray[np.bool_], cost: NDArray[np.float64]
) -> NDArray[np.int64]:
    """Return a few waypoints, joined by clear lines that cost no more than the way did.

    Jumping as far as possible overshoots each bend. So lay the lines out as cells again and jump
    from the other end, which draws the bends in towards the corners that cause them.
    """
    best = _thin(way, free, cost)
    for _ in range(TIGHTENINGS):
        back = _thin(_lay_out(best, free.shape[1])[::-1].copy(), free, cost)
        forth = _thin(_lay_out(back, free.shape[1])[::-1].copy(), free, cost)
        if measure(forth, free, cost)[1] >= measure(best, free, cost)[1]:
            break
        best = forth
    return best


def _thin(
    way: NDArray[np.int64], free: NDArray[np.bool_], cost: NDArray[np.float64]
) -> NDArray[np.int64]:
    while (fewer := _shortcut(way, free, cost)).size < way.size:
        way = fewer
    return way


def _lay_out(way: NDArray[np.int64], columns: int) -> NDArray[np.int64]:
    """Return the cells along the lines between these."""
    places = np.divmod(way, columns)
    steps = np.append(0, np.abs(np.diff(places)).max(axis=0).cumsum())
    row, column = (np.interp(np.arange(steps[-1] + 1), steps, along) + 0.5 for along in places)
    return row.astype(np.int64) * columns + column.astype(np.int64)


@kernel
def _shortcut(
    way: NDArray[np.int64], free: NDArray[np.bool_], cost: NDArray[np.float64]
) -> NDArray[np.int64]:
    """Jump from each kept cell to a far one that a line reaches, found by doubling and halving."""
    legs = np.zeros(way.size)
    for place in range(1, way.size):
        legs[place] = _line_cost(free, cost, way[place - 1], way[place])
    kept = np.empty(way.size, np.int64)
    kept[0], count, here = way[0], 1, 0
    while here < way.size - 1:
        good, bad, spent = here + 1, way.size, legs[here + 1]
        while good + 1 < bad:
            trial = min(2 * good - here, bad - 1) if bad == way.size else (good + bad) // 2
            skipped = spent
            for place in range(good + 1, trial + 1):
                skipped += legs[place]
            if _line_cost(free, cost, way[here], way[trial]) <= skipped * (1 + 1e-12):
                good, spent = trial, skipped
            else:
                bad = trial
        kept[count], here = way[good], good
        count += 1
    return kept[:count]


@kernel
def centres(
    way: NDArray[np.int64], columns: int, transform: tuple[float, ...]
) -> NDArray[np.float64]:
    """Do what `Frame.centres` does, which would take longer than finding the way."""
    a, b, c, d, e, f = transform
    points = np.empty((way.size, 2))
    for place in range(way.size):
        row = np.uint32(way[place]) // np.uint32(columns)
        x, y = way[place] - np.int64(row) * columns + 0.5, row + 0.5
        points[place, 0], points[place, 1] = x * a + y * b + c, x * d + y * e + f
    return points
