"""Measure each chokepoint on bare ground: its width, direction, mouths and slope."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from pipeline.geometry.nodes import Nodes
from pipeline.grid.closest import closest_map
from pipeline.grid.ragged import ranges
from pipeline.model.features import Chokepoint, Layout, Region
from pipeline.model.frame import Frame, Point
from pipeline.model.terrain import Terrain

# Where the ground on each side is sampled: shares of the line, and of the reach beyond it.
_ACROSS, _BEYOND = (
    np.ravel(a) for a in np.meshgrid(np.linspace(0.1, 0.9, 5), np.linspace(0.3, 1, 6))
)


def measure_chokepoints(
    terrain: Terrain,
    nodes: Nodes,
    lines: Sequence[shapely.LineString],
    regions: Sequence[Region],
    labels: NDArray[Any],
) -> tuple[Chokepoint, ...]:
    frame = terrain.frame
    ends = grid_ends(lines, frame)
    across = ends[:, 1] - ends[:, 0]
    cells = np.hypot(*across.T)
    forward = across[:, ::-1] * (1, -1) / cells[:, None]
    direction = (frame.to_map(forward) - frame.to_map((0, 0))).round(9) / frame.cell_size
    widths = (cells * frame.cell_size).tolist()

    first, second = (
        _level(terrain, labels, regions, nodes.regions[:, side], ends, forward * (2 * side - 1))
        for side in (0, 1)
    )
    top = np.where(first > second, *nodes.regions.T)
    high_side = np.where(np.abs(first - second) >= terrain.profile.level_step, top, None)  # type: ignore[call-overload]
    columns: list[Iterable[Any]] = [
        range(1, len(lines) + 1),
        lines,
        map(Point._make, frame.to_map(ends.mean(axis=1)).tolist()),
        map(tuple, nodes.regions.tolist()),
        widths,
        map(Point._make, (direction + 0.0).tolist()),
        (nodes.length * frame.cell_size).tolist(),
        ((Point(*a), Point(*b)) for a, b in frame.to_map(nodes.mouths).tolist()),
        high_side.tolist(),
        widths,
    ]
    return tuple(map(Chokepoint, *columns, strict=True))


def closest_chokepoints(
    layout: Layout, chokepoints: Sequence[Chokepoint], passable: NDArray[np.bool_]
) -> NDArray[Any]:
    """Return, for every cell, the id of the chokepoint that a ground unit reaches first."""
    terrain = layout.terrain
    on_line = crossed_cells(grid_ends([c.line for c in chokepoints], terrain.frame), layout.labels)
    seeds = [on_line]
    is_on_line = np.zeros(passable.size, np.bool_)
    is_on_line[on_line[0]] = True
    # A line that is buried in blockers is reached when they are.
    for chokepoint in chokepoints:
        if chokepoint.blockers:
            pile = np.concatenate([terrain.footprints.of(n) for n in chokepoint.blockers])
            pile = pile[~is_on_line[pile]]
            seeds.append((pile, np.full(len(pile), chokepoint.id)))
    return closest_map(passable, *map(np.concatenate, zip(*seeds, strict=True)))


def grid_ends(lines: Sequence[shapely.LineString], frame: Frame) -> NDArray[np.float64]:
    """Return the `(column, row)` of both ends of each line. They are corners of cells."""
    return frame.to_grid(shapely.get_coordinates(lines)).round().reshape(-1, 2, 2)


def crossed_cells(
    ends: NDArray[np.float64], labels: NDArray[Any]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the ground cells along each line, and the id of the chokepoint that each is on."""
    across = ends[:, 1] - ends[:, 0]
    steps = np.abs(across).max(axis=1, initial=1).astype(np.intp)
    line = np.repeat(np.arange(len(ends)), steps)
    share = (ranges(steps) + 0.5) / steps[line]
    points = ends[line, 0] + across[line] * share[:, None]
    # A line along the edges of cells has those on both of its sides.
    both = np.concatenate([points - 1e-6, points + 1e-6]).astype(np.intp)
    cells = both[:, 1] * labels.shape[1] + both[:, 0]
    on_ground = labels.ravel()[cells] > 0
    return cells[on_ground], np.tile(line + 1, 2)[on_ground]


def _level(
    terrain: Terrain,
    labels: NDArray[Any],
    regions: Sequence[Region],
    side: NDArray[np.int32],
    ends: NDArray[np.float64],
    outward: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Return the median height of each line's `side` region near it: a ramp may be longer."""
    reach = 2 * terrain.profile.hall_height
    start, across = ends[:, :1], ends[:, 1:] - ends[:, :1]
    points = start + across * _ACROSS[:, None] + outward[:, None] * (reach * _BEYOND[:, None])
    rows, columns = labels.shape
    column, row = points[..., 0].clip(0, columns - 1), points[..., 1].clip(0, rows - 1)
    cells = row.astype(np.intp), column.astype(np.intp)
    inside = labels[cells] == side[:, None]
    heights = np.sort(np.where(inside, terrain.height[cells], np.inf), axis=1)
    found = inside.sum(axis=1)
    whole = np.array([region.height for region in regions])[side - 1]
    return np.where(found > 0, heights[np.arange(len(side)), (found - 1) // 2], whole)
