"""Cracks: the gaps beside objects that are too narrow for any unit, and pockets behind them."""

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.components import find_runs
from pipeline.grid.jit import kernel


def without_cracks(
    free: NDArray[np.bool_], bare: NDArray[np.bool_], least: int
) -> NDArray[np.bool_]:
    """Return `free` less each gap of under `least` cells between an object and anything solid.

    Objects are the cells that `free` lacks of `bare`. The grid's edge is solid.
    """
    if least == 1:
        return free
    left = free.copy()
    _close_cracks(left, np.pad(free, least), np.flatnonzero(bare > free), least)
    return left


def without_pockets(
    free: NDArray[np.bool_], bare: NDArray[np.bool_], least: int
) -> NDArray[np.bool_]:
    """Return `free` less each piece of under `least` cells that objects cut off from larger ground.

    A point on a mineral patch would otherwise snap to the nook behind it, which nobody can reach.
    """
    pieces, whole = find_runs(free, diagonal=False), find_runs(bare, diagonal=False)
    is_pocket = pieces.smaller_than(least)
    is_pocket[1:] &= ~whole.smaller_than(least)[pieces.labels_in(whole)]
    left = free.copy()
    pieces.fill(left, is_pocket, False)
    return left


@kernel
def _close_cracks(
    left: NDArray[np.bool_], free: NDArray[np.bool_], objects: NDArray[np.intp], least: int
) -> None:
    """Clear the cells between each object's cell and a solid one that is too near.

    The rest of the box that the two span must be free, or they are parts of one corner. `free`
    has a solid margin of `least` cells.
    """
    for cell in objects:
        row, column = divmod(cell, left.shape[1])
        y, x = row + least, column + least
        for down in range(-least * free[y - 1, x], least * free[y + 1, x] + 1):
            for across in range(-least * free[y, x - 1], least * free[y, x + 1] + 1):
                gap = max(abs(down) - 1, 0) ** 2 + max(abs(across) - 1, 0) ** 2
                if free[y + down, x + across] or not 0 < gap < least**2:
                    continue
                top, bottom = min(down, 0), max(down, 0) + 1
                first, end = min(across, 0), max(across, 0) + 1
                solid, line = 0, top
                while solid <= 2 and line < bottom:
                    for step in range(first, end):
                        solid += not free[y + line, x + step]
                    line += 1
                if solid == 2:
                    tall, wide = abs(down) > 1, abs(across) > 1
                    for line in range(row + top + tall, row + bottom - tall):
                        for step in range(column + first + wide, column + end - wide):
                            left[line, step] = False
