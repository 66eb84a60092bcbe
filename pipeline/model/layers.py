"""A map's features under the names that every export gives them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from pipeline.model.record import Record
from pipeline.model.table import Kind, Table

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
    geometries: Sequence[Any]
    columns: dict[str, Column]

    def rows(self) -> list[dict[str, Any]]:
        values = zip(*(column.values for column in self.columns.values()), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in values]


_TYPES = {
    Kind.INTEGER: int,
    Kind.BIG_INTEGER: int,
    Kind.FLOAT: float,
    Kind.BOOLEAN: bool,
    Kind.TEXT: str,
    Kind.INTEGERS: tuple,
}


def feature_layers(record: Record) -> dict[str, FeatureLayer]:
    """Return the layers, from the one to draw first to the one to draw last."""
    objects = record.terrain.object_table
    halls = record.bases["position"]
    layers = {
        "areas": _layer("Polygon", record.areas, record.areas.values("hull")),
        "obstacles": _layer("Polygon", record.obstacles, record.obstacles.values("polygon")),
        "regions": _layer("Polygon", record.regions, record.regions.values("polygon")),
        "chokepoints": _layer("LineString", record.chokepoints, record.chokepoints.values("line")),
        "objects": _layer("Point", objects, shapely.points(objects["position"]), record.gone),
        "bases": _layer("Point", record.bases, shapely.points(halls)),
        "roles": _layer("Point", record.roles, shapely.points(halls[record.roles["base"] - 1])),
    }
    layers["regions"].columns["is_scrap"] = Column(bool, [r.is_scrap for r in record.regions])
    for name, kind in (("is_ramp", bool), ("blocked", bool), ("blockers", tuple)):
        values = [getattr(chokepoint, name) for chokepoint in record.chokepoints]
        layers["chokepoints"].columns[name] = Column(kind, values)
    return layers


def _layer(
    geometry_type: str, table: Table[Any], geometries: Any, gone: frozenset[int] = frozenset()
) -> FeatureLayer:
    """A point becomes two attributes. Lists of cells are left out, as no GIS has a use for them."""
    ids = np.array([number for number in range(1, len(table) + 1) if number not in gone], np.intp)
    indices = (ids - 1).tolist()
    attributes = {"id": Column(int, ids.tolist())}
    for column in table.declared:
        if column.is_geometry or column.member:
            continue
        if column.kind in _TYPES:
            values = table.values(column.name)
            attributes[column.name] = Column(_TYPES[column.kind], [values[n] for n in indices])
        else:
            for axis, values in zip("xy", table[column.name][indices].T.tolist(), strict=True):
                attributes[f"{column.name}_{axis}"] = Column(float, values)
    return FeatureLayer(geometry_type, [geometries[n] for n in indices], attributes)
