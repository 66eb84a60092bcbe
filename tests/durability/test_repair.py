"""`terrain db upgrade` and `restore` after something of ours was dropped."""

import pytest

from pipeline.store import schema
from tests.stored import contents, rooms


def dropped(db):
    with db.server.session() as connection:
        return schema.dropped(connection)


@pytest.mark.parametrize(
    ("drop", "broken"),
    [
        ("VIEW terrain.bases CASCADE", "SELECT * FROM terrain.bases"),
        ("FUNCTION terrain_data.id_at CASCADE", "SELECT terrain.region_at('m', 1, 1)"),
        ("TRIGGER delete_rows ON terrain_data.maps; DROP INDEX terrain_data.walls_geom", None),
        ("TABLE terrain_data.alembic_version", None),
    ],
)
def test_upgrade_makes_it_again_and_keeps_the_maps(own, run, drop, broken):
    own.analyze(rooms(0), "m")
    before = contents(own.server.url())
    assert not dropped(own)
    own.sql(f"DROP {drop}")
    if broken:
        assert "run `terrain db upgrade`" in run("sql", broken)[2]
    status, _, err = run("db", "upgrade")
    assert status == 0 and "Made again: terrain" in err and not dropped(own)
    assert contents(own.server.url()) == before and run("sql", broken or "SELECT 1")[0] == 0
    assert run("db", "upgrade")[2] == "The database is up to date.\n"


@pytest.mark.parametrize(
    "drop", ["SCHEMA terrain_data", "TABLE terrain_data.maps", "TABLE terrain_data.regions"]
)
def test_a_backup_restores_after_tables_are_dropped(own, run, tmp_path, drop):
    own.store_field("m", "labels", own.analyze(rooms(0), "m").labels)
    before = contents(own.server.url())
    assert run("db", "backup", tmp_path / "b.zip")[0] == 0
    own.sql(f"DROP {drop} CASCADE")
    assert "run `terrain db upgrade`" in run("show", "m")[2]
    assert run("db", "restore", tmp_path / "b.zip")[0] == 0
    assert contents(own.server.url()) == before and run("show", "m")[0] == 0


def test_tables_that_are_made_again_are_as_the_migrations_make_them(own, run):
    layout = """
        SELECT relname, reloptions, attname, atttypid, attnotnull, attstorage, attcompression
        FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
        WHERE relnamespace = 'terrain_data'::regnamespace ORDER BY relname, attname
    """
    before = own.sql(layout)
    names = {row["relname"] for row in before if row["attname"] == "tableoid"} - {"maps_id_seq"}
    own.sql(f"DROP TABLE {', '.join(f'terrain_data.{name}' for name in names - {'grids'})} CASCADE")
    assert run("db", "upgrade")[0] == 0
    assert own.sql(layout) == before
    own.sql("DROP TABLE terrain_data.grids CASCADE")
    assert run("db", "upgrade")[0] == 0
    assert own.sql(layout) == before


def test_truncating_the_maps_deletes_all_their_rows(own):
    own.store_field("m", "labels", own.analyze(rooms(0), "m").labels)
    own.sql("TRUNCATE terrain_data.maps RESTART IDENTITY")
    assert own.analyze(rooms(1), "m").regions == own.map("m").regions
    assert own.sql("SELECT field FROM terrain.fields") == []


def test_a_map_is_not_renamed_by_hand(own, run):
    own.analyze(rooms(0), "m")
    assert "cannot be renamed" in run("sql", "UPDATE terrain_data.maps SET name = 'n'")[2]
    assert own.maps() == ["m"]
