"""A whole analysis in one `.npz` file, with no pickle: its grids, and the rest as JSON."""

import dataclasses
import json
import math
import zipfile
import zlib
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.model.features import Area, Base, Chokepoint, Layout, Obstacle, Region, Role, Unserved
from pipeline.model.frame import Point
from pipeline.model.objects import Box
from pipeline.model.record import SCENE_GRIDS, Record
from pipeline.model.terrain import INPUT_GRIDS, MAX_SIDE, Terrain
from pipeline.output import PathLike, replacing
from pipeline.version import VERSION

FORMAT = 1
_FEATURES: dict[str, Any] = {
    "obstacles": Obstacle,
    "regions": Region,
    "chokepoints": Chokepoint,
    "bases": Base,
    "roles": Role,
    "areas": Area,
}
_ID_GRIDS = {"labels": "regions", "closest_base": "bases", "closest_chokepoint": "chokepoints"}
_LARGEST_MEMBER = 4 * MAX_SIDE**2 + 1024


def write_snapshot(
    path: PathLike, record: Record, gone: frozenset[int], buildings: frozenset[Box]
) -> None:
    layout, terrain = record.layout, record.layout.terrain
    features: list[Any] = [layout.obstacles, layout.regions, layout.chokepoints]
    features += [record.bases, record.roles, record.areas]
    facts = {
        "format": FORMAT,
        "version": VERSION,
        "name": record.name,
        "terrain": {
            "objects": [o._asdict() for o in terrain.objects],
            "profile": terrain.profile.settings(),
            **{key: getattr(terrain.frame, key) for key in ("transform", "crs", "y_up")},
        },
        "gone": sorted(gone),
        "buildings": sorted(buildings),
        "unserved": record.unserved,
        **{kind: _encode(items) for kind, items in zip(_FEATURES, features, strict=True)},
    }
    arrays: dict[str, Any] = {name: getattr(terrain, name) for name in INPUT_GRIDS} | record.grids
    arrays |= {"labels": layout.labels, "base_steps": record.base_steps}
    arrays["facts"] = np.frombuffer(json.dumps(facts).encode(), np.uint8)
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, **arrays)


def read_snapshot(path: PathLike) -> tuple[Record, frozenset[int], frozenset[Box]]:
    """Return the record, the ids of the objects that were gone, and the added buildings."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive)
    except OSError as error:
        raise TerrainError(f"{path}: {error.strerror or error}") from error
    except TerrainError as error:
        raise TerrainError(f"{path}: {error}") from error
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, shapely.errors.ShapelyError),
        *(ValueError, LookupError, TypeError, AttributeError),
    ) as error:
        raise TerrainError(f"{path}: damaged, or not a snapshot: {error}") from error


def _read(archive: zipfile.ZipFile) -> tuple[Record, frozenset[int], frozenset[Box]]:
    facts = json.loads(_array(archive, "facts").tobytes())
    if facts["format"] > FORMAT:
        raise TerrainError(
            f"the snapshot is newer (format {facts['format']}, release {facts['version']}) than "
            f"this program (format {FORMAT}, release {VERSION}): upgrade terrain-pipeline"
        )
    inputs: dict[str, Any] = {name: _array(archive, name) for name in INPUT_GRIDS}
    terrain = Terrain(**inputs, **facts["terrain"], name=facts["name"])
    features = {
        kind: tuple(make(**{k: _decode(v) for k, v in item.items()}) for item in facts[kind])
        for kind, make in _FEATURES.items()
    }
    grids = {name: _array(archive, name) for name in {*_ID_GRIDS, *SCENE_GRIDS}}
    for name, grid in grids.items():
        most = len(features[_ID_GRIDS[name]]) if name in _ID_GRIDS else np.inf
        if grid.shape != terrain.walkable.shape or grid.dtype.kind != "u" or grid.max() > most:
            raise ValueError(f"its grid {name} does not fit the map")
    steps = _array(archive, "base_steps")
    if steps.shape != (len(features["bases"]),) * 2:
        raise ValueError("its distances do not fit its bases")
    obstacles, regions, chokepoints, bases, roles, areas = features.values()
    layout = Layout(terrain, obstacles, regions, chokepoints, grids.pop("labels"))
    unserved = tuple(Unserved(*_decode(cluster)) for cluster in facts["unserved"])
    record = Record(facts["name"], layout, bases, unserved, roles, areas, steps, grids)
    return record, frozenset(facts["gone"]), frozenset(_decode(facts["buildings"]))


def _array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    """Read one member, having checked the size that it claims before memory is set aside."""
    with archive.open(f"{name}.npy") as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if math.prod(shape) * dtype.itemsize > _LARGEST_MEMBER:
            raise ValueError(f"its {name} is larger than any map's")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


def _encode(value: Any) -> Any:
    if isinstance(value, Point):
        return {"point": value}
    if isinstance(value, tuple):
        return [_encode(item) for item in value]
    if isinstance(value, shapely.Geometry):
        return {"wkb": shapely.to_wkb(value).hex()}
    if dataclasses.is_dataclass(value):
        return {f.name: _encode(getattr(value, f.name)) for f in dataclasses.fields(value)}
    return value


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_decode, value))
    if isinstance(value, dict):
        return (
            Point(*value["point"])
            if "point" in value
            else shapely.from_wkb(bytes.fromhex(value["wkb"]))
        )
    return value
