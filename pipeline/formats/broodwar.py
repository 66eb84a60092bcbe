"""Brood War maps: a scenario (`.chk`), by itself or in an archive (`.scm`, `.scx`)."""

import hashlib
import logging
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.formats.files import contents
from pipeline.formats.mpq import MAX_BYTES, extract
from pipeline.formats.options import Options
from pipeline.formats.tilesets import NAMES, Tileset, load_tileset
from pipeline.games import games
from pipeline.model.objects import RESOURCES, MapObject
from pipeline.model.terrain import Terrain

_SCENARIO = "staredit\\scenario.chk"
_SECTIONS = (b"DIM ", b"ERA ", b"MTXM", b"UNIT", b"THG2")
_MAX_TILES, _MAX_REPEATS, _MAX_RECORDS = 256, 1000, 100_000
_TILE_PIXELS, _CELL_PIXELS = 32, 8

_HEADER = struct.Struct("<4si")
_UNIT = struct.Struct("<4xHHH4xHB3xI12x")  # x, y, type, valid fields, owner, resources
_SPRITE = struct.Struct("<HHHBxH")  # type, x, y, owner, flags
_TYPES = {number: unit for unit in games()["broodwar"].types.values() for number in unit.ids}
_NEUTRAL = 11
_AMOUNT_IS_VALID, _DEFAULT_AMOUNTS = 0x10, {"mineral": 1500, "geyser": 5000}
#: The game gives these sprites to the neutral player, whoever placed them.
_DOORS = range(205, 209)
#: Editors leave a few tiles that no tileset has. More than one in this many are a newer game's.
_STRAY = 1000
_PICTURE_ONLY = 0x1000
_UNBUILDABLE = 0x80
_WALKABLE, _MID, _HIGH, _BLOCKS_VIEW = 1, 2, 4, 8

type Sections = dict[bytes, list[memoryview]]


def read_broodwar(path: Path, options: Options, tilesets: str | os.PathLike[str] | None) -> Terrain:
    """Read a map into the grids and objects that the game would show a bot."""
    options.allow("a Brood War map")
    bare = path.suffix.lower() == ".chk"
    scenario = contents(path, MAX_BYTES) if bare else extract(path, _SCENARIO)[0]
    if scenario is None:
        raise TerrainError(f"the archive is cut short or is no map: it has no {_SCENARIO}")
    sections = _sections(scenario)
    tiles = _tiles(sections)
    objects = list(_objects(sections, tiles.shape))
    (era,) = _last(sections, b"ERA ", "<H")
    walkable, buildable, height = _grids(tiles, load_tileset(NAMES[era & 7], tilesets), path)
    profile = options.profile or "broodwar"
    map_hash = None if bare else _map_hash(path)
    return Terrain(walkable, buildable, height, objects, profile, _CELL_PIXELS, map_hash=map_hash)


