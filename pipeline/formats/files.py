"""Finding map files, and naming them in errors."""

import os
from collections.abc import Iterator
from pathlib import Path

from pipeline.arguments import typed
from pipeline.errors import TerrainError, naming

NETPBM = frozenset({".pbm", ".pgm", ".pnm", ".ppm"})
RASTERS = NETPBM | {".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".npy", ".png", ".tga"}
RASTERS |= {".tif", ".tiff", ".webp"}
BROOD_WAR = frozenset({".chk", ".scm", ".scx"})
ROS = frozenset({".yaml", ".yml"})
MAP_SUFFIXES = RASTERS | BROOD_WAR | ROS | {".map"}


def contents(path: Path, limit: int) -> bytes:
    """Return a file's bytes, unless it has more than `limit`, which no real one of its kind has."""
    size = path.stat().st_size
    if not path.is_file():
        raise TerrainError("not a file")
    if size > limit:
        raise TerrainError(f"the file has {size:,} bytes; the limit is {limit:,}")
    return path.read_bytes()


def entries(folder: Path) -> dict[str, Path]:
    """Return what a folder holds, by name in lower case."""
    return {path.name.lower(): path for path in sorted(folder.iterdir())}


@typed
def find_maps(path: str | os.PathLike[str]) -> list[Path]:
    """Return the path itself if it is a file or a map folder, else the maps in and below it."""
    path = Path(path)
    with naming(path):
        path.stat()
    found = list(_walk(path, set())) if path.is_dir() else [path]
    yamls = [file for file in found if file.suffix.lower() in ROS and file != path]
    if yamls:
        from pipeline.formats.ros import companions

        others = {os.path.realpath(other) for file in yamls for other in companions(file)}
        found = [file for file in found if os.path.realpath(file) not in others]
    return sorted(found)


def _walk(folder: Path, above: set[Path]) -> Iterator[Path]:
    """Yield the maps in a folder. Links are followed, but not back to a folder `above`."""
    if folder.resolve() in above:
        return
    with naming(folder):
        paths = [path for path in folder.iterdir() if not path.name.startswith(".")]
    if any(path.name.lower() == "walkable.png" for path in paths):
        yield folder
        return
    for path in paths:
        if path.is_dir():
            yield from _walk(path, above | {folder.resolve()})
        elif path.suffix.lower() in MAP_SUFFIXES:
            yield path
