"""The influence field of two sides, and the layers that follow from it."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.influence.spread import Units, spread
from pipeline.influence.tiling import Tiling, tile_length, tiling_of
from pipeline.model import checks
from pipeline.model.frame import as_points, is_many
from pipeline.state import State

#: The default half distance, in build tiles.
HALF_DISTANCE = 6
#: Ground is no man's land where the sides differ by less than this share of a middling unit.
FAINT = 1 / 32


def influence(
    state: State,
    positions: ArrayLike,
    strengths: ArrayLike,
    half_distance: float | None = None,
    *,
    ranges: ArrayLike = 0,
    facings: ArrayLike = math.nan,
    behind: float = 0.5,
    flying: ArrayLike = False,
    cost: ArrayLike | None = None,
    fog: ArrayLike | None = None,
    tile_size: float | None = None,
) -> Field:
    """Return the field of units whose strengths are positive for friends and negative for enemies.

    A unit's influence is its strength within its range, and beyond that halves with each
    `half_distance` over ground, or in a straight line if it is `flying`. With a facing, in
    radians, it falls to the share `behind` at its back. Each of these is one value, or one a unit.

    `cost` multiplies each cell's length; infinity or a mask closes it. `fog` is the share of an
    enemy's strength that each cell hides, from 0 to 1. Lengths are in map units.
    """
    frame = state.terrain.frame
    points = as_points(positions).copy()
    cells, count = frame.cells(points), len(points)
    signed = checks.each("strengths", strengths, count)
    if half_distance is None:
        half_distance = HALF_DISTANCE * tile_length(state)
    half_distance = checks.positive("half_distance", half_distance)
    behind = checks.number("behind", behind, 0, 1)
    costs = None if cost is None else checks.grid("cost", cost, frame, 0.001, math.inf, math.inf)
    if fog is not None:
        signed *= 1 - (signed < 0) * checks.grid("fog", fog, frame, 0, 1).take(cells)
    tiling = tiling_of(state, tile_size)
    if costs is not None and (closed := np.isinf(costs) & state.passable).any():
        tiling = Tiling(state.terrain, state.passable & ~closed, tiling.side)
    units = Units(
        points,
        signed,
        checks.each("ranges", ranges, count, 0),
        checks.each("facings", facings, count, may_be_nan=True),
        checks.each("flying", flying, count, 0) > 0,
        cells,
        *tiling.stand(cells),
    )
    return Field(
        state, tiling, units, half_distance, spread(tiling, units, half_distance, behind, costs)
    )


class Layer:
    """A value for every cell of a map, held once for each node of a tiling."""

    def __init__(self, tiling: Tiling, values: NDArray[Any]) -> None:
        self.tiling, self.values = tiling, values

    @cached_property
    def grid(self) -> NDArray[Any]:
        """The values by `[row, column]`, in the map's own shape at any tile size."""
        return self.values.take(self.tiling.node_of)

    def on(self, tiling: Tiling) -> NDArray[Any]:
        """Return the values on the ground nodes of any tiling of the same map."""
        if tiling is self.tiling:
            return self.values[: tiling.walkable]
        return self.values.take(self.tiling.node_of.take(tiling.cells[: tiling.walkable]))

    def at(self, point: Any) -> Any:
        """Return the value at one `(x, y)` point, or an array of those at an array of points."""
        frame, node_of = self.tiling.frame, self.tiling.node_of
        if is_many(point):
            return self.values[node_of.take(frame.cells(point))]
        return self.values.item(node_of.item(frame.cell(point)))


class Field(Layer):
    """The sum of both sides' influence: positive where friends are the stronger."""

    def __init__(
        self, state: State, tiling: Tiling, units: Units, half_distance: float, own: NDArray[Any]
    ) -> None:
        super().__init__(tiling, own[0] - own[1])
        self.state, self.units, self.half_distance = state, units, half_distance
        #: Each side's own influence. Both are positive.
        self.friends, self.enemies = Layer(tiling, own[0]), Layer(tiling, own[1])

    @cached_property
    def tension(self) -> Layer:
        """The sum of both sides' own influence: high wherever there are forces."""
        return Layer(self.tiling, self.friends.values + self.enemies.values)

    @cached_property
    def gradient(self) -> Layer:
        """The steepest change of the field, for each map unit, towards a tile next over ground."""
        tiling, links = self.tiling, self.tiling.links
        change = np.abs(self.values[links.target] - self.values[tiling.origins])
        steepest = np.zeros_like(self.values)
        np.maximum.at(steepest, tiling.origins, np.float32(change / tiling.lengths(links.step)))
        return Layer(tiling, steepest)

    @cached_property
    def frontier(self) -> Layer:
        """True on ground where the field changes sign: on both sides, or on the zero between."""
        origins, targets = self.tiling.origins, self.tiling.links.target
        rises, falls = np.zeros((2, len(self.values)), np.bool_)
        sign = np.sign(self.values).astype(np.int8)
        here, there = sign[origins], sign[targets]
        rises[origins[(there > 0) & (here <= 0)]] = falls[origins[(there < 0) & (here >= 0)]] = True
        return Layer(self.tiling, (rises | (sign > 0)) & (falls | (sign < 0)))

    @cached_property
    def faint(self) -> float:
        """The influence below which a side does not hold the ground."""
        strengths = np.sort(np.abs(self.units.strengths[self.units.strengths != 0]))
        return FAINT * (float(strengths[len(strengths) // 2]) if strengths.size else 1)

    @cached_property
    def no_mans_land(self) -> Layer:
        """True on ground that neither side holds: both are far away, or they cancel out."""
        is_faint = np.abs(self.values) < self.faint
        is_faint[self.tiling.walkable :] = False
        return Layer(self.tiling, is_faint)

    def cost(self, weight: float = 1) -> NDArray[np.float32]:
        """Return a cost grid for `Map.path`: 1, plus `weight` times the enemies' own influence."""
        return 1 + np.float32(checks.number("weight", weight, 0)) * self.enemies.grid

    def __repr__(self) -> str:
        friends, enemies = (self.units.strengths > 0).sum(), (self.units.strengths < 0).sum()
        return f"<Field of {friends} friends and {enemies} enemies>"
