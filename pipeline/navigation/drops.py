"""Where a transport can lift ground units round a defended chokepoint."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.grid.clearance import OPEN, room_for
from pipeline.grid.flood import flood
from pipeline.model import checks
from pipeline.model.features import Chokepoint
from pipeline.model.frame import Frame, Point
from pipeline.navigation.navigator import Navigator, Path

#: In ranking, a cell of walking to or from the lift counts as this much flight.
WALK_WEIGHT = 0.125
#: A lift is pointless unless the walk round by another entrance is this many times as long.
LEAST_SAVING = 2


class Drop(NamedTuple):
    pickup: Point
    drop: Point
    #: From one to the other, out of the defenders' reach.
    flight: Path
    #: The ground distance between them, through the chokepoint if that is open.
    walk: float


def drop_points(
    navigator: Navigator,
    chokepoint: Chokepoint,
    reach: float,
    into: int | None = None,
    count: int = 3,
) -> list[Drop]:
    """Return up to `count` lifts, best first, that stay `reach` from the chokepoint's line.

    They end on the side of the region `into`, by default the chokepoint's second.
    """
    frame, cells = navigator.frame, navigator.in_cells("reach", reach)
    if into not in (None, *chokepoint.regions):
        first, second = chokepoint.regions
        raise TerrainError(f"chokepoint {chokepoint.id} joins regions {first} and {second} only")
    count = checks.whole("count", count)
    line = _line(frame, chokepoint, 0)
    safe = room_for(~line, cells, OPEN) & navigator.airspace
    # The line's ends lie on drawn outlines, which may stand a little off the blocked cells.
    closed = _line(frame, chokepoint, 1.5)
    spacing = cells + navigator.ground.reach
    ahead, walk = _sides(navigator, chokepoint, line, closed, 5 * spacing)
    usable = np.isfinite(walk) & navigator.passable & safe
    landing = ahead != (into == chokepoint.regions[0])
    pairs = _lifts(usable & ~landing, usable & landing, walk, safe, spacing)
    others = navigator.passable & ~closed
    cost, drops = np.where(safe, 1.0, np.inf), []
    for start, end, _ in islice((pair for pair in pairs if _saves(others, *pair)), count):
        pickup, drop = map(Point._make, frame.centres([start, end]).tolist())
        flight = navigator.air_path(pickup, drop, cost, smooth=True)
        assert flight is not None  # the flood came this way
        drops.append(Drop(pickup, drop, flight, navigator.distance(pickup, drop)))
    return drops


def _line(frame: Frame, chokepoint: Chokepoint, overhang: float) -> NDArray[np.bool_]:
    """Return the cells under a chokepoint's line, lengthened at each end by `overhang` cells."""
    start, end = frame.to_grid(chokepoint.ends)
    length = math.dist(start, end)
    extra = (end - start) * overhang / (length or 1)
    points = np.linspace(start - extra, end + extra, math.ceil(2 * (length + 2 * overhang)) + 2)
    column, row = points.clip(0, (frame.columns - 1, frame.rows - 1)).astype(np.intp).T
    line = np.zeros((frame.rows, frame.columns), np.bool_)
    line[row, column] = True
    return line


def _sides(
    navigator: Navigator,
    chokepoint: Chokepoint,
    line: NDArray[np.bool_],
    closed: NDArray[np.bool_],
    limit: float,
) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Return which cells lie on the second region's side, and their walk from the chokepoint.

    It floods bare ground, so that rocks on the line hide neither side.
    """
    bare = navigator.terrain.walkable
    beside = flood(bare, np.flatnonzero(line & bare), limit=1).owner >= 0
    seeds = np.flatnonzero(beside & ~closed)
    start, end = np.array(chokepoint.ends)
    normal = (end - start)[::-1] * (1, -1)
    facing = normal @ chokepoint.direction
    is_ahead = (navigator.frame.centres(seeds) - start) @ normal * facing > 0
    walk, owner = flood(bare & ~closed, seeds, limit=limit)
    return np.append(is_ahead, False)[owner], walk


def _lifts(
    pickups: NDArray[np.bool_],
    landings: NDArray[np.bool_],
    walk: NDArray[np.float64],
    safe: NDArray[np.bool_],
    spacing: float,
) -> Iterator[tuple[int, int, float]]:
    """Yield (pickup, landing, flight), the least effort first, with landings `spacing` apart."""
    starts, ends = np.flatnonzero(pickups), np.flatnonzero(landings)
    effort = walk.ravel() * WALK_WEIGHT
    total, owner = (grid.ravel() for grid in flood(safe, starts, effort[starts]))
    ends = ends[owner[ends] >= 0]
    ends = ends[np.argsort(total[ends] + effort[ends], kind="stable")]
    while ends.size:
        start = starts[owner[ends[0]]]
        yield int(start), int(ends[0]), float(total[ends[0]] - effort[start])
        row, column = np.divmod(ends, safe.shape[1])
        ends = ends[np.hypot(row - row[0], column - column[0]) > spacing]


def _saves(ground: NDArray[np.bool_], start: int, end: int, flight: float) -> bool:
    return flood(ground, [start], limit=LEAST_SAVING * flight).owner.item(end) < 0
