"""Users' own tables, views and so on in backups."""

import psycopg
import pytest

import pipeline
from pipeline.errors import TerrainError
from pipeline.store import embedded, pg_dump
from tests.stored import contents, rooms

EXTRAS = r"""
    CREATE EXTENSION citext;
    CREATE SCHEMA "My %s {0}";
    CREATE TYPE mood AS ENUM ('good', 'bad');
    CREATE TABLE notes (
        id serial PRIMARY KEY, n int GENERATED ALWAYS AS IDENTITY, mood mood, "Li%ne" citext,
        map text REFERENCES terrain_data.maps (name) ON DELETE CASCADE, spot geometry(Point),
        twice int GENERATED ALWAYS AS (2 * id) STORED
    );
    COMMENT ON COLUMN notes.mood IS 'How it went';
    CREATE INDEX ON notes USING gist (spot);
    CREATE TABLE "My %s {0}"."a log" (note int REFERENCES notes ON DELETE CASCADE, detail json);
    CREATE FUNCTION logged() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN NEW.detail := '{"new": 1}'; RETURN NEW; END $$;
    CREATE TABLE terrain_data.games (day int PRIMARY KEY) PARTITION BY RANGE (day);
    CREATE TABLE terrain.early PARTITION OF terrain_data.games DEFAULT;
    INSERT INTO terrain_data.games VALUES (1), (2);
    INSERT INTO notes (mood, "Li%ne", map, spot)
    VALUES ('good', E'지도\n\\.\t', 'a', 'POINT(1 2)'), ('bad', NULL, 'a', NULL);
    INSERT INTO "My %s {0}"."a log" VALUES (1, '[]'), (1, '[]');
    CREATE TRIGGER logged BEFORE UPDATE ON "My %s {0}"."a log"
        FOR EACH ROW EXECUTE FUNCTION logged();
    CREATE VIEW terrain.noted AS
        SELECT n.id, r.id AS region FROM notes n JOIN terrain.regions r ON r.geom && n.spot;
    CREATE VIEW moods AS SELECT id, mood FROM notes GROUP BY id;
    CREATE MATERIALIZED VIEW z AS SELECT terrain.region_at(map, 1, 1) FROM notes;
    CREATE MATERIALIZED VIEW y AS TABLE z
"""
RELATIONS = ["notes", '"My %s {0}"."a log"', "terrain_data.games", "terrain.noted", "moods", "y"]


def rows(db):
    return {name: db.sql(f"SELECT t::text FROM {name} t ORDER BY 1") for name in RELATIONS}


def definitions(db):
    return db.sql(
        "SELECT conname FROM pg_constraint WHERE contype IN ('p', 'f') UNION ALL "
        "SELECT indexname FROM pg_indexes UNION ALL SELECT tgname FROM pg_trigger "
        "WHERE NOT tgisinternal UNION ALL SELECT col_description('notes'::regclass, 3) ORDER BY 1"
    )


@pytest.fixture
def saved(own, run, tmp_path):
    own.analyze(rooms(0), "a")
    own.sql(EXTRAS)
    status, _, err = run("db", "backup", tmp_path / "saved.zip")
    assert status == 0 and "Not in the backup" not in err, err
    return tmp_path / "saved.zip"


def test_they_come_back_once_even_where_postgis_is_elsewhere(
    saved, own, empty_url, run, monkeypatch
):
    with psycopg.connect(empty_url) as connection:
        connection.execute("CREATE SCHEMA gis; CREATE EXTENSION postgis SCHEMA gis")
    monkeypatch.setenv("TERRAIN_DATABASE_URL", empty_url)
    for options in ([], [], ["--replace"]):
        status, _, err = run("db", "restore", saved, *options)
        assert status == 0, err
        with pipeline.connect() as db:
            assert rows(db) == rows(own) and definitions(db) == definitions(own)
    with pipeline.connect() as db:
        assert db.sql("INSERT INTO notes DEFAULT VALUES RETURNING id, n") == [{"id": 3, "n": 3}]


