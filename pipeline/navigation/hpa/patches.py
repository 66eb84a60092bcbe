"""Patches, the pieces of ground between gates, and the detours inside each."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.components import Runs, find_runs
from pipeline.grid.flood import ONE_SEED, fill_flood
from pipeline.grid.jit import kernel
from pipeline.grid.moves import legal_moves
from pipeline.grid.units import STEP
from pipeline.model.gates import Network
from pipeline.navigation.hpa.legs import first_detour, octile

#: A patch's detours are measured on about this many blocks.
BLOCKS = 1024
#: A patch is a maze if the walls that its blocks would hide are less than so many cells apart, on
#: average, and more than so many cells long for each hole: specks lengthen no way by much.
WALLS_APART, WALL_LENGTH = 32, 16
#: Walls that lie along rows are looked for in every so many columns.
STRIDE = 5


def find_patches(labels: NDArray[Any]) -> Runs:
    """Return the regions' connected pieces. A maze is cut into squares, for finer blocks."""
    runs = find_runs(labels, diagonal=False)
    blocks = np.append(0, lay_blocks(runs, len(runs.areas))["block"])
    length, area = _hidden_walls(runs, blocks, labels.shape[1])
    is_maze = (length * WALLS_APART > runs.areas) & (length > WALL_LENGTH * (runs.holes + 1))
    if not is_maze.any():
        return runs
    in_maze = np.zeros(labels.shape, np.bool_)
    runs.fill(in_maze, is_maze, True)
    # A chessboard whose squares get blocks as wide as the walls.
    square = math.isqrt(BLOCKS) * (area[is_maze].sum() // length[is_maze].sum())
    row, column = (np.arange(side) // square % 2 == 1 for side in labels.shape)
    is_black = in_maze & (row[:, None] ^ column)
    return find_runs(2 * labels.astype(np.uint32) + is_black, diagonal=False)


@kernel
def _hidden_walls(
    runs: Runs, blocks: NDArray[np.int64], columns: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the length and the area of the walls, in each patch, of half a block or less."""
    length, area = np.zeros(len(blocks), np.int64), np.zeros(len(blocks), np.int64)
    last_patch, last_row = np.zeros(columns, np.int32), np.zeros(columns, np.int32)
    for run in range(len(runs.row)):
        patch, row = runs.label[run], runs.row[run]
        if run and runs.label[run - 1] == patch and runs.row[run - 1] == row:
            gap = runs.start[run] - runs.end[run - 1]
            if 2 * gap <= blocks[patch]:
                length[patch], area[patch] = length[patch] + 1, area[patch] + gap
        for column in range(-(-runs.start[run] // STRIDE), -(-runs.end[run] // STRIDE)):
            gap = row - last_row[column] - 1
            if gap and last_patch[column] == patch and 2 * gap <= blocks[patch]:
                length[patch], area[patch] = length[patch] + STRIDE, area[patch] + STRIDE * gap
            last_patch[column], last_row[column] = patch, row
    return length, area


def lay_blocks(runs: Runs, count: int) -> dict[str, NDArray[np.int64]]:
    """Return the columns of the blocks over patches 1 to `count`."""
    top, left, bottom, right = runs.boxes()[:, :count]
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
                        detour = min(2 * (keys[cell] / ONE_SEED.straight - straight) + 0.5, 255.0)
                        detours[patch.first_detour + cell * count + slot] = int(detour)
        # A way on from a gate that stands in the next patch starts as it does from this side.
        for slot in range(first, first + count):
            gate = network.slots[slot]
            there = np.int64(first_detour(patch, gate.cell_row, gate.cell_column))
            here = np.int64(first_detour(patch, own_rows[slot], own_columns[slot]))
            if not free.reshape(free.size)[(there - patch.first_detour) // count]:
                for other in range(count):
                    detours[there + other] = detours[here + other]
