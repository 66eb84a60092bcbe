"""Gaps: the straight lines over free ground between two walls.

A disc gets from one place to another just if it can do so without crossing a gap that is
narrower than itself. Every question of whether a unit fits comes down to these. A gap runs between
two corners of cells, so its squared width is a whole number.
"""

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import inline, kernel

#: The row and column of the upper end, and then of the other.
type Gap = tuple[int, int, int, int]

# The blocked cells round a corner, as bits.
NORTH_WEST, NORTH_EAST, SOUTH_WEST, SOUTH_EAST = 1, 2, 4, 8


@kernel
def narrow_gaps(free: NDArray[np.bool_], size: int) -> list[Gap]:
    """Return the gaps whose squared width is under `size`. The grid's edge is no wall.

    A slanted gap is left out if another wall stands in its box, since that leaves narrower ones.
    """
    rows, columns = free.shape
    gaps = [(0, 0, 0, 0) for _ in range(0)]
    corners = np.zeros(-(-columns // 8) * 8, np.uint8)
    eights, cells = corners.view(np.uint64), free.view(np.uint8)
    for row in range(1, rows):
        above, below = cells[row - 1], cells[row]
        for left in range(columns - 1):
            bits = above[left] | above[left + 1] << 1 | below[left] << 2 | below[left + 1] << 3
            corners[left] = 15 - bits if bits else 0
        for eight in range(len(eights)):
            for left in range(8 * eight, 8 * eight + 8 if eights[eight] else 0):
                blocked, column = corners[left], left + 1
                if blocked and not blocked & (NORTH_EAST | SOUTH_EAST):
                    end = column + 1
                    while end < columns and (end - column) ** 2 < size:
                        if not (above[end] and below[end]):
                            gaps.append((row, column, row, end))
                            break
                        end += 1
                if blocked and not blocked & (SOUTH_WEST | SOUTH_EAST):
                    end = row + 1
                    while end < rows and (end - row) ** 2 < size:
                        if not (free[end, left] and free[end, column]):
                            gaps.append((row, column, end, column))
                            break
                        end += 1
                if blocked in (NORTH_WEST, NORTH_EAST):
                    way = 1 if blocked == NORTH_WEST else -1
                    first, room = (column, columns - column) if way > 0 else (left, column)
                    for down in range(rows - row):
                        across = 0
                        while across < room and down * down + across * across < size:
                            if not free[row + down, first + way * across]:
                                if down and across:
                                    gaps.append((row, column, row + down, column + way * across))
                                break
                            across += 1
                        room = across
                        if not room:
                            break
    return gaps


@inline
def squared_width(gap: Gap) -> int:
    return (gap[2] - gap[0]) ** 2 + (gap[3] - gap[1]) ** 2


@kernel
def crossing_steps(gap: Gap, columns: int, steps: NDArray[np.int64]) -> int:
    """List the straight steps that meet a gap, each as its two cells, and return their number.

    `steps` needs two rows for each row and column of the grid.
    """
    count = 0
    y, x, down, across = gap[0], gap[1], gap[2] - gap[0], gap[3] - gap[1]
    for row in range(down):
        column, part = divmod(2 * x * down + across * (2 * row + 1) - down, 2 * down)
        for left in range(column - (part == 0), column + 1):
            cell = (y + row) * columns + left
            steps[count, 0], steps[count, 1], count = cell, cell + 1, count + 1
    wide = abs(across)
    for column in range(wide):
        row, part = divmod(2 * y * wide + down * (2 * column + 1) - wide, 2 * wide)
        for top in range(row - (part == 0), row + 1):
            cell = top * columns + (x + column if across > 0 else x - column - 1)
            steps[count, 0], steps[count, 1], count = cell, cell + columns, count + 1
    return count


@kernel
def widest_way(
    free: NDArray[np.bool_], near: NDArray[np.bool_], side: NDArray[np.int8], size: int
) -> int:
    """Return the squared width of the widest disc that gets from side 0 to side 1, up to `size`.

    It keeps to the `near` cells, of which none is on the grid's edge. `side` is -1 between them.
    """
    rows, columns = free.shape
    # The narrowest gap that the step east, and the step south, from each cell meets.
    widths = np.full((2, free.size), size, np.int32)
    steps = np.empty((2 * (rows + columns), 2), np.int64)
    for gap in narrow_gaps(free, size):
        for step in range(crossing_steps(gap, columns, steps)):
            cell, south = steps[step, 0], int(steps[step, 1] - steps[step, 0] > 1)
            widths[south, cell] = min(widths[south, cell], squared_width(gap))
    # Flood while no gap is narrower than `size`, then lower it to the widest that was in the way.
    is_open, sides = (free & near).ravel(), side.ravel()
    best, waiting, count = np.zeros(free.size, np.int32), np.empty(free.size, np.int32), 0
    for cell in range(free.size):
        if is_open[cell] and sides[cell] == 0:
            best[cell], waiting[count], count = size, cell, count + 1
    stack = np.empty(free.size, np.int32)
    while count:
        size, top, kept = 0, 0, 0
        for cell in waiting[:count]:
            size = max(size, best[cell] * is_open[cell])
        for cell in waiting[:count]:
            if is_open[cell] and best[cell] == size:
                is_open[cell], stack[top], top = False, cell, top + 1
            elif is_open[cell]:
                waiting[kept], kept = cell, kept + 1
        count = kept
        while top:
            top -= 1
            cell = stack[top]
            if sides[cell] == 1:
                return size
            for south, step in ((0, 1), (0, -1), (1, columns), (1, -columns)):
                other = cell + step
                if is_open[other]:
                    width = widths[south, min(cell, other)]
                    if width >= size:
                        is_open[other], stack[top], top = False, other, top + 1
                    elif width > best[other]:
                        if not best[other]:
                            waiting[count], count = other, count + 1
                        best[other] = width
    return 0
