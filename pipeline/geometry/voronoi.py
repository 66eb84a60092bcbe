"""Step 2: the Voronoi diagram of the walls, on the ground between them.

Its sites are all the cell corners on a wall. Two such corners a step apart are always Delaunay
neighbours, so no triangle crosses a wall, and every narrowest gap is measured exactly.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.geometry.contours import Contours
from pipeline.geometry.delaunay import Triangulation, following, triangulate
from pipeline.grid.jit import inline, kernel


class Voronoi(NamedTuple):
    """A vertex for each Delaunay triangle on the ground, and a link across each shared side."""

    #: Each site's `(column, row)` and its index in the contours; the pairs of sites along walls.
    sites: NDArray[np.int32]
    site_corner: NDArray[np.intp]
    walls: NDArray[np.int32]

    #: Each vertex's place, its distance to the walls, and its triangle's area and sites.
    position: NDArray[np.float64]
    radius: NDArray[np.float64]
    area: NDArray[np.float64]
    corners: NDArray[np.int32]
    #: Its three links; -1 where the triangle's side is a wall.
    links: NDArray[np.int32]
    #: Whether it lies in its own triangle, so that no link leads straight to more room.
    is_peak: NDArray[np.bool_]

    #: Each link's two vertices, and the sites to its right and left, going from first to second.
    ends: NDArray[np.int32]
    sides: NDArray[np.int32]
    #: The least distance to the walls along it.
    clearance: NDArray[np.float64]
    #: Whether that lies between its ends, in the middle of the line that joins its sites.
    is_neck: NDArray[np.bool_]
    #: Whether that line keeps half a cell from all other sites, and so from simplified walls.
    can_cut: NDArray[np.bool_]


def voronoi(contours: Contours) -> Voronoi:
    site_corner = np.flatnonzero(contours.is_wall)
    sites = contours.points.take(site_corner, axis=0)
    rows, columns = contours.ground.shape
    triangles = triangulate(sites, columns - 2, rows - 2)
    vertex, count = _number_ground_triangles(triangles, contours.ground)
    most = 3 * count // 2
    diagram = Voronoi(
        sites,
        site_corner,
        walls=np.empty((len(sites), 2), np.int32),
        position=np.empty((count, 2)),
        radius=np.empty(count),
        area=np.empty(count),
        corners=np.empty((count, 3), np.int32),
        links=np.full((count, 3), -1, np.int32),
        is_peak=np.empty(count, np.bool_),
        ends=np.empty((most, 2), np.int32),
        sides=np.empty((most, 2), np.int32),
        clearance=np.empty(most),
        is_neck=np.empty(most, np.bool_),
        can_cut=np.empty(most, np.bool_),
    )
    links = _fill(diagram, triangles, vertex)
    per_link = ("ends", "sides", "clearance", "is_neck", "can_cut")
    return diagram._replace(**{name: getattr(diagram, name)[:links] for name in per_link})


@kernel
def _number_ground_triangles(
    triangles: Triangulation, ground: NDArray[np.bool_]
) -> tuple[NDArray[np.int32], int]:
    """Number the triangles that have their centroid on the ground; the others get -1."""
    points, origin = triangles.points, triangles.origin
    vertex, count = np.empty(len(origin) // 4, np.int32), 0
    for triangle in range(len(vertex)):
        a, b, c = origin[4 * triangle], origin[4 * triangle + 1], origin[4 * triangle + 2]
        column = (points[a, 0] + points[b, 0] + points[c, 0] + 3) // 3
        row = (points[a, 1] + points[b, 1] + points[c, 1] + 3) // 3
        inside = ground[row, column] and max(a, b, c) < len(points) - 4
        vertex[triangle] = count if inside else -1
        count += inside
    return vertex, count


@inline
def _facing_angle(points: NDArray[np.int64], a: int, b: int, apex: int) -> tuple[int, int]:
    """Return the cosine and the sine of the angle at `apex`, both times the same factor."""
    ax, ay = points[a, 0] - points[apex, 0], points[a, 1] - points[apex, 1]
    bx, by = points[b, 0] - points[apex, 0], points[b, 1] - points[apex, 1]
    return ax * bx + ay * by, abs(ax * by - ay * bx)


@kernel
def _fill(out: Voronoi, triangles: Triangulation, vertex: NDArray[np.int32]) -> int:
    """Work out each vertex, and its links to earlier vertices. Return the number of links."""
    points, origin, twin = triangles
    links = walls = 0
    for triangle in range(len(vertex)):
        here = vertex[triangle]
        if here < 0:
            continue
        a, b, c = origin[4 * triangle], origin[4 * triangle + 1], origin[4 * triangle + 2]
        bx, by = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
        cx, cy = points[c, 0] - points[a, 0], points[c, 1] - points[a, 1]
        ab, ac, bc = bx * bx + by * by, cx * cx + cy * cy, (bx - cx) ** 2 + (by - cy) ** 2
        cross = bx * cy - by * cx
        x, y = (cy * ab - by * ac) / (2 * cross), (bx * ac - cx * ab) / (2 * cross)
        out.position[here, 0], out.position[here, 1] = points[a, 0] + x, points[a, 1] + y
        out.radius[here] = math.sqrt(x * x + y * y)
        out.area[here] = cross / 2
        out.is_peak[here] = 2 * max(ab, ac, bc) <= ab + ac + bc

        for side in range(3):
            across = twin[4 * triangle + side]
            there = vertex[across >> 2]
            out.corners[here, side] = a
            if there < 0:
                out.walls[walls, 0], out.walls[walls, 1] = a, b
                walls += 1
            elif there < here:
                cosine, sine = _facing_angle(points, a, b, c)
                far = origin[following(following(np.uint64(across)))]
                far_cosine, far_sine = _facing_angle(points, a, b, far)
                is_neck = cosine > 0 and far_cosine > 0
                gap = (points[a, 0] - points[b, 0]) ** 2 + (points[a, 1] - points[b, 1]) ** 2
                out.links[here, side] = out.links[there, across & 3] = links
                out.ends[links, 0], out.ends[links, 1] = here, there
                out.sides[links, 0], out.sides[links, 1] = a, b
                out.is_neck[links] = is_neck
                out.clearance[links] = (
                    math.sqrt(gap) / 2 if is_neck else min(out.radius[here], out.radius[there])
                )
                # Both angles under 135 degrees. A right angle would put a vertex on the line,
                # and which of a circle's chords are links is chance.
                out.can_cut[links] = (
                    min(cosine + sine, far_cosine + far_sine) > 0
                    and cosine * far_cosine != 0
                    and cosine * far_sine + far_cosine * sine != 0
                )
                links += 1
            a, b, c = b, c, a
    return links
