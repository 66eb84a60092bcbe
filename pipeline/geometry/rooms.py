"""Tell the necks that part two rooms from the ripples of a jagged wall."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.geometry.prune import TIE
from pipeline.geometry.voronoi import Voronoi
from pipeline.grid.components import extremes, find_root, label_graph
from pipeline.grid.jit import kernel
from pipeline.model.profiles import Profile


class Rooms(NamedTuple):
    #: By link: whether it is a neck between two rooms.
    parts: NDArray[np.bool_]
    #: By vertex: the greatest radius in its room, and whether the vertex has it.
    peak: NDArray[np.float64]
    is_top: NDArray[np.bool_]


class _Basins(NamedTuple):
    """Disjoint sets of the slopes that climb to each local maximum of the radius."""

    parent: NDArray[np.int32]
    peak: NDArray[np.float64]
    area: NDArray[np.float64]
    #: Too slight to be a room, but with an equal claim on it from two that are.
    is_shared: NDArray[np.bool_]


@kernel
def remoteness(diagram: Voronoi, links: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return how far each link is from the middle of the walls.

    It breaks ties between equal necks: it is the same on a mirrored map, and for twin places.
    """
    sites, sides, squares = diagram.sites, diagram.sides, np.zeros(len(links))
    for axis in range(2):
        # Whole numbers until the last step, so that twins are equal to the bit.
        total = 0
        for site in range(len(sites)):
            total += sites[site, axis]
        for index, link in enumerate(links):
            middle = sites[sides[link, 0], axis] + sites[sides[link, 1], axis]
            squares[index] += float(middle * len(sites) - 2 * total) ** 2
    return squares


def find_rooms(
    diagram: Voronoi, axis: NDArray[np.bool_], ground: NDArray[np.bool_], profile: Profile
) -> Rooms:
    """Join basins across their necks, widest first, unless the neck is clearly the narrower."""
    basin = label_graph(len(diagram.radius), diagram.ends, ~(diagram.is_neck & axis))
    area = np.bincount(basin, diagram.area).astype(np.float64)
    peak = extremes(basin, diagram.radius, len(area))[1]
    basins = _Basins(
        np.arange(len(area), dtype=np.int32), peak, area, np.zeros(len(area), np.bool_)
    )

    necks = np.flatnonzero(diagram.is_neck & axis)
    clearance, tie_break = diagram.clearance[necks], remoteness(diagram, necks)
    order = np.lexsort((tie_break, -clearance))
    necks, clearance, tie_break = necks[order], clearance[order], tie_break[order]
    pairs = basin[diagram.ends[necks]]
    ratio = np.full(len(necks), profile.neck_ratio)
    if profile.wall_thickness:
        jambs = _jambs(diagram, necks, ground, profile.wall_thickness)
        ratio += (profile.doorway_ratio - ratio) * jambs / 2
    # The radius that a room needs for each neck to be a chokepoint of it.
    needed = np.maximum(clearance / ratio, clearance + profile.neck_margin)
    needed = np.maximum(needed, profile.min_radius) - TIE
    needed[2 * clearance > profile.max_width] = np.inf
    # A room's area is known only once it has all its basins, so small ones go in a second pass.
    for min_area in (0.0, float(profile.min_region_area)):
        _join(basins, pairs, needed, tie_break, min_area)

    room = basins.parent
    parts = np.zeros(len(diagram.ends), np.bool_)
    parts[necks] = room[pairs[:, 0]] != room[pairs[:, 1]]
    own_peak = peak[room][basin]
    return Rooms(
        parts, own_peak, (diagram.radius >= own_peak - TIE) & ~basins.is_shared[room][basin]
    )


def _jambs(
    diagram: Voronoi, necks: NDArray[np.intp], ground: NDArray[np.bool_], thickness: float
) -> NDArray[np.intp]:
    """Count each neck's ends at which its line goes on as a wall with ground on both sides."""
    ends = diagram.sites[diagram.sides[necks]]
    outward = (ends - ends[:, ::-1]) / (2 * diagram.clearance[necks, None, None])
    sideways = outward[..., ::-1] * (1, -1)

    def flanked(along: float, aside: float) -> Any:
        points = ends + 1 + along * outward + np.multiply.outer((aside, -aside), sideways)
        cells = points.clip(0, np.subtract(ground.shape[::-1], 1)).astype(np.intp)
        return ground[cells[..., 1], cells[..., 0]].all(axis=0)

    is_thin = flanked(0.3 * thickness, thickness + 0.5)
    return (is_thin & ~flanked(2.5 * thickness, 0.5)).sum(axis=1)


@kernel
def _slight_side(
    basins: _Basins, pair: NDArray[np.int32], needed: float, min_area: float
) -> tuple[int, int, bool]:
    """Return the set at a neck that is no room (or -1), the other, and whether that is one."""
    one, other = find_root(basins.parent, pair[0]), find_root(basins.parent, pair[1])
    holds = basins.is_shared[one] or (basins.peak[one] >= needed and basins.area[one] >= min_area)
    other_holds = basins.is_shared[other] or (
        basins.peak[other] >= needed and basins.area[other] >= min_area
    )
    if one == other or (holds and other_holds):
        return -1, other, True
    return (other, one, True) if holds else (one, other, other_holds)


@kernel
def _join(
    basins: _Basins,
    pairs: NDArray[np.int32],
    needed: NDArray[np.float64],
    tie_break: NDArray[np.float64],
    min_area: float,
) -> None:
    """Join in the given order, and leave each basin's parent at its root.

    On a map's line of symmetry a slight basin can have twin necks to twin rooms. It joins neither.
    """
    for neck in range(len(pairs)):
        slight, host, is_room = _slight_side(basins, pairs[neck], needed[neck], min_area)
        if slight < 0:
            continue
        twin = neck + 1
        while is_room and twin < len(pairs) and tie_break[twin] == tie_break[neck]:
            if needed[twin] == needed[neck]:
                same, rival, claims = _slight_side(basins, pairs[twin], needed[twin], min_area)
                basins.is_shared[slight] |= same == slight and rival != host and claims
            twin += 1
        if not basins.is_shared[slight]:
            basins.parent[slight] = host
            basins.peak[host] = max(basins.peak[host], basins.peak[slight])
            basins.area[host] += basins.area[slight]
    for basin in range(len(basins.parent)):
        basins.parent[basin] = find_root(basins.parent, basin)
