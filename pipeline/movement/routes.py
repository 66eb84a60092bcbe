"""The chokepoints on a path, and several routes to one goal through different ones."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.arguments import typed
from pipeline.model.checks import number
from pipeline.model.features import Chokepoint
from pipeline.model.frame import PointLike
from pipeline.navigation.navigator import Path

if TYPE_CHECKING:
    from pipeline.map.map import Map


class Crossing(NamedTuple):
    chokepoint: Chokepoint
    #: The distance along the path, in map units.
    along: float
    #: Whether it goes from the chokepoint's first region into its second.
    is_forward: bool


class Route(NamedTuple):
    path: Path
    #: The ids of the chokepoints on it, in order.
    chokepoints: tuple[int, ...]


def crossings(m: Map, points: NDArray[np.float64]) -> list[Crossing]:
    """Return where a line through these points crosses chokepoints, in order."""
    if len(points) < 2 or not m.has_regions:
        return []
    first, last = np.reshape([c.ends for c in m.chokepoints], (-1, 2, 2, 1)).transpose(1, 2, 0, 3)
    steps, spans, offsets = np.diff(points, axis=0).T, last - first, first - points[:-1].T[:, None]
    # By chokepoint and step: the share of each at which their lines meet.
    with np.errstate(divide="ignore", invalid="ignore"):
        turn = steps[0] * spans[1] - steps[1] * spans[0]
        of_step = (offsets[0] * spans[1] - offsets[1] * spans[0]) / turn
        of_line = (offsets[0] * steps[1] - offsets[1] * steps[0]) / turn
    meets = (np.abs(of_step - 0.5) <= 0.5 + 1e-9) & (np.abs(of_line - 0.5) <= 0.5 + 1e-9)
    lengths, found = np.append(0, np.hypot(*steps).cumsum()), []
    for index in np.flatnonzero(meets.any(axis=1)):
        chokepoint, step = m.chokepoints[index], meets[index].argmax()
        along = float(np.interp(of_step[index, step], (0, 1), lengths[step : step + 2]))
        near = along - m.frame.cell_size, along + m.frame.cell_size
        before, after = np.transpose([np.interp(near, lengths, axis) for axis in points.T])
        found.append(Crossing(chokepoint, along, np.dot(after - before, chokepoint.direction) > 0))
    return sorted(found, key=lambda crossing: crossing.along)


@typed
def distinct_routes(
    m: Map, a: PointLike, b: PointLike, count: int = 2, radius: float = 0, detour: float = 1.6
) -> list[Route]:
    """Return up to `count` routes through different chokepoints, the shortest first.

    None is more than `detour` times as long as the shortest. Each search pays a toll at the
    chokepoints already used, so it shares only those that there is no good way round.
    """
    count, detour = int(number("count", count, 1)), number("detour", detour, 1)
    shortest = m.navigator.path(a, b, radius, smooth=True)
    if shortest is None:
        return []
    routes = [_route(m, shortest)]
    toll = (detour - 1) * shortest.length / m.frame.cell_size
    while len(routes) < count and toll >= 1:
        cost = np.ones(m.terrain.walkable.shape)
        for used in (m.chokepoints[n - 1] for route in routes for n in route.chokepoints):
            cost.ravel()[_cells(m, used)] += toll
        path = m.navigator.path(a, b, radius, cost, smooth=True)
        assert path is not None
        route = _route(m, Path(path.points, path.length, path.length))
        if any(set(route.chokepoints) >= set(known.chokepoints) for known in routes):
            break
        if path.length > detour * shortest.length:
            toll /= 2  # it went round them all; a lower toll may go round some
        else:
            routes.append(route)
    return sorted(routes, key=lambda route: route.path.length)


def shares(m: Map, routes: list[Route]) -> NDArray[np.float64]:
    """Return the part of a group for each route: more for a wide one, and for a short one."""
    common = set.intersection(*(set(route.chokepoints) for route in routes))
    widths = np.array(
        [
            min((m.chokepoints[n - 1].open_width for n in set(r.chokepoints) - common), default=0)
            for r in routes
        ]
    )
    widths = np.where(widths > 0, widths, widths.max() or 1)
    flows = widths / [route.path.length or 1 for route in routes]
    return flows / flows.sum()


def _route(m: Map, path: Path) -> Route:
    return Route(path, tuple(crossing.chokepoint.id for crossing in crossings(m, path.points)))


def _cells(m: Map, chokepoint: Chokepoint) -> NDArray[np.intp]:
    """Return the cells under a chokepoint's line, thick enough that no diagonal step skips it."""
    frame = m.frame
    ends = frame.to_grid(chokepoint.ends)
    line = np.linspace(ends[0], ends[-1], math.ceil(2 * chokepoint.width / frame.cell_size) + 1)
    around = line[:, None] + [(-0.4, -0.4), (-0.4, 0.4), (0.4, -0.4), (0.4, 0.4)]
    column, row = np.clip(around, 0, (frame.columns - 1, frame.rows - 1)).astype(np.intp).T
    return np.unique(row * frame.columns + column)
