"""Brood War's tileset tables, which say what a tile's number means. The game's owner has them."""

import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError, naming
from pipeline.formats.files import contents, entries
from pipeline.formats.mpq import MAX_BYTES, extract

NAMES = ("badlands", "platform", "install", "ashworld", "jungle", "desert", "ice", "twilight")
#: The game's archives. A file in an earlier one hides its namesake in a later one.
_ARCHIVES = ("patch_rt.mpq", "broodat.mpq", "stardat.mpq")
#: The 16-bit words in a record of each table.
_WORDS = {".cv5": 26, ".vf4": 16}
_WHERE = (
    "Give --tilesets, or set TERRAIN_TILESETS, to StarCraft 1.16's folder (with StarDat.mpq, "
    "BrooDat.mpq and patch_rt.mpq), or to a folder of .cv5 and .vf4 files, which CascView "
    "extracts from StarCraft: Remastered"
)


class Tileset(NamedTuple):
    """The two tables of one tileset."""

    name: str
    #: CV5: for each group of tiles, flags in word 1 and its 16 megatiles from word 10.
    groups: NDArray[np.uint16]
    #: VF4: for each megatile, the flags of its 4 x 4 cells, row by row.
    megatiles: NDArray[np.uint16]


def load_tileset(name: str, source: str | os.PathLike[str] | None) -> Tileset:
    """Find a tileset in a folder of tables, in the game's folder, or in one archive."""
    needed = f"the map needs the game's tileset files {name}.cv5 and {name}.vf4"
    if not source:
        raise TerrainError(f"{needed}. {_WHERE}")
    source = Path(source).expanduser()
    if not source.exists():
        raise TerrainError(f"{needed}, but {source} does not exist. {_WHERE}")
    with naming(source):
        files = entries(source) if source.is_dir() else {".mpq": source}
        if "tileset" in files and files["tileset"].is_dir():
            files = entries(files["tileset"]) | files
    others = [file for file in files if file.endswith(".mpq") and file not in _ARCHIVES]
    archives = [files[file] for file in (*_ARCHIVES, *others) if file in files]
    tables = []
    for suffix, words in _WORDS.items():
        table = name + suffix
        for path in [files[table]] if table in files else archives:
            with naming(path):
                stamp = path.stat().st_mtime_ns, path.stat().st_size
                data = (
                    contents(path, MAX_BYTES)
                    if table in files
                    else _archived(path.absolute(), name, stamp)[suffix]
                )
                if data is not None:
                    if not data or len(data) % (2 * words):
                        raise TerrainError(f"{table} is cut short, at byte {len(data)}")
                    tables.append(np.frombuffer(data, "<u2").reshape(-1, words))
                    break
        else:
            raise TerrainError(f"{needed}, but {source} has no {table}. {_WHERE}")
    return Tileset(name, *tables)


@lru_cache(maxsize=len(NAMES) * len(_ARCHIVES))
def _archived(archive: Path, name: str, stamp: tuple[int, int]) -> dict[str, bytes | None]:
    """Return a tileset's tables in an archive. They are kept while its `stamp` is the same."""
    found = extract(archive, *(f"tileset\\{name}{suffix}" for suffix in _WORDS))
    return dict(zip(_WORDS, found, strict=True))
