"""Clearance: the radius of the largest disc on a cell's centre that overlaps no blocked cell."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import kernel
from pipeline.grid.units import CLEARANCE_SCALE

# The free span beyond the map's edge: none, or more than any map has.
WALLED, OPEN = 0, 25000


def clearance(passable: NDArray[np.bool_], width_step: int = 0) -> NDArray[Any]:
    """Return clearance in quarter cells, rounded down, in the smallest unsigned type."""
    widths = squared_widths(np.require(passable, np.bool_, ["C", "W"]), WALLED)
    if width_step:
        widths = (stepped(np.sqrt(widths), width_step) ** 2).astype(np.int32)
    quarters = _quarters(widths)
    return quarters.astype(np.min_scalar_type(quarters.max()), copy=False)


def stepped(widths: NDArray[np.float64], width_step: int) -> NDArray[np.float64]:
    """Return what widths on the grid, in cells, count as under a profile's `width_step`."""
    return np.ceil(widths / width_step) * width_step if width_step else widths


def room_for(passable: NDArray[np.bool_], radius: float, edge: int = WALLED) -> NDArray[np.bool_]:
    """Return the cells on whose centres a disc of `radius` cells can stand."""
    return squared_widths(np.require(passable, np.bool_, ["C", "W"]), edge) >= unit_size(radius)


def unit_size(radius: float) -> int:
    """Return the least squared width that a disc fits. Units of one size walk on the same cells."""
    return max(math.ceil(min(2 * radius, OPEN) ** 2 - 1e-6), 1)


@kernel
def squared_widths(passable: NDArray[np.bool_], edge: int) -> NDArray[np.int32]:
    """Return the squared diameter of each cell's disc, a whole number.

    First the height of the free span centred on each cell. Then, along each row, a
    disc touches either its own column's blocker or a cell's corner. The corners on one grid line
    give one parabola over the row, and the lowest parabola at each cell is the answer.
    """
    rows, columns = passable.shape
    widths, span = np.empty((rows, columns), np.int32), np.empty(columns, np.int32)
    for sweep in range(2 * rows):
        row = min(sweep, 2 * rows - 1 - sweep)
        free, out = passable[row], widths[row]
        for column in range(columns):
            grown = max(span[column] + 2, 1) if sweep % rows else edge + 1
            span[column] = grown if free[column] else -1
        for column in range(columns):
            out[column] = max(span[column] if sweep < rows else min(span[column], out[column]), 0)
    lines, lifts = np.empty(columns + 2, np.int64), np.empty(columns + 2, np.int64)
    for row in range(rows):
        _narrow(widths[row], edge, lines, lifts)
    return widths


@kernel
def _narrow(
    row: NDArray[np.int32], edge: int, lines: NDArray[np.int64], lifts: NDArray[np.int64]
) -> None:
    """Turn the spans of one row into squared widths, by the lower envelope of its parabolas.

    In half cells, the parabola of line `s` is `x² - 2 x s + lift`; the envelope is the lower
    convex hull of the points `(s, lift)`. Where two columns have one span there is no corner.
    """
    one = np.uint64(1)
    count, last = np.uint64(0), edge
    for column in range(row.size):
        span = row[column]
        lines[count], lifts[count] = 2 * column, 4 * column * column + min(span, last) ** 2
        count += np.uint64((span != last) | (column == 0))
        last = span
    lines[count], lifts[count] = 2 * row.size, 4 * row.size * row.size + min(last, edge) ** 2
    top = np.uint64(0)
    for index in range(one, count + one):
        line, lift = lines[index], lifts[index]
        while top and (lifts[top] - lifts[top - one]) * (line - lines[top]) >= (
            lift - lifts[top]
        ) * (lines[top] - lines[top - one]):
            top -= one
        top += one
        lines[top], lifts[top] = line, lift
    low = np.uint64(0)
    for column in range(row.size):
        x = 2 * column + 1
        while low < top and lifts[low + one] - lifts[low] < 2 * x * (lines[low + one] - lines[low]):
            low += one
        row[column] = min(x * (x - 2 * lines[low]) + lifts[low], row[column] * row[column])


@kernel
def _quarters(widths: NDArray[np.int32]) -> NDArray[np.uint16]:
    quarters = np.empty(widths.shape, np.uint16)
    for row in range(widths.shape[0]):
        for column in range(widths.shape[1]):
            quarters[row, column] = np.int32(np.sqrt(widths[row, column]) * (CLEARANCE_SCALE / 2))
    return quarters
