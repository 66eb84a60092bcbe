"""Estimated distances and routes in map units, from the gates."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.errors import TerrainError
from pipeline.grid.moves import legal_moves
from pipeline.grid.units import NO_WAY, STEP
from pipeline.model.frame import PointLike, is_many
from pipeline.model.gates import Gates
from pipeline.model.record import in_map_units
from pipeline.model.terrain import Terrain
from pipeline.navigation.hpa.estimate import estimate, over_gates
from pipeline.navigation.hpa.hubs import over_hubs
from pipeline.navigation.hpa.near import measure_near
from pipeline.navigation.hpa.search import PLACE, route, search_each
from pipeline.navigation.snap import Ground, exits

#: A table is filled so many rows at a time: a pair takes far more memory than its distance.
ROWS = 64


class Route(NamedTuple):
    #: Where it starts and ends, and the gates that it passes between.
    ends: NDArray[Any]
    gates: NDArray[np.int32]
    chokepoints: list[int]


class Router:
    """Answers for a unit with no size, which may stand on any `passable` cell."""

    def __init__(self, terrain: Terrain, passable: NDArray[np.bool_], gates: Gates) -> None:
        self.gates, self._frame = gates, terrain.frame
        self._ground, self._moves = Ground.of(terrain, passable), legal_moves(passable)
        self._is_open = np.ones(len(gates.network.gates), np.bool_)
        self._hubs = gates.hubs.values, gates.hubs.offsets
        self._tables = (*gates.network, gates.cache, passable, self._moves, *self._hubs)

    def estimate(self, a: Any, b: Any) -> Any:
        """Return the distance between two points, or between each pair from two arrays."""
        if not (is_many(a) or is_many(b)):
            return self._estimate_one(a, b)
        starts, goals = (self._places(p if is_many(p) else [p]) for p in (a, b))
        if len(starts) != len(goals):
            if 1 not in (len(starts), len(goals)):
                raise TerrainError(f"cannot pair {len(starts)} points with {len(goals)}")
            starts, goals = (ends.copy() for ends in np.broadcast_arrays(starts, goals))
        return self._between(starts, goals)

    def between_all(self, points: ArrayLike) -> NDArray[np.float64]:
        """Return the square table of the distances between these points."""
        places = self._places(points)
        table = np.zeros((len(places), len(places)))
        for first in range(0, len(places), ROWS):
            goal, start = np.tril_indices(min(ROWS, len(places) - first), first - 1, len(places))
            goal += first
            table[start, goal] = table[goal, start] = self._between(places[start], places[goal])
        return table

    def route(self, a: PointLike, b: PointLike) -> Route | None:
        ends = np.array([self._place(a), self._place(b)], PLACE)
        if not ends["patch"].all():
            _, starts, goals = self._choices(ends[:1], ends[1:])
            if not len(starts):
                return None
            keys = (goals["column"], goals["row"], starts["column"], starts["row"])
            best = np.lexsort((*keys, self._steps(starts, goals)))[0]
            ends[0], ends[1] = starts[best], goals[best]
        return self._route(ends)

    def line(self, found: Route) -> NDArray[np.float64]:
        """Return the centres of a route's first cell, its gates and its last cell."""
        gates, columns = self.gates.network.gates[found.gates], self._frame.columns
        start, goal = found.ends["row"] * columns + found.ends["column"]
        cells = [start, *gates["cell_row"] * columns + gates["cell_column"], goal]
        return self._frame.centres(cells)

    def _estimate_one(self, a: PointLike, b: PointLike) -> float:
        start, goal = self._place(a), self._place(b)
        if start[0] and goal[0] and (steps := estimate(self._tables, start, goal)) >= 0:
            return steps * self._frame.cell_size / STEP if steps < NO_WAY else np.inf
        return self._between(np.array([start], PLACE), np.array([goal], PLACE)).item()

    def _route(self, ends: NDArray[Any]) -> Route | None:
        if ends[0].item()[0] == ends[1].item()[0]:
            return Route(ends, np.empty(0, np.int32), [])
        visited, passed = route(self.gates.network, self._is_open, ends)
        return Route(ends, visited, passed.tolist()) if len(visited) else None

    def _between(self, starts: NDArray[Any], goals: NDArray[Any]) -> NDArray[np.float64]:
        steps = self._steps(starts, goals)
        if (left := np.flatnonzero((starts["patch"] == 0) | (goals["patch"] == 0))).size:
            pair, *ends = self._choices(starts[left], goals[left])
            np.minimum.at(steps, left[pair], self._steps(*ends))
        return in_map_units(steps, self._frame.cell_size)

    def _steps(self, starts: NDArray[Any], goals: NDArray[Any]) -> NDArray[Any]:
        return self._near(starts, goals, self._over_gates(starts, goals))

    def _near(self, starts: NDArray[Any], goals: NDArray[Any], steps: NDArray[Any]) -> NDArray[Any]:
        measure_near(self.gates.network, self._ground.passable, self._moves, starts, goals, steps)
        return steps

    def _over_gates(self, starts: NDArray[Any], goals: NDArray[Any]) -> NDArray[np.int64]:
        _, network, cache, hubs = self.gates
        steps = over_gates(network, cache, starts, goals)
        if len(hubs.values):
            over_hubs(network, cache, self._hubs, starts, goals, steps)
        elif not len(cache) and (left := steps < 0).any():
            # One search serves all the ways to a point, or all those from it.
            is_reversed = len(starts) > 1 and bool((starts == starts[0]).all())
            ends = (goals[left], starts[left]) if is_reversed else (starts[left], goals[left])
            steps[left] = search_each(network, self._is_open, *ends, is_reversed)
        return steps

    def _choices(self, starts: NDArray[Any], goals: NDArray[Any]) -> tuple[NDArray[Any], ...]:
        """Return each pair's index and ends, once for each choice of where to start and to stop."""
        one, other = (
            exits(self._ground, ends["row"] * self._frame.columns + ends["column"])
            for ends in (starts, goals)
        )
        pair, start, goal = ((one >= 0)[:, :, None] & (other >= 0)[:, None, :]).nonzero()
        cells = one[pair, start], other[pair, goal]
        return pair, *(self._places_at(*np.divmod(own, self._frame.columns)) for own in cells)

    def _place(self, point: PointLike) -> tuple[int, int, int]:
        row, column = self._frame.cell(point)
        return self.gates.grid.item(row, column), row, column

    def _places(self, points: ArrayLike) -> NDArray[Any]:
        x, y = self._frame.places(points)
        return self._places_at(y, x)

    def _places_at(self, rows: NDArray[Any], columns: NDArray[Any]) -> NDArray[Any]:
        places = np.empty(len(rows), PLACE)
        places["row"], places["column"] = rows, columns
        cells = places["row"] * self._frame.columns + places["column"]
        places["patch"] = self.gates.grid.take(cells)
        return places
