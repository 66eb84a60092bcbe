"""Step 5, on either side of PostGIS: the shapes that it splits, and the faces that it returns."""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from pipeline.geometry.nodes import Nodes
from pipeline.geometry.simplify import Outlines
from pipeline.model.features import Obstacle
from pipeline.model.frame import Frame
from pipeline.model.keys import obstacle_keys
from pipeline.model.table import Table

#: No other wall comes within half a cell of a corner, so this near it its own is the nearest.
#: sql/schema/20_split.sql looks a quarter of a cell from a probe.
PROBE_DISTANCE = 0.2


class Cutting(NamedTuple):
    """What it takes to cut a map into regions, in map units."""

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


def draw_walls(frame: Frame, outlines: Outlines, nodes: Nodes) -> Cutting:
    rings, walls = outlines
    pieces = np.repeat(np.arange(len(walls.obstacle)), np.diff(walls.offsets))
    lines = np.empty(len(walls.obstacle), object)
    shapely.linestrings(frame.to_map(walls.points), indices=pieces, out=lines)
    inward = nodes.ends[:, ::-1] - nodes.ends
    probes = nodes.ends + PROBE_DISTANCE * inward / np.linalg.norm(inward, axis=2, keepdims=True)

    # The shoelace formula, without the steps from one ring to the next. Holes run the other way.
    x, y = rings.points.T
    crosses = np.delete(x[:-1] * y[1:] - x[1:] * y[:-1], rings.offsets[1:-1] - 1)
    return Cutting(
        abs(float(crosses.sum())) / 2 * frame.cell_size**2,
        shapely.to_wkb(lines).tolist(),
        walls.obstacle,
        frame.to_map(probes.reshape(-1, 2)),
        frame.to_map(nodes.centres),
    )


def draw_obstacles(frame: Frame, outlines: Outlines) -> Table[Obstacle]:
    points, offsets, obstacle = outlines.rings
    first_rings = np.bincount(obstacle, minlength=1).cumsum()
    kind = shapely.GeometryType.POLYGON
    polygons = shapely.from_ragged_array(kind, frame.to_map(points), (offsets, first_rings))
    keys = obstacle_keys(polygons, frame.cell_size)
    return Table(Obstacle, polygon=shapely.to_wkb(polygons).tolist(), key=keys)
