"""The Delaunay triangulation of cell corners, in exact integer arithmetic."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import inline, kernel

#: Sites go in at every 2^LEVELS-th first, then at half that stride, and so on down to each.
LEVELS = 12


# Indices are unsigned, which spares numba a test for a negative one at each use.
ZERO, ONE, TWO, THREE = np.arange(4, dtype=np.uint64)


class Triangulation(NamedTuple):
    """Anticlockwise triangles as half-edges: `4t`, `4t + 1` and `4t + 2` go round triangle `t`.

    Triangle 0 stands for all that is outside the box. No point is in its circle.
    """

    #: The sites, then the four corners of a box round them.
    points: NDArray[np.int64]
    #: The point that each half-edge leaves.
    origin: NDArray[np.uint32]
    #: The half-edge that runs the other way.
    twin: NDArray[np.uint32]


def triangulate(sites: NDArray[np.int32], columns: int, rows: int) -> Triangulation:
    """Triangulate sites from `(0, 0)` to `(columns, rows)`. A repeated site is used once.

    It is fastest when sites that follow each other are near each other, as on a contour.
    """
    box = [(-1, -1), (columns + 1, -1), (columns + 1, rows + 1), (-1, rows + 1)]
    points = np.concatenate([sites, box], dtype=np.int64)
    origin, twin = np.zeros((2, 8 * len(sites) + 12), np.uint32)
    origin[:12] = len(sites) + np.array([0, 0, 0, 0, 0, 1, 2, 0, 2, 3, 0, 0])
    twin[[6, 10]] = 10, 6
    size = _insert_all(points, origin, twin)
    return Triangulation(points, origin[:size], twin[:size])


@inline
def following(edge: Any) -> Any:
    """Return the next half-edge round the same triangle."""
    return edge - TWO if edge & TWO else edge + ONE


@inline
def _in_circle(
    points: NDArray[np.int64], origin: NDArray[np.uint32], first: Any, x: int, y: int
) -> bool:
    """Whether (x, y) is strictly inside a triangle's circle. Exact up to 16,384 a side."""
    a, b, c = origin[first], origin[first + ONE], origin[first + TWO]
    ax, ay = points[a, 0] - x, points[a, 1] - y
    bx, by = points[b, 0] - x, points[b, 1] - y
    cx, cy = points[c, 0] - x, points[c, 1] - y
    return (
        (ax * ax + ay * ay) * (bx * cy - cx * by)
        + (bx * bx + by * by) * (cx * ay - ax * cy)
        + (cx * cx + cy * cy) * (ax * by - bx * ay)
    ) > 0


@kernel
def _insert_all(
    points: NDArray[np.int64], origin: NDArray[np.uint32], twin: NDArray[np.uint32]
) -> int:
    """Bowyer and Watson: each site replaces the triangles whose circles hold it with a fan.

    Inserting coarse to fine keeps those few, and each walk starts at the site before on the
    contour, so a site costs the same however many there are. Return the half-edges in use.
    """
    sites = len(points) - 4
    near = np.empty(sites, np.uint32)
    # The half-edges still to test; the triangles to reuse; the rim of the hole, in order.
    scratch = np.empty((4, sites + 8), np.uint32)
    pending, freed, rim_origin, rim_twin = scratch[0], scratch[1], scratch[2], scratch[3]
    size, first = np.uint64(12), np.uint64(4)
    for level in range(LEVELS, -1, -1):
        stride = 1 << level
        for site in range(stride - 1, sites, stride if level == LEVELS else 2 * stride):
            x, y = points[site, 0], points[site, 1]
            edge = np.uint64(near[site - stride]) if site >= stride else first
            passed = 0
            while passed < 3:  # walk until the site is on the inner side of three edges
                after = following(edge)
                a, b = origin[edge], origin[after]
                if (points[a, 0] - x) * (points[b, 1] - y) < (points[a, 1] - y) * (
                    points[b, 0] - x
                ):
                    edge, passed = following(np.uint64(twin[edge])), 1
                else:
                    edge, passed = after, passed + 1
            near[site] = first = edge & ~THREE
            if not _in_circle(points, origin, first, x, y):
                continue  # it is one of that triangle's corners

            pending[0], pending[1], pending[2], freed[0] = first + TWO, first + ONE, first, first
            waiting, removed, rim = THREE, ONE, ZERO
            while waiting:
                waiting -= ONE
                edge = np.uint64(pending[waiting])
                across = np.uint64(twin[edge])
                if _in_circle(points, origin, across & ~THREE, x, y):
                    after = following(across)
                    pending[waiting], pending[waiting + ONE] = following(after), after
                    freed[removed] = across & ~THREE
                    waiting, removed = waiting + TWO, removed + ONE
                else:
                    rim_origin[rim], rim_twin[rim] = origin[edge], across
                    rim += ONE

            freed[removed], freed[removed + ONE] = size, size + np.uint64(4)
            size += np.uint64(8)
            old = freed[rim - ONE]
            for k in range(rim):
                new, corner = freed[k], rim_origin[k]
                origin[new], origin[old + ONE], origin[new + TWO] = corner, corner, site
                twin[new], twin[new + TWO], twin[old + ONE] = rim_twin[k], old + ONE, new + TWO
                twin[rim_twin[k]], old = new, new
    return np.int64(size)  # type: ignore[return-value]
