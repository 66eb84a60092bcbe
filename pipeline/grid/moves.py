"""How a ground unit steps: to any of eight neighbours, but never across a blocked corner."""

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import inline, kernel
from pipeline.grid.units import DIAGONAL

# Directions go round the compass, so the even ones are straight and the odd ones diagonal.
ROW_STEP = np.array([0, 1, 1, 1, 0, -1, -1, -1])
COLUMN_STEP = np.array([1, 1, 0, -1, -1, -1, 0, 1])
STEP_LENGTH = np.array([1.0, DIAGONAL] * 4)
#: The first direction in each set of directions.
FIRST = np.array([max((bits & -bits).bit_length() - 1, 0) for bits in range(256)], np.uint8)


@kernel
def legal_moves(passable: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Return a grid with bit `d` set where a step in direction `d` is legal.

    No move leaves the grid, so a kernel that follows moves needs no bounds check. A blocked cell
    has moves out of it, but none into it.
    """
    rows, columns = passable.shape
    free = np.zeros((rows + 2, columns + 2), np.uint8)
    for row in range(rows):
        given, padded = passable[row], free[row + 1]
        for column in range(columns):
            padded[column + 1] = given[column]
    moves = np.empty((rows, columns), np.uint8)
    for row in range(rows):
        above, level, below, out = free[row], free[row + 1], free[row + 2], moves[row]
        for column in range(columns):
            east, west = level[column + 2], level[column]
            south, north = below[column + 1], above[column + 1]
            bits = east | south << 2 | west << 4 | north << 6
            bits |= (south & east & below[column + 2]) << 1 | (south & west & below[column]) << 3
            bits |= (north & west & above[column]) << 5 | (north & east & above[column + 2]) << 7
            out[column] = bits
    return moves


@inline
def offset(direction: int, columns: int) -> int:
    """Return what a step adds to a cell's number."""
    return ROW_STEP[direction] * columns + COLUMN_STEP[direction]
