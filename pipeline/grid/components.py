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
        count = len(self.holes)
        top, bottom = extremes(self.label, self.row, count)
        left, _ = extremes(self.label, self.start, count)
        _, right = extremes(self.label, self.end, count)
        return np.array([top, left, bottom + 1, right])[:, 1:].astype(np.intp)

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
        runs = np.flatnonzero(components.take(self.label))
        paint(grid, self.row[runs], self.start[runs], self.end[runs], np.full(len(runs), value))


def find_runs(grid: NDArray[Any], diagonal: bool) -> Runs:
    """Label the runs of each value but 0, joining those of one value that share an edge.

    With `diagonal`, which is for boolean grids, a corner is enough.
    """
    rows, columns = grid.shape
    padded = np.empty((rows, columns + 2), grid.dtype)
    padded[:, 1:-1], padded[:, :: columns + 1] = grid, 0
    flat = padded.ravel()
    changes = find_changes(flat)
    return Runs(
        *_label_runs(changes, flat[1:].take(changes).astype(np.uint32), columns + 2, int(diagonal))
    )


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


def extremes(
    groups: NDArray[np.int32], values: NDArray[Any], count: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the least and the greatest value of each group; infinite for one with no member."""
    low, high = np.full(count, np.inf), np.full(count, -np.inf)
    _widen(low, high, groups, np.ascontiguousarray(values, np.float64))
    return low, high


@kernel
def _widen(
    low: NDArray[np.float64],
    high: NDArray[np.float64],
    groups: NDArray[np.int32],
    values: NDArray[np.float64],
) -> None:
    for index in range(len(groups)):
        group, value = np.uint32(groups[index]), values[index]
        if value < low[group]:
            low[group] = value
        if value > high[group]:
            high[group] = value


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
    """Make `Runs` from each cell before a change, in rows of `width`, and the value after it."""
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
