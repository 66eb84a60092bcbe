"""HPA*: distances and routes through the gates. sql/schema/50_routes.sql gives the same answers.

Lengths are whole numbers, `STEP` to a cell, so that both break ties alike.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.heap import pop, push
from pipeline.grid.jit import inline, kernel
from pipeline.model.record import NO_WAY, STEP

#: What a diagonal step adds to a straight one: 41 / 29 is √2 to three places.
SLANT_EXTRA = 12

type Patches = NDArray[np.int64]
type Table = NDArray[np.int32]
type Detours = NDArray[np.uint8]
#: The patches, slots, detours and gates of a `Gates`.
type Graph = tuple[Patches, Table, Detours, Table]
#: Rows of a cell's patch, row and column.
type Places = NDArray[np.int64]
#: For each gate: the length of its way to a goal, in the high 32 bits; 1 + the next gate, or 0 if
#: the goal is next; and in the last bit, which of that gate's patches leads there. The least wins.
type Tree = NDArray[np.int64]
LOW_BITS = 2**32 - 1


@inline
def octile(down: int, across: int) -> int:
    down, across = abs(down), abs(across)
    return STEP * max(down, across) + SLANT_EXTRA * min(down, across)


@inline
def first_detour(patches: Patches, patch: Any, row: Any, column: Any) -> Any:
    """Return where the detours from a cell's block to its patch's gates start."""
    block, columns = np.uint32(patches[patch, 4]), patches[patch, 6]
    # A gate stands in one of its two patches, so it may be just outside the other's blocks.
    down = min(np.uint32(max(row - patches[patch, 2], 0)) // block, patches[patch, 5] - 1)
    across = min(np.uint32(max(column - patches[patch, 3], 0)) // block, columns - 1)
    count = patches[patch + 1, 0] - patches[patch, 0]
    return np.uint64(patches[patch, 1] + (down * columns + across) * count)


@inline
def _leg(down: int, across: int, detour: Any, block: int) -> Any:
    return octile(down, across) + (np.int64(detour) * block * STEP >> 1)


@inline
def _legs(graph: Graph, patch: Any, row: int, column: int, out: Table) -> tuple[int, int]:
    """Put the way from a cell to each of its patch's gates in `out`; return their slots' range."""
    patches, slots, detours, _ = graph
    if patch >= len(patches) - 1:
        return 0, 0
    first, block = patches[patch, 0], patches[patch, 4]
    count, offset = patches[patch + 1, 0] - first, first_detour(patches, patch, row, column)
    for index in range(np.uint64(count)):
        slot = np.uint64(first) + index
        down, across = row - slots[slot, 1], column - slots[slot, 2]
        out[index] = _leg(down, across, detours[offset + index], block)
    return first, count


@inline
def _legs_back(graph: Graph, patch: Any, gate: Any, out: Table) -> tuple[int, int]:
    """Like `_legs`, for the ways to a gate from the others, whose detours may differ."""
    patches, slots, detours, gates = graph
    first, count, own = patches[patch, 0], patches[patch + 1, 0] - patches[patch, 0], 0
    while slots[first + own, 0] != gate:
        own += 1
    for index in range(count):
        row, column = slots[first + index, 1], slots[first + index, 2]
        detour = detours[first_detour(patches, patch, row, column) + np.uint64(own)]
        out[index] = _leg(row - gates[gate, 3], column - gates[gate, 4], detour, patches[patch, 4])
    return first, count


@kernel
def _search(graph: Graph, starts: Places, goal: Places, is_reversed: bool) -> Tree:
    """Search from the goal until the ways from all `starts` are known; by A* if there is one.

    If `is_reversed`, the lengths are those of the ways out from the goal.
    """
    gates, slots, start, is_aimed = graph[3], graph[1], starts[0], len(starts) == 1
    ways, heap = np.full(len(gates), NO_WAY << 32), np.empty((4 * len(gates) + 2, 2), np.int64)
    legs, best, waiting = np.empty(len(gates), np.int32), NO_WAY, np.int64(0)
    gate, row, column, so_far = np.int64(-1), goal[1], goal[2], 0
    patches, taken = (np.int64(goal[0]), np.int64(0)), 0
    while True:
        if waiting + 2 * len(gates) >= len(heap):
            heap = np.concatenate((heap, heap))
        for side in range(2):
            if is_reversed and gate >= 0:
                first, count = _legs_back(graph, patches[side], gate, legs)
            else:
                first, count = _legs(graph, patches[side], row, column, legs)
            for index in range(count):
                other, length = np.int64(slots[first + index, 0]), so_far + legs[index]
                if length < ways[other] >> 32:
                    rest = octile(gates[other, 3] - start[1], gates[other, 4] - start[2])
                    waiting = push(heap, waiting, length + rest * is_aimed, other)
                ways[other] = min(ways[other], length << 32 | (gate + 1) << 1 | side)
        taken += 1
        # Many starts are slow to check, so that is done only each time the search has doubled.
        if start[0] in patches if is_aimed else taken & taken - 1 == 0:
            best = 0
            for each in range(len(starts)):
                best = max(best, _entry(graph, ways, starts[each], legs) >> 32)
                if best >= NO_WAY:
                    break
        while True:
            if not waiting or heap[1, 0] > best:
                return ways
            bound, gate = heap[1, 0], heap[1, 1]
            waiting = pop(heap, waiting)
            row, column = np.int64(gates[gate, 3]), np.int64(gates[gate, 4])
            so_far = (ways[gate] >> 32) + 1
            if bound < so_far + octile(row - start[1], column - start[2]) * is_aimed:
                break
        patches = np.int64(gates[gate, 1]), np.int64(gates[gate, 2])


@kernel
def _entry(graph: Graph, ways: Tree, start: Places, legs: Table) -> int:
    """Return the best way from a cell: its length in the high 32 bits, then its first gate."""
    first, count = _legs(graph, start[0], start[1], start[2], legs)
    best = NO_WAY << 32
    for index in range(count):
        gate = graph[1][first + index, 0]
        best = min(best, ((ways[gate] >> 32) + legs[index]) << 32 | gate)
    return best


@kernel
def fill_cache(graph: Graph, cache: Table) -> None:
    """Write the legs between each patch's gates, then join them up as Gaussian elimination would.

    The first pass finds each gate's ways through earlier gates alone, and the second adds the rest.
    Gates come in reading order, so few rows take part in each step.
    """
    _, slots, _, gates = graph
    legs = np.empty(len(gates), np.int32)
    cache.fill(NO_WAY)
    for gate in range(len(gates)):
        for side in (1, 2):
            first, count = _legs(graph, gates[gate, side], gates[gate, 3], gates[gate, 4], legs)
            for index in range(count):
                other = slots[first + index, 0]
                cache[gate, other] = min(cache[gate, other], legs[index] + 1)
        cache[gate, gate] = 0
    for through in range(len(gates)):
        for gate in range(through + 1, len(gates)):
            if cache[gate, through] < NO_WAY:
                _go_on(cache[gate], cache[gate, through], cache[through])
    for gate in range(len(gates) - 1, -1, -1):
        direct = cache[gate].copy()
        for through in range(gate + 1, len(gates)):
            if direct[through] < NO_WAY:
                _go_on(cache[gate], direct[through], cache[through])


@inline
def _go_on(lengths: Table, so_far: int, onward: Table) -> None:
    for gate in range(len(lengths)):
        lengths[gate] = min(lengths[gate], np.int32(so_far + onward[gate]))


@kernel
def estimate_each(graph: Graph, cache: Table, starts: Places, goals: Places) -> NDArray[np.float64]:
    """Return the distance in cells from each start to its goal; NaN if it takes `search_each`."""
    patches, slots, _, gates = graph
    found = np.full(len(starts), np.inf)
    legs, goal_legs = np.empty(len(gates), np.int32), np.empty(len(gates), np.int32)
    for pair in range(len(starts)):
        patch, row, column = starts[pair, 0], starts[pair, 1], starts[pair, 2]
        goal, goal_row, goal_column = goals[pair, 0], goals[pair, 1], goals[pair, 2]
        if patch == 0 or goal == 0:
            continue
        first, count = _legs(graph, patch, row, column, legs)
        goal_first, goal_count = _legs(graph, goal, goal_row, goal_column, goal_legs)
        best = NO_WAY
        if patch == goal:
            # Round a wall, the two differ in their way to some gate by more than they are apart.
            best = octile(row - goal_row, column - goal_column)
            for index in range(count):
                best = max(best, abs(legs[index] - goal_legs[index]) - patches[patch, 4] * STEP)
        elif len(cache):
            for index in range(np.uint64(goal_count)):
                last, least = np.uint32(slots[np.uint64(goal_first) + index, 0]), NO_WAY
                for other in range(np.uint64(count)):
                    gate = np.uint32(slots[np.uint64(first) + other, 0])
                    least = min(least, legs[other] + cache[last, gate])
                best = min(best, least + goal_legs[index])
        else:
            found[pair] = np.nan
        if best < NO_WAY:
            found[pair] = best / STEP
    return found


@kernel
def search_each(
    graph: Graph, starts: Places, goals: Places, is_reversed: bool
) -> NDArray[np.float64]:
    """Return distances with no cache. Pairs in a row that have one goal share its search.

    If `is_reversed`, the ways are those from the goals to the starts.
    """
    found, legs = np.empty(len(starts)), np.empty(len(graph[3]), np.int32)
    first = 0
    while first < len(starts):
        end, row, column = first + 1, goals[first, 1], goals[first, 2]
        while end < len(starts) and goals[end, 1] == row and goals[end, 2] == column:
            end += 1
        ways = _search(graph, starts[first:end], goals[first], is_reversed)
        for pair in range(first, end):
            length = _entry(graph, ways, starts[pair], legs) >> 32
            found[pair] = length / STEP if length < NO_WAY else np.inf
        first = end
    return found


@kernel
def estimate(
    patches: Patches,
    slots: Table,
    detours: Detours,
    gates: Table,
    cache: Table,
    patch: int,
    row: int,
    column: int,
    goal: int,
    goal_row: int,
    goal_column: int,
) -> float:
    """`estimate_each` for one pair. Plain arguments are the quickest way into a kernel."""
    ends = np.array(((patch, row, column), (goal, goal_row, goal_column)))
    return estimate_each((patches, slots, detours, gates), cache, ends[:1], ends[1:])[0]


@kernel
def route(graph: Graph, start: Places, goal: Places) -> tuple[bool, NDArray[np.int32]]:
    """Return whether there is a way between two passable cells, and the chokepoints on it.

    One that is crossed and at once crossed back is not passed.
    """
    gates = graph[3]
    passed, size = np.empty(len(gates), np.int32), 0
    if start[0] == goal[0]:
        return True, passed[:0]
    ways = _search(graph, start.reshape(1, 3), goal, False)
    best = _entry(graph, ways, start, np.empty(len(gates), np.int32))
    if best >> 32 >= NO_WAY:
        return False, passed[:0]
    patch, gate = start[0], best & LOW_BITS
    while gate >= 0:
        after, side = ((ways[gate] & LOW_BITS) >> 1) - 1, ways[gate] & 1
        onward = gates[after, 1 + side] if after >= 0 else goal[0]
        if onward != patch and gates[gate, 0]:
            if size and passed[size - 1] == gates[gate, 0]:
                size -= 1
            else:
                passed[size] = gates[gate, 0]
                size += 1
        patch, gate = onward, after
    return True, passed[:size]
