"""Find the mains and naturals on the Voronoi diagram, and part each from any other base."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.geometry.prune import remoteness
from pipeline.geometry.voronoi import Voronoi
from pipeline.grid.heap import pop, push
from pipeline.grid.jit import kernel
from pipeline.model.features import Sites
from pipeline.model.profiles import Profile
from pipeline.model.terrain import Terrain

#: A hall may be a start's natural if it is at most this many times as far as the nearest.
NEAR = 1.5
#: Ways are measured in whole parts of a cell, this many to the cell.
_PARTS = 1024


class Halls(NamedTuple):
    """The halls that stand on the ground."""

    #: Each one's `(column, row)`, and the vertex whose triangle holds it.
    place: NDArray[np.float64]
    vertex: NDArray[np.intp]
    is_start: NDArray[np.bool_]
    #: Whether it is a start, or may be the natural of one. Roles are known only later.
    is_home: NDArray[np.bool_]


class _Ways(NamedTuple):
    """For each vertex: its nearest hall (or -1), how far that is, and the first link to it."""

    hall: NDArray[np.int32]
    length: NDArray[np.int64]
    link: NDArray[np.int32]
    #: The links at which the ways from two halls meet.
    meetings: NDArray[np.intp]


def place_halls(terrain: Terrain, found: Sites, diagram: Voronoi, axis: NDArray[np.bool_]) -> Halls:
    sites = [site for site in found.sites if site.resources]
    place = terrain.frame.to_grid(np.reshape([site.position for site in sites], (-1, 2))).round(6)
    is_start = np.array([site.is_start for site in sites], np.bool_)
    if not is_start.any():
        return Halls(place[:0], np.empty(0, np.intp), is_start[:0], is_start[:0])
    order = np.argsort(place[:, 0])
    vertex = _locate(diagram, place[order])
    order, vertex = order[vertex >= 0], vertex[vertex >= 0]
    halls = Halls(place[order], vertex, is_start[order], is_start[order])

    ways = _walk(diagram, halls, _with_spurs(diagram, axis, vertex))
    ends = diagram.ends[ways.meetings]
    step = np.hypot(*(diagram.position[ends[:, 0]] - diagram.position[ends[:, 1]]).T)
    length = np.tile(ways.length[ends].sum(axis=1) / _PARTS + step, 2)
    one, other = ways.hall[ends].T.ravel(), ways.hall[ends].T[::-1].ravel()
    nearest = np.where(halls.is_start, np.inf, 0)
    np.minimum.at(nearest, one, length)
    halls.is_home[other[length < NEAR * nearest[one]]] = True
    return halls


def part_homes(
    diagram: Voronoi, halls: Halls, is_joined: NDArray[np.bool_], profile: Profile
) -> NDArray[np.intp]:
    """Return a link to cut on each way, over the joined links, from a home to another hall.

    It is the narrowest of those that leave both halls their resources, as far as any does.
    """
    ways, chosen = _walk(diagram, halls, is_joined), []
    half = max(profile.hall_width, profile.hall_height) / 2
    for meeting in ways.meetings:
        pair = ways.hall[diagram.ends[meeting]]
        if not halls.is_home[pair].any():
            continue
        way = [meeting]
        for vertex in diagram.ends[meeting]:
            while (link := ways.link[vertex]) >= 0:
                way.append(link)
                vertex = diagram.ends[link].sum() - vertex
        links = np.array(way, np.intp)[diagram.can_cut[way]]
        a, b = diagram.sites[diagram.sides[links]].transpose(1, 0, 2)
        width, offset = np.hypot(*(b - a).T), halls.place[pair, None] - a
        share = ((offset * (b - a)).sum(axis=2) / width**2).clip(0, 1)
        space = np.linalg.norm(offset - share[..., None] * (b - a), axis=2).min(axis=0) - half
        # The last term takes the middle of a passage that is equally wide all along.
        cost = width + 10 * (profile.mining_distance - space).clip(0) - space / 5
        order = np.lexsort((remoteness(diagram, links), cost.round(6)))
        chosen += links[order[space[order] > 0][:1]].tolist()
    return np.unique(np.array(chosen, np.intp))


@kernel
def _locate(diagram: Voronoi, places: NDArray[np.float64]) -> NDArray[np.intp]:
    """Return the roomiest vertex whose triangle holds each place, or -1. Places are sorted by x."""
    found, sites, corners = np.full(len(places), -1), diagram.sites, diagram.corners
    first_from = np.zeros(int(places[-1, 0]) + 2, np.intp)
    for column in range(1, len(first_from)):
        at = first_from[column - 1]
        while at < len(places) and places[at, 0] < column:
            at += 1
        first_from[column] = at
    for vertex in range(len(corners)):
        a, b, c = corners[vertex, 0], corners[vertex, 1], corners[vertex, 2]
        top = min(sites[a, 1], sites[b, 1], sites[c, 1])
        bottom = max(sites[a, 1], sites[b, 1], sites[c, 1])
        left = min(sites[a, 0], sites[b, 0], sites[c, 0], len(first_from) - 1)
        right = max(sites[a, 0], sites[b, 0], sites[c, 0])
        for at in range(first_from[left], first_from[min(right + 1, len(first_from) - 1)]):
            if not top <= places[at, 1] <= bottom:
                continue
            inside = found[at] < 0 or diagram.radius[vertex] > diagram.radius[found[at]]
            for _ in range(3):
                dx, dy = sites[b, 0] - sites[a, 0], sites[b, 1] - sites[a, 1]
                inside &= dx * (places[at, 1] - sites[a, 1]) >= dy * (places[at, 0] - sites[a, 0])
                a, b, c = b, c, a
            if inside:
                found[at] = vertex
    return found


@kernel
def _with_spurs(
    diagram: Voronoi, axis: NDArray[np.bool_], vertices: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """Add to the axis the links that climb to it from these vertices, across longest sides."""
    links, sites = axis.copy(), diagram.sites
    for vertex in vertices:
        while not diagram.is_peak[vertex]:
            up, longest = -1, 0
            for link in diagram.links[vertex]:
                if link >= 0:
                    a, b = diagram.sides[link, 0], diagram.sides[link, 1]
                    square = (sites[a, 0] - sites[b, 0]) ** 2 + (sites[a, 1] - sites[b, 1]) ** 2
                    if square > longest:
                        up, longest = link, square
            if up < 0 or links[up]:
                break
            links[up], vertex = True, diagram.ends[up, 0] + diagram.ends[up, 1] - vertex
    return links


@kernel
def _walk(diagram: Voronoi, halls: Halls, is_joined: NDArray[np.bool_]) -> _Ways:
    """Dijkstra's search along the joined links, from all halls at once."""
    count, position, ends = len(diagram.radius), diagram.position, diagram.ends
    hall, via = np.full(count, -1, np.int32), np.full(count, -1, np.int32)
    length = np.full(count, 1 << 62)
    heap, size = np.empty((3 * count + len(halls.vertex) + 2, 2), np.int64), 0
    for index, here in enumerate(halls.vertex):
        dx, dy = (
            position[here, 0] - halls.place[index, 0],
            position[here, 1] - halls.place[index, 1],
        )
        hall[here], length[here] = index, round(_PARTS * math.sqrt(dx * dx + dy * dy))
        size = push(heap, size, length[here], here)
    while size:
        here = heap[1, 1]
        size = pop(heap, size)
        for side in range(3):
            link = diagram.links[here, side]
            if link < 0 or link == via[here] or not is_joined[link]:
                continue
            there = np.int64(ends[link, 0] + ends[link, 1] - here)
            dx, dy = position[here, 0] - position[there, 0], position[here, 1] - position[there, 1]
            total = length[here] + round(_PARTS * math.sqrt(dx * dx + dy * dy))
            is_hall = hall[there] >= 0 and via[there] < 0
            if total < length[there] and not is_hall:
                hall[there], length[there], via[there] = hall[here], total, link
                size = push(heap, size, total, there)
    meetings, found = np.empty(len(ends), np.intp), 0
    for link in range(len(ends)):
        meetings[found] = link
        found += is_joined[link] and hall[ends[link, 0]] != hall[ends[link, 1]]
    return _Ways(hall, length, via, meetings[:found])
