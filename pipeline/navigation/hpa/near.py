"""Short ways are measured on the cells, since blocks and gates are too coarse for them.

sql/schema/51_near.sql gives the same answers. It can count steps quickly but not weigh them, so
both count the fewest steps twice, with and without diagonal ones. The difference is about the
number of diagonals in the shortest way, and the length that follows is at most 18% short.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import inline, kernel
from pipeline.grid.moves import COLUMN_STEP, ROW_STEP
from pipeline.grid.units import MOST_STEPS, NEAR_BLOCKS, NEAR_CELLS, NO_WAY, SLANT_EXTRA, STEP
from pipeline.model.gates import Network
from pipeline.navigation.hpa.legs import octile

#: By the signs of the rows and the columns to go, each plus 1: the direction that leads there.
_TOWARD = np.array([[5, 6, 7], [4, 0, 0], [3, 2, 1]])
#: Turns from that direction. The last is tried first.
_TURNS = np.array([4, 3, 5, 2, 6, 1, 7, 0])


@kernel
def measure_near(
    network: Network,
    passable: NDArray[np.bool_],
    moves: NDArray[np.uint8],
    starts: NDArray[Any],
    goals: NDArray[Any],
    lengths: NDArray[np.int64],
) -> None:
    """Correct the length of each way that is near.

    Inside one patch less is known, so there a way of any length counts, unless it looks straight
    and the patch has gates.
    """
    for pair in range(len(lengths)):
        start, goal, length = starts[pair], goals[pair], lengths[pair]
        if length >= NO_WAY:
            continue
        down, across = abs(start.row - goal.row), abs(start.column - goal.column)
        if start.patch < len(network.patches):
            block = max(network.patches[start.patch].block, network.patches[goal.patch].block)
            near = max(NEAR_BLOCKS * block, NEAR_CELLS) * STEP
            is_inside = start.patch == goal.patch
            if length > near and not is_inside:
                continue
            if not is_inside:
                near = max(near // 2, NEAR_CELLS * STEP)
            halfway = (start.row + goal.row) // 2, (start.column + goal.column) // 2
            if length > near and 5 * length <= 6 * octile(down, across) and passable[halfway]:
                continue
        widest = (MOST_STEPS - down - across) // 2
        if widest < 0:
            continue
        if _is_in_sight(moves, start, goal):
            lengths[pair] = octile(down, across)
            continue
        margin = min(4 + (length // 8 + length - octile(down, across)) // STEP, widest)
        while True:
            straight = _fewest_steps(moves, start, goal, 2, margin, down + across + 2 * margin)
            if straight < NO_WAY:
                slanted = _fewest_steps(moves, start, goal, 1, margin, straight)
                lengths[pair] = STEP * slanted + SLANT_EXTRA * (straight - slanted)
            if straight < NO_WAY or margin == widest:
                break
            margin = min(3 * margin, widest)


@inline
def _is_in_sight(moves: NDArray[np.uint8], start: Any, goal: Any) -> bool:
    """Whether a unit gets there by steps that each go as straight for the goal as they can."""
    row, column = start.row, start.column
    while row != goal.row or column != goal.column:
        down, across = goal.row - row, goal.column - column
        if not moves[row, column] >> _toward(down, across) & 1:
            return False
        row, column = row + np.sign(down), column + np.sign(across)
    return True


@kernel
def _fewest_steps(
    moves: NDArray[np.uint8], start: Any, goal: Any, stride: int, margin: int, most: int
) -> int:
    """Return the fewest steps in every `stride`th direction, by A*; `NO_WAY` if over `most`.

    The way keeps within `margin` cells of the box round its ends. A step adds 0, 1 or 2 to the
    least that the whole way can be, so a few stacks make the queue.
    """
    turns = _TURNS[_TURNS % stride == 0]
    top, left = min(start.row, goal.row) - margin - 1, min(start.column, goal.column) - margin - 1
    rows, columns = abs(start.row - goal.row), abs(start.column - goal.column)
    is_done = np.zeros((rows + 2 * margin + 3, columns + 2 * margin + 3), np.bool_)
    is_done[0] = is_done[-1] = is_done[:, 0] = is_done[:, -1] = True
    # Each entry is a cell, as its row and column. It may wait for each of its eight neighbours.
    stacks, sizes = np.empty((4, 8 * is_done.size), np.uint32), np.zeros(4, np.uint64)
    first = _to_go(goal.row - start.row, goal.column - start.column, stride)
    stacks[first & 3, 0], sizes[first & 3] = start.row << 16 | start.column, 1
    for bound in range(first, most + 1):
        own = bound & 3
        while sizes[own]:
            sizes[own] -= np.uint64(1)
            row, column = divmod(np.int64(stacks[own, sizes[own]]), 1 << 16)
            if is_done[np.uint32(row - top), np.uint32(column - left)]:
                continue
            is_done[np.uint32(row - top), np.uint32(column - left)] = True
            down, across = goal.row - row, goal.column - column
            if down == across == 0:
                return bound
            taken = bound - _to_go(down, across, stride) + 1
            legal, toward = (
                moves[np.uint32(row), np.uint32(column)],
                _toward(down, across) & -stride,
            )
            for turn in turns:
                direction = np.uint8((toward + turn) & 7)
                y, x = row + ROW_STEP[direction], column + COLUMN_STEP[direction]
                new = (taken + _to_go(goal.row - y, goal.column - x, stride)) & 3
                # Written in any case, and kept if it is of use: a branch would cost more.
                stacks[new, sizes[new]] = y << 16 | x
                is_new = not is_done[np.uint32(y - top), np.uint32(x - left)]
                sizes[new] += np.uint64(legal >> direction & is_new)
    return NO_WAY


@inline
def _toward(down: int, across: int) -> Any:
    return _TOWARD[np.sign(down) + 1, np.sign(across) + 1]


@inline
def _to_go(down: int, across: int, stride: int) -> int:
    return abs(down) + abs(across) if stride == 2 else max(abs(down), abs(across))
