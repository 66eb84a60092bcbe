"""`terrain analyze` of many maps, and `terrain reanalyze`."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import pipeline
from pipeline.batch import pool
from pipeline.batch.tasks import Job, Task
from pipeline.batch.work import perform
from pipeline.formats.folder import write_folder
from tests.stored import ROOT, contents, errors_in, rooms, write_maps


def statuses(out):
    return {row["map"]: row["status"] for row in json.loads(out)}


def test_a_folder_is_stored_past_its_bad_files_and_then_only_what_is_left(own, run, tmp_path):
    write_maps(tmp_path, 3)
    write_folder(rooms(7), tmp_path / "v1.2")
    (tmp_path / "broken.png").write_bytes(b"no picture")
    (tmp_path / "notes.txt").write_text("not a map")
    m = own.analyze(rooms(0), "m00")
    own.analyze(rooms(9), "m01")
    before = contents(own.server.url(), with_times=True)

    paths = (tmp_path, tmp_path / "m02.npy", tmp_path / "absent")
    status, out, err = run("analyze", *paths, "--jobs", 2, "--format", "json")
    assert status == 1
    assert statuses(out) == {"m00": "unchanged", "m02": "stored", "v1.2": "stored"}
    assert json.loads(out)[0]["regions"] == len(m.regions) == 5
    named = sorted(line.split(": ")[1] for line in errors_in(err))
    assert named == [str(tmp_path / name) for name in ("absent", "broken.png", "m01.npy")]
    assert "5/5" in err and "2 stored, 1 unchanged, 3 failed" in err
    assert contents(own.server.url(), with_times=True).items() > before.items()

    (tmp_path / "broken.png").unlink()
    status, out, _ = run("analyze", tmp_path, "--replace", "--format", "json")
    assert status == 0
    assert [name for name, state in statuses(out).items() if state == "stored"] == ["m01"]
    own.analyze(rooms(1), "twin")
    stored = contents(own.server.url())
    assert stored["m01"] == stored["twin"]


def test_one_map_is_replaced_even_by_itself(own, run, tmp_path):
    path = write_maps(tmp_path, 1) / "m00.npy"
    said = [
        statuses(run("analyze", path, "--name", "x", "--format", "json", *more)[1])["x"]
        for more in ([], [], ["--replace"])
    ]
    assert said == ["stored", "unchanged", "stored"]


def test_files_that_would_share_a_name_stop_the_batch_before_it_starts(own, run, tmp_path):
    write_maps(tmp_path / "a", 2)
    write_maps(tmp_path / "b", 1)
    for folder, name in (("a", "caf\u00e9"), ("b", "cafe\u0301")):
        np.save(tmp_path / folder / name, rooms(0).walkable)
    status, out, err = run("analyze", tmp_path)
    assert (status, out, own.maps()) == (1, "", [])
    assert f"{tmp_path}/a/m00.npy and {tmp_path}/b/m00.npy would get one name" in err
    assert "one name, 'caf\u00e9'" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["maps", "--name", "x"], "--name is for one map"),
        (["maps", "--set", "nope=1"], "unknown setting"),
        (["maps", "--profile", "nope"], "unknown profile"),
        (["maps", "--cell-size", "-1"], "--cell-size must be"),
        (["empty"], "empty: no map is in"),
        ([""], "the path is empty"),
        (["absent.png"], "absent.png: No such file"),
        (["nothing.png"], "nothing.png: the file is empty"),
        (["text.png"], "text.png: "),
        (["cut.npy"], "cut.npy: "),
        (["wide.npy"], "the limit is 8192"),
        (["maps/m00.npy", "--name", " "], "a map's name must be"),
    ],
)
def test_bad_input_gets_one_line_and_stores_nothing(
    db, terrain, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    write_maps(tmp_path / "maps", 2)
    (tmp_path / "empty").mkdir()
    (tmp_path / "nothing.png").touch()
    (tmp_path / "text.png").write_text("words")
    (tmp_path / "cut.npy").write_bytes((tmp_path / "maps/m00.npy").read_bytes()[:300])
    np.save(tmp_path / "wide.npy", np.ones((1, 8193), bool))
    before = db.maps()
    status, out, err = terrain("analyze", *arguments)
    assert (status, out, err.count("\n"), db.maps()) == (1, "", 1, before)
    assert message in err


class Fatal:
    """Ends the process that receives it, as a crash in a library would."""

    def __reduce__(self):
        return os._exit, (9,)


def test_a_map_that_ends_its_workers_does_not_stop_the_rest(own, tmp_path):
    tasks = [Task("bad", tmp_path / "bad.png", Fatal()), Task("good", terrain=rooms(0))]
    bad, good = pool.run(tasks, Job(), 1)
    assert bad.error == f"{tmp_path}/bad.png: its worker died each time, with status 9"
    assert good.status == "stored" and own.maps() == ["good"]


def test_an_unexpected_error_fails_its_map_alone_and_stores_nothing(own, tmp_path, monkeypatch):
    path = write_maps(tmp_path, 1) / "m00.npy"
    with monkeypatch.context() as patch:
        patch.setattr("pipeline.store.writer.Writer.bases", lambda *_: 1 / 0)
        outcome = perform(own, Job(), Task("m", path))
    assert outcome.error == f"{path}: unexpected ZeroDivisionError: division by zero"
    assert contents(own.server.url()) == {}
    assert perform(own, Job(), Task("m", path)).status == "stored"


def test_a_full_disk_stops_the_batch_with_one_line(own, run, tmp_path):
    own.sql(
        """
        CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END $$;
        CREATE TRIGGER no_room AFTER INSERT ON terrain_data.regions EXECUTE FUNCTION no_room()
        """
    )
    status, _, err = run("analyze", write_maps(tmp_path, 3))
    assert (status, errors_in(err)) == (1, ["terrain: database: No space left on device"])
    assert contents(own.server.url()) == {}


def test_one_map_needs_no_batch_machinery_and_a_stored_one_no_kernels(own, tmp_path):
    own.analyze(rooms(1), "compiled")
    code = "import sys; from pipeline.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "analyze", write_maps(tmp_path, 1)]
    first, second = (set(subprocess.check_output(command, cwd=ROOT).split()) for _ in range(2))
    assert {b"stored", b"numba"} <= first
    assert not {b"distributed", b"tqdm", b"sqlalchemy", b"alembic", b"pipeline.batch.pool"} & first
    assert b"unchanged" in second and b"numba" not in second


def test_workers_compile_each_kernel_once_between_them(tmp_path):
    (tmp_path / "kernels.py").write_text(
        "import numba, sys, pipeline.batch.compiling\n"
        + "".join(f"@numba.njit(cache=True)\ndef f{n}(x): return x + {n}\n" for n in range(8))
        + "print(flush=True); input()\n"
        + "all = [globals()[f'f{n}'] for n in range(8)]\n"
        + "print(sum(f(1) and len(f.stats.cache_misses) for f in all))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    workers = [subprocess.Popen([sys.executable, tmp_path / "kernels.py"], **pipes) for _ in "ab"]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.write(b"\n")
    # A worker learns that the cache is cold by missing one kernel, which it then compiles too.
    assert 8 <= sum(int(worker.communicate()[0]) for worker in workers) <= 9


def test_reanalyze_needs_no_file_and_keeps_fields_and_other_settings(own, run):
    given = rooms(0).replace(profile={"min_radius": 3})
    own.analyze(given, "m")
    own.store_field("m", "threat", np.ones(given.walkable.shape))
    field = contents(own.server.url())["m"]["fields"]
    own.analyze(rooms(0).replace(profile={"min_radius": 3, "max_width": 2}), "twin")

    assert run("reanalyze", "m", "--set", "max_width=2")[0] == 0
    stored = contents(own.server.url())
    assert stored["m"] == stored["twin"] | {"fields": field}
    assert len(own.map("m").regions) == 1
    assert run("reanalyze", "m", "--profile", "generic")[0] == 0
    assert len(own.map("m").regions) == 5
    assert "no map is named 'absent'" in run("reanalyze", "absent")[2]
    assert "names of stored maps or --all" in run("reanalyze")[2]


def test_reanalyze_all_does_what_an_older_release_made(own, run):
    for name in ("new", "old"):
        own.analyze(rooms(0), name)
    own.sql("UPDATE terrain_data.maps SET version = '0.0.1' WHERE name = 'old'")
    status, out, _ = run("reanalyze", "--all", "--format", "json")
    assert (status, statuses(out)) == (0, {"new": "unchanged", "old": "stored"})
    versions = own.sql("SELECT DISTINCT version FROM terrain.maps")
    assert versions == [{"version": pipeline.__version__}]
