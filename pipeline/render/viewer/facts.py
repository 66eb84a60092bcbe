"""What the page says of features and of the balance."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import shapely

from pipeline.model.objects import BLOCKING
from pipeline.render.subject import Subject
from pipeline.render.viewer.packing import packed

#: A game's unit of length, by its profile and the size of its cells.
GAME_UNITS = {("broodwar", 8.0): "px", ("sc2", 1.0): "tiles"}


def unit(m: Subject) -> str:
    """Return the name of the map's unit of length."""
    frame, profile = m.frame, m.terrain.profile.name
    if frame.crs:
        from rasterio.crs import CRS

        name = CRS.from_user_input(frame.crs).linear_units
        return {"metre": "m", "unknown": "units"}.get(name, name)
    if frame.cell_size != 1 and profile == "indoor" and frame.y_up:  # as ROS has its maps
        return "m"
    return GAME_UNITS.get((profile, frame.cell_size), "cells" if frame.cell_size == 1 else "units")


def tables(m: Subject) -> dict[str, dict[str, list[Any]]]:
    """Return each kind of feature in columns. `point` is where it stands, in map units."""
    layers = m.layers()
    found = {
        name: {
            key: list(map(_short, column.values)) if column.kind is float else column.values
            for key, column in layers[name].columns.items()
            if not key.endswith(("_x", "_y"))
        }
        for name in ("regions", "chokepoints", "bases", "objects", "roles")
    }
    found["regions"]["point"] = [region.center for region in m.regions]
    found["chokepoints"]["point"] = [chokepoint.center for chokepoint in m.chokepoints]
    found["chokepoints"]["ends"] = [chokepoint.ends for chokepoint in m.chokepoints]
    found["bases"]["point"] = [base.position for base in m.bases]
    found["objects"]["point"] = [thing.position for thing in m.objects]
    return found


def footprints(m: Subject) -> dict[str, Any]:
    """Return the cells of the objects that block, and whose each is."""
    cells, owners = m.terrain.footprints
    solid = np.isin(owners, [o.id for o in m.objects if o.kind in BLOCKING])
    return {
        "cells": packed(cells[solid].astype(np.int32)),
        "owners": packed(owners[solid].astype(np.int32)),
    }


def measure(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return a row of `Database.balance`, with its shape as points, lines and polygons' rings."""
    parts = shapely.get_parts(shapely.get_parts(shapely.from_wkt(row.get("shape"))))
    dimensions = shapely.get_dimensions(parts)
    shape = {
        "points": shapely.get_coordinates(parts[dimensions == 0]).tolist(),
        "lines": _coordinates(parts[dimensions == 1]),
        "polygons": [_coordinates(shapely.get_rings(part)) for part in parts[dimensions == 2]],
    }
    return {**row, "value": _short(row["value"]), "spread": _short(row["spread"]), "shape": shape}


def _coordinates(lines: Any) -> list[Any]:
    return [shapely.get_coordinates(line).tolist() for line in lines]


def _short(value: float | None) -> float | str | None:
    """Keep more digits than the page shows. JSON has no infinity, which means no way."""
    if value is None or math.isnan(value):
        return None
    return float(f"{value:.9g}") if math.isfinite(value) else "no way"
