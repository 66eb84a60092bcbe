"""`terrain db backup` and `restore`."""

import json
import resource
import zipfile

import numpy as np
import pytest

import pipeline
from pipeline.store import backup
from tests.stored import ROOT, contents, rooms, start

SHAPE = rooms(0).walkable.shape


def held(db):
    return contents(db.server.url(), with_times=True)


def fields(db):
    listed = db.sql(
        "SELECT map || '.' || name AS field, ST_Value(rast, 1, 1) AS value "
        "FROM terrain_data.fields WHERE tile_row = 0 AND tile_column = 0"
    )
    return {row["field"]: row["value"] for row in listed}


@pytest.fixture
def saved(own, run, tmp_path):
    """The backup of a database with the maps a and b, and two fields of a."""
    own.analyze(rooms(0), "a")
    own.analyze(rooms(1), "b")
    for name in "fg":
        own.store_field("a", name, np.full(SHAPE, 1))
    assert run("db", "backup", tmp_path / "saved.zip")[0] == 0
    return tmp_path / "saved.zip"


def test_everything_comes_back_beside_what_is_there(new_db, run, tmp_path):
    source = new_db()
    m = source.analyze(pipeline.read(ROOT / "examples/maps/twin-valleys"))
    source.store_field(m.name, "threat", m.clearance / 3)
    placed = {"transform": (0.1, 0, 5e5, 0, -0.1, 4e6 / 3), "crs": "EPSG:32632"}
    source.analyze(rooms(0).replace(**placed), "placed")
    source.sql("CREATE TABLE notes (line text); ALTER TABLE terrain_data.maps ADD rating integer")
    name = source.sql("SELECT current_database() AS name")[0]["name"]
    source.sql(f"ALTER DATABASE {name} SET extra_float_digits = -5")
    source.sql(f"ALTER DATABASE {name} SET datestyle = 'SQL, DMY'")
    status, _, err = run("db", "backup", "-o", tmp_path / "b.zip")
    assert status == 0 and err.endswith("for: terrain_data.maps.rating\n")
    source.sql(f"ALTER DATABASE {name} RESET ALL")

    target = new_db()
    target.analyze(rooms(5), "mine")
    before = held(target)
    for _ in range(2):
        assert run("db", "restore", tmp_path / "b.zip")[0] == 0
        assert held(target) == before | held(source)
    assert target.map(m.name).bases == m.bases
    assert len(target.analyze(rooms(6), "next").regions) == 5


def test_a_map_that_is_there_gains_only_the_fields_that_it_lacks(saved, own, run):
    own.sql("DELETE FROM terrain_data.fields")
    for name in "gh":
        own.store_field("a", name, np.full(SHAPE, 2))
    assert run("db", "restore", saved)[0] == 0
    assert fields(own) == {"a.f": 1, "a.g": 2, "a.h": 2}
    assert run("db", "restore", saved, "--replace")[0] == 0
    assert fields(own) == {"a.f": 1, "a.g": 1, "a.h": 2}


def test_another_map_under_a_name_is_overwritten_only_on_request(saved, own, run):
    original = held(own)
    own.delete("b")
    own.delete("a")
    own.analyze(pipeline.Terrain(np.ones((9, 9))), "a")
    own.store_field("a", "small", np.ones((9, 9)))
    before = held(own)
    status, _, err = run("db", "restore", saved)
    assert status == 1 and "'a'" in err and held(own) == before
    own.store_field("a", "f", np.ones((9, 9)))
    status, _, err = run("db", "restore", saved, "--replace")
    assert status == 1 and "('small' of 'a')" in err and "a.small" in fields(own)
    own.sql("DELETE FROM terrain_data.fields WHERE map = 'a' AND name = 'small'")
    own.sql("CREATE TABLE notes (map text REFERENCES terrain_data.maps (name) ON DELETE CASCADE)")
    own.sql("INSERT INTO notes VALUES ('a')")
    assert run("db", "restore", saved, "--replace")[0] == 0
    assert held(own) == original and own.sql("TABLE notes") == [{"map": "a"}]


def test_a_backup_is_of_one_moment(saved, own, new_db, run, monkeypatch):
    before, copy = held(own), backup._copy

    def copy_after_a_change(*arguments):
        own.analyze(rooms(len(own.maps()) + 10), "a", replace=True)
        own.analyze(rooms(0), f"new {len(own.maps())}")
        return copy(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(backup, "_copy", copy_after_a_change)
        assert run("db", "backup", saved, "--replace")[0] == 0
    target = new_db()
    assert run("db", "restore", saved)[0] == 0
    assert held(target) == before != held(own)


def test_a_damaged_or_newer_backup_changes_nothing(saved, own, run, tmp_path):
    with zipfile.ZipFile(saved) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}

    def packed(**changes):
        with zipfile.ZipFile(tmp_path / "packed.zip", "w") as archive:
            for name, data in (members | changes).items():
                if data is not None:
                    archive.writestr(name, data)
        return (tmp_path / "packed.zip").read_bytes()

    newer = json.dumps(json.loads(members["manifest.json"]) | {"revision": "9999"})
    whole, row = packed(), members["fields.tsv"][:200]
    cases = [
        (b"", "damaged"),
        (whole[: len(whole) // 2], "damaged"),
        (whole.replace(row, row.replace(b"a\tf", b"a\te")), "damaged"),
        (packed(**{"fields.tsv": None}), "damaged"),
        (packed(**{"manifest.json": "[]"}), "damaged"),
        (packed(**{"regions.tsv": "1\tx\n"}), "bad.zip: "),
        (packed(**{"manifest.json": newer}), "the backup is newer"),
    ]
    own.analyze(rooms(7), "a", replace=True)
    before = held(own)
    for data, message in cases:
        (tmp_path / "bad.zip").write_bytes(data)
        status, _, err = run("db", "restore", tmp_path / "bad.zip", "--replace")
        assert (status, err.count("\n")) == (1, 1) and message in err
    assert "No such file" in run("db", "restore", tmp_path / "absent.zip")[2]
    assert held(own) == before


def test_an_older_backup_outlives_a_mistake_and_a_full_disk(saved, run):
    before = saved.read_bytes()
    assert "exists already" in run("db", "backup", saved)[2]

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    client = start("db", "backup", saved, "--replace", preexec_fn=little_room)
    assert client.communicate()[1] == f"terrain: {saved}: File too large\n"
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]
