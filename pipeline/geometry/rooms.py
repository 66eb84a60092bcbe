"""Tell the necks that part two rooms from the ripples of a jagged wall."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.geometry.doorways import HALLWAY_DOORS, count_jambs
from pipeline.geometry.homes import Halls
from pipeline.geometry.prune import TIE, remoteness
from pipeline.geometry.voronoi import Voronoi
from pipeline.grid.components import find_root, label_graph
from pipeline.grid.jit import kernel
from pipeline.model.profiles import Profile

#: What a room can hold, in rising order.
NO_HALL, HALL, HOME, START = range(4)
#: The greatest `neck_ratio` for parting empty ground from a main, whose true entrances are narrow.
MAIN_RATIO = 0.85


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
    holds: NDArray[np.int8]
    #: How many necks part it from others, once that is known.
    doors: NDArray[np.intp]
    #: Too slight to be a room, but with an equal claim on it from two that are.
    is_shared: NDArray[np.bool_]
    min_area: int


class _Necks(NamedTuple):
    """The necks of the medial axis, widest first."""

    link: NDArray[np.intp]
    clearance: NDArray[np.float64]
    tie_break: NDArray[np.float64]
    #: The radius that any room on either side needs, and the neck's own `neck_ratio`.
    least_peak: NDArray[np.float64]
    ratio: NDArray[np.float64]
    hallway_ratio: float


def find_rooms(
    diagram: Voronoi,
    axis: NDArray[np.bool_],
    ground: NDArray[np.bool_],
    halls: Halls,
    profile: Profile,
) -> Rooms:
    """Join basins across their necks, widest first, unless the neck is clearly the narrower."""
    is_neck = diagram.is_neck & axis
    basin = label_graph(len(diagram.radius), diagram.ends, ~is_neck)
    area, peak = _measure_basins(basin, diagram.area, diagram.radius)
    holds = np.full(len(area), NO_HALL, np.int8)
    for kind, which in (HALL, ...), (HOME, halls.is_home), (START, halls.is_start):
        holds[basin[halls.vertex[which]]] = kind
    room, is_shared = np.arange(len(area), dtype=np.int32), np.zeros(len(area), np.bool_)
    doors = np.zeros(len(area), np.intp)
    basins = _Basins(room, peak, area, holds, doors, is_shared, profile.min_region_area)

    necks = _measure_necks(diagram, is_neck.nonzero()[0], ground, profile)
    pairs = basin.take(diagram.ends.take(necks.link, axis=0))
    _join(basins, pairs, necks, False)
    # A room's area and doors are known only once it has all its basins, so they count second.
    sides = room[pairs]
    doors += np.bincount(sides[sides[:, 0] != sides[:, 1]].ravel(), minlength=len(doors))
    _join(basins, pairs, necks, True)

    parts = np.zeros(len(diagram.ends), np.bool_)
    parts[necks.link] = room[pairs[:, 0]] != room[pairs[:, 1]]
    least = np.where(is_shared, np.inf, peak - TIE)[room]
    return Rooms(parts, peak[room].take(basin), diagram.radius >= least.take(basin))


@kernel
def _measure_basins(
    basin: NDArray[np.int32], area: NDArray[np.float64], radius: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return each basin's area and greatest radius."""
    count = 0
    for vertex in range(len(basin)):
        count = max(count, basin[vertex] + 1)
    total, peak = np.zeros(count), np.zeros(count)
    for vertex in range(len(basin)):
        own = np.uint32(basin[vertex])
        total[own] += area[vertex]
        peak[own] = max(peak[own], radius[vertex])
    return total, peak


def _measure_necks(
    diagram: Voronoi, links: NDArray[np.intp], ground: NDArray[np.bool_], profile: Profile
) -> _Necks:
    clearance, tie_break = diagram.clearance[links], remoteness(diagram, links)
    order = np.lexsort((tie_break, -clearance))
    links, clearance = links[order], clearance[order]
    ratio = np.full(len(links), profile.neck_ratio)
    if profile.wall_thickness:
        jambs = count_jambs(diagram, links, ground, profile.wall_thickness)
        ratio += (profile.doorway_ratio - ratio) * jambs / 2
    least = np.maximum(clearance + profile.neck_margin, profile.min_radius) - TIE
    least[2 * clearance > profile.max_width] = np.inf
    return _Necks(links, clearance, tie_break[order], least, ratio, profile.hallway_ratio)


@kernel
def _is_room(basins: _Basins, own: int, other: int, necks: _Necks, at: int, sized: bool) -> bool:
    """Say whether the set `own` is a room apart from the set `other`, across this neck."""
    if basins.is_shared[own]:
        return True
    if basins.peak[own] < necks.least_peak[at] or (sized and basins.area[own] < basins.min_area):
        return False
    # Any neck parts a home from the way out, but not from the yard behind its own resources.
    is_yard = sized and basins.doors[other] == 1 and basins.holds[other] == NO_HALL
    if basins.holds[own] >= HOME and not is_yard:
        return True
    clearance, ratio = necks.clearance[at] - TIE, necks.ratio[at]
    if basins.holds[own] == NO_HALL and basins.holds[other] == START:
        ratio = min(ratio, MAIN_RATIO)
    is_hallway = not sized or basins.doors[own] >= HALLWAY_DOORS
    is_mouth = is_hallway and clearance <= necks.hallway_ratio * basins.peak[other]
    return is_mouth or clearance <= ratio * basins.peak[own]


@kernel
def _slight_side(
    basins: _Basins, pairs: NDArray[np.int32], necks: _Necks, at: int, sized: bool
) -> tuple[int, int, bool]:
    """Return the set at a neck that is no room (or -1), the other, and whether that is one."""
    one, other = find_root(basins.parent, pairs[at, 0]), find_root(basins.parent, pairs[at, 1])
    one_is_room = _is_room(basins, one, other, necks, at, sized)
    other_is_room = _is_room(basins, other, one, necks, at, sized)
    if one == other or (one_is_room and other_is_room):
        return -1, other, True
    return (other, one, True) if one_is_room else (one, other, other_is_room)


@kernel
def _join(basins: _Basins, pairs: NDArray[np.int32], necks: _Necks, sized: bool) -> None:
    """Join in the necks' order, and leave each basin's parent at its root.

    On a map's line of symmetry a slight basin can have twin necks to twin rooms. It joins neither.
    """
    for neck in range(len(pairs)):
        slight, host, is_room = _slight_side(basins, pairs, necks, neck, sized)
        if slight < 0:
            continue
        twin = neck + 1
        while is_room and twin < len(pairs) and necks.tie_break[twin] == necks.tie_break[neck]:
            if necks.clearance[twin] == necks.clearance[neck]:
                same, rival, claims = _slight_side(basins, pairs, necks, twin, sized)
                basins.is_shared[slight] |= same == slight and rival != host and claims
            twin += 1
        if not basins.is_shared[slight]:
            basins.parent[slight] = host
            basins.peak[host] = max(basins.peak[host], basins.peak[slight])
            basins.holds[host] = max(basins.holds[host], basins.holds[slight])
            basins.doors[host] += basins.doors[slight] - 2 * sized
            basins.area[host] += basins.area[slight]
    for basin in range(len(basins.parent)):
        basins.parent[basin] = find_root(basins.parent, basin)
