"""GeoJSON for GIS tools, and plain JSON for bots in other languages."""

import json
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import shapely
from numpy.typing import NDArray

from pipeline.export.grids import grids
from pipeline.map.map import Map
from pipeline.model.layers import LOCAL_CRS, FeatureLayer
from pipeline.version import VERSION

#: A table of distances grows as the square of its side, and is left out past this one.
MAX_TABLE = 1000

dumps = partial(json.dumps, separators=(",", ":"), allow_nan=False)


def write_geojson(m: Map, path: Path) -> None:
    """Write one collection, in map units, in which the property `layer` tells the kinds apart."""
    features: list[str] = []
    for layer, table in m.layers().items():
        for row, shape in zip(table.rows(), _shapes(table), strict=True):
            features.append(
                f'{{"type":"Feature","id":{len(features) + 1},'
                f'"properties":{dumps({"layer": layer, **row})},"geometry":{shape}}}'
            )
    name = re.sub("^EPSG:", "urn:ogc:def:crs:EPSG::", m.frame.crs or LOCAL_CRS)
    crs = {"type": "name", "properties": {"name": name}}
    head = f'{{"type":"FeatureCollection","name":{dumps(m.name)},"crs":{dumps(crs)},"features":['
    path.write_text(head + "\n" + ",\n".join(features) + "\n]}\n", "utf-8", newline="\n")


def write_json(m: Map, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("{\n")
        for key, value in analysis_of(m, MAX_TABLE).items():
            text = _numbers(value) if isinstance(value, np.ndarray) else dumps(value)
            file.write(f'"{key}":{text},\n')
        # A row at a time: as one text, a large map's grids would take gigabytes.
        for number, (name, grid) in enumerate(grids(m).items()):
            file.write(("," if number else '"grids":{') + f'\n"{name}":')
            for index, row in enumerate(grid.view(np.uint8) if grid.dtype == bool else grid):
                file.write((",\n" if index else "[\n") + _numbers(row))
            file.write("]")
        file.write("}}\n")


def analysis_of(m: Map, max_table: int) -> dict[str, Any]:
    """Return all but the grids, as plain data and arrays."""
    frame = m.frame
    analysis: dict[str, Any] = {
        "name": m.name,
        "version": VERSION,
        "fingerprint": m.fingerprint,
        "map_hash": m.terrain.map_hash,
        "columns": frame.columns,
        "rows": frame.rows,
        "cell_size": frame.cell_size,
        "transform": frame.transform,
        "crs": frame.crs,
        "y_up": frame.y_up,
        "profile": m.terrain.profile.settings(),
    }
    for layer, table in m.layers().items():
        key = {"Polygon": "polygon", "LineString": "line", "Point": "position"}[table.geometry_type]
        analysis[layer] = [
            row | {key: json.loads(shape)["coordinates"]}
            for row, shape in zip(table.rows(), _shapes(table), strict=True)
        ]
    for row, thing in zip(analysis["objects"], m.objects, strict=True):
        row["cells"] = thing.cells
    analysis["unserved"] = [cluster._asdict() for cluster in m.unserved]
    for name, count in (
        ("base_distances", len(m.bases)),
        ("base_air_distances", len(m.bases)),
        ("chokepoint_distances", len(m.chokepoints)),
    ):
        analysis[name] = getattr(m, name) if count <= max_table else None
    return analysis


def _numbers(array: NDArray[Any]) -> str:
    """Infinity becomes null. Text is not written this way, since it must come out as ASCII."""
    return orjson.dumps(array, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def _shapes(table: FeatureLayer) -> list[str]:
    """Return the geometries as GeoJSON, whose outer rings run anticlockwise."""
    return shapely.to_geojson(shapely.orient_polygons(np.array(table.geometries, object))).tolist()
