"""The cells that a unit of some size may walk on. They are joined just where its disc can pass."""

import math

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.clearance import WALLED, squared_widths, unit_size
from pipeline.grid.gaps import crossing_steps, narrow_gaps
from pipeline.grid.jit import kernel
from pipeline.grid.masks import walled_in
from pipeline.grid.moves import offset


def grid_radius(radius: float, width_step: int) -> float:
    """Return the radius that a unit has on a grid whose widths count as the next `width_step`."""
    if not width_step or not 0.5 < radius < math.inf:
        return radius
    too_narrow = (math.ceil(2 * radius / width_step - 1e-6) - 1) * width_step
    return min(math.sqrt(too_narrow**2 + 1) / 2, radius)


def walkway(
    passable: NDArray[np.bool_], radius: float, cracked: NDArray[np.bool_] | None = None
) -> NDArray[np.bool_]:
    """Return the cells that a unit of `radius` cells may walk on.

    They are those with room for it on their centres, and lanes through tight places, whose
    middles fall between centres. To find the lanes, take every cell in which the unit might stand
    somewhere, part them at each gap that is too narrow, and thin them to what keeps them joined.

    `cracked` is the ground before its cracks were closed. A closed crack juts out, but is no wall.
    """
    size = unit_size(radius)
    if size == 1:
        return passable
    free = walled_in(passable if cracked is None else cracked)
    widths = squared_widths(free, WALLED)
    nearly = widths >= unit_size(max(math.sqrt(size) / 2 - math.sqrt(0.5), 0))
    nearly[1:-1, 1:-1] &= passable
    if nearly.any():
        _part(nearly, free, widths, size)
    room = nearly.copy()
    tight = np.flatnonzero(nearly & (widths < size))
    loose = tight[~_by_a_tight_corner(tight, free, widths, size)]
    _thin(room, loose[widths.take(loose).argsort(kind="stable")])
    _allow_diagonals(room, nearly, tight[room.take(tight)])
    return room[1:-1, 1:-1].copy()


@kernel
def _part(
    room: NDArray[np.bool_], free: NDArray[np.bool_], widths: NDArray[np.int32], size: int
) -> None:
    """Of the two cells of each step over a gap that is too narrow, clear the tighter."""
    before, after, width = room.ravel().copy(), room.ravel(), widths.ravel()
    steps = np.empty((2 * sum(free.shape), 2), np.int64)
    for gap in narrow_gaps(free, size):
        for step in range(crossing_steps(gap, free.shape[1], steps)):
            one, other = steps[step, 0], steps[step, 1]
            if before[one] and before[other]:
                after[one] &= width[one] > width[other]
                after[other] &= width[other] > width[one]


@kernel
def _by_a_tight_corner(
    cells: NDArray[np.intp], free: NDArray[np.bool_], widths: NDArray[np.int32], size: int
) -> NDArray[np.bool_]:
    """Say which cells have a corner where the unit fits, though on no centre round that corner."""
    found = np.zeros(len(cells), np.bool_)
    for index, cell in enumerate(cells):
        for corner in range(4):
            y, x = cell // free.shape[1] + corner // 2, cell % free.shape[1] + corner % 2
            most = max(widths[y - 1, x - 1], widths[y - 1, x], widths[y, x - 1], widths[y, x])
            fits, down = most < size, 0
            while fits and 4 * down * down < size:
                across = 0
                while fits and 4 * (down * down + across * across) < size:
                    fits = free[y + down, x + across] and free[y + down, x - 1 - across]
                    fits &= free[y - 1 - down, x + across] and free[y - 1 - down, x - 1 - across]
                    across += 1
                down += 1
            found[index] |= fits
    return found


@kernel
def _thin(room: NDArray[np.bool_], cells: NDArray[np.intp]) -> None:
    """Clear each of these cells in turn, again and again, unless that would part or open a way."""
    flat, columns = room.ravel(), room.shape[1]
    waiting = [cell for cell in cells[::-1]]  # noqa: C416
    is_loose = np.zeros(flat.size, np.bool_)
    while waiting:
        cell = waiting.pop()
        is_loose[cell] = True
        # Count the groups of neighbours that only this cell joins.
        neighbours = groups = 0
        for direction in range(0, 8, 2):
            if flat[cell + offset(direction, columns)]:
                corner = offset(direction + 1, columns)
                next_side = offset((direction + 2) % 8, columns)
                groups += not (flat[cell + corner] and flat[cell + next_side])
                neighbours += 1
        if flat[cell] and (groups == 1 or not neighbours):
            flat[cell] = False
            for direction in range(8):
                other = cell + offset(direction, columns)
                if is_loose[other] and flat[other]:
                    waiting.append(other)


def _allow_diagonals(
    room: NDArray[np.bool_], nearly: NDArray[np.bool_], lanes: NDArray[np.intp]
) -> None:
    """Add the fourth cell to each bend of a lane, so that a slanted lane is no staircase."""
    down, before = room.shape[1], room.ravel().copy()
    for one, other in ((1, down), (1, -down), (-1, down), (-1, -down)):
        fourth = lanes[before[lanes + one] & before[lanes + other]] + one + other
        room.ravel()[fourth] = nearly.take(fourth)
