"""Line of sight over heights.

An eye is a little less than one level above the ground, and looks at the ground. So high ground
sees low ground, and low ground does not see past the edge of a cliff. Whatever blocks walking
stands a level high, except water on a map that has heights.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import kernel
from pipeline.influence.cache import per_state
from pipeline.model.frame import PointLike
from pipeline.state import State
from pipeline.survey.areas import area_grid

#: The height of an eye, in levels.
EYE = 0.9
#: The default range of sight, in build tiles.
SIGHT = 10
#: A fan of more steps than this is cast in parts, as it grows with the square of its range.
MOST_STEPS = 2**17


class Rays(NamedTuple):
    """By `[ray, step]`, the cells along rays from one cell's centre. No step skips a corner."""

    down: NDArray[np.int32]
    across: NDArray[np.int32]
    distance: NDArray[np.float32]


@per_state
def surface_of(state: State) -> NDArray[np.float32]:
    """Return the height of what stands on each cell, in levels."""
    terrain = state.terrain
    stands = ~state.passable
    if terrain.height.min() < terrain.height.max():
        stands &= area_grid(terrain, "water") == 0
    return (terrain.height / terrain.profile.level_step + stands).astype(np.float32)


def rays_at(angles: NDArray[np.float64], length: int) -> Rays:
    """Return rays at least `length` cells long. Each crosses grid lines as it meets them."""
    x, y = np.cos(angles)[:, None], np.sin(angles)[:, None]
    lines = np.arange(length + 1) + 0.5
    times = np.hstack([lines / np.maximum(np.abs(part), 1e-12) for part in (x, y)])
    is_row = times.argsort(axis=1, kind="stable")[:, : int(1.42 * length) + 2] > length
    down, across = is_row.cumsum(axis=1) * np.sign(y), (~is_row).cumsum(axis=1) * np.sign(x)
    distance = np.hypot(down, across).astype(np.float32)
    return Rays(down.astype(np.int32), across.astype(np.int32), distance)


@lru_cache(16)
def fan(count: int, length: int, first: int = 0, part: int | None = None) -> Rays:
    """Return `count` rays all round, or a part of them. A multiple of 8 is the same in a mirror."""
    return rays_at((np.arange(count)[first:][:part] + 0.5) * (2 * math.pi / count), length)


def line_of_sight(m: Any, eye: PointLike, target: PointLike) -> bool:
    """Say whether a unit at `eye` sees the ground at `target`, at any distance."""
    start, end = m.frame.cell(eye), m.frame.cell(target)
    down, across = end[0] - start[0], end[1] - start[1]
    rays = rays_at(np.array([math.atan2(down, across)]), abs(down) + abs(across))
    cells, radii = np.array([start[0] * m.frame.columns + start[1]]), np.array([np.inf])
    seen = np.zeros(m.labels.shape, np.bool_)
    mark_seen(seen, surface_of(m.state), cells, radii, rays, EYE, 0.0)
    return bool(seen[end])


def viewshed(
    state: State, cells: NDArray[np.intp], radii: NDArray[np.float64], eye: float, target: float
) -> NDArray[np.bool_]:
    """Return the cells on which something `target` high is seen by an eye on any of `cells`.

    Heights are in levels and radii in cells.
    """
    surface = surface_of(state)
    seen = np.zeros(surface.shape, np.bool_)
    length = math.ceil(min(radii.max(initial=1), math.hypot(*surface.shape)))
    count = 8 * max(length, 1)
    part = max(MOST_STEPS // count * 8, 1)
    for first in range(0, count, part):
        mark_seen(seen, surface, cells, radii, fan(count, length, first, part), eye, target)
    return seen


@kernel
def mark_seen(
    seen: NDArray[np.bool_],
    surface: NDArray[np.float32],
    cells: NDArray[np.intp],
    radii: NDArray[np.float64],
    rays: Rays,
    eye: float,
    target: float,
) -> None:
    """Along each ray, a cell is seen if the slope to it is the steepest so far: the horizon."""
    rows, columns = surface.shape
    for unit in range(len(cells)):
        row, column = cells[unit] // columns, cells[unit] % columns
        level, seen[row, column] = surface[row, column] + eye, True
        for ray in range(len(rays.down)):
            horizon = -np.inf
            for step in range(rays.down.shape[1]):
                y, x = row + rays.down[ray, step], column + rays.across[ray, step]
                distance = rays.distance[ray, step]
                if distance > radii[unit] or not (0 <= y < rows and 0 <= x < columns):
                    break
                rise = surface[y, x] - level
                seen[y, x] |= (rise + target) / distance >= horizon - 1e-6
                horizon = max(horizon, rise / distance)
