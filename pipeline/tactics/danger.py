"""The damage that enemies and effects can deal at each place, to ground and to air units."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.arguments import typed
from pipeline.grid.jit import inline, kernel
from pipeline.map.map import Map
from pipeline.model import checks
from pipeline.model.frame import as_points, is_many
from pipeline.state import State


class Rings(NamedTuple):
    """Where weapons hit, in cells: from `inner` to `outer` round a column `x` and a row `y`."""

    x: NDArray[np.float64]
    y: NDArray[np.float64]
    inner: NDArray[np.float64]
    outer: NDArray[np.float64]
    damage: NDArray[np.float64]


def one_or_many(points: Any) -> NDArray[np.float64]:
    """Return one point, or any number of them, as an n x 2 array."""
    return as_points(points if is_many(points) else [points])


class Danger:
    """One frame's threats on a map. Danger is the sum of the damage of those in range, else 0.

    `margin` is added to every range: the radius of our own units, and room to react.
    """

    @typed
    def __init__(self, m: Map | State, margin: float = 0) -> None:
        self.frame = m.terrain.frame
        self._margin = checks.length("margin", margin, self.frame)
        # Each of these is for the ground and then the air, so that `flying` is its index.
        self._rings = [np.empty((len(Rings._fields), 0))] * 2
        self._grids: list[NDArray[np.float64] | None] = [None, None]

    def add(
        self,
        positions: ArrayLike,
        ranges: ArrayLike,
        ground: ArrayLike = 0,
        air: ArrayLike = 0,
        *,
        air_ranges: ArrayLike | None = None,
        min_ranges: ArrayLike = 0,
    ) -> Danger:
        """Add units or effects that deal `ground` and `air` damage, and return this danger.

        Each argument is one value for all, or one each. `air_ranges` are by default `ranges`.
        Nothing on the ground is hit from nearer than `min_ranges`.
        """
        points = one_or_many(positions)
        (x, y), count = self.frame.places(points), len(points)

        def in_cells(name: str, lengths: ArrayLike) -> NDArray[np.float64]:
            return checks.each(name, lengths, count, 0) / self.frame.cell_size

        reach = in_cells("ranges", ranges) + self._margin
        air_reach = (
            reach if air_ranges is None else in_cells("air_ranges", air_ranges) + self._margin
        )
        nearest = (in_cells("min_ranges", min_ranges) - self._margin).clip(0)
        added = (
            Rings(x, y, nearest, reach, checks.each("ground", ground, count, 0)),
            Rings(x, y, np.zeros(count), air_reach, checks.each("air", air, count, 0)),
        )
        self._rings = [np.hstack([old, new]) for old, new in zip(self._rings, added, strict=True)]
        self._grids = [None, None]
        return self

    @property
    def ground(self) -> NDArray[np.float64]:
        """The danger to a ground unit on each cell's centre."""
        return self.grid(flying=False)

    @property
    def air(self) -> NDArray[np.float64]:
        """The danger to an air unit on each cell's centre."""
        return self.grid(flying=True)

    @typed
    def grid(self, flying: bool) -> NDArray[np.float64]:
        if (grid := self._grids[bool(flying)]) is None:
            grid = self._grids[bool(flying)] = np.zeros((self.frame.rows, self.frame.columns))
            _paint(grid, Rings(*self._rings[bool(flying)]))
            grid.flags.writeable = False
        return grid

    @typed
    def cost(self, flying: bool = False, weight: float = 1) -> NDArray[np.float64]:
        """Return a cost grid for paths: 1 + `weight` * the danger."""
        cost = self.grid(flying) * checks.number("weight", weight, 0)
        cost += 1
        return cost

    @typed
    def at(self, point: Any, flying: bool = False) -> Any:
        """Return the danger at the very point, and not its cell's. An array gives an array."""
        x, y = self.frame.places(one_or_many(point))
        found = _sums(x, y, Rings(*self._rings[bool(flying)]))
        return found if is_many(point) else found.item()

    @typed
    def is_safe(self, point: Any, flying: bool = False, tolerance: float = 0) -> Any:
        """Say whether the danger at a point, or at each of an array, is at most `tolerance`."""
        return self.at(point, flying) <= checks.number("tolerance", tolerance, 0)


@inline
def _hits(across: float, down: float, inner: float, outer: float) -> bool:
    square = across * across + down * down
    return (inner * inner <= square) & (square <= outer * outer)


@kernel
def _paint(grid: NDArray[np.float64], rings: Rings) -> None:
    for ring in range(len(rings.x)):
        x, y, damage = rings.x[ring], rings.y[ring], rings.damage[ring]
        inner, outer = rings.inner[ring], rings.outer[ring]
        if damage > 0:
            for row in _span(y, outer, grid.shape[0]):
                for column in _span(x, outer, grid.shape[1]):
                    hits = _hits(column + 0.5 - x, row + 0.5 - y, inner, outer)
                    grid[np.uint32(row), np.uint32(column)] += damage * hits


@inline
def _span(centre: float, radius: float, size: int) -> range:
    return range(int(max(centre - radius, 0)), math.ceil(min(centre + radius, size)))


@kernel
def _sums(x: NDArray[np.float64], y: NDArray[np.float64], rings: Rings) -> NDArray[np.float64]:
    sums = np.zeros(len(x))
    for point in range(len(x)):
        for ring in range(len(rings.x)):
            across, down = x[point] - rings.x[ring], y[point] - rings.y[ring]
            if _hits(across, down, rings.inner[ring], rings.outer[ring]):
                sums[point] += rings.damage[ring]
    return sums
