"""PostgreSQL's binary arrays, straight from and to numpy's."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from psycopg import postgres, pq
from psycopg.adapt import Dumper

_NUMBERS = {"bool": "?", "int4": ">i4", "int8": ">i8", "float8": ">f8"}
#: In an array, each element follows its size in bytes.
_ELEMENTS = {name: np.dtype([("size", ">i4"), ("value", code)]) for name, code in _NUMBERS.items()}
_OIDS = {name: postgres.types[name].oid for name in (*_NUMBERS, "text", "bytea")}
_SIZE, _NULL = struct.Struct(">i"), b"\xff\xff\xff\xff"


class Array:
    """An array as PostgreSQL receives it. The statement must say its type, by a cast."""

    __slots__ = ("data",)

    def __init__(self, shape: Sequence[int], sql_type: str, *parts: Any) -> None:
        """The header has the dimensions, a flag, the type, and each one's length and start."""
        bounds = (number for length in shape for number in (length, 1))
        header = struct.pack(f">{3 + 2 * len(shape)}i", len(shape), 0, _OIDS[sql_type], *bounds)
        self.data = b"".join([header, *parts])


class ArrayDumper(Dumper):
    format = pq.Format.BINARY

    def dump(self, array: Array) -> bytes:
        return array.data


def header_size(dimensions: int) -> int:
    return 12 + 8 * dimensions


def of_numbers(values: NDArray[Any], sql_type: str) -> Array:
    sized = np.empty(values.shape, _ELEMENTS[sql_type])
    sized["size"], sized["value"] = sized.itemsize - _SIZE.size, values
    return Array(values.shape, sql_type, sized.tobytes())


def of_strings(values: Sequence[Any], sql_type: str) -> Array:
    """Each value is text, bytes or None."""
    parts = []
    for value in values:
        if value is None:
            parts.append(_NULL)
        else:
            data = value.encode() if sql_type == "text" else value
            parts += (_SIZE.pack(len(data)), data)
    return Array([len(values)], sql_type, *parts)


def numbers(data: bytes, sql_type: str) -> NDArray[Any]:
    """Return the values that `int4send` or its like wrote one after another."""
    return np.frombuffer(data, _NUMBERS[sql_type])


def elements(data: bytes) -> NDArray[np.int64]:
    """Return the whole numbers in arrays that were sent without their headers."""
    return np.frombuffer(data, _ELEMENTS["int4"])["value"].astype(np.int64)
