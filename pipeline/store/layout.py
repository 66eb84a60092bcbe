"""The tables that hold a record: their columns, and how those go to PostgreSQL and come back.

Each column travels as one or two binary arrays, so that no row is ever an object in Python.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pipeline.grid.ragged import Ragged
from pipeline.model.gates import BLOCKS, GATE
from pipeline.model.objects import MapObject
from pipeline.model.record import FEATURES
from pipeline.model.table import DTYPES, MISSING, Column, Kind, columns_of
from pipeline.store import arrays

#: The rows in one statement. All those of a cluttered map could pass PostgreSQL's limit of 1 GB.
MOST_ROWS = 4096

#: The type in which each kind's values are sent.
_SENT_AS = {
    Kind.INTEGER: "int4",
    Kind.BIG_INTEGER: "int8",
    Kind.FLOAT: "float8",
    Kind.BOOLEAN: "bool",
    Kind.POINT: "float8",
    Kind.DIRECTION: "float8",
    Kind.TEXT: "text",
    Kind.BYTES: "bytea",
    Kind.SHAPE: "bytea",
    Kind.INTEGERS: "int4",
}
_PAIRS = (Kind.POINT, Kind.DIRECTION)


def sql_name(column: Column) -> str:
    return "geom" if column.is_geometry else column.name


@dataclass(frozen=True)
class Layout:
    name: str
    columns: tuple[Column, ...]
    first_id: int = 1

    @property
    def is_spatial(self) -> bool:
        return any(column.is_geometry for column in self.columns)

    @cached_property
    def insert(self) -> bytes:
        """The statement that takes the map's id, name and SRID, the first id, and `to_arrays`."""
        values = {"map_id": "$1::int4", "id": "$4::int4 + ordinality - 1"}
        values |= {"map": "$2::text"} if self.is_spatial else {}
        parameters: list[str] = []
        unnested: dict[str, str] = {}

        def parameter(sql_type: str) -> str:
            parameters.append(f"${len(parameters) + 5}::{sql_type}[]")
            return parameters[-1]

        def each_row(sql_type: str) -> str:
            unnested[name := f"column{len(unnested)}"] = parameter(sql_type)
            return name

        for column in self.columns:
            sent_as, missing = _SENT_AS[column.kind], "NULL"
            if column.kind is Kind.INTEGERS:
                value = f"({parameter(sent_as)})[{each_row('int4')} + 1:{each_row('int4')}]"
                missing = "'{}'"
            elif column.kind is Kind.POINT:
                value = f"ST_Point({each_row(sent_as)}, {each_row(sent_as)}, $3::int4)"
            elif column.kind is Kind.DIRECTION:
                value = f"ARRAY[{each_row(sent_as)}, {each_row(sent_as)}]"
            elif column.kind is Kind.SHAPE:
                value = f"ST_GeomFromWKB({each_row(sent_as)}, $3::int4)"
            else:
                value, missing = each_row(sent_as), _missing(column)
            values[sql_name(column)] = (
                f"nullif({value}, {missing})" if column.is_optional else value
            )
        return (
            f"INSERT INTO terrain_data.{self.name} ({', '.join(values)}) "
            f"SELECT {', '.join(values.values())} FROM unnest({', '.join(unnested.values())}) "
            f"WITH ORDINALITY given ({', '.join(unnested)}), (SELECT $2::text) typed"
        ).encode()

    def to_arrays(self, columns: Mapping[str, Any], rows: slice) -> Iterator[arrays.Array]:
        for column in self.columns:
            held, sent_as = columns[column.name][rows], _SENT_AS[column.kind]
            if column.kind is Kind.INTEGERS:
                yield arrays.of_numbers(held.values, sent_as)
                yield arrays.of_numbers(held.offsets[:-1], "int4")
                yield arrays.of_numbers(held.offsets[1:], "int4")
            elif column.kind in _PAIRS:
                yield arrays.of_numbers(held[:, 0], sent_as)
                yield arrays.of_numbers(held[:, 1], sent_as)
            elif column.kind in DTYPES:
                yield arrays.of_numbers(held, sent_as)
            else:
                yield arrays.of_strings(held, sent_as)

    @cached_property
    def select(self) -> bytes:
        """The statement that takes the map's id and a range of ids, and gives one row.

        That has the number of rows, and then what `from_aggregates` takes.
        """
        aggregates = ["count(*)"]
        for column in self.columns:
            name, send = sql_name(column), f"{_SENT_AS[column.kind]}send"
            if column.kind is Kind.INTEGERS:
                header = arrays.header_size(1 + len(column.member))
                parts = [f"substring(array_send({name}) FROM {header + 1})"]
                parts.append(f"int4send(coalesce(array_length({name}, 1), 0))")
            elif column.kind is Kind.POINT:
                parts = [f"{send}(ST_X({name})) || {send}(ST_Y({name}))"]
            elif column.kind is Kind.DIRECTION:
                parts = [f"{send}({name}[1]) || {send}({name}[2])"]
            elif column.kind in DTYPES:
                parts = [f"{send}(coalesce({name}, {_missing(column)}))"]
            else:
                value = f"ST_AsBinary({name})" if column.kind is Kind.SHAPE else name
                aggregates.append(f"coalesce(array_agg({value}), '{{}}')")
                continue
            aggregates += [f"coalesce(string_agg({part}, ''), '')" for part in parts]
        return (
            f"SELECT {', '.join(aggregates)} FROM (SELECT * FROM terrain_data.{self.name} "
            "WHERE map_id = %s::int4 AND id >= %s::int4 AND id < %s::int4 ORDER BY id) own"
        ).encode()

    def from_aggregates(self, batches: Sequence[Sequence[Any]]) -> dict[str, Any]:
        """Return the columns, given what `select` gave for each range of ids in turn."""
        aggregates = zip(*batches, strict=True)
        columns: dict[str, Any] = {}
        for column in self.columns:
            parts, sent_as = next(aggregates), _SENT_AS[column.kind]
            if column.kind is Kind.INTEGERS:
                values = arrays.elements(b"".join(parts)).reshape(-1, *column.member)
                lengths = arrays.numbers(b"".join(next(aggregates)), "int4")
                columns[column.name] = Ragged.of_lengths(values, lengths)
            elif column.kind in DTYPES:
                dtype = DTYPES[column.kind]
                values = arrays.numbers(b"".join(parts), sent_as).astype(dtype.base)
                columns[column.name] = values.reshape(-1, *dtype.shape)
            else:
                columns[column.name] = [value for part in parts for value in part]
        return columns


