"""A map as it comes in: grids, objects and the settings to analyse them with."""

import hashlib
import re
import zlib
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.arguments import typed
from pipeline.errors import TerrainError
from pipeline.model import checks
from pipeline.model.frame import Frame, crs_name
from pipeline.model.objects import (
    BLOCKING,
    REMOVABLE,
    MapObject,
    ObjectLike,
    box_array,
    check_objects,
    footprints,
)
from pipeline.model.profiles import ProfileLike, get_profile
from pipeline.model.table import Table, columns_of

MAX_SIDE = 8192
#: The grids of a `Terrain`, in the order of its arguments.
INPUT_GRIDS = ("walkable", "buildable", "height")
#: A marker whose name starts so is walked over, but not built on.
UNBUILDABLE = "Unbuildable"


def check_size(rows: int, columns: int) -> None:
    """Refuse a grid past the limit. Readers call this before they unpack one."""
    if rows < 1 or columns < 1:
        raise TerrainError(f"the grid is empty ({columns} x {rows} cells)")
    if rows > MAX_SIDE or columns > MAX_SIDE:
        raise TerrainError(
            f"the grid has {columns} x {rows} cells; the limit is {MAX_SIDE} x {MAX_SIDE}"
        )


class Terrain:
    """A map before analysis. It keeps read-only copies of what it is given.

    `walkable` is the bare ground, indexed `[row, column]`. `buildable` (by default all walkable
    ground) and `height` (by default level) are as large, or smaller by a whole factor.
    `transform` places the grid in map units, as in `Frame`, and then stands for `cell_size`.
    `crs` is projected: `EPSG:n`, the code alone, WKT, or a rasterio or pyproj CRS.
    `name` is what `Database.analyze` calls the map unless told otherwise.
    `map_hash` is the game's own id of the map's file. No analysis depends on it.
    """

    @typed
    def __init__(
        self,
        walkable: ArrayLike,
        buildable: ArrayLike | None = None,
        height: ArrayLike | None = None,
        objects: Iterable[ObjectLike] = (),
        profile: ProfileLike = "generic",
        cell_size: float = 1,
        *,
        transform: Sequence[float] | None = None,
        crs: Any = None,
        y_up: bool | None = None,
        name: str | None = None,
        map_hash: str | None = None,
    ) -> None:
        if map_hash is not None and not re.fullmatch("[0-9a-f]{40}", str(map_hash)):
            raise TerrainError(f"map_hash must be a SHA-1 in lower case, not {map_hash!r:.60}")
        self.map_hash = map_hash and str(map_hash)
        self.name = name
        self.profile = get_profile(profile)
        self.walkable: NDArray[np.bool_] = _frozen(_mask("walkable", walkable))
        shape = self.walkable.shape
        self.buildable: NDArray[np.bool_] = self.walkable
        if buildable is not None:
            self.buildable = _frozen(_enlarged("buildable", _mask("buildable", buildable), shape))
        #: uint8 where the heights fit it, else float32.
        self.height: NDArray[Any] = _frozen(_heights(height, self.walkable))
        if transform is None:
            cell_size = checks.positive("cell_size", cell_size)
            transform = (cell_size, 0, 0, 0, cell_size, 0)
        else:
            transform = _transform(transform)
        if y_up is None:
            y_up = self.profile.name == "sc2" or transform[4] < 0
        self.frame = Frame(shape[0], shape[1], transform, crs_name(crs), bool(y_up))
        self.objects = check_objects(objects, self.frame)
        self.footprints = footprints(self.objects, self.frame)
        self.buildable = _without_plates(self)

    @property
    def cell_size(self) -> float:
        return self.frame.cell_size

    @cached_property
    def object_table(self) -> Table[MapObject]:
        """The objects, in columns."""
        fields = dict(zip(MapObject._fields, zip(*self.objects, strict=True), strict=False))
        values: dict[str, Any] = {**fields, "position": self._boxes[:, :2]}
        packed = {c.name: c.pack(values.get(c.name, ())) for c in columns_of(MapObject)}
        return Table(MapObject, **packed)

    @cached_property
    def _boxes(self) -> NDArray[np.float64]:
        return box_array([o[1:5] for o in self.objects])

    def replace(self, **changes: Any) -> Terrain:
        """Return a copy with some of the constructor's arguments changed."""
        frame = self.frame
        kept = ("walkable", "buildable", "height", "objects", "profile", "name", "map_hash")
        place = {} if "cell_size" in changes else {"transform": frame.transform, "crs": frame.crs}
        arguments: dict[str, Any] = {key: getattr(self, key) for key in kept}
        arguments |= {**place, "y_up": frame.y_up}
        return Terrain(**arguments | changes)

    def passable(
        self, kinds: Collection[str] = BLOCKING, without: Collection[Any] = ()
    ) -> NDArray[np.bool_]:
        """Return the ground that objects of these kinds leave free, once `without` are gone."""
        kinds, without = checks.listed("kinds", kinds, str), checks.listed("without", without)
        gone = {checks.feature_id("object", given, len(self.objects)) for given in without}
        stands = np.array([False] + [o.kind in kinds and o.id not in gone for o in self.objects])
        free = self.walkable.copy()
        free.ravel()[self.footprints.cells[stands[self.footprints.owners]]] = False
        return free

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the grids, their place, and the objects that block or start.

        It leaves out what differs from spawn to spawn or between builds of a game: names, amounts,
        markers, the kind of a removable object, and all of the heights but the ground's relief.
        """
        kinds = ["removable" if o.kind in REMOVABLE else o.kind for o in self.objects]
        order = np.lexsort(self._boxes.T[::-1]).tolist()
        order = sorted([n for n in order if kinds[n] != "marker"], key=kinds.__getitem__)
        kinds, boxes = [kinds[n] for n in order], self._boxes.take(order, axis=0).ravel()
        masks = map(np.packbits, (self.walkable, self.buildable, self.passable()))
        relief = _relief(self.height, self.walkable)
        return _hash((self.walkable.shape, self.frame.transform, kinds), boxes, *masks, relief)

    @cached_property
    def digest(self) -> str:
        """A hash of everything that the analysis and the store read, the settings included."""
        details = [(o.kind, o.name, o.amount, o.cells) for o in self.objects]
        boxes = self._boxes.ravel()
        settings = (self.frame.crs, self.frame.y_up, self.profile.settings())
        # The fingerprint has the relief, so a quick checksum will do for the rest of the heights.
        return _hash((self.fingerprint, details, settings, zlib.crc32(self.height.data)), boxes)

    def __repr__(self) -> str:
        size = f"{self.frame.columns} x {self.frame.rows}"
        return f"<Terrain {size}, {self.profile.name}, {len(self.objects)} objects>"


def _hash(facts: Any, *grids: NDArray[Any]) -> str:
    digest = hashlib.sha256(repr(facts).encode())
    for grid in grids:
        digest.update(grid.data)
    return digest.hexdigest()[:32]


def _relief(height: NDArray[Any], walkable: NDArray[np.bool_]) -> NDArray[Any]:
    """Return each walkable cell's height above the lowest, and 0 for the rest."""
    if height.dtype == np.uint8:  # with no indexing, which would take ten times as long
        lowest = (height | (walkable.view(np.uint8) - np.uint8(1))).min()
        return (height - lowest if lowest else height) * walkable.view(np.uint8)
    above = np.where(walkable, height - height[walkable].min(initial=np.inf), 0)
    # Adding a constant moves the last bits of a float.
    return _heights((above.astype(np.float64) * 64).round() / 64, walkable)


