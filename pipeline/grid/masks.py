"""Boolean grids, with numpy alone: readers use this, and must not wait for numba."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def grown(mask: NDArray[np.bool_], reach: int = 1) -> NDArray[np.bool_]:
    """Return the cells within `reach` of the mask, where a diagonal step counts as one."""
    for _ in range(reach):
        tall = mask.copy()
        tall[1:] |= mask[:-1]
        tall[:-1] |= mask[1:]
        mask = tall.copy()
        mask[:, 1:] |= tall[:, :-1]
        mask[:, :-1] |= tall[:, 1:]
    return mask


def walled_in(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return the mask with a rim of false cells."""
    return window(mask, -1, -1, mask.shape[0] + 2, mask.shape[1] + 2)


def window(grid: NDArray[Any], top: int, left: int, rows: int, columns: int) -> NDArray[Any]:
    """Return a copy of a part of a grid, with zeros where it is off the grid."""
    part = np.zeros((rows, columns), grid.dtype)
    inside = grid[max(top, 0) : max(top + rows, 0), max(left, 0) : max(left + columns, 0)]
    part[max(-top, 0) :, max(-left, 0) :][: inside.shape[0], : inside.shape[1]] = inside
    return part
