"""Each run gets a database of its own, on TERRAIN_DATABASE_URL's server or the embedded one."""

import itertools
import os
from functools import cache
from pathlib import Path

import pytest

import pipeline
from benchmarks.timing import scratch_database
from pipeline.cli import main
from pipeline.store.server import Server
from tests.shared import needs_maps

# Kernels check their bounds here. numba would take them for the usual ones, so they are kept apart.
if os.environ.setdefault("NUMBA_BOUNDSCHECK", "1") == "1":
    _usual = os.environ.get("NUMBA_CACHE_DIR", Path(__file__).parents[1] / ".numba_cache")
    os.environ["NUMBA_CACHE_DIR"] = str(Path(_usual, "bounds-checked"))

_numbers = itertools.count()


def pytest_collection_modifyitems(items):
    for item in items:
        if "server" in item.fixturenames:
            item.add_marker("database")
        values = getattr(item, "callspec", None) and item.callspec.params.values()
        on_shared = any("/shared/maps/" in str(value) for value in values or ())
        if on_shared or needs_maps.mark in item.iter_markers() or "real" in item.fixturenames:
            item.add_marker("real")


@pytest.fixture(scope="session")
def server():
    server = Server(None)
    yield server
    server.close()


@pytest.fixture(scope="session")
def url(server):
    with scratch_database(server) as url:
        yield url


@pytest.fixture
def empty_url(server):
    """A database with nothing in it, not even PostGIS."""
    with scratch_database(server) as url:
        yield url


@pytest.fixture(scope="session")
def db(url):
    """The database that tests share: use names of your own in it."""
    with pipeline.connect(url) as db:
        yield db


@pytest.fixture(scope="session")
def analyze(db):
    """Analyse a Terrain, or a grid with Terrain's other arguments, under a new name."""

    def analyze(terrain, **arguments):
        if not isinstance(terrain, pipeline.Terrain):
            terrain = pipeline.Terrain(terrain, **arguments)
        return db.analyze(terrain, f"map-{next(_numbers)}")

    return analyze


@pytest.fixture(scope="session")
def real(analyze):
    """Return the Map of a path, analysed once a run."""
    return cache(lambda path: analyze(pipeline.read(path)))


@pytest.fixture
def run(capsys):
    """Run the command in this process, on the default database; return status, output, errors."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def terrain(url, db, monkeypatch, run):
    """`run`, on the database that tests share."""
    monkeypatch.setenv("TERRAIN_DATABASE_URL", url)
    return run
