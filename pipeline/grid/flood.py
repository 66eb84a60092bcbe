"""The multi-seed flood: each cell's distance over ground to the nearest seed, in cells.

It works on *keys*: whole numbers that hold a distance, in binary fractions of a cell, above the
bits of its seed's number. One comparison then finds the nearer seed, and the lower of equals.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.grid.jit import inline, kernel
from pipeline.grid.moves import FIRST, legal_moves, offset
from pipeline.grid.units import DIAGONAL

#: How far the flood rises at a time, in cells. Longer rays are more often written over, and on a
#: grid whose width is a power of two they push one another's cells out of the processor's cache.
BAND = 16
#: The bits of a key, and the most that go to the fraction of a cell: those of `DIAGONAL`.
KEY_BITS, FRACTION_BITS = 62, 32
#: A seed that would start farther off than this never does.
MOST_START = 2**33


class Scale(NamedTuple):
    """What a step adds to a key, and the key of a cell that is not reached."""

    straight: int
    diagonal: int
    unreached: int


#: For one seed, whose key is 0, and no limit.
ONE_SEED = Scale(2**FRACTION_BITS, round(DIAGONAL * 2**FRACTION_BITS), 2**KEY_BITS)


class Flood:
    """A flood's result. It unpacks as `distance, owner`."""

    def __init__(self, keys: NDArray[np.int64], scale: Scale, owner_bits: int, zero: float) -> None:
        self.keys, self.scale, self.owner_bits, self._zero = keys, scale, owner_bits, zero

    @cached_property
    def distance(self) -> NDArray[np.float64]:
        """Infinite where no seed reaches."""
        return self._distances(self.keys.ravel()).reshape(self.keys.shape)

    @cached_property
    def owner(self) -> NDArray[np.int32]:
        """The number of the nearest seed, the lowest of equals; -1 where no seed reaches."""
        owner = np.empty(self.keys.shape, np.int32)
        _read_owners(self.keys.ravel(), self.scale.unreached, self.owner_bits, owner.ravel())
        return owner

    def distance_at(self, cells: ArrayLike) -> NDArray[np.float64]:
        return self._distances(self.keys.take(np.asarray(cells, np.intp)))

    def __iter__(self) -> Iterator[Any]:
        return iter((self.distance, self.owner))

    def _distances(self, keys: NDArray[np.int64]) -> NDArray[np.float64]:
        distances = np.empty(len(keys))
        _read_distances(keys, self.scale, self.owner_bits, self._zero, distances)
        return distances


def flood(
    passable: NDArray[np.bool_],
    seeds: ArrayLike,
    starts: ArrayLike | None = None,
    limit: float = math.inf,
    owners: ArrayLike | None = None,
) -> Flood:
    """Flood any boolean grid from cells numbered `row * columns + column`.

    A seed sets out at its distance in `starts`, by default 0, and may stand on a blocked cell.
    Cells farther than `limit` are not reached. A seed's number is in `owners`, or its index.
    """
    cells = np.array(seeds, np.int64).ravel()
    numbers = np.arange(cells.size) if owners is None else np.array(owners, np.int64).ravel()
    owner_bits = int(numbers.max(initial=0)).bit_length()
    zero, longest = 0.0, 2.0 * (passable.size + BAND)
    if starts is not None:
        begin = np.array(starts, np.float64).ravel()
        is_sown = np.abs(begin) < MOST_START
        cells, numbers, begin = cells[is_sown], numbers[is_sown], begin[is_sown]
        zero = math.floor(begin.min()) if begin.size else 0.0
        longest += begin.max(initial=zero) - zero

    # Only many seeds on a grid of millions of cells leave the fraction fewer than all its bits.
    cell = 2.0 ** min(FRACTION_BITS, KEY_BITS - owner_bits - int(longest).bit_length())
    farthest = math.floor(max(min(limit - zero, longest), -1) * cell)
    scale = Scale(*(int(n) << owner_bits for n in (cell, round(DIAGONAL * cell), farthest + 1)))
    seed_keys = numbers
    if starts is not None:
        seed_keys = np.rint((begin - zero) * cell).astype(np.int64) << owner_bits | numbers
        order = seed_keys.argsort(kind="stable")
        cells, seed_keys = cells[order], seed_keys[order]

    moves = legal_moves(np.require(passable, np.bool_, ["C", "W"]))
    # One block, from numpy: it asks for huge pages, and malloc keeps a block of this size for the
    # next flood, where it would hand several smaller ones back to the system.
    block = np.empty(moves.size + 2 * (moves.size + 1), np.int64)
    keys, scratch = block[: moves.size], block[moves.size :].view(np.uint32).reshape(4, -1)
    fill_flood(moves, cells, seed_keys, scale, keys, scratch)
    return Flood(keys.reshape(moves.shape), scale, owner_bits, float(zero))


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
    seed_keys: NDArray[np.int64],
    scale: Scale,
    keys: NDArray[np.int64],
    scratch: NDArray[np.uint32],
) -> None:
    """Fill the flattened `keys`. Seeds come by rising distance; `scratch` is 4 x (cells + 1).

    The flood rises by one band at a time. From each waiting cell it casts rays, which run on for
    as long as they improve cells, up to the band's top. A cell waits only if it has a turn to try,
    so most are written once and never queued. Each waits in at most one list, so none overflows.
    """
    size, columns = moves.size, moves.shape[1]
    legal = moves.reshape(size)
    now, soon, later, untried = scratch[0], scratch[1], scratch[2], scratch[3].view(np.uint8)
    for index in range(size):
        keys[index], untried[index] = scale.unreached, 0
    count, sown, top = np.uint64(0), 0, 0
    while count or sown < len(seeds):
        top = (top if count else seed_keys[sown]) + BAND * scale.straight
        while sown < len(seeds) and seed_keys[sown] <= top:
            cell, key = seeds[sown], seed_keys[sown]
            sown += 1
            if not 0 <= cell < size:
                raise IndexError("a seed is off the grid")
            if key < keys[cell]:
                keys[cell] = key
                count = _wait(now, count, untried, cell, legal[cell])
        later_count = np.uint64(0)
        while count:
            soon_count = np.uint64(0)
            for index in range(count):
                here = now[index]
                steps, untried[here] = untried[here], 0
                while steps:
                    direction = FIRST[steps]
                    steps = np.uint8(steps & (steps - 1))
                    step, ahead = offset(direction, columns), np.uint8(1 << direction)
                    length = scale.diagonal if direction & 1 else scale.straight
                    there, new, behind = here, keys[here], legal[here]
                    while True:
                        there, new = np.uint32(there + step), new + length
                        if new >= keys[there]:
                            break
                        keys[there] = new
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


@kernel
def _read_distances(
    keys: NDArray[np.int64], scale: Scale, owner_bits: int, zero: float, out: NDArray[np.float64]
) -> None:
    fraction = 1 / (scale.straight >> owner_bits)
    for index in range(len(keys)):
        distance = (keys[index] >> owner_bits) * fraction + zero
        out[index] = distance if keys[index] < scale.unreached else np.inf


@kernel
def _read_owners(
    keys: NDArray[np.int64], unreached: int, owner_bits: int, out: NDArray[np.int32]
) -> None:
    mask = (1 << owner_bits) - 1
    for index in range(len(keys)):
        out[index] = keys[index] & mask if keys[index] < unreached else -1
