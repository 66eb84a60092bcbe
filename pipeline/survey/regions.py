"""Label the cells of the regions' polygons, and measure each region."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from pipeline.geometry.nodes import Nodes
from pipeline.grid.components import find_changes
from pipeline.grid.jit import kernel
from pipeline.grid.ragged import Ragged
from pipeline.grid.rasterize import polygon_rings, rasterize
from pipeline.model.features import Base, Region
from pipeline.model.frame import Frame
from pipeline.model.keys import region_keys
from pipeline.model.table import Table
from pipeline.model.terrain import Terrain


def label_regions(frame: Frame, polygons: list[bytes], bare: NDArray[np.bool_]) -> NDArray[Any]:
    """Return the region of each cell of `bare`, and 0 elsewhere."""
    points, offsets, ids = polygon_rings(shapely.from_wkb(np.array(polygons, object)))
    labels = rasterize(frame.to_grid(points), offsets, ids, bare.shape)
    labels *= bare.view(np.uint8)
    return labels


def measure_regions(
    terrain: Terrain,
    nodes: Nodes,
    polygons: list[bytes],
    labels: NDArray[Any],
    islands: NDArray[Any],
    bases: Table[Base],
) -> Table[Region]:
    count, size = len(polygons), terrain.cell_size
    grids = terrain.buildable, terrain.height, islands
    label, cells, is_buildable, height, island = _stretches(labels, *grids)
    shapes = shapely.from_wkb(np.array(polygons, object))
    neighbors: list[set[int]] = [set() for _ in polygons]
    chokepoints: list[list[int]] = [[] for _ in polygons]
    for chokepoint, pair in enumerate(nodes.regions.tolist(), 1):
        for own, other in (pair, pair[::-1]):
            neighbors[own - 1].add(other)
            chokepoints[own - 1].append(chokepoint)
    return Table(
        Region,
        key=region_keys(shapes, size),
        polygon=polygons,
        center=terrain.frame.to_map(_centres(terrain.frame, nodes.centres, shapes, labels)),
        openness=nodes.radius * size,
        area=shapely.area(shapes),
        buildable_area=np.bincount(label, cells * is_buildable, count + 1)[1:] * size**2,
        height=_medians(label, cells, height, count).astype(float),
        is_corridor=nodes.is_corridor,
        neighbors=Ragged.of([sorted(others) for others in neighbors]),
        chokepoints=Ragged.of(chokepoints),
        bases=Ragged.grouped(np.arange(1, len(bases) + 1), bases["region"], count),
        island=_main_islands(label, cells, island, count),
    )


def _centres(
    frame: Frame, centres: NDArray[np.float64], shapes: NDArray[Any], labels: NDArray[Any]
) -> NDArray[np.float64]:
    """Move each centre that touches a cell of no or another region to the nearest of its own."""
    touched = centres[:, None] + 1e-6 * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
    column, row = touched.astype(np.intp).T
    centres = centres.copy()
    for index in np.flatnonzero((labels[row, column] != np.arange(len(centres)) + 1).any(axis=0)):
        for reach in 4 << np.arange(13):
            left, top = (centres[index] - reach).clip(0).astype(np.intp)
            near = labels[top : top + 2 * reach + 1, left : left + 2 * reach + 1]
            own = np.argwhere(near == index + 1)[:, ::-1] + (left + 0.5, top + 0.5)
            own = own[shapely.contains_xy(shapes[index], frame.to_map(own))]
            if len(own):
                centres[index] = own[np.square(own - centres[index]).sum(axis=1).argmin()]
                break
    return centres


def islands_of_regions(labels: NDArray[Any], islands: NDArray[Any], count: int) -> NDArray[Any]:
    label, cells, island = _stretches(labels, islands)
    return _main_islands(label, cells, island, count)


def _stretches(labels: NDArray[Any], *grids: NDArray[Any]) -> list[NDArray[Any]]:
    """Return the label, length and values of each stretch of a region that is alike in all."""
    lines = [grid.ravel() for grid in (labels, *grids)]
    lasts = np.concatenate([[-1], find_changes(*lines), [labels.size - 1]])
    in_region = np.flatnonzero(lines[0].take(lasts[1:]) != 0)
    before, last = lasts.take(in_region), lasts[1:].take(in_region)
    label, *values = (line.take(last) for line in lines)
    return [label.astype(np.intp), last - before, *values]


def _main_islands(
    label: NDArray[np.intp], cells: NDArray[np.intp], island: NDArray[Any], count: int
) -> NDArray[np.int64]:
    return _medians(label, cells * (island != 0), island, count).astype(np.int64)


def _medians(
    label: NDArray[np.intp], cells: NDArray[np.intp], value: NDArray[Any], count: int
) -> NDArray[Any]:
    """Return the lower median of the stretches' cells for each label from 1; 0 if it has none."""
    return np.append(value, 0)[_middles(label, cells, value.argsort(kind="stable"), count)]


@kernel
def _middles(
    label: NDArray[np.intp], cells: NDArray[np.intp], order: NDArray[np.intp], count: int
) -> NDArray[np.intp]:
    """Return the stretch, taken in `order`, that has each label's middle cell; or -1."""
    lead, middles = np.zeros(count, np.intp), np.full(count, -1, np.intp)
    for stretch in range(len(label)):
        lead[label[stretch] - 1] += cells[stretch]
    # `lead` is by how many the cells to come outnumber those that have been passed.
    for stretch in order:
        own = label[stretch] - 1
        if lead[own] > 0:
            middles[own] = stretch
            lead[own] -= 2 * cells[stretch]
    return middles
