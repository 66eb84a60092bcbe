"""Legs: the ways between a cell and the gates of its patch, in `STEP` parts of a cell."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import inline
from pipeline.grid.units import SLANT_EXTRA, STEP
from pipeline.model.gates import Network

# Indices are unsigned in the loops here, which spares numba a test for a negative one.


@inline
def octile(down: int, across: int) -> int:
    """Return the length of the straight way."""
    down, across = abs(down), abs(across)
    return STEP * max(down, across) + SLANT_EXTRA * min(down, across)


@inline
def first_detour(patch: Any, row: Any, column: Any) -> Any:
    """Return where the detours from a cell's block to its patch's gates start."""
    block = np.uint32(patch.block)
    # A gate stands in one of its two patches, so it may be just outside the other's blocks.
    down = min(np.uint32(max(row - patch.top_row, 0)) // block, patch.block_rows - 1)
    across = min(np.uint32(max(column - patch.left_column, 0)) // block, patch.block_columns - 1)
    return np.uint64(patch.first_detour + (down * patch.block_columns + across) * patch.slots)


@inline
def _leg(down: int, across: int, detour: Any, block: int) -> Any:
    return octile(down, across) + (np.int64(detour) * block * STEP >> 1)


@inline
def legs_from_cell(
    network: Network, number: Any, row: Any, column: Any, legs: NDArray[np.int32]
) -> NDArray[Any]:
    """Put the way from a cell to each gate of its patch in `legs`, and return their slots."""
    if not 0 < number < len(network.patches):
        return network.slots[:0]
    patch = network.patches[number]
    slots = network.slots[patch.first_slot : patch.first_slot + patch.slots]
    first = first_detour(patch, row, column)
    for index in range(np.uint64(len(slots))):
        down, across = row - slots[index].cell_row, column - slots[index].cell_column
        legs[index] = _leg(down, across, network.detours[first + index], patch.block)
    return slots


@inline
def legs_to_gate(network: Network, number: Any, gate: Any, legs: NDArray[np.int32]) -> NDArray[Any]:
    """Like `legs_from_cell`, for the ways to a gate from the others, whose detours may differ."""
    patch, own = network.patches[number], np.uint64(0)
    slots = network.slots[patch.first_slot : patch.first_slot + patch.slots]
    while slots[own].gate != gate:
        own += np.uint64(1)
    for index in range(len(slots)):
        row, column = slots[index].cell_row, slots[index].cell_column
        detour = network.detours[first_detour(patch, row, column) + own]
        down, across = row - slots[own].cell_row, column - slots[own].cell_column
        legs[index] = _leg(down, across, detour, patch.block)
    return slots