def test_a_table_that_is_there_gains_rows_and_loses_none(saved, own, run):
    before = rows(own)
    own.delete("a")
    assert run("db", "restore", saved)[0] == 0 and rows(own) == before
    own.sql("UPDATE notes SET mood = 'bad'; INSERT INTO notes (mood) VALUES ('bad')")
    own.sql("CREATE OR REPLACE VIEW moods AS SELECT id, mood FROM notes WHERE id <> 2")
    assert run("db", "restore", saved)[0] == 0
    assert own.table("TABLE moods ORDER BY 1")[1] == [(1, "bad"), (3, "bad")]
    assert run("db", "restore", saved, "--replace")[0] == 0
    assert own.table("TABLE moods ORDER BY 1")[1] == [(1, "good"), (2, "bad"), (3, "bad")]
    assert own.sql("INSERT INTO notes DEFAULT VALUES RETURNING id") == [{"id": 4}]


def test_keys_and_views_come_back_after_our_schema_is_dropped(saved, own, run):
    before = rows(own), definitions(own)
    own.analyze(rooms(1), "newer")
    own.sql("INSERT INTO notes (map) VALUES ('newer'); DROP SCHEMA terrain_data CASCADE")
    status, _, err = run("db", "restore", saved)
    assert status == 0, err
    assert own.sql("DELETE FROM notes WHERE id = 3 RETURNING map") == [{"map": "newer"}]
    own.sql("REFRESH MATERIALIZED VIEW z; REFRESH MATERIALIZED VIEW y")
    assert (rows(own), definitions(own)) == before


def test_a_clash_restores_nothing(saved, new_db, run):
    target = new_db()
    target.sql("CREATE TABLE notes (other text)")
    status, _, err = run("db", "restore", saved)
    assert status == 1 and "nothing was restored" in err and "--maps-only" in err
    assert contents(target.server.url()) == {}
    assert run("db", "restore", saved, "--maps-only")[0] == 0
    assert target.maps() == ["a"] and target.sql("SELECT to_regtype('mood') t") == [{"t": None}]


def test_without_pg_dump_they_are_not_left_out_unasked(own, run, tmp_path, monkeypatch):
    def absent(name):
        raise TerrainError("not on this system")

    monkeypatch.setattr(pg_dump.shutil, "which", lambda name: None)
    monkeypatch.setattr(embedded, "program", absent)
    assert run("db", "backup", tmp_path / "a.zip")[0] == 0
    own.sql("CREATE TABLE notes (line text)")
    status, _, err = run("db", "backup", tmp_path / "b.zip")
    assert status == 1 and "public.notes" in err and not (tmp_path / "b.zip").exists()
    assert run("db", "backup", tmp_path / "b.zip", "--maps-only")[0] == 0


def test_a_users_coordinate_system_comes_back(own, run, tmp_path):
    mars = "+proj=longlat +R=3396190"
    own.sql("INSERT INTO spatial_ref_sys (srid, proj4text) VALUES (990001, %s)", [mars])
    own.sql("CREATE TABLE landers AS SELECT 'SRID=990001;POINT(1 2)'::geography(Point, 990001) g")
    assert run("db", "backup", saved := tmp_path / "b.zip")[0] == 0
    own.sql("DROP TABLE landers; DELETE FROM spatial_ref_sys WHERE srid = 990001")
    assert run("db", "restore", saved)[0] == run("db", "restore", saved)[0] == 0
    used = "SELECT proj4text FROM landers JOIN spatial_ref_sys ON srid = ST_SRID(g)"
    assert own.sql(used) == [{"proj4text": mars}]
    own.sql("UPDATE spatial_ref_sys SET proj4text = '+proj=longlat +R=1' WHERE srid = 990001")
    assert "SRID 990001 differs" in run("db", "restore", saved)[2]
    assert run("db", "restore", saved, "--replace")[0] == 0
    assert own.sql(used) == [{"proj4text": mars}]
