"""Estimated distances and routes in map units, from the gates."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.errors import TerrainError
from pipeline.model.frame import PointLike, is_many
from pipeline.model.gates import Gates
from pipeline.model.terrain import Terrain
from pipeline.navigation.hpa.estimate import estimate, estimate_each
from pipeline.navigation.hpa.search import PLACE, route, search_each
from pipeline.navigation.snap import Ground, snap

#: A table is filled so many rows at a time: a pair takes far more memory than its distance.
ROWS = 64


class Router:
    def __init__(self, terrain: Terrain, passable: NDArray[np.bool_], gates: Gates) -> None:
        self._frame, self._ground = terrain.frame, Ground.of(terrain, passable)
        self._grid, self._network, self._cache = gates
        self._plain_network: Any = tuple(gates.network)

    def estimate(self, a: Any, b: Any) -> Any:
        """Return the distance between two points, or between each pair from two arrays."""
        if not (is_many(a) or is_many(b)):
            start, goal = self._place(a), self._place(b)
            cells = estimate(self._plain_network, self._cache, start, goal)
            if math.isnan(cells):
                return self._each(np.array([start], PLACE), np.array([goal], PLACE)).item()
            return cells * self._frame.cell_size
        starts, goals = (self._places(p if is_many(p) else [p]) for p in (a, b))
        if len(starts) != len(goals):
            if 1 not in (len(starts), len(goals)):
                raise TerrainError(f"cannot pair {len(starts)} points with {len(goals)}")
            starts, goals = (ends.copy() for ends in np.broadcast_arrays(starts, goals))
        return self._each(starts, goals)

    def between_all(self, points: ArrayLike) -> NDArray[np.float64]:
        """Return the square table of the distances between these points."""
        places = self._places(points)
        table = np.zeros((len(places), len(places)))
        for first in range(0, len(places), ROWS):
            goal, start = np.tril_indices(min(ROWS, len(places) - first), first - 1, len(places))
            goal += first
            table[start, goal] = table[goal, start] = self._each(places[start], places[goal])
        return table

    def route(self, a: PointLike, b: PointLike) -> list[int] | None:
        """Return the ids of the chokepoints on the way, or None."""
        start, goal = self._place(a), self._place(b)
        if not (start[0] and goal[0]):
            return None
        is_reached, passed = route(self._network, np.array([start, goal], PLACE))
        return list(passed.tolist()) if is_reached else None

    def _each(self, starts: NDArray[Any], goals: NDArray[Any]) -> NDArray[np.float64]:
        cells = estimate_each(self._network, self._cache, starts, goals)
        if len(self._cache) == 0 and (left := np.isnan(cells)).any():
            # One search serves all the ways to a point, or all those from it.
            is_reversed = len(starts) > 1 and bool((starts == starts[0]).all())
            ends = (goals[left], starts[left]) if is_reversed else (starts[left], goals[left])
            cells[left] = search_each(self._network, *ends, is_reversed)
        return cells * self._frame.cell_size

    def _place(self, point: PointLike) -> tuple[int, int, int]:
        """Return the patch, row and column where a way from this point starts."""
        row, column = self._frame.cell(point)
        patch = self._grid.item(row, column)
        return (patch, row, column) if patch else self._snapped(row, column)

    def _places(self, points: ArrayLike) -> NDArray[Any]:
        x, y = self._frame.places(points)
        places = np.empty(len(x), PLACE)
        places["row"], places["column"] = y, x
        places["patch"] = self._grid.take(places["row"] * self._frame.columns + places["column"])
        for index in np.flatnonzero(places["patch"] == 0):
            _, row, column = places[index].item()
            places[index] = self._snapped(row, column)
        return places

    def _snapped(self, row: int, column: int) -> tuple[int, int, int]:
        cell = snap(self._ground, row * self._frame.columns + column)
        return (
            (self._grid.item(cell), *divmod(cell, self._frame.columns)) if cell >= 0 else (0, 0, 0)
        )
