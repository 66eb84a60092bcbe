"""Patches, the pieces of ground between gates, and the detours inside each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.components import Runs, find_runs, paint
from pipeline.grid.flood import ONE_SEED, fill_flood
from pipeline.grid.jit import inline, kernel
from pipeline.grid.moves import legal_moves
from pipeline.grid.units import MOST_STEPS, STEP
from pipeline.model.gates import Network
from pipeline.navigation.hpa.legs import first_detour, octile

#: A patch's detours are measured on about this many blocks.
BLOCKS = 1024
#: A patch is cut if its blocks are wider than so many cells, or if they hide walls that matter.
WIDEST_BLOCK = 12
#: Those do if one is so many blocks long, or if they are less than so many cells apart on average.
LONG_WALL, WALLS_APART = 3, 32
#: They must also be so many cells long for each hole: specks lengthen no way by much.
WALL_LENGTH = 16
#: Walls that lie along rows are looked for in every so many columns.
STRIDE = 5
LONGEST_DETOUR = 255

#: The columns of the blocks over each patch, from patch 1.
type Blocks = dict[str, NDArray[np.int64]]


def find_patches(labels: NDArray[Any]) -> tuple[Runs, Blocks]:
    """Return the regions' connected pieces, quartered until their blocks are fine enough."""
    while True:
        runs = find_runs(labels, diagonal=False)
        laid = _lay_blocks(runs)
        blocks = np.append(0, laid["block"])
        length, longest, lone_outline = _survey_walls(runs, blocks, labels.shape[1])
        is_dense = (length * WALLS_APART > runs.areas) & (length > WALL_LENGTH)
        has_walls = is_dense | (longest > LONG_WALL * blocks)
        has_walls &= length > WALL_LENGTH * runs.holes
        # With no gates, a way must be measured on the cells. None is over half the outline.
        is_coarse = has_walls | (blocks > WIDEST_BLOCK) | (lone_outline > 2 * MOST_STEPS)
        if not is_coarse.any():
            return runs, laid
        labels = quarter(runs, is_coarse, labels.shape)


