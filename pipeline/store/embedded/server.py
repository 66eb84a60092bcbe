"""Attaching to the server, starting it and stopping it.

Three locks in the server's folder order the work of any number of processes:

    leases.lock    shared by the clients; the watchdog needs it alone to stop an idle server
    control.lock   held while the server is created, started or stopped
    running.lock   inherited by every process of the server, so it is free only when all have ended
"""

import math
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import Self
from urllib.parse import quote

from pipeline.errors import TerrainError
from pipeline.store.embedded import cluster, places, programs
from pipeline.store.embedded.locks import lock, try_lock

IDLE_SECONDS = 60
PATIENCE_SECONDS = 120
POLL_SECONDS = 0.01
LAUNCHES = 3


@dataclass(frozen=True)
class Lease:
    """Keeps the server at `url` up until it is closed, or its process ends."""

    url: str
    _lock: FileIO

    def close(self) -> None:
        self._lock.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def attach() -> Lease:
    """Install, create and start the server as needed, and return once it takes connections."""
    with _server_folder() as folder, ExitStack() as on_failure:
        held = on_failure.enter_context(lock(folder / "leases.lock", shared=True))
        os.utime(held.fileno())
        host = places.socket_folder(folder / "data")
        url = f"postgresql://{cluster.ROLE}@:5432/{cluster.DATABASE}?host={quote(str(host))}"
        if not _answers(host):
            _bring_up(folder, host, url)
        on_failure.pop_all()
        return Lease(url, held)


def start() -> str:
    """Start the server, keep it up until `stop`, and return its URL."""
    with attach() as lease, _server_folder() as folder:
        (folder / "keep").touch()
        return lease.url


def stop() -> bool:
    """Stop the server, rolling back open transactions. Return whether it was running."""
    with _server_folder() as folder, lock(folder / "control.lock"):
        (folder / "keep").unlink(missing_ok=True)
        was_running = False
        for _ in _patiently(folder, "stop"):
            if running := try_lock(folder / "running.lock"):
                running.close()
                break
            was_running = True
            # A server that is just starting or ending has no process id on file.
            with suppress(FileNotFoundError, ProcessLookupError, ValueError):
                pid = (folder / "data/postmaster.pid").read_bytes().partition(b"\n")[0]
                os.kill(int(pid), signal.SIGINT)
        return was_running


def program(name: str) -> Path:
    """The path of one of PostgreSQL's programs, such as pg_dump, installed if need be."""
    with _server_folder() as folder:
        return programs.installed(folder) / "bin" / name


@contextmanager
def _server_folder() -> Iterator[Path]:
    """The server's folder. Trouble with files inside the block becomes the user's error."""
    home = places.home()
    try:
        yield places.server_folder(home)
    except OSError as error:
        raise TerrainError(f"cannot use the embedded server in {home}: {error}") from error


def _answers(host: Path) -> bool:
    """Whether the server takes connections. Its socket alone is also there during recovery."""
    greeting = f"\0\3\0\0user\0{cluster.ROLE}\0database\0{cluster.DATABASE}\0\0".encode()
    with socket.socket(socket.AF_UNIX) as channel:
        channel.settimeout(5)
        try:
            channel.connect(str(host / places.SOCKET))
            channel.sendall((len(greeting) + 4).to_bytes(4) + greeting)
            reply = channel.recv(4096)
        except OSError:
            return False
    return bool(reply) and b"C57P03\0" not in reply  # SQLSTATE cannot_connect_now


def _bring_up(folder: Path, host: Path, url: str) -> None:
    idle_seconds = _idle_seconds()
    prefix = programs.installed(folder)
    with lock(folder / "control.lock") as held:
        if not (folder / "data").exists():
            cluster.create(folder / "data", prefix, held)
        launches = 0
        for _ in _patiently(folder, "start"):
            if _answers(host):
                return
            if running := try_lock(folder / "running.lock"):
                with running:
                    if launches == LAUNCHES:
                        raise TerrainError(f"the embedded server cannot start: {_cause(folder)}")
                    _launch(folder, prefix, url, running, idle_seconds)
                    launches += 1


def _launch(folder: Path, prefix: Path, url: str, running: FileIO, idle_seconds: float) -> None:
    # No server process is left, but PostgreSQL would believe these if their id had been reused.
    for stale in ("postmaster.pid", f"{places.SOCKET}.lock"):
        (folder / "data" / stale).unlink(missing_ok=True)
    watchdog = Path(__file__).with_name("watchdog.py")
    arguments = [prefix, cluster.working_folder(), url, running.fileno(), idle_seconds]
    # Python itself may need the user's environment, such as LD_LIBRARY_PATH, to start.
    arguments += [f"{name}={value}" for name, value in programs.environment(prefix).items()]
    with (folder / "log").open("wb") as log:
        subprocess.run(
            [sys.executable, "-I", "-S", watchdog, *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=folder,
            pass_fds=[running.fileno()],
            start_new_session=True,
        )


def _idle_seconds() -> float:
    text = os.environ.get("TERRAIN_IDLE_SECONDS") or IDLE_SECONDS
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise TerrainError(f"TERRAIN_IDLE_SECONDS must be a positive number, not {text!r}")


def _patiently(folder: Path, action: str) -> Iterator[None]:
    """Pace a loop that waits for the server, and give up in the end."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(POLL_SECONDS)
    raise TerrainError(
        f"the embedded server did not {action} in {PATIENCE_SECONDS} s: {_cause(folder)}"
    )


def _cause(folder: Path) -> str:
    log = folder / "log"
    return f"{cluster.cause(log.read_text(errors='replace'), folder)} (see {log})"
