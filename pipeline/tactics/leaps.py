"""Moves that are no steps: jumps over cliffs, and links such as nydus worms. In cells."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.moves import COLUMN_STEP, ROW_STEP, STEP_LENGTH
from pipeline.grid.units import DIAGONAL
from pipeline.model.terrain import Terrain
from pipeline.navigation.weighted import NO_LEAPS, Leaps


class Jump(NamedTuple):
    """The cliffs that a unit can cross. The defaults are those of StarCraft II's reaper."""

    #: The widest cliff, in build tiles along a row, column or diagonal.
    width: float = 1.5
    #: The highest, in the profile's `level_step`s.
    height: float = 2.5


class Pairs(NamedTuple):
    """Leaps, each listed once."""

    one: NDArray[np.int64]
    other: NDArray[np.int64]
    length: NDArray[np.float64]


@lru_cache(4)
def cliff_jumps(terrain: Terrain, jump: Jump) -> Pairs:
    """Return the straight and diagonal jumps from bare ground down a cliff to bare ground.

    Nothing on the way is higher than the top or lower than the foot, as a rock or a chasm is.
    """
    step, columns = terrain.profile.level_step, terrain.frame.columns
    most = min(jump.width * terrain.profile.tile, sum(terrain.walkable.shape))
    ground, height = np.pad(terrain.walkable, 1), np.pad(terrain.height.astype(np.float64), 1)
    on_map = np.pad(np.ones_like(terrain.walkable), 1)
    found = [Pairs(*NO_LEAPS[:3])]
    for down, across, length in zip(ROW_STEP, COLUMN_STEP, STEP_LENGTH, strict=True):
        row, column = np.nonzero(ground & ~np.roll(ground, (-down, -across), (0, 1)))
        top = height[row, column]
        lowest = top.copy()
        for crossed in range(1, int(most / length + 1e-9) + 1):
            y, x = row + crossed * down, column + crossed * across
            is_cliff = on_map[y, x] & ~ground[y, x] & (height[y, x] < top + step)
            row, column, top, lowest, y, x = (a[is_cliff] for a in (row, column, top, lowest, y, x))
            lowest = np.minimum(lowest, height[y, x])
            y, x = y + down, x + across
            drop = top - height[y, x]
            lands = ground[y, x] & (drop >= step) & (drop <= jump.height * step)
            lands &= lowest > height[y, x] - step
            ends = [(r[lands] - 1) * columns + c[lands] - 1 for r, c in ((row, column), (y, x))]
            found.append(Pairs(ends[0], ends[1], np.full(lands.sum(), (crossed + 1) * length)))
    return Pairs(*map(np.concatenate, zip(*found, strict=True)))


def lengthened(jumps: Pairs, free: NDArray[np.bool_], ground: NDArray[np.bool_], by: int) -> Pairs:
    """Move each end back from the brink, by up to so many steps, to where a wide unit can stand."""
    one, other = (np.array(np.divmod(cells, free.shape[1])) for cells in (jumps.one, jumps.other))
    forward, last = np.sign(other - one), np.reshape(free.shape, (2, 1)) - 1
    for end, step in ((one, -forward), (other, forward)):
        for _ in range(by):
            end[:] = (end + step * (ground[*end] & ~free[*end])).clip(0, last)
    short, long = np.sort(np.abs(other - one), axis=0)
    cells = [np.ravel_multi_index(tuple(end), free.shape) for end in (one, other)]
    return Pairs(np.asarray(cells[0]), np.asarray(cells[1]), long + (DIAGONAL - 1) * short)


def to_leaps(lists: list[Pairs], free: NDArray[np.bool_], are_shortcuts: bool) -> Leaps:
    """Return the pairs whose ends are both free, as a search needs them."""
    if not lists:
        return NO_LEAPS
    one, other, length = map(np.concatenate, zip(*lists, strict=True))
    usable = free.take(one) & free.take(other)
    one, other, length = one[usable], other[usable], length[usable]
    source, target = np.append(one, other), np.append(other, one)
    order = source.argsort(kind="stable")
    first = np.append(0, np.bincount(source, minlength=free.size).cumsum())
    return Leaps(first, target[order], np.tile(length, 2)[order], are_shortcuts)
