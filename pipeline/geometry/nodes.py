"""Step 4: the region and chokepoint nodes of the medial axis, which alternate along it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.geometry.blockers import Piles, cut_ramps, find_seals
from pipeline.geometry.contours import Contours
from pipeline.geometry.doorways import find_alcoves
from pipeline.geometry.homes import Halls, part_homes
from pipeline.geometry.passages import Cuts, add_cuts, add_seals, find_branches, place_cuts
from pipeline.geometry.prune import TIE
from pipeline.geometry.rooms import find_rooms
from pipeline.geometry.voronoi import Voronoi
from pipeline.grid.components import label_graph
from pipeline.grid.jit import kernel
from pipeline.grid.units import DIAGONAL
from pipeline.model.profiles import Profile

#: A point this far from every site is on the same side of a wall before and after simplifying.
SAFE_CLEARANCE = DIAGONAL / 2 - TIE
#: A region that is this many times as long as its greatest width is a corridor, if it leads on.
ELONGATION = 4


class Nodes(NamedTuple):
    """Regions and chokepoints in cells, each kind in the reading order of its centres."""

    centres: NDArray[np.float64]
    radius: NDArray[np.float64]
    is_corridor: NDArray[np.bool_]

    #: The ids of each chokepoint's regions, the lower first.
    regions: NDArray[np.int32]
    #: Where it meets the walls, right then left going from its first region, in the contours.
    corners: NDArray[np.intp]
    #: The `(column, row)` of those two corners.
    ends: NDArray[np.float64]
    #: The middles of its passage's mouths, in the order of its regions, and the way between them.
    mouths: NDArray[np.float64]
    length: NDArray[np.float64]


def find_nodes(
    profile: Profile,
    contours: Contours,
    diagram: Voronoi,
    axis: NDArray[np.bool_],
    halls: Halls,
    piles: Piles,
    ramps: Piles,
) -> Nodes:
    rooms = find_rooms(diagram, axis, contours.ground, halls, profile)
    branches = find_branches(diagram, axis, rooms)
    cuts = place_cuts(diagram, branches, rooms, profile)
    if profile.wall_thickness:
        _, region = _split(diagram, cuts)
        cuts = add_cuts(cuts, find_alcoves(diagram, contours.ground, cuts.link, region, profile))
    seals = find_seals(piles, diagram, cuts.link, bonus=2 * profile.tile)
    cuts = add_seals(diagram, branches, cuts, seals, reach=3 * profile.tile)
    cuts = add_cuts(cuts, cut_ramps(ramps, diagram, cuts.link, reach=1.5 * profile.tile))
    cuts, region = _with_homes_apart(diagram, cuts, halls, profile)

    spots, room = _inner_spots(diagram)
    while True:
        top = _tops(region, spots, room)
        sides = region[diagram.ends[cuts.link]]
        useless = _useless(sides, room[top], diagram.clearance, cuts.link, seals)
        if not len(useless):
            break
        cuts = Cuts._make(np.delete(column, useless, axis=0) for column in cuts)
        _, region = _split(diagram, cuts)

    length = np.bincount(region, diagram.area) / (2 * room[top])
    least = max(ELONGATION, profile.corridor_ratio) * 2 * room[top]
    is_corridor = length >= np.maximum(least, profile.min_corridor_length)
    is_corridor &= np.bincount(sides.ravel(), minlength=len(top)) >= 2
    is_corridor[region[halls.vertex]] = False
    is_corridor[region[cuts.inside[cuts.inside >= 0]]] = True
    order = np.lexsort(spots[top].T)
    ids = np.empty(len(top), np.int32)
    ids[order] = np.arange(1, len(top) + 1)
    regions = spots[top[order]], room[top[order]], is_corridor[order]
    return Nodes(*regions, *_chokepoints(diagram, cuts, ids[sides]))


def _split(diagram: Voronoi, cuts: Cuts) -> tuple[NDArray[np.bool_], NDArray[np.int32]]:
    """Return the links that are not cut, and each vertex's region."""
    is_joined = np.ones(len(diagram.ends), np.bool_)
    is_joined[cuts.link] = False
    return is_joined, label_graph(len(diagram.radius), diagram.ends, is_joined)


