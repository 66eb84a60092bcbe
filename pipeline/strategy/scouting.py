"""What has gone unseen and for how long; where to look next; and where a hidden enemy may be."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.arguments import typed
from pipeline.influence.field import Layer
from pipeline.influence.tiling import build_tiling, tile_length
from pipeline.map.map import Map
from pipeline.model import checks
from pipeline.model.frame import Point, PointLike, as_points
from pipeline.strategy.footprints import box_sums
from pipeline.strategy.places import (
    Place,
    best_places,
    one_point,
    position,
    straight_distances,
)
from pipeline.strategy.sight import SIGHT, viewshed

#: A place this many ranges of sight away is worth half as much to look at.
NEAR = 4
#: An enemy is this likely to have stayed put, against 1 more for having run all the time.
STAYED = 0.25


class Scouting:
    """One player's memory of when each tile was last seen. Time is in any unit, and never falls."""

    @typed
    def __init__(self, m: Map) -> None:
        self.map, self.tiling = m, build_tiling(m.state)
        self.last_seen = np.full(len(self.tiling), -np.inf)

    def look(self, positions: ArrayLike, time: float, sight: ArrayLike | None = None) -> None:
        """Note what ground units see, by line of sight, within one range or a range each."""
        m, cells = self.map, self.map.frame.cells(as_points(positions))
        sight = SIGHT * tile_length(m) if sight is None else sight
        radii = checks.each("sight", sight, len(cells), 0) / m.frame.cell_size
        self._note(viewshed(m.state, cells, radii), time)

    def see(self, visible: ArrayLike, time: float) -> None:
        """Note the game's own grid of the cells that are visible now."""
        self._note(checks.grid("visible", visible, self.map.frame, 0, 1) > 0, time)

    def unseen(self, time: float) -> Layer:
        """Return the time since each place was seen; infinite if it never was."""
        return Layer(self.tiling, (checks.number("time", time) - self.last_seen).clip(0))

    def fog(self, time: float, half_life: float) -> NDArray[np.float64]:
        """Return a grid for `Map.influence`: what was seen fades by half in each `half_life`."""
        half_life = checks.positive("half_life", half_life)
        return Layer(self.tiling, 1 - 0.5 ** (self.unseen(time).values / half_life)).grid

    def next_look(self, scout: PointLike, time: float) -> Point | None:
        """Return the place, within the scout's reach, that shows most of the longest unseen.

        A place counts for less the farther it is. None if all within reach is in sight now.
        """
        tiling = self.tiling
        distance = tiling.distances(one_point(scout)) / (SIGHT * tile_length(self.map))
        age = np.where(distance < np.inf, self.unseen(time).on(tiling), 0)
        # What was never seen counts as twice as old as the oldest that was.
        oldest = age.max(initial=0, where=age < np.inf)
        age[np.isinf(age)] = 2 * oldest if oldest else 1
        scores = age * self._around(age) / (NEAR + distance)
        return position(tiling, scores.argmax()) if scores.any() else None

    def _around(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the sum of the values in a square round each ground node."""
        nodes, reach = self.tiling.nodes, SIGHT * 2 // 3
        x, y = nodes.x[: len(values)].astype(np.intp), nodes.y[: len(values)].astype(np.intp)
        _, rows, columns = nodes.first.shape
        tiles = np.bincount(y * columns + x, values, rows * columns).reshape(rows, columns)
        return box_sums(np.pad(tiles, reach), 2 * reach + 1, 2 * reach + 1)[y, x]

    def _note(self, seen: NDArray[np.bool_], time: float) -> None:
        nodes = self.tiling.node_of[seen]
        self.last_seen[nodes] = np.maximum(self.last_seen[nodes], checks.number("time", time))


class Hunt(NamedTuple):
    #: The chance that the enemy is on each tile. It is all 0 if every such tile is in sight.
    chance: Layer
    #: Where to search, in order.
    places: list[Place]


@typed
def hunt(
    m: Map,
    last_position: PointLike,
    heading: float | None,
    speed: float,
    elapsed: float,
    *,
    scouting: Scouting | None = None,
    time: float | None = None,
    count: int = 3,
) -> Hunt:
    """Return where an enemy may be, `elapsed` after it was lost from sight.

    It is no farther over ground than its speed allows, and most likely kept going, towards
    `heading` in radians. With `scouting`, a tile is the less likely the later it was seen; `time`
    is now, by default that of the latest look.
    """
    tiling = build_tiling(m.state)
    speed, elapsed = checks.number("speed", speed, 0), checks.number("elapsed", elapsed, 0)
    start = tiling.nodes_near(one_point(last_position))[0]
    distance = tiling.lengths(tiling.steps([start]))
    nodes = np.flatnonzero(distance <= speed * elapsed)
    weight = STAYED + distance[nodes] / max(speed * elapsed, tiling.size)
    if heading is not None:
        angle = checks.number("heading", heading)
        offsets = tiling.centres[nodes] - tiling.centres[start]
        away = np.maximum(straight_distances(tiling, start, nodes), tiling.size)
        ahead = offsets @ (math.cos(angle), math.sin(angle)) / away  # from -1 behind to 1 ahead
        weight *= np.exp(2 * ahead)
    if scouting is not None and scouting.last_seen.max() > -np.inf:
        now = scouting.last_seen.max() if time is None else time
        age = scouting.unseen(now).on(tiling)
        weight *= (age[nodes] / max(elapsed, 1 / checks.HUGE)).clip(0, 1)
    chance = np.zeros(len(tiling))
    chance[nodes] = weight / (weight.sum() or 1)
    return Hunt(Layer(tiling, chance), best_places(tiling, chance, count, SIGHT * tile_length(m)))
