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
    """Toggle the id in each cell that has an edge between it and the one above, and carry it down.

    A ring leaves each band between two rows of centres at one column, having come in at another.
    """
    rows, columns = labels.shape
    for ring in range(len(ids)):
        band, entered = halves[offsets[ring], 1] // 2, 0
        for point in range(offsets[ring], offsets[ring + 1] - 1):
            x, y = halves[point, 0], halves[point, 1]
            dx, dy = halves[point + 1, 0] - x, halves[point + 1, 1] - y
            while band != (y + dy) // 2:
                row = band if dy > 0 else band - 1
                column = math.ceil(((x - 1) * dy + (2 * row + 1 - y) * dx) / (2 * dy))
                if band < rows:
                    for cell in range(min(entered, column), min(max(entered, column), columns)):
                        labels[band, cell] ^= ids[ring]
                band, entered = band + (1 if dy > 0 else -1), column
        # The first band was taken as entered at column 0, so it is left there too.
        if band < rows:
            for cell in range(min(entered, columns)):
                labels[band, cell] ^= ids[ring]
    for row in range(1, rows):
        above, cells = labels[row - 1], labels[row]
        for cell in range(columns):
            cells[cell] ^= above[cell]
