"""The decorators that compile kernels with numba and cache them on disk."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import event

_stamps: dict[str, frozenset[tuple[str, str]]] = {}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first use. It runs without the GIL and checks no bounds."""
    return _compile(function)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `kernel`, for a few lines in a hot loop: pasted into each kernel that calls it."""
    return _compile(function, forceinline=True)


def summing[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `kernel`, but free to add in any order, so that a sum becomes vector instructions."""
    return _compile(function, fastmath={"reassoc"})


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled, stamp = numba.njit(**options)(function), _stamp(function)
    if compiled is function:  # under NUMBA_DISABLE_JIT
        return function
    with suppress(RuntimeError):  # no folder can be written to, so each process compiles
        compiled.enable_caching()
        # numba drops a cached kernel when its own file's time changes, but not when a kernel that
        # it calls does. After an upgrade it would run the old callee, so give it a better stamp.
        compiled._cache._cache_file._source_stamp = sorted(stamp)
    return compiled


def _stamp(function: Callable[..., Any]) -> frozenset[tuple[str, str]]:
    """Return hashes of the function's module and of the kernel modules that it imports."""
    module = function.__module__
    if module not in _stamps:
        used = {getattr(value, "__module__", "") for value in function.__globals__.values()}
        source = Path(function.__code__.co_filename).read_bytes()
        own = (module, hashlib.sha256(source).hexdigest())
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
