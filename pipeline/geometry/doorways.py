"""Openings in buildings that are hardly narrower than their rooms, and so known by their walls."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.geometry.voronoi import Voronoi
from pipeline.grid.jit import kernel
from pipeline.model.profiles import Profile

#: Beyond a doorway, and beyond an alcove's front, the ground is this many times as wide.
DOORWAY_WIDENING, ALCOVE_WIDENING = 1.5, 2.0
#: Ground with this many chokepoints is a hallway.
HALLWAY_DOORS = 3
#: An alcove is this many times as large as the smallest room.
ALCOVE_AREA = 3


def count_jambs(
    diagram: Voronoi, necks: NDArray[np.intp], ground: NDArray[np.bool_], thickness: float
) -> NDArray[np.intp]:
    """Count each neck's ends at which its line goes on as a wall with ground on both sides.

    Two count only if the ground widens on one side, and one only if it does on both. Otherwise
    they are bins in a corridor, or a partition that ends at it.
    """
    ends = diagram.sites[diagram.sides[necks]]
    outward = (ends - ends[:, ::-1]) / (2 * diagram.clearance[necks, None, None])
    sideways = outward[..., ::-1] * (1, -1)

    def flanked(along: float, aside: float) -> Any:
        points = ends + 1 + along * outward + np.multiply.outer((aside, -aside), sideways)
        cells = points.clip(0, np.subtract(ground.shape[::-1], 1)).astype(np.intp)
        return ground[cells[..., 1], cells[..., 0]].all(axis=0)

    is_thin = flanked(0.3 * thickness, thickness + 0.5)
    jambs = (is_thin & ~flanked(2.5 * thickness, 0.5)).sum(axis=1)
    doors, depths = np.flatnonzero(jambs), thickness * np.array([1.2, 1.8, 2.4])
    wider = _widens(diagram, necks[doors], ground, depths, DOORWAY_WIDENING).sum(axis=1)
    jambs[doors] *= jambs[doors] + wider >= 3
    return jambs


def find_alcoves(
    diagram: Voronoi,
    ground: NDArray[np.bool_],
    cuts: NDArray[np.intp],
    region: NDArray[np.int32],
    profile: Profile,
) -> NDArray[np.intp]:
    """Return the front of each dead end that opens abruptly on a hallway."""
    doors = np.bincount(region[diagram.ends[cuts]].ravel(), minlength=len(region))
    is_roomy = diagram.is_neck & (diagram.clearance >= profile.min_radius)
    necks = np.flatnonzero(is_roomy & (doors[region[diagram.ends[:, 0]]] >= HALLWAY_DOORS))
    depths = profile.wall_thickness * np.array([0.4, 1.4, 2.4])
    opens = np.zeros(diagram.ends.shape, np.bool_)
    opens[necks] = _widens(diagram, necks, _shut(diagram, ground, cuts), depths, ALCOVE_WIDENING)
    is_way = np.zeros(len(region), np.bool_)
    is_way[diagram.ends[cuts]] = True
    least = float(ALCOVE_AREA * profile.min_region_area)
    return np.flatnonzero(_close_dead_ends(diagram, is_way, opens, least))


@kernel
def _shut(diagram: Voronoi, ground: NDArray[np.bool_], cuts: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Return the ground with a wall, two cells thick, along each cut."""
    left = ground.copy()
    for link in cuts:
        a, b = diagram.sites[diagram.sides[link, 0]], diagram.sites[diagram.sides[link, 1]]
        steps = 2 * max(abs(b[0] - a[0]), abs(b[1] - a[1]))
        for step in range(steps):
            share = (step + 0.5) / steps
            x, y = int(a[0] + (b[0] - a[0]) * share + 0.5), int(a[1] + (b[1] - a[1]) * share + 0.5)
            left[y : y + 2, x : x + 2] = False
    return left


@kernel
def _widens(
    diagram: Voronoi,
    necks: NDArray[np.intp],
    ground: NDArray[np.bool_],
    depths: NDArray[np.float64],
    factor: float,
) -> NDArray[np.bool_]:
    """Say whether the ground on the side of each of a neck's vertices is `factor` times as wide.

    It is measured along lines parallel to the neck's, at each of these depths.
    """
    widens, (rows, columns) = np.ones((len(necks), 2), np.bool_), ground.shape
    for index, link in enumerate(necks):
        a, b = diagram.sites[diagram.sides[link, 0]], diagram.sites[diagram.sides[link, 1]]
        width = 2 * diagram.clearance[link]
        dx, dy = (b[0] - a[0]) / width, (b[1] - a[1]) / width
        for side in range(2):
            for depth in depths:
                ahead, run = (2 * side - 1) * depth, 0
                x, y = (a[0] + b[0]) / 2 + 1 + ahead * dy, (a[1] + b[1]) / 2 + 1 - ahead * dx
                for sign in (-1, 1):
                    step = sign / 2
                    while run < factor * width:
                        column, row = x + step * dx, y + step * dy
                        is_on_map = 0 <= row < rows and 0 <= column < columns
                        if not (is_on_map and ground[int(row), int(column)]):
                            break
                        step, run = step + sign, run + 1
                if run < factor * width:
                    widens[index, side] = False
                    break
    return widens


@kernel
def _close_dead_ends(
    diagram: Voronoi, is_way: NDArray[np.bool_], opens: NDArray[np.bool_], min_area: float
) -> NDArray[np.bool_]:
    """Peel leaves off, and mark the first link that opens outwards with enough area behind it."""
    kept, fronts = np.ones(len(opens), np.bool_), np.zeros(len(opens), np.bool_)
    degree, area = np.zeros(len(is_way), np.int8), diagram.area.copy()
    for vertex in diagram.ends.ravel():
        degree[vertex] += 1
    for start in range(len(degree)):
        leaf = start
        while degree[leaf] == 1 and not is_way[leaf]:
            side = 0
            while diagram.links[leaf, side] < 0 or not kept[diagram.links[leaf, side]]:
                side += 1
            link = diagram.links[leaf, side]
            outer = int(diagram.ends[link, 0] == leaf)
            if opens[link, outer] and area[leaf] >= min_area:
                fronts[link] = True
                break
            kept[link], degree[leaf] = False, 0
            area[diagram.ends[link, outer]] += area[leaf]
            leaf = diagram.ends[link, outer]
            degree[leaf] -= 1
    return fronts
