"""Let one worker on a machine compile each kernel, and the others load it from the cache."""

import sys
import threading
from contextlib import ExitStack, suppress

import platformdirs
from numba.core import event

from pipeline.store.embedded.locks import lock


class _Turns(event.Listener):
    """Holds a file lock while numba looks for a kernel in its cache, compiles it and saves it.

    It starts to do so at the first kernel that is missing, so with a warm cache nobody waits.
    """

    def __init__(self) -> None:
        self._threads, self._file = threading.RLock(), ExitStack()
        self._depth, self._is_cold, self._has_turn = 0, False, False

    def on_start(self, started: event.Event) -> None:
        self._threads.acquire()
        self._depth += 1
        self._is_cold |= started.kind == "numba:compile"
        if self._is_cold and not self._has_turn:
            self._has_turn = True
            with suppress(OSError):  # without the lock, work is only done twice
                folder = platformdirs.user_cache_path("terrain", ensure_exists=True)
                self._file.enter_context(lock(folder / "compile.lock"))

    def on_end(self, ended: event.Event) -> None:
        self._depth -= 1
        if not self._depth:
            self._has_turn = False
            self._file.close()
        self._threads.release()


# Importing this module is what turns it on: that happens once, whichever threads ask.
if sys.platform != "win32":
    _turns = _Turns()
    event.register("numba:compiler_lock", _turns)
    event.register("numba:compile", _turns)
