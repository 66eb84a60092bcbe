"""What a coordinate system means on the ground, on Earth or on another body, as PROJ has it."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import rasterio
from numpy.typing import ArrayLike, NDArray
from rasterio import warp
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.errors import CRSError
from rasterio.transform import Affine

from pipeline.errors import TerrainError
from pipeline.formats.slope import STEPS, even_runs

#: The share by which a projection may stretch a length and still count as true.
TOLERANCE = 0.005
EARTH = {"datum": "WGS84"}
#: A projection's scale is measured in this many blocks a side.
_BLOCKS = 48
#: How files spell the units that PROJ knows by a short name.
_SPELLINGS = {
    "us-ft": r"(us|ussurvey|survey)(ft|foot|feet)|(ft|foot|feet)(us|ussurvey)",
    "ft": r"(international)?(foot|feet)",
    **{f"{p[:1]}m": p + "met(er|re)s?" for p in ("", "kilo", "deci", "centi", "milli")},
    **{"in": "inch(es)?", "yd": "yards?", "fath": "fathoms?"},
}


def body(crs: CRS) -> dict[str, Any]:
    """Return PROJ's parameters for the shape of the body that a system lies on."""
    found = re.search(r'(?:SPHEROID|ELLIPSOID)\["[^"]*",([^,]+),([^,\]]+)', crs.to_wkt())
    # Some old ellipsoids of the Earth are given in feet.
    if not found or abs((radius := float(found[1])) / 6.37e6 - 1) < 0.01 or 2.08e7 < radius < 2.1e7:
        return EARTH
    return {"a": radius, "rf": float(found[2])} if float(found[2]) else {"R": radius}


def degrees_of(crs: CRS) -> CRS:
    """Return the system of longitude and latitude on the same body."""
    shape = body(crs)
    return CRS.from_epsg(4326) if shape is EARTH else CRS.from_dict(proj="longlat", **shape)


def convert_lonlat(name: str | None, points: ArrayLike, back: bool = False) -> list[Any]:
    """Turn longitudes and latitudes into a frame's map units, or `back`."""
    x, y = np.transpose(points)
    with rasterio.Env():
        if not name or not (crs := CRS.from_user_input(name)).is_projected:
            raise TerrainError("--lonlat needs a map with a CRS, such as a GeoTIFF's")
        ends = (crs, degrees_of(crs)) if back else (degrees_of(crs), crs)
        with suppress(CPLE_BaseError):
            if back or (np.abs(x).max() <= 360 and np.abs(y).max() <= 90):
                return list(zip(*warp.transform(*ends, x, y), strict=True))
    raise TerrainError("the points are not on this map; --lonlat takes the longitude first")


def ground_runs(
    cells: Affine, crs: CRS | None, shape: tuple[int, ...], unit: str | None
) -> NDArray[np.float64]:
    """Return the `runs` of `slope.gentle`, in the heights' `unit`, or else in the map's own."""
    runs, height_metres = even_runs(np.hypot(cells.a, cells.d)), unit and metres_in(unit)
    if not crs:
        return runs
    metres = crs.units_factor[1]
    # UTM is true, and is nearly every survey's, so it is spared the measuring.
    if crs.is_projected and crs.to_dict().get("proj") != "utm":
        measured = _measured(cells, crs, shape) / metres
        measured = np.where((np.isfinite(measured) & (measured > 0)).all(axis=0), measured, runs)
        if np.abs(measured / runs - 1).max() > TOLERANCE:
            runs = measured
    return runs * metres / (height_metres or metres)


def metres_in(unit: str) -> float:
    word = re.sub(r"[\W_]|\b(a\.?m?\.?s\.?l|above .*)", "", unit.lower())
    short = next((key for key, way in _SPELLINGS.items() if re.fullmatch(way, word)), word)
    with suppress(CRSError), rasterio.Env():
        if re.fullmatch("[a-z-]+", short):
            return float(CRS.from_proj4(f"+proj=merc +R=1 +units={short}").linear_units_factor[1])
    raise TerrainError(
        f"its heights are in {unit!r:.40}, which is no known unit of length; "
        "set the band's unit to one such as m or ft"
    )


def _measured(cells: Affine, crs: CRS, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Return the metres from the middle of each block to its neighbours; NaN off the globe."""
    middles = [(np.arange(_BLOCKS) + 0.5) * side / _BLOCKS for side in shape]
    steps = np.transpose([(0, 0), *STEPS])[..., None, None]
    rows, columns = np.array(np.meshgrid(*middles, indexing="ij"))[:, None] + steps
    x, y = cells.a * columns + cells.b * rows, cells.d * columns + cells.e * rows
    x, y = (x + cells.c).ravel(), (y + cells.f).ravel()
    space = CRS.from_dict(proj="geocent", **body(crs))
    points = _in_space(crs, space, x, y).reshape(3, *rows.shape)
    with np.errstate(invalid="ignore"):
        return np.linalg.norm(points[:, 1:] - points[:, :1], axis=0)


def _in_space(crs: CRS, space: CRS, x: NDArray[Any], y: NDArray[Any]) -> NDArray[np.float64]:
    try:
        return np.array(warp.transform(crs, space, x, y, np.zeros_like(x)))
    except CPLE_BaseError:  # One point off the globe fails them all.
        if len(x) <= _BLOCKS // 4:
            return np.full((3, len(x)), np.nan)
        halves = zip(np.array_split(x, 2), np.array_split(y, 2), strict=True)
        return np.hstack([_in_space(crs, space, *half) for half in halves])
