"""The graph of cells at obstacles' corners, the only places where a shortest path must turn.

This is the subgoal graph of Uras, Koenig and Hernández, cut down to the links that a taut string
could follow: a slanted link must graze its corners, not run into them. Two corners are linked if
every direct way between them is free and grazes no other. Lengths count in `1 / UNIT` cells.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import inline, kernel
from pipeline.grid.moves import offset
from pipeline.grid.units import DIAGONAL

UNIT = 2**32
SLANT = round(DIAGONAL * UNIT)

ALL_QUADRANTS = np.uint8(0b1111)


def _grazed(moves: int) -> int:
    """Return a bit for each quadrant in which a way grazes a corner at a cell with these moves.

    Quadrant `q` is the directions from `2 q` to `2 q + 2`. A cell is a corner if it can step to
    either side of a blocked diagonal neighbour, and ways in the two quadrants beside that graze it.
    """
    grazed = 0
    for quadrant in range(4):
        one_side, diagonal, other_side = (moves >> (2 * quadrant + n) % 8 & 1 for n in range(3))
        if one_side and other_side and not diagonal:
            grazed |= 1 << (quadrant + 1) % 4 | 1 << (quadrant - 1) % 4
    return grazed


GRAZED = np.array([_grazed(moves) for moves in range(256)], np.uint8)

# A direction has a run for the even quadrants and one for the odd. They are measured together, as
# the low and the high half of one number.
_BOTH_HALVES, _HALF = 0x10001, 0xFFFF
#: By a cell's moves: 1 in each half whose run stops there.
_STOPS = np.array([(bits & 1) | (bits >> 1 & 1) << 16 for bits in GRAZED.tolist()], np.uint32)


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


def link_corners(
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
                    one_step_longer = pairs[ahead, side] + 2 * _BOTH_HALVES
                    pair = (one_step_longer & ~(_HALF * stops)) | stops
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
            links[first + index] = seen[index]
    return True


@kernel
def linked_corners(sight: Sight, cell: int, quadrants: np.uint8) -> NDArray[Any]:
    """Return a `LINK` to each corner that is straight ahead, or in these quadrants.

    Walk each diagonal, and look along one of its sides at every step. No look goes farther than
    the one before it: what lies beyond is hidden, or is reached as well through a nearer corner.
    """
    moves, corner, runs = sight
    columns, legal = moves.shape[1], moves.reshape(moves.size)
    # Each octant has at most one corner beside the cell, and one beside each diagonal step.
    seen, count = np.empty(8 * min(len(moves), columns) + 8, LINK), 0
    for octant in range(8):
        quadrant, is_first_side = octant // 2, octant % 2 == 0
        diagonal, straight = 2 * quadrant + 1, octant if is_first_side else (octant + 1) % 8
        ahead, slant = offset(straight, columns), offset(diagonal, columns)
        run = min(runs[cell, straight], runs[cell, straight + 1])
        if is_first_side and _ends_at_corner(run):
            steps = _steps_to_corner(run)
            _set(seen[count], corner[cell + steps * ahead], steps * UNIT, 1 << straight)
            count += 1

        look = np.uint32(straight + quadrant % 2)
        here, length, reach = np.uint32(cell), 0, _as_if_to_wall(runs[cell, look])
        is_wanted = quadrants >> quadrant & 1
        # The second side of a diagonal has nothing to add once its looks reach nowhere.
        while is_wanted and legal[here] >> diagonal & 1 and (reach or is_first_side):
            here, length = np.uint32(here + slant), length + SLANT
            if GRAZED[legal[here]] >> quadrant & 1:
                if is_first_side:
                    _set(seen[count], corner[here], length, 1 << diagonal)
                    count += 1
                break
            run = runs[here, look]
            if _ends_at_corner(run) and run < reach:
                steps, either = _steps_to_corner(run), 1 << diagonal | 1 << straight
                _set(seen[count], corner[here + steps * ahead], length + steps * UNIT, either)
                count += 1
            reach = min(reach, _as_if_to_wall(run))
    return seen[:count]


@inline
def _set(link: Any, other: Any, length: Any, steps: Any) -> None:
    link.other, link.length, link.via, link.steps = other, length, -1, steps


@inline
def _ends_at_corner(run: Any) -> Any:
    return run & 1


@inline
def _steps_to_corner(run: Any) -> Any:
    return (run >> 1) + 1


@inline
def _as_if_to_wall(run: Any) -> Any:
    return run & ~1
