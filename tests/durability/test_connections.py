"""Search paths, PostGIS in a schema of its own, poolers and forks."""

import multiprocessing
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
import shapely
from psycopg.conninfo import make_conninfo

import pipeline
from tests.stored import ROOT, contents, rooms, wait_until

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
CALLS = """
    SELECT terrain.region_at(map, x, y), terrain.nearest_obstacle(map, x, y),
        terrain.nearest_base(map, x, y), terrain.connected(map, x, y, x + 9, y),
        terrain.ground_distance(map, x, y, x + 9, y),
        (SELECT count(*) FROM terrain.route(map, x, y, x + 9, y))
    FROM terrain.bases, LATERAL (SELECT "G I S".ST_X(geom) x, "G I S".ST_Y(geom) y) place
"""

forks = pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")


@pytest.fixture
def hosted(empty_url):
    """A database whose PostGIS is off the search path."""
    with psycopg.connect(empty_url) as connection:
        connection.execute('CREATE SCHEMA "G I S"; CREATE EXTENSION postgis SCHEMA "G I S"')
    return empty_url


@contextmanager
def pooled(url):
    """Yield the URL of a PgBouncer in transaction mode, whose sessions take turns."""
    with psycopg.connect(url) as direct, socket.create_server(("127.0.0.1", 0)) as free:
        info, port = direct.info, free.getsockname()[1]
        target = f"dbname={info.dbname} user={info.user} port={info.port} host={info.host}"
        target += f" password={info.password}" if info.password else ""
        if info.host.startswith("/") and os.geteuid() == 0:
            pytest.skip("PgBouncer will not run as root, who alone reaches this socket")
    with tempfile.TemporaryDirectory() as scratch:
        settings = Path(scratch, "pgbouncer.ini")
        settings.write_text(
            f"[databases]\nmaps = {target}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\nserver_round_robin = 1\n"
        )
        user = ["--user", "nobody"] if os.geteuid() == 0 else []
        with subprocess.Popen([PGBOUNCER, *user, settings], stderr=subprocess.PIPE) as pooler:
            try:
                assert any(b"process up" in line for line in pooler.stderr)
                url = f"postgresql://ann@127.0.0.1:{port}/maps"
                with psycopg.connect(url) as one, psycopg.connect(url) as other:
                    one.execute("SELECT"), other.execute("SELECT")
                yield url
            finally:
                pooler.kill()


def do_the_main_job(url, run, tmp_path, monkeypatch):
    monkeypatch.setenv("TERRAIN_DATABASE_URL", url)
    with pipeline.connect() as db:
        m = db.analyze(pipeline.read(ROOT / "examples/maps/twin-valleys"), "m", replace=True)
        db.store_field("m", "heat", m.clearance)
        for _ in range(7):  # psycopg prepares what it has sent five times
            assert db.map("m").regions == m.regions
        assert db.sql("VACUUM terrain_data.maps") == []
        assert db.sql("SELECT ST_Point(1, 2) p") == [{"p": shapely.Point(1, 2)}]
        with db.engine.connect() as connection:
            assert connection.exec_driver_sql("SELECT ST_X(ST_Point(1, 2))").scalar() == 1
    saved = tmp_path / "b.zip"
    for command in ("show m", "balance m", "reanalyze m", "db upgrade"):
        assert run(*command.split())[0] == 0
    assert run("db", "backup", saved, "--replace")[0] == 0
    assert run("db", "restore", saved, "--replace")[0] == 0


def test_postgis_off_the_search_path(hosted, run, tmp_path, monkeypatch):
    do_the_main_job(make_conninfo(hosted, options="-c search_path="), run, tmp_path, monkeypatch)
    with psycopg.connect(hosted) as connection:
        connection.execute("SET search_path = ''")
        views = connection.execute("SELECT viewname FROM pg_views WHERE schemaname = 'terrain'")
        queries = [CALLS, *(f"SELECT * FROM terrain.{name}" for (name,) in views)]
        counts = [
            connection.execute(f"CREATE MATERIALIZED VIEW public.v{number} AS {query}").rowcount
            for number, query in enumerate(queries)
        ]
        assert counts[0] and sum(map(bool, counts)) > 12
        connection.execute("DELETE FROM terrain_data.maps")
    assert contents(hosted) == {}


def test_a_search_path_that_the_user_sets(own):
    own.sql("SET search_path = terrain")
    own.analyze(rooms(0), "m")
    assert own.sql("SELECT map FROM maps") == [{"map": "m"}]


def test_sql_functions_can_be_inlined_and_direct_connections_prepare(own):
    pinned = """
        SELECT proname FROM pg_proc
        WHERE pronamespace::regnamespace::text ~ '^terrain' AND prosqlbody IS NOT NULL
            AND proconfig::text ~ 'search_path'
    """
    assert own.sql(pinned) == []
    for _ in range(7):
        own.maps()
    assert own.sql("SELECT statement FROM pg_prepared_statements")


@pytest.mark.skipif(not PGBOUNCER, reason="needs pgbouncer")
def test_behind_a_pooler(hosted, run, tmp_path, monkeypatch):
    with pooled(hosted) as url:
        for _ in range(2):
            do_the_main_job(url, run, tmp_path, monkeypatch)
        with psycopg.connect(url, autocommit=True) as other:
            paths = {other.execute("SHOW search_path").fetchone() for _ in range(4)}
        assert paths == {('"$user", public',)}


@forks
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_fork_during_a_query_has_connections_of_its_own(own):
    def sessions():
        with own.engine.connect() as connection:
            theirs = connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
        return {theirs, own.sql("SELECT pg_backend_pid() AS id")[0]["id"]}

    def child():
        assert not sessions() & parents
        own.close()

    parents = sessions()
    with psycopg.connect(own.server.url()) as blocker:
        blocker.execute("LOCK terrain_data.fields")
        query = threading.Thread(target=own.sql, args=["TABLE terrain_data.fields"])
        query.start()
        wait_until(lambda: blocker.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount)
        forked = multiprocessing.get_context("fork").Process(target=child, daemon=True)
        forked.start()
        forked.join(30)
    query.join()
    assert forked.exitcode == 0 and sessions() == parents


@pytest.mark.parametrize(
    "arguments",
    [
        ("SELECT %s", "x"),
        ("SELECT %s", 1),
        ("SELECT %s", {"a": 1}),
        ("SELECT %(a)s", [1]),
        ("SELECT %s", ["\ud800"]),
        ("SELECT %s", [object()]),
        ("SELECT 1\0 WHERE false",),
        (None,),
    ],
    ids=lambda arguments: type(arguments[-1]).__name__,
)
def test_wrong_arguments_to_sql(db, arguments):
    with pytest.raises(pipeline.TerrainError):
        db.sql(*arguments)
    assert db.sql("SELECT %s AS a", ["x"]) == [{"a": "x"}]
