"""Exact answers in microseconds: link both ends to their corners, and climb until they meet."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.heap import lowest_bit
from pipeline.grid.jit import inline, kernel
from pipeline.navigation.exact.corners import (
    ALL_QUADRANTS,
    SLANT,
    UNIT,
    Sight,
    link_corners,
    linked_corners,
)
from pipeline.navigation.exact.hierarchy import UNREACHED, build_hierarchy, links_up

# The memory that an index may take, and the forecast of work at which it is given up.
MAX_CELLS = 4096**2
LINKS_PER_CELL, MOST_LINKS = 4, 2**24
WORK_PER_CELL = 2**16
#: A smaller grid gets the budget of one with this many cells.
FEWEST_CELLS = 512**2

#: The two climbs, from the start and from the goal; and the columns of a door into the core.
OUT, BACK = 0, 1
CORNER, REACH = 0, 1


class Index(NamedTuple):
    """The fields of a `Sight` and of a `Hierarchy`, side by side. Corners go by their ranks."""

    moves: NDArray[np.uint8]
    corner: NDArray[np.int32]
    runs: NDArray[np.uint16]
    first: NDArray[np.uint32]
    above: NDArray[np.uint32]
    length: NDArray[np.int64]
    via: NDArray[np.int32]
    core: NDArray[np.int64]
    #: The cell of each corner.
    cells: NDArray[np.int64]


#: An `Index` as a plain tuple, which a call from Python hands over in half the time.
type Tables = tuple[NDArray[Any], ...]


class _Meeting(NamedTuple):
    length: int
    #: Where the climbs from the start and from the goal end; -1 if the way is direct.
    tops: tuple[int, int]
    #: The corners whose links were followed, lowest first.
    climbed: NDArray[np.uint32]
    #: By corner, if a climb came to it: how far it is from the start and from the goal.
    reach: NDArray[np.int64]


def build_index(passable: NDArray[np.bool_], moves: NDArray[np.uint8]) -> Tables | None:
    """Return the index of a grid, or None if it would not fit its budget."""
    size = max(moves.size, FEWEST_CELLS)
    room = min(LINKS_PER_CELL * size, MOST_LINKS)
    if size > MAX_CELLS or not (linked := link_corners(passable, moves, room)):
        return None
    cells, sight, graph = linked
    # The core's table grows as the grid does. An odd width spreads it over the processor's cache.
    core_size = math.isqrt(moves.size) | 1
    built = build_hierarchy(graph, moves.take(cells), core_size, WORK_PER_CELL * size)
    if not built:
        return None
    hierarchy, order = built
    sight.corner[cells[order]] = np.arange(cells.size)
    return (*sight, *hierarchy, cells[order])


@kernel
def look_up(tables: Tables, start: int, goal: int) -> float:
    """Return the distance between two free cells."""
    length = _meet(Index(*tables), start, goal).length
    return length / UNIT if length < UNREACHED else np.inf


@kernel
def look_up_pairs(
    tables: Tables, starts: NDArray[np.int64], goals: NDArray[np.int64], out: NDArray[np.float64]
) -> None:
    """Fill `out` with distances. A cell of -1 is nowhere."""
    for pair in range(out.size):
        start, goal = starts[pair], goals[pair]
        out[pair] = look_up(tables, start, goal) if min(start, goal) >= 0 else np.inf


@kernel
def look_up_way(tables: Tables, start: int, goal: int) -> tuple[NDArray[np.int64], float]:
    """Return the cells of a shortest way, none if there is none, and its length."""
    index = Index(*tables)
    met, columns = _meet(index, start, goal), index.moves.shape[1]
    if met.length >= UNREACHED:
        return np.empty(0, np.int64), np.inf
    # No step is shorter than a cell. `ahead` is a stack of the corners to come.
    way, ahead = np.empty((2, met.length // UNIT + 2), np.int64)
    way[0], count = start, np.int64(1)
    if met.tops[0] >= 0:
        waiting = _descend(index, met, np.int64(BACK), ahead)
        for place in range(waiting // 2):
            ahead[place], ahead[waiting - 1 - place] = ahead[waiting - 1 - place], ahead[place]
        waiting += _descend(index, met, np.int64(OUT), ahead[waiting:])
        here = ahead[waiting - 1]
        while waiting:
            middle = _middle(index, here, ahead[waiting - 1])
            if middle >= 0:
                ahead[waiting], waiting = middle, waiting + 1
            else:
                here, waiting = ahead[waiting - 1], waiting - 1
                count = _walk(way, count, index.cells[here], columns)
    return way[: _walk(way, count, goal, columns)], met.length / UNIT


@kernel
def _meet(index: Index, start: int, goal: int) -> _Meeting:
    """Climb from both ends at once, lowest corner first, as far as the core."""
    first, above, length, corners = index.first, index.above, index.length, index.cells.size
    reach, climbed = np.empty((corners, 2), np.int64), np.empty(corners, np.uint32)
    best, top, count = _direct(index.moves, start, goal), -1, 0
    if best < UNREACHED:
        return _Meeting(best, (top, top), climbed[:0], reach)
    # A bit for each corner that waits. Only those have a row in `reach`, so it needs no clearing.
    waiting = np.empty(corners // 64 + 1, np.int64)
    for word in range(waiting.size):
        waiting[word] = 0
    for side, cell in enumerate((start, goal)):
        near = linked_corners(Sight(index.moves, index.corner, index.runs), cell, ALL_QUADRANTS)
        for link in near:
            out, back = (UNREACHED, link.length) if side else (link.length, UNREACHED)
            _offer(waiting, reach, np.int64(link.other), out, back)
    lowest = corners - len(index.core)
    doors, entries, exits = np.empty((2, len(index.core), 2), np.int64), 0, 0
    for word in range(waiting.size):
        while waiting[word]:
            bit = lowest_bit(waiting[word])
            waiting[word] ^= 1 << bit
            corner = np.uint32(64 * word + bit)
            out, back = reach[corner, OUT], reach[corner, BACK]
            if out + back < best:
                best, top = out + back, int(corner)
            if corner >= lowest:
                # List it for both ends, and keep it where it can help: a branch would cost more.
                doors[OUT, entries, CORNER], doors[OUT, entries, REACH] = corner - lowest, out
                doors[BACK, exits, CORNER], doors[BACK, exits, REACH] = corner - lowest, back
                entries, exits = entries + (out < best), exits + (back < best)
            elif min(out, back) < best:
                climbed[count], count = corner, count + 1
                for link in links_up(first, corner):
                    _offer(waiting, reach, above[link], out + length[link], back + length[link])
    across, one, other = _cross(index.core, doors[OUT, :entries], doors[BACK, :exits], best)
    tops = (lowest + one, lowest + other) if across < best else (top, top)
    return _Meeting(across, tops, climbed[:count], reach)


@kernel
def _cross(
    core: NDArray[np.int64], entries: NDArray[np.int64], exits: NDArray[np.int64], best: int
) -> tuple[int, int, int]:
    """Try to beat `best` between rows of (corner, reach); return the length and the two corners."""
    one = other = -1
    for entry in range(len(entries)):
        row, rest = np.uint32(entries[entry, CORNER]), best - entries[entry, REACH]
        for leave in range(len(exits)):
            new = core[row, np.uint32(exits[leave, CORNER])] + exits[leave, REACH]
            if new < rest:
                rest, best = new, new + entries[entry, REACH]
                one, other = entries[entry, CORNER], exits[leave, CORNER]
    return best, one, other


@inline
def _offer(
    waiting: NDArray[np.int64], reach: NDArray[np.int64], corner: Any, out: int, back: int
) -> None:
    """Make a corner wait, and keep the lesser of its distances from each end."""
    row, word, bit = np.uint32(corner), np.uint32(corner >> 6), 1 << (corner & 63)
    is_known, old_out, old_back = waiting[word] & bit, reach[row, OUT], reach[row, BACK]
    waiting[word] |= bit
    reach[row, OUT] = min(old_out if is_known else UNREACHED, out)
    reach[row, BACK] = min(old_back if is_known else UNREACHED, back)


@kernel
def _descend(index: Index, met: _Meeting, side: Any, corners: NDArray[np.int64]) -> int:
    """List the corners of the climb from one end, top first; return how many."""
    top = corners[0] = met.tops[side]
    count = 1
    for place in range(met.climbed.size - 1, -1, -1):
        corner = met.climbed[place]
        rise = met.reach[top, side] - met.reach[corner, side]
        if rise <= 0:
            continue
        for link in links_up(index.first, corner):
            if index.above[link] == top and index.length[link] == rise:
                top = corners[count] = corner
                count += 1
                break
    return count


@kernel
def _middle(index: Index, one: int, other: int) -> Any:
    """Return a corner on the way between two that a link or the core joins, or -1 for none."""
    low, high, core = min(one, other), max(one, other), index.core
    lowest = index.cells.size - len(core)
    for link in links_up(index.first, low):
        above = np.int64(index.above[link])
        if low < lowest:
            is_on_way = above == high
        else:
            rest = core[high - lowest, above - lowest]
            is_on_way = index.length[link] + rest == core[high - lowest, low - lowest]
        if is_on_way:
            return index.via[link] if above == high else above
    return -1


@inline
def _legs(start: int, goal: int, columns: int) -> tuple[int, int, int, int]:
    """Return the direct way's diagonal step and their number, then the same for straight steps."""
    down, right = goal // columns - start // columns, goal % columns - start % columns
    row_step, column_step = columns if down > 0 else -columns, 1 if right > 0 else -1
    straight = row_step if abs(down) > abs(right) else column_step
    return row_step + column_step, min(abs(down), abs(right)), straight, abs(abs(down) - abs(right))


@kernel
def _direct(moves: NDArray[np.uint8], start: int, goal: int) -> int:
    """Return the length of the way that takes its diagonal steps first, if it is free."""
    columns, legal = moves.shape[1], moves.reshape(moves.size)
    down, right = goal // columns - start // columns, goal % columns - start % columns
    slant, slants, straight, straights = _legs(start, goal, columns)
    slant_direction = (1 if right > 0 else 3) if down > 0 else (7 if right > 0 else 5)
    direction = (2 if down > 0 else 6) if abs(down) > abs(right) else (0 if right > 0 else 4)
    for step in range(slants + straights):
        if not legal[start] >> (slant_direction if step < slants else direction) & 1:
            return UNREACHED
        start += slant if step < slants else straight
    return slants * SLANT + straights * UNIT


@kernel
def _walk(way: NDArray[np.int64], count: Any, goal: int, columns: int) -> Any:
    """Extend a way of `count` cells directly to `goal`, and return its new count."""
    cell = way[count - 1]
    slant, slants, straight, straights = _legs(cell, goal, columns)
    for step in range(slants + straights):
        cell += slant if step < slants else straight
        way[count + step] = cell
    return count + slants + straights
