"""For queues in kernels: a scan of bits, and a heap of (key, node) rows, the least in row 1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import inline, kernel

KEY, NODE = 0, 1


@inline
def lowest_bit(bits: int) -> Any:
    """Return the place of the lowest bit that is set, read from the exponent of its float."""
    return (np.float64(bits & -bits).view(np.int64) >> 52 & 0x7FF) - 1023


@kernel
def push(heap: NDArray[np.int64], size: Any, key: Any, node: Any) -> Any:
    """Add an entry, for which there must be room; return the new size."""
    place = size + 1
    while place > 1 and heap[place >> 1, KEY] > key:
        heap[place, KEY], heap[place, NODE] = heap[place >> 1, KEY], heap[place >> 1, NODE]
        place >>= 1
    heap[place, KEY], heap[place, NODE] = key, node
    return size + 1


@kernel
def pop(heap: NDArray[np.int64], size: Any) -> Any:
    """Remove the least entry; return the new size."""
    key, node, place = heap[size, KEY], heap[size, NODE], 1
    while 2 * place < size:
        child = 2 * place + (heap[2 * place + 1, KEY] < heap[2 * place, KEY])
        if heap[child, KEY] >= key:
            break
        heap[place, KEY], heap[place, NODE] = heap[child, KEY], heap[child, NODE]
        place = child
    heap[place, KEY], heap[place, NODE] = key, node
    return size - 1
