"""Many clients of one database, and many threads of one map."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from psycopg.conninfo import make_conninfo

import pipeline
from pipeline.errors import TerrainError
from pipeline.store import embedded
from tests.stored import contents, rooms


def together(work, count=8):
    """Return what `work(number)` returns or raises in each of several threads, started at once."""
    barrier = threading.Barrier(count)

    def attempt(number):
        barrier.wait()
        try:
            return work(number)
        except TerrainError as error:
            return error

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(attempt, range(count)))


def in_forks(work, count):
    processes = [multiprocessing.get_context("fork").Process(target=work) for _ in range(count)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * count


def test_eight_first_connections_make_one_schema(db, empty_url):
    in_forks(lambda: pipeline.connect(empty_url).close(), 8)
    with pipeline.connect(empty_url) as new:
        assert len(new.analyze(rooms(0), "m").regions) == 5


@pytest.mark.parametrize("replace", [False, True])
def test_eight_writers_of_one_name_leave_one_whole_map(own, replace):
    url = make_conninfo(own.server.url(), options="-c default_transaction_isolation=serializable")

    def write(seed):
        with pipeline.connect(url) as db:
            return db.analyze(rooms(seed), "one", replace)

    results = together(write)
    refusals = [str(result) for result in results if isinstance(result, TerrainError)]
    assert len(refusals) == (0 if replace else 7)
    assert all("--replace" in refusal for refusal in refusals)
    winner = own.terrain("one")
    assert winner.digest in [r.terrain.digest for r in results if isinstance(r, pipeline.Map)]
    own.analyze(winner, "alone")
    stored = contents(url)
    assert stored == {"one": stored["alone"], "alone": stored["alone"]}


def test_readers_see_the_old_map_or_the_new_one(own):
    versions = [rooms(0), rooms(1).replace(profile={"max_width": 2})]
    question = """
        SELECT count(*) AS regions, terrain.region_at('m', 150, 20) AS last
        FROM terrain.regions WHERE map = 'm'
    """

    def facts(m):
        return m.fingerprint, m.labels.tobytes(), len(m.regions), len(m.chokepoints)

    whole = [(facts(own.analyze(t, "m", replace=True)), own.sql(question)) for t in versions]
    is_over = threading.Event()

    def work(number):
        with pipeline.connect(own.server.url()) as db:
            if number == 0:
                try:
                    return [db.analyze(t, "m", replace=True) for t in versions * 10] and []
                finally:
                    is_over.set()
            seen = []
            while not (is_over.is_set() and seen):
                seen.append(facts(db.map("m")) if number == 1 else db.sql(question))
            return seen

    _, maps, answers = together(work, 3)
    assert all(seen in [old_or_new for old_or_new, _ in whole] for seen in maps)
    assert all(seen in [old_or_new for _, old_or_new in whole] for seen in answers)


def test_threads_share_a_map_and_a_database(db):
    db.analyze(rooms(0), "threads")
    points = np.random.default_rng(0).uniform((0, 0), (160, 40), (8, 20, 2))

    def ask(m, number):
        pairs = zip(points[number], points[number - 1], strict=True)
        return [
            (m.distance(a, b), m.estimate_distance(a, b), m.region_at(a), m.nearest_obstacle(a))
            for a, b in pairs
        ], db.sql("SELECT %s::integer AS n", [number])

    alone, shared = db.map("threads"), db.map("threads")
    assert together(lambda number: ask(shared, number)) == [ask(alone, n) for n in range(8)]


def test_a_forked_process_leaves_its_parents_connection_alone(db):
    parent = db.sql("SELECT pg_backend_pid()")

    def child():
        assert db.sql("SELECT pg_backend_pid()") != parent
        db.close()

    in_forks(child, 2)
    assert db.sql("SELECT pg_backend_pid()") == parent


def test_a_long_lived_connection_outlives_a_restart(own_server):
    with embedded.attach() as lease, pipeline.connect(lease.url) as db:
        m = db.analyze(rooms(0), "m")
        db.engine.connect().close()
        embedded.stop()
        with pytest.raises(TerrainError, match="cannot connect"):
            db.maps()
        embedded.attach().close()
        assert db.map("m").regions == m.regions
        with db.engine.connect() as connection:
            assert connection.exec_driver_sql("SELECT map FROM terrain.maps").scalar() == "m"


def test_a_connection_lost_in_a_replace_leaves_the_old_map(own, server):
    own.analyze(rooms(0), "m")
    before = contents(own.server.url())
    [backend] = own.sql("SELECT pg_backend_pid() AS pid")

    def cut(stage):
        if stage == "split":
            with server.session() as connection:
                connection.execute("SELECT pg_terminate_backend(%(pid)s, 10000)", backend)

    with pytest.raises(TerrainError, match="database: "):
        own.analyze(rooms(1), "m", replace=True, on_stage=cut)
    assert own.maps() == ["m"] and contents(own.server.url()) == before


def test_any_text_is_a_name(new_db, run, tmp_path):
    names = [
        "it's",
        '"q"',
        "a; DROP TABLE x --",
        "100%s %(x)s",
        "투혼 地図 خريطة",
        "a\\tb\\N",
        "$1 {}",
    ]
    db = new_db()
    for name in names:
        np.save(tmp_path / f"{name}.npy", rooms(0).walkable)
        assert run("analyze", tmp_path / f"{name}.npy")[0] == 0
        db.store_field(name, name, rooms(0).walkable)
        assert run("reanalyze", name)[0] == run("show", name)[0] == 0
        assert db.sql("SELECT terrain.region_at(%s, 1, 1) AS id", [name])[0]["id"] > 0
    assert run("db", "backup", tmp_path / "all.zip")[0] == 0
    copy = new_db()
    assert run("db", "restore", tmp_path / "all.zip")[0] == 0
    assert contents(copy.server.url()) == contents(db.server.url())
    for number, name in enumerate(names):
        assert copy.maps() == sorted(names[number:])
        assert run("delete", name)[0] == 0


def test_input_that_an_older_release_stored_is_known_again(own, run, tmp_path):
    np.save(tmp_path / "m.npy", rooms(0).walkable)
    assert run("analyze", tmp_path / "m.npy")[0] == 0
    own.sql("UPDATE terrain_data.maps SET digest = 'by another rule'")
    assert "unchanged" in run("analyze", tmp_path / "m.npy")[1]
    with pytest.raises(TerrainError, match="--replace"):
        own.analyze(rooms(1), "m")
