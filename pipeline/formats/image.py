"""Images, arrays and GeoTIFFs as maps: masks, or elevation models."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.formats.mask import to_mask
from pipeline.formats.options import Options
from pipeline.formats.raster import read_raster
from pipeline.model.profiles import Profile
from pipeline.model.terrain import Terrain

#: A level is the climb over this many cells of the steepest walkable ground. Snapping and ramps
#: compare heights about twice as far apart, so ground half as steep counts as level.
_LEVEL_CELLS = 4
#: By EXIF orientation, the quarter turns anticlockwise that follow any mirroring.
_TURNS = {"3": 2, "4": 2, "5": 1, "6": 3, "7": 3, "8": 1}
_MIRRORED = ("2", "4", "5", "7")


def read_image(path: Path, options: Options) -> Terrain:
    """Read a mask, or with `max_slope` an elevation model."""
    raster = read_raster(path, heights=options.max_slope is not None)
    if raster.transform and options.cell_size is not None:
        raise TerrainError("--cell-size does not apply: the file gives the size of a cell")
    grid: NDArray[Any]
    if options.max_slope is None:
        grid = to_mask(raster, options.invert, options.threshold)
    else:
        with np.errstate(over="ignore"):
            grid = raster.values.astype(np.float32)
        # No ground is this high or low: it is a float's limit, used as undeclared nodata.
        grid[~(raster.valid & (np.abs(grid) < 1e15))] = np.nan
    if code := raster.orientation:
        grid = np.rot90(np.fliplr(grid) if code in _MIRRORED else grid, _TURNS.get(code, 0)).copy()
    run = options.cell_size or 1
    profile = options.profile or Profile()
    settings: dict[str, Any] = {"profile": profile, "cell_size": run}
    if raster.transform:
        from pipeline.formats.geo import place

        grid, transform, crs, run = place(grid, raster)
        settings |= {"transform": transform, "crs": crs, "y_up": True}
    if options.max_slope is None:
        return Terrain(grid, **settings)
    steepest = run * math.tan(math.radians(options.max_slope))
    rise = np.hypot(_rise(grid), _rise(grid.T).T)
    walkable = np.isfinite(grid) & (rise <= steepest * 1.000001)
    if options.water_level is not None:
        walkable &= grid > options.water_level
    step = _LEVEL_CELLS * float(rise.max(where=walkable, initial=0))
    if step and profile.level_step == Profile.level_step:
        settings["profile"] = profile.replace(level_step=np.clip(float(f"{step:.3g}"), 1e-9, 1e6))
    return Terrain(walkable, height=grid, **settings)


def _rise(height: NDArray[Any]) -> NDArray[np.float32]:
    """Return the rise from row to row: the mean of the known steps on either side, or 0."""
    steps = np.pad(np.diff(height, axis=0), ((1, 1), (0, 0)), constant_values=np.nan)
    known = np.isfinite(steps)
    steps[~known] = 0
    rise = steps[:-1] + steps[1:]
    rise[known[:-1] & known[1:]] /= 2
    return rise
