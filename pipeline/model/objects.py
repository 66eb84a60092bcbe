"""The things that stand on a map's ground: resources, rocks, buildings, starts and markers."""

import math
from collections.abc import Collection, Iterable, Mapping, Sized
from difflib import get_close_matches
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple
from unicodedata import category

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.grid.ragged import ranges
from pipeline.model import checks
from pipeline.model.frame import Frame, Point

RESOURCES = frozenset({"mineral", "geyser"})
REMOVABLE = frozenset({"mineral", "destructible"})
BLOCKING = REMOVABLE | {"geyser", "building"}
KINDS = BLOCKING | {"start", "marker"}
MAX_AMOUNT = 2**31 - 1


class MapObject(NamedTuple):
    """An object, with its centre and size in map units."""

    kind: str
    x: float
    y: float
    width: float = 0.0
    height: float = 0.0
    name: str | None = None
    amount: int | None = None
    #: The `(column, row)` of each cell that it covers, where it is no rectangle.
    cells: tuple[tuple[int, int], ...] | None = None
    #: From 1. A `Terrain` numbers its objects by kind and place, whatever order they come in.
    id: int = 0

    @property
    def position(self) -> Point:
        return Point(self.x, self.y)


type ObjectLike = MapObject | Mapping[str, Any]
#: A centre and a size in map units: x, y, width and height.
type Box = tuple[float, float, float, float]


class Footprints(NamedTuple):
    """The cells that objects cover, as `row * columns + column`, object after object."""

    cells: NDArray[np.intp]
    #: The id of the object that each entry of `cells` belongs to.
    owners: NDArray[np.intp]

    def of(self, object_id: int) -> NDArray[np.intp]:
        """Return one object's cells."""
        start, end = np.searchsorted(self.owners, (object_id, object_id + 1))
        return self.cells[start:end]


def check_objects(objects: Iterable[ObjectLike], frame: Frame) -> tuple[MapObject, ...]:
    """Return the objects checked, sorted and numbered."""
    if isinstance(objects, str | Mapping) or not np.iterable(objects):
        raise TerrainError("objects must be a list")
    checked = []
    for place, given in enumerate(objects, 1):
        try:
            checked.append(_check(given, frame))
        except TerrainError as error:
            raise TerrainError(f"object {place}: {error}") from error
    # By kind and box, then by cells, name and amount.
    checked.sort(key=lambda o: (*o[:5], o[7] or (), o[5] or "", repr(o[6])))
    return tuple([MapObject._make((*fields, number)) for number, fields in enumerate(checked, 1)])


def box_array(boxes: Iterable[Iterable[float]]) -> NDArray[np.float64]:
    """Return boxes as an n x 4 array."""
    return np.fromiter(chain.from_iterable(boxes), np.float64).reshape(-1, 4)


def footprints(objects: tuple[MapObject, ...], frame: Frame) -> Footprints:
    """Return the cells of each object: those it lists, or those whose centres its box covers.

    A box lies along the map's axes, however the grid is turned. One that is too small to cover a
    centre takes the cells that it lies in.
    """
    boxes = box_array([o[1:5] for o in objects])
    a, b, _, d, e, _ = frame.transform
    # How far a step along x, and one along y, goes across and down the grid.
    turn = np.array([[a, b], [d, e]]) / frame.cell_size
    reach = np.maximum(boxes[:, 2:] / (2 * frame.cell_size), 0.5)
    centre, half = frame.to_grid(boxes[:, :2]), reach @ np.abs(turn)
    bounds = np.array([np.ceil(centre - half - 0.5 - 1e-9), np.floor(centre + half + 0.5 + 1e-9)])
    first, last = np.minimum(np.maximum(bounds, 0), (frame.columns, frame.rows)).astype(np.intp)
    (left, top), (widths, heights) = first.T, (last - first).T
    listed = {o.id - 1: o.cells for o in objects if o.cells}
    for number, own in listed.items():
        widths[number], heights[number] = len(own), 1
    counts = widths * heights
    if counts.sum() > 16 * frame.rows * frame.columns + 10**6:
        raise TerrainError("the objects cover the map more than 16 times over")
    row_starts = ranges(heights, top) * frame.columns + left.repeat(heights)
    cells = ranges(widths.repeat(heights), row_starts)
    owners = np.arange(1, len(objects) + 1).repeat(counts)
    for number, own in listed.items():
        start = owners.searchsorted(number + 1)
        cells[start:][: len(own)] = [row * frame.columns + column for column, row in own]
    if not a * b:
        return Footprints(cells, owners)
    # The grid is turned by an odd angle, so a box fills only a part of its bounds.
    index = owners - 1
    offset = np.column_stack(np.divmod(cells, frame.columns)[::-1]) + 0.5 - centre[index]
    is_covered = (np.abs(offset @ turn.T) <= reach[index] + 1e-9).all(axis=1)
    is_covered |= (np.abs(offset) <= 0.5).all(axis=1) | np.isin(index, list(listed))
    return Footprints(cells[is_covered], owners[is_covered])


