"""A state cut into tiles: the places that a field has a value for."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.errors import TerrainError
from pipeline.grid.jit import kernel
from pipeline.influence.cache import per_state
from pipeline.influence.graph import STRAIGHT, Links, build
from pipeline.model import checks
from pipeline.model.terrain import Terrain
from pipeline.navigation.snap import Ground, snap
from pipeline.state import State

MAX_TILES = 2048**2
_FAR = 2**32 - 1


def tiling_of(state: State, tile_size: float | None = None) -> Tiling:
    """Return the state's tiling, made once. By default a tile is a cell, on all but huge maps."""
    frame = state.terrain.frame
    side = least = _least_side(state)
    if tile_size is not None:
        cells = checks.length("tile_size", tile_size, frame)
        side = round(cells)
        if side < least or abs(side - cells) > 1e-6 * side:
            raise TerrainError(
                f"tile_size must be a multiple of the cell size {frame.cell_size:g}, and on this "
                f"map at least {least * frame.cell_size:g}, not {tile_size:g}"
            )
        side = min(side, max(frame.rows, frame.columns))
    return _tiling(state, side)


def build_tiling(state: State) -> Tiling:
    """Return the tiling by the game's build tiles, which is fine enough for choosing places."""
    return _tiling(state, max(state.terrain.profile.tile, _least_side(state)))


def _least_side(state: State) -> int:
    return math.ceil(math.sqrt(state.terrain.walkable.size / MAX_TILES))


@per_state
def _tiling(state: State, side: int) -> Tiling:
    return Tiling(state.terrain, np.array(state.passable), side)


class Tiling:
    """The graph of a state's tiles, `side` cells wide. Values on it are arrays by node."""

    def __init__(self, terrain: Terrain, passable: NDArray[np.bool_], side: int) -> None:
        self.frame, self.side = terrain.frame, side
        #: A tile's side in map units.
        self.size = side * self.frame.cell_size
        self.node_of, self.nodes, self.links = build(passable, side)
        #: The nodes below this number are ground.
        self.walkable = len(self.links.first) // 4
        self.ground = Ground.of(terrain, passable)

    def __len__(self) -> int:
        return len(self.nodes.x)

    @cached_property
    def areas(self) -> NDArray[np.intp]:
        """The number of cells in each node."""
        return np.bincount(self.node_of.ravel())

    @cached_property
    def cells(self) -> NDArray[np.intp]:
        """For each node, its cell that is nearest to the middle of its tile."""
        # Most nodes hold that very cell, so only the others' cells are searched.
        (rows, columns), side = self.node_of.shape, self.side
        row = np.minimum(self.nodes.y.astype(np.intp) * side + side // 2, rows - 1)
        best = row * columns + np.minimum(
            self.nodes.x.astype(np.intp) * side + side // 2, columns - 1
        )
        is_off = self.node_of.take(best) != np.arange(len(self))
        cells = np.flatnonzero(is_off.take(self.node_of))
        down, across = (part % side - side // 2 for part in np.divmod(cells, columns))
        best[is_off] = np.iinfo(np.intp).max
        keys = (down**2 + across**2) * rows * columns + cells
        np.minimum.at(best, self.node_of.take(cells), keys)
        return best % (rows * columns)

    @cached_property
    def centres(self) -> NDArray[np.float64]:
        """The centres of `cells`, in map units."""
        return self.frame.centres(self.cells)

    @cached_property
    def origins(self) -> NDArray[np.intp]:
        """The node that each link starts from."""
        return np.arange(self.walkable).repeat(np.diff(self.links.first[::4]))

    def near(self, sources: ArrayLike, distance: float) -> tuple[NDArray[np.uint32], int]:
        """Return `steps` as far as a distance in map units, and the most steps within it."""
        most = int(min(distance / self.size * STRAIGHT + 0.5, _FAR - 1))
        return self.steps(sources, most + 1), most

    def means(self, grid: NDArray[Any]) -> NDArray[np.float64]:
        """Return each node's mean over a grid of the map's shape."""
        return np.bincount(self.node_of.ravel(), grid.ravel()) / self.areas

    def stand(self, cells: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Return the ground node for a unit on each cell, and the tiles that it must first cover.

        Units on blocked cells snap as the ends of paths do, for nothing. Where that fails they
        cross to the nearest ground on any level. The node is -1 if the map has no ground.
        """
        moved, extra = _snap_each(self.ground, cells), np.zeros(len(cells))
        ground = self.ground._replace(level_step=math.inf)
        while self.walkable and len(lost := np.flatnonzero(moved < 0)):
            moved[lost] = _snap_each(ground, cells[lost])
            gaps = self.frame.centres(moved[lost]) - self.frame.centres(cells[lost])
            extra[lost] = np.hypot(*gaps.T) / self.size
            ground = ground._replace(reach=2 * ground.reach)
        return np.where(moved < 0, -1, self.node_of.take(moved).astype(np.intp)), extra

    def nodes_near(self, points: ArrayLike) -> NDArray[np.intp]:
        """Return the ground node that each point stands on or snaps to."""
        if not self.walkable:
            raise TerrainError("the map has no ground to stand on")
        return self.stand(self.frame.cells(points))[0]

    def steps(self, sources: ArrayLike, limit: int = _FAR) -> NDArray[np.uint32]:
        """Return each ground node's sum of links to the nearest source node, at most `limit`."""
        table = np.full(self.walkable, limit, np.uint32)
        seeds = np.unique(np.asarray(sources, np.intp))
        table[seeds] = 0
        _nearest(table, seeds, self.links, limit)
        return table

    def lengths(self, steps: NDArray[np.uint32]) -> NDArray[np.float64]:
        """Turn `steps` into map units; infinite where there is no way."""
        return np.where(steps == _FAR, np.inf, steps * (self.size / STRAIGHT))

    def distances(self, points: ArrayLike) -> NDArray[np.float64]:
        """Return each ground node's distance over ground to the nearest point, in map units."""
        return self.lengths(self.steps(self.nodes_near(points)))


@kernel
def _nearest(table: NDArray[np.uint32], seeds: NDArray[np.intp], links: Links, limit: int) -> None:
    """Lower a table full of `limit`, by Dijkstra's search with buckets one straight link wide.

    No link is shorter than a bucket or as long as two, so a ring of three buckets is enough.
    """
    first, target, step = links
    buckets, counts = np.empty((3, len(table)), np.uint32), np.zeros(3, np.uint32)
    for index in range(len(seeds)):
        buckets[0, index] = seeds[index]
    counts[0], now = len(seeds), 0
    while counts[0] or counts[1] or counts[2]:
        for index in range(counts[now]):
            node = buckets[now, index]
            for link in range(first[np.uint32(4 * node)], first[np.uint32(4 * node + 4)]):
                other, new = target[link], np.uint32(table[node] + step[link])
                if new < table[other]:
                    ring = np.uint32(new // STRAIGHT % 3)
                    # A node enters a bucket once, so none overflows.
                    if table[other] // STRAIGHT != new // STRAIGHT or table[other] == limit:
                        buckets[ring, counts[ring]] = other
                        counts[ring] += 1
                    table[other] = new
        counts[now], now = 0, (now + 1) % 3


@kernel
def _snap_each(ground: Ground, cells: NDArray[np.intp]) -> NDArray[np.intp]:
    moved = np.empty(len(cells), np.intp)
    for index in range(len(cells)):
        moved[index] = snap(ground, cells[index])
    return moved


def tile_length(m: Any) -> float:
    """Return the side of a build tile of a map or a state, in map units."""
    return m.terrain.profile.tile * m.terrain.cell_size
