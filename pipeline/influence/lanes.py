"""A table of distances, and a step on a whole row of it that compiles to vector instructions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import inline

#: A table's width is a multiple of this, so that its rows leave the vector loop no remainder.
LANES = 64


def aligned(size: int, limit: int) -> NDArray[Any]:
    """Return space for a table, full of `limit`, in the narrowest type and on a cache line."""
    kind = np.dtype(np.uint16 if limit < 2**16 else np.uint32)
    space = np.full(size + LANES, limit, kind)
    return space[-space.ctypes.data % 64 // kind.itemsize :][:size]


@inline
def relax(table: NDArray[Any], target: Any, sources: Any, steps: Any) -> bool:
    """Lower `table[target]` to each `table[source] + step`, and say whether anything fell.

    The table is unsigned, and its sums saturate. Each step must fit its type.
    """
    narrow = table.dtype.type
    changes = narrow(0)
    for lane in range(np.uint64(table.shape[1])):
        old = low = table[np.uint32(target), lane]
        for link in range(len(sources)):
            step = narrow(steps[link])
            low = min(low, narrow(min(table[sources[link], lane], narrow(~step)) + step))
        table[np.uint32(target), lane] = low
        changes = narrow(changes | (low ^ old))
    return changes != 0
