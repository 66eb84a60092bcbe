"""The backups and snapshots of every release open whole."""

import json
import zipfile

import pytest

import pipeline
from pipeline.store.tables import metadata
from tests.durability.make_fixtures import FORMATS, facts

RELEASES = sorted(FORMATS.iterdir())
each_release = pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)


@each_release
def test_a_kept_backup_restores_whole(folder, own, run):
    assert run("db", "restore", folder / "backup.zip")[0] == 0
    expected = json.loads((folder / "facts.json").read_text())
    assert [facts(own.map(name)) for name in own.maps()] == expected
    assert own.sql("SELECT DISTINCT version FROM terrain.maps") == [{"version": folder.name}]
    values = "SELECT DISTINCT ST_Value(rast, 1, 1) AS value FROM terrain.fields"
    assert own.sql(values) == [{"value": 0.25}]

    m = own.map("twin-valleys")
    a, b = (base.position for base in m.bases if base.is_start)
    [row] = own.sql("SELECT terrain.ground_distance(%s, %s, %s, %s, %s)", [m.name, *a, *b])
    assert row["ground_distance"] == pytest.approx(m.distance(a, b), rel=0.15)
    assert run("reanalyze", m.name)[0] == 0


@each_release
def test_a_kept_snapshot_opens_whole(folder):
    m = pipeline.load(folder / "snapshot.npz")
    assert facts(m) == json.loads((folder / "facts.json").read_text())[0]
    assert m.route(*(base.position for base in m.bases if base.is_start))


def test_the_newest_kept_backup_has_rows_in_every_table():
    newest = max(RELEASES, key=lambda folder: [int(part) for part in folder.name.split(".")])
    with zipfile.ZipFile(newest / "backup.zip") as archive:
        kept = json.loads(archive.read("manifest.json"))["tables"]
        assert all(archive.read(f"{table}.tsv") for table in kept)
    wanted = {
        table.name: {column.name for column in table.columns if column.computed is None}
        for table in metadata.tables.values()
    }
    assert {table: set(columns) for table, columns in kept.items()} == wanted, "run make_fixtures"
