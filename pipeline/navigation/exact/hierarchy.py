"""A contraction hierarchy of corners, after Geisberger et al., with a table for its core.

Corners are taken out of the graph one by one, and shortcuts keep the shortest ways between the
rest. A corner's rank is its turn, and it keeps the links that it had then, which all lead up.
So every shortest way can be found as a climb from each of its ends.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import inline, kernel
from pipeline.grid.ragged import ranges
from pipeline.navigation.exact.corners import END, FIRST, LIMIT, CornerGraph

UNREACHED = 2**60


class Hierarchy(NamedTuple):
    """The corner of rank `n` has the links from `first[n]` up to `first[n + 1]`."""

    first: NDArray[np.uint32]
    above: NDArray[np.uint32]
    length: NDArray[np.int64]
    #: The corner that a shortcut passes, or -1.
    via: NDArray[np.int32]
    #: The lengths of the ways between the corners of the highest ranks.
    core: NDArray[np.int64]


def _clashes() -> NDArray[np.uint8]:
    """Return, by a cell's moves and some steps out of it, the steps too sharp a turn from one.

    A way that comes in by the one and leaves by the other would be shorter without the cell.
    """
    table, every = np.zeros((256, 256), np.uint8), np.arange(256, dtype=np.uint8)
    for direction in range(8):
        sharp = np.full(256, 1 << direction, np.uint8)
        for turn in (-1, 1):
            between, square = (direction + turn) % 8, (direction + 2 * turn) % 8
            sharp |= 1 << between | (every >> between & 1) << square
        table[:, every >> direction & 1 == 1] |= sharp[:, None]
    return table


CLASHES = _clashes()


def build_hierarchy(
    graph: CornerGraph, moves: NDArray[np.uint8], core_size: int, work: int
) -> tuple[Hierarchy, NDArray[np.int64]] | None:
    """Use up a graph whose corners have these moves. Return its hierarchy, and the corners by rank.

    Return None if the links outgrow the graph's room, or the work left is ever forecast too high.
    """
    order = np.arange(moves.size)
    if not _contract(graph, moves, CLASHES, order, work):
        return None
    rank = np.full(order.size + 1, -1, np.int32)  # the spare entry maps -1 to itself
    rank[order] = np.arange(order.size)
    spans = graph.spans[order].astype(np.int64)
    counts = spans[:, END] - spans[:, FIRST]
    first = np.append(0, counts.cumsum())
    kept = ranges(counts, spans[:, FIRST])
    other, length, via = (graph.links[field][kept] for field in ("other", "length", "via"))
    table = np.empty((min(core_size, order.size),) * 2, np.int64)
    above = rank[other].view(np.uint32)
    built = Hierarchy(first.astype(np.uint32), above, length, rank[via], table)
    _fill_core(built)
    return built, order


@kernel
def _contract(
    graph: CornerGraph,
    moves: NDArray[np.uint8],
    clashes: NDArray[np.uint8],
    order: NDArray[np.int64],
    work: int,
) -> bool:
    """Take out every corner, put `order` into that order, and return whether all went in budget.

    Each round takes the corners whose score is within a rising bar. The score counts links, lost
    neighbours, and the longest climb that ends there. So the graph thins evenly, and climbs stay
    short.
    """
    spans, links = graph
    depth, lost = np.empty(order.size, np.int64), np.empty(order.size, np.int64)
    reach, back = np.empty(order.size, np.int64), np.empty(order.size, np.uint8)
    for corner in range(order.size):
        depth[corner], lost[corner], reach[corner] = 0, 0, UNREACHED
    taken, bar = 0, 0
    while taken < order.size:
        bar += 1
        for place in range(taken, order.size):
            corner = order[place]
            count = len(_span(spans, corner))
            if 2 * (count + depth[corner]) + lost[corner] > bar:
                continue
            # A corner costs about the cube of its links, and those that are left tend to have more.
            if (order.size - taken) * float(count) ** 3 > work:
                return False
            order[place], order[taken] = order[taken], corner
            taken += 1
            for link in _span(spans, corner):
                other = links[link].other
                depth[other] = max(depth[other], depth[corner] + 1)
                lost[other] += 1
                twin = _find(graph, other, corner)
                back[other] = links[twin].steps
                spans[other, END] -= 1
                links[twin] = links[spans[other, END]]
            if not _bypass(graph, corner, clashes[moves[corner]], reach, back):
                return False
    return True


@inline
def _bypass(
    graph: CornerGraph,
    corner: int,
    clashes: NDArray[np.uint8],
    reach: NDArray[np.int64],
    back: NDArray[np.uint8],
) -> bool:
    """Join each two neighbours of a corner, unless one or two other links do as well.

    `back` has each one's first steps toward it. Return whether there was room.
    """
    spans, links = graph
    for link in _span(spans, corner):
        one = links[link]
        for near in _span(spans, one.other):
            reach[links[near].other] = links[near].length
        for later in range(link + np.uint64(1), np.uint64(spans[corner, END])):
            two = links[later]
            length = one.length + two.length
            if two.steps & clashes[one.steps] or reach[two.other] <= length:
                continue
            for far in _span(spans, two.other):
                if reach[links[far].other] + links[far].length <= length:
                    break
            else:
                reach[two.other] = length
                for start, end in ((one.other, two.other), (two.other, one.other)):
                    place = _place(graph, start, end)
                    if place < 0:
                        return False
                    new = links[place]
                    new.other, new.length, new.via, new.steps = end, length, corner, back[start]
        for near in _span(spans, one.other):
            reach[links[near].other] = UNREACHED
    return True


@inline
def _span(spans: NDArray[np.uint32], corner: Any) -> range:
    # Unsigned, or numba tests every index for a negative one.
    return range(np.uint64(spans[corner, FIRST]), np.uint64(spans[corner, END]))


@inline
def _find(graph: CornerGraph, corner: Any, other: Any) -> Any:
    """Return the place of a corner's link to another, or else the end of its links."""
    spans, links = graph
    for link in _span(spans, corner):
        if links[link].other == other:
            return link
    return np.uint64(spans[corner, END])


