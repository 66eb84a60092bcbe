"""Hubs: a second level over the gates, for a map that has too many to cache every way.

The gates are ranked by a contraction hierarchy. A gate's hubs are those that a climb from it
reaches, as far as the highest, between which the ways are cached. So each way has a hub in
common at its two ends, or passes one cached hub of each.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import inline, kernel
from pipeline.grid.ragged import Ragged, ranges
from pipeline.grid.units import NO_WAY
from pipeline.model.gates import Network
from pipeline.navigation.exact.corners import END, FIRST, LIMIT, LINK, CornerGraph
from pipeline.navigation.exact.hierarchy import Hierarchy, build_hierarchy, links_up
from pipeline.navigation.hpa.legs import legs_from_cell

#: How many hubs have their ways cached.
CORE = 1024
#: The hubs of all gates together, and the forecast of work, at which hubs are given up.
MOST_HUBS, MOST_WORK = 2**23, 2**31


def find_hubs(network: Network) -> tuple[NDArray[np.int32], Ragged] | None:
    """Return the cache and each gate's hubs, or None if they would not fit their budget."""
    count = len(network.gates)
    built = build_hierarchy(_graph(network), np.zeros(count, np.uint8), CORE, MOST_WORK)
    if not built:
        return None
    hierarchy, order = built
    cache = np.minimum(hierarchy.core[::-1, ::-1], NO_WAY).astype(np.int32, order="C")
    hubs, offsets = np.empty((MOST_HUBS, 2), np.int32), np.zeros(count + 1, np.intp)
    if not _climb(hierarchy, cache, hubs, offsets):
        return None
    own = count - 1 - order.argsort()
    lengths = np.diff(offsets)[own]
    return cache, Ragged.of_lengths(hubs[ranges(lengths, offsets[own])], lengths)


def _graph(network: Network) -> CornerGraph:
    """Link each two gates of a patch, by the shorter of their legs."""
    count, legs = (
        len(network.gates),
        np.empty((network.patches["slots"] @ network.patches["slots"], 3), np.int64),
    )
    _list_legs(network, legs)
    legs = legs[legs[:, 0] != legs[:, 1]]
    keys = np.append(legs[:, 0] * count + legs[:, 1], legs[:, 1] * count + legs[:, 0])
    keys, link = np.unique(keys, return_inverse=True)
    lengths = np.full(len(keys), NO_WAY)
    np.minimum.at(lengths, link, np.tile(legs[:, 2], 2))
    links = np.zeros(16 * len(keys) + 16, LINK)  # the rest is room for shortcuts
    links["other"][: len(keys)], links["length"][: len(keys)] = keys % count, lengths
    spans = np.empty((count + 1, 3), np.uint32)
    spans[:, FIRST] = keys.searchsorted(np.arange(count + 1) * count)
    spans[:-1, END] = spans[:-1, LIMIT] = spans[1:, FIRST]
    return CornerGraph(spans, links)


@kernel
def _list_legs(network: Network, found: NDArray[np.int64]) -> None:
    legs, count = np.empty(len(network.gates), np.int32), 0
    for gate, own in enumerate(network.gates):
        for patch in (own.patch_a, own.patch_b):
            slots = legs_from_cell(network, patch, own.cell_row, own.cell_column, legs)
            for index in range(len(slots)):
                found[count, 0], found[count, 1] = gate, slots[index].gate
                found[count, 2] = legs[index] + 1
                count += 1


@kernel
def _climb(
    hierarchy: Hierarchy,
    cache: NDArray[np.int32],
    hubs: NDArray[np.int32],
    offsets: NDArray[np.intp],
) -> bool:
    """List each hub's own hubs, highest first, from those above it. Return whether they fit."""
    count = len(offsets) - 1
    reach, found = np.full(count, NO_WAY, np.int32), np.empty(count + 1, np.int32)
    for own in range(count):
        found[0], reach[own], size = own, 0, 1
        if own >= len(cache):
            for link in links_up(hierarchy.first, np.uint32(count - 1 - own)):
                above = count - 1 - np.int64(hierarchy.above[link])
                onward = hubs[offsets[above] : offsets[above + 1]]
                size = _reach(onward, hierarchy.length[link], reach, found, size)
        end = offsets[own]
        if end + size > len(hubs):
            return False
        for hub in found[:size]:
            # A cached hub is of no use if it is reached as soon by way of another.
            for other in found[: size if hub < len(cache) else 0]:
                is_cached = other < len(cache) and other != hub
                if is_cached and reach[other] + cache[hub, other] <= reach[hub]:
                    break
            else:
                hubs[end, 0], hubs[end, 1] = hub, reach[hub]
                end += 1
        offsets[own + 1] = end
        for hub in found[:size]:
            reach[hub] = NO_WAY
    return True


@inline
def _reach(
    hubs: NDArray[np.int32],
    so_far: Any,
    reach: NDArray[np.int32],
    found: NDArray[np.int32],
    size: int,
) -> int:
    """Keep the least way to each of these hubs, list the new ones, and return the list's size."""
    for index in range(len(hubs)):
        hub = np.uint32(hubs[index, 0])
        found[size], size = hub, size + (reach[hub] == NO_WAY)
        reach[hub] = min(reach[hub], so_far + hubs[index, 1])
    return size


@kernel
def over_hubs(
    network: Network,
    cache: NDArray[np.int32],
    hubs: tuple[NDArray[np.int32], NDArray[np.intp]],
    starts: NDArray[Any],
    goals: NDArray[Any],
    lengths: NDArray[np.int64],
) -> None:
    """Fill in each length that is still below 0."""
    (values, offsets), count = hubs, len(network.gates)
    reach, found = np.full((2, count), NO_WAY, np.int32), np.empty((2, count + 1), np.int32)
    legs, sizes = np.empty(count, np.int32), np.zeros(2, np.int64)
    # The goal's cached hubs, and the way on from each.
    entries, rest = np.empty(len(cache) + 1, np.uint32), np.empty(len(cache) + 1, np.int32)
    for pair in range(len(lengths)):
        if lengths[pair] >= 0:
            continue
        for side, end in enumerate((starts[pair], goals[pair])):
            slots = legs_from_cell(network, end.patch, end.row, end.column, legs)
            for index in range(len(slots)):
                own = values[offsets[slots[index].gate] : offsets[slots[index].gate + 1]]
                sizes[side] = _reach(own, legs[index], reach[side], found[side], sizes[side])
        best, cached = NO_WAY, 0
        for hub in found[1, : sizes[1]]:
            best = min(best, reach[0, hub] + reach[1, hub])
            entries[cached], rest[cached] = hub, reach[1, hub]
            cached += hub < len(cache)
        for hub in found[0, : sizes[0]]:
            for entry in range(cached if hub < len(cache) else 0):
                best = min(best, reach[0, hub] + cache[hub, entries[entry]] + rest[entry])
        lengths[pair] = best
        for side in range(2):
            for hub in found[side, : sizes[side]]:
                reach[side, hub] = NO_WAY
            sizes[side] = 0
