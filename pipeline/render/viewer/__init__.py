"""One HTML file to explore a map in, with Leaflet and all its data inside."""

import html
import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from string import Template
from typing import Any

from pipeline.render.picture import INK, from_above
from pipeline.render.subject import Subject
from pipeline.render.viewer import facts, layers, walking
from pipeline.render.viewer.packing import deflated, packed

#: The page's scripts. They share one scope, and `main` starts the page.
SCRIPTS = (
    *("data", "text", "view", "painters", "blockers", "features", "labels", "layers"),
    *("ways", "snap", "card", "details", "search", "route", "balance", "panels", "main"),
)


def to_html(m: Subject, balance: Sequence[Mapping[str, Any]], radii: Sequence[float]) -> bytes:
    leaflet, page = files("xstatic.pkg.leaflet") / "data", files("pipeline.render") / "page"
    data = json.dumps(_data(m, balance, radii), separators=(",", ":"), default=str)
    return (
        Template((page / "page.html").read_text("utf-8"))
        .substitute(
            title=html.escape(m.name),
            leaflet_style=(leaflet / "leaflet.css").read_text("utf-8"),
            leaflet=(leaflet / "leaflet.js").read_text("utf-8").partition("//# sourceMap")[0],
            style=(page / "page.css").read_text("utf-8"),
            script="\n".join((page / f"{name}.js").read_text("utf-8") for name in SCRIPTS),
            # In base 64, no name can end the element that holds it.
            data=deflated(data.encode()),
        )
        .encode()
    )


def _data(
    m: Subject, balance: Sequence[Mapping[str, Any]], radii: Sequence[float]
) -> dict[str, Any]:
    picture = from_above(m.name, m.frame, [], 4096)
    grids = {
        "region": m.labels,
        "height": m.terrain.height,
        "closestBase": m.closest_base,
        "closestChokepoint": m.closest_chokepoint,
    }
    return {
        "columns": m.frame.columns,
        "rows": m.frame.rows,
        "cellSize": m.frame.cell_size,
        "unit": facts.unit(m),
        "toMap": m.frame.transform,
        "toPicture": picture.frame.transform,
        "picture": (picture.width, picture.height),
        "ink": INK,
        "backgrounds": layers.backgrounds(m),
        "overlays": layers.overlays(m),
        "grids": {name: packed(grid) for name, grid in grids.items()},
        "walking": walking.rules(m, radii),
        "tables": facts.tables(m),
        "footprints": facts.footprints(m),
        "balance": [facts.measure(row) for row in balance],
    }
