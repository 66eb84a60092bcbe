"""Closest-object maps: for every cell, the nearest of some seeds for a ground unit."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.grid.flood import flood
from pipeline.grid.jit import kernel
from pipeline.grid.units import DIAGONAL

# A key holds a distance in its high half and an id in its low half, so `min` compares both.
STRAIGHT, SLANT, FAR = 2378 << 32, round(2378 * DIAGONAL) << 32, 1 << 62


def closest_map(passable: NDArray[np.bool_], cells: ArrayLike, ids: ArrayLike) -> NDArray[Any]:
    """Return each cell's nearest id, in the smallest unsigned type; all 0 if there is no seed.

    Ground that a seed reaches goes by ground distance. Any other cell takes the id of the nearest
    such ground, as the crow flies. The lowest id wins a tie. Many cells may share an id.
    """
    names = np.asarray(ids, np.int64)
    if names.size == 0:
        return np.zeros(passable.shape, np.uint8)
    order = names.argsort(kind="stable")
    owner = flood(passable, np.asarray(cells)[order]).owner
    keys = _nearest_reached(owner, names[order])
    return keys[:, 1:-1].astype(np.min_scalar_type(names.max()))


@kernel
def _nearest_reached(owner: NDArray[np.int32], ids: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return each cell's key to the nearest reached cell, with a spare column on each side.

    A shortest line of steps can be ordered so that it runs along a row first and then only down
    or only up, so a pass each way along the rows, one down and one up find it.
    """
    rows, columns = owner.shape
    keys = np.empty((rows, columns + 2), np.int64)
    for row in range(rows):
        seeds, out = owner[row], keys[row]
        out[0] = out[columns + 1] = key = FAR
        for column in range(columns):
            key = ids[np.uint32(seeds[column])] if seeds[column] >= 0 else key + STRAIGHT
            out[column + 1] = key
        for column in range(columns, 0, -1):
            key = min(key + STRAIGHT, out[np.uint32(column)])
            out[np.uint32(column)] = key
        if row:
            _offer(keys[row - 1], out)
    for row in range(rows - 1, 0, -1):
        _offer(keys[row], keys[row - 1])
    return keys


@kernel
def _offer(last: NDArray[np.int64], row: NDArray[np.int64]) -> None:
    for column in range(row.size - 2):
        slanted = min(last[column], last[column + 2]) + SLANT
        row[column + 1] = min(row[column + 1], min(last[column + 1] + STRAIGHT, slanted))
