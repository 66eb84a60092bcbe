"""Burn polygons into a grid of labels."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from pipeline.grid.jit import kernel


def polygon_rings(
    polygons: Sequence[shapely.Polygon] | NDArray[Any],
) -> tuple[NDArray[np.float64], NDArray[np.intp], NDArray[np.intp]]:
    """Return the points of all rings, where each ring starts, and its polygon's id."""
    rings, owner = shapely.get_rings(np.asarray(polygons, object), return_index=True)
    offsets = np.append(0, shapely.get_num_coordinates(rings).cumsum())
    return shapely.get_coordinates(rings), offsets, owner + 1


def rasterize(
    points: NDArray[np.float64],
    offsets: NDArray[np.intp],
    ring_ids: NDArray[np.intp],
    shape: tuple[int, int],
) -> NDArray[Any]:
    """Return the id of the polygon round each cell's centre, or 0, in the least dtype that fits.

    The polygons must not overlap. Their closed rings have points on whole and half cells. A
    centre on the line between two polygons goes to exactly one.
    """
    ids = ring_ids.astype(np.min_scalar_type(ring_ids.max(initial=0)))
    labels = np.zeros(shape, ids.dtype)
    _scan(np.rint(2 * points).astype(np.int64), offsets, ids, labels)
    return labels


@kernel
def _scan(
    halves: NDArray[np.int64], offsets: NDArray[np.intp], ids: NDArray[Any], labels: NDArray[Any]
) -> None:
    """Toggle the id where an edge crosses a row of centres, then carry it along each row."""
    rows, columns = labels.shape
    for ring in range(len(ids)):
        for point in range(offsets[ring], offsets[ring + 1] - 1):
            low, high = (
                (point, point + 1)
                if halves[point, 1] < halves[point + 1, 1]
                else (point + 1, point)
            )
            x, y = halves[low, 0], halves[low, 1]
            dx, dy = halves[high, 0] - x, halves[high, 1] - y
            for row in range(y // 2, (y + dy) // 2):
                column = math.ceil(((x - 1) * dy + (2 * row + 1 - y) * dx) / (2 * dy))
                if column < columns:
                    labels[row, column] ^= ids[ring]
    for row in range(rows):
        cells = labels[row]
        carried = cells[0]
        for column in range(1, columns):
            carried ^= cells[column]
            cells[column] = carried
