"""Paths and distances on one state of a map, in map units."""

import math
import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.errors import TerrainError
from pipeline.grid.clearance import unit_size, walkway
from pipeline.grid.flood import flood
from pipeline.model import checks
from pipeline.model.frame import Point, PointLike, is_many
from pipeline.model.terrain import Terrain
from pipeline.navigation.exact.ways import Ways
from pipeline.navigation.lines import NO_COST, centres, measure, smooth_way
from pipeline.navigation.playable import playable_area
from pipeline.navigation.snap import Ground, snap, step_out
from pipeline.navigation.weighted import CLOSED, cheapest_way, check_cost

#: On a larger map than this the first question does not wait for an index.
EAGER_CELLS = 1024**2
#: How many sizes of unit keep their grid and index.
KEPT_SIZES = 8


@dataclass(frozen=True, slots=True, eq=False)
class Path:
    #: An n x 2 array of cell centres, from start to goal.
    points: NDArray[np.float64]
    length: float
    #: The length weighted by the cost grid; without one, the length.
    cost: float


class Nearest(NamedTuple):
    #: The target's place in the list.
    target: int
    distance: float


class Navigator:
    """Answers for ground and air units where `passable` is the free ground. Threads may share it.

    With `eager`, the first exact question builds the index. Without, it is answered at once by a
    flood, which suits ground that has just changed; see `Ways`.
    """

    def __init__(self, terrain: Terrain, passable: NDArray[np.bool_], eager: bool = True) -> None:
        free = np.array(passable, np.bool_, order="C")
        if free.shape != terrain.walkable.shape:
            raise TerrainError(f"the grid's shape is {free.shape}, not {terrain.walkable.shape}")
        self.terrain, self.frame = terrain, terrain.frame
        self.passable = free.view()
        self.passable.flags.writeable = False
        self.ground = Ground.of(terrain, free)
        self._point_ways = Ways(free, eager and free.size <= EAGER_CELLS)
        self._sized_ways: dict[tuple[int, int], Ways] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Navigator, (self.terrain, self.passable)

    def prepare(self, radius: float = 0) -> None:
        """Build the index for units of this radius now, so that no question waits for it."""
        self._ways(radius).prepare()

    def snap(self, point: PointLike, radius: float = 0) -> Point | None:
        """Return where a path from this point starts, or None if no ground is near enough."""
        cell = self._cell(point, self._ways(radius), radius)
        return Point(*self.frame.centres(cell).tolist()) if cell >= 0 else None

    def distance(self, a: ArrayLike, b: ArrayLike, radius: float = 0) -> Any:
        """Return the exact ground distance, or infinity. Arrays of points give an array."""
        ways = self._ways(radius)
        if not (is_many(a) or is_many(b)):
            start, goal = self._cell(a, ways, radius), self._cell(b, ways, radius)
            return ways.distance(start, goal) * self.frame.cell_size
        starts, goals = self._cells(a, ways, radius), self._cells(b, ways, radius)
        if starts.size != goals.size and 1 not in (starts.size, goals.size):
            raise TerrainError(f"cannot pair {starts.size} points with {goals.size}")
        return ways.distances(starts, goals) * self.frame.cell_size

    def nearest(self, point: PointLike, targets: ArrayLike, radius: float = 0) -> Nearest | None:
        """Return the target nearest over ground, the first of equals; None if none is in reach."""
        ways = self._ways(radius)
        start = np.array([self._cell(point, ways, radius)])
        distances = ways.distances(start, self._cells(targets, ways, radius))
        if not np.isfinite(distances).any():
            return None
        return Nearest(int(distances.argmin()), float(distances.min()) * self.frame.cell_size)

    def distance_field(
        self, sources: ArrayLike, radius: float = 0, limit: float = math.inf
    ) -> NDArray[np.float64]:
        """Return each cell's ground distance to the nearest source; infinite past `limit`."""
        ways = self._ways(radius)
        cells = self._cells(sources, ways, radius)
        distance = flood(ways.free, cells[cells >= 0], limit=self.in_cells("limit", limit)).distance
        distance *= self.frame.cell_size
        return distance

    def path(
        self,
        a: PointLike,
        b: PointLike,
        radius: float = 0,
        cost: ArrayLike | None = None,
        *,
        smooth: bool = False,
    ) -> Path | None:
        """Return the shortest ground path, or with a cost grid the cheapest; None if there is none.

        `smooth` keeps only a few waypoints, with clear lines between them.
        """
        ways = self._ways(radius)
        start, goal = self._cell(a, ways, radius), self._cell(b, ways, radius)
        if cost is not None:
            return self._cheapest(ways.free, cost, start, goal, smooth)
        way, length = ways.way(start, goal)
        if smooth or not way.size:
            return self._measured(way, ways.free, NO_COST, smooth)
        return self._path(way, length, length)

    def air_path(
        self, a: PointLike, b: PointLike, cost: ArrayLike | None = None, *, smooth: bool = False
    ) -> Path | None:
        """Return a flight inside the playable area: straight, or with a cost grid the cheapest."""
        start, goal = self._air_cell(a), self._air_cell(b)
        if cost is not None:
            return self._cheapest(self.airspace, cost, start, goal, smooth)
        ends = np.array([start] if start == goal else [start, goal])
        return self._measured(ends, self.airspace, NO_COST, smooth=False)

    @cached_property
    def playable(self) -> tuple[slice, slice]:
        """The rows and the columns that air units may fly over."""
        return playable_area(self.terrain)

    @cached_property
    def airspace(self) -> NDArray[np.bool_]:
        """The playable area as a grid."""
        inside = np.zeros_like(self.ground.passable)
        inside[self.playable] = True
        return inside

    def walkway(self, radius: float) -> NDArray[np.bool_]:
        """Return the cells that a unit of this radius may walk on. Do not change them."""
        return self._ways(radius).free

    def ground_cells(self, points: ArrayLike) -> NDArray[np.int64]:
        """Return the cell that each point snaps to, or -1."""
        return self._cells(points, self._point_ways, 0)

    def in_cells(self, name: str, length: float) -> float:
        """Check a length that a user gave, and return it in cells."""
        return checks.number(name, length, 0, math.inf) / self.frame.cell_size

    def _ways(self, radius: float) -> Ways:
        if type(radius) is int and radius == 0:
            return self._point_ways
        cells = self.in_cells("radius", radius)
        size = unit_size(cells)
        if size == (1, 1):
            return self._point_ways
        with self._lock:
            ways = self._sized_ways.pop(size, None)
            ways = ways or Ways(walkway(self.ground.passable, cells), eager=False)
            self._sized_ways[size] = ways
            if len(self._sized_ways) > KEPT_SIZES:
                del self._sized_ways[next(iter(self._sized_ways))]
        return ways

    def _cell(self, point: Any, ways: Ways, radius: float) -> int:
        row, column = self.frame.cell(point)
        cell = row * self.frame.columns + column
        return cell if ways.is_free[cell] else self._snapped(cell, ways, radius)

    def _cells(self, points: Any, ways: Ways, radius: float) -> NDArray[np.int64]:
        if not is_many(points):
            return np.array([self._cell(points, ways, radius)])
        cells = self.frame.cells(points)
        blocked = ~ways.free.ravel()[cells]
        cells[blocked] = [self._snapped(cell, ways, radius) for cell in cells[blocked].tolist()]
        return cells

    def _snapped(self, cell: int, ways: Ways, radius: float) -> int:
        cell = snap(self.ground, cell)
        if cell < 0 or ways.is_free[cell]:
            return cell
        extra = math.ceil(min(radius / self.frame.cell_size, self.frame.rows))
        return step_out(self.ground.passable, ways.free, cell, self.ground.reach + extra)

    def _air_cell(self, point: PointLike) -> int:
        (row, column), (rows, columns) = self.frame.cell(point), self.playable
        row = min(max(row, rows.start), rows.stop - 1)
        column = min(max(column, columns.start), columns.stop - 1)
        return int(row * self.frame.columns + column)

    def _cheapest(
        self, free: NDArray[np.bool_], cost: ArrayLike, start: int, goal: int, smooth: bool
    ) -> Path | None:
        grid = check_cost(cost, free.shape)
        free = free & (grid < CLOSED)
        return self._measured(cheapest_way(free, grid, start, goal), free, grid, smooth)

    def _measured(
        self,
        way: NDArray[np.int64],
        free: NDArray[np.bool_],
        cost: NDArray[np.float64],
        smooth: bool,
    ) -> Path | None:
        if not way.size:
            return None
        if smooth:
            way = smooth_way(way, free, cost)
        return self._path(way, *measure(way, free, cost))

    def _path(self, way: NDArray[np.int64], length: float, cost: float) -> Path:
        frame = self.frame
        points = centres(way, frame.columns, frame.transform)
        return Path(points, length * frame.cell_size, cost * frame.cell_size)
