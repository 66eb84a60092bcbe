"""Search the network of gates. sql/schema/52_gates.sql gives the same answers.

Lengths are whole numbers, so that both break ties alike.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.heap import pop, push
from pipeline.grid.jit import kernel
from pipeline.grid.units import NO_WAY
from pipeline.model.gates import Network
from pipeline.navigation.hpa.legs import legs_from_cell, legs_to_gate, octile

#: A passable cell and its patch. Patch 0 is nowhere.
PLACE = np.dtype([(name, np.int64) for name in ("patch", "row", "column")])
#: A gate's way to the goal: its length, the next gate, and which side of that gate leads there.
#: Of two ways, the lesser in that order wins.
WAY = np.dtype([(name, np.int32) for name in ("length", "next_gate", "side")])
#: The next gate of a way that goes straight to the goal.
GOAL = -1


@kernel
def search_each(
    network: Network,
    is_open: NDArray[np.bool_],
    starts: NDArray[Any],
    goals: NDArray[Any],
    is_reversed: bool,
) -> NDArray[np.int64]:
    """Return each pair's way in steps. Pairs in a row that have one goal share its search.

    If `is_reversed`, the ways are those from the goals to the starts.
    """
    found, legs = np.empty(len(starts), np.int64), np.empty(len(network.gates), np.int32)
    first = 0
    while first < len(starts):
        end, goal = first + 1, goals[first]
        while end < len(starts) and goals[end].row == goal.row and goals[end].column == goal.column:
            end += 1
        ways = _search(network, is_open, starts[first:end], goal, is_reversed)
        for pair in range(first, end):
            found[pair], _ = _best_exit(network, ways, starts[pair], legs)
        first = end
    return found


@kernel
def route(
    network: Network, is_open: NDArray[np.bool_], ends: NDArray[Any]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return the gates on the way between places in two patches, if any, and the chokepoints.

    A chokepoint that is crossed and at once crossed back is not passed.
    """
    gates, start, goal = network.gates, ends[0], ends[1]
    visited, passed = np.empty((2, len(gates)), np.int32)
    ways = _search(network, is_open, ends[:1], goal, False)
    length, gate = _best_exit(network, ways, start, np.empty(len(gates), np.int32))
    patch, visits, count = start.patch, 0, 0
    while length < NO_WAY and gate != GOAL:
        way, chokepoint, onward = ways[gate], gates[gate].chokepoint, goal.patch
        if way.next_gate != GOAL:
            onward = gates[way.next_gate].patch_b if way.side else gates[way.next_gate].patch_a
        if chokepoint and onward != patch:
            if count and passed[count - 1] == chokepoint:
                count -= 1
            else:
                passed[count] = chokepoint
                count += 1
        visited[visits], visits = gate, visits + 1
        patch, gate = onward, way.next_gate
    return visited[:visits], passed[:count]


@kernel
def _search(
    network: Network, is_open: NDArray[np.bool_], starts: NDArray[Any], goal: Any, is_reversed: bool
) -> NDArray[Any]:
    """Search from the goal until the ways from all `starts` are known; by A* if there is one.

    Return each gate's `WAY`. If `is_reversed`, the lengths are those of the ways out from the goal.
    """
    gates, start, is_aimed = network.gates, starts[0], len(starts) == 1
    ways: NDArray[Any] = np.zeros(len(gates), WAY)
    legs = np.empty(len(gates), np.int32)
    for way in ways:
        way.length, way.next_gate = NO_WAY, GOAL
    heap, waiting = np.empty((4 * len(gates) + 2, 2), np.int64), np.int64(0)
    # What the search is at: first the goal, and then one gate after another.
    gate, row, column, so_far = np.int64(GOAL), goal.row, goal.column, 0
    patches = (goal.patch, np.int64(0))
    longest, taken, next_check = NO_WAY, 0, 1
    while True:
        if waiting + 2 * len(gates) >= len(heap):
            heap = np.concatenate((heap, heap))
        for side in range(2):
            if is_reversed and gate != GOAL:
                slots = legs_to_gate(network, patches[side], gate, legs)
            else:
                slots = legs_from_cell(network, patches[side], row, column, legs)
            for index in range(len(slots)):
                slot, length = slots[index], so_far + legs[index]
                way = ways[slot.gate]
                if not is_open[slot.gate]:
                    continue
                if length < way.length:
                    rest = octile(slot.cell_row - start.row, slot.cell_column - start.column)
                    waiting = push(heap, waiting, length + rest * is_aimed, np.int64(slot.gate))
                if (length, gate, side) < (way.length, way.next_gate, way.side):
                    way.length, way.next_gate, way.side = length, gate, side

        # Many starts are slow to check, so that is done only each time the search has doubled.
        taken += 1
        is_due = start.patch in patches if is_aimed else taken == next_check
        if is_due:
            longest, next_check = _longest(network, ways, starts, legs), 2 * taken

        while True:  # take the most promising gate, past those that have since found better
            if not waiting or heap[1, 0] > longest:
                return ways
            bound, gate = heap[1, 0], heap[1, 1]
            waiting = pop(heap, waiting)
            row, column = np.int64(gates[gate].cell_row), np.int64(gates[gate].cell_column)
            so_far = ways[gate].length + 1
            if bound < so_far + octile(row - start.row, column - start.column) * is_aimed:
                break
        patches = np.int64(gates[gate].patch_a), np.int64(gates[gate].patch_b)


@kernel
def _longest(
    network: Network, ways: NDArray[Any], starts: NDArray[Any], legs: NDArray[np.int32]
) -> int:
    """Return the longest of the best ways that are known from these starts."""
    longest = 0
    for start in starts:
        longest = max(longest, _best_exit(network, ways, start, legs)[0])
        if longest >= NO_WAY:
            break
    return longest


@kernel
def _best_exit(
    network: Network, ways: NDArray[Any], start: Any, legs: NDArray[np.int32]
) -> tuple[int, int]:
    """Return the length of the best known way from a place, and its first gate."""
    slots = legs_from_cell(network, start.patch, start.row, start.column, legs)
    best, first_gate = NO_WAY, 0
    for index in range(len(slots)):
        length = ways[slots[index].gate].length + legs[index]
        if length < best:
            best, first_gate = length, slots[index].gate
    return best, first_gate
