"""A database of the first format upgrades in place, and an older release then stops writing."""

import json
import zipfile

import numpy as np
import pytest
from alembic import command, config

import pipeline
from pipeline.model.keys import region_keys
from pipeline.store.files import folder
from pipeline.store.server import Server
from tests.durability.make_fixtures import FORMATS, facts
from tests.stored import rooms

FIRST = FORMATS / "0.1.0"
TILES = """
    SELECT map, grid, tile_row, tile_column, ST_MetaData(rast)::text, ST_DumpValues(rast, 1)
    FROM {} ORDER BY 1, 2, 3, 4
"""


@pytest.fixture
def first_format(empty_url):
    """A connection to a database with the first release's tables, and its kept backup's rows."""
    server = Server(empty_url)
    settings = config.Config(attributes={"server": server})
    settings.set_main_option("script_location", str(folder("migrations")))
    command.upgrade(settings, "0001")
    with server.session() as connection, zipfile.ZipFile(FIRST / "backup.zip") as archive:
        for table, columns in json.loads(archive.read("manifest.json"))["tables"].items():
            statement = f"COPY terrain_data.{table} ({', '.join(columns)}) FROM STDIN"
            with connection.cursor().copy(statement) as copy:
                copy.write(archive.read(f"{table}.tsv"))
        yield connection
    server.close()


def test_the_first_format_upgrades_whole(first_format, empty_url):
    grids = """(
        SELECT m.name AS map, g.name AS grid, tile_row, tile_column, rast
        FROM terrain_data.grids g JOIN terrain_data.maps m ON m.id = map_id) tiles"""
    tiles = first_format.execute(TILES.format(grids)).fetchall()
    with pipeline.connect(empty_url) as db:
        expected = json.loads((FIRST / "facts.json").read_text())
        assert [facts(db.map(name)) for name in db.maps()] == expected
        assert db.table(TILES.format("terrain.grids"))[1] == tiles
        m, kept = db.map("twin-valleys"), pipeline.load(FIRST / "snapshot.npz")
        assert [(r.neighbors, r.bases) for r in m.regions] == [
            (r.neighbors, r.bases) for r in kept.regions
        ]
        for kind in ("obstacles", "regions", "chokepoints", "bases", "areas"):
            assert getattr(m, kind)["key"] == getattr(kept, kind)["key"]
        placed = db.map("지도's")
        assert placed.regions["key"] == region_keys(placed.regions.values("polygon"), 2)


def test_amounts_that_the_first_format_had_as_0_become_unknown(first_format, empty_url, tmp_path):
    first_format.execute("UPDATE terrain_data.objects SET amount = NULL WHERE kind = 'geyser'")
    with np.load(FIRST / "snapshot.npz") as kept:
        told = json.loads(kept["facts"].tobytes())
        for thing in told["terrain"]["objects"]:
            thing["amount"] = None if thing["kind"] == "geyser" else thing["amount"]
        changed = {"facts": np.frombuffer(json.dumps(told).encode(), np.uint8)}
        np.savez(tmp_path / "m.npz", **dict(kept) | changed)
    with pipeline.connect(empty_url) as db:
        for m in (db.map("twin-valleys"), pipeline.load(tmp_path / "m.npz")):
            assert all(base.minerals > 0 for base in m.bases)
            assert [b.gas for b in m.bases] == [0 if b.is_mineral_only else None for b in m.bases]


def test_a_map_that_was_damaged_does_not_stop_the_upgrade(first_format, empty_url):
    first_format.execute(
        "DELETE FROM terrain_data.grids WHERE name = 'labels' "
        "AND map_id = (SELECT id FROM terrain_data.maps WHERE name = 'twin-valleys')"
    )
    with pipeline.connect(empty_url) as db:
        assert db.map("지도's").regions
        with pytest.raises(pipeline.TerrainError, match="is damaged"):
            db.map("twin-valleys")
        db.analyze(db.terrain("twin-valleys"), replace=True)
        assert db.map("twin-valleys").regions


def test_a_release_that_is_still_connected_stops_writing_after_an_upgrade(own):
    m = own.analyze(rooms(0), "m")
    own.store_field("m", "heat", m.clearance)
    own.sql("COMMENT ON SCHEMA terrain IS 'terrain-pipeline 99.0.0 0099 0'")
    for write in (
        lambda: own.analyze(rooms(1), "other"),
        lambda: own.store_field("m", "other", np.zeros(m.labels.shape)),
        lambda: own.delete_field("m", "heat"),
        lambda: own.delete("m"),
    ):
        with pytest.raises(pipeline.TerrainError, match="the database is newer"):
            write()
    assert own.maps() == ["m"]


@pytest.mark.parametrize(
    ("profile", "setting", "old"), [("broodwar", "min_radius", 8), ("indoor", "min_gap", 1)]
)
def test_a_map_stored_with_an_older_default_is_the_same_input(own, run, profile, setting, old):
    terrain = rooms(0).replace(profile=profile)
    own.analyze(terrain.replace(profile={"extends": profile, setting: old}), "m")
    with pytest.raises(pipeline.TerrainError, match="other settings"):
        own.analyze(terrain, "m")  # today that value is a choice
    own.sql("UPDATE terrain_data.maps SET version = '0.1.2'")
    assert getattr(own.analyze(terrain, "m").terrain.profile, setting) == old
    assert run("reanalyze", "m")[0] == 0
    assert own.analyze(terrain, "m").terrain.profile == terrain.profile


@pytest.mark.parametrize(
    ("kind", "name", "rest"),
    [
        ("TABLE", "terrain.metrics", "AS SELECT 7 AS n"),
        ("VIEW", "terrain.metrics", "AS SELECT 7 AS n"),
        ("FUNCTION", "terrain.region_at", "(m text, p geometry) RETURNS integer RETURN 7"),
    ],
)
def test_a_users_object_that_blocks_the_upgrade_is_named(first_format, empty_url, kind, name, rest):
    first_format.execute(f"CREATE {kind} {name} {rest}")
    with pytest.raises(pipeline.TerrainError, match=f"needs the name {name},"):
        pipeline.connect(empty_url)
    first_format.execute(f"ALTER {kind} {name} RENAME TO mine")
    with pipeline.connect(empty_url) as db:
        assert db.map("twin-valleys").regions
