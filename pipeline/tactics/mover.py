"""Where units of one kind go next. All that have the same goal share one search."""

import math
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.arguments import typed
from pipeline.errors import TerrainError
from pipeline.grid.jit import kernel
from pipeline.grid.masks import grown
from pipeline.grid.moves import legal_moves
from pipeline.map.map import Map
from pipeline.model import checks
from pipeline.model.frame import Point, PointLike, as_points, is_many
from pipeline.navigation.lines import measure
from pipeline.navigation.navigator import Path
from pipeline.navigation.weighted import search, trace
from pipeline.state import State
from pipeline.tactics.danger import Danger, one_or_many
from pipeline.tactics.leaps import Jump, Pairs, cliff_jumps, lengthened, to_leaps

#: How far ahead a waypoint is by default, in build tiles.
AHEAD = 6.0
#: Going through a link counts as a walk of this many build tiles, by default.
LINK_LENGTH = 4.0
#: Every two ends of a network are a pair, so their number is limited.
MOST_ENDS = 32


class Waypoint(NamedTuple):
    position: Point
    #: If the way goes through a link from there: the end to enter, and the end to leave by.
    link: tuple[Point, Point] | None = None


class Mover:
    """Units of one kind, on a map in one state.

    They fly; or they walk with a `radius`, and may `jump` cliffs and use `links`. Each of those is
    a network: a list of points, any of which leads to any other for a walk of `link_length`.
    Where a method takes one position it gives one answer, and for an array it gives a list.
    """

    @typed
    def __init__(
        self,
        m: Map | State,
        radius: float = 0,
        *,
        flying: bool = False,
        jump: Jump | bool = False,
        links: Sequence[ArrayLike] = (),
        link_length: float | None = None,
    ) -> None:
        self._navigator, self.frame, self._tile = (
            m.navigator,
            m.terrain.frame,
            m.terrain.profile.tile,
        )
        self.radius, self.flying = checks.number("radius", radius, 0), bool(flying)
        if flying and (jump or len(links)):
            raise TerrainError("a unit that flies neither jumps nor uses links")
        self._free = self._navigator.airspace if flying else self._navigator.walkway(radius)
        self._moves = legal_moves(self._free)
        #: For each two cells that a link joins, the ends that they are beside.
        self._links: dict[tuple[int, int], tuple[Point, Point]] = {}
        length = checks.length("link_length", link_length, self.frame, LINK_LENGTH * self._tile)
        pairs = [self._network(network, length) for network in checks.listed("links", links)]
        if jump:
            width, height = jump if isinstance(jump, Jump) else Jump()
            jump = Jump(checks.number("width", width, 0), checks.number("height", height, 0))
            back = math.ceil(min(self.radius / self.frame.cell_size, self.frame.rows))
            ground = self._navigator.passable
            pairs.append(lengthened(cliff_jumps(m.terrain, jump), self._free, ground, back))
        self._leaps = to_leaps(pairs, self._free, bool(self._links))

    @typed
    def next_waypoint(
        self,
        position: Any,
        goal: Any,
        danger: Danger | None = None,
        weight: float = 1,
        ahead: float | None = None,
    ) -> Any:
        """Return the `Waypoint` on the cheapest way to one goal, or to a goal each; None if none.

        It is up to `ahead` along the way, as far as a straight line is clear and costs no more.
        """
        points, goals = one_or_many(position), one_or_many(goal)
        if len(goals) not in (1, len(points)):
            raise TerrainError(f"cannot pair {len(points)} positions with {len(goals)} goals")
        cost, starts = self._cost(danger, weight), self._starts(points)
        reach = checks.length("ahead", ahead, self.frame, AHEAD * self._tile)
        goals = np.broadcast_to(goals, points.shape)
        goal_cells = self.frame.cells(goals)
        stops, after = np.full((2, len(points)), -1)
        for cell in np.unique(goal_cells[starts >= 0]).tolist():
            units = np.flatnonzero((goal_cells == cell) & (starts >= 0))
            onward = self._search(cost, self._goal_cells(cell), starts[units])
            stops[units], after[units] = _stops(onward, starts[units], self._free, cost, reach)
        links = [self._links.get(pair) for pair in zip(stops.tolist(), after.tolist(), strict=True)]
        # A unit on the brink is sent to where it lands.
        jumps = (stops == starts) & np.array([link is None for link in links], np.bool_)
        stops[jumps] = after[jumps]
        places = np.where((stops == goal_cells)[:, None], goals, self.frame.centres(stops))
        found = [
            Waypoint(Point(*place), link) if stop >= 0 else None
            for place, link, stop in zip(places.tolist(), links, stops.tolist(), strict=True)
        ]
        return found if is_many(position) else found[0]

    @typed
    def nearest_safe(self, position: Any, danger: Danger, tolerance: float = 0) -> Any:
        """Return the safe `Point` that is the shortest way off, which may be its own; or None."""
        points = one_or_many(position)
        is_safe = self._checked(danger).is_safe(points, self.flying, tolerance)
        starts, places = self._starts(points), points.copy()
        units = np.flatnonzero(~is_safe & (starts >= 0))
        if len(units):
            # A way to safety ends on its first safe cell, so only the edge of danger is a goal.
            unsafe = danger.grid(self.flying) > tolerance
            may_end = grown(unsafe).ravel()
            may_end[starts[units]] = may_end[self._leaps.target] = True
            goals = np.flatnonzero(may_end & (self._free & ~unsafe).ravel())
            onward = self._search(self._cost(None, 0), goals, starts[units])
            ends = _ends(onward, starts[units])
            places[units], is_safe[units] = self.frame.centres(ends), ends >= 0
        found = [Point(*p) if ok else None for p, ok in zip(places.tolist(), is_safe, strict=True)]
        return found if is_many(position) else found[0]

    @typed
    def path(
        self, a: PointLike, b: PointLike, danger: Danger | None = None, weight: float = 1
    ) -> Path | None:
        """Return the whole of the cheapest way, cell by cell. A jump or a link is one step."""
        ends, cost = one_or_many([a, b]), self._cost(danger, weight)
        starts, goal = self._starts(ends[:1]), self.frame.cells(ends[1:]).item()
        if starts[0] < 0:
            return None
        way = trace(self._search(cost, self._goal_cells(goal), starts), starts.item())
        if not len(way):
            return None
        points, leaps = self.frame.centres(way), self._leaps
        steps = np.hypot(*np.diff(points, axis=0).T)
        for index, (here, there) in enumerate(pairwise(way.tolist())):
            if (here, there) in self._links:
                own = slice(leaps.first[here], leaps.first[here + 1])
                length = leaps.length[own][leaps.target[own] == there].min()
                steps[index] = length * self.frame.cell_size
        means = (cost.take(way[1:]) + cost.take(way[:-1])) / 2
        return Path(points, float(steps.sum()), float(steps @ means))

    def _search(
        self, cost: NDArray[np.float64], goals: NDArray[np.int64], starts: NDArray[np.int64]
    ) -> NDArray[np.int32]:
        _, onward = search(self._moves, self._leaps, cost.ravel(), 1.0, goals, starts, np.inf)
        return onward

    def _checked(self, danger: Danger) -> Danger:
        if not isinstance(danger, Danger) or danger.frame != self.frame:
            raise TerrainError(f"danger must be a Danger of this map, not {danger!r:.60}")
        return danger

    def _cost(self, danger: Danger | None, weight: float) -> NDArray[np.float64]:
        if danger is None:
            return np.ones(self._free.shape)
        return self._checked(danger).cost(self.flying, weight)

    def _exits(self, points: NDArray[np.float64]) -> NDArray[np.int64]:
        """Return, for each point, a row of the free cells that stand for it, the nearest first."""
        if not self.flying:
            return np.asarray(self._navigator.exit_cells(points, self.radius))
        rows, columns = self._navigator.playable
        row, column = np.divmod(self.frame.cells(points), self.frame.columns)
        row = row.clip(rows.start, rows.stop - 1)
        return (row * self.frame.columns + column.clip(columns.start, columns.stop - 1))[:, None]

    def _starts(self, points: NDArray[np.float64]) -> NDArray[np.int64]:
        return self._exits(points)[:, 0].copy()

    def _goal_cells(self, cell: int) -> NDArray[np.int64]:
        if self._free.item(cell):
            return np.array([cell])
        cells = self._exits(self.frame.centres([cell]))
        return cells[cells >= 0]

    def _network(self, network: ArrayLike, length: float) -> Pairs:
        """Note a network's links, between each side of each two ends, and return them."""
        points = as_points(network)
        if len(points) > MOST_ENDS:
            raise TerrainError(f"a network has {len(points)} ends; the limit is {MOST_ENDS}")
        ends = [
            (Point(*point), cell)
            for point, cells in zip(points.tolist(), self._exits(points).tolist(), strict=True)
            for cell in sorted(set(cells) - {-1})
        ]
        joined = []
        for (one, cell), (other, other_cell) in combinations(ends, 2):
            (row, column), (y, x) = (divmod(c, self.frame.columns) for c in (cell, other_cell))
            if one != other and max(abs(row - y), abs(column - x)) > 1:
                self._links[cell, other_cell] = one, other
                self._links[other_cell, cell] = other, one
                joined.append((cell, other_cell))
        cells = np.array(joined, np.int64).reshape(-1, 2)
        return Pairs(cells[:, 0], cells[:, 1], np.full(len(cells), length))


