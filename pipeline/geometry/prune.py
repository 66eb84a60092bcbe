"""Step 3: prune the hairs off the Voronoi diagram, which leaves the medial axis."""

import numpy as np
from numpy.typing import NDArray

from pipeline.geometry.voronoi import Voronoi
from pipeline.grid.jit import kernel

#: Lengths that differ by less are equal: the difference is rounding, and not the same mirrored.
TIE = 1e-7


def medial_axis(diagram: Voronoi, min_radius: float) -> NDArray[np.bool_]:
    """Return the links that are left once no leaf is too near a wall, or leads to more room."""
    anchors = diagram.is_peak & (diagram.radius >= min_radius - TIE)
    return prune(diagram, np.ones(len(diagram.ends), np.bool_), anchors)[0]


def prune(
    diagram: Voronoi, links: NDArray[np.bool_], anchors: NDArray[np.bool_]
) -> tuple[NDArray[np.bool_], NDArray[np.int8]]:
    """Return the links on loops and between anchors, and how many of them each vertex has."""
    kept = links.copy()
    return kept, _peel(diagram.links, diagram.ends, kept, anchors)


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


@kernel
def _peel(
    links: NDArray[np.int32],
    ends: NDArray[np.int32],
    kept: NDArray[np.bool_],
    anchors: NDArray[np.bool_],
) -> NDArray[np.int8]:
    degree = np.zeros(len(links), np.int8)
    for link in range(len(ends)):
        degree[ends[link, 0]] += kept[link]
        degree[ends[link, 1]] += kept[link]
    for start in range(len(links)):
        leaf = start
        while degree[leaf] == 1 and not anchors[leaf]:
            side = 0
            while links[leaf, side] < 0 or not kept[links[leaf, side]]:
                side += 1
            link = links[leaf, side]
            kept[link], degree[leaf] = False, 0
            leaf = ends[link, 0] + ends[link, 1] - leaf
            degree[leaf] -= 1
    return degree
