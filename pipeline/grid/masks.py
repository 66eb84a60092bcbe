"""Boolean grids, with numpy alone: readers use this, and must not wait for numba."""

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