def _without_plates(terrain: Terrain) -> NDArray[np.bool_]:
    """Return the buildable ground, less that under markers which keep buildings off."""
    markers = (o for o in terrain.objects if o.kind == "marker")
    plates = [o.id for o in markers if (o.name or "").startswith(UNBUILDABLE)]
    if not plates:
        return terrain.buildable
    buildable = terrain.buildable.copy()
    buildable.ravel()[terrain.footprints.cells[np.isin(terrain.footprints.owners, plates)]] = False
    return _frozen(buildable)


def _transform(given: Any) -> tuple[float, ...]:
    """Return six numbers, which an `Affine` follows with 0, 0 and 1."""
    numbers = tuple(given) if np.iterable(given) else ()
    numbers = tuple(checks.number("each part of transform", number) for number in numbers)
    if len(numbers) < 6 or numbers[6:] not in ((), (0, 0, 1)):
        raise TerrainError(f"transform must be six numbers, not {given!r:.60}")
    return numbers[:6]


def _grid(what: str, given: ArrayLike) -> NDArray[Any]:
    try:
        grid = np.asarray(given)
    except ValueError as error:
        raise TerrainError(f"{what} must have rows of one length") from error
    if grid.ndim != 2 or grid.dtype.kind not in "biuf":
        raise TerrainError(f"{what} must be a 2-D grid of numbers, not {grid.ndim}-D {grid.dtype}")
    check_size(*grid.shape)
    return grid


def _mask(what: str, given: ArrayLike) -> NDArray[np.bool_]:
    """Return a grid of zeros and one positive value as booleans. NaN and masked cells are false."""
    grid = _grid(what, np.ma.filled(given, 0) if np.ma.isMaskedArray(given) else given)
    mask = np.greater(grid.view(np.uint8) if grid.dtype == np.bool_ else grid, 0, order="C")
    if grid.dtype != np.bool_ and ((grid < 0).any() or np.ptp(grid[mask] if mask.any() else 0)):
        raise TerrainError(f"{what} must hold only 0 and one positive value; threshold it first")
    return mask


def _heights(given: ArrayLike | None, walkable: NDArray[np.bool_]) -> NDArray[Any]:
    if given is None:
        return np.zeros(walkable.shape, np.uint8)
    if isinstance(given, np.ndarray) and hasattr(given, "mask"):
        given = np.ma.filled(given.astype(np.float32), np.nan)
    height = _enlarged("height", _grid("height", given), walkable.shape)
    if height.dtype == np.uint8:
        return height
    with np.errstate(over="ignore"):
        height = height.astype(np.float32)
    unknown = ~np.isfinite(height)
    if (unknown & walkable).any():
        raise TerrainError("height must be a finite number on every walkable cell")
    height[unknown] = 0
    small = height.clip(0, 255).astype(np.uint8)
    return small if np.array_equal(small, height) else height


def _enlarged(what: str, grid: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    factor = shape[0] // grid.shape[0]
    if (grid.shape[0] * factor, grid.shape[1] * factor) != shape:
        raise TerrainError(
            f"{what} has {grid.shape[1]} x {grid.shape[0]} cells, but must have walkable's "
            f"{shape[1]} x {shape[0]}, or be smaller by a whole factor"
        )
    return grid.repeat(factor, axis=1).repeat(factor, axis=0) if factor > 1 else grid.copy()


def _frozen(grid: NDArray[Any]) -> NDArray[Any]:
    grid.flags.writeable = False
    return grid