@kernel
def _stops(
    onward: NDArray[np.int32],
    starts: NDArray[np.int64],
    free: NDArray[np.bool_],
    cost: NDArray[np.float64],
    reach: float,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return each start's waypoint and the cell after it on the way; -1 where there is no way.

    A waypoint is never past a leap. It is at least the next cell, unless that is a leap away.
    """
    stops, after = np.full(len(starts), -1), np.full(len(starts), -1)
    line = np.empty(2, np.int64)
    for unit, start in enumerate(starts):
        if onward[start] < 0:
            continue
        here, stop, walked, spent = start, start, 0.0, 0.0
        while onward[here] != here and (walked < reach or here == start):
            line[0], line[1] = here, onward[here]
            length, price = measure(line, free, cost)
            if length > 1.5:
                break
            here, walked, spent = onward[here], walked + length, spent + price
            line[0] = start
            if stop == start or measure(line, free, cost)[1] <= spent * (1 + 1e-9):
                stop = here
        stops[unit], after[unit] = stop, onward[stop]
    return stops, after


@kernel
def _ends(onward: NDArray[np.int32], starts: NDArray[np.int64]) -> NDArray[np.int64]:
    ends = starts.copy()
    for unit in range(len(ends)):
        while ends[unit] >= 0 and onward[ends[unit]] != ends[unit]:
            ends[unit] = onward[ends[unit]]
    return ends
