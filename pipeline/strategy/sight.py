"""Line of sight, from an eye to the ground.

In a game, sight is stopped by whatever is higher than the eye, which is a little less than a level
above the ground. So high ground sees all low ground, and is not seen from it. On real ground the
eye is a person's, and sees a place if the straight line to it clears the ground between.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.arguments import typed
from pipeline.grid.jit import inline, kernel
from pipeline.grid.masks import grown
from pipeline.influence.cache import per_state
from pipeline.map.map import Map
from pipeline.model.frame import PointLike
from pipeline.model.objects import BLOCKING
from pipeline.model.profiles import EYE_METRES
from pipeline.model.terrain import UNBUILDABLE, Terrain
from pipeline.state import State

#: The height of an eye, in a surface's unit. In a game that unit is a level.
EYE = 0.9
#: The default range of sight, in build tiles.
SIGHT = 10
#: A fan of more steps than this is cast in parts, as it grows with the square of its range.
MOST_STEPS = 2**17
#: Unbuildable ground that is still there this many tiles from its edge is a floor, and no grass.
FLOOR = 2


class Surface(NamedTuple):
    height: NDArray[np.float32]
    #: The cells on which something one unit high hides what is behind it.
    screen: NDArray[np.bool_]
    #: Whether it is real ground, which slopes from each cell's centre to the next.
    is_real: bool


class Rays(NamedTuple):
    """By `[ray, step]`, the places along rays from one cell's centre. No step skips a corner."""

    #: The cell of each step, in rows and columns from the first.
    down: NDArray[np.int32]
    across: NDArray[np.int32]
    #: The exact place. In a game it is the cell's centre.
    y: NDArray[np.float32]
    x: NDArray[np.float32]
    distance: NDArray[np.float32]


class View(NamedTuple):
    """What one cell sees along each of its rays."""

    #: How many steps are in range and on the map.
    steps: NDArray[np.int64]
    #: The distance to the first thing above the eye.
    to_cover: NDArray[np.float64]
    #: By `[ray, step]`, whether it sees the ground there, and is seen by an eye there.
    sees: NDArray[np.bool_]
    is_seen: NDArray[np.bool_]


@typed
def vision_blockers(m: Map | State) -> NDArray[np.bool_]:
    """Return the cells of grass, smoke and the like, which hide what is behind them."""
    terrain = m.terrain
    found = np.zeros(terrain.walkable.shape, np.bool_)
    if terrain.profile.unbuildable_hides:
        found |= _level_and_unbuildable(terrain)
    if terrain.profile.odd_height_hides:
        found |= terrain.height % 2 == 1
    return found


def _level_and_unbuildable(terrain: Terrain) -> NDArray[np.bool_]:
    """Return the strips that are unbuildable with no ramp, object or plate to explain it."""
    found = terrain.walkable & ~terrain.buildable
    rows, columns = found.shape
    padded = np.pad(terrain.height, 1, "edge")
    for down, across in np.ndindex(3, 3):
        found &= padded[down : down + rows, across : across + columns] == terrain.height
    for o in terrain.objects:
        if o.kind in BLOCKING or (o.name or "").startswith(UNBUILDABLE):
            found.ravel()[terrain.footprints.of(o.id)] = False
    reach = FLOOR * terrain.profile.tile
    return found & ~grown(~grown(~found, reach), reach + 1)


@per_state
def surface_of(state: State) -> Surface:
    terrain, profile = state.terrain, state.terrain.profile
    screen = vision_blockers(state)
    if terrain.height.min() == terrain.height.max():  # nothing else tells where the walls are
        return Surface(np.zeros(screen.shape, np.float32), screen | ~state.passable, False)
    if eye := profile.eye_height or (terrain.frame.crs and EYE_METRES):
        screen |= terrain.walkable & ~terrain.passable(without=state.gone)
        screen.ravel()[state.building_cells] = True
        return Surface((terrain.height * (EYE / eye)).astype(np.float32), screen, True)
    return Surface((terrain.height / profile.level_step).astype(np.float32), screen, False)


def rays_at(angles: NDArray[np.float64], length: int, is_real: bool) -> Rays:
    """Return rays at least `length` cells long.

    Each has a step wherever it enters a cell. On real ground it also has one wherever it crosses
    a row or column of cell centres, since that is where a crest is.
    """
    cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
    spacing = 0.5 if is_real else 1
    lines = np.arange(0.5, length + 1, spacing)
    crossings = np.hstack([lines / np.maximum(np.abs(part), 1e-12) for part in (cos, sin)])
    order = crossings.argsort(axis=1, kind="stable")[:, : int(1.42 * length / spacing) + 2]
    if is_real:
        along = np.take_along_axis(crossings, order, axis=1).clip(max=length + 1)
        y, x = along * sin, along * cos
    else:
        is_row = order >= len(lines)
        y, x = is_row.cumsum(axis=1) * np.sign(sin), (~is_row).cumsum(axis=1) * np.sign(cos)
    down, across = (np.rint(part).astype(np.int32) for part in (y, x))
    return Rays(down, across, *(part.astype(np.float32) for part in (y, x, np.hypot(y, x))))


