"""Which chokepoints matter, and the lecture's own way of finding them."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, combinations
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.grid.components import label_components
from pipeline.grid.flood import flood
from pipeline.influence.tiling import build_tiling
from pipeline.map.map import Map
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


def rank_chokepoints(m: Map) -> list[Ranked]:
    """Return every chokepoint, the most important first.

    Routes are the shortest between each two bases; on a map with fewer than three, between each
    two of the largest regions.
    """
    ends = [base.position for base in sorted(m.bases, key=lambda base: not base.is_start)]
    if len(ends) < 3:
        ends += [region.center for region in sorted(m.regions, key=lambda region: -region.area)]
    routes = [way for a, b in combinations(ends[:ENDS], 2) if (way := m.route(a, b)) is not None]
    crossings = Counter(number for way in routes for number in {c.id for c in way})
    whole = sum(region.area for region in m.regions)
    ranked = []
    guarded = _guarded(m)
    for chokepoint in m.chokepoints:
        behind = guarded.get(chokepoint.id, ())
        area = float(sum(m.regions[number - 1].area for number in behind))
        bases = tuple(sorted(base for number in behind for base in m.regions[number - 1].bases))
        share = crossings[chokepoint.id] / max(len(routes), 1)
        score = share + area / whole + len(bases) / max(len(m.bases), 1)
        ranked.append(Ranked(chokepoint, share, behind, area, bases, score))
    return sorted(ranked, key=lambda entry: -entry.score)


def _guarded(m: Map) -> dict[int, tuple[int, ...]]:
    """Return, for each chokepoint that is the only way, the regions on its smaller side.

    These are Tarjan's bridges: a depth-first search comes back over one if nothing that it found
    since has a way to an earlier region.
    """
    guarded: dict[int, tuple[int, ...]] = {}
    rank: dict[int, int] = {}
    for root in (region for region in m.regions if region.id not in rank):
        order, low, bridges = [root.id], [0], []
        rank[root.id], stack = 0, [(root.id, 0, iter(root.chokepoints))]
        while stack:
            region, came_by, exits = stack[-1]
            here, number = rank[region], next(exits, None)
            if number is None:
                stack.pop()
                if stack:
                    low[rank[stack[-1][0]]] = min(low[rank[stack[-1][0]]], low[here])
                    bridges += [(came_by, here, len(order))] * (low[here] == here)
            elif number != came_by and not m.chokepoints[number - 1].blocked:
                other = sum(m.chokepoints[number - 1].regions) - region
                if other not in rank:
                    rank[other] = len(order)
                    low.append(len(order))
                    order.append(other)
                    stack.append((other, number, iter(m.regions[other - 1].chokepoints)))
                low[here] = min(low[here], rank[other])
        sums = [0, *accumulate(m.regions[number - 1].area for number in order)]
        for number, first, end in bridges:
            is_smaller = 2 * (sums[end] - sums[first]) <= sums[-1]
            guarded[number] = tuple(
                sorted(order[first:end] if is_smaller else order[:first] + order[end:])
            )
    return guarded


def find_passes(m: Map, areas: Sequence[shapely.Polygon] | None = None) -> list[Pass]:
    """Find chokepoints from the influence of areas, as the lecture does; the narrowest first.

    Each area's influence spreads over ground. A pass is a stretch of the frontier between two
    areas that is all a worse position than the best in either. By default the areas are the open
    patches of the map, so this is independent of `m.chokepoints`.
    """
    tiling, passable = build_tiling(m.state), m.state.passable
    passability = desirability(m).passability.grid
    area_of = _open_patches(m) if areas is None else _inside(m, areas)
    seeds = np.flatnonzero(area_of * passable)
    if not len(seeds):
        return []
    best = np.zeros(area_of.max() + 1)
    np.maximum.at(best, area_of.take(seeds), passability.take(seeds))
    # Equal areas have equal influence at equal distances, so the nearest is the strongest.
    owner = np.append(area_of.take(seeds), 0)[flood(passable, seeds).owner]
    rival = np.zeros_like(owner)
    for here, there in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        meets = (owner[here] != owner[there]) & passable[here] & passable[there]
        rival[here][meets] = owner[there][meets]
    stretch, _ = label_components(rival > 0, diagonal=True)
    cells = np.flatnonzero(stretch)
    cells = cells[np.argsort(-passability.take(cells), kind="stable")]
    passes = []
    for cell in cells[np.unique(stretch.take(cells), return_index=True)[1]].tolist():
        one, other = sorted((owner.item(cell), rival.item(cell)))
        if passability.item(cell) <= NARROW * min(best[one], best[other]):
            place = position(tiling, tiling.node_of.item(cell))
            passes.append(Pass(place, (one - 1, other - 1), passability.item(cell)))
    return sorted(passes, key=lambda found: found.passability)


def _open_patches(m: Map) -> NDArray[np.int32]:
    """Number the patches with room for two town halls side by side, or the map's widest."""
    least = min(m.terrain.profile.hall_height * m.frame.cell_size, float(0.75 * m.clearance.max()))
    return label_components(m.clearance > least, diagonal=True)[0]


def _inside(m: Map, areas: Sequence[shapely.Polygon]) -> NDArray[np.int32]:
    tiling = build_tiling(m.state)
    numbers = np.zeros(len(tiling), np.int32)
    for number, hull in enumerate(areas, 1):
        if not isinstance(hull, shapely.Polygon):
            raise TerrainError(f"an area is a polygon, such as a hull, not {hull!r:.60}")
        numbers[shapely.contains_xy(hull, tiling.centres)] = number
    return numbers[tiling.node_of]
