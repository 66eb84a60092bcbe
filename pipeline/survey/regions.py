"""Label the cells of the regions' polygons, and measure each region."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from pipeline.geometry.nodes import Nodes
from pipeline.grid.components import find_changes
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
    label, is_buildable, cells = _stretches(labels, terrain.buildable)
    shapes = shapely.from_wkb(np.array(polygons, object))
    sides = nodes.regions.astype(np.int64)
    pairs = np.unique(sides * (count + 1) + sides[:, ::-1])
    return Table(
        Region,
        key=region_keys(shapes, size),
        polygon=polygons,
        center=terrain.frame.to_map(_centres(terrain.frame, nodes.centres, shapes, labels)),
        openness=nodes.radius * size,
        area=shapely.area(shapes),
        buildable_area=np.bincount(label, cells * is_buildable, count + 1)[1:] * size**2,
        height=medians(labels, terrain.height, count).astype(float),
        is_corridor=nodes.is_corridor,
        neighbors=Ragged.grouped(pairs % (count + 1), pairs // (count + 1), count),
        chokepoints=Ragged.grouped(np.arange(sides.size) // 2 + 1, sides.ravel(), count),
        bases=Ragged.grouped(np.arange(1, len(bases) + 1), bases["region"], count),
        island=islands_of_regions(labels, islands, count),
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
    return medians(labels, islands, count, skip_zeros=True).astype(np.int64)


def medians(
    labels: NDArray[Any], values: NDArray[Any], count: int, skip_zeros: bool = False
) -> NDArray[Any]:
    """Return the lower median of `values` for each label from 1; 0 for one with no cell."""
    label, value, cells = _stretches(labels, values)
    if skip_zeros:
        label = label * (value != 0)
    order = np.lexsort((value, label))
    sizes = np.bincount(label, cells, count + 1).astype(np.intp)
    middles = np.searchsorted(cells[order].cumsum(), sizes.cumsum() - sizes // 2)
    return np.where(sizes > 0, value[order[middles]], 0)[1:]


def _stretches(
    labels: NDArray[Any], values: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.intp]]:
    """Return the label, value and length of each stretch of cells that are alike in both."""
    label, value = labels.ravel(), values.ravel()
    bounds = np.concatenate([[0], find_changes(label, value) + 1, [len(label)]])
    return label[bounds[:-1]], value[bounds[:-1]], np.diff(bounds)