@lru_cache(16)
def fan(count: int, length: int, is_real: bool, first: int = 0, part: int | None = None) -> Rays:
    """Return `count` rays all round, or a part of them. A multiple of 8 is the same in a mirror."""
    angles = (np.arange(count)[first:][:part] + 0.5) * (2 * math.pi / count)
    return rays_at(angles, length, is_real)


@typed
def line_of_sight(m: Map, eye: PointLike, target: PointLike) -> bool:
    """Say whether a unit at `eye` sees the ground at `target`, at any distance."""
    (row, column), (target_row, target_column) = m.frame.cell(eye), m.frame.cell(target)
    down, across = target_row - row, target_column - column
    if not (down or across):
        return True
    surface, angle = surface_of(m.state), math.atan2(down, across)
    rays = rays_at(np.array([angle]), abs(down) + abs(across), surface.is_real)
    view = new_view(rays)
    look(view, surface, rays, row, column, math.inf)
    return bool(view.sees[0, np.hypot(rays.y - down, rays.x - across).argmin()])


def viewshed(
    state: State, cells: NDArray[np.intp], radii: NDArray[np.float64], inward: bool = False
) -> NDArray[np.bool_]:
    """Return the cells that are seen from any of `cells`, or with `inward` that see one of them.

    The radii are in cells.
    """
    surface = surface_of(state)
    marked = np.zeros(surface.height.shape, np.bool_)
    length = math.ceil(min(radii.max(initial=1), math.hypot(*marked.shape)))
    count = 8 * max(length, 1)
    part = max(MOST_STEPS // count * 8, 1)
    for first in range(0, count, part):
        rays = fan(count, length, surface.is_real, first, part)
        _mark(marked, surface, cells, radii, rays, inward)
    return marked


@kernel
def _mark(
    marked: NDArray[np.bool_],
    surface: Surface,
    cells: NDArray[np.intp],
    radii: NDArray[np.float64],
    rays: Rays,
    inward: bool,
) -> None:
    view = new_view(rays)
    wanted = view.is_seen if inward else view.sees
    for unit in range(len(cells)):
        row, column = divmod(cells[unit], marked.shape[1])
        marked[row, column] = True
        look(view, surface, rays, row, column, radii[unit])
        for ray in range(len(view.steps)):
            for step in range(view.steps[ray]):
                y, x = row + rays.down[ray, step], column + rays.across[ray, step]
                marked[y, x] |= wanted[ray, step]


@kernel
def new_view(rays: Rays) -> View:
    count, shape = len(rays.down), rays.down.shape
    sees, is_seen = np.empty(shape, np.bool_), np.empty(shape, np.bool_)
    return View(np.empty(count, np.int64), np.empty(count), sees, is_seen)


@kernel
def look(view: View, surface: Surface, rays: Rays, row: int, column: int, radius: float) -> None:
    """Fill in the view from a cell.

    A screen that a ray starts in hides nothing, so a building is seen when its wall is.
    """
    (height, screen, is_real), (steps, to_cover, sees, is_seen) = surface, view
    rows, columns = height.shape
    level = height[row, column]
    for ray in range(len(steps)):
        count, cover, is_inside = 0, np.inf, screen[row, column]
        # The highest thing so far, and the steepest slopes to any from the eye and from its foot.
        highest, from_eye, from_foot = 0.0, -np.inf, -np.inf
        for step in range(sees.shape[1]):
            y, x = np.uint32(row + rays.down[ray, step]), np.uint32(column + rays.across[ray, step])
            distance = rays.distance[ray, step]
            if distance > radius or y >= rows or x >= columns:
                break
            is_inside &= screen[y, x]
            stands = screen[y, x] & ~is_inside
            if is_real:
                rise = _between(height, row + rays.y[ray, step], column + rays.x[ray, step]) - level
                sees[ray, step] = (rise - EYE) / distance >= from_eye - 1e-6
                is_seen[ray, step] = (rise + EYE) / distance >= from_foot - 1e-6
                from_eye = max(from_eye, (rise + stands - EYE) / distance)
                from_foot = max(from_foot, (rise + stands) / distance)
            else:
                rise = height[y, x] - level
                sees[ray, step] = max(highest, rise) <= EYE
                is_seen[ray, step] = highest <= rise + EYE
                highest = max(highest, rise + stands)
            if rise + stands > EYE:
                cover = min(cover, distance)
            count += 1
        steps[ray], to_cover[ray] = count, cover


@inline
def _between(height: NDArray[np.float32], row: float, column: float) -> float:
    """Return the height at a place among the cell centres, by bilinear interpolation."""
    last_row, last_column = height.shape[0] - 1, height.shape[1] - 1
    row, column = min(max(row, 0), last_row), min(max(column, 0), last_column)
    top, left = int(row), int(column)
    bottom, right = min(top + 1, last_row), min(left + 1, last_column)
    upper = height[top, left] + (height[top, right] - height[top, left]) * (column - left)
    lower = height[bottom, left] + (height[bottom, right] - height[bottom, left]) * (column - left)
    return upper + (lower - upper) * (row - top)
