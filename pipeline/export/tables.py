"""A map's features and grids under the names that every export gives them."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import shapely
from numpy.typing import NDArray

from pipeline.map.map import Map

#: The coordinate system of a map that is nowhere on Earth. Without one, readers assume degrees.
LOCAL_CRS = (
    'ENGCRS["Map units",EDATUM["Map"],CS[Cartesian,2],AXIS["x",east],AXIS["y",north],'
    'LENGTHUNIT["map unit",1]]'
)


class Column(NamedTuple):
    #: int, float, bool or str; or tuple, for a list of ids. Any value may be None.
    kind: type
    values: list[Any]


class Table(NamedTuple):
    geometry_type: str
    geometries: Sequence[shapely.Geometry]
    columns: dict[str, Column]

    def rows(self) -> list[dict[str, Any]]:
        values = zip(*(column.values for column in self.columns.values()), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in values]


def tables(m: Map) -> dict[str, Table]:
    """Return the layers, from the one to draw first to the one to draw last."""
    regions = _columns(
        m.regions,
        {
            int: "id island",
            float: "center.x center.y area buildable_area openness height",
            bool: "is_corridor",
            tuple: "neighbors chokepoints bases",
        },
    )
    chokepoints = _columns(
        m.chokepoints,
        {
            int: "id high_side",
            float: "center.x center.y width open_width length direction.x direction.y",
            bool: "is_ramp blocked",
            tuple: "blockers obstructions",
        },
    )
    for side, letter in enumerate("ab"):
        chokepoints[f"region_{letter}"] = Column(int, [c.regions[side] for c in m.chokepoints])
        for axis, name in enumerate("xy"):
            mouths = [c.mouths[side][axis] for c in m.chokepoints]
            chokepoints[f"mouth_{letter}_{name}"] = Column(float, mouths)
    bases = _columns(
        m.bases,
        {
            int: "id region minerals gas",
            bool: "is_start is_island is_mineral_only",
            tuple: "resources",
        },
    )
    objects = _columns(m.objects, {int: "id amount", str: "kind name", float: "width height"})
    obstacles = _columns(m.obstacles, {int: "id"})
    areas = _columns(m.areas, {int: "id", str: "kind", float: "area center.x center.y height"})
    roles = {"id": Column(int, list(range(1, len(m.roles) + 1)))} | _columns(
        m.roles, {int: "start base", str: "role", float: "distance", tuple: "regions entrances"}
    )
    halls = [shapely.Point(base.position) for base in m.bases]
    return {
        "areas": Table("Polygon", [area.hull for area in m.areas], areas),
        "obstacles": Table("Polygon", [o.polygon for o in m.obstacles], obstacles),
        "regions": Table("Polygon", [r.polygon for r in m.regions], regions),
        "chokepoints": Table("LineString", [c.line for c in m.chokepoints], chokepoints),
        "objects": Table("Point", [shapely.Point(o.position) for o in m.objects], objects),
        "bases": Table("Point", halls, bases),
        "roles": Table("Point", [halls[role.base - 1] for role in m.roles], roles),
    }


def grids(m: Map) -> dict[str, NDArray[Any]]:
    return {
        "walkable": m.terrain.walkable,
        "buildable": m.terrain.buildable,
        "height": m.terrain.height,
        "passable": m.state.passable,
        "labels": m.labels,
        "islands": m.state.islands,
        "clearance": m.clearance,
        "closest_base": m.closest_base,
        "closest_chokepoint": m.closest_chokepoint,
    }


def _columns(features: Sequence[Any], attributes: dict[type, str]) -> dict[str, Column]:
    return {
        name.replace(".", "_"): Column(kind, list(map(attrgetter(name), features)))
        for kind, names in attributes.items()
        for name in names.split()
    }