def quarter(runs: Runs, is_chosen: NDArray[np.bool_], shape: tuple[int, ...]) -> NDArray[np.int32]:
    """Return labels for the patches. A chosen one gets two, in quarters like a chessboard."""
    top, left, bottom, right = runs.boxes()[:, runs.label - 1]
    is_cut, labels = is_chosen[runs.label], np.zeros(shape, np.int32)
    middle = np.where(is_cut, ((left + right) // 2).clip(runs.start, runs.end), runs.end)
    first = 2 * runs.label + (is_cut & (runs.row >= (top + bottom) // 2))
    paint(labels, runs.row, runs.start, middle.astype(np.int32), first)
    paint(labels, runs.row, middle.astype(np.int32), runs.end, first ^ 1)
    return labels


def too_winding(runs: Runs, network: Network) -> NDArray[np.bool_] | None:
    """Mark the patches that have a detour which no byte holds; None if there is none."""
    if network.detours.max(initial=0) < LONGEST_DETOUR:
        return None
    longest = np.flatnonzero(network.detours == LONGEST_DETOUR)
    patches = network.patches["first_detour"].searchsorted(longest, "right") - 1
    return np.bincount(patches, minlength=len(runs.holes)) > 0


@kernel
def _survey_walls(runs: Runs, blocks: NDArray[np.int64], columns: int) -> NDArray[np.int64]:
    """Return, by patch: the length of its hidden walls, that of the longest, and its outline.

    A hidden wall is a chain of gaps of half a block or less with the patch on both sides, along
    rows or along columns. The outline is given only for a patch that touches no other.
    """
    found = np.zeros((3, len(blocks)), np.int64)
    length, longest, outline = found[0], found[1], found[2]
    # For each column that is looked at: the row of its last gap, and the chain that ends there.
    upright, level = np.zeros((columns + 2, 2), np.int32), np.zeros((columns + 2, 2), np.int32)
    last_patch, last_row = np.zeros(columns, np.int32), np.zeros(columns, np.int32)
    for run in range(len(runs.row)):
        patch, row, start = runs.label[run], runs.row[run], runs.start[run]
        outline[patch] += 2
        is_beside = run > 0 and runs.label[run - 1] == patch and runs.row[run - 1] == row
        if is_beside and 2 * (start - runs.end[run - 1]) <= blocks[patch]:
            chain = _lengthen(upright, runs.end[run - 1], start, row, 1)
            length[patch], longest[patch] = length[patch] + 1, max(longest[patch], chain)
        for column in range(-(-start // STRIDE), -(-runs.end[run] // STRIDE)):
            gap = row - last_row[column] - 1
            outline[patch] += 2 * STRIDE * (gap != 0)
            if gap and last_patch[column] == patch and 2 * gap <= blocks[patch]:
                chain = _lengthen(level, column, column + 1, row, STRIDE)
                length[patch], longest[patch] = length[patch] + STRIDE, max(longest[patch], chain)
            last_patch[column], last_row[column] = patch, row
    for pair in range(len(runs.touching)):
        above, below = runs.label[runs.touching[pair, 0]], runs.label[runs.touching[pair, 1]]
        if above != below:
            outline[above] = outline[below] = 0
    for run in range(1, len(runs.row)):
        if runs.row[run - 1] == runs.row[run] and runs.end[run - 1] == runs.start[run]:
            outline[runs.label[run - 1]] = outline[runs.label[run]] = 0
    return found


@inline
def _lengthen(chains: NDArray[np.int32], first: int, end: int, row: int, stride: int) -> int:
    """Add a gap to the longest chain beside it within `stride` rows, and return its length."""
    length = stride
    for column in range(first, end + 2):
        if row - chains[column, 0] <= stride:
            length = max(length, chains[column, 1] + stride)
    for column in range(first + 1, end + 1):
        chains[column, 0], chains[column, 1] = row, length
    return length


def _lay_blocks(runs: Runs) -> Blocks:
    top, left, bottom, right = runs.boxes()
    block = np.ceil(np.sqrt((bottom - top) * (right - left) / BLOCKS)).astype(np.int64)
    return {
        "top_row": top,
        "left_column": left,
        "block": block,
        "block_rows": (bottom - top + block - 1) // block,
        "block_columns": (right - left + block - 1) // block,
    }


@kernel
def measure_detours(
    network: Network,
    runs: Runs,
    by_patch: NDArray[np.intp],
    own_rows: NDArray[np.intp],
    own_columns: NDArray[np.intp],
) -> None:
    """Flood each patch's blocks from each of its gates. A block with any of the patch is free.

    Each slot's own cell is the one on its patch's side of the gate.
    """
    detours, at = network.detours, 0
    seed, seed_key = np.zeros(1, np.int64), np.zeros(1, np.int64)
    for number in range(1, len(network.patches)):
        patch = network.patches[number]
        top, left, block = patch.top_row, patch.left_column, patch.block
        rows, columns, first, count = (
            patch.block_rows,
            patch.block_columns,
            patch.first_slot,
            patch.slots,
        )
        free = np.zeros((rows, columns), np.bool_)
        while at < len(by_patch) and runs.label[by_patch[at]] == number:
            run = by_patch[at]
            row, last = (runs.row[run] - top) // block, (runs.end[run] - 1 - left) // block
            for column in range((runs.start[run] - left) // block, last + 1):
                free[row, column] = True
            at += 1
        moves = legal_moves(free)
        keys, scratch = np.empty(free.size, np.int64), np.empty((4, free.size + 1), np.uint32)
        for slot in range(count):
            gate_row = (own_rows[first + slot] - top) // block
            gate_column = (own_columns[first + slot] - left) // block
            seed[0] = gate_row * columns + gate_column
            fill_flood(moves, seed, seed_key, ONE_SEED, keys, scratch)
            for row in range(rows):
                for column in range(columns):
                    if free[row, column]:
                        cell = row * columns + column
                        straight = octile(row - gate_row, column - gate_column) / STEP
                        detour = min(
                            2 * (keys[cell] / ONE_SEED.straight - straight) + 0.5, LONGEST_DETOUR
                        )
                        detours[patch.first_detour + cell * count + slot] = int(detour)
        # A way on from a gate that stands in the next patch starts as it does from this side.
        for slot in range(first, first + count):
            gate = network.slots[slot]
            there = np.int64(first_detour(patch, gate.cell_row, gate.cell_column))
            here = np.int64(first_detour(patch, own_rows[slot], own_columns[slot]))
            if not free.reshape(free.size)[(there - patch.first_detour) // count]:
                for other in range(count):
                    detours[there + other] = detours[here + other]
