"""ROS occupancy maps: a YAML file that places an image and says how to read it."""

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from pipeline.errors import TerrainError, naming
from pipeline.formats.colours import is_picture
from pipeline.formats.files import contents
from pipeline.formats.options import Options
from pipeline.formats.raster import read_raster
from pipeline.model import checks
from pipeline.model.terrain import Terrain

_MAX_BYTES = 2**20
#: Savers write unmapped cells in this grey, often with a `free_thresh` that would make it free.
_UNMAPPED = 205
_NEGATE = {"0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}


def read_ros(path: Path, options: Options) -> Terrain:
    """Read a map as Nav2's map server does. Only free cells are walkable."""
    options.allow("a ROS map, whose YAML has the settings")
    fields = _load(path)
    image = _text("image", fields.get("image"))
    size = _number("resolution", fields.get("resolution"), 1e-9, 1e9)
    free = _number("free_thresh", fields.get("free_thresh"), 0, 1)
    occupied = _number("occupied_thresh", fields.get("occupied_thresh", "1"), 0, 1)
    negate = _NEGATE[_choice("negate", fields.get("negate", "0"), *_NEGATE)]
    mode = _choice("mode", fields.get("mode") or "trinary", "trinary", "scale", "raw")
    origin = fields.get("origin")
    if not isinstance(origin, list) or len(origin) != 3:
        raise TerrainError("origin must be [x, y, yaw]")
    if re.fullmatch(r"[-+]?\.?nan", str(origin[2]).lower()):  # as some savers write no turn
        origin[2] = "0"
    x, y, yaw = (_number("origin", value, -1e12, 1e12) for value in origin)

    with naming(f"its image {image}"):
        raster = read_raster(path.parent / image, upright=False)
        if not is_picture(raster):
            raise TerrainError("expected grey or colour, of 8 or 16 bits")
    values = raster.values if raster.values.dtype == np.uint8 else raster.values // 257
    if mode == "raw":  # A value is the occupancy itself.
        walkable = values == 0
    else:
        # In single precision, as the map server has it: that decides a value at the threshold.
        shade = np.arange(256, dtype=np.float32) / 255
        occupancy = shade if negate else 1 - shade
        is_free = occupancy <= free
        if mode == "scale":  # What rounds to 0 percent is free too.
            is_free |= occupancy < free + (occupied - free) / 200
        else:
            is_free[_UNMAPPED] = False
        walkable = is_free[values.astype(np.uint8, copy=False)] & raster.valid
        if raster.opaque is not None:
            walkable &= raster.opaque

    # The origin is the image's lower left corner, and the image is turned about it.
    cos, sin, rows = size * math.cos(yaw), size * math.sin(yaw), len(walkable)
    transform = (cos, sin, x - sin * rows, sin, -cos, y + cos * rows)
    return Terrain(walkable, profile=options.profile or "indoor", transform=transform, y_up=True)


def companions(path: Path) -> list[Path]:
    """Return what a YAML file shows to be no map: its image, or itself if it is other YAML."""
    try:
        fields = _load(path)
        if "resolution" not in fields and not {"image", "origin"} <= fields.keys():
            return [path]
        return [path.parent / _text("image", fields.get("image"))]
    except TerrainError, OSError:
        return []  # It stays in the batch, where reading it reports the fault.


def _load(path: Path) -> dict[str, Any]:
    """Return the file's keys, with every scalar as text: to YAML 1.1, 5e-2 is not a number."""
    try:
        fields = yaml.load(contents(path, _MAX_BYTES), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise TerrainError(f"{line}not YAML: {error.problem}") from error
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise TerrainError(f"not YAML: {error}") from error
    return fields if isinstance(fields, dict) else {}


def _text(key: str, value: Any) -> str:
    if not value:
        raise TerrainError(f"not a ROS map: it has no {key}")
    if not isinstance(value, str) or re.search("[\0\ud800-\udfff]", value):
        raise TerrainError(f"{key} must be a single plain value")
    return value


def _choice(key: str, value: Any, *choices: str) -> str:
    choice = _text(key, value).lower()
    if choice not in choices:
        raise TerrainError(f"{key} must be one of {', '.join(choices)}, not {value!r:.60}")
    return choice


def _number(key: str, value: Any, low: float, high: float) -> float:
    with suppress(ValueError):
        value = float(_text(key, value))
    return checks.number(key, value, low, high)
