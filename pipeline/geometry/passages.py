"""Place the chokepoints on each branch between rooms: at its narrowest, or at each mouth."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.geometry.prune import TIE, prune, remoteness
from pipeline.geometry.rooms import Rooms
from pipeline.geometry.voronoi import Voronoi
from pipeline.grid.jit import kernel
from pipeline.model.profiles import Profile

#: A passage ends where its clearance passes this multiple of the least, plus half a cell.
MOUTH_RATIO = 1.25
#: `width_slack` holds in passages that are this many times as wide as it.
SLACK_FROM = 8


class Branches(NamedTuple):
    """The medial axis between junctions and the tops of rooms, as rows of links."""

    link: NDArray[np.intp]
    #: The vertex from which the branch enters each link, and how far along the branch the link is.
    entry: NDArray[np.int32]
    along: NDArray[np.float64]
    offsets: NDArray[np.intp]


class Cuts(NamedTuple):
    """Links to cut. For each, the narrow stretch that it belongs to."""

    link: NDArray[np.intp]
    #: The links at the two mouths, towards the cut link's first and second vertex.
    mouths: NDArray[np.intp]
    length: NDArray[np.float64]
    #: For the mouth of a corridor, the vertex on its inner side; else -1.
    inside: NDArray[np.int32]


def find_branches(diagram: Voronoi, axis: NDArray[np.bool_], rooms: Rooms) -> Branches:
    trunk, degree = prune(diagram, axis, rooms.is_top)
    return Branches(*_follow(diagram, trunk, rooms.is_top | (degree != 2)))


def place_cuts(diagram: Voronoi, branches: Branches, rooms: Rooms, profile: Profile) -> Cuts:
    link, starts = branches.link, branches.offsets[:-1]
    if not len(link):
        return Cuts(link, np.empty((0, 2), np.intp), np.empty(0), np.empty(0, np.int32))
    clearance, is_neck = diagram.clearance[link], diagram.is_neck[link]
    ends = diagram.ends.take(link, axis=0)
    beyond = ends[:, 0] + ends[:, 1] - branches.entry
    first, last = branches.entry[starts], beyond[branches.offsets[1:] - 1]

    least = np.minimum.reduceat(np.where(is_neck, clearance, np.inf), starts)
    parts = np.logical_or.reduceat(rooms.parts[link], starts)
    # A branch that comes back to its own room parts nothing, but may still be a corridor.
    is_narrow = least <= profile.neck_ratio * np.minimum(*diagram.radius[[first, last]]) + TIE
    chosen = np.flatnonzero(parts | (is_narrow & (2 * least <= profile.max_width)))
    halfway = (least + np.minimum(rooms.peak[first], rooms.peak[last])) / 2
    limit = np.maximum(np.minimum(MOUTH_RATIO * least + 0.5, halfway), least) + TIE

    tie_break = np.zeros(len(link))
    tie_break[is_neck] = remoteness(diagram, link[is_neck])
    equal = least + profile.width_slack / 2 * (2 * least >= SLACK_FROM * profile.width_slack)
    narrowest, mouths = _measure(branches, chosen, clearance, is_neck, tie_break, equal, limit)
    length = branches.along[mouths[:, 1]] - branches.along[mouths[:, 0]]
    long = np.maximum(profile.corridor_ratio * 2 * least[chosen], profile.min_corridor_length)
    is_long = length >= long - TIE
    # Where it opens into a room at one end only, it belongs to the hallway at the other.
    opens = (least <= profile.neck_ratio * rooms.peak[[first, last]] + TIE)[:, chosen]
    is_stub = is_long & (opens[0] != opens[1])
    narrowest[is_stub] = mouths[is_stub, opens[1, is_stub].astype(np.intp)]
    corridors = np.flatnonzero(is_long & ~is_stub)
    short = np.flatnonzero((~is_long | is_stub) & parts[chosen])

    entrances, exits = mouths[corridors].T
    at = np.concatenate([narrowest[short], entrances, exits])
    passage = np.concatenate([short, corridors, corridors])
    inside = np.concatenate(
        [np.full(len(short), -1, np.int32), beyond[entrances], branches.entry[exits]]
    )
    forwards = (ends[at, 0] == branches.entry[at])[:, None]
    ordered = np.where(forwards, mouths[passage], mouths[passage, ::-1])
    return Cuts(link[at], link[ordered], length[passage], inside)


def add_seals(
    diagram: Voronoi, branches: Branches, cuts: Cuts, seals: NDArray[np.intp], reach: float
) -> Cuts:
    """Move the nearest cut within reach on its branch to each seal, or else add one there."""
    sealed, cut = set(seals.tolist()), cuts.link.tolist()
    if sealed.issubset(cut):
        return cuts
    branch_of = np.repeat(np.arange(len(branches.offsets) - 1), np.diff(branches.offsets))
    branch, along, heading = np.full((3, len(diagram.ends)), np.nan)
    branch[branches.link], along[branches.link] = branch_of, branches.along
    heading[branches.link] = diagram.ends[branches.link, 0] == branches.entry
    is_free, added = np.array([link not in sealed for link in cut], np.bool_), []
    for seal in sorted(sealed.difference(cut)):
        rivals = np.flatnonzero(is_free & (branch[cuts.link] == branch[seal]))
        distance = np.abs(along[cuts.link[rivals]] - along[seal])
        if not len(rivals) or distance.min() > reach + diagram.clearance[seal] + TIE:
            added.append(seal)
            continue
        moved = rivals[distance.argmin()]
        if heading[seal] != heading[cuts.link[moved]]:
            cuts.mouths[moved] = cuts.mouths[moved, ::-1]
        if cuts.inside[moved] >= 0:
            leads_in = cuts.inside[moved] == diagram.ends[cuts.link[moved], 1]
            side = leads_in == (heading[seal] == heading[cuts.link[moved]])
            cuts.inside[moved] = diagram.ends[seal, int(side)]
        cuts.link[moved], is_free[moved] = seal, False
    return add_cuts(cuts, np.array(added, np.intp))


def add_cuts(cuts: Cuts, link: NDArray[np.intp]) -> Cuts:
    """Add cuts that belong to no narrow stretch."""
    if not len(link):
        return cuts
    alone = (link, np.stack([link, link], 1), np.zeros(len(link)), np.full(len(link), -1, np.int32))
    return Cuts._make(np.concatenate([cuts[column], alone[column]]) for column in range(4))


@kernel
def _follow(
    diagram: Voronoi, is_kept: NDArray[np.bool_], stops: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.int32], NDArray[np.float64], NDArray[np.intp]]:
    """Walk every branch from one stop to the next, using up `is_kept`."""
    order, entry = np.empty(len(is_kept), np.intp), np.empty(len(is_kept), np.int32)
    along, offsets = np.empty(len(is_kept)), np.zeros(len(is_kept) + 1, np.intp)
    position, sites = diagram.position, diagram.sites
    count = branches = 0
    for first in range(len(is_kept)):
        if not is_kept[first]:
            continue
        vertex = diagram.ends[first, 0 if stops[diagram.ends[first, 0]] else 1]
        if not stops[vertex]:
            continue
        link, distance = first, 0.0
        while True:
            is_kept[link] = False
            after = diagram.ends[link, 0] + diagram.ends[link, 1] - vertex
            x, y = position[vertex, 0], position[vertex, 1]
            step = math.sqrt((position[after, 0] - x) ** 2 + (position[after, 1] - y) ** 2)
            order[count], entry[count], along[count] = link, vertex, distance + step / 2
            if diagram.is_neck[link]:
                a, b = diagram.sides[link, 0], diagram.sides[link, 1]
                dx, dy = (sites[a, 0] + sites[b, 0]) / 2 - x, (sites[a, 1] + sites[b, 1]) / 2 - y
                along[count] = distance + math.sqrt(dx * dx + dy * dy)
            count += 1
            vertex, distance = after, distance + step
            if stops[vertex]:
                break
            for side in range(3):
                if diagram.links[vertex, side] >= 0 and is_kept[diagram.links[vertex, side]]:
                    link = diagram.links[vertex, side]
        branches += 1
        offsets[branches] = count
    return order[:count], entry[:count], along[:count], offsets[: branches + 1]


@kernel
def _measure(
    branches: Branches,
    chosen: NDArray[np.intp],
    clearance: NDArray[np.float64],
    is_neck: NDArray[np.bool_],
    tie_break: NDArray[np.float64],
    least: NDArray[np.float64],
    limit: NDArray[np.float64],
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return each chosen branch's narrowest neck, and the last necks before it passes its limit.

    Necks up to `least` count as equal, and the one nearest their middle is taken. Where twins are
    equally near, a neck between them that is less than a cell wider serves both.
    """
    narrowest, mouths = np.empty(len(chosen), np.intp), np.empty((len(chosen), 2), np.intp)
    for index, branch in enumerate(chosen):
        start, end = branches.offsets[branch], branches.offsets[branch + 1]
        first, last = end, start
        for at in range(start, end):
            if is_neck[at] and clearance[at] <= least[branch]:
                first, last = min(first, at), at
        middle = (branches.along[first] + branches.along[last]) / 2
        best, allowed = first, least[branch]
        for _ in range(2):
            has_twin = False
            for at in range(first, last + 1):
                if at != best and is_neck[at] and clearance[at] <= allowed:
                    nearer = abs(branches.along[best] - middle) - abs(branches.along[at] - middle)
                    if nearer > TIE or (nearer > -TIE and tie_break[at] < tie_break[best]):
                        best, has_twin = at, False
                    elif nearer > -TIE and tie_break[at] == tie_break[best]:
                        has_twin = True
            if has_twin:
                allowed += 0.5 - TIE
        narrowest[index] = best

        for side in range(2):
            at = mouths[index, side] = best
            while start <= at < end and clearance[at] <= max(limit[branch], clearance[best]):
                if is_neck[at]:
                    mouths[index, side] = at
                at += 2 * side - 1
    return narrowest, mouths
