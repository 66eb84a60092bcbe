"""The map folder: `walkable.png`, and optionally `buildable.png`, `height.png` and `map.json`."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.arguments import typed
from pipeline.errors import TerrainError, naming
from pipeline.formats.files import contents, entries
from pipeline.formats.mask import to_mask
from pipeline.formats.options import Options
from pipeline.formats.raster import read_raster
from pipeline.model.frame import crs_name
from pipeline.model.objects import check_spelling
from pipeline.model.profiles import PROFILES
from pipeline.model.terrain import Terrain
from pipeline.output import scratch_folder

_FILES = ("walkable.png", "buildable.png", "height.png", "height.npy", "map.json")
_MAX_JSON_BYTES = 2**26
#: The keys of `map.json` that we read, and what each must be.
_KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    "profile": ((str, dict), "a profile's name or its settings"),
    "cell_size": ((int, float), "a number"),
    "objects": ((list,), "a list"),
    "transform": ((list,), "six numbers"),
    "crs": ((str, int), "EPSG:n or WKT"),
    "y_up": ((bool,), "true or false"),
}


def read_folder(path: Path, options: Options) -> Terrain:
    """Read a map folder. The options for images apply to `walkable.png` alone."""
    options.allow("a map folder", "invert", "threshold", "walkable", "blocked", "cell_size")
    files = entries(path)
    if "walkable.png" not in files:
        raise TerrainError("not a map folder: it has no walkable.png")
    given: dict[str, Any] = {}
    if file := files.get("map.json"):
        with naming(file.name):
            given = _read_settings(file)
    if options.cell_size is not None:
        if "transform" in given or given.get("cell_size", options.cell_size) != options.cell_size:
            raise TerrainError("--cell-size does not apply: map.json gives the size of a cell")
        given["cell_size"] = options.cell_size
    if options.profile:
        given.setdefault("y_up", True if given.get("profile") == "sc2" else None)
        given["profile"] = options.profile
    file = files["walkable.png"]
    with naming(file.name):
        walkable = to_mask(read_raster(file), options)
    if file := files.get("buildable.png"):
        with naming(file.name):
            given["buildable"] = to_mask(read_raster(file), Options())
    if file := files.get("height.png") or files.get("height.npy"):
        with naming(file.name):
            given["height"] = read_raster(file).values
    try:
        return Terrain(walkable, **given)
    except TerrainError as error:
        # Its message starts with the grid at fault, if one is. All else comes from map.json.
        grid = str(error).split()[0]
        file = files.get(f"{grid}.png") or files.get(f"{grid}.npy") or files.get("map.json")
        raise TerrainError(f"{file.name}: {error}" if file else str(error)) from error


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(contents(path, _MAX_JSON_BYTES), parse_int=_whole_number)
    except (ValueError, RecursionError) as error:
        raise TerrainError(f"not JSON: {error}") from error
    if not isinstance(document, dict):
        raise TerrainError('expected an object, such as {"profile": "generic", "objects": []}')
    check_spelling(document, _KEYS)
    settings = {key: document[key] for key in _KEYS if document.get(key) is not None}
    for key, value in settings.items():
        if type(value) not in _KEYS[key][0]:
            raise TerrainError(f"{key} must be {_KEYS[key][1]}, not {value!r:.60}")
    if crs := crs_name(settings.get("crs")):
        from pipeline.formats.geo import check_crs

        check_crs(crs)
    # Only a built-in name: a map must not make us open a file of its choice.
    if isinstance(profile := settings.get("profile"), str) and profile not in PROFILES:
        raise TerrainError(f"unknown profile {profile!r:.60}; use {', '.join(PROFILES)}")
    return settings


def _whole_number(digits: str) -> float:
    """Return a number that arithmetic on floats cannot overflow on."""
    return int(digits) if len(digits) < 19 else float(digits)


@typed
def write_folder(terrain: Terrain, path: str | os.PathLike[str], *, replace: bool = False) -> None:
    """Write a map folder that `read` turns back into the same terrain.

    The folder must be new or empty, and appears whole or not at all. With `replace` it may hold
    files: those of a map give way, and the others stay.
    """
    with naming(path):
        target = Path(path).resolve()
        if target.is_file():
            raise TerrainError("already exists, and is not a folder")
        if target.exists() and any(target.iterdir()) and not replace:
            raise TerrainError(
                "already exists; name a new or empty folder, or give --replace (replace=True)"
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(target.parent) as scratch:
            draft = scratch / "map"
            draft.mkdir()
            _write_files(terrain, draft)
            if not target.exists():
                draft.rename(target)
                return
            # The folder may be someone's working directory, so it is filled, not replaced.
            # It is no map folder without walkable.png, which goes first and comes last.
            for name, file in reversed(entries(target).items()):
                if name in _FILES:
                    file.unlink()
            for file in sorted(draft.iterdir()):
                file.rename(target / file.name)


def _write_files(terrain: Terrain, folder: Path) -> None:
    _write_png(terrain.walkable * np.uint8(255), folder / "walkable.png")
    _write_png(terrain.buildable * np.uint8(255), folder / "buildable.png")
    if terrain.height.dtype == np.uint8:
        _write_png(terrain.height, folder / "height.png")
    else:
        np.save(folder / "height.npy", terrain.height)
    frame, profile = terrain.frame, terrain.profile
    settings: dict[str, Any] = {
        "profile": profile.name if profile == PROFILES.get(profile.name) else profile.settings(),
        "cell_size": frame.cell_size,
        "y_up": frame.y_up,
    }
    if frame.transform != (frame.cell_size, 0, 0, 0, frame.cell_size, 0):
        settings["transform"] = frame.transform
    if frame.crs:
        settings["crs"] = frame.crs
    settings["objects"] = [
        {key: value for key, value in o._asdict().items() if value is not None and key != "id"}
        for o in terrain.objects
    ]
    (folder / "map.json").write_text(json.dumps(settings, indent=1) + "\n", "utf-8")


def _write_png(grid: NDArray[Any], path: Path) -> None:
    from PIL import Image

    Image.fromarray(grid).save(path)
