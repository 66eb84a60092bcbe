"""The graph of cells at obstacles' corners, the only places where a shortest path must turn.

This is the subgoal graph of Uras, Koenig and Hernández, cut down to the links that a taut string
could follow: a slanted link must graze its corners, not run into them. Two corners are linked if
every direct way between them is free and grazes no other. Lengths count in `1 / UNIT` cells.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import kernel
from pipeline.grid.moves import offset
from pipeline.grid.units import DIAGONAL

UNIT = 2**32
SLANT = round(DIAGONAL * UNIT)

# Quadrant `q` is the directions from `2 q` to `2 q + 2`. A cell is a corner if it can step to
# either side of a blocked diagonal neighbour, and ways in the two quadrants beside that graze it.
# Times 257 repeats a byte, so that the last quadrant wraps round.
_ROUNDS = [((np.arange(256) * 257) >> 2 * quadrant & 7) == 0b101 for quadrant in range(4)]
#: By a cell's moves: bit `q` is set if a way in quadrant `q` grazes a corner there.
GRAZED = ((_ROUNDS[1] | _ROUNDS[3]) * 0b0101 + (_ROUNDS[0] | _ROUNDS[2]) * 0b1010).astype(np.uint8)
ALL_QUADRANTS = np.uint8(0b1111)
#: `GRAZED` for an even and an odd quadrant, as the two halves of a number.
_STOPS = (GRAZED[:, None] >> np.arange(2) & 1).astype(np.uint16).view(np.uint32).ravel()


class Sight(NamedTuple):
    """What it takes to find the corners that any cell is linked to."""

    moves: NDArray[np.uint8]
    #: By cell: its number as a corner, or -1.
    corner: NDArray[np.int32]
    #: By cell, and by straight direction plus 1 for an odd quadrant: twice the free steps before a
    #: wall or a corner that the quadrant grazes, plus 1 if it is a corner.
    runs: NDArray[np.uint16]


#: `via` is the corner that a shortcut passes, or -1. `steps` has a bit for each way to set out.
LINK = np.dtype([("length", "i8"), ("other", "u4"), ("via", "i4"), ("steps", "u1")])
FIRST, END, LIMIT = range(3)


class CornerGraph(NamedTuple):
    """Both ends of a link list it, each in its own span of `links`."""

    #: By corner: where its links start, where they end, and how far they may grow. One more row
    #: tells where the spare room starts.
    spans: NDArray[np.uint32]
    links: NDArray[Any]


def survey(
    passable: NDArray[np.bool_], moves: NDArray[np.uint8], room: int
) -> tuple[NDArray[np.int64], Sight, CornerGraph] | None:
    """Return the corners' cells, tables and graph, or None if there are more than `room` links."""
    cells = np.flatnonzero((GRAZED.take(moves) != 0) & passable)
    corner = np.full(moves.size, -1, np.int32)
    corner[cells] = np.arange(cells.size)
    sight = Sight(moves, corner, np.empty((moves.size, 8), np.uint16))
    _measure_runs(moves, sight.runs.view(np.uint32))
    graph = CornerGraph(np.zeros((cells.size + 1, 3), np.uint32), np.empty(room, LINK))
    return (cells, sight, graph) if _list_links(sight, cells, graph) else None


@kernel
def _measure_runs(moves: NDArray[np.uint8], pairs: NDArray[np.uint32]) -> None:
    """Fill in each run from that of the cell ahead. The two of a direction go as one number."""
    legal, columns = moves.reshape(moves.size), moves.shape[1]
    for sign in (-1, 1):
        for index in range(moves.size):
            cell = np.uint32(index if sign < 0 else moves.size - 1 - index)
            for axis in range(2):
                side, pair = np.uint32(1 - sign + axis), 0  # west and north, then east and south
                if legal[cell] >> 2 * side & 1:
                    ahead = np.uint32(cell + sign * (columns if axis else 1))
                    stops = _STOPS[legal[ahead]]
                    # Each half is 1 if it stops there, and else 2 more than the one ahead.
                    pair = (pairs[ahead, side] + 0x20002) & ~(0xFFFF * stops) | stops
                pairs[cell, side] = pair


@kernel
def _list_links(sight: Sight, cells: NDArray[np.int64], graph: CornerGraph) -> bool:
    legal, (spans, links) = sight.moves.reshape(sight.moves.size), graph
    for number in range(cells.size):
        seen = linked_corners(sight, cells[number], GRAZED[legal[cells[number]]])
        first = spans[number, FIRST]
        spans[number, END] = first + len(seen)
        spans[number, LIMIT] = spans[number + 1, FIRST] = first + len(seen) * 3 // 2
        if spans[number, LIMIT] > len(links):
            return False
        for index in range(len(seen)):
            link = links[first + index]
            link.other, link.length = seen[index, 0], seen[index, 1]
            link.via, link.steps = -1, seen[index, 2]
    return True


@kernel
def linked_corners(sight: Sight, cell: int, quadrants: np.uint8) -> NDArray[np.int64]:
    """Return (corner, length, first steps) for each corner straight ahead or in these quadrants.

    Walk each diagonal, and look along one of its sides at every step. No look goes farther than
    the one before it: what lies beyond is hidden, or is reached as well through a nearer corner.
    """
    moves, corner, runs = sight
    columns, legal = moves.shape[1], moves.reshape(moves.size)
    # Each of the 8 slots finds at most one corner at the cell, and one at each diagonal step.
    seen, count = np.empty((8 * min(len(moves), columns) + 8, 3), np.int64), 0
    for slot in range(8):
        quadrant, diagonal, straight = slot // 2, slot | 1, (slot + slot % 2) % 8
        ahead, slant = offset(straight, columns), offset(diagonal, columns)
        run = min(runs[cell, straight], runs[cell, straight + 1])
        if slot % 2 == 0 and run & 1:
            steps = (run >> 1) + 1
            seen[count, 0], seen[count, 1] = corner[cell + steps * ahead], steps * UNIT
            seen[count, 2] = 1 << straight
            count += 1
        look = np.uint32(straight + quadrant % 2)
        here, length, reach = np.uint32(cell), 0, runs[cell, look] & ~1
        # The second side of a diagonal has nothing to add once its looks reach nowhere.
        while quadrants >> quadrant & legal[here] >> diagonal & 1 and (reach or slot % 2 == 0):
            here, length = np.uint32(here + slant), length + SLANT
            if GRAZED[legal[here]] >> quadrant & 1:
                seen[count, 0], seen[count, 1] = corner[here], length
                seen[count, 2] = 1 << diagonal
                count += slot % 2 == 0
                break
            run = runs[here, look]
            if run & 1 and run < reach:
                steps = (run >> 1) + 1
                seen[count, 0] = corner[here + steps * ahead]
                seen[count, 1] = length + steps * UNIT
                seen[count, 2] = 1 << diagonal | 1 << straight
                count += 1
            reach = min(reach, run & ~1)
    return seen[:count]
