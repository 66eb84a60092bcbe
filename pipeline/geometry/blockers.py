"""Find where objects or ramps span a passage, and the link of the Voronoi diagram to cut there."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.geometry.contours import Contours
from pipeline.geometry.prune import remoteness
from pipeline.geometry.voronoi import Voronoi
from pipeline.grid.components import drop_small, label_components, label_graph
from pipeline.grid.jit import kernel
from pipeline.grid.masks import grown
from pipeline.model.terrain import Terrain


class Piles(NamedTuple):
    """Patches of ground that get a chokepoint wherever they reach from one wall to another."""

    #: Each cell's pile, from 1, with a margin of one cell.
    labels: NDArray[np.int32]
    number: int


_NONE = Piles(np.zeros((0, 0), np.int32), 0)


class _Contacts(NamedTuple):
    """The sites that each pile of objects touches, pile by pile."""

    points: NDArray[np.int32]
    #: Sites that follow each other along a wall share a stretch.
    stretch: NDArray[np.int32]
    offsets: NDArray[np.intp]


def find_piles(terrain: Terrain, contours: Contours) -> Piles:
    """Return the objects that can go away, with the cracks and pockets among them."""
    profile, objects = terrain.profile, contours.bare & ~terrain.passable()
    if not objects.any():
        return _NONE
    free = contours.bare & ~grown(objects, profile.min_gap - 1)
    # A pocket behind a mineral line is part of the pile: nothing that matters is closed off.
    drop_small(free, max(profile.min_island_area, profile.hall_width * profile.hall_height))
    covered = contours.ground.copy()
    covered[1:-1, 1:-1] &= ~free
    return Piles(*label_components(covered, diagonal=True))


def find_ramps(terrain: Terrain, contours: Contours) -> Piles:
    """Return each patch of sloping, unbuildable ground that climbs a level, as if a pile."""
    if not terrain.profile.cut_ramps:
        return _NONE
    height, bare = np.pad(terrain.height, 1), np.pad(contours.bare, 1)
    rises, falls = np.zeros((2, *bare.shape), np.bool_)
    for one, other in (np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1]):
        for low, high in (one, other), (other, one):
            step = bare[low] & bare[high] & (height[low] < height[high])
            rises[low] |= step
            falls[high] |= step
    slopes = rises & falls
    slopes[1:-1, 1:-1] &= ~terrain.buildable
    labels, count = label_components(slopes, diagonal=True)
    ramp, level = labels[slopes], height[slopes].astype(np.float64)
    foot, top = np.full(count + 1, np.inf), np.full(count + 1, -np.inf)
    np.minimum.at(foot, ramp, level)
    np.maximum.at(top, ramp, level)
    # The slope's rims are not in it, so it spans less than the whole climb.
    labels[slopes] *= (top - foot >= terrain.profile.level_step / 2)[ramp]
    return Piles(labels, count)


def find_seals(
    piles: Piles, diagram: Voronoi, preferred: NDArray[np.intp], bonus: float
) -> NDArray[np.intp]:
    """Return a link for each pair of walls that a pile joins.

    It is the shortest that crosses the pile and ends near both, or one of `preferred` that is
    no more than `bonus` worse.
    """
    if not piles.number:
        return preferred[:0]
    contacts = _contacts(diagram, *piles)
    if not len(contacts.points):
        return preferred[:0]

    stretches, cost = _rate_links(diagram, piles.labels, contacts)
    cost[preferred] -= bonus
    links = np.flatnonzero(np.isfinite(cost))
    links = links[np.lexsort((remoteness(diagram, links), cost[links].round(6)))]
    return links[np.unique(stretches[links], return_index=True)[1]]


def cut_ramps(
    ramps: Piles, diagram: Voronoi, cuts: NDArray[np.intp], reach: float
) -> NDArray[np.intp]:
    """Return links across the ramps that have no cut within reach, but for one between two."""
    if not ramps.number:
        return cuts[:0]
    start, end = (diagram.sites[diagram.sides[cuts]] @ (1, 1j)).T
    forward = 1j * (end - start) / abs(end - start)
    # A point on the edge of a cell is in those on both sides, or a mirror would change the answer.
    nudges = 1e-6 * np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])
    beside = np.multiply.outer(np.linspace(-reach, reach, 6), forward)
    beside = (beside + nudges[:, None, None]).reshape(24, len(cuts))
    points = np.linspace(start, end, 9)[3:-3, None] + beside + (1 + 1j)
    rows, columns = ramps.labels.shape
    cells = points.imag.clip(0, rows - 1), points.real.clip(0, columns - 1)
    near = ramps.labels[cells[0].astype(np.intp), cells[1].astype(np.intp)]
    ramp = near.max(axis=(0, 1))
    is_served = np.zeros(ramps.number + 1, np.bool_)
    is_served[ramp[((near == 0) | (near == ramp)).all(axis=(0, 1))]] = True
    left = ramps._replace(labels=ramps.labels * ~is_served[ramps.labels])
    return np.setdiff1d(find_seals(left, diagram, cuts, bonus=reach), cuts)


@kernel
def _contacts(diagram: Voronoi, piles: NDArray[np.int32], count: int) -> _Contacts:
    """Return the contacts of the piles that touch walls in more than one place."""
    sites, walls = diagram.sites, diagram.walls
    pile, joins = np.empty(len(sites), np.int32), np.empty(len(walls), np.bool_)
    for site in range(len(sites)):
        x, y = np.uint32(sites[site, 0]), np.uint32(sites[site, 1])
        pile[site] = max(piles[y, x], piles[y, x + 1], piles[y + 1, x], piles[y + 1, x + 1])
    for wall in range(len(walls)):
        one, other = pile[walls[wall, 0]], pile[walls[wall, 1]]
        joins[wall] = one > 0 and one == other
    stretch = label_graph(len(sites), walls, joins)

    # Count each pile's sites, and note whether one lies on another stretch than the one before.
    sizes, latest = np.zeros(count + 1, np.intp), np.zeros(count + 1, np.intp)
    spans, offsets = np.zeros(count + 1, np.bool_), np.zeros(count + 2, np.intp)
    for wall in range(len(walls)):
        site = walls[wall, 0]
        own = pile[site]
        if own:
            if sizes[own] and latest[own] != stretch[site]:
                spans[own] = True
            sizes[own], latest[own] = sizes[own] + 1, stretch[site]
    for own in range(count + 1):
        offsets[own + 1] = offsets[own] + sizes[own] * spans[own]
    points, stretches = np.empty((offsets[-1], 2), np.int32), np.empty(offsets[-1], np.int32)
    for wall in range(len(walls)):
        site = walls[wall, 0]
        own = pile[site]
        if spans[own]:
            at = offsets[own + 1] - sizes[own]
            points[at, 0], points[at, 1] = sites[site, 0], sites[site, 1]
            stretches[at], sizes[own] = stretch[site], sizes[own] - 1
    return _Contacts(points, stretches, offsets)


@kernel
def _rate_links(
    diagram: Voronoi, piles: NDArray[np.int32], contacts: _Contacts
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Return, for each link, a key for the two stretches that it could stand for, and its cost."""
    stretches, cost = np.zeros(len(diagram.ends), np.int64), np.full(len(diagram.ends), np.inf)
    for link in range(len(cost)):
        if not diagram.can_cut[link]:
            continue
        a, b = diagram.sites[diagram.sides[link, 0]], diagram.sites[diagram.sides[link, 1]]
        dx, dy = b[0] - a[0], b[1] - a[1]
        steps, rated = max(abs(dx), abs(dy)), 0
        for step in range(2 * steps):
            # A line along the edges of cells meets those on both of its sides.
            share, nudge = (step // 2 + 0.5) / steps, 1 + (step % 2 - 0.5) * 1e-6
            pile = piles[int(a[1] + dy * share + nudge), int(a[0] + dx * share + nudge)]
            if pile == rated or contacts.offsets[pile] == contacts.offsets[pile + 1]:
                continue
            rated = pile
            one, to_one, spread_one = _nearest_contact(contacts, pile, a)
            other, to_other, spread_other = _nearest_contact(contacts, pile, b)
            # Of equal links, the small last term takes the one in the middle of the pile.
            total = math.hypot(dx, dy) + to_one + to_other + (spread_one + spread_other) / 1000
            if one != other and total < cost[link]:
                stretches[link], cost[link] = (min(one, other) << 32) + max(one, other), total
    return stretches, cost


@kernel
def _nearest_contact(
    contacts: _Contacts, pile: int, site: NDArray[np.int32]
) -> tuple[int, float, float]:
    """Return the pile's stretch nearest a site, how far it is, and its contacts' mean distance."""
    start, end = contacts.offsets[pile], contacts.offsets[pile + 1]
    stretch, least, total = 0, np.inf, 0.0
    for at in range(start, end):
        dx, dy = contacts.points[at, 0] - site[0], contacts.points[at, 1] - site[1]
        distance = math.sqrt(dx * dx + dy * dy)
        total += distance
        if distance < least:
            stretch, least = contacts.stretch[at], distance
    return stretch, least, total / (end - start)