def _with_homes_apart(
    diagram: Voronoi, cuts: Cuts, halls: Halls, profile: Profile
) -> tuple[Cuts, NDArray[np.int32]]:
    """Cut until no main or natural shares its region with another hall, or no cut would help."""
    while True:
        is_joined, region = _split(diagram, cuts)
        owner = region[halls.vertex]
        if (np.bincount(owner)[owner[halls.is_home]] == 1).all():
            return cuts, region
        added = part_homes(diagram, halls, is_joined, profile)
        if not len(added):
            return cuts, region
        cuts = add_cuts(cuts, added)


def _useless(
    sides: NDArray[np.int32],
    room: NDArray[np.float64],
    clearance: NDArray[np.float64],
    links: NDArray[np.intp],
    seals: NDArray[np.intp],
) -> NDArray[np.intp]:
    """Return the cuts with one region on both sides; or else one cut of each sliver.

    Cuts through objects can come so close that no centre fits between them. A sliver loses its
    widest cut, but a seal only if it has no other.
    """
    loops = np.flatnonzero(sides[:, 0] == sides[:, 1])
    if len(loops) or not (room < SAFE_CLEARANCE).any():
        return loops
    thin = np.flatnonzero((room < SAFE_CLEARANCE)[sides].any(axis=1))
    thin = thin[np.lexsort((-clearance[links[thin]], np.isin(links[thin], seals)))]
    sliver = sides[thin, room[sides[thin]].argmin(axis=1)]
    return thin[np.unique(sliver, return_index=True)[1]]


@kernel
def _inner_spots(diagram: Voronoi) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return a point in each vertex's triangle, and a distance that it keeps from the walls.

    It is the vertex itself if that is a peak. A region that objects cut off may have none.
    """
    spots, room = diagram.position.copy(), diagram.radius.copy()
    for vertex in range(len(room)):
        if not diagram.is_peak[vertex]:
            offset = 0.0
            for axis in range(2):
                total = 0
                for corner in range(3):
                    total += diagram.sites[np.uint32(diagram.corners[vertex, corner]), axis]
                offset += (total / 3 - spots[vertex, axis]) ** 2
                spots[vertex, axis] = total / 3
            room[vertex] -= math.sqrt(offset)
    return spots, room


@kernel
def _tops(
    region: NDArray[np.int32], spots: NDArray[np.float64], room: NDArray[np.float64]
) -> NDArray[np.intp]:
    """Return each region's vertex with most room; of several, the one nearest their middle."""
    count = 0
    for vertex in range(len(region)):
        count = max(count, region[vertex] + 1)
    most = np.zeros(count)
    for vertex in range(len(region)):
        most[region[vertex]] = max(most[region[vertex]], room[vertex])
    low, high = np.full((count, 2), np.inf), np.full((count, 2), -np.inf)
    tied, ties = np.empty(len(region), np.intp), 0
    for vertex in range(len(region)):
        own = region[vertex]
        if room[vertex] >= most[own] - TIE:
            tied[ties], ties = vertex, ties + 1
            for axis in range(2):
                low[own, axis] = min(low[own, axis], spots[vertex, axis])
                high[own, axis] = max(high[own, axis], spots[vertex, axis])
    top, least = np.zeros(count, np.intp), np.full(count, np.inf)
    for vertex in tied[:ties]:
        own, square = region[vertex], 0.0
        for axis in range(2):
            square += (spots[vertex, axis] - (low[own, axis] + high[own, axis]) / 2) ** 2
        if square < least[own]:
            top[own], least[own] = vertex, square
    return top


def _chokepoints(
    diagram: Voronoi, cuts: Cuts, regions: NDArray[np.int32]
) -> tuple[NDArray[Any], ...]:
    sides, mouths = diagram.sides[cuts.link], diagram.sites[diagram.sides[cuts.mouths]].mean(axis=2)
    backwards = regions[:, 0] > regions[:, 1]
    for pairs in (regions, sides, mouths):
        pairs[backwards] = pairs[backwards, ::-1]
    order = np.lexsort(diagram.sites[sides].sum(axis=1).T)
    corners, ends = diagram.site_corner[sides[order]], diagram.sites[sides[order]].astype(float)
    return regions[order], corners, ends, mouths[order], cuts.length[order]
