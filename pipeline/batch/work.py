"""The work on one map, wherever it runs."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from pipeline.batch.tasks import Job, Outcome, Task, failure
from pipeline.database import Database
from pipeline.errors import TerrainError
from pipeline.model.profiles import get_profile
from pipeline.model.terrain import Terrain
from pipeline.store import catalogue, diff
from pipeline.store.server import Disconnected, Unreachable, Unusable
from pipeline.version import VERSION

if TYPE_CHECKING:
    from pipeline.map.map import Map

#: A map that loses its connection this often may be what brings the server down.
ATTEMPTS = 3
#: How long a server that is restarting is waited for.
PATIENCE_SECONDS = 20


def perform(db: Database, job: Job, task: Task, is_one_of_many: bool = False) -> Outcome:
    """Do a task. Whatever goes wrong is in its outcome, unless the database is `Unusable`."""
    try:
        name = catalogue.check_name(task.name)
        terrain = job.loaded(task).terrain
        for _ in range(ATTEMPTS - 1):
            try:
                return _store(db, job, name, terrain, is_one_of_many)
            except Disconnected, Unreachable:
                _wait_for_server(db)
        return _store(db, job, name, terrain, is_one_of_many)
    except Unusable:
        raise
    except Exception as error:
        return failure(task, error)


@contextmanager
def first_map() -> Iterator[None]:
    """Spare the garbage collector the objects that loading numba makes, which all stay.

    Going through them, then and again at exit, is much of a short command's time.
    """
    usual = gc.get_threshold()
    gc.set_threshold(500_000)
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(*usual)


def _store(
    db: Database, job: Job, name: str, terrain: Terrain | None, is_one_of_many: bool
) -> Outcome:
    with db.server.session() as connection:
        entry = catalogue.find_entry(connection, name)
    share = float(terrain.walkable.mean()) if terrain else None
    if entry and _is_done(entry, job, terrain):
        return Outcome(name, "unchanged", entry.counts, walkable=share)
    if is_one_of_many:
        import pipeline.batch.compiling  # noqa: F401 - only now, since it loads numba
    before = changes = None
    if job.compare and job.replace and entry and entry.is_whole:
        with suppress(TerrainError), db.server.session() as connection:  # another may delete it
            before = diff.facts(connection, name)
    m = db.analyze(terrain, name, job.replace) if terrain else _reanalyze(db, job, name)
    if before:
        # The map is stored, even if it cannot be compared, as in another coordinate system.
        with suppress(TerrainError), db.server.session() as connection:
            changes = diff.changes_since(connection, before, name)
    counts = len(m.regions), len(m.chokepoints), len(m.bases)
    was_only_loaded = entry and entry.is_whole and not job.replace
    return Outcome(
        name, "unchanged" if was_only_loaded else "stored", counts, walkable=share, changes=changes
    )


def _is_done(entry: catalogue.Entry, job: Job, terrain: Terrain | None) -> bool:
    if not entry.is_whole or (job.replace and (job.again or entry.version != VERSION)):
        return False
    if terrain:
        return entry.digest == terrain.digest and terrain.map_hash in (None, entry.map_hash)
    return entry.settings == job.tuned(get_profile(entry.settings)).settings()


def _reanalyze(db: Database, job: Job, name: str) -> Map:
    from pipeline.store.reader import Reader

    # Locked from reading to writing, or the old input could overwrite another writer's new one.
    with db.server.session() as connection, connection.transaction():
        catalogue.lock_name(connection, name)
        terrain = Reader(connection, name).terrain()
        return db.analyze(terrain.replace(profile=job.tuned(terrain.profile)), name, replace=True)


def _wait_for_server(db: Database) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            with db.server.session():
                return
        except Unreachable:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)
