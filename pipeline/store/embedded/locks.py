"""File locks. The system frees one when the last process that has its file open ends.

A child process that is handed the file therefore keeps the lock after its parent is killed.
"""

import sys
from io import FileIO
from pathlib import Path

if sys.platform != "win32":
    import fcntl


def lock(path: Path, *, shared: bool = False) -> FileIO:
    """Wait for a lock, and hold it until the returned file is closed."""
    file = FileIO(path, "a+")
    fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
    return file


def try_lock(path: Path) -> FileIO | None:
    """Take an exclusive lock, or return None if it is held."""
    file = FileIO(path, "a+")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file
