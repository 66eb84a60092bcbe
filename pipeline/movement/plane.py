"""Points and vectors as complex numbers, `column + row * 1j`, in cells; and lines over ground."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.grid.jit import kernel
from pipeline.model.frame import Frame


def to_plane(frame: Frame, points: ArrayLike) -> NDArray[np.complex128]:
    grid = frame.to_grid(points)
    return grid[..., 0] + 1j * grid[..., 1]


def from_plane(frame: Frame, points: NDArray[np.complex128]) -> NDArray[np.float64]:
    return frame.to_map(np.stack([points.real, points.imag], axis=-1))


def under(grid: NDArray[Any], points: NDArray[np.complex128]) -> NDArray[Any]:
    """Return the grid's value at each point, all on the map."""
    return grid[points.imag.astype(np.intp), points.real.astype(np.intp)]


@kernel
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@kernel
def norm(a: complex) -> float:
    return math.sqrt(a.real * a.real + a.imag * a.imag)


@kernel
def capped(a: complex, most: float) -> complex:
    size = norm(a)
    return a * (most / size) if size > most else a


@kernel
def free_run(clearance: NDArray[np.float32], radius: float, start: complex, end: complex) -> float:
    """Return the share of a line, from its start, whose cells have room for the radius.

    It strides as far as the clearance proves free, and never slips between two corners.
    """
    rows, columns = clearance.shape
    length = max(norm(end - start), 1e-9)
    row, column, good, trial = int(start.imag), int(start.real), 0.0, 0.0
    while good < 1:
        spare = clearance[row, column] - radius - 1.5
        trial = min(good + max(spare, 0.5) / length, 1.0)
        point = start + (end - start) * trial
        if not (0 <= point.real < columns and 0 <= point.imag < rows):
            break
        next_row, next_column = int(point.imag), int(point.real)
        least = clearance[next_row, next_column]
        if next_row != row and next_column != column:
            least = min(least, clearance[row, next_column], clearance[next_row, column])
        if least < radius:
            break
        row, column, good = next_row, next_column, trial
    return good
