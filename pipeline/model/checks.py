"""Checks on the numbers and grids that users pass."""

import math
from numbers import Real
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.errors import TerrainError
from pipeline.model.frame import Frame

#: No strength, length or time is larger, so that their sums stay finite in single precision.
HUGE = 1e15


def number(name: str, value: Any, low: float = -HUGE, high: float = HUGE) -> float:
    """Return a number of Python's or numpy's as a float. True and False are no numbers."""
    if not _is_within(value, low, high):
        raise TerrainError(f"{name} must be a number{_bounds(low, high)}, not {_shown(value)}")
    return float(value) + 0.0  # which makes -0.0 plain 0.0


def whole(name: str, value: Any, low: float = 0, high: float = HUGE) -> int:
    """Like `number`, for one with no fraction."""
    if not _is_within(value, low, high) or value % 1:
        wanted = f"a whole number{_bounds(low, high)}"
        raise TerrainError(f"{name} must be {wanted}, not {_shown(value)}")
    return int(value)


def positive(name: str, value: Any) -> float:
    if not _is_within(value, 1 / HUGE, HUGE):
        raise TerrainError(f"{name} must be a positive number, not {_shown(value)}")
    return float(value)


def listed(name: str, values: Any, kind: type = object) -> list[Any]:
    """Return the members of any collection but a text. They must all be of this kind."""
    is_list = np.iterable(values) and not isinstance(values, str)
    members = list(values) if is_list else []
    if not is_list or not all(isinstance(member, kind) for member in members):
        wanted = "a list of names" if kind is str else "a list"
        raise TerrainError(f"{name} must be {wanted}, not {values!r:.60}")
    return members


def id_of(kind: str, value: Any) -> Any:
    """Return the id of a region, an object or the like, if it is of this kind; else the value."""
    return value.id if type(value).__name__ in (kind.title(), f"Map{kind.title()}") else value


def feature_id(kind: str, value: Any, count: int) -> int:
    """Return the id of one of a map's `count` objects, chokepoints or the like."""
    value = id_of(kind, value)
    if not _is_within(value, 1, count) or value % 1:
        raise TerrainError(f"no {kind} has the id {_shown(value)}")
    return int(value)


def length(name: str, value: Any, frame: Frame, default: float | None = None) -> float:
    """Return a length in cells, from map units. `default` is in cells already."""
    if value is None and default is not None:
        return default
    return number(name, value, 0) / frame.cell_size


def each(
    name: str,
    given: ArrayLike,
    count: int,
    low: float = -HUGE,
    high: float = HUGE,
    *,
    may_be_nan: bool = False,
) -> NDArray[np.float64]:
    """Return a new array of `count` numbers, from that many or from one for all."""
    values = _floats(name, given)
    if values.shape not in ((), (count,)):
        raise TerrainError(f"{name} has the shape {values.shape}, but there are {count} positions")
    _check_range(name, values[~np.isnan(values)] if may_be_nan else values, low, high)
    return np.full(count, values)


def grid(
    name: str, given: ArrayLike, frame: Frame, low: float, high: float, masked: float = 0
) -> NDArray[np.float64]:
    """Return a number from `low` to `high` for every cell. A masked cell gets `masked`."""
    values = _floats(name, given, masked)
    if values.shape != (frame.rows, frame.columns):
        wanted = (frame.rows, frame.columns)
        raise TerrainError(f"{name} must have the map's shape {wanted}, not {values.shape}")
    _check_range(name, values, low, high)
    return values


def _is_within(value: Any, low: float, high: float) -> bool:
    if type(value) is float:  # by far the commonest, and asking `Real` is slow
        return low <= value <= high
    if isinstance(value, bool) or not isinstance(value, int | Real):
        return False
    try:
        float(value)
    except OverflowError:
        return False
    return bool(low <= cast(float, value) <= high)


def _bounds(low: float, high: float) -> str:
    return f" of {low:.10g} or more" if high == math.inf else f" from {low:.10g} to {high:.10g}"


def _shown(value: Any) -> str:
    """Python refuses to print an integer of thousands of digits."""
    is_vast = isinstance(value, int) and value.bit_length() > 200
    return "one so large" if is_vast else f"{value!r:.60}"


def _floats(name: str, given: ArrayLike, masked: float = math.nan) -> NDArray[np.float64]:
    try:
        values = np.asarray(given, np.float64)
        if type(given) is not np.ndarray and isinstance(given, np.ndarray):  # spares an import
            return np.where(np.ma.getmask(given), masked, values)
        return values
    except (TypeError, ValueError, OverflowError) as error:
        raise TerrainError(f"{name} must hold numbers: {error}") from error


def _check_range(name: str, values: NDArray[np.float64], low: float, high: float) -> None:
    if values.size and not low <= values.min() <= values.max() <= high:
        wrong = values[~((values >= low) & (values <= high))][0]
        raise TerrainError(f"{name} must hold numbers from {low:g} to {high:g}, not {wrong:g}")
