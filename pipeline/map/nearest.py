"""The nearest obstacle to a point without a database, from the outlines sorted into squares."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from pipeline.grid.jit import kernel
from pipeline.grid.rasterize import polygon_rings
from pipeline.grid.units import DIAGONAL, TIE
from pipeline.model.frame import Frame, PointLike

#: The side of a square, in cells. No segment is longer than half of it.
SQUARE = 16
#: Answers for arrays of points are looked up in about this many blocks: at first, and at most.
FEW_BLOCKS, MOST_BLOCKS = 32**2, 512**2


class Segments(NamedTuple):
    """Rows of x, y, dx, dy and the obstacle's id, in cells, by the square that holds the middle."""

    rows: NDArray[np.float64]
    #: Where each square's rows start. There is a spare square at the end of each row and column.
    starts: NDArray[np.intp]


def _sort_segments(polygons: Sequence[shapely.Polygon], frame: Frame) -> Segments:
    short = shapely.segmentize(np.asarray(polygons, object), frame.cell_size * SQUARE / 2)
    points, offsets, ids = polygon_rings(short)
    points = frame.to_grid(points)
    first = np.delete(np.arange(len(points)), offsets[1:] - 1)
    step = points[first + 1] - points[first]
    shape = frame.rows // SQUARE + 2, frame.columns // SQUARE + 2
    square = ((points[first] + step / 2) / SQUARE).astype(np.intp) @ (1, shape[1])
    order = square.argsort(kind="stable")
    rows = np.column_stack([points[first], step, np.repeat(ids, np.diff(offsets) - 1)])
    starts = square[order].searchsorted(np.arange(shape[0] * shape[1])).reshape(shape)
    return Segments(rows[order], starts)


class ObstacleFinder:
    def __init__(self, polygons: Sequence[shapely.Polygon], frame: Frame) -> None:
        self._frame, self._segments = frame, _sort_segments(polygons, frame)
        self._asked = 0

    def one(self, point: PointLike) -> int:
        """Return the nearest obstacle's id, or 0 if the map has none."""
        return _nearest(*self._segments, *self._frame.place(point), 0.0)

    def each(self, points: ArrayLike) -> NDArray[np.intp]:
        x, y = self._frame.places(points)
        self._asked += len(x)
        # The fine table is built once searches have cost about as much as it will.
        owners = self._fine if 8 * self._asked >= MOST_BLOCKS else self._coarse
        return _nearest_each(*self._segments, *owners, x, y)

    @cached_property
    def _coarse(self) -> tuple[NDArray[np.int32], int]:
        return self._owners(FEW_BLOCKS)

    @cached_property
    def _fine(self) -> tuple[NDArray[np.int32], int]:
        return self._owners(MOST_BLOCKS)

    def _owners(self, most: int) -> tuple[NDArray[np.int32], int]:
        """For blocks of `1 << shift` cells a side, the obstacle nearest all of each, else -1."""
        rows, columns = self._frame.rows, self._frame.columns
        shift = math.ceil(math.log2(max(rows * columns / most, 1)) / 2)
        blocks = np.full((-(-rows >> shift), -(-columns >> shift)), -1, np.int32)
        _settle_blocks(*self._segments, blocks, shift)
        return blocks, shift


@kernel
def _nearest(
    rows: NDArray[np.float64], starts: NDArray[np.intp], x: float, y: float, lead: float
) -> int:
    """Return the id of the obstacle nearest a point on the grid, the lowest of equals; else 0.

    It is -1 if another is less than `lead` farther. The search looks through ever larger frames of
    squares, until none beyond can hold anything that matters.
    """
    down, across = starts.shape[0] - 1, starts.shape[1] - 1
    row, column = int(y) // SQUARE, int(x) // SQUARE
    margin = SQUARE / 2 - max(abs(x - (column + 0.5) * SQUARE), abs(y - (row + 0.5) * SQUARE))
    least, found, rival = np.inf, 0.0, np.inf
    nearer = as_near = np.inf  # like `least` and `rival`, these are squares of distances
    for ring in range(max(down, across) if len(rows) else 0):
        for at in range(max(row - ring, 0), min(row + ring + 1, down)):
            for square in range(
                column - ring, column + ring + 1, 1 if abs(at - row) == ring else 2 * ring
            ):
                if 0 <= square < across:
                    for k in range(starts[at, square], starts[at, square + 1]):
                        px, py, dx, dy = x - rows[k, 0], y - rows[k, 1], rows[k, 2], rows[k, 3]
                        share = min(max((px * dx + py * dy) / (dx * dx + dy * dy), 0.0), 1.0)
                        distance = (px - share * dx) ** 2 + (py - share * dy) ** 2
                        if rows[k, 4] != found:
                            rival = min(rival, max(distance, least))
                        if distance < nearer or (distance <= as_near and rows[k, 4] < found):
                            found = rows[k, 4]
                        if distance < least:
                            least, root = distance, math.sqrt(distance)
                            nearer, as_near = max(root - TIE, 0.0) ** 2, (root + TIE) ** 2
        if math.sqrt(as_near) + lead < ring * SQUARE + margin - SQUARE / 4:
            break
    return -1 if math.sqrt(rival) < math.sqrt(least) + lead else int(found)


@kernel
def _settle_blocks(
    rows: NDArray[np.float64], starts: NDArray[np.intp], blocks: NDArray[np.int32], shift: int
) -> None:
    """Settle large squares first. An obstacle that leads by the diagonal at the middle owns one."""
    right, bottom = (starts.shape[1] - 1) * SQUARE - 1.0, (starts.shape[0] - 1) * SQUARE - 1.0
    for level in range(4, -1, -1):
        side = 1 << level
        for row in range(0, blocks.shape[0] - side + 1, side):
            for column in range(0, blocks.shape[1] - side + 1, side):
                if blocks[row, column] < 0:
                    x, y = (column + side / 2) * 2**shift, (row + side / 2) * 2**shift
                    owner = _nearest(
                        rows,
                        starts,
                        min(x, right),
                        min(y, bottom),
                        (DIAGONAL + 1e-3) * (side << shift),
                    )
                    for down in range(row, row + side):
                        for across in range(column, column + side):
                            blocks[down, across] = owner


@kernel
def _nearest_each(
    rows: NDArray[np.float64],
    starts: NDArray[np.intp],
    blocks: NDArray[np.int32],
    shift: int,
    x: NDArray[np.float64],
    y: NDArray[np.float64],
) -> NDArray[np.intp]:
    found = np.empty(len(x), np.intp)
    for index in range(len(x)):
        found[index] = blocks[int(y[index]) >> shift, int(x[index]) >> shift]
    for index in range(len(x)):
        if found[index] < 0:
            found[index] = _nearest(rows, starts, x[index], y[index], 0.0)
    return found
