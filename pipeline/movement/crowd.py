"""The units of one side, and the orders that move them. Everything here is in map units."""

import math
from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.arguments import typed
from pipeline.errors import TerrainError
from pipeline.grid.clearance import WALLED, squared_widths
from pipeline.grid.walkway import grid_radius
from pipeline.model.checks import each, number
from pipeline.model.frame import PointLike, as_points
from pipeline.movement import steering
from pipeline.movement.contacts import SQUEEZE
from pipeline.movement.formation import form
from pipeline.movement.group import Group, Traffic
from pipeline.movement.plane import from_plane, to_plane, under
from pipeline.movement.routes import distinct_routes, shares
from pipeline.movement.steering import Flocking
from pipeline.navigation.navigator import Path
from pipeline.strategy.places import one_point

if TYPE_CHECKING:
    from pipeline.map.map import Map

#: What a unit's `group` holds when it is in none.
IDLE, REMOVED = -1, -2
#: The least and greatest radius, in cells.
SMALLEST, LARGEST = 0.01, 64
#: One step is cut into at most this many strides.
MOST_STRIDES = 10_000
#: Within one step, groups look at their way again after this many strides.
STRIDES_A_LOOK = 4


class Crowd:
    """Round units on a map. A unit's id is its row in `positions`, and is never used again."""

    @typed
    def __init__(self, m: Map, flocking: Flocking | None = None) -> None:
        if not isinstance(flocking, Flocking | None):
            raise TerrainError(f"flocking must be a Flocking, not {type(flocking).__name__}")
        self.map, self._frame = m, m.frame
        self.flocking = Flocking(*(number("a weight", w, 0) for w in flocking or Flocking()))
        #: The groups still on their way, the one with the right of way first.
        self.groups: list[Group] = []
        widths = squared_widths(m.navigator.ground.passable, WALLED)
        self._clearance = (np.sqrt(widths) / 2).astype(np.float32)
        self._units = np.zeros(0, steering.UNIT)
        self._orders = 0

    @property
    def units(self) -> NDArray[np.intp]:
        """The ids of the units that have not been removed."""
        return np.flatnonzero(self._units["group"] != REMOVED)

    @property
    def positions(self) -> NDArray[np.float64]:
        """A row for each id. A removed unit keeps its last."""
        return from_plane(self._frame, self._units["position"])

    @property
    def velocities(self) -> NDArray[np.float64]:
        return from_plane(self._frame, self._units["velocity"]) - self._frame.to_map((0, 0))

    def add(self, positions: ArrayLike, radius: ArrayLike, speed: ArrayLike) -> NDArray[np.intp]:
        """Add units on free ground and return their ids. Any that overlap will move apart."""
        points, size = self._on_ground(positions), self._frame.cell_size
        new = np.zeros(len(points), steering.UNIT)
        new["position"], new["group"], new["claim"] = points, IDLE, np.inf
        new["radius"] = each("radius", radius, len(new), SMALLEST * size) / size
        new["speed"] = each("speed", speed, len(new), 0) / size
        number("radius", new["radius"].max(initial=0) * size, 0, LARGEST * size)
        step = self.map.terrain.profile.width_step
        spare = [whole - grid_radius(whole, step) for whole in new["radius"].tolist()]
        new["squeeze"] = np.add(spare, SQUEEZE) * (new["radius"] > 0.5 - SQUEEZE)
        self._units = np.concatenate([self._units, new])
        return np.arange(len(self._units) - len(new), len(self._units))

    def spawn(self, near: PointLike, count: int, radius: float, speed: float) -> NDArray[np.intp]:
        """Add units on the free spots nearest to a point, and return their ids."""
        count, size = int(number("count", count, 1)), self._frame.cell_size
        cells = number("radius", radius, SMALLEST * size, LARGEST * size) / size
        distance = self.map.navigator.distance_field(one_point(near), radius)
        distance[self._clearance < cells] = np.inf
        apart = math.ceil(2 * cells)
        lattice = distance[::apart, ::apart]
        others = self._units[self.units]
        # Strike out each spot that a unit could overlap: those in a square round it.
        first = (others["position"] - (0.5 + 0.5j)) / apart
        for x, y, reach in np.c_[
            first.real, first.imag, (cells + others["radius"]) / apart
        ].tolist():
            rows, columns = (
                slice(max(math.ceil(v - reach), 0), math.ceil(v + reach)) for v in (y, x)
            )
            lattice[rows, columns] = np.inf
        spots = np.flatnonzero(lattice < np.inf)
        if len(spots) < count:
            raise TerrainError(f"there is room for {len(spots)} such units there, not {count}")
        distances = lattice.take(spots)
        spots = spots[distances <= np.partition(distances, count - 1)[count - 1]]
        nearest = spots[lattice.take(spots).argsort(kind="stable")[:count]]
        row, column = np.divmod(nearest, lattice.shape[1])
        return self.add(self._frame.to_map(np.c_[column, row] * apart + 0.5), radius, speed)

    def place(self, units: ArrayLike, positions: ArrayLike) -> None:
        """Put units where the game says that they are."""
        ids, points = self._ids(units), self._on_ground(positions)
        if len(ids) != len(points):
            raise TerrainError(f"cannot pair {len(ids)} units with {len(points)} positions")
        self._units["position"][ids] = points

    def remove(self, units: ArrayLike) -> None:
        self._assign(self._ids(units), REMOVED)

    def stop(self, units: ArrayLike) -> None:
        self._assign(self._ids(units), IDLE)

    def move(
        self,
        units: ArrayLike,
        goal: PointLike | Path,
        formation: str | int = "box",
        *,
        priority: float = 0,
        cost: ArrayLike | None = None,
    ) -> Group | None:
        """Send units to a point, or along a path, as one group; None if there is no way.

        `formation` is box, line, column, wedge or a number of files. The higher `priority` has
        the right of way, and of equals the earlier order. `cost` is as for `Map.path`. Units that
        cannot walk to the path are left out of the group.
        """
        ids = self._movers(units)
        priority = priority if isinstance(priority, bool) else number("priority", priority)
        if not len(ids):
            return None
        navigator, radius = self.map.navigator, float(self._units["radius"][ids].max())
        wide = radius * self._frame.cell_size
        path = goal if isinstance(goal, Path) else None
        path = path or navigator.path(self._middle(ids), goal, wide, cost, smooth=True)  # type: ignore[arg-type]
        if path is None:
            return None
        self._frame.cells(path.points)
        ids = ids[np.isfinite(navigator.distance(path.points[0], self.positions[ids], wide))]
        if not len(ids):
            return None
        shape = form(formation, len(ids), radius)
        room = navigator.walkway(wide)
        clearance = np.maximum(self._clearance, room * np.float32(radius * (1 + 1e-6)))
        group = Group(self.map, clearance, ids, path, shape, priority)
        self._orders += 1
        self._assign(ids, self._orders)
        self.groups = sorted([*self.groups, group], key=lambda group: -group.priority)
        return group

    def split(
        self, units: ArrayLike, goal: PointLike, routes: int = 2, detour: float = 1.6, **order: Any
    ) -> list[Group]:
        """Send units to a point over up to `routes` of `distinct_routes`; `order` is for `move`."""
        left = self._movers(units)
        if not len(left):
            return []
        radius = self._units["radius"][left].max() * self._frame.cell_size
        found = distinct_routes(self.map, self._middle(left), goal, routes, radius, detour)
        if not found:
            return []
        counts = np.diff(np.round(shares(self.map, found).cumsum() * len(left)), prepend=0)
        groups = []
        for route, count in zip(found[::-1], counts[::-1].astype(int), strict=True):
            # Those on the side that a route sets off to take it, so the groups do not cross.
            offsets = self.positions[left] - route.path.points[:2][-1]
            taken, left = np.split(left[np.hypot(*offsets.T).argsort(kind="stable")], [count])
            groups.append(self.move(taken, route.path, **order))
        return [group for group in groups[::-1] if group]

    def step(self, seconds: float, steer: ArrayLike = (), velocities: ArrayLike = ()) -> None:
        """Move every unit. Those listed in `steer` want `velocities` instead, and go first."""
        seconds, units = number("seconds", seconds, 1e-9), self._units
        steered, wishes = self._ids(steer), as_points(velocities)
        if len(steered) != len(wishes):
            raise TerrainError(f"{len(steered)} steered units need as many velocities")
        each("velocities", wishes.ravel(), wishes.size)
        live = units["group"] != REMOVED
        radii, moves = units["radius"][live], units["speed"][live] > 0
        if not moves.any():
            return
        # A far wider unit that stands still must not widen what every other has to look through.
        widest = radii[radii <= 2 * radii[moves].max()].max()
        strides = math.ceil(units["speed"][live].max() * seconds / (steering.STRIDE * widest))
        if strides > MOST_STRIDES:
            raise TerrainError(f"a step of {seconds:g} s is too long for units this fast")
        pushes = to_plane(self._frame, wishes + self._frame.to_map((0, 0))) if len(wishes) else 0
        for done in range(0, strides, STRIDES_A_LOOK):
            count = min(STRIDES_A_LOOK, strides - done)
            order = self._lead(seconds * count / strides)
            if len(steered):
                units["wish"][steered] = pushes
                order = np.concatenate([steered, order[~np.isin(order, steered)]])
            for _ in range(count):
                steering.step(
                    units, order, self._clearance, self.flocking, widest, seconds / strides
                )

    def _lead(self, seconds: float) -> NDArray[np.intp]:
        """Set what each unit wishes, and return the units by rank."""
        units = self._units
        units["wish"] = 0
        ahead: Traffic = defaultdict(list)
        for group in self.groups:
            group.lead(units, ahead, seconds)
            if group.arrived:
                units["group"][group.units], units["wish"][group.units] = IDLE, 0
        self.groups = [group for group in self.groups if not group.arrived]
        idle = np.flatnonzero(units["group"] == IDLE)
        return np.concatenate([*(group.units for group in self.groups), idle])

    def _assign(self, ids: NDArray[np.intp], group_number: int) -> None:
        """Take units out of their groups."""
        self._units["group"][ids] = group_number
        for group in self.groups:
            group.units = group.units[self._units["group"][group.units] != group_number]
        self.groups = [group for group in self.groups if len(group.units)]

    def _middle(self, ids: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return the position of the unit nearest to the mean, which may itself be in a wall."""
        points = self._units["position"][ids]
        return from_plane(self._frame, points[np.abs(points - points.mean()).argmin()])

    def _movers(self, units: ArrayLike) -> NDArray[np.intp]:
        ids = self._ids(units)
        return ids[self._units["speed"][ids] > 0]

    def _ids(self, units: ArrayLike) -> NDArray[np.intp]:
        try:
            ids = np.ravel(units)
        except ValueError as error:
            raise TerrainError(f"units must be a list of ids, not {units!r:.60}") from error
        if not ids.size:
            return np.empty(0, np.intp)
        if ids.dtype.kind not in "iu" or np.unique(ids).size < ids.size:
            raise TerrainError(f"units must be a list of different ids, not {units!r:.60}")
        known = (ids >= 0) & (ids < len(self._units))
        known[known] = self._units["group"][ids[known]] != REMOVED
        if not known.all():
            raise TerrainError(f"the crowd has no unit {ids[~known][0]}")
        return ids.astype(np.intp)

    def _on_ground(self, positions: ArrayLike) -> NDArray[np.complex128]:
        given = as_points(positions)
        row, column = np.divmod(self._frame.cells(given), self._frame.columns)
        # On the very edge of a wall, a unit could not tell which way the wall lies.
        within = (self._frame.to_grid(given) - np.c_[column, row]).clip(1e-7, 1 - 1e-7)
        points = column + within[:, 0] + 1j * (row + within[:, 1])
        for x, y in given[under(self._clearance, points) == 0]:
            raise TerrainError(f"the point ({x:g}, {y:g}) is on blocked ground")
        return points
