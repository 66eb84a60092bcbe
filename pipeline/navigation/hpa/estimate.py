"""Estimate distances from the cache of the ways between gates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import inline, kernel
from pipeline.grid.units import NO_WAY, STEP
from pipeline.model.gates import Network
from pipeline.navigation.hpa.hubs import over_hubs
from pipeline.navigation.hpa.legs import legs_from_cell, octile
from pipeline.navigation.hpa.near import measure_near
from pipeline.navigation.hpa.search import PLACE


@kernel
def fill_cache(network: Network, is_open: NDArray[np.bool_], cache: NDArray[np.int32]) -> None:
    """Write the legs between each patch's gates, then join them up as Gaussian elimination would.

    The first pass finds each gate's ways through earlier gates alone, and the second adds the rest.
    Gates come in reading order, so few rows take part in each step.
    """
    count = len(network.gates)
    legs = np.empty(count, np.int32)
    cache.fill(NO_WAY)
    for gate in range(count):
        own = network.gates[gate]
        if not is_open[gate]:
            continue
        for patch in (own.patch_a, own.patch_b):
            slots = legs_from_cell(network, patch, own.cell_row, own.cell_column, legs)
            for index in range(len(slots)):
                other = slots[index].gate
                if is_open[other]:
                    cache[gate, other] = min(cache[gate, other], legs[index] + 1)
        cache[gate, gate] = 0
    for through in range(count):
        for gate in range(through + 1, count):
            if cache[gate, through] < NO_WAY:
                _go_on(cache[gate], cache[gate, through], cache[through])
    for gate in range(count - 1, -1, -1):
        direct = cache[gate].copy()
        for through in range(gate + 1, count):
            if direct[through] < NO_WAY:
                _go_on(cache[gate], direct[through], cache[through])


@inline
def _go_on(lengths: NDArray[np.int32], so_far: int, onward: NDArray[np.int32]) -> None:
    for gate in range(len(lengths)):
        lengths[gate] = min(lengths[gate], np.int32(so_far + onward[gate]))


@kernel
def over_gates(
    network: Network, cache: NDArray[np.int32], starts: NDArray[Any], goals: NDArray[Any]
) -> NDArray[np.int64]:
    """Return the steps from each start to its goal; -1 if that takes hubs or a search."""
    found = np.full(len(starts), NO_WAY)
    legs, goal_legs = np.empty(len(network.gates), np.int32), np.empty(len(network.gates), np.int32)
    for pair in range(len(starts)):
        start, goal = starts[pair], goals[pair]
        if start.patch == 0 or goal.patch == 0:
            continue
        exits = legs_from_cell(network, start.patch, start.row, start.column, legs)
        entries = legs_from_cell(network, goal.patch, goal.row, goal.column, goal_legs)
        best = NO_WAY
        if start.patch == goal.patch:
            # Round a wall, the two differ in their way to some gate by more than they are apart.
            best = octile(start.row - goal.row, start.column - goal.column)
            for index in range(len(exits)):
                slack = network.patches[start.patch].block * STEP
                best = max(best, abs(legs[index] - goal_legs[index]) - slack)
        elif len(cache) == len(network.gates):
            for entry in range(np.uint64(len(entries))):
                last, least = np.uint32(entries[entry].gate), NO_WAY
                for index in range(np.uint64(len(exits))):
                    least = min(least, legs[index] + cache[last, np.uint32(exits[index].gate)])
                best = min(best, least + goal_legs[entry])
        else:
            best = -1
        found[pair] = best
    return found


@kernel
def estimate(
    tables: tuple[Any, ...], start: tuple[int, int, int], goal: tuple[int, int, int]
) -> int:
    """Return one pair's steps, or -1. Plain tuples enter a kernel sooner than named ones."""
    patches, slots, detours, gates, cache, passable, moves, hubs, offsets = tables
    network, ends = Network(patches, slots, detours, gates), np.empty(2, PLACE)
    ends[0].patch, ends[0].row, ends[0].column = start
    ends[1].patch, ends[1].row, ends[1].column = goal
    lengths = over_gates(network, cache, ends[:1], ends[1:])
    if lengths[0] < 0 and len(hubs):
        over_hubs(network, cache, (hubs, offsets), ends[:1], ends[1:], lengths)
    if lengths[0] >= 0:
        measure_near(network, passable, moves, ends[:1], ends[1:], lengths)
    return int(lengths[0])
