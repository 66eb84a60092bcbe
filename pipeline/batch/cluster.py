"""Run a batch on a Dask cluster. The client reads the files, so workers need no shared disk."""

import logging
import pickle
import sys
import time
import uuid
import zlib
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from tqdm import tqdm

from pipeline.batch.tasks import Job, Outcome, Task, failure
from pipeline.batch.work import perform
from pipeline.database import Database
from pipeline.errors import TerrainError
from pipeline.store.server import Server, Unusable
from pipeline.version import VERSION

CONNECT_SECONDS = 10
#: Tasks sent ahead for each of the cluster's threads. It bounds the memory used everywhere.
AHEAD = 3


class _Target(NamedTuple):
    url: str
    identity: str
    version: str


class _Parcel:
    """Packed values. Dask logs and shows a task's arguments, and these hold a password."""

    def __init__(self, *values: Any) -> None:
        # Protocol 5 keeps arrays read-only; writable ones would have the kernels compiled again.
        self._packed = zlib.compress(pickle.dumps(values, protocol=5), 1)

    def open(self) -> Any:
        return pickle.loads(zlib.decompress(self._packed))


def run(tasks: Sequence[Task], job: Job, db: Database, address: str) -> Generator[Outcome]:
    """Yield each task's outcome as it comes. Dask gives a dead worker's tasks to the others."""
    target = _Target(db.server.url(), _identity(db), VERSION)
    waiting = deque(tasks)
    sent: dict[Any, Task] = {}
    finished: SimpleQueue[Any] = SimpleQueue()
    with _client(address) as client:
        threads, counted = None, 0.0
        while waiting or sent:
            if threads is None or time.monotonic() > counted + 2:  # workers come and go
                before, threads, counted = (
                    threads,
                    sum(client.nthreads().values()),
                    time.monotonic(),
                )
                if not threads and before != 0:
                    tqdm.write(f"Waiting for a worker to join {address}", file=sys.stderr)
            while waiting and len(sent) < AHEAD * max(threads, 1):
                task = waiting.popleft()
                try:
                    whole = job.loaded(task)
                except Exception as error:
                    yield failure(task, error)
                    continue
                parcel, key = _Parcel(target, job, whole), f"terrain-{uuid.uuid4().hex}"
                future = client.submit(_work, parcel, key=key)
                future.add_done_callback(finished.put)
                sent[future] = task
            with suppress(Empty):
                future = finished.get(timeout=2 if sent else 0)
                yield _outcome(future, sent.pop(future), address)
        client.run(_disconnect, on_error="ignore")


@contextmanager
def _client(address: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        raise TerrainError("--scheduler needs Dask: install terrain-pipeline[dask]") from None
    # It logs tracebacks of what is raised here anyway.
    logging.getLogger("distributed").handlers = [logging.NullHandler()]
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise TerrainError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            yield client
        except Exception as error:
            if client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise TerrainError(f"lost the Dask scheduler at {address}") from None


def _outcome(future: Any, task: Task, address: str) -> Outcome:
    from distributed import KilledWorker

    try:
        answer: Outcome | Unusable = future.result()
    except KilledWorker:
        return failure(task, "its worker died each time")
    except OSError, CancelledError:
        raise
    except Exception as error:
        raise TerrainError(
            f"the cluster at {address} cannot run the job; its scheduler and workers need "
            f"terrain-pipeline {VERSION} ({type(error).__name__}: {error!s:.200})"
        ) from None
    finally:
        future.release()
    if isinstance(answer, Unusable):
        raise Unusable(f"on a Dask worker: {answer}")
    return answer


def _identity(db: Database) -> str:
    """What tells this database from one that the same URL names on another machine."""
    read = "SELECT system_identifier || '/' || current_database() FROM pg_control_system()"
    with db.server.session() as connection:
        [(identity,)] = connection.execute(read).fetchall()
    return str(identity)


#: In a worker: the connections that no thread is using.
_idle: dict[_Target, list[Database]] = {}


def _work(parcel: _Parcel) -> Outcome | Unusable:
    """Runs in a worker's thread. Errors are returned, since Dask logs those that are raised."""
    target, job, task = parcel.open()
    try:
        with _borrowed(target) as db:
            return perform(db, job, task, is_one_of_many=True)
    except TerrainError as error:
        return Unusable(str(error))


@contextmanager
def _borrowed(target: _Target) -> Iterator[Database]:
    if target.version != VERSION:
        raise TerrainError(f"it runs release {VERSION}, and this client runs {target.version}")
    try:
        db, is_checked = _idle.setdefault(target, []).pop(), True
    except IndexError:
        db, is_checked = Database(Server(target.url)), False
    try:
        if not is_checked and _identity(db) != target.identity:
            raise TerrainError(
                "the URL leads to another database there: "
                "set TERRAIN_DATABASE_URL to one that all machines reach"
            )
        yield db
    except BaseException:
        db.close()
        raise
    _idle[target].append(db)


def _disconnect() -> None:
    for databases in list(_idle.values()):
        with suppress(IndexError):
            while True:
                databases.pop().close()
