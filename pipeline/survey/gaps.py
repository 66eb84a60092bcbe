"""The width that objects leave of each chokepoint.

A barrier is a chain of objects from the wall at one end to the wall at the other, and a unit gets
through at its widest gap. The open width is that gap, in the barrier where it is least.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.components import label_components
from pipeline.grid.flood import flood
from pipeline.grid.jit import kernel
from pipeline.grid.ragged import Ragged
from pipeline.model.objects import REMOVABLE
from pipeline.model.terrain import Terrain


class Gaps(NamedTuple):
    """These two columns of the chokepoints."""

    open_width: NDArray[np.float64]
    obstructions: Ragged


def measure_gaps(
    terrain: Terrain,
    ends: NDArray[np.float64],
    bare: NDArray[np.bool_],
    passable: NDArray[np.bool_],
    gone: Collection[int] = (),
) -> Gaps:
    """Return what the objects not in `gone` leave of the chokepoints with these ends."""
    profile, size = terrain.profile, terrain.cell_size
    widths = np.hypot(*(ends[:, 1] - ends[:, 0]).T) * size
    obstructions: list[list[int]] = [[]] * len(ends)
    line, covered = _covered_near(ends, bare & ~passable, 1.5 * profile.tile + 1)
    near = Ragged.grouped(covered, line + 1, len(ends))

    is_removable = np.zeros(len(terrain.objects) + 1, np.bool_)
    is_removable[[o.id for o in terrain.objects if o.kind in REMOVABLE and o.id not in gone]] = True
    cells, owners = (part[is_removable[terrain.footprints.owners]] for part in terrain.footprints)
    order = cells.argsort(kind="stable") if len(covered) else slice(0)
    cells, owners = cells[order], owners[order]

    for index in np.flatnonzero(near.lengths):
        seeds, reach = near[index : index + 1].values, 2 * profile.hall_height
        gap, barrier = _tightest_barrier(bare, passable, ends[index], seeds, reach)
        if gap * size < widths[index] * (1 - 1e-9):
            rows = slice(*cells.searchsorted((barrier.min(), barrier.max() + 1)))
            widths[index] = gap * size if gap >= profile.min_gap else 0.0
            obstructions[index] = np.unique(owners[rows][np.isin(cells[rows], barrier)]).tolist()
    return Gaps(widths, Ragged.of(obstructions))


def _tightest_barrier(
    bare: NDArray[np.bool_],
    passable: NDArray[np.bool_],
    ends: NDArray[np.float64],
    seeds: NDArray[np.intp],
    reach: int,
) -> tuple[float, NDArray[np.intp]]:
    """Return the widest gap of the tightest barrier through the piles at `seeds`, and its cells."""
    rows, columns = bare.shape
    corners = ends.astype(np.intp)
    left, top = np.maximum(corners.min(axis=0) - reach, 0).tolist()
    right, bottom = np.minimum(corners.max(axis=0) + reach, (columns, rows)).tolist()
    # A margin all round, which is wall where it is off the map.
    wall, solid = np.zeros((2, bottom - top + 2, right - left + 2), np.bool_)
    wall[0], wall[-1] = top == 0, bottom == rows
    wall[:, 0] |= left == 0
    wall[:, -1] |= right == columns
    wall[1:-1, 1:-1] = ~bare[top:bottom, left:right]
    solid[1:-1, 1:-1] = ~passable[top:bottom, left:right]

    # Each end has the wall that is nearer to it than to the other, measured through the wall.
    stride = wall.shape[1]
    around = ((corners - (left, top)) @ (1, stride))[:, None] + (0, 1, stride, stride + 1)
    is_wall = wall.ravel()[around]
    owner = flood(wall, around[is_wall]).owner
    parts, count = label_components(solid & (owner < 0), diagonal=True)
    piles = np.unique(parts[seeds // columns - top + 1, seeds % columns - left + 1])
    part_number = np.full(count + 1, -1, np.int32)
    part_number[piles] = np.arange(2, len(piles) + 2)
    part = np.where(owner < 0, part_number[parts], owner >= is_wall[0].sum())

    gaps = _barrier_gaps(part, len(piles) + 2)
    in_barrier = np.append(np.maximum(gaps[0], gaps[1]) <= gaps[0, 1], False)
    in_barrier[:2] = False
    row, column = np.nonzero(in_barrier[part])
    return float(gaps[0, 1]), (row + top - 1) * columns + column + left - 1


@kernel
def _covered_near(
    ends: NDArray[np.float64], covered: NDArray[np.bool_], margin: float
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the line's index and the cell, for each covered cell within `margin` beside one."""
    rows, columns = covered.shape
    count = 0
    for _ in range(2):  # count, then fill
        lines, cells, count = np.empty(count, np.intp), np.empty(count, np.intp), 0
        for line in range(len(ends)):
            x, y = ends[line, 0, 0], ends[line, 0, 1]
            far_x, far_y = ends[line, 1, 0], ends[line, 1, 1]
            dx, dy = far_x - x, far_y - y
            square = dx * dx + dy * dy
            left, right = int(min(x, far_x) - margin), int(max(x, far_x) + margin) + 1
            top, bottom = int(min(y, far_y) - margin), int(max(y, far_y) + margin) + 1
            for row in range(max(top, 0), min(bottom, rows)):
                for column in range(max(left, 0), min(right, columns)):
                    if covered[row, column]:
                        along = (column + 0.5 - x) * dx + (row + 0.5 - y) * dy
                        aside = (column + 0.5 - x) * dy - (row + 0.5 - y) * dx
                        if 0 <= along <= square and aside * aside <= margin * margin * square:
                            if count < len(cells):
                                lines[count], cells[count] = line, row * columns + column
                            count += 1
    return lines, cells


@kernel
def _barrier_gaps(part: NDArray[np.int32], count: int) -> NDArray[np.float64]:
    """Return, for each two parts, the widest gap on the chain between them where that is least.

    Parts 0 and 1 are the walls, whose own gap is left out; -1 is free.
    """
    rim, size = np.empty((part.size, 3), np.int32), 0
    rows, columns = part.shape
    for row in range(rows):
        for column in range(columns):
            own = part[row, column]
            if own >= 0 and not (
                own == part[max(row - 1, 0), column] == part[min(row + 1, rows - 1), column]
                and own == part[row, max(column - 1, 0)] == part[row, min(column + 1, columns - 1)]
            ):
                rim[size, 0], rim[size, 1], rim[size, 2] = own, row, column
                size += 1
    gaps = np.full((count, count), np.inf)
    for one in range(size):
        a = rim[one, 0]
        if a >= 2:
            for other in range(size):
                down = max(abs(rim[one, 1] - rim[other, 1]) - 1, 0)
                across = max(abs(rim[one, 2] - rim[other, 2]) - 1, 0)
                gaps[a, rim[other, 0]] = min(gaps[a, rim[other, 0]], down * down + across * across)
            for b in range(count):
                gaps[b, a] = gaps[a, b]
    for through in range(count):
        for a in range(count):
            for b in range(count):
                gaps[a, b] = min(gaps[a, b], max(gaps[a, through], gaps[through, b]))
    for a in range(count):
        for b in range(count):
            gaps[a, b] = math.sqrt(gaps[a, b])
    return gaps
