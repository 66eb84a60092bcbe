"""Find where objects close a passage, and the link of the Voronoi diagram to cut there."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.geometry.contours import Contours
from pipeline.geometry.rooms import remoteness
from pipeline.geometry.voronoi import Voronoi
from pipeline.grid.components import drop_small, label_components, label_graph
from pipeline.grid.jit import kernel
from pipeline.grid.masks import grown
from pipeline.model.terrain import Terrain


class _Contacts(NamedTuple):
    """The sites that each pile of objects touches, pile by pile."""

    points: NDArray[np.int32]
    #: Sites that follow each other along a wall share a stretch.
    stretch: NDArray[np.int32]
    offsets: NDArray[np.intp]


def find_seals(
    terrain: Terrain, contours: Contours, diagram: Voronoi, preferred: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Return a link for each pair of walls that a pile of objects joins.

    It is the shortest that crosses the pile and ends near both, or one of `preferred` that is
    almost as good.
    """
    profile, objects = terrain.profile, contours.bare & ~terrain.passable()
    if not objects.any():
        return preferred[:0]
    free = contours.bare & ~grown(objects, profile.min_gap - 1)
    # A pocket behind a mineral line is part of the pile: nothing that matters is closed off.
    drop_small(free, max(profile.min_island_area, profile.hall_width * profile.hall_height))
    covered = contours.ground.copy()
    covered[1:-1, 1:-1] &= ~free
    piles, count = label_components(covered, diagonal=True)
    contacts = _contacts(diagram, piles, count)
    if not len(contacts.points):
        return preferred[:0]

    stretches, cost = _rate_links(diagram, piles, contacts)
    cost[preferred] -= 2 * profile.tile
    links = np.flatnonzero(np.isfinite(cost))
    links = links[np.lexsort((remoteness(diagram, links), cost[links].round(6)))]
    return links[np.unique(stretches[links], return_index=True)[1]]


def _contacts(diagram: Voronoi, piles: NDArray[np.int32], count: int) -> _Contacts:
    """Return the contacts of the piles that touch walls in more than one place."""
    width = piles.shape[1]
    cell = diagram.sites[:, 1] * width + diagram.sites[:, 0]
    pile = np.maximum.reduce([piles.take(cell + step) for step in (0, 1, width, width + 1)])
    pairs = diagram.walls.take(np.flatnonzero(pile.take(diagram.walls[:, 0])), axis=0)
    sites = pairs[:, 0]
    stretch = label_graph(len(pile), pairs, pile[sites] == pile[pairs[:, 1]])[sites]
    places = np.bincount(pile[sites[np.unique(stretch, return_index=True)[1]]], minlength=count + 1)
    chosen = np.flatnonzero(places[pile[sites]] > 1)
    chosen = chosen[np.argsort(pile[sites[chosen]], kind="stable")]
    offsets = np.searchsorted(pile[sites[chosen]], np.arange(count + 2))
    return _Contacts(diagram.sites[sites[chosen]], stretch[chosen], offsets)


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
