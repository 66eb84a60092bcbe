"""Putting a georeferenced raster on square cells whose lengths are true."""

import logging
import math
from typing import Any, NamedTuple

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio import warp
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.errors import CRSError, RasterioError
from rasterio.transform import Affine

from pipeline.errors import TerrainError
from pipeline.formats.globe import EARTH, TOLERANCE, body, degrees_of, ground_runs
from pipeline.formats.raster import Raster
from pipeline.model.frame import not_projected
from pipeline.model.terrain import check_size


class Placed(NamedTuple):
    """A grid of square cells, and where they are."""

    grid: NDArray[Any]
    transform: tuple[float, ...]
    crs: str | None
    #: For heights, the lengths on the ground that `slope.gentle` needs.
    runs: Any


def place(grid: NDArray[Any], raster: Raster) -> Placed:
    """Return a raster's mask (bool) or heights (float, NaN where unknown) on square cells.

    A grid that has them already stays as it is. One in degrees is reprojected to metres.
    """
    source, crs = Affine(*raster.transform or ()), raster.crs
    if not (all(abs(value) < 1e15 for value in source) and abs(source.determinant) > 1e-30):
        raise TerrainError(f"its transform {raster.transform} places no cells")
    try:
        with rasterio.Env():
            if crs and crs.is_geographic:
                crs, target, shape = _projected(source, crs, grid.shape)
            else:
                target, shape = _squared(source, grid.shape)
            if target != source:
                check_size(*shape)
                grid = _resample(grid, source, raster.crs, target, crs, shape)
            runs = None if grid.dtype == np.bool_ else ground_runs(target, crs, shape, raster.unit)
            name = crs and (f"EPSG:{code}" if (code := crs.to_epsg()) else crs.to_wkt())
    except (RasterioError, CRSError, CPLE_BaseError) as error:
        raise TerrainError(f"its coordinates cannot be projected: {error!s:.200}") from error
    return Placed(grid, tuple(target)[:6], name or None, runs)


def check_crs(name: str) -> None:
    """Refuse a frame's CRS if PROJ does not know it, or it has no flat map."""
    try:
        with rasterio.Env():
            crs = CRS.from_epsg(name[5:]) if name.startswith("EPSG:") else CRS.from_wkt(name)
    except CRSError as error:
        raise TerrainError(f"crs {name:.60} is no known coordinate system") from error
    if crs.is_geographic:
        raise not_projected(name)


def _squared(source: Affine, shape: tuple[int, ...]) -> tuple[Affine, tuple[int, ...]]:
    """Return a grid of square cells that covers this one, with its rows running the same way."""
    across = math.hypot(source.a, source.d)
    down = source.determinant / across
    skew = (source.a * source.b + source.d * source.e) / across
    if max(abs(abs(down) - across), abs(skew)) < 5e-7 * across:
        return source, shape
    size, (rows, columns) = min(across, abs(down)), shape
    cos, sin = source.a / across, source.d / across
    turned = Affine(cos, -sin, source.c, sin, cos, source.f)
    cells = Affine(size, 0, min(0, skew * rows), 0, math.copysign(size, down), 0)
    width = columns * across + abs(skew) * rows
    target = Affine(*(np.reshape(turned, (3, 3)) @ np.reshape(cells, (3, 3))).ravel()[:6])
    return target, (round(rows * abs(down) / size), round(width / size))


def _projected(source: Affine, crs: CRS, shape: tuple[int, ...]) -> tuple[CRS, Affine, Any]:
    """Return a projection, and a north-up grid in it, for a raster in degrees."""
    columns, rows = np.meshgrid(np.linspace(0, shape[1], 33), np.linspace(0, shape[0], 33))
    # After the samples come the centre, and the points one cell across and one down from it.
    columns = np.append(columns, shape[1] / 2 + np.array([0, 1, 0]))
    rows = np.append(rows, shape[0] / 2 + np.array([0, 0, 1]))
    lon = source.a * columns + source.b * rows + source.c
    lat = source.d * columns + source.e * rows + source.f
    if np.abs(lat[:-3]).max() > 90 + abs(source.e) or np.abs(lon).max() > 540:
        raise TerrainError("its CRS is in degrees, but its coordinates are off the globe")
    lat = lat.clip(-90, 90)
    chosen = _projection(body(crs), *np.array(warp.transform(crs, degrees_of(crs), lon, lat)))
    x, y = np.array(warp.transform(crs, chosen, lon, lat))
    across, down = np.hypot(x[-2:] - x[-3], y[-2:] - y[-3])
    # The shorter side, so that no wall falls between two cells; but near a pole it tends to 0.
    size = max(min(across, down), max(across, down) / 4)
    x, y = x[:-3], y[:-3]
    if not (size > 0 and np.isfinite([x, y]).all()):
        raise TerrainError("its coordinates cannot be projected")
    shape = math.ceil(np.ptp(y) / size), math.ceil(np.ptp(x) / size)
    return chosen, Affine(size, 0, x.min(), 0, -size, y.max()), shape


def _projection(shape: dict[str, Any], lon: NDArray[Any], lat: NDArray[Any]) -> CRS:
    """Return a projection that keeps lengths true at these points, with an EPSG code if one does.

    The third point from the end is the centre. `shape` is that of the body.
    """
    x, y = (lon[-3] + 180) % 360 - 180, lat[-3]
    zone = int((x + 180) // 6)
    cos, sin = np.cos(np.radians(lat)), np.sin(np.radians(lat))
    off_meridian = np.radians(lon - (6 * zone - 177))
    # UTM stretches by half the square of the distance from its meridian, in Earth radii.
    stretch = (cos * np.sin(off_meridian)) ** 2 / 2
    if shape is EARTH and stretch.max() <= TOLERANCE and np.cos(off_meridian).min() > 0:
        return CRS.from_epsg((32601 if y >= 0 else 32701) + zone)
    reach = math.acos(min(1, (sin * sin[-3] + cos * cos[-3] * np.cos(np.radians(lon - x))).min()))
    warn = logging.getLogger("pipeline").warning
    if reach > math.pi / 2:
        warn("No flat map of over a hemisphere has true lengths; this one has true areas.")
        # Cylindrical, since GDAL fills the corners around a rounded outline with a second world.
        if shape is EARTH and abs(x) < 1e-6:
            return CRS.from_epsg(6933)
        return CRS.from_dict(proj="cea", lat_ts=30, lon_0=x, **shape)
    if (error := 1 / np.sinc(reach / math.pi) - 1) > 2 * TOLERANCE:
        warn(f"The map is so large that lengths at its edge are up to {error:.0%} too long.")
    return CRS.from_dict(proj="aeqd", lon_0=x, lat_0=y, **shape)


def _resample(
    grid: NDArray[Any], source: Affine, old: Any, target: Affine, new: Any, shape: tuple[int, ...]
) -> NDArray[Any]:
    if old is new:  # GDAL wants a CRS even where only the cells change.
        old = new = CRS.from_epsg(3857)
    is_mask = grid.dtype == np.bool_
    result = np.zeros(shape, np.uint8) if is_mask else np.full(shape, np.nan, grid.dtype)
    warp.reproject(
        grid.view(np.uint8) if is_mask else grid,
        result,
        src_transform=source,
        src_crs=old,
        src_nodata=None if is_mask else np.nan,
        dst_transform=target,
        dst_crs=new,
        resampling=warp.Resampling.nearest if is_mask else warp.Resampling.bilinear,
    )
    return result.view(np.bool_) if is_mask else result
