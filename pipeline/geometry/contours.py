"""Step 1: label the obstacles and trace their contours along the edges of cells."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.grid.components import drop_small, find_runs
from pipeline.grid.cracks import without_cracks
from pipeline.grid.jit import kernel
from pipeline.model.terrain import Terrain

#: No speck is longer than this many times the side of the largest square one.
SPECK_LENGTH = 1.5
#: The analysis takes some hundreds of bytes for each step of an outline.
MAX_OUTLINE = 20_000_000


class Contours(NamedTuple):
    """Closed rings of cell corners, one unit step apart, with the blocked side on their right.

    "Right" is as seen with x to the right and y up. Rings come obstacle by obstacle, each outer
    ring before its holes. The last ring is the map's border, and has obstacle 0.
    """

    #: `(column, row)` of each corner. A ring does not repeat its first one.
    points: NDArray[np.int32]
    #: Where each ring starts in `points`, and where the last one ends.
    offsets: NDArray[np.intp]
    obstacle: NDArray[np.int32]
    #: Whether the step that leaves each corner has ground on its left.
    is_wall: NDArray[np.bool_]
    #: The ground that is split into regions, with a margin of one blocked cell all round.
    ground: NDArray[np.bool_]
    #: The cells of it that a unit can stand on: no specks, and no margin.
    bare: NDArray[np.bool_]


def trace_obstacles(terrain: Terrain) -> Contours:
    """Return the contours of the blocked ground and the buildings, specks left out."""
    rows, columns = terrain.walkable.shape
    bare = without_cracks(terrain.passable(kinds={"building"}), terrain.profile.obstacle_gap)
    drop_small(bare, terrain.profile.min_island_area)
    obstacles = ~bare
    row, start, label = _drop_small_obstacles(obstacles, terrain.profile.min_obstacle_area)

    padded, blocked = np.zeros((2, rows + 2, columns + 2), np.bool_)
    padded[1:-1, 1:-1], blocked[1:-1, 1:-1] = ~obstacles, obstacles
    steps = 2 * (len(row) + rows + columns) + np.count_nonzero(blocked[1:] != blocked[:-1])
    if steps > MAX_OUTLINE:
        raise TerrainError(
            f"the obstacles' outlines are {steps} cells long; the limit is {MAX_OUTLINE}"
        )
    order = np.argsort(label, kind="stable")
    points, is_wall, offsets, first_run = _trace(
        padded, blocked, row[order], start[order], int(steps)
    )
    obstacle = np.append(label[order[first_run]], np.int32(0))
    return Contours(points, offsets, obstacle, is_wall, padded, bare)


def _drop_small_obstacles(
    obstacles: NDArray[np.bool_], min_area: int
) -> tuple[NDArray[np.int32], ...]:
    """Clear the specks; return the row, start and new label of the other obstacles' runs."""
    runs, (rows, columns) = find_runs(obstacles, diagonal=True), obstacles.shape
    top, left, bottom, right = runs.boxes()
    # One with a hole, or on the border, may be all that parts two islands.
    is_speck = (runs.areas < min_area) & (runs.holes == 0)
    is_speck[1:] &= (top > 0) & (left > 0) & (bottom < rows) & (right < columns)
    # A thin wall is no speck either, however little it covers.
    is_speck[1:] &= np.maximum(bottom - top, right - left) <= SPECK_LENGTH * min_area**0.5
    runs.fill(obstacles, is_speck, False)
    kept = ~is_speck.take(runs.label)
    return (
        runs.row[kept],
        runs.start[kept],
        (~is_speck).cumsum(dtype=np.int32).take(runs.label[kept]) - 1,
    )


@kernel
def _trace(
    ground: NDArray[np.bool_],
    blocked: NDArray[np.bool_],
    run_row: NDArray[np.int32],
    run_start: NDArray[np.int32],
    steps: int,
) -> tuple[NDArray[np.int32], NDArray[np.bool_], NDArray[np.intp], NDArray[np.intp]]:
    """Follow every ring once, from the first run whose left edge lies on it; then the border.

    At each corner the walk turns left if it can, so obstacles that share a corner are one.
    """
    points, is_wall = np.empty((steps, 2), np.int32), np.empty(steps, np.bool_)
    offsets, first_run = np.zeros(len(run_row) + 2, np.intp), np.empty(len(run_row), np.intp)
    seen = np.zeros(blocked.shape, np.bool_)
    count = rings = 0
    for run in range(len(run_row)):
        x, y, dx, dy = run_start[run] + 0, run_row[run] + 0, 0, 1
        if seen[y, x]:
            continue
        while not (dy == 1 and seen[y, x]):
            if dy == 1:
                seen[y, x] = True
            points[count, 0], points[count, 1] = x, y
            is_wall[count] = ground[y + (1 + dy + dx) // 2, x + (1 + dx - dy) // 2]
            count += 1
            x, y = x + dx, y + dy
            if blocked[y + (1 + dy + dx) // 2, x + (1 + dx - dy) // 2]:
                dx, dy = -dy, dx
            elif not blocked[y + (1 + dy - dx) // 2, x + (1 + dx + dy) // 2]:
                dx, dy = dy, -dx
        first_run[rings] = run
        rings += 1
        offsets[rings] = count

    x, y, dx, dy = 0, 0, 1, 0
    for side in range(4):
        for _ in range(ground.shape[1 - side % 2] - 2):
            points[count, 0], points[count, 1] = x, y
            is_wall[count] = ground[y + (1 + dy + dx) // 2, x + (1 + dx - dy) // 2]
            count += 1
            x, y = x + dx, y + dy
        dx, dy = -dy, dx
    offsets[rings + 1] = count
    return points, is_wall, offsets[: rings + 2], first_run[:rings]