@inline
def _place(graph: CornerGraph, corner: Any, other: Any) -> Any:
    """Return the place for a corner's link to another, or -1. Full rows move to the spare room."""
    spans, links = graph
    own, spare = spans[corner], spans[-1]
    count = np.int64(_find(graph, corner, other)) - own[FIRST]
    if own[FIRST] + count == own[LIMIT]:
        if spare[FIRST] + 2 * count + 1 > len(links):
            return -1
        for link in range(count):
            links[spare[FIRST] + link] = links[own[FIRST] + link]
        own[FIRST] = own[END] = spare[FIRST]
        own[LIMIT] = spare[FIRST] = own[FIRST] + 2 * count + 1
    own[END] = max(own[END], own[FIRST] + count + 1)
    return own[FIRST] + count


@inline
def links_up(first: NDArray[np.uint32], corner: Any) -> range:
    """Return the places of a corner's links in a `Hierarchy`."""
    return range(np.uint64(first[corner]), np.uint64(first[corner + np.uint32(1)]))


@kernel
def _fill_core(hierarchy: Hierarchy) -> None:
    """Fill the table from the top: the way to a higher corner starts with a link up."""
    first, above, length, _, core = hierarchy
    lowest = first.size - 1 - len(core)
    for corner in range(len(core) - 1, -1, -1):
        row = core[corner, corner + 1 :]
        for column in range(row.size):
            row[column] = UNREACHED
        for link in links_up(first, lowest + corner):
            other, step = above[link] - lowest, length[link]
            onward = core[other, corner + 1 :]
            for column in range(row.size if step < core[corner, other] else 0):
                row[column] = min(row[column], step + onward[column])
        core[corner, corner] = 0
        for other in range(corner + 1, len(core)):
            core[other, corner] = core[corner, other]
