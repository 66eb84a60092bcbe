"""Where a map's cells lie in the units that its users work in."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.errors import TerrainError

#: EPSG's main block of systems in degrees, which has WGS 84, NAD83 and ETRS89, and WGS 84 in 3-D.
_DEGREES = frozenset(range(4120, 4327)) - {4217} | {4979}


class Point(NamedTuple):
    """A position in map units."""

    x: float
    y: float


type PointLike = Sequence[float] | NDArray[Any]


@dataclass(frozen=True)
class Frame:
    """A grid's shape and its place in map units. Cells are square, but may be turned or flipped.

    With `transform = (a, b, c, d, e, f)`, in rasterio's order, the corner of cell
    `[row, column]` is at `x = a * column + b * row + c`, `y = d * column + e * row + f`.
    """

    rows: int
    columns: int
    transform: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
    #: `EPSG:n` where the coordinate system has a code, else its WKT. None for a game.
    crs: str | None = None
    #: Whether pictures show y growing upwards.
    y_up: bool = False
    #: The side of a cell in map units.
    cell_size: float = field(init=False, compare=False)

    def __post_init__(self) -> None:
        a, b, _, d, e, _ = self.transform
        size = math.hypot(a, d)
        if not (all(map(math.isfinite, self.transform)) and 1e-9 <= size <= 1e9):
            raise TerrainError(f"a cell's size must be a number from 1e-9 to 1e9, not {size:g}")
        if abs(math.hypot(b, e) - size) > 1e-6 * size or abs(a * b + d * e) > 1e-6 * size**2:
            raise TerrainError(f"cells must be square, not {size:g} by {math.hypot(b, e):g}")
        object.__setattr__(self, "transform", tuple(float(v) + 0.0 for v in self.transform))
        object.__setattr__(self, "cell_size", size)

    @property
    def srid(self) -> int:
        """The coordinate system's EPSG code, or 0."""
        code = re.fullmatch(r"EPSG:(\d{1,6})", self.crs or "")
        return int(code[1]) if code else 0

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """The least and greatest x and y: `(x_min, y_min, x_max, y_max)`."""
        corners = self.to_map([(x, y) for x in (0, self.columns) for y in (0, self.rows)])
        return (*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())

    def to_map(self, points: ArrayLike) -> NDArray[np.float64]:
        """Turn `(column, row)` pairs into map units. A cell's centre is at its index + 0.5."""
        a, b, c, d, e, f = self.transform
        grid = np.asarray(points, np.float64)
        # Not a matrix product: equal points must give equal bits wherever they are in the array.
        column, row = grid[..., 0], grid[..., 1]
        return _paired(column * a + row * b + c, column * d + row * e + f)

    def to_grid(self, points: ArrayLike) -> NDArray[np.float64]:
        """Turn `(x, y)` pairs in map units into fractional `(column, row)` pairs."""
        place = np.asarray(points, np.float64)
        return _paired(*self._to_grid(place[..., 0], place[..., 1]))

    def cell(self, point: PointLike) -> tuple[int, int]:
        """Return the `(row, column)` of one point, which must be on the map."""
        column, row = self.place(point)
        return int(row), int(column)

    def place(self, point: PointLike) -> tuple[float, float]:
        """Return the fractional `(column, row)` of one point, which must be on the map."""
        try:
            x, y = point
            column, row = self._to_grid(float(x), float(y))
        except (TypeError, ValueError, OverflowError) as error:
            raise TerrainError(f"a point is (x, y), not {point!r:.60}") from error
        if not (0 <= column < self.columns and 0 <= row < self.rows):
            raise self._off_map(x, y)
        return column, row

    def cells(self, points: ArrayLike) -> NDArray[np.intp]:
        """Return `row * columns + column` for each of an array of points, all on the map."""
        column, row = self.places(points)
        return row.astype(np.intp) * self.columns + column.astype(np.intp)

    def places(self, points: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the fractional columns and rows of an array of points, all on the map."""
        place = as_points(points)
        with np.errstate(invalid="ignore", over="ignore"):
            column, row = self._to_grid(place[:, 0], place[:, 1])
        inside = (column >= 0) & (column < self.columns) & (row >= 0) & (row < self.rows)
        if not inside.all():
            raise self._off_map(*place[np.argmin(inside)])
        return column, row

    def centres(self, cells: ArrayLike) -> NDArray[np.float64]:
        """Return the centres, in map units, of cells numbered as `cells()` numbers them."""
        row, column = np.divmod(np.asarray(cells), self.columns)
        return self.to_map(_paired(column + 0.5, row + 0.5))

    def _to_grid(self, x: Any, y: Any) -> tuple[Any, Any]:
        a, b, c, d, e, f = self.transform
        if b == 0 and d == 0:
            return (x - c) / a, (y - f) / e
        determinant = a * e - b * d
        return (e * (x - c) - b * (y - f)) / determinant, (a * (y - f) - d * (x - c)) / determinant

    def _off_map(self, x: float, y: float) -> TerrainError:
        x_min, y_min, x_max, y_max = self.bounds
        return TerrainError(
            f"the point ({x}, {y}) is off the map, which spans "
            f"x {x_min:.10g} to {x_max:.10g} and y {y_min:.10g} to {y_max:.10g}"
        )


def _paired(x: NDArray[Any], y: NDArray[Any]) -> NDArray[np.float64]:
    pairs = np.empty((*x.shape, 2))
    pairs[..., 0], pairs[..., 1] = x, y
    return pairs


def crs_name(crs: Any) -> str | None:
    """Return `EPSG:n` or one line of WKT, given either, a code, or a rasterio or pyproj CRS.

    Loading a map must not import GDAL, so this checks only what the text itself shows.
    """
    if crs is None or (isinstance(crs, str) and not crs):
        return None
    if hasattr(crs, "to_wkt"):
        crs = crs.to_epsg() or crs.to_wkt()
    text = re.sub(r"\s*\n\s*", "", str(crs).strip())
    if code := re.fullmatch(r"(?i:EPSG:)?([1-9][0-9]{3,4})", text):
        text, in_degrees = f"EPSG:{code[1]}", int(code[1]) in _DEGREES
    elif text.isprintable() and re.fullmatch(r"(?i)\w+(CS|CRS) ?\[.+\]", text):
        in_degrees = not re.search(r"(?i)\b(PROJ|LOCAL_|ENG)\w*(CS|CRS) ?\[", text)
    else:
        raise TerrainError(f"crs must be EPSG:n or WKT, not {crs!r:.60}")
    if in_degrees:
        raise not_projected(text)
    return text


def not_projected(crs: str) -> TerrainError:
    return TerrainError(
        f"crs must be projected, so that lengths are true, and {crs:.60} is not; "
        "a GeoTIFF in degrees is reprojected when read"
    )


def as_points(points: ArrayLike) -> NDArray[np.float64]:
    """Return any sequence of `(x, y)` pairs, an empty one too, as an n x 2 array."""
    try:
        place = np.asarray(points, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise TerrainError(f"points must be (x, y) pairs of numbers: {error}") from error
    if place.size and (place.ndim != 2 or place.shape[1] != 2):
        raise TerrainError(f"points must be (x, y) pairs, not an array of shape {place.shape}")
    return place.reshape(-1, 2)


def is_many(point: Any) -> bool:
    """Tell what is meant as a list of points, however wrong, from what is meant as one."""
    try:
        return len(point) == 0 or hasattr(point[0], "__len__")
    except TypeError, LookupError:
        return False