def _missing(column: Column) -> str:
    if column.kind in (Kind.INTEGER, Kind.BIG_INTEGER):
        return str(MISSING)
    return "'NaN'" if column.kind is Kind.FLOAT else "NULL"


def _integers(names: Sequence[str]) -> tuple[Column, ...]:
    return tuple(Column(name, Kind.INTEGER) for name in names)


#: To each base or gate in turn, as 32-bit integers with the low byte first.
_DISTANCES = Column("distances", Kind.BYTES)

_LAYOUTS = (
    Layout("objects", columns_of(MapObject)),
    *(
        Layout(name, columns_of(feature) + ((_DISTANCES,) if name == "bases" else ()))
        for name, feature in FEATURES.items()
    ),
    # Short pieces of the obstacles' outlines, and of the open border, where `obstacle` is 0.
    Layout("walls", (Column("obstacle", Kind.INTEGER), Column("line", Kind.SHAPE))),
    # The network of `model/gates.py`. Row n of its cache is kept with gate n.
    Layout(
        "gates",
        (
            *_integers(GATE.names or ()),
            _DISTANCES._replace(is_optional=True),
            Column("hubs", Kind.INTEGERS, is_optional=True, member=(2,)),
        ),
        first_id=0,
    ),
    Layout(
        "patches",
        (
            *_integers(BLOCKS),
            Column("slots", Kind.INTEGERS, member=(3,)),
            Column("detours", Kind.BYTES),
        ),
    ),
    # The grids of ids, as `store/strips.py` packs them.
    Layout(
        "strips",
        (Column("starts", Kind.INTEGERS), *_integers(["id_size"]), Column("ids", Kind.BYTES)),
        first_id=0,
    ),
)
LAYOUTS = {layout.name: layout for layout in _LAYOUTS}
