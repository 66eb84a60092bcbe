"""Reading maps from files. Each reader is imported when a file needs it."""

import os
from pathlib import Path

from pipeline.arguments import typed
from pipeline.errors import TerrainError, naming
from pipeline.formats.files import BROOD_WAR, MAP_SUFFIXES, RASTERS, ROS, find_maps
from pipeline.formats.options import Colours, Options
from pipeline.model.profiles import ProfileLike, get_profile
from pipeline.model.terrain import Terrain

__all__ = ["find_maps", "read"]


@typed
def read(
    path: str | os.PathLike[str],
    profile: ProfileLike | None = None,
    tilesets: str | os.PathLike[str] | None = None,
    *,
    invert: bool = False,
    threshold: float | None = None,
    cell_size: float | None = None,
    max_slope: float | None = None,
    water_level: float | None = None,
    walkable: Colours | None = None,
    blocked: Colours | None = None,
) -> Terrain:
    """Read a map file or a map folder.

    `profile` overrides the one that the format implies. `tilesets` is where Brood War's tileset
    tables are, by default `TERRAIN_TILESETS`. For images and arrays, values above `threshold` are
    walkable, or the others with `invert`. `walkable` and `blocked` name a picture's colours, such
    as `"white,#ffe0b0,transparent"`. `max_slope`, in degrees, reads the values as heights, and
    `water_level` then blocks those at or below it. `cell_size` is a cell's side in map units, for
    a file that does not give one. An option that the format cannot honour is an error.
    """
    path = Path(path)
    chosen = None if profile is None else get_profile(profile)
    options = Options(
        chosen, invert, threshold, cell_size, max_slope, water_level, walkable, blocked
    )
    with naming(path):
        terrain = _read(path, options, tilesets or os.environ.get("TERRAIN_TILESETS"))
    terrain.name = Path(os.path.abspath(path)).name if path.is_dir() else path.stem  # noqa: PTH100
    return terrain


def _read(path: Path, options: Options, tilesets: str | os.PathLike[str] | None) -> Terrain:
    size = path.stat().st_size
    suffix = path.suffix.lower()
    if path.is_dir():
        from pipeline.formats.folder import read_folder

        return read_folder(path, options)
    if not size:
        raise TerrainError("the file is empty")
    if suffix in RASTERS:
        from pipeline.formats.image import read_image

        return read_image(path, options)
    if suffix in BROOD_WAR:
        from pipeline.formats.broodwar import read_broodwar

        return read_broodwar(path, options, tilesets)
    if suffix in ROS:
        from pipeline.formats.ros import read_ros

        return read_ros(path, options)
    if suffix == ".map":
        from pipeline.formats.movingai import read_movingai

        return read_movingai(path, options)
    raise TerrainError(f"not a map; give a map folder or a {', '.join(sorted(MAP_SUFFIXES))} file")
