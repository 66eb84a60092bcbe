"""Translation between python-sc2's units and points and ours, for any call."""

from collections.abc import Callable, Iterator
from types import GeneratorType
from typing import Any

import numpy as np
from sc2.position import Point2
from sc2.unit import Unit

from pipeline.model.frame import Point


class View:
    """Stands for one of our objects. What goes into it and comes out of it is translated."""

    def __init__(self, plain: Any) -> None:
        #: The object itself.
        self.plain = plain

    def __getattr__(self, name: str) -> Any:
        if name == "plain":  # as when it is being copied
            raise AttributeError(name)
        if name == "position" and not hasattr(self.plain, name):  # a footprint
            return Point2((self.plain.x, self.plain.y))
        value = getattr(self.plain, name)
        if name.endswith(("distances", "velocities")):  # two columns, but no points
            return value
        return translated(value) if callable(value) else outward(value)

    def __getitem__(self, key: Any) -> Any:
        return outward(self.plain[key])

    def __iter__(self) -> Iterator[Any]:
        return map(outward, self.plain)

    def __len__(self) -> int:
        return len(self.plain)

    def __bool__(self) -> bool:
        return bool(self.plain)

    def __eq__(self, other: object) -> bool:
        return bool(self.plain == inward(other))

    def __hash__(self) -> int:
        return hash(self.plain)

    def __repr__(self) -> str:
        return repr(self.plain)


def translated(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, **named: outward(function(*inward(arguments), **inward(named)))


def inward(value: Any) -> Any:
    """Turn each `Unit`, `Point2` and `Point3` into `(x, y)`, and each view into its object."""
    if isinstance(value, Unit):
        return value.position_tuple
    if isinstance(value, Point2):
        return value[0], value[1]
    if isinstance(value, View):
        return value.plain
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(inward, value))
    if isinstance(value, list | set | frozenset | GeneratorType):
        return list(map(inward, value))
    if isinstance(value, dict):
        return {inward(key): inward(held) for key, held in value.items()}
    return value


def outward(value: Any) -> Any:
    """Turn a point into a `Point2`, an array of them into a list, and an object into a view."""
    kind = type(value)
    if kind is Point:
        return Point2(value)
    if kind is np.ndarray and value.shape[1:] == (2,) and value.dtype == np.float64:
        return [Point2((x, y)) if x == x else None for x, y in value.tolist()]
    if kind in (list, tuple):
        return kind(map(outward, value))
    if kind is dict:
        return {key: outward(held) for key, held in value.items()}
    return View(value) if kind.__module__.startswith("pipeline.") else value
