"""What stands for `jit.py` in a bundle: each kernel calls its machine code, with no numba.

That code trusts its arguments to have the types that it was compiled for, so they are checked here.
"""

import inspect
import pickle
from collections.abc import Callable
from functools import cache, wraps
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.errors import TerrainError

#: The extension module beside this file, and the table of what it holds.
EXTENSION, TABLE = "_kernels", "_kernels.pickle"
_NUMBERS = (int, float, np.bool_, np.integer, np.floating)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    compiled, count = _compiled().get(name_of(function), {}), function.__code__.co_argcount

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        if named or len(arguments) != count:
            arguments = in_order(function, arguments, named)
        if exact := compiled.get(type_of(arguments)):
            return exact(arguments)
        return _call_converted(function, compiled, arguments)

    return call


inline = summing = kernel


def name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__qualname__}"


def in_order(function: Callable[..., Any], arguments: Any, named: Any) -> tuple[Any, ...]:
    """Return all of a call's arguments by position, defaults too."""
    bound = inspect.signature(function).bind(*arguments, **named)
    bound.apply_defaults()
    return bound.args


def type_of(value: Any) -> Any:
    """Return what machine code assumes of a value. Being read-only makes no difference to it."""
    kind = type(value)
    if kind is np.ndarray:
        flags = value.flags
        return value.dtype, value.ndim, "C" if flags.c_contiguous else "AF"[flags.f_contiguous]
    return (kind.__name__, *map(type_of, value)) if isinstance(value, tuple) else kind


@cache
def _compiled() -> dict[str, dict[Any, Callable[..., Any]]]:
    try:
        extension = import_module(f"{__package__}.{EXTENSION}")
    except ImportError as error:
        raise TerrainError(f"this bundle was built for another system: {error}") from error
    table = pickle.loads(Path(__file__).with_name(TABLE).read_bytes())
    return {
        name: {types: getattr(extension, symbol) for types, symbol in symbols.items()}
        for name, symbols in table.items()
    }


def _call_converted(function: Callable[..., Any], compiled: Any, arguments: Any) -> Any:
    for types, code in compiled.items():
        copies: list[tuple[Any, Any]] = []
        try:
            converted = _converted(arguments, types, copies)
        except TypeError, ValueError, OverflowError:
            continue
        result = code(converted)
        for original, copy in copies:  # which the kernel may have written to
            if original.flags.writeable and original.tobytes() != copy.tobytes():
                original[...] = copy
        return result
    raise TerrainError(
        f"this bundle has no {name_of(function)} for these arguments: "
        "build it again, with this map among its maps"
    )


def _converted(value: Any, wanted: Any, copies: list[tuple[Any, Any]]) -> Any:
    """Return the same value with another type, or raise TypeError.

    An array keeps its dtype, since a kernel may count on that type's range.
    """
    given = type_of(value)
    if given == wanted:
        return value
    if type(value) is np.ndarray and given[:2] == wanted[:2]:
        copies.append((value, value.copy("F" if wanted[2] == "F" else "C")))
        return copies[-1][1]
    if isinstance(value, tuple) and isinstance(wanted[0], str) and given[0] == wanted[0]:
        return tuple(_converted(*pair, copies) for pair in zip(value, wanted[1:], strict=True))
    if isinstance(value, _NUMBERS) and issubclass(wanted, _NUMBERS):
        plain = np.asarray(value).item()
        if np.asarray(number := wanted(plain)).item() == plain:
            return number
    raise TypeError
