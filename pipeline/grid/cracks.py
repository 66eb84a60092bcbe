"""Cracks: the gaps that are too narrow for any unit, and pockets behind them."""

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.components import Runs, find_runs
from pipeline.grid.gaps import narrow_gaps
from pipeline.grid.jit import inline, kernel
from pipeline.grid.masks import walled_in


def without_cracks(
    free: NDArray[np.bool_], least: int, before: NDArray[np.bool_] | None = None
) -> NDArray[np.bool_]:
    """Return `free` less each gap of under `least` cells. The grid's edge is a wall.

    `before` is the ground as it was, with its cracks closed: then only those by new walls count.
    """
    if least == 1:
        return free
    left, walled = free.copy(), walled_in(free)
    _close_cracks(left, walled, walled[:0] if before is None else walled_in(before), least)
    return left


def drop_pockets(free: NDArray[np.bool_], bare: Runs, least: int) -> None:
    """Clear each piece of under `least` cells that is part of larger `bare` ground.

    A point on a mineral patch would otherwise snap to the nook behind it, which nobody can reach.
    """
    pieces = find_runs(free, diagonal=False)
    is_pocket = pieces.smaller_than(least)
    is_pocket[1:] &= ~bare.smaller_than(least)[pieces.labels_in(bare)]
    pieces.fill(free, is_pocket, False)


@kernel
def _close_cracks(
    left: NDArray[np.bool_], free: NDArray[np.bool_], before: NDArray[np.bool_], least: int
) -> None:
    """Clear the cells along each narrow gap. `free` and `before` have a rim that `left` lacks."""
    for y, x, end_y, end_x in narrow_gaps(free, least * least):
        if before.size and not (_is_new(free, before, y, x) or _is_new(free, before, end_y, end_x)):
            continue
        # A straight gap has cells on both sides. Those that lie between two walls are enough.
        if y == end_y:
            upper = not (free[y - 1, x - 1] or free[y - 1, end_x])
            lower = not (free[y, x - 1] or free[y, end_x])
            top, bottom = y - 1 - (upper or not lower), y - (upper and not lower)
            left[top:bottom, x - 1 : end_x - 1] = False
        elif x == end_x:
            west = not (free[y - 1, x - 1] or free[end_y, x - 1])
            east = not (free[y - 1, x] or free[end_y, x])
            left[y - 1 : end_y - 1, x - 1 - (west or not east) : x - (west and not east)] = False
        else:
            steps = max(end_y - y, abs(end_x - x))
            for step in range(steps):
                share = (step + 0.5) / steps
                for nudge in (-1e-6, 1e-6):  # on the edge between two cells, take both
                    row, column = y + (end_y - y) * share + nudge, x + (end_x - x) * share + nudge
                    left[int(row) - 1, int(column) - 1] = False


@inline
def _is_new(free: NDArray[np.bool_], before: NDArray[np.bool_], y: int, x: int) -> bool:
    """Say whether a cell at this corner has changed."""
    for cell in range(4):
        if free[y - cell // 2, x - cell % 2] != before[y - cell // 2, x - cell % 2]:
            return True
    return False
