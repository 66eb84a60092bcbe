"""A record in one `.npz` file, with no pickle.

Each grid is a member, and so is each table, as a structured array. A column of lists, text or
shapes holds their lengths there. What they hold is in the members `ids` and `bytes`, column after
column. The member `facts` has the rest, as JSON.
"""

import io
import json
import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError, naming
from pipeline.grid.ragged import Ragged
from pipeline.map.snapshot_1 import tables_of_format_1
from pipeline.model.objects import MapObject
from pipeline.model.record import FEATURES, ID_GRIDS, Record
from pipeline.model.table import DTYPES, MISSING, Kind, Table, columns_of
from pipeline.model.terrain import INPUT_GRIDS, MAX_SIDE, Terrain
from pipeline.output import PathLike, replacing
from pipeline.version import VERSION

FORMAT = 2
_ARRAYS = (*ID_GRIDS, "clearance", "base_steps")
_LARGEST_MEMBER = 12 * MAX_SIDE**2
# zipfile raises RuntimeError for a member that claims a password or an unknown compression.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(ValueError, LookupError, TypeError, AttributeError),
)


def write_snapshot(path: PathLike, record: Record, replace: bool) -> None:
    terrain = record.terrain
    place = {key: getattr(terrain.frame, key) for key in ("transform", "crs", "y_up")}
    facts = {
        "format": FORMAT,
        "version": VERSION,
        "name": record.name,
        "terrain": {"profile": terrain.profile.settings(), "map_hash": terrain.map_hash, **place},
        "gone": sorted(record.gone),
        "buildings": sorted(record.buildings),
    }
    tables = {"objects": terrain.object_table} | {name: getattr(record, name) for name in FEATURES}
    arrays: dict[str, Any] = {name: getattr(terrain, name) for name in INPUT_GRIDS}
    arrays |= {name: getattr(record, name) for name in _ARRAYS} | _pack(tables)
    arrays["facts"] = np.frombuffer(json.dumps(facts).encode(), np.uint8)
    with replacing(path, replace) as draft, draft.open("wb") as file:
        np.savez_compressed(file, **arrays)


def read_snapshot(path: PathLike) -> Record:
    """A file that is named for a fingerprint may be in its folder under another name."""
    file = Path(path)
    if re.fullmatch(r"[0-9a-f]{32}\.npz", file.name):
        path = find_snapshot(file.parent, file.stem) or path
    with _opened(path) as archive:
        return _read(archive)


def find_snapshot(folder: Path, fingerprint: str) -> Path | None:
    """Return the snapshot that is named for a fingerprint, else the first whose terrain has it."""
    if (named := folder / f"{fingerprint}.npz").exists():
        return named
    for path in sorted(folder.glob("*.npz")):
        with suppress(TerrainError), _opened(path) as archive:  # a bot has other files too
            facts = _facts(archive)
            objects = (facts["terrain"] if facts["format"] == 1 else _unpack(archive))["objects"]
            if _terrain(archive, facts, objects).fingerprint == fingerprint:
                return path
    return None


@contextmanager
def _opened(path: PathLike) -> Iterator[zipfile.ZipFile]:
    with naming(path):
        try:
            with zipfile.ZipFile(path) as archive:
                yield archive
        except _DAMAGE as error:
            raise TerrainError(f"damaged, or not a snapshot: {error}") from error


def _facts(archive: zipfile.ZipFile) -> dict[str, Any]:
    facts = json.loads(_array(archive, "facts").tobytes())
    if facts["format"] > FORMAT:
        raise TerrainError(
            f"the snapshot is newer (format {facts['format']}, release {facts['version']}) than "
            f"this program (format {FORMAT}, release {VERSION}): upgrade terrain-pipeline"
        )
    return facts


def _terrain(archive: zipfile.ZipFile, facts: dict[str, Any], objects: Any) -> Terrain:
    given: dict[str, Any] = {name: _array(archive, name) for name in INPUT_GRIDS} | facts["terrain"]
    return Terrain(**given | {"objects": objects}, name=facts["name"])


def _read(archive: zipfile.ZipFile) -> Record:
    facts = _facts(archive)
    parts: dict[str, Any]
    if facts["format"] == 1:
        terrain = _terrain(archive, facts, facts["terrain"]["objects"])
        parts = tables_of_format_1(facts, terrain)
    else:
        parts = _unpack(archive)
        terrain = _terrain(archive, facts, parts.pop("objects"))
    parts |= {name: _array(archive, name) for name in _ARRAYS}
    record = Record(
        name=facts["name"],
        terrain=terrain,
        gone=frozenset(facts["gone"]),
        buildings=frozenset(map(tuple, facts["buildings"])),
        **parts,
    )
    record.check()
    return record


def _pack(tables: dict[str, Table[Any]]) -> dict[str, NDArray[Any]]:
    members: dict[str, NDArray[Any]] = {}
    ids: list[NDArray[Any]] = []
    data: list[bytes] = []
    for name, table in tables.items():
        fields = [(c.name, DTYPES.get(c.kind, np.int64)) for c in table.declared]
        rows = members[name] = np.empty(len(table), fields)
        for column in table.declared:
            held = table[column.name]
            if column.kind in DTYPES:
                rows[column.name] = held
            elif column.kind is Kind.INTEGERS:
                rows[column.name] = held.lengths
                ids.append(held.values.ravel())
            else:
                held = [value.encode() if isinstance(value, str) else value for value in held]
                rows[column.name] = [MISSING if value is None else len(value) for value in held]
                data += filter(None, held)
    return members | {"ids": np.concatenate(ids), "bytes": np.frombuffer(b"".join(data), np.uint8)}


def _unpack(archive: zipfile.ZipFile) -> dict[str, Table[Any]]:
    ids, data = _array(archive, "ids"), io.BytesIO(_array(archive, "bytes").data)
    tables: dict[str, Table[Any]] = {}
    for name, feature in {"objects": MapObject, **FEATURES}.items():
        rows, columns = _array(archive, name), dict[str, Any]()
        for column in columns_of(feature):
            held: Any = np.ascontiguousarray(rows[column.name])
            if column.kind is Kind.INTEGERS:
                values, ids = np.split(ids, [held.sum() * math.prod(column.member)])
                held = Ragged.of_lengths(values.reshape(held.sum(), *column.member), held)
            elif column.kind not in DTYPES:
                held = [None if size == MISSING else data.read(size) for size in held.tolist()]
                if column.kind is Kind.TEXT:
                    held = [None if text is None else text.decode() for text in held]
            columns[column.name] = held
        tables[name] = Table(feature, **columns)
    return tables


def _array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    """Read one member, having checked the size that it claims before memory is set aside."""
    with archive.open(f"{name}.npy") as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        size = math.prod(shape) * dtype.itemsize
        if size > min(_LARGEST_MEMBER, archive.getinfo(member.name).file_size):
            raise ValueError(f"its {name} is larger than any map's")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)
