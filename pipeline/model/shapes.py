"""Features hold their shapes as WKB, so that only those who ask for a shape need shapely."""

from dataclasses import fields
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import shapely

type Polygon = shapely.Polygon
type LineString = shapely.LineString


def as_wkb(shape: Any) -> bytes:
    return shape if isinstance(shape, bytes) else shape.wkb


@lru_cache(4096)
def from_wkb(wkb: bytes) -> Any:
    import shapely

    return shapely.from_wkb(wkb)


def lazy_shapes[Feature: type](feature: Feature) -> Feature:
    """Let a dataclass with slots take WKB for its shape, and make the shape when that is read.

    It gains the property `wkb`. Comparing, hashing and printing it make no shape.
    """
    cls: Any = feature
    [shape] = (field.name for field in fields(cls) if field.type in (Polygon, LineString))
    plain, slot = [field.name for field in fields(cls) if field.name != shape], getattr(cls, shape)

    def held(self: Any) -> tuple[Any, ...]:
        return self.wkb, *(getattr(self, name) for name in plain)

    def show(self: Any) -> str:
        return f"{cls.__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in plain)})"

    def keep(self: Any, given: Any) -> None:
        slot.__set__(self, as_wkb(given))

    cls.wkb, cls.__repr__ = slot, show
    cls.__eq__ = lambda self, other: type(other) is cls and held(self) == held(other)
    cls.__hash__ = lambda self: hash(self.wkb)
    setattr(cls, shape, property(lambda self: from_wkb(self.wkb), keep))
    return feature
