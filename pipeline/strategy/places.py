"""Picking the best few places from scores on a tiling."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.influence.tiling import Tiling
from pipeline.model import checks
from pipeline.model.frame import Point, PointLike, as_points


class Place(NamedTuple):
    position: Point
    #: Higher is better. Scores compare only within one answer.
    score: float


def position(tiling: Tiling, node: Any) -> Point:
    return Point(*tiling.centres[node].tolist())


def one_point(point: PointLike) -> NDArray[np.float64]:
    points: Any = [point]
    if len(found := as_points(points)) != 1:
        raise TerrainError(f"a point is (x, y), not {point!r:.60}")
    return found


def best_places(tiling: Tiling, scores: NDArray[Any], count: int, apart: float) -> list[Place]:
    """Return the ground nodes with the highest positive scores, each `apart` from the others."""
    nodes = np.flatnonzero(scores > 0)
    places: list[Place] = []
    count = checks.whole("count", count)
    while len(nodes) and len(places) < count:
        best = nodes[scores[nodes].argmax()]
        places.append(Place(position(tiling, best), float(scores[best])))
        nodes = nodes[straight_distances(tiling, best, nodes) > apart]
    return places


def straight_distances(tiling: Tiling, node: Any, others: Any) -> NDArray[np.float32]:
    """Return the distances between tiles as the crow flies, in map units."""
    x, y, _ = tiling.nodes
    return np.sqrt((x[others] - x[node]) ** 2 + (y[others] - y[node]) ** 2) * tiling.size
