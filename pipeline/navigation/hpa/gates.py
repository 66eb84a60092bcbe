"""Build the network that HPA* searches; `model/gates.py` describes it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.components import Runs, label_graph, paint
from pipeline.grid.jit import kernel
from pipeline.grid.ragged import Ragged
from pipeline.model.gates import Gates, Network, lay_out_network, sides_by_slot
from pipeline.navigation.hpa.estimate import fill_cache
from pipeline.navigation.hpa.hubs import find_hubs
from pipeline.navigation.hpa.patches import (
    Blocks,
    find_patches,
    measure_detours,
    quarter,
    too_winding,
)

#: The most gates across one chokepoint, and the most blocks between two if that allows.
MOST_ACROSS, BLOCKS_APART = 5, 8
#: The cache grows with the square of the gates. With more, it is kept between hubs.
MOST_CACHED = 1024


def build_gates(
    region_labels: NDArray[Any],
    passable: NDArray[np.bool_],
    ends: NDArray[np.float64],
    regions: NDArray[Any],
) -> Gates:
    """Return the gates along the chokepoints that have these `ends`, in cells, and `regions`."""
    # Specks of ground are in no region, but a unit that is set down there can still walk.
    free = passable.view(np.uint8)
    pieces = labels = np.maximum(region_labels, free) * free
    while True:
        runs, network = _place_gates(*find_patches(pieces), labels, ends, regions)
        if (is_winding := too_winding(runs, network)) is None:
            break
        pieces = quarter(runs, is_winding, labels.shape)
    grid = np.zeros(labels.shape, np.min_scalar_type(len(runs.holes)))
    paint(grid, runs.row, runs.start, runs.end, runs.label.astype(grid.dtype))

    count = len(network.gates)
    if count > MOST_CACHED and (found := find_hubs(network)):
        return Gates(grid, network, *found)
    no_hubs = Ragged.of_lengths(np.empty((0, 2), np.int32), np.zeros(count, np.intp))
    return Gates(grid, network, cache_ways(network, np.ones(count, np.bool_)), no_hubs)


def _place_gates(
    runs: Runs,
    blocks: Blocks,
    labels: NDArray[Any],
    ends: NDArray[np.float64],
    regions: NDArray[Any],
) -> tuple[Runs, Network]:
    """Return the patches, with those that have gates first, and their network."""
    cells, sides = _crossings(runs, labels.shape[1])
    one, other = labels.take(cells).astype(np.int64).T
    chokepoint, along = _assign(cells, labels.shape[1], one, other, ends, regions)
    # One region on both sides is a cut through it, along which a row or a column rises.
    is_cut = one == other
    if is_cut.any():
        along[is_cut] = np.add(*np.divmod(cells[is_cut, 0], labels.shape[1]))
    # Where two chokepoints share an end, cells of regions that have none between them can touch.
    # That way is left out, unless objects leave no other.
    is_way = (chokepoint > 0) | is_cut
    joined = label_graph(len(runs.holes), sides, is_way).take(sides)
    used = np.flatnonzero(is_way | (joined[:, 0] != joined[:, 1]))
    order = used[np.lexsort((along[used], *sides.take(used, axis=0).T[::-1], chokepoint[used]))]
    sides = sides.take(order, axis=0)
    block = np.maximum(*blocks["block"].take(sides.T - 1)).astype(np.float64)
    spacing = np.minimum(BLOCKS_APART * block, max(np.sqrt(labels.size) / 20, 4))
    is_chosen = _space_out(chokepoint[order], sides, along[order], spacing)
    chosen = order[is_chosen]
    cells, sides = cells[chosen], sides[is_chosen]

    has_gates = np.bincount(sides.ravel(), minlength=len(runs.holes)) > 0
    number = np.zeros(len(has_gates), np.int32)
    number[np.argsort(~has_gates[1:], kind="stable") + 1] = np.arange(1, len(number))

    row, column = np.divmod(cells, labels.shape[1])
    gate_columns = {
        "chokepoint": chokepoint[chosen],
        "patch_a": number[sides[:, 0]],
        "patch_b": number[sides[:, 1]],
        "cell_row": row[:, 0],
        "cell_column": column[:, 0],
    }
    runs = runs._replace(label=number.take(runs.label))
    network = lay_out_network(gate_columns, {k: v[has_gates[1:]] for k, v in blocks.items()})
    order = sides_by_slot(network.gates)
    measure_detours(network, runs, runs.label.argsort(), row.ravel()[order], column.ravel()[order])
    return runs, network


def cache_ways(network: Network, is_open: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Return the ways between all gates through the open ones; nothing if there are too many."""
    cache = np.empty((len(is_open) if len(is_open) <= MOST_CACHED else 0,) * 2, np.int32)
    if len(cache):
        fill_cache(network, is_open, cache)
    return cache


