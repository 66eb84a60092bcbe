"""Measure each chokepoint on bare ground: its width, direction, mouths and slope."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.geometry.nodes import Nodes
from pipeline.grid.closest import closest_map
from pipeline.grid.jit import kernel
from pipeline.model.features import Chokepoint, Region
from pipeline.model.frame import Frame
from pipeline.model.keys import place_keys
from pipeline.model.table import MISSING, Table
from pipeline.model.terrain import Terrain
from pipeline.survey.gaps import Gaps, map_widths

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
    region_a, region_b = sides = nodes.regions.T.astype(np.int64)
    across = ends[:, 1] - ends[:, 0]
    cells = np.hypot(*across.T)
    forward = across[:, ::-1] * (1, -1) / cells[:, None]
    direction = (frame.to_map(forward) - frame.to_map((0, 0))).round(9) / frame.cell_size

    level_a, level_b = _levels(terrain, labels, regions, sides, ends, forward)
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
        width=map_widths(terrain, (cells**2).round()),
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
    on_line = _crossed_cells(ends, bare)
    seeds = [on_line]
    # A line that is buried in blockers is reached when they are.
    for index in np.flatnonzero((gaps.open_width == 0) & (gaps.obstructions.lengths > 0)):
        blockers = gaps.obstructions[index : index + 1].values
        pile = np.concatenate([terrain.footprints.of(number) for number in blockers])
        pile = pile[np.isin(pile, on_line[0], invert=True, kind="table")]
        seeds.append((pile, np.full(len(pile), index + 1)))
    return closest_map(passable, *map(np.concatenate, zip(*seeds, strict=True)))


def grid_ends(chokepoints: Sequence[Chokepoint], frame: Frame) -> NDArray[np.float64]:
    """Return the `(column, row)` of both ends of each line. They are corners of cells."""
    return frame.to_grid(np.reshape([c.ends for c in chokepoints], (-1, 2, 2))).round()


@kernel
def _crossed_cells(
    ends: NDArray[np.float64], bare: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the ground cells along each line, and the id of the chokepoint that each is on."""
    cells, ids = [0 for _ in range(0)], [0 for _ in range(0)]
    for line in range(len(ends)):
        x, y = ends[line, 0, 0], ends[line, 0, 1]
        dx, dy = ends[line, 1, 0] - x, ends[line, 1, 1] - y
        steps = int(max(abs(dx), abs(dy), 1.0))
        for step in range(steps):
            share = (step + 0.5) / steps
            for nudge in (-1e-6, 1e-6):  # on the edge between two cells, take both
                row, column = int(y + dy * share + nudge), int(x + dx * share + nudge)
                if row < bare.shape[0] and column < bare.shape[1] and bare[row, column]:
                    cells.append(row * bare.shape[1] + column)
                    ids.append(line + 1)
    return np.array(cells), np.array(ids)


def _levels(
    terrain: Terrain,
    labels: NDArray[Any],
    regions: Table[Region],
    sides: NDArray[np.int64],
    ends: NDArray[np.float64],
    forward: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Return the median height near each line, on its two `sides`: a ramp may be longer."""
    cells = _samples(ends, forward, 2.0 * terrain.profile.hall_height, *labels.shape)
    inside = labels.take(cells) == sides[..., None]
    heights = np.where(inside, terrain.height.take(cells), np.inf)
    heights.sort()
    found = inside.sum(axis=2)
    medians = heights[[[0], [1]], np.arange(len(ends)), (found - 1) // 2]
    return np.where(found > 0, medians, regions["height"][sides - 1])


@kernel
def _samples(
    ends: NDArray[np.float64], forward: NDArray[np.float64], reach: float, rows: int, columns: int
) -> NDArray[np.intp]:
    """Return the cells to sample, by side and line."""
    cells = np.empty((2, len(ends), len(_ACROSS)), np.intp)
    for side, line, sample in np.ndindex(cells.shape):
        along, out = _ACROSS[sample], (2 * side - 1) * reach * _BEYOND[sample]
        x, y = ends[line, 0, 0], ends[line, 0, 1]
        column = int(x + (ends[line, 1, 0] - x) * along + forward[line, 0] * out)
        row = int(y + (ends[line, 1, 1] - y) * along + forward[line, 1] * out)
        row, column = min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)
        cells[side, line, sample] = row * columns + column
    return cells
