"""The decorators that compile kernels with numba and cache them on disk."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_stamps: dict[str, frozenset[tuple[str, int]]] = {}


def kernel(function: Function) -> Function:
    """Compile `function` on first use. It runs without the GIL and checks no bounds."""
    return _compile(function)


def inline(function: Function) -> Function:
    """Like `kernel`, for a few lines in a hot loop: pasted into each kernel that calls it."""
    return _compile(function, forceinline=True)


def summing(function: Function) -> Function:
    """Like `kernel`, but free to add in any order, so that a sum becomes vector instructions."""
    return _compile(function, fastmath={"reassoc"})


def _compile(function: Function, **options: Any) -> Function:
    options |= {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(**options)(function)
    # numba drops a cached kernel when its own file changes, but not when a kernel that it calls
    # does. After an upgrade it would run the old callee, so widen the stamp that it compares.
    if hasattr(compiled, "_cache"):  # not under NUMBA_DISABLE_JIT
        compiled._cache._cache_file._source_stamp = sorted(_stamp(function))
    return compiled


def _stamp(function: Callable[..., Any]) -> frozenset[tuple[str, int]]:
    """Return the change times of the function's module and of the kernel modules it imports."""
    module = function.__module__
    if module not in _stamps:
        used = {getattr(value, "__module__", "") for value in function.__globals__.values()}
        own = (module, Path(function.__code__.co_filename).stat().st_mtime_ns)
        _stamps[module] = frozenset([own]).union(*(_stamps.get(name, ()) for name in used))
    return _stamps[module]


class _FirstCompileNotice(event.Listener):
    """Says once why the first run is slow."""

    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__ in _stamps:
            self.said = True
            print("Compiling; this happens once after an install.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _FirstCompileNotice())

# glibc hands each freed grid back to the system, and faulting it in again doubles a kernel's time.
# Freeing one larger block, never touched, raises the size below which it keeps them.
np.empty(30 << 20, np.uint8)
