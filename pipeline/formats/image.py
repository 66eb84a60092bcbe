"""Images, arrays and GeoTIFFs as maps: masks, or elevation models."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import webencodings
from numpy.typing import NDArray

from pipeline.errors import TerrainError, naming
from pipeline.formats.files import contents
from pipeline.formats.mask import to_mask
from pipeline.formats.options import Options
from pipeline.formats.raster import Raster, read_raster
from pipeline.formats.slope import even_runs, gentle
from pipeline.model.profiles import EYE_METRES, Profile
from pipeline.model.terrain import Terrain

#: A level is the climb over this many cells of the steepest walkable ground. Snapping and ramps
#: compare heights about twice as far apart, so ground half as steep counts as level.
_LEVEL_CELLS = 4
#: A world file names no unit. Cells smaller than this, at a longitude and latitude, may be degrees.
_DEGREE_CELL = 0.02


def read_image(path: Path, options: Options) -> Terrain:
    """Read a mask, or with `max_slope` an elevation model."""
    is_heights = options.max_slope is not None
    world_file = None if options.cell_size else _world_file(path)
    raster = read_raster(path, is_heights, upright=not world_file)
    if raster.transform and options.cell_size is not None:
        raise TerrainError("--cell-size does not apply: the file gives the size of a cell")
    grid: NDArray[Any]
    if is_heights:
        with np.errstate(over="ignore"):
            grid = raster.values.astype(np.float32)
        # No ground is this high or low: it is a float's limit, used as undeclared nodata.
        grid[~(raster.valid & (np.abs(grid) < 1e15))] = np.nan
    else:
        grid = to_mask(raster, options)
    if world_file and not raster.transform:
        with naming(f"its world file {world_file.name}"):
            transform = _read_world_file(world_file, is_heights and not raster.crs)
        raster = raster._replace(transform=transform)
    profile, runs = options.profile or Profile(), even_runs(options.cell_size or 1)
    settings: dict[str, Any] = {"profile": profile, "cell_size": options.cell_size or 1}
    if raster.transform:
        from pipeline.formats.geo import place

        grid, transform, crs, runs = place(grid, raster)
        settings |= {"transform": transform, "crs": crs, "y_up": True}
    if options.max_slope is None:
        return Terrain(grid, **settings)
    walkable, rise = gentle(grid, runs, options.max_slope)
    if options.water_level is not None:
        walkable &= grid > options.water_level
    step = _LEVEL_CELLS * float(rise.max(where=walkable, initial=0))
    if step and profile.level_step == Profile.level_step:
        profile = profile.replace(level_step=np.clip(float(f"{step:.3g}"), 1e-9, 1e6))
    eye = profile.eye_height or min(EYE_METRES / _metres_high(raster), 1e6)
    settings["profile"] = profile.replace(eye_height=eye)
    return Terrain(walkable, height=grid, **settings)


def _metres_high(raster: Raster) -> float:
    """Return the unit of the heights in metres: the band's own, or else the map's."""
    if not raster.crs:
        return 1
    from pipeline.formats.globe import metres_in

    if raster.unit:
        return metres_in(raster.unit)
    return 1 if raster.crs.is_geographic else float(raster.crs.units_factor[1])


def _world_file(image: Path) -> Path | None:
    """Return the world file beside an image: for a.tif, it is a.tfw, a.tifw or a.wld."""
    suffix = image.suffix.lower()
    names = (suffix[:2] + suffix[-1] + "w", suffix + "w", ".wld")
    paths = (image.with_suffix(each) for name in names for each in (name, name.upper()))
    return next(filter(Path.is_file, paths), None)


def _read_world_file(path: Path, needs_lengths: bool) -> tuple[float, ...]:
    text, _ = webencodings.decode(contents(path, 2**16), "utf-8")
    try:
        a, d, b, e, x, y = map(float, text.replace(",", ".").split())
    except ValueError:
        raise TerrainError("expected six numbers, one a line") from None
    if needs_lengths and math.hypot(a, d) < _DEGREE_CELL and abs(x) <= 360 and abs(y) <= 90:
        raise TerrainError(
            "it may be in degrees, so slopes are unknown; put the CRS into a GeoTIFF with "
            "gdal_translate -a_srs, or give --cell-size in the unit of the heights"
        )
    # It places the centre of the first cell.
    return a, b, x - (a + b) / 2, d, e, y - (d + e) / 2
