"""Simplify the contours by Douglas and Peucker's method, into obstacles and walls.

The tolerance is the grid itself: a shortcut must leave every cell's centre on its own side. So no
line crosses another, no passage opens or closes, and the polygons rasterize back to the grid.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.geometry.contours import Contours
from pipeline.grid.jit import inline, kernel

#: Walls are cut into pieces of this many segments, so that an index finds the near ones.
PIECE_SEGMENTS = 64


class Polylines(NamedTuple):
    """Polylines as `(column, row)` points, each with the id of its obstacle (0 for the border)."""

    points: NDArray[np.float64]
    offsets: NDArray[np.intp]
    obstacle: NDArray[np.int32]


class Outlines(NamedTuple):
    #: The obstacles' closed rings.
    rings: Polylines
    #: The parts of those rings, and of the border, that have ground beside them. A piece ends at
    #: every pin, so that walls and chokepoints meet only at their ends.
    walls: Polylines


def simplify(contours: Contours, pins: NDArray[np.intp]) -> Outlines:
    """Simplify, keeping the corners `pins`, and those that anchor an obstacle to the border."""
    is_pinned = np.zeros(len(contours.points), np.bool_)
    is_pinned[pins.ravel()] = True
    points, corner, offsets = _simplify_rings(contours, is_pinned)
    rings = Polylines(points[: offsets[-2]], offsets[:-1], contours.obstacle[:-1])
    return Outlines(rings, _cut_walls(contours, is_pinned, points, corner, offsets))


@kernel
def _cut_walls(
    contours: Contours,
    is_pinned: NDArray[np.bool_],
    points: NDArray[np.float64],
    half_steps: NDArray[np.intp],
    offsets: NDArray[np.intp],
) -> Polylines:
    """Return the pieces of wall along the simplified rings."""
    out, starts = np.empty((2 * len(points), 2)), np.empty(len(points) + 1, np.intp)
    obstacle, count, pieces = np.empty(len(points), np.int32), 0, 0
    for ring in range(len(contours.obstacle)):
        segments = 0
        for at in range(offsets[ring], offsets[ring + 1] - 1):
            corner = half_steps[at] // 2
            if not contours.is_wall[corner]:
                segments = 0
                continue
            if segments % PIECE_SEGMENTS == 0 or (is_pinned[corner] and half_steps[at] % 2 == 0):
                starts[pieces], obstacle[pieces] = count, contours.obstacle[ring]
                out[count, 0], out[count, 1] = points[at, 0], points[at, 1]
                count, pieces, segments = count + 1, pieces + 1, 0
            out[count, 0], out[count, 1] = points[at + 1, 0], points[at + 1, 1]
            count, segments = count + 1, segments + 1
    starts[pieces] = count
    return Polylines(out[:count], starts[: pieces + 1], obstacle[:pieces])


@kernel
def _simplify_rings(
    contours: Contours, is_pinned: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], NDArray[np.intp], NDArray[np.intp]]:
    """Return closed rings: their points, each one's index in half steps, and their offsets."""
    longest, rings = 0, len(contours.obstacle)
    for ring in range(rings):
        longest = max(longest, contours.offsets[ring + 1] - contours.offsets[ring])
    # Twice round, in half cells, so that a stretch may pass the ring's start.
    path, is_kept = np.empty((4 * longest + 1, 2), np.int32), np.empty(4 * longest + 1, np.bool_)
    most = 2 * len(is_pinned) + rings
    out, index = np.empty((most, 2)), np.empty(most, np.intp)
    offsets, count = np.zeros(rings + 1, np.intp), 0
    for ring in range(rings):
        start = contours.offsets[ring]
        size = 2 * (contours.offsets[ring + 1] - start)
        first = _lay_out(contours, is_pinned, start, size // 2, path, is_kept)
        here = first
        while True:
            out[count, 0], out[count, 1] = path[here, 0] / 2, path[here, 1] / 2
            index[count] = 2 * start + here % size
            count += 1
            if here == first + size:
                break
            there = here + 1
            while not is_kept[there]:
                there += 1
            while there > here + 2 and not _keeps_centres(path, here, there):
                there = _keep_farthest(path, is_kept, here, there)
            here = there
        offsets[ring + 1] = count
    return out[:count], index[:count], offsets


@kernel
def _lay_out(
    contours: Contours,
    is_pinned: NDArray[np.bool_],
    start: int,
    steps: int,
    path: NDArray[np.int32],
    is_kept: NDArray[np.bool_],
) -> int:
    """Lay out a ring's corners and the middles of its steps; return the first that is kept.

    The middles are the candidates, which makes a staircase one slope. Where two longer stretches
    meet, their corner is real and is kept. A corner where the ring touches itself never is.
    """
    points, ground, size = contours.points[start : start + steps], contours.ground, 2 * steps
    rows, columns = ground.shape[0] - 2, ground.shape[1] - 2
    is_wall, kept = contours.is_wall[start : start + steps], 0
    for step in range(steps):
        x, y = points[step, 0], points[step, 1]
        ahead = step + 1 - steps  # negative indices count from the end
        dx, dy = points[ahead, 0] - x, points[ahead, 1] - y
        path[2 * step, 0], path[2 * step, 1] = 2 * x, 2 * y
        path[2 * step + 1, 0], path[2 * step + 1, 1] = 2 * x + dx, 2 * y + dy
        # Two steps in a line move x by 0 or 2.
        before, after = abs(points[step - 2, 0] - x), abs(points[ahead + 1, 0] - x)
        turns = dx != x - points[step - 1, 0]
        is_real = turns and before != 1 and after != 1
        pinched = ground[y, x] == ground[y + 1, x + 1] != ground[y, x + 1] == ground[y + 1, x]
        meets_border = is_wall[step] != is_wall[step - 1]
        anchors = meets_border or ((x == 0 or x == columns) and (y == 0 or y == rows))
        keep = is_pinned[start + step] or anchors or (is_real and not pinched)
        is_kept[2 * step], is_kept[2 * step + 1] = keep, False
        kept += keep
    if not kept:
        is_kept[1] = True
    for at in range(size, 2 * size + 1):
        path[at, 0], path[at, 1], is_kept[at] = (
            path[at - size, 0],
            path[at - size, 1],
            is_kept[at - size],
        )
    first = 0
    while not is_kept[first]:
        first += 1
    return first


@inline
def _keeps_centres(path: NDArray[np.int32], first: int, last: int) -> bool:
    """Whether the straight line passes between the two cell centres beside each step."""
    x, y = np.int64(path[first, 0]), np.int64(path[first, 1])
    dx, dy = path[last, 0] - x, path[last, 1] - y
    for middle in range(first | 1, last + 1, 2):
        aside = dx * (path[middle, 1] - y) - dy * (path[middle, 0] - x)
        ahead = dx * (path[middle, 0] - path[middle - 1, 0])
        ahead += dy * (path[middle, 1] - path[middle - 1, 1])
        if abs(aside) >= ahead:
            return False
    return True


@inline
def _keep_farthest(
    path: NDArray[np.int32], is_kept: NDArray[np.bool_], first: int, last: int
) -> int:
    """Keep the candidate farthest from the line, and return it.

    Of several, the first and the last are both kept, so the result is the same in a mirror.
    """
    x, y = np.int64(path[first, 0]), np.int64(path[first, 1])
    dx, dy = path[last, 0] - x, path[last, 1] - y
    most, earliest, latest = -1, first, first
    for middle in range((first + 1) | 1, last, 2):
        across, down = path[middle, 0] - x, path[middle, 1] - y
        aside = abs(dx * down - dy * across) if dx or dy else across * across + down * down
        if aside > most:
            most, earliest = aside, middle
        if aside == most:
            latest = middle
    is_kept[earliest] = is_kept[latest] = True
    return earliest
