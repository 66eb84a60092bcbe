"""Closest-object maps: for every cell, the nearest of some seeds for a ground unit."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.grid.flood import flood
from pipeline.grid.jit import kernel
from pipeline.grid.units import DIAGONAL

# Off the ground, a key holds a distance in its high half and an id in its low half.
STRAIGHT, SLANT, FAR = 2378 << 32, round(2378 * DIAGONAL) << 32, 1 << 62


def closest_map(passable: NDArray[np.bool_], cells: ArrayLike, ids: ArrayLike) -> NDArray[Any]:
    """Return each cell's nearest id, in the smallest unsigned type; all 0 if there is no seed.

    Ground that a seed reaches goes by ground distance. Any other cell takes the id of the nearest
    such ground, as the crow flies. The lowest id wins a tie. Many cells may share an id.
    """
    names = np.asarray(ids, np.int64)
    if names.size == 0:
        return np.zeros(passable.shape, np.uint8)
    found = flood(passable, cells, owners=names)
    _spread_over_the_rest(found.keys, found.scale.unreached, (1 << found.owner_bits) - 1)
    return found.keys.astype(np.min_scalar_type(names.max()))


@kernel
def _spread_over_the_rest(keys: NDArray[np.int64], unreached: int, id_mask: int) -> None:
    """Turn a flood's keys into each cell's key to the nearest reached cell.

    A shortest line of steps can be ordered so that it runs along a row first and then only down
    or only up, so a pass each way along the rows, one down and one up find it.
    """
    rows, columns = keys.shape
    for row in range(rows):
        own, key = keys[row], FAR
        for column in range(columns):
            key = own[column] & id_mask if own[column] < unreached else key + STRAIGHT
            own[column] = key
        for column in range(columns - 1, -1, -1):
            key = min(key + STRAIGHT, own[np.uint32(column)])
            own[np.uint32(column)] = key
        if row:
            _offer(keys[row - 1], own)
    for row in range(rows - 1, 0, -1):
        _offer(keys[row], keys[row - 1])


@kernel
def _offer(last: NDArray[np.int64], row: NDArray[np.int64]) -> None:
    """Let each cell of a row step to the last row: straight, or slanting to either side."""
    for column in range(row.size - 1):
        row[column] = min(row[column], min(last[column] + STRAIGHT, last[column + 1] + SLANT))
    row[-1] = min(row[-1], last[-1] + STRAIGHT)
    for column in range(row.size - 1):
        row[column + 1] = min(row[column + 1], last[column] + SLANT)