def check_spelling(given: Mapping[str, Any], known: Collection[str]) -> None:
    """Refuse a key that is nearly a known one that is missing. Other programs may add their own."""
    for key in given.keys() - known:
        for meant in _alike(str(key).lower(), tuple(known)) - given.keys():
            raise TerrainError(f"unknown key {key!r}; did you mean {meant}?")


@lru_cache(256)
def _alike(key: str, known: tuple[str, ...]) -> frozenset[str]:
    return frozenset(get_close_matches(key, known, cutoff=0.85))


def _check(given: ObjectLike, frame: Frame) -> tuple[Any, ...]:
    """Return an object's fields, all but its id."""
    kind, x, y, width, height, name, amount, cells, _ = (
        given if isinstance(given, MapObject) else _fields(given)
    )
    if not isinstance(kind, str) or kind not in KINDS:
        raise TerrainError(f"unknown kind {kind!r}; the kinds are {', '.join(sorted(KINDS))}")
    if name is not None and not (isinstance(name, str) and _is_text(name)):
        raise TerrainError(f"name must be printable text, not {name!r:.60}")
    x, y = checks.number("x", x), checks.number("y", y)
    frame.place((x, y))
    width, height = checks.number("width", width, 0), checks.number("height", height, 0)
    if amount is not None and not (type(amount) is int and 0 <= amount <= MAX_AMOUNT):
        amount = round(checks.number("amount", amount, 0, MAX_AMOUNT))
    return kind, x, y, width, height, name, amount, None if cells is None else _cells(cells, frame)


def _is_text(name: str) -> bool:
    """Any kind of space is text, and so is the joiner in an emoji; a control character is not."""
    return name.isprintable() or not any(category(letter) in ("Cc", "Cs") for letter in name)


def _fields(given: Any) -> list[Any]:
    """Return a mapping's values in a `MapObject`'s order. Only a blocking box must have a size."""
    if not isinstance(given, dict | Mapping):
        raise TerrainError(f"expected kind, x, y, width and height, not {given!r:.60}")
    check_spelling(given, MapObject._fields)
    cells = given.get("cells")
    has_cells = len(cells) > 0 if isinstance(cells, Sized) else cells is not None
    is_box = str(given.get("kind")) in BLOCKING and not has_cells
    unsized = {} if is_box else {"width": 0, "height": 0}
    return [given.get(key, unsized.get(key)) for key in MapObject._fields]


def _cells(given: Any, frame: Frame) -> tuple[tuple[int, int], ...] | None:
    try:
        cells = {(math.floor(column), math.floor(row)) for column, row in given}
    except (TypeError, ValueError, OverflowError) as error:
        raise TerrainError("cells must be a list of [column, row]") from error
    for column, row in cells:
        if not (0 <= column < frame.columns and 0 <= row < frame.rows):
            raise TerrainError(f"its cell [{column}, {row}] is off the map")
    return tuple(sorted(cells)) or None
