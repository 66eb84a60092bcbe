"""Ground distances from many units at once.

A table has a row for each node and a lane for each unit, and all lanes of a row are lowered in
one step, which is several times quicker than a flood for each unit. No order of nodes suits every
lane, so sweeps go down and up the map until nothing falls. The distances are then exact.
"""

from typing import Any

import numpy as np
from numpy import uint32
from numpy.typing import NDArray

from pipeline.grid.jit import kernel
from pipeline.influence.graph import EAST, UP, WEST, Links, TileNodes
from pipeline.influence.lanes import relax


@kernel
def settle(table: NDArray[Any], fell: NDArray[np.uint32], nodes: TileNodes, links: Links) -> None:
    """Lower the table until no link can. `fell` is the last sweep in which each node fell.

    It starts at 1 on the seeds and 0 elsewhere. Only a node that fell in this sweep or the last
    has anything new for its neighbours.
    """
    # One function, as numba would count references to the arrays at each call of a helper.
    first, target, step = links
    rows = nodes.first.shape[1]
    row_fell = np.ones(rows + 2, np.int64)
    sweep = latest = 1
    while sweep <= latest + 1:
        is_down, recent = sweep % 2, uint32(max(sweep - 1, 1))
        onward, back, way = (UP, EAST, 1) if is_down else (EAST, WEST, -1)
        for turn in range(rows):
            row = turn if is_down else rows - 1 - turn
            if max(row_fell[row + 1], row_fell[row + 1 - way]) < recent:
                continue
            start, end = np.int64(nodes.first[0, row, 0]), np.int64(nodes.first[0, row, -1])
            node = start if is_down else end - 1
            # Along the row, take from the row before and from behind: links of two kinds.
            while start <= node < end:
                a, stop = first[uint32(4 * node + onward)], first[uint32(4 * node + onward + 2)]
                while a < stop:  # only a split tile has more than four
                    last = uint32(stop - 1)
                    b, c = min(uint32(a + 1), last), min(uint32(a + 2), last)
                    d = min(uint32(a + 3), last)
                    w, x, y, z = target[a], target[b], target[c], target[d]
                    is_news = max(fell[w], fell[x], fell[y], fell[z]) >= recent
                    if is_news and relax(
                        table, node, (w, x, y, z), (step[a], step[b], step[c], step[d])
                    ):
                        fell[uint32(node)] = row_fell[uint32(row + 1)] = latest = sweep
                    a = uint32(a + 4)
                node += way
            # On the way back, take from the other side.
            node -= way
            while start <= node < end:
                a, stop = first[uint32(4 * node + back)], first[uint32(4 * node + back + 1)]
                while a < stop:
                    if fell[target[a]] >= recent and relax(table, node, (target[a],), (step[a],)):
                        fell[uint32(node)] = row_fell[uint32(row + 1)] = latest = sweep
                    a = uint32(a + 1)
                node -= way
        sweep += 1