@kernel
def _crossings(runs: Runs, columns: int) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """Return each pair of cells side by side in two patches, and those, the lower one first."""
    row, start, end, label = runs.row, runs.start, runs.end, runs.label
    # Each stretch of border: its two patches, its first cell, its length, and the step across it.
    borders, count = [], 0
    for run in range(len(row) - 1):
        if end[run] == start[run + 1] and row[run] == row[run + 1]:
            borders.append((label[run], label[run + 1], row[run] * columns + end[run] - 1, 1, 1))
            count += 1
    for pair in range(len(runs.touching)):
        above, below = runs.touching[pair, 0], runs.touching[pair, 1]
        if label[above] != label[below]:
            left = max(start[above], start[below])
            length = min(end[above], end[below]) - left
            borders.append(
                (label[above], label[below], row[above] * columns + left, length, columns)
            )
            count += length
    cells, sides, at = np.empty((count, 2), np.intp), np.empty((count, 2), np.int32), 0
    for one, other, first, length, step in borders:
        side = int(one > other)
        for cell in range(first, first + length):
            cells[at, side], cells[at, 1 - side] = cell, cell + step
            sides[at, side], sides[at, 1 - side] = one, other
            at += 1
    return cells, sides


def _assign(
    cells: NDArray[np.intp],
    columns: int,
    one: NDArray[np.int64],
    other: NDArray[np.int64],
    ends: NDArray[np.float64],
    regions: NDArray[Any],
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Return the nearest chokepoint between each crossing's regions, and how far along it lies."""
    wanted = np.minimum(one, other) << 32 | np.maximum(one, other)
    keys = regions[:, 0].astype(np.int64) << 32 | regions[:, 1]
    order = keys.argsort(kind="stable")
    bounds = keys[order].searchsorted(wanted), keys[order].searchsorted(wanted, "right")
    return _nearest_line(cells, columns, ends, order, *bounds)


@kernel
def _nearest_line(
    cells: NDArray[np.intp],
    columns: int,
    ends: NDArray[np.float64],
    order: NDArray[np.intp],
    first: NDArray[np.intp],
    last: NDArray[np.intp],
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    found, along = np.zeros(len(cells), np.intp), np.zeros(len(cells))
    for crossing in range(len(cells)):
        a, b = cells[crossing, 0], cells[crossing, 1]
        x, y = (a % columns + b % columns + 1) / 2, (a // columns + b // columns + 1) / 2
        least = 4.0  # a line that is two cells away does not part these cells
        for line in order[first[crossing] : last[crossing]]:
            px, py = x - ends[line, 0, 0], y - ends[line, 0, 1]
            dx, dy = ends[line, 1, 0] - ends[line, 0, 0], ends[line, 1, 1] - ends[line, 0, 1]
            square = dx * dx + dy * dy
            share = min(max((px * dx + py * dy) / square, 0.0), 1.0)
            gap = (px - share * dx) ** 2 + (py - share * dy) ** 2
            if gap < least:
                least, found[crossing], along[crossing] = gap, line + 1, share * np.sqrt(square)
    return found, along


@kernel
def _space_out(
    chokepoint: NDArray[np.intp],
    sides: NDArray[np.int32],
    along: NDArray[np.float64],
    spacing: NDArray[np.float64],
) -> NDArray[np.bool_]:
    """Choose among sorted crossings: each opening's two ends, where ways turn, and some between."""
    chosen, first = np.zeros(len(along), np.bool_), 0
    for end in range(1, len(along) + 1):
        if (
            end < len(along)
            and chokepoint[end] == chokepoint[first]
            and sides[end, 0] == sides[first, 0]
            and sides[end, 1] == sides[first, 1]
        ):
            continue
        width = along[end - 1] - along[first]
        gaps = 0 if width < 3 else min(int(width / spacing[first]) + 1, MOST_ACROSS - 1)
        for gate in range(gaps + 1):
            chosen[first + int((end - 1 - first) * (gate / gaps if gaps else 0.5) + 0.5)] = True
        first = end
    return chosen
