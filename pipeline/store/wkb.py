"""Geometry as the extended WKB that PostGIS reads and writes, straight from and to numbers."""

import struct
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pipeline.model.frame import Point

_POINT, _LINE, _POLYGON, _MULTIPOINT, _HAS_SRID = 1, 2, 3, 4, 0x20000000
_HEADER = struct.Struct("<BIiI")  # byte order, type, SRID, number of parts
_ONE_POINT = struct.Struct("<BIidd")


def point(position: Point, srid: int) -> bytes:
    return _ONE_POINT.pack(1, _POINT | _HAS_SRID, srid, *position)


def to_point(data: bytes) -> Point:
    return Point._make(struct.unpack("<dd" if data[0] else ">dd", data[-16:]))


def multipoint(points: NDArray[np.float64], srid: int) -> bytes:
    parts = np.empty(len(points), [("order", "u1"), ("type", "<u4"), ("xy", "<f8", 2)])
    parts["order"], parts["type"], parts["xy"] = 1, _POINT, points
    return _HEADER.pack(1, _MULTIPOINT | _HAS_SRID, srid, len(points)) + parts.tobytes()


def lines(points: NDArray[np.float64], offsets: NDArray[np.intp], srid: int) -> list[bytes]:
    header = struct.pack("<BIi", 1, _LINE | _HAS_SRID, srid)
    return [header + part for part in _sequences(points, offsets)]


def polygons(
    points: NDArray[np.float64], offsets: NDArray[np.intp], ids: NDArray[np.int32], srid: int
) -> list[bytes]:
    """Return a polygon for each id from 1, whose rings come together, the outer one first."""
    rings, first, found = _sequences(points, offsets), 0, []
    for count in np.bincount(ids)[1:].tolist():
        header = _HEADER.pack(1, _POLYGON | _HAS_SRID, srid, count)
        found.append(b"".join([header, *rings[first : first + count]]))
        first += count
    return found


def _sequences(points: NDArray[np.float64], offsets: NDArray[np.intp]) -> list[bytes]:
    data, bounds = points.astype("<f8").tobytes(), offsets.tolist()
    return [
        (end - start).to_bytes(4, "little") + data[16 * start : 16 * end]
        for start, end in pairwise(bounds)
    ]
