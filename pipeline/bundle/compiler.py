"""Compile kernels ahead of time. Only this file knows `numba.pycc`, which may be replaced."""

import pickle
import platform
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numba
from numba.core.registry import CPUDispatcher

from pipeline.errors import TerrainError
from pipeline.grid.precompiled import EXTENSION, TABLE, in_order, name_of, type_of

#: For each kernel, its arguments' types as a bundle knows them and as numba does.
type Signatures = dict[CPUDispatcher, dict[Any, Any]]


@contextmanager
def recording() -> Iterator[Signatures]:
    """Note each call from Python to a kernel. What that calls in turn is compiled into it."""
    signatures: Signatures = {}
    run = CPUDispatcher.__call__

    def call(kernel: CPUDispatcher, *arguments: Any, **named: Any) -> Any:
        arguments = in_order(kernel.py_func, arguments, named)
        known = signatures.setdefault(kernel, {})
        if type_of(arguments) not in known:
            known[type_of(arguments)] = numba.typeof(arguments)
        return run(kernel, *arguments)

    with patch.object(CPUDispatcher, "__call__", call):
        yield signatures


def new_compiler() -> Any:
    with warnings.catch_warnings(action="ignore"):
        from numba.pycc import CC
    try:
        compiler = CC(EXTENSION)
    except RuntimeError as error:
        raise TerrainError("a bundle is built with a C and C++ compiler; install one") from error
    # The oldest processors that numpy itself runs on.
    compiler.target_cpu = "x86-64-v2" if platform.machine().lower() in ("x86_64", "amd64") else ""
    compiler._extra_cflags = {"posix": ["-g0"]}
    compiler._extra_ldflags = compiler._extra_ldflags | {"linux": ["-s"]}
    return compiler


def write_extension(compiler: Any, signatures: Signatures, folder: Path) -> None:
    """Write the machine code and its table, as `grid/precompiled.py` reads them."""
    from setuptools.errors import CCompilerError

    table: dict[str, dict[Any, str]] = {}
    for kernel in sorted(signatures, key=name_of):
        symbols = table[name_of(kernel)] = {}
        for types, for_numba in signatures[kernel].items():
            symbols[types] = f"kernel_{len(table)}_{len(symbols)}"
            compiler.export(symbols[types], (for_numba,))(_calling(kernel))
    compiler.output_dir = str(folder)
    try:
        compiler.compile()
    except CCompilerError as error:
        raise TerrainError(f"the compiler failed; are Python's headers there? {error}") from error
    (folder / TABLE).write_bytes(pickle.dumps(table))


def _calling(kernel: CPUDispatcher) -> Callable[..., Any]:
    """Given the kernel itself, pycc would ignore numba's cache, and raise on division by zero."""
    return lambda arguments: kernel(*arguments)
