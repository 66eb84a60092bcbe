"""A map's features under the names that every export gives them."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import shapely

from pipeline.model.objects import MapObject
from pipeline.model.record import Record

#: The coordinate system of a map that is nowhere on Earth. Without one, readers assume degrees.
LOCAL_CRS = (
    'ENGCRS["Map units",EDATUM["Map"],CS[Cartesian,2],AXIS["x",east],AXIS["y",north],'
    'LENGTHUNIT["map unit",1]]'
)


class Column(NamedTuple):
    #: int, float, bool or str; or tuple, for a list of ids. Any value may be None.
    kind: type
    values: list[Any]


class FeatureLayer(NamedTuple):
    geometry_type: str
    geometries: Sequence[shapely.Geometry]
    columns: dict[str, Column]

    def rows(self) -> list[dict[str, Any]]:
        values = zip(*(column.values for column in self.columns.values()), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in values]


def tables(m: Record, things: Sequence[MapObject]) -> dict[str, FeatureLayer]:
    """Return the layers, from the one to draw first to the one to draw last."""
    regions = _columns(
        m.layout.regions,
        {
            int: "id island",
            float: "center.x center.y area buildable_area openness height",
            bool: "is_corridor",
            tuple: "neighbors chokepoints bases",
        },
    )
    chokepoints = _columns(
        m.layout.chokepoints,
        {
            int: "id high_side",
            float: "center.x center.y width open_width length direction.x direction.y",
            bool: "is_ramp blocked",
            tuple: "blockers obstructions",
        },
    )
    for side, letter in enumerate("ab"):
        chokepoints[f"region_{letter}"] = Column(
            int, [c.regions[side] for c in m.layout.chokepoints]
        )
        for axis, name in enumerate("xy"):
            mouths = [c.mouths[side][axis] for c in m.layout.chokepoints]
            chokepoints[f"mouth_{letter}_{name}"] = Column(float, mouths)
    bases = _columns(
        m.bases,
        {
            int: "id region minerals gas",
            bool: "is_start is_island is_mineral_only",
            tuple: "resources",
        },
    )
    objects = _columns(things, {int: "id amount", str: "kind name", float: "width height"})
    obstacles = _columns(m.layout.obstacles, {int: "id"})
    areas = _columns(m.areas, {int: "id", str: "kind", float: "area center.x center.y height"})
    roles = {"id": Column(int, list(range(1, len(m.roles) + 1)))} | _columns(
        m.roles, {int: "start base", str: "role", float: "distance", tuple: "regions entrances"}
    )
    halls = [shapely.Point(base.position) for base in m.bases]
    return {
        "areas": FeatureLayer("Polygon", [area.hull for area in m.areas], areas),
        "obstacles": FeatureLayer("Polygon", [o.polygon for o in m.layout.obstacles], obstacles),
        "regions": FeatureLayer("Polygon", [r.polygon for r in m.layout.regions], regions),
        "chokepoints": FeatureLayer(
            "LineString", [c.line for c in m.layout.chokepoints], chokepoints
        ),
        "objects": FeatureLayer("Point", [shapely.Point(o.position) for o in things], objects),
        "bases": FeatureLayer("Point", halls, bases),
        "roles": FeatureLayer("Point", [halls[role.base - 1] for role in m.roles], roles),
    }


def _columns(features: Sequence[Any], attributes: dict[type, str]) -> dict[str, Column]:
    return {
        name.replace(".", "_"): Column(kind, list(map(attrgetter(name), features)))
        for kind, names in attributes.items()
        for name in names.split()
    }