def _map_hash(path: Path) -> str:
    """Return what BWAPI's `mapHash` gives: the SHA-1 of the whole archive."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()


def _sections(scenario: bytes) -> Sections:
    """Return the sections that we need, each as often as the game meets it.

    Protectors repeat sections, jump back with negative lengths, and end on a length that leads
    out of the file. Such an end counts as damage only if it costs a section that we need.
    """
    sections: Sections = {name: [] for name in _SECTIONS}
    view, jumps, place = memoryview(scenario), set(), 0
    while place + _HEADER.size <= len(scenario):
        name, length = _HEADER.unpack_from(scenario, place)
        body = place + _HEADER.size
        if not 0 <= body + length <= len(scenario):
            if name in sections and length > 0:
                raise TerrainError(f"section {_label(name)} at byte {place} is cut short")
            break
        if length < 0:
            if place in jumps:
                raise TerrainError(f"section {_label(name)} at byte {place} loops back for ever")
            jumps.add(place)
        elif name in sections:
            sections[name].append(view[body : body + length])
            if len(sections[name]) > _MAX_REPEATS:
                raise TerrainError(f"section {_label(name)} comes over {_MAX_REPEATS} times")
        place = body + length
    for name in _SECTIONS[:3] if place == len(scenario) else _SECTIONS:
        if not sections[name]:
            raise TerrainError(f"the scenario ends at byte {place} with no {_label(name)} section")
    return sections


def _label(name: bytes) -> str:
    return ascii(name.decode("latin-1").strip())


def _last(sections: Sections, name: bytes, layout: str) -> tuple[int, ...]:
    whole = [data for data in sections[name] if len(data) >= struct.calcsize(layout)]
    if not whole:
        raise TerrainError(f"section {_label(name)} is too short")
    return struct.unpack_from(layout, whole[-1])


def _tiles(sections: Sections) -> NDArray[np.uint16]:
    width, height = _last(sections, b"DIM ", "<HH")
    if not (0 < width <= _MAX_TILES and 0 < height <= _MAX_TILES):
        raise TerrainError(
            f"section 'DIM' claims {width} x {height} tiles; a side has 1 to {_MAX_TILES}"
        )
    tiles = bytearray(2 * width * height)
    for data in sections[b"MTXM"]:
        tiles[: len(data)] = data[: len(tiles)]
    return np.frombuffer(tiles, "<u2").reshape(height, width)


def _grids(tiles: NDArray[np.uint16], tileset: Tileset, path: Path) -> tuple[NDArray[Any], ...]:
    """Return what is walkable, by cell, and what is buildable and how high, by tile."""
    group = tiles >> 4 & 0x7FF
    megatile = tileset.groups[np.minimum(group, len(tileset.groups) - 1), 10 + (tiles & 15)]
    unknown = (group >= len(tileset.groups)) | (megatile >= len(tileset.megatiles))
    if unknown.sum() * _STRAY > tiles.size:
        y, x = np.argwhere(unknown)[0]
        raise TerrainError(
            f"tile {tiles[y, x]} at ({x}, {y}) is not in the {tileset.name} tileset; "
            "the map may need the tables of a newer version of the game"
        )
    if unknown.any():
        where = ", ".join(f"({x}, {y})" for y, x in np.argwhere(unknown))
        logging.getLogger("pipeline").warning(
            f"{path}: blocked the tiles that are not in the {tileset.name} tileset, at {where}"
        )
        group, megatile = group * ~unknown, megatile * ~unknown

    def cells_with(flags: int) -> NDArray[np.uint8]:
        return (tileset.megatiles & flags > 0).sum(axis=1, dtype=np.uint8)[megatile]

    height = np.select([cells_with(_HIGH) >= 12, cells_with(_HIGH | _MID) >= 12], [4, 2])
    height += cells_with(_BLOCKS_VIEW) > 0
    # The game closes the tiles that its console hides.
    shown = ~unknown
    shown[-1] = shown[-2:, :5] = shown[-2:, -5:] = False
    buildable = shown & (tileset.groups[group, 1] & _UNBUILDABLE == 0)
    buildable &= cells_with(_WALKABLE) >= 13
    cells = (tileset.megatiles & _WALKABLE > 0)[megatile] & shown[..., None]
    rows, columns = tiles.shape
    walkable = cells.reshape(rows, columns, 4, 4).swapaxes(1, 2).reshape(4 * rows, 4 * columns)
    return walkable, buildable, height.astype(np.uint8)


def _objects(sections: Sections, shape: tuple[int, ...]) -> Iterator[MapObject]:
    """Yield what a melee game keeps: resources, starts, and what no player owns."""
    placed, starts = [], {}
    for number, (x, y, unit, valid, owner, amount) in _records(sections, b"UNIT", _UNIT):
        entry = f"UNIT entry {number}", unit, x, y, amount if valid & _AMOUNT_IS_VALID else None
        kind = _TYPES[unit].kind if unit in _TYPES else None
        if kind == "start":
            starts[owner] = entry  # A player has one: the last.
        elif owner == _NEUTRAL or kind in RESOURCES:
            placed.append(entry)
    placed += starts.values()
    placed += [
        (f"THG2 entry {number}", unit, x, y, None)
        for number, (unit, x, y, owner, flags) in _records(sections, b"THG2", _SPRITE)
        if not flags & _PICTURE_ONLY and (owner == _NEUTRAL or unit in _DOORS)
    ]
    for place, unit, x, y, given in placed:
        on_map = x < shape[1] * _TILE_PIXELS and y < shape[0] * _TILE_PIXELS
        if unit in _TYPES:
            kind, name = _TYPES[unit].kind, _TYPES[unit].name
            if not on_map:
                raise TerrainError(f"{place}: {name} at ({x}, {y}) is off the map")
            held = _DEFAULT_AMOUNTS.get(kind)
            if held and given is not None:
                held = min(given, 2**31 - 1)
            yield MapObject(kind, x, y, *_TYPES[unit].box, name, held)
        elif on_map:  # Off the map, an unknown type is a protector's padding.
            yield MapObject("building", x, y, _TILE_PIXELS, _TILE_PIXELS, f"Unit_{unit}")


def _records(
    sections: Sections, name: bytes, layout: struct.Struct
) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Return the numbered records of a section. Its repeats add to each other."""
    if sum(map(len, sections[name])) > _MAX_RECORDS * layout.size:
        raise TerrainError(f"section {_label(name)} has over {_MAX_RECORDS:,} entries")
    whole = b"".join(data[: len(data) - len(data) % layout.size] for data in sections[name])
    return enumerate(layout.iter_unpack(whole), 1)
