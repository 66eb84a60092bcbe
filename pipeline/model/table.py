"""Features of one kind, held in columns.

A feature's class declares them: each of its fields is a column, whose kind follows from the
annotation. The database's tables, snapshots and exports are all made from that.
"""

import math
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache
from operator import attrgetter
from types import NoneType
from typing import (
    Annotated,
    Any,
    NamedTuple,
    SupportsIndex,
    Union,
    cast,
    get_args,
    get_origin,
    get_type_hints,
    overload,
)

import numpy as np

from pipeline.grid.ragged import Ragged
from pipeline.model.frame import Point
from pipeline.model.shapes import LineString, Polygon, as_wkb

#: What stands for None among whole numbers, none of which is negative. Among floats it is NaN.
MISSING = -1


class Kind(Enum):
    """What a column holds, and so its form."""

    # An array
    INTEGER = auto()
    BIG_INTEGER = auto()
    FLOAT = auto()
    BOOLEAN = auto()
    # An array of n x 2
    POINT = auto()
    DIRECTION = auto()
    # A list. A shape is its WKB.
    TEXT = auto()
    BYTES = auto()
    SHAPE = auto()
    # A `Ragged`
    INTEGERS = auto()


#: Each kind that is held in an array, with the type of one row.
DTYPES: dict[Kind, np.dtype[Any]] = {
    Kind.INTEGER: np.dtype(np.int64),
    Kind.BIG_INTEGER: np.dtype(np.int64),
    Kind.FLOAT: np.dtype(np.float64),
    Kind.BOOLEAN: np.dtype(np.bool_),
    Kind.POINT: np.dtype((np.float64, 2)),
    Kind.DIRECTION: np.dtype((np.float64, 2)),
}
_KINDS = {
    int: Kind.INTEGER,
    float: Kind.FLOAT,
    bool: Kind.BOOLEAN,
    str: Kind.TEXT,
    Point: Kind.POINT,
    Polygon: Kind.SHAPE,
    LineString: Kind.SHAPE,
    tuple[int, ...]: Kind.INTEGERS,
    tuple[tuple[int, int], ...]: Kind.INTEGERS,
}


class Column(NamedTuple):
    name: str
    kind: Kind
    is_optional: bool = False
    #: The shape of each member of a list: () for a number, (2,) for a pair.
    member: tuple[int, ...] = ()

    @property
    def is_geometry(self) -> bool:
        """Whether it is where the feature is, which SQL calls `geom`."""
        return self.kind is Kind.SHAPE or self.name == "position"

    def pack(self, values: Sequence[Any]) -> Any:
        """Return Python's values in the column's form."""
        if self.kind in DTYPES:
            dtype = DTYPES[self.kind]
            if self.is_optional:
                missing = math.nan if self.kind is Kind.FLOAT else MISSING
                values = [missing if value is None else value for value in values]
            return np.array(values, dtype.base).reshape(-1, *dtype.shape)
        if self.kind is Kind.INTEGERS:
            lists = Ragged.of([value or () for value in values])
            return Ragged(lists.values.reshape(-1, *self.member), lists.offsets)
        if self.kind is Kind.SHAPE:
            return list(map(as_wkb, values))
        return list(values)

    def unpack(self, held: Any) -> list[Any]:
        """The reverse of `pack`."""
        match self.kind:
            case Kind.POINT | Kind.DIRECTION:
                return list(map(Point._make, held.tolist()))
            case Kind.SHAPE:
                import shapely

                return list(shapely.from_wkb(np.array(held, object)))
            case Kind.INTEGERS:
                return [ids or None for ids in held.tuples()] if self.is_optional else held.tuples()
            case Kind.FLOAT if self.is_optional:
                return [None if math.isnan(value) else value for value in held.tolist()]
            case Kind.INTEGER | Kind.BIG_INTEGER if self.is_optional:
                return [None if value == MISSING else value for value in held.tolist()]
        return held.tolist() if self.kind in DTYPES else list(held)


@cache
def columns_of(feature: Any) -> tuple[Column, ...]:
    """Return a class's columns. Its `id` is its place, and its `x` and `y` are one `position`."""
    columns = []
    for name, hint in get_type_hints(feature, include_extras=True).items():
        is_optional = get_origin(hint) is Union and NoneType in get_args(hint)
        hint = get_args(hint)[0] if is_optional else hint
        if name == "x":
            columns.append(Column("position", Kind.POINT))
        elif name not in ("id", "y"):
            kind = get_args(hint)[1] if get_origin(hint) is Annotated else _KINDS[hint]
            member = (2,) if hint == tuple[tuple[int, int], ...] else ()
            columns.append(Column(name, kind, is_optional, member))
    return tuple(columns)


class Table[Feature](Sequence[Feature]):
    """Reads as a tuple of features, each of which is made when it is first asked for.

    Indexed by a name, it gives that column.
    """

    def __init__(self, feature: type[Feature], /, **columns: Any) -> None:
        self.feature = feature
        self.declared = columns_of(cast(Any, feature))
        self.columns = {column.name: columns[column.name] for column in self.declared}
        [count] = {len(held) for held in columns.values()}
        self._made: list[Any] = [None] * count
        self._is_all_made = False

    @classmethod
    def of(cls, feature: Any, features: Sequence[Feature]) -> Table[Feature]:
        columns = {
            column.name: column.pack(list(map(attrgetter(column.name), features)))
            for column in columns_of(feature)
        }
        return cls(feature, **columns)

    def replace(self, **columns: Any) -> Table[Feature]:
        return Table(self.feature, **self.columns | columns)

    def values(self, name: str) -> list[Any]:
        """Return a column as Python's values."""
        return next(c for c in self.declared if c.name == name).unpack(self.columns[name])

    def __len__(self) -> int:
        return len(self._made)

    @overload
    def __getitem__(self, key: SupportsIndex) -> Feature: ...
    @overload
    def __getitem__(self, key: slice) -> tuple[Feature, ...]: ...
    @overload
    def __getitem__(self, key: str) -> Any: ...
    def __getitem__(self, key: Any) -> Any:
        if type(key) is str:
            return self.columns[key]
        if type(key) is slice:
            return tuple(self)[key]
        if self._made[key] is None:
            index = range(len(self))[key]
            [self._made[key]] = self._make(index, index + 1)
        return self._made[key]

    def __iter__(self) -> Iterator[Feature]:
        if not self._is_all_made:
            fresh = self._make(0, len(self))
            self._made = [old or new for old, new in zip(self._made, fresh, strict=True)]
            self._is_all_made = True
        return iter(self._made)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table | tuple) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __add__(self, other: Sequence[Any]) -> tuple[Any, ...]:
        return (*self, *other)

    def __radd__(self, other: Sequence[Any]) -> tuple[Any, ...]:
        return (*other, *self)

    def __repr__(self) -> str:
        return repr(tuple(self))

    def _make(self, start: int, end: int) -> list[Feature]:
        values = {name: held[start:end] for name, held in self.columns.items()}
        values |= {c.name: c.unpack(values[c.name]) for c in self.declared if c.kind != Kind.SHAPE}
        values["id"] = list(range(start + 1, end + 1))
        if "position" in values:
            values["x"], values["y"] = self.columns["position"][start:end].T.tolist()
        fields = (values[name] for name in self.feature.__annotations__)
        return list(map(self.feature, *fields, strict=True))
