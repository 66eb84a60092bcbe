"""Lists of unequal length, laid end to end in one array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def ranges(counts: NDArray[Any], starts: NDArray[Any] | int = 0) -> NDArray[np.intp]:
    """Return each count's `range(start, start + count)`, one after another."""
    return np.arange(counts.sum()) + np.repeat(starts + counts - counts.cumsum(), counts)
