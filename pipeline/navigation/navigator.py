"""Paths and distances on one state of a map, in map units."""

import math
import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.errors import TerrainError
from pipeline.grid.clearance import unit_size
from pipeline.grid.flood import flood
from pipeline.grid.walkway import grid_radius, walkway
from pipeline.model import checks
from pipeline.model.frame import Point, PointLike, is_many
from pipeline.model.terrain import Terrain
from pipeline.navigation.exact.ways import Ways
from pipeline.navigation.lines import NO_COST, centres, measure, smooth_way
from pipeline.navigation.playable import playable_area
from pipeline.navigation.snap import Ground, exits, step_out
from pipeline.navigation.weighted import CLOSED, cheapest_field, cheapest_way, check_cost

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
    flood, which suits ground that has just changed; see `Ways`. `cracked` is as for `walkway`.
    """

    def __init__(
        self,
        terrain: Terrain,
        passable: NDArray[np.bool_],
        eager: bool = True,
        cracked: NDArray[np.bool_] | None = None,
    ) -> None:
        free = np.array(passable, np.bool_, order="C")
        if free.shape != terrain.walkable.shape:
            raise TerrainError(f"the grid's shape is {free.shape}, not {terrain.walkable.shape}")
        self.terrain, self.frame = terrain, terrain.frame
        self.passable = free.view()
        self.passable.flags.writeable = False
        self.ground = Ground.of(terrain, free)
        self._point_ways = Ways(free, eager and free.size <= EAGER_CELLS)
        self._sized_ways: dict[int, Ways] = {}
        self._cracked = cracked
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Navigator, (self.terrain, self.passable, True, self._cracked)

    def prepare(self, radius: float = 0) -> None:
        """Build the index for units of this radius now, so that no question waits for it."""
        self._ways(radius).prepare()

    def snap(self, point: PointLike, radius: float = 0) -> Point | None:
        """Return the nearest place where such a unit can stand, or None if none is near enough."""
        self.frame.cell(point)  # one point, and no list of them
        cell = self._exits(point, self._ways(radius), radius)[0, 0]
        return Point(*self.frame.centres(cell).tolist()) if cell >= 0 else None

    def distance(self, a: ArrayLike, b: ArrayLike, radius: float = 0) -> Any:
        """Return the exact ground distance, or infinity. Arrays of points give an array."""
        ways = self._ways(radius)
        if not (is_many(a) or is_many(b)):
            return ways.distance(*self._ends(a, b, ways, radius)) * self.frame.cell_size
        starts, goals = self._exits(a, ways, radius), self._exits(b, ways, radius)
        if len(starts) != len(goals) and 1 not in (len(starts), len(goals)):
            raise TerrainError(f"cannot pair {len(starts)} points with {len(goals)}")
        return ways.distances(starts, goals) * self.frame.cell_size

    def nearest(self, point: PointLike, targets: ArrayLike, radius: float = 0) -> Nearest | None:
        """Return the target nearest over ground, the first of equals; None if none is in reach."""
        ways = self._ways(radius)
        start = self._exits_of(np.array([self._cell(point)]), ways, radius)
        distances = ways.distances(start, self._exits(targets, ways, radius))
        if not np.isfinite(distances).any():
            return None
        return Nearest(int(distances.argmin()), float(distances.min()) * self.frame.cell_size)

    def distance_field(
        self,
        sources: ArrayLike,
        radius: float = 0,
        limit: float = math.inf,
        cost: ArrayLike | None = None,
    ) -> NDArray[np.float64]:
        """Return each cell's ground distance, or least cost, to a source; infinite past `limit`."""
        ways = self._ways(radius)
        cells = self._exits(sources, ways, radius)
        cells, limit = cells[cells >= 0], self.in_cells("limit", limit)
        if cost is None:
            distance = flood(ways.free, cells, limit=limit).distance
        else:
            distance = cheapest_field(ways.free, check_cost(cost, ways.free.shape), cells, limit)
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
        if cost is not None:
            grid = check_cost(cost, ways.free.shape)
            left = Ways(ways.free & (grid < CLOSED), eager=False)
            ends = self._ends(a, b, ways, radius, left)
            return self._cheapest(left.free, grid, *ends, smooth)
        way, length = ways.way(*self._ends(a, b, ways, radius))
        if smooth or not way.size:
            return self._measured(way, ways.free, NO_COST, smooth)
        return self._path(way, length, length)

    def air_path(
        self, a: PointLike, b: PointLike, cost: ArrayLike | None = None, *, smooth: bool = False
    ) -> Path | None:
        """Return a flight inside the playable area: straight, or with a cost grid the cheapest."""
        start, goal = self._air_cell(a), self._air_cell(b)
        if cost is not None:
            grid = check_cost(cost, self.airspace.shape)
            return self._cheapest(self.airspace & (grid < CLOSED), grid, start, goal, smooth)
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

    def exit_cells(self, points: ArrayLike, radius: float) -> NDArray[np.int64]:
        """Return, for each point, a row of the cells where a way may start; -1 for none."""
        return self._exits(points, self._ways(radius), radius)

    def ground_cells(self, points: ArrayLike) -> NDArray[np.int64]:
        """Return the cell that each point snaps to, or -1."""
        return self._exits(points, self._point_ways, 0)[:, 0]

    def in_cells(self, name: str, length: float) -> float:
        """Check a length that a user gave, and return it in cells."""
        return checks.number(name, length, 0, math.inf) / self.frame.cell_size

    def _ways(self, radius: float) -> Ways:
        if type(radius) is int and radius == 0:
            return self._point_ways
        cells = grid_radius(self.in_cells("radius", radius), self.terrain.profile.width_step)
        size = unit_size(cells)
        if size == 1:
            return self._point_ways
        with self._lock:
            ways = self._sized_ways.pop(size, None)
            ways = ways or Ways(walkway(self.ground.passable, cells, self._cracked), eager=False)
            self._sized_ways[size] = ways
            if len(self._sized_ways) > KEPT_SIZES:
                del self._sized_ways[next(iter(self._sized_ways))]
        return ways

    def _cell(self, point: Any) -> int:
        row, column = self.frame.cell(point)
        return row * self.frame.columns + column

    def _ends(
        self, a: Any, b: Any, ways: Ways, radius: float, left: Ways | None = None
    ) -> tuple[int, int]:
        """Return the cells where a way starts and ends. `left` is what a cost grid leaves open."""
        start, goal = self._cell(a), self._cell(b)
        if ways.is_free[start] and ways.is_free[goal]:
            return start, goal
        ends, left = self._exits_of(np.array([start, goal]), ways, radius), left or ways
        ends[~left.free.ravel()[ends]] = -1
        return left.closest(*ends) if (ends[:, 1:] >= 0).any() else tuple(ends[:, 0].tolist())

    def _exits(self, points: Any, ways: Ways, radius: float) -> NDArray[np.int64]:
        cells = self.frame.cells(points) if is_many(points) else np.array([self._cell(points)])
        return self._exits_of(cells, ways, radius)

    def _exits_of(self, cells: NDArray[np.int64], ways: Ways, radius: float) -> NDArray[np.int64]:
        """Return, for each cell, a row of those where this unit's way may start; -1 for none."""
        free = ways.free.ravel()
        if free[cells].all():
            return cells[:, None]
        found = exits(self.ground, cells)
        reach = self.ground.reach + math.ceil(min(radius / self.frame.cell_size, self.frame.rows))
        tight = (found >= 0) & ~free[found]
        found[tight] = [
            step_out(self.ground.passable, ways.free, cell, reach) for cell in found[tight].tolist()
        ]
        return found

    def _air_cell(self, point: PointLike) -> int:
        (row, column), (rows, columns) = self.frame.cell(point), self.playable
        row = min(max(row, rows.start), rows.stop - 1)
        column = min(max(column, columns.start), columns.stop - 1)
        return int(row * self.frame.columns + column)

    def _cheapest(
        self,
        free: NDArray[np.bool_],
        cost: NDArray[np.float64],
        start: int,
        goal: int,
        smooth: bool,
    ) -> Path | None:
        return self._measured(cheapest_way(free, cost, start, goal), free, cost, smooth)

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
