"""The multi-seed flood: each cell's distance over ground to the nearest seed, in cells."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.grid.jit import inline, kernel
from pipeline.grid.moves import FIRST, STEP_LENGTH, legal_moves, offset

#: How far the flood rises at a time, in cells. Longer rays are more often written over, and on a
#: grid whose width is a power of two they push one another's cells out of the processor's cache.
BAND = 8


class Flood(NamedTuple):
    #: Infinite where no seed reaches.
    distance: NDArray[np.float64]
    #: The index of the nearest seed, the lowest of equals; -1 where no seed reaches.
    owner: NDArray[np.int32]


def flood(
    passable: NDArray[np.bool_],
    seeds: ArrayLike,
    starts: ArrayLike | None = None,
    limit: float = math.inf,
) -> Flood:
    """Flood any boolean grid from cells numbered `row * columns + column`.

    A seed sets out at its distance in `starts`, by default 0, and may stand on a blocked cell.
    Cells farther than `limit` are not reached.
    """
    cells = np.array(seeds, np.int64).ravel()
    begin = np.zeros(cells.size) if starts is None else np.array(starts, np.float64).ravel()
    if begin.size != cells.size:
        raise ValueError("each seed needs one start distance")
    moves = legal_moves(np.require(passable, np.bool_, ["C", "W"]))
    # numpy asks for huge pages and numba does not, and on a large grid that shows.
    distance, owner = np.empty(moves.shape), np.empty(moves.shape, np.int32)
    fill_flood(moves, cells, begin, begin.argsort(), float(limit), distance.ravel(), owner.ravel())
    return Flood(distance, owner)


def _onward() -> NDArray[np.uint8]:
    """Return the steps worth trying after a step, by its direction and the moves at its origin.

    Any other neighbour is reached as soon, or sooner, without passing through this cell.
    """
    table = np.zeros((8, 256), np.uint8)
    for direction in range(8):
        table[direction] = 1 << direction
        for turn in (-1, 1):
            slant, side = (direction + turn) % 8, (direction + 2 * turn) % 8
            if direction % 2:
                table[direction] |= 1 << slant
            else:
                table[direction, np.arange(256) >> slant & 1 == 0] |= 1 << slant | 1 << side
    return table


ONWARD = _onward()


@kernel
def fill_flood(
    moves: NDArray[np.uint8],
    seeds: NDArray[np.int64],
    starts: NDArray[np.float64],
    order: NDArray[Any],
    limit: float,
    distance: NDArray[np.float64],
    owner: NDArray[np.int32],
) -> None:
    """Fill the flattened grids of a `Flood`. `order` lists the seeds by rising start distance.

    The flood rises by one band at a time. From each waiting cell it casts rays, which run on for
    as long as they improve cells, up to the band's top. A cell waits only if it has a turn to try,
    so most are written once and never queued. Each waits in at most one list, so none overflows.
    """
    size, columns = moves.size, moves.shape[1]
    legal = moves.reshape(size)
    for index in range(size):
        distance[index], owner[index] = np.inf, -1
    untried, lists = np.zeros(size, np.uint8), np.empty((3, size + 1), np.uint32)
    now, soon, later = lists[0], lists[1], lists[2]
    count, sown, top = np.uint64(0), 0, 0.0
    while count or sown < order.size:
        top = (top if count else starts[order[sown]]) + BAND
        while sown < order.size and not starts[order[sown]] > top:
            seed = order[sown]
            cell, start = seeds[seed], starts[seed]
            sown += 1
            if not 0 <= cell < size:
                raise IndexError("a seed is off the grid")
            is_better = (start, seed) < (distance[cell], owner[cell])
            if is_better and abs(start) < 1e15 and start <= limit:
                distance[cell], owner[cell] = start, seed
                count = _wait(now, count, untried, cell, legal[cell])
        later_count = np.uint64(0)
        while count:
            soon_count = np.uint64(0)
            for index in range(count):
                here = now[index]
                steps, untried[here] = untried[here], 0
                reach, source = distance[here], owner[here]
                while steps:
                    direction = FIRST[steps]
                    steps = np.uint8(steps & (steps - 1))
                    step, ahead = offset(direction, columns), np.uint8(1 << direction)
                    there, new, behind = here, reach, legal[here]
                    while True:
                        there, new = np.uint32(there + step), new + STEP_LENGTH[direction]
                        old = distance[there]
                        if (new >= old and (new > old or source >= owner[there])) or new > limit:
                            break
                        distance[there], owner[there] = new, source
                        onward, behind = legal[there] & ONWARD[direction, behind], legal[there]
                        if new > top:
                            later_count = _wait(later, later_count, untried, there, onward)
                            break
                        if onward != ahead:
                            soon_count = _wait(soon, soon_count, untried, there, onward & ~ahead)
                            if not onward & ahead:
                                break
            now, soon, count = soon, now, soon_count
        now, later, count = later, now, later_count


@inline
def _wait(
    waiting: NDArray[np.uint32], count: Any, untried: NDArray[np.uint8], cell: Any, steps: Any
) -> Any:
    """Note steps to try from a cell, and list it unless it waits already; return the new count."""
    waiting[count], is_new = cell, (untried[cell] == 0) & (steps != 0)
    untried[cell] |= steps
    return count + np.uint64(is_new)
