"""Areas that change, such as forests, towns and armies: convex hulls round groups of points."""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from pipeline.errors import TerrainError
from pipeline.grid.components import find_root
from pipeline.grid.jit import kernel
from pipeline.model import checks
from pipeline.model.frame import Point, as_points
from pipeline.model.shapes import Polygon

#: A box's key is its row times this, plus its column.
ROW = 2**31
#: What to add to a key for each box within two of it that comes later.
LATER_BOXES = [y * ROW + x for y in range(3) for x in range(-2, 3) if (y, x) > (0, 0)]


class Cluster(NamedTuple):
    #: Indices into the points.
    members: tuple[int, ...]
    center: Point
    hull: Polygon


def hulls(points: ArrayLike, gap: float, margin: float | None = None) -> list[Cluster]:
    """Group points that are within `gap` of each other in a straight line; the largest first.

    Each hull is grown by `margin`, by default a quarter of the gap, so one point has an area too.
    """
    places, gap = as_points(points), checks.positive("gap", gap)
    margin = checks.positive("margin", gap / 4 if margin is None else margin)
    checks.each("points", places.ravel(), places.size)
    if not len(places):
        return []
    _, label, sizes = np.unique(_chains(places, gap), return_inverse=True, return_counts=True)
    order, starts = label.argsort(kind="stable"), sizes.cumsum() - sizes
    twice = order.repeat(2)  # a line needs two points, and is far quicker to make than points are
    cores = shapely.convex_hull(shapely.linestrings(places[twice], indices=label[twice]))
    grown = np.asarray(shapely.buffer(cores, margin, quad_segs=2))
    centres = np.add.reduceat(places[order], starts) / sizes[:, None]
    clusters = [
        Cluster(tuple(members.tolist()), Point(*centre), hull)
        for members, centre, hull in zip(
            np.split(order, starts[1:]), centres.tolist(), grown, strict=True
        )
    ]
    return sorted(clusters, key=lambda cluster: (-len(cluster.members), cluster.center))


def _chains(places: NDArray[np.float64], gap: float) -> NDArray[np.intp]:
    """Return a number for each point, which it shares with those that a chain of gaps leads to."""
    # All points in a box this small are within the gap of each other.
    boxes = (places - places.min(axis=0)) // (gap / 1.5) + 2
    if boxes.max() > ROW / 2:
        raise TerrainError(f"a gap of {gap:g} is too small for points so far apart")
    column, row = boxes.astype(np.int64).T
    keys = row * ROW + column
    order = keys.argsort()
    used, firsts, box = np.unique(keys[order], return_index=True, return_inverse=True)
    wanted = used[:, None] + LATER_BOXES
    found = np.searchsorted(used, wanted).clip(0, len(used) - 1)
    neighbors = np.where(used[found] == wanted, found, -1)
    chain = np.empty(len(places), np.intp)
    chain[order] = _join(places[order], np.append(firsts, len(places)), neighbors, gap)[box]
    return chain


@kernel
def _join(
    points: NDArray[np.float64], first: NDArray[np.intp], neighbors: NDArray[np.intp], gap: float
) -> NDArray[np.int32]:
    """Return a number for each box, which it shares with those that a chain of points leads to."""
    x, y = points[:, 0], points[:, 1]
    parent = np.empty(len(neighbors), np.int32)
    for box in range(len(parent)):
        parent[box] = box
    for box in range(len(parent)):
        for other in neighbors[box]:
            if other < 0:
                continue
            one, two = find_root(parent, box), find_root(parent, other)
            for a in range(first[box], first[box + 1]):
                if parent[two] == one:
                    break
                for b in range(first[other], first[other + 1]):
                    across, down = x[a] - x[b], y[a] - y[b]
                    if across * across + down * down <= gap * gap:
                        parent[two] = one
    for box in range(len(parent)):
        parent[box] = find_root(parent, box)
    return parent
