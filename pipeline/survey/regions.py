"""Label the cells of the regions' polygons, and measure each region."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from pipeline.geometry.nodes import Nodes
from pipeline.grid.components import find_changes
from pipeline.grid.rasterize import polygon_rings, rasterize
from pipeline.model.features import Region, adjacency
from pipeline.model.frame import Frame, Point
from pipeline.model.terrain import Terrain


def label_regions(
    polygons: Sequence[shapely.Polygon], frame: Frame, bare: NDArray[np.bool_]
) -> NDArray[Any]:
    """Return the region of each cell of `bare`, and 0 elsewhere."""
    points, offsets, ids = polygon_rings(polygons)
    labels = rasterize(frame.to_grid(points), offsets, ids, bare.shape)
    labels *= bare.view(np.uint8)
    return labels


def measure_regions(
    terrain: Terrain, nodes: Nodes, polygons: Sequence[shapely.Polygon], labels: NDArray[Any]
) -> tuple[Region, ...]:
    count, size = len(polygons), terrain.cell_size
    label, is_buildable, cells = _stretches(labels, terrain.buildable)
    buildable = np.bincount(label, cells * is_buildable, count + 1)[1:] * size**2
    columns: list[Iterable[Any]] = [
        range(1, count + 1),
        polygons,
        map(Point._make, terrain.frame.to_map(nodes.centres).tolist()),
        (nodes.radius * size).tolist(),
        shapely.area(polygons).tolist(),
        buildable.tolist(),
        medians(labels, terrain.height, count).astype(float).tolist(),
        nodes.is_corridor.tolist(),
        *adjacency(count, nodes.regions.tolist()),
    ]
    return tuple(map(Region, *columns, strict=True))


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
