"""Where a building may stand, and whether it would be in the way. Sites are on build tiles."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.bases.tiles import to_tiles
from pipeline.errors import TerrainError
from pipeline.grid.components import label_components
from pipeline.grid.cracks import without_cracks
from pipeline.grid.masks import window
from pipeline.grid.walkway import grid_radius, walkway
from pipeline.influence.cache import per_state
from pipeline.influence.tiling import tile_length
from pipeline.model import checks
from pipeline.model.objects import footprints
from pipeline.model.terrain import Terrain
from pipeline.state import State

#: A marker with this in its name is a plate: units walk over it, but nothing is built on it.
PLATE = "Unbuildable"
#: Whether a building cuts a way is judged within this many build tiles of it.
SURROUNDINGS = 8


class Building(NamedTuple):
    """A footprint's centre and size in map units, as `Map.with_buildings` takes them."""

    x: float
    y: float
    width: float
    height: float


class Footprint(NamedTuple):
    """A rectangle of build tiles."""

    row: int
    column: int
    rows: int
    columns: int

    def cells(self, tile: int) -> tuple[slice, slice]:
        top, left = self.row * tile, self.column * tile
        return np.s_[top : top + self.rows * tile, left : left + self.columns * tile]

    def building(self, state: State) -> Building:
        frame, tile = state.terrain.frame, state.terrain.profile.tile
        middle = (self.column + self.columns / 2) * tile, (self.row + self.rows / 2) * tile
        side = tile * frame.cell_size
        x, y = frame.to_map(middle).tolist()
        return Building(x, y, self.columns * side, self.rows * side)


def in_tiles(state: State, size: Any) -> tuple[int, int]:
    """Return the rows and columns of tiles under a `(width, height)`, or a side, in map units."""
    sides = checks.each("a building's size", size, 2, 0)
    if not sides.all():
        raise TerrainError("a building's size must be positive")
    tiles = sides / tile_length(state)
    return max(math.ceil(tiles[1] - 1e-6), 1), max(math.ceil(tiles[0] - 1e-6), 1)


def tiles_under(state: State, box: Building) -> tuple[slice, slice]:
    """Return the rows and columns of the tiles that a box most nearly covers."""
    frame, tile = state.terrain.frame, state.terrain.profile.tile
    spans = []
    for middle, size in zip(frame.place((box.x, box.y)), (box.width, box.height), strict=True):
        tiles = size / (frame.cell_size * tile)
        first = math.floor(middle / tile - tiles / 2 + 0.5)
        spans.append(slice(max(first, 0), max(first + round(tiles), 0)))
    return spans[1], spans[0]


@per_state
def free_tiles(state: State) -> NDArray[np.bool_]:
    """Return the build tiles that are buildable and have nothing on them."""
    terrain, tile = state.terrain, state.terrain.profile.tile
    free = _buildable(terrain).copy()
    taken = np.flatnonzero(terrain.walkable > state.cracked)
    plates = tuple(o._replace(kind="building") for o in state.objects if PLATE in (o.name or ""))
    taken = np.concatenate([taken, footprints(plates, terrain.frame).cells])
    row, column = np.divmod(taken, terrain.frame.columns)
    free[row // tile, column // tile] = False
    return free


@per_state
def _buildable(terrain: Terrain) -> NDArray[np.bool_]:
    return to_tiles(terrain).buildable


def fits(free: NDArray[np.bool_], rows: int, columns: int) -> NDArray[np.bool_]:
    """Return the tiles at which a footprint that starts there is wholly free."""
    whole = box_sums(free, rows, columns) == rows * columns
    starts = np.zeros_like(free)
    starts[: whole.shape[0], : whole.shape[1]] = whole
    return starts


def box_sums(grid: NDArray[Any], rows: int, columns: int) -> NDArray[Any]:
    """Return the sum of each box of this size that lies in the grid, by its first cell."""
    sums = np.zeros(np.add(grid.shape, 1), np.result_type(grid, np.int32))
    sums[1:, 1:] = grid.cumsum(axis=0, dtype=sums.dtype).cumsum(axis=1)
    bands = sums[rows:] - sums[:-rows]
    return bands[:, columns:] - bands[:, :-columns]


def is_in_the_way(state: State, site: Footprint, radius: float) -> bool:
    """Say whether a building would part ground that is joined near it, for a radius in cells.

    What stays joined near it stays joined everywhere, so a site that passes shuts nothing in.
    """
    tile = state.terrain.profile.tile
    radius = grid_radius(radius, state.terrain.profile.width_step)
    margin = SURROUNDINGS + math.ceil(2 * radius / tile)
    top, left = (site.row - margin) * tile, (site.column - margin) * tile
    shape = (site.rows + 2 * margin) * tile, (site.columns + 2 * margin) * tile
    before, cracked = (window(grid, top, left, *shape) for grid in (state.passable, state.cracked))
    unbuilt = np.ones(shape, np.bool_)
    unbuilt[site._replace(row=margin, column=margin).cells(tile)] = False
    after = without_cracks(before & unbuilt, state.terrain.profile.min_gap, before)
    # Walls beyond the window are unknown, so its rim is left out.
    rim = math.ceil(radius) + 1
    inner = np.s_[rim : shape[0] - rim, rim : shape[1] - rim]
    for size in sorted({0, radius}):
        old, pieces = label_components(walkway(before, size, cracked)[inner], diagonal=False)
        new, count = label_components(
            walkway(after, size, cracked & unbuilt)[inner], diagonal=False
        )
        came_from = np.zeros(count + 1, np.int32)
        came_from[new] = old
        if not count == pieces == len(set(came_from[1:].tolist())):
            return True
    return False
