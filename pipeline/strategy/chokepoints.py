"""Which chokepoints matter, and the lecture's own way of finding them."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, combinations
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from pipeline.arguments import typed
from pipeline.errors import TerrainError
from pipeline.grid.components import label_components
from pipeline.grid.flood import flood
from pipeline.influence.tiling import build_tiling
from pipeline.map.map import Map
from pipeline.model import checks
from pipeline.model.features import Chokepoint
from pipeline.model.frame import Point
from pipeline.strategy.desirability import desirability
from pipeline.strategy.places import position

#: Routes run between at most this many bases, or regions.
ENDS = 32
#: A place is a bad defensive position if it has at most this share of its areas' passability.
NARROW = 0.85


class Ranked(NamedTuple):
    chokepoint: Chokepoint
    #: The share of the routes that cross it.
    routes: float
    #: What has no other way in, on its smaller side: regions, their area, and their bases.
    regions: tuple[int, ...]
    area: float
    bases: tuple[int, ...]
    #: The sum of its shares of the routes, of the area and of the bases.
    score: float


class Pass(NamedTuple):
    position: Point
    #: Indices of the two areas that meet here.
    areas: tuple[int, int]
    passability: float


@typed
def rank_chokepoints(m: Map) -> list[Ranked]:
    """Return every chokepoint, the most important first.

    Routes are the shortest between each two bases; on a map with fewer than three, between each
    two of the largest regions.
    """
    ends = [base.position for base in m.bases if base.is_start]
    others = [base.position for base in m.bases if not base.is_start]
    # Bases are numbered from west to east, so a sample of them must be taken from all along.
    count = min(len(others), max(ENDS - len(ends), 0))
    ends += [others[index * len(others) // count] for index in range(count)]
    if len(ends) < 3:
        ends += [region.center for region in sorted(m.regions, key=lambda region: -region.area)]
    routes = [m.route(a, b) for a, b in combinations(ends[:ENDS], 2)]
    ways = [route for route in routes if route is not None]
    crossings = Counter(number for way in ways for number in {c.id for c in way})
    whole = sum(region.area for region in m.regions)
    ranked = []
    guarded = _guarded(m)
    for chokepoint in m.chokepoints:
        behind = guarded.get(chokepoint.id, ())
        area = float(sum(m.regions[number - 1].area for number in behind))
        bases = tuple(sorted(base for number in behind for base in m.regions[number - 1].bases))
        share = crossings[chokepoint.id] / max(len(ways), 1)
        score = share + area / whole + len(bases) / max(len(m.bases), 1)
        ranked.append(Ranked(chokepoint, share, behind, area, bases, score))
    return sorted(ranked, key=lambda entry: -entry.score)


def _guarded(m: Map) -> dict[int, tuple[int, ...]]:
    """Return, for each chokepoint that is the only way, the regions on its smaller side."""
    exits: dict[int, list[tuple[int, int]]] = {region.id: [] for region in m.regions}
    for chokepoint in m.chokepoints:
        if not chokepoint.blocked:
            one, other = chokepoint.regions
            exits[one].append((chokepoint.id, other))
            exits[other].append((chokepoint.id, one))
    guarded: dict[int, tuple[int, ...]] = {}
    visited: set[int] = set()
    for root in exits:
        if root in visited:
            continue
        order, bridges = _bridges(exits, root)
        visited.update(order)
        area_before = [0, *accumulate(m.regions[number - 1].area for number in order)]
        for number, (first, end) in bridges.items():
            if area_before[end] - area_before[first] <= area_before[-1] / 2:
                smaller = order[first:end]
            else:
                smaller = order[:first] + order[end:]
            guarded[number] = tuple(sorted(smaller))
    return guarded


def _bridges(
    exits: dict[int, list[tuple[int, int]]], root: int
) -> tuple[list[int], dict[int, tuple[int, int]]]:
    """Return the regions in depth-first order, and for each bridge the span of those beyond it.

    This is Tarjan's method: the search comes back over a bridge if nothing that it has found since
    has a way to an earlier region. `exits` lists each region's chokepoints and where they lead.
    """
    order, bridges = [root], {}
    rank = {root: 0}  # the place in `order`
    earliest = {root: 0}  # the least rank that a region, or any found beyond it, has a way to
    stack = [(root, 0, iter(exits[root]))]
    while stack:
        region, came_by, untried = stack[-1]
        for chokepoint, other in untried:
            if other not in rank:
                rank[other] = earliest[other] = len(order)
                order.append(other)
                stack.append((other, chokepoint, iter(exits[other])))
                break
            if chokepoint != came_by:
                earliest[region] = min(earliest[region], rank[other])
        else:  # all exits are tried, so go back
            stack.pop()
            if stack:
                parent, _, _ = stack[-1]
                earliest[parent] = min(earliest[parent], earliest[region])
                if earliest[region] == rank[region]:
                    bridges[came_by] = (rank[region], len(order))
    return order, bridges


@typed
def find_passes(m: Map, areas: Sequence[shapely.Polygon] | None = None) -> list[Pass]:
    """Find chokepoints from the influence of areas, as the lecture does; the narrowest first.

    Each area's influence spreads over ground. A pass is a stretch of the frontier between two
    areas that is all a worse position than the best in either. By default the areas are the open
    spaces of the map, so this is independent of `m.chokepoints`.
    """
    tiling, passable = build_tiling(m.state), m.state.passable
    passability = desirability(m).passability.grid
    area_of = _open_spaces(m) if areas is None else _inside(m, areas)
    seeds = np.flatnonzero(area_of * passable)
    if not len(seeds):
        return []
    best = np.zeros(area_of.max() + 1)
    np.maximum.at(best, area_of.take(seeds), passability.take(seeds))
    # Equal areas have equal influence at equal distances, so the nearest is the strongest.
    nearest_seed = flood(passable, seeds).owner
    owner = np.where(nearest_seed >= 0, area_of.take(seeds)[nearest_seed], 0)
    rival = _rivals(owner)
    stretch, _ = label_components(rival > 0, diagonal=True)
    most_open: dict[int, int] = {}
    for cell in sorted(np.flatnonzero(stretch).tolist(), key=passability.item, reverse=True):
        most_open.setdefault(stretch.item(cell), cell)
    passes = []
    for _, cell in sorted(most_open.items()):
        one, other = sorted((owner.item(cell), rival.item(cell)))
        if passability.item(cell) <= NARROW * min(best[one], best[other]):
            place = position(tiling, tiling.node_of.item(cell))
            passes.append(Pass(place, (one - 1, other - 1), passability.item(cell)))
    return sorted(passes, key=lambda found: found.passability)


def _rivals(owner: NDArray[np.int32]) -> NDArray[np.int32]:
    """Return the other area that holds the cell above or to the left of each cell, or 0."""
    padded = np.pad(owner, 1)
    above, left = padded[:-2, 1:-1], padded[1:-1, :-2]
    rival = np.zeros_like(owner)
    for neighbour in (above, left):
        meets = (owner > 0) & (neighbour > 0) & (neighbour != owner)
        rival[meets] = neighbour[meets]
    return rival


def _open_spaces(m: Map) -> NDArray[np.int32]:
    """Number the spaces with room for two town halls side by side, or the map's widest."""
    least = min(m.terrain.profile.hall_height * m.frame.cell_size, float(0.75 * m.clearance.max()))
    return label_components(m.clearance > least, diagonal=True)[0]


def _inside(m: Map, areas: Sequence[shapely.Polygon]) -> NDArray[np.int32]:
    tiling = build_tiling(m.state)
    numbers = np.zeros(len(tiling), np.int32)
    for number, hull in enumerate(checks.listed("areas", areas), 1):
        if not isinstance(hull, shapely.Polygon):
            raise TerrainError(f"an area is a polygon, such as a hull, not {hull!r:.60}")
        numbers[shapely.contains_xy(hull, tiling.centres)] = number
    return numbers[tiling.node_of]
