"""One HTML file to explore a map in, with Leaflet and all its data inside."""

import base64
import html
import json
import math
import zlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.model.objects import BLOCKING
from pipeline.render import features, grids, skeleton
from pipeline.render.picture import INK, Cells, Lines, Marks, Shape, data_url, from_above
from pipeline.render.stages import FAINT_WALLS, Layer
from pipeline.render.subject import Subject

#: Each layer's name, whether it starts shown, and its parts; from back to front.
LAYERS: tuple[tuple[str, bool, tuple[Layer, ...]], ...] = (
    ("Ground", True, (grids.paper, grids.unbuildable, grids.walls)),
    ("Regions", True, (features.regions, features.region_ids)),
    ("Height", False, (grids.height, FAINT_WALLS)),
    ("Clearance", False, (grids.clearance, grids.walls)),
    ("Closest base", False, (grids.closest_base, FAINT_WALLS)),
    ("Closest chokepoint", False, (grids.closest_chokepoint, FAINT_WALLS)),
    ("Objects", True, (features.objects,)),
    ("Blockers", True, (features.blockers,)),
    ("Medial axis", False, (skeleton.medial_axis,)),
    ("Chokepoints", True, (features.chokepoints, features.ramps)),
    ("Bases", True, (features.bases, features.roles)),
)
#: Lines are sent in whole steps of this many to a cell.
STEPS = 8
SCRIPTS = ("data.js", "layers.js", "route.js", "details.js", "main.js")


def to_html(m: Subject, balance: Sequence[Mapping[str, Any]]) -> bytes:
    leaflet, page = files("xstatic.pkg.leaflet") / "data", files("pipeline.render") / "page"
    data = json.dumps(_data(m, balance), separators=(",", ":"), default=str)
    return (
        Template((page / "page.html").read_text("utf-8"))
        .substitute(
            title=html.escape(m.name),
            leaflet_style=(leaflet / "leaflet.css").read_text("utf-8"),
            leaflet=(leaflet / "leaflet.js").read_text("utf-8").partition("//# sourceMap")[0],
            style=(page / "page.css").read_text("utf-8"),
            script="\n".join((page / name).read_text("utf-8") for name in SCRIPTS),
            # In base 64, no name can end the element that holds it.
            data=base64.b64encode(zlib.compress(data.encode(), 3)).decode(),
        )
        .encode()
    )


def _data(m: Subject, balance: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    picture, found = from_above(m.name, m.frame, [], 4096), m.layers()
    footprints = m.terrain.footprints
    solid = np.isin(footprints.owners, [o.id for o in m.objects if o.kind in BLOCKING])
    return {
        "columns": m.frame.columns,
        "rows": m.frame.rows,
        "cellSize": m.frame.cell_size,
        "toMap": m.frame.transform,
        "toPicture": picture.frame.transform,
        "picture": (picture.width, picture.height),
        "ink": INK,
        "layers": [
            {"name": name, "shown": shown, "shapes": [_shape(s) for part in parts for s in part(m)]}
            for name, shown, parts in LAYERS
        ],
        "grids": {
            name: _packed(grid)
            for name, grid in (
                ("passable", m.state.passable.view(np.uint8)),
                ("region", m.labels),
                ("closest_base", m.closest_base),
                ("closest_chokepoint", m.closest_chokepoint),
            )
        },
        "tables": {
            name: {
                key: _short(column.values) if column.kind is float else column.values
                for key, column in found[name].columns.items()
                if not key.endswith(("_x", "_y"))
            }
            for name in ("regions", "chokepoints", "bases", "objects", "roles")
        },
        "lines": _packed(features.chokepoint_lines(m).astype(np.float32)),
        "halls": features.places(m, [base.position for base in m.bases]).tolist(),
        "footprints": [_packed(part[solid].astype(np.int32)) for part in footprints],
        "balance": [dict(zip(row, _short(list(row.values())), strict=True)) for row in balance],
    }


def _shape(shape: Shape) -> dict[str, Any]:
    if isinstance(shape, Cells):
        return {"kind": "cells", "image": data_url(shape.image)}
    if isinstance(shape, Lines):
        # Differences between neighbours are small and repeat, so they compress well.
        ends = np.round(shape.segments * STEPS).astype(np.int32)
        ends = ends[(ends[:, 0] != ends[:, 1]).any(axis=1)].reshape(-1, 2)
        steps = np.diff(ends, axis=0, prepend=np.int32(0))
        drawn = {"kind": "lines", "steps": _packed(steps), "unit": 1 / STEPS, "width": shape.width}
        return drawn | {"colour": shape.colour, "room": shape.room}
    plain = {key: np.asarray(value).tolist() for key, value in shape._asdict().items()}
    return plain | {"kind": "marks" if isinstance(shape, Marks) else "labels"}


def _packed(array: NDArray[Any]) -> dict[str, str]:
    return {
        "type": f"{array.dtype.name.capitalize()}Array",
        "bytes": base64.b64encode(zlib.compress(array.tobytes(), 3)).decode(),
    }


def _short(values: list[Any]) -> list[Any]:
    """Round to what a person reads. JSON has no infinity, so that becomes no value."""
    return [
        (round(value, 3) if math.isfinite(value) else None) if isinstance(value, float) else value
        for value in values
    ]
