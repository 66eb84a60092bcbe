"""Connected components of a grid, found on its runs so that the cost follows the outline."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import inline, kernel


class Runs(NamedTuple):
    """The unbroken stretches of set cells in each row, in reading order."""

    row: NDArray[np.int32]
    #: The first column, and the column after the last.
    start: NDArray[np.int32]
    end: NDArray[np.int32]
    #: Components count from 1, in the order of their first cells.
    label: NDArray[np.int32]
    #: How many cells and holes each component has, by label. Entry 0 is unused.
    areas: NDArray[np.intp]
    holes: NDArray[np.int32]
    #: Each pair of runs, of any values, that touch from one row to the next.
    touching: NDArray[np.int32]

    def boxes(self) -> NDArray[np.intp]:
        """Return the top, left, end row and end column of each component, from label 1."""
        return _boxes(self.row, self.start, self.end, self.label, len(self.areas) - 1)

    def smaller_than(self, least: int) -> NDArray[np.bool_]:
        """Mark, by label, each component of under `least` cells that is not half of them all."""
        return self.areas < min(least, self.areas.sum() / 2)

    def labels_in(self, wider: Runs) -> NDArray[np.int32]:
        """Return, from label 1, the component of `wider` that holds each of these."""
        first = np.maximum.accumulate(self.label).searchsorted(np.arange(1, len(self.areas)))
        places = (self.row[first] << 16) + self.start[first]
        return wider.label[((wider.row << 16) + wider.start).searchsorted(places, "right") - 1]

    def fill(self, grid: NDArray[np.bool_], components: NDArray[np.bool_], value: bool) -> None:
        """Set the cells of the components that are marked, by label, in `components`."""
        runs = components.take(self.label).nonzero()[0]
        paint(grid, self.row[runs], self.start[runs], self.end[runs], np.full(len(runs), value))


def find_runs(grid: NDArray[Any], diagonal: bool) -> Runs:
    """Label the runs of each value but 0, joining those of one value that share an edge.

    With `diagonal`, which is for boolean grids, a corner is enough.
    """
    flat, columns = grid.ravel(), grid.shape[1]
    is_first = np.empty(len(flat) + 1, np.bool_)
    np.not_equal(flat[1:], flat[:-1], out=is_first[1:-1])
    is_first[:: columns or 1] = True
    changes = is_first.nonzero()[0]
    values = flat.take(changes[:-1]).astype(np.uint32)
    return Runs(*_label_runs(changes, values, columns, int(diagonal)))


def find_changes(*lines: NDArray[Any]) -> NDArray[np.intp]:
    """Return each index after which the value changes, in any of these equally long arrays."""
    first, *others = lines
    differs = first[1:] != first[:-1]
    for line in others:
        differs |= line[1:] != line[:-1]
    return np.flatnonzero(differs)


def label_components(mask: NDArray[np.bool_], diagonal: bool) -> tuple[NDArray[np.int32], int]:
    """Return each cell's component, from 1 and 0 where `mask` is false, and their number.

    A unit that cuts no corner reaches just the cells that `diagonal=False` joins.
    """
    runs = find_runs(mask, diagonal)
    labels = np.zeros(mask.shape, np.int32)
    paint(labels, runs.row, runs.start, runs.end, runs.label)
    return labels, len(runs.holes) - 1


def drop_small(ground: NDArray[np.bool_], min_area: int) -> None:
    """Clear the patches that `Runs.smaller_than` marks."""
    runs = find_runs(ground, diagonal=False)
    runs.fill(ground, runs.smaller_than(min_area), False)


@kernel
def _boxes(
    row: NDArray[np.int32],
    start: NDArray[np.int32],
    end: NDArray[np.int32],
    label: NDArray[np.int32],
    count: int,
) -> NDArray[np.intp]:
    boxes = np.zeros((4, count), np.intp)
    for run in range(len(row)):
        own = np.uint32(label[run] - 1)
        if not boxes[2, own]:
            boxes[0, own], boxes[1, own] = row[run], start[run]
        boxes[1, own] = min(boxes[1, own], start[run])
        boxes[2, own], boxes[3, own] = row[run] + 1, max(boxes[3, own], end[run])
    return boxes


@kernel
def paint(
    grid: NDArray[Any],
    row: NDArray[np.int32],
    start: NDArray[np.int32],
    end: NDArray[np.int32],
    value: NDArray[Any],
) -> None:
    """Write each run's value into its cells."""
    for run in range(len(row)):
        cells = grid[row[run], start[run] : end[run]]
        fill = value[run]
        for cell in range(len(cells)):
            cells[cell] = fill


@inline
def find_root(parent: NDArray[np.int32], member: int) -> int:
    """Return the representative of `member`'s set, halving the way to it."""
    at = np.uint32(member)
    while parent[at] != at:
        parent[at] = parent[np.uint32(parent[at])]
        at = np.uint32(parent[at])
    return np.int64(at)  # type: ignore[return-value]


@kernel
def label_graph(
    count: int, pairs: NDArray[np.int32], joins: NDArray[np.bool_]
) -> NDArray[np.int32]:
    """Number the components, from 0, that the pairs marked in `joins` make of `count` vertices."""
    parent = np.empty(count, np.int32)
    for vertex in range(count):
        parent[vertex] = vertex
    for pair in range(len(pairs)):
        if joins[pair]:
            one, other = find_root(parent, pairs[pair, 0]), find_root(parent, pairs[pair, 1])
            parent[max(one, other)] = min(one, other)
    # A parent comes before its children, so it has its number by the time they ask.
    found = 0
    for vertex in range(count):
        if parent[vertex] == vertex:
            parent[vertex] = found
            found += 1
        else:
            parent[vertex] = parent[parent[vertex]]
    return parent


@kernel
def _label_runs(
    changes: NDArray[np.intp], values: NDArray[np.uint32], width: int, reach: int
) -> tuple[NDArray[Any], ...]:
    """Make `Runs` from the cells where a value or a row of `width` begins, and their values."""
    table = np.empty((4, len(changes) + 1), np.int32)
    row, start, end, value = table[0], table[1], table[2], table[3]
    pairs, joins = np.empty((2 * len(changes), 2), np.int32), np.empty(2 * len(changes), np.bool_)
    one = np.uint64(1)
    run = above = count = np.uint64(0)
    for change in range(len(changes) - 1):
        if not values[change]:
            continue
        own = np.int64(np.uint32(changes[change]) // np.uint32(width))
        first, last = changes[change] - own * width, changes[change + 1] - own * width
        row[run], start[run], end[run], value[run] = own, first, last, values[change]
        # Runs of the row above touch this one if they overlap it, or come within `reach`.
        while row[above] < own - 1 or (row[above] < own and end[above] + reach <= first):
            above += one
        other = above
        while row[other] < own and start[other] < last + reach:
            pairs[count, 0], pairs[count, 1], joins[count] = other, run, value[other] == value[run]
            count, other = count + one, other + one
        run += one

    label, components = label_graph(len(row[:run]), pairs[:count], joins[:count]), 0
    for index in range(len(label)):
        label[index] += 1
        components = max(components, label[index])
    # Runs without a hole among them form a tree; each touch beyond that closes a hole.
    areas, holes = np.zeros(components + 1, np.intp), np.ones(components + 1, np.int32)
    for index in range(len(label)):
        areas[np.uint32(label[index])] += end[index] - start[index]
        holes[np.uint32(label[index])] -= 1
    for pair in range(count):
        holes[np.uint32(label[np.uint32(pairs[pair, 0])])] += joins[pair]
    return row[:run], start[:run], end[:run], label, areas, holes, pairs[:count]
