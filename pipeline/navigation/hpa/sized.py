"""Estimates and routes for a unit with a size."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.components import label_components
from pipeline.model.frame import PointLike, is_many
from pipeline.navigation.hpa.gates import cache_ways
from pipeline.navigation.hpa.router import Route, Router
from pipeline.navigation.hpa.search import PLACE
from pipeline.navigation.navigator import KEPT_SIZES, Navigator


def sized_routers(
    plain: Router, navigator: Navigator, widths: NDArray[np.float64]
) -> Callable[[float], Router]:
    """Return a function that gives the router for a radius, and keeps the last few."""

    @lru_cache(KEPT_SIZES)
    def for_radius(radius: float) -> Router:
        fits_anywhere = navigator.walkway(radius) is navigator.walkway(0)
        return plain if fits_anywhere else SizedRouter(plain, navigator, widths, radius)

    return for_radius


class SizedRouter(Router):
    """It passes no chokepoint whose open width, in `widths`, is too narrow for it.

    Whether there is a way is told by the cells that it may walk on, as for an exact path. If there
    is one and the widths leave none, it goes as `plain` does, which has no size.
    """

    def __init__(
        self, plain: Router, navigator: Navigator, widths: NDArray[np.float64], radius: float
    ) -> None:
        gates = plain.gates
        is_open = np.append(math.inf, widths)[gates.network.gates["chokepoint"]] >= 2 * radius
        if not is_open.all():
            gates = gates._replace(cache=cache_ways(gates.network, is_open), hubs=gates.hubs[:0])
        super().__init__(navigator.terrain, navigator.ground.passable, gates)
        self._is_open, self._plain = is_open, plain
        self._navigator, self._radius = navigator, radius
        self._pieces = label_components(navigator.walkway(radius), diagonal=False)[0]

    def estimate(self, a: Any, b: Any) -> Any:
        if not (is_many(a) or is_many(b)):
            if not self._is_joined(a, b):
                return math.inf
            found = self._estimate_one(a, b)
            return found if found < math.inf else self._plain.estimate(a, b)
        found = super().estimate(a, b)
        if np.isinf(found).any():
            found = np.where(np.isinf(found), self._plain.estimate(a, b), found)
        return np.where(self._are_joined(a, b), found, np.inf)

    def route(self, a: PointLike, b: PointLike) -> Route | None:
        return (super().route(a, b) or self._plain.route(a, b)) if self._is_joined(a, b) else None

    def _near(self, starts: NDArray[Any], goals: NDArray[Any], steps: NDArray[Any]) -> NDArray[Any]:
        # Measured on the cells, a way would lead through the chokepoint that it has to go round.
        unhindered = self._plain._over_gates(starts, goals)
        is_direct = steps - unhindered <= unhindered // 8
        return np.where(is_direct, super()._near(starts, goals, steps.copy()), steps)

    def _estimate_one(self, a: PointLike, b: PointLike) -> float:
        ends = np.array([self._place(a), self._place(b)], PLACE)
        return self._between(ends[:1], ends[1:]).item()

    def _is_joined(self, a: PointLike, b: PointLike) -> bool:
        one, other = (self._pieces.item(self._frame.cell(point)) for point in (a, b))
        return bool(one == other if one and other else self._are_joined(a, b))

    def _are_joined(self, a: Any, b: Any) -> Any:
        ends = (self._navigator.exit_cells(points, self._radius) for points in (a, b))
        one, other = (np.where(cells >= 0, self._pieces.take(cells), 0) for cells in ends)
        return ((one[:, :, None] == other[:, None, :]) & (one[:, :, None] > 0)).any(axis=(1, 2))
