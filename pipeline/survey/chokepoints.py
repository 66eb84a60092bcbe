"""Measure each chokepoint on bare ground: its width, direction, mouths and slope."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.geometry.nodes import Nodes
from pipeline.grid.closest import closest_map
from pipeline.grid.ragged import ranges
from pipeline.model.features import Chokepoint, Region
from pipeline.model.frame import Frame
from pipeline.model.keys import place_keys
from pipeline.model.table import MISSING, Table
from pipeline.model.terrain import Terrain
from pipeline.survey.gaps import Gaps

# Where the ground on each side is sampled: shares of the line, and of the reach beyond it.
_ACROSS, _BEYOND = (
    np.ravel(a) for a in np.meshgrid(np.linspace(0.1, 0.9, 5), np.linspace(0.3, 1, 6))
)


def measure_chokepoints(
    terrain: Terrain,
    nodes: Nodes,
    lines: list[bytes],
    regions: Table[Region],
    labels: NDArray[Any],
    gaps: Gaps,
) -> Table[Chokepoint]:
    frame, ends = terrain.frame, nodes.ends
    region_a, region_b = nodes.regions.T.astype(np.int64)
    across = ends[:, 1] - ends[:, 0]
    cells = np.hypot(*across.T)
    forward = across[:, ::-1] * (1, -1) / cells[:, None]
    direction = (frame.to_map(forward) - frame.to_map((0, 0))).round(9) / frame.cell_size

    level_a = _level(terrain, labels, regions, region_a, ends, -forward)
    level_b = _level(terrain, labels, regions, region_b, ends, forward)
    is_ramp = np.abs(level_a - level_b) >= terrain.profile.level_step
    mouths = frame.to_map(nodes.mouths)
    centers = frame.to_map(ends.mean(axis=1))
    return Table(
        Chokepoint,
        key=place_keys("chokepoint", centers, frame.cell_size),
        line=lines,
        center=centers,
        region_a=region_a,
        region_b=region_b,
        width=cells * frame.cell_size,
        direction=direction + 0.0,
        length=nodes.length * frame.cell_size,
        mouth_a=mouths[:, 0],
        mouth_b=mouths[:, 1],
        high_side=np.where(is_ramp, np.where(level_a > level_b, region_a, region_b), MISSING),
        **gaps._asdict(),
    )


def closest_chokepoints(
    terrain: Terrain,
    ends: NDArray[np.float64],
    bare: NDArray[np.bool_],
    passable: NDArray[np.bool_],
    gaps: Gaps,
) -> NDArray[Any]:
    """Return, for every cell, the id of the chokepoint that a ground unit reaches first."""
    on_line = crossed_cells(ends, bare)
    seeds = [on_line]
    is_on_line = np.zeros(passable.size, np.bool_)
    is_on_line[on_line[0]] = True
    # A line that is buried in blockers is reached when they are.
    for index in np.flatnonzero((gaps.open_width == 0) & (gaps.obstructions.lengths > 0)):
        blockers = gaps.obstructions[index : index + 1].values
        pile = np.concatenate([terrain.footprints.of(number) for number in blockers])
        pile = pile[~is_on_line[pile]]
        seeds.append((pile, np.full(len(pile), index + 1)))
    return closest_map(passable, *map(np.concatenate, zip(*seeds, strict=True)))


def grid_ends(chokepoints: Sequence[Chokepoint], frame: Frame) -> NDArray[np.float64]:
    """Return the `(column, row)` of both ends of each line. They are corners of cells."""
    return frame.to_grid(np.reshape([c.ends for c in chokepoints], (-1, 2, 2))).round()


def crossed_cells(
    ends: NDArray[np.float64], bare: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the ground cells along each line, and the id of the chokepoint that each is on."""
    across = ends[:, 1] - ends[:, 0]
    steps = np.abs(across).max(axis=1, initial=1).astype(np.intp)
    line = np.repeat(np.arange(len(ends)), steps)
    share = (ranges(steps) + 0.5) / steps[line]
    points = ends[line, 0] + across[line] * share[:, None]
    # A line along the edges of cells has those on both of its sides.
    both = np.concatenate([points - 1e-6, points + 1e-6]).astype(np.intp)
    cells = both[:, 1] * bare.shape[1] + both[:, 0]
    on_ground = bare.ravel()[cells]
    return cells[on_ground], np.tile(line + 1, 2)[on_ground]


def _level(
    terrain: Terrain,
    labels: NDArray[Any],
    regions: Table[Region],
    side: NDArray[np.int64],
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
    whole = regions["height"][side - 1]
    return np.where(found > 0, heights[np.arange(len(side)), (found - 1) // 2], whole)
