"""Step 5, on either side of PostGIS: the shapes that it splits, and the faces that it returns."""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from pipeline.geometry.nodes import Nodes
from pipeline.geometry.simplify import Outlines
from pipeline.model.features import Obstacle
from pipeline.model.frame import Frame
from pipeline.model.table import Table

#: No other wall comes within half a cell of a corner, so this near it its own is the nearest.
#: sql/schema/20_split.sql looks a quarter of a cell from a probe.
PROBE_DISTANCE = 0.2


class Cutting(NamedTuple):
    """What it takes to cut a map into regions, in map units."""

    obstacles: Table[Obstacle]
    obstacle_area: float
    #: Each piece of wall as WKB, and its obstacle's id; 0 on the open border.
    walls: list[bytes]
    wall_obstacles: NDArray[np.int32]
    #: For each end of each chokepoint, a point on it that is just short of the wall.
    probes: NDArray[np.float64]
    #: A point in each region.
    centres: NDArray[np.float64]


class Faces(NamedTuple):
    """The chokepoints' lines and the regions' polygons, as WKB in the order of their ids."""

    lines: list[bytes]
    polygons: list[bytes]


def draw_shapes(frame: Frame, outlines: Outlines, nodes: Nodes) -> Cutting:
    rings, walls = outlines
    first_rings = np.bincount(rings.obstacle, minlength=1).cumsum()
    polygons = shapely.from_ragged_array(
        shapely.GeometryType.POLYGON, frame.to_map(rings.points), (rings.offsets, first_rings)
    )
    lines = shapely.from_ragged_array(
        shapely.GeometryType.LINESTRING, frame.to_map(walls.points), (walls.offsets,)
    )
    inward = nodes.ends[:, ::-1] - nodes.ends
    probes = nodes.ends + PROBE_DISTANCE * inward / np.linalg.norm(inward, axis=2, keepdims=True)
    return Cutting(
        Table(Obstacle, polygon=shapely.to_wkb(polygons).tolist()),
        float(shapely.area(polygons).sum()),
        shapely.to_wkb(lines).tolist(),
        walls.obstacle,
        frame.to_map(probes.reshape(-1, 2)),
        frame.to_map(nodes.centres),
    )
