"""Grids as tiles of PostGIS raster WKB, which needs no GDAL driver on either side."""

import struct
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.units import RASTER_TILE as TILE
from pipeline.model.frame import Frame

# Byte order, version, bands, scale, origin, skew, SRID, width, height; then the band's pixel type.
_HEADER = struct.Struct("<BHH6diHHB")
_PIXEL_TYPES = {"u1": 4, "u2": 6, "i4": 7, "u4": 8, "f4": 10, "f8": 11}
_DTYPES = {code: np.dtype("<" + name) for name, code in _PIXEL_TYPES.items()}


def to_tiles(grid: NDArray[Any], frame: Frame) -> list[bytes]:
    """Return a one-band raster for each tile, in reading order. Booleans become 0 and 1."""
    grid = grid.view(np.uint8) if grid.dtype == np.bool_ else grid
    a, b, c, d, e, f = frame.transform
    srid = frame.srid
    pixel_type, no_data = _PIXEL_TYPES[grid.dtype.str[1:]], bytes(grid.itemsize)
    tiles = []
    for row in range(0, frame.rows, TILE):
        for column in range(0, frame.columns, TILE):
            cells = grid[row : row + TILE, column : column + TILE]
            x, y = a * column + b * row + c, d * column + e * row + f
            header = _HEADER.pack(1, 0, 1, a, e, x, y, b, d, srid, *cells.shape[::-1], pixel_type)
            tiles.append(header + no_data + cells.tobytes())
    return tiles


def from_tiles(
    tiles: Iterable[tuple[str, int, int, bytes]], shape: tuple[int, int]
) -> dict[str, NDArray[Any]]:
    """Join tiles, each given with its grid's name and its own row and column, into grids."""
    grids: dict[str, NDArray[Any]] = {}
    for name, row, column, tile in tiles:
        *_, width, height, flags = _HEADER.unpack_from(tile)
        dtype = _DTYPES[flags & 15]
        if name not in grids:
            grids[name] = np.zeros(shape, dtype)
        cells = np.ndarray((height, width), dtype, tile, _HEADER.size + dtype.itemsize)
        grids[name][row * TILE : row * TILE + height, column * TILE : column * TILE + width] = cells
    return grids
