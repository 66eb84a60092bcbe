"""Patches, the pieces of ground between gates, and the detours inside each."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.geometry.components import Runs, find_runs
from pipeline.jit import kernel
from pipeline.navigation.estimate import octile
from pipeline.navigation.flood import spread
from pipeline.navigation.moves import legal_moves
from pipeline.record import STEP

#: A patch's detours are measured on about this many blocks.
BLOCKS = 1024
#: What parts ground is walls, and not specks, if it crosses more rows than this for each hole.
WALLS = 8


def find_patches(labels: NDArray[Any]) -> Runs:
    """Return the regions' connected pieces. A maze is cut into squares, for finer blocks.

    In a maze, at least half the rows cross a wall that its blocks would hide, and few such walls
    are specks that a way goes round for nothing.
    """
    runs = find_runs(labels, diagonal=False)
    _, _, block, rows, _ = lay_blocks(runs, len(runs.areas)).T
    label, gap = runs.label[1:], runs.start[1:] - runs.end[:-1]
    is_inside = (label == runs.label[:-1]) & (runs.row[1:] == runs.row[:-1])
    is_thin = is_inside & (2 * gap <= block[label - 1])
    thin = np.bincount(label[is_thin], minlength=len(runs.areas))
    is_maze = (2 * thin > np.append(0, rows * block)) & (thin > WALLS * (runs.holes + 1))
    if not is_maze.any():
        return runs
    in_maze = np.zeros(labels.shape, np.bool_)
    runs.fill(in_maze, is_maze, True)
    square = math.isqrt(BLOCKS) * int(np.median(gap[is_thin & is_maze[label]]))
    row, column = (np.arange(side) // square % 2 == 1 for side in labels.shape)
    is_black = in_maze & (row[:, None] ^ column)
    return find_runs(2 * labels.astype(np.uint32) + is_black, diagonal=False)


def lay_blocks(runs: Runs, count: int) -> NDArray[np.int64]:
    """Return the top, left, side, rows and columns of the blocks over patches 1 to count."""
    boxes = runs.boxes()[:, :count]
    low, size = boxes[:2], boxes[2:] - boxes[:2]
    block = np.ceil(np.sqrt(size.prod(axis=0) / BLOCKS)).astype(np.int64)
    return np.column_stack([*low, block, *-(-size // block)])


@kernel
def measure_detours(
    patches: NDArray[np.int64],
    slots: NDArray[np.int32],
    detours: NDArray[np.uint8],
    runs: Runs,
    by_patch: NDArray[np.intp],
    own_side: NDArray[np.intp],
) -> None:
    """Flood each patch's blocks from each of its gates. A block with any of the patch is free."""
    seed, start, order = np.zeros(1, np.int64), np.zeros(1), np.zeros(1, np.int64)
    at = 0
    for patch in range(1, len(patches) - 1):
        first, offset, top, left, block, rows, columns = patches[patch]
        free = np.zeros((rows, columns), np.bool_)
        while at < len(by_patch) and runs.label[by_patch[at]] == patch:
            run = by_patch[at]
            row = (runs.row[run] - top) // block
            for column in range(
                (runs.start[run] - left) // block, (runs.end[run] - 1 - left) // block + 1
            ):
                free[row, column] = True
            at += 1
        moves, count = legal_moves(free), patches[patch + 1, 0] - first
        for slot in range(count):
            gate_row = (own_side[first + slot, 0] - top) // block
            gate_column = (own_side[first + slot, 1] - left) // block
            seed[0] = gate_row * columns + gate_column
            distance = spread(moves, seed, start, order, np.inf)[0]
            for row in range(rows):
                for column in range(columns):
                    if free[row, column]:
                        straight = octile(row - gate_row, column - gate_column) / STEP
                        detour = min(2 * (distance[row, column] - straight) + 0.5, 255.0)
                        detours[offset + (row * columns + column) * count + slot] = int(detour)
        # A way on from a gate that stands in the next patch starts as it does from this side.
        for slot in range(first, first + count):
            row = min(max(slots[slot, 1] - top, 0) // block, rows - 1)
            column = min(max(slots[slot, 2] - left, 0) // block, columns - 1)
            own = (own_side[slot, 0] - top) // block * columns + (own_side[slot, 1] - left) // block
            if not free[row, column]:
                there, here = offset + (row * columns + column) * count, offset + own * count
                for other in range(count):
                    detours[there + other] = detours[here + other]
