"""A map's tiles as a graph. A wall that crosses a tile splits it, however thin the wall is.

A node is a connected piece of the ground in one tile, or all the blocked cells of one tile. The
ground comes first; each kind is numbered in the reading order of its tiles.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import kernel
from pipeline.grid.moves import COLUMN_STEP, FIRST, ROW_STEP, legal_moves, offset

#: The lengths of a straight and of a diagonal link. Their ratio is √2 to 1 part in 20,000.
STRAIGHT, SLANT = 70, 99
#: The kinds of link, by where they lead.
UP, WEST, EAST, DOWN = range(4)
_UNSET, _STRAIGHT_MOVES = 2**32 - 1, 0b01010101


class TileNodes(NamedTuple):
    #: The column and the row of each node's tile.
    x: NDArray[np.float32]
    y: NDArray[np.float32]
    #: By `[is blocked, tile row, tile column]`, the first node in that tile or after it. There is
    #: a spare column, for the end of each row.
    first: NDArray[np.uint32]


class Links(NamedTuple):
    """Ground node `n` has links of kind `k` from `first[4 * n + k]` up to the next entry."""

    first: NDArray[np.uint32]
    target: NDArray[np.uint32]
    step: NDArray[np.uint32]


class _Pieces(NamedTuple):
    """The ground cells node after node, their moves out of their tiles, and each node's end."""

    cells: NDArray[np.uint32]
    exits: NDArray[np.uint8]
    ends: NDArray[np.uint32]


def build(passable: NDArray[np.bool_], side: int) -> tuple[NDArray[np.uint32], TileNodes, Links]:
    """Return each cell's node, the nodes, and the links that a unit can step along."""
    rows, columns = passable.shape
    node_of = np.full(passable.shape, _UNSET, np.uint32)
    held = np.zeros((2, -(-rows // side), -(-columns // side) + 1), np.uint32)
    stays_down, stays_across = (
        np.packbits((np.arange(n)[:, None] % side + step) // side == 0, 1, "little").ravel()
        for n, step in ((rows, ROW_STEP), (columns, COLUMN_STEP))
    )
    moves, stays = legal_moves(passable), stays_down[:, None] & stays_across
    pieces = _Pieces(*_split(passable, moves.ravel(), stays.ravel(), side, node_of, held))
    _, y, x = (axis.astype(np.float32).repeat(held.ravel()) for axis in np.indices(held.shape))
    nodes = TileNodes(x, y, held.cumsum(dtype=np.uint32).reshape(held.shape) - held)
    return node_of, nodes, Links(*_link(pieces, node_of, nodes))


@kernel
def _split(
    passable: NDArray[np.bool_],
    moves: NDArray[np.uint8],
    stays: NDArray[np.uint8],
    side: int,
    node_of: NDArray[np.uint32],
    held: NDArray[np.uint32],
) -> tuple[NDArray[np.uint32], NDArray[np.uint8], NDArray[np.uint32]]:
    """Fill in each cell's node and count the nodes in each tile; return the `_Pieces`.

    `stays` has the directions that keep in each cell's tile. A search by those finds one piece.
    """
    (rows, columns), size = passable.shape, passable.size
    flat, exits = node_of.reshape(size), np.empty(size, np.uint8)
    cells, ends = np.empty(size, np.uint32), np.empty(size, np.uint32)
    nodes = ground = done = found = 0
    for is_blocked in range(2):
        ground = nodes
        for y in range(held.shape[1]):
            for x in range(held.shape[2] - 1):
                before = nodes
                for row in range(y * side, min(y * side + side, rows)):
                    for cell in range(
                        row * columns + x * side, row * columns + min(x * side + side, columns)
                    ):
                        if flat[np.uint32(cell)] != _UNSET:
                            continue
                        if is_blocked:
                            flat[cell], nodes = before, before + 1
                        elif passable[row, cell - row * columns]:
                            flat[cell], cells[found], found = nodes, cell, found + 1
                            while done < found:
                                here = cells[done]
                                exits[done], done = moves[here] & ~stays[here], done + 1
                                steps = moves[here] & stays[here] & _STRAIGHT_MOVES
                                while steps:
                                    there = np.uint32(here + offset(FIRST[steps], columns))
                                    steps &= steps - 1
                                    if flat[there] == _UNSET:
                                        flat[there], cells[found], found = nodes, there, found + 1
                            ends[nodes], nodes = found, nodes + 1
                held[is_blocked, y, x] = nodes - before
    return cells[:found], exits[:found], ends[:ground]


@kernel
def _link(
    pieces: _Pieces, node_of: NDArray[np.uint32], nodes: TileNodes
) -> tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.uint32]]:
    cells, exits, ends = pieces
    flat, columns = node_of.reshape(node_of.size), node_of.shape[1]
    first = np.empty(4 * len(ends) + 1, np.uint32)
    # Pieces side by side form a planar graph, with at most 6 links a node; corners add 4.
    target, step = np.empty(10 * len(ends), np.uint32), np.empty(10 * len(ends), np.uint32)
    met_by, around = np.zeros(len(ends), np.int64), np.empty(len(ends), np.uint32)
    count = start = 0
    for node in range(len(ends)):
        found = 0
        for index in range(start, ends[node]):
            steps = exits[index]
            while steps:
                other = flat[np.uint32(cells[index] + offset(FIRST[steps], columns))]
                steps = np.uint8(steps & (steps - 1))
                if met_by[other] != node + 1:
                    met_by[other], around[found] = node + 1, other
                    found += 1
        start = ends[node]
        for kind in range(4):
            first[4 * node + kind] = count
            for index in range(found):
                other = around[index]
                across, down = nodes.x[other] - nodes.x[node], nodes.y[other] - nodes.y[node]
                if kind == ((UP if down else WEST) if other < node else (DOWN if down else EAST)):
                    target[count], step[count] = other, SLANT if across and down else STRAIGHT
                    count += 1
    first[4 * len(ends)] = count
    return first, target[:count], step[:count]
