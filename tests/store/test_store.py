import dataclasses
import json

import numpy as np
import pytest
from sqlalchemy import func, select

import pipeline
from pipeline.store import tables
from pipeline.store.files import folder
from tests.grids import EXAMPLE, box, two_rooms

PARTS = ("objects", "obstacles", "regions", "chokepoints", "bases", "unserved", "roles", "areas")


def same_gates(one, other):
    parts = ([g.grid, *g.network, g.cache] for g in (one.record().gates, other.record().gates))
    return all(map(np.array_equal, *parts, strict=True))


def row_counts(db):
    with db.engine.connect() as connection:
        return {
            name: connection.scalar(select(func.count()).select_from(table))
            for name, table in tables.metadata.tables.items()
        }


def test_a_stored_map_comes_back_whole_and_outlives_its_connection(url):
    terrain = pipeline.read(EXAMPLE)
    odd = box("destructible", 60, 60, 2, 2, name="'; DROP--%s", cells=[[60, 60], [61, 61]])
    height = terrain.height + np.float32(0.5)
    terrain = terrain.replace(objects=[*terrain.objects, odd], height=height, crs="EPSG:32632")
    with pipeline.connect(url) as db:
        m = db.analyze(terrain, "whole")
        again = db.map("whole")
    assert again.terrain.digest == terrain.digest
    for part in PARTS:
        assert getattr(again, part) == getattr(m, part)
    for part in ("labels", "closest_base", "closest_chokepoint", "clearance", "base_distances"):
        assert np.array_equal(getattr(again, part), getattr(m, part))
    assert same_gates(again, m)


def test_the_same_input_again_does_nothing_and_other_input_needs_replace(db):
    def stamp():
        return db.sql("SELECT fid, analyzed_at FROM terrain.maps WHERE map = 'twice'")

    terrain = pipeline.Terrain(two_rooms())
    first, before = db.analyze(terrain, "twice"), stamp()
    assert db.analyze(pipeline.Terrain(two_rooms()), "twice").regions == first.regions
    stricter = terrain.replace(profile=dataclasses.replace(terrain.profile, neck_ratio=0.1))
    for other in (pipeline.Terrain(two_rooms(width=6)), stricter):
        with pytest.raises(pipeline.TerrainError, match="--replace"):
            db.analyze(other, "twice")
    assert stamp() == before
    db.analyze(stricter, "twice", replace=True)
    assert len(db.map("twice").regions) == 1


def test_rows_that_are_sent_in_batches_are_all_stored(db, monkeypatch):
    monkeypatch.setattr("pipeline.store.layout.MOST_ROWS", 3)
    m = db.analyze(pipeline.read(EXAMPLE), "in batches")
    loaded = db.map(m.name)
    db.delete(m.name)
    assert all(getattr(loaded, part) == getattr(m, part) for part in PARTS)
    assert same_gates(loaded, m)


@pytest.mark.parametrize("stage", ["simplify", "split", "clearance", "send", "complete_map"])
def test_a_failure_at_any_stage_leaves_the_old_map(db, analyze, stage):
    def fail(ended):
        if ended == stage:
            raise MemoryError

    old = analyze(two_rooms())
    before = row_counts(db)
    with pytest.raises(MemoryError):
        db.analyze(pipeline.read(EXAMPLE), old.name, replace=True, on_stage=fail)
    assert row_counts(db) == before and db.map(old.name).regions == old.regions


def test_deleting_a_map_leaves_no_row(db, analyze):
    before = row_counts(db)
    stray = [box("mineral", 2 * n, 0, 2, 1) for n in range(4)]
    terrain = pipeline.read(EXAMPLE)
    m = analyze(terrain.replace(objects=[*terrain.objects, *stray]))
    db.store_field(m.name, "threat", m.clearance)
    assert all(count > before[name] for name, count in row_counts(db).items())
    assert m.name in db.maps()
    db.delete(m.name)
    assert row_counts(db) == before
    for call in (db.map, db.delete, db.balance):
        with pytest.raises(pipeline.TerrainError, match="no map is named"):
            call(m.name)


def test_a_field_is_summed_by_region_and_outlives_a_new_analysis(db, analyze):
    m = analyze(pipeline.read(EXAMPLE))
    field = np.random.default_rng(0).normal(size=m.labels.shape)
    db.store_field(m.name, "threat", field * 2)
    db.store_field(m.name, "threat", field)
    db.analyze(db.terrain(m.name), m.name, replace=True)
    query = "SELECT sum FROM terrain.field_by_region WHERE map = %s ORDER BY region"
    sums = [row["sum"] for row in db.sql(query, [m.name])]
    assert np.allclose(sums, np.bincount(m.labels.ravel(), field.ravel())[1:])
    with pytest.raises(pipeline.TerrainError, match="shape"):
        db.store_field(m.name, "threat", field[1:])


def test_grids_are_rasters_in_the_maps_own_coordinates(db, analyze):
    grid = np.random.default_rng(0).random((130, 260)) < 0.9
    m = analyze(grid, transform=(2, 0, 100, 0, -2, 900))
    x, y = m.frame.centres(np.flatnonzero(~grid)[-1]).tolist()
    query = """
        SELECT count(*) AS tiles, sum(ST_ValueCount(rast, 1, 1.0)) AS walkable,
            max(ST_Value(rast, ST_Point(%s, %s))) FILTER (WHERE rast && ST_Point(%s, %s)) AS there
        FROM terrain.grids WHERE map = %s AND grid = 'walkable'"""
    assert db.sql(query, [x, y, x, y, m.name]) == [{"tiles": 6, "walkable": grid.sum(), "there": 0}]


def test_nearest_object_queries_walk_the_spatial_index(db, analyze):
    m = analyze(pipeline.read(EXAMPLE))
    with db.server.session() as connection, connection.transaction():
        scans = "SELECT pg_stat_get_xact_numscans(%s::regclass)"

        def count():
            names = ("terrain_data.walls_geom", "terrain_data.walls")
            return np.array([connection.execute(scans, [name]).fetchone()[0] for name in names])

        before = count()
        connection.execute(
            "SELECT terrain.nearest_obstacle(%s, n, n) FROM generate_series(1, 20) n", [m.name]
        )
        assert (count() - before).tolist() == [40, 0]

        connection.execute("SET LOCAL enable_seqscan = off")
        plan = connection.execute(
            """EXPLAIN (FORMAT JSON) SELECT id FROM terrain_data.regions
            WHERE map_id = 1 ORDER BY geom <-> ST_Point(1, 1) LIMIT 1"""
        )
        assert '"Index Name": "regions_geom"' in json.dumps(plan.fetchone())


def test_a_spatial_join_works_among_maps_with_different_coordinate_systems(db, analyze):
    maps = [analyze(two_rooms(), crs=crs) for crs in (None, "EPSG:32632", "EPSG:3857")]
    query = """SELECT r.map, count(*) FROM terrain.regions r JOIN terrain.chokepoints c
        ON ST_Intersects(r.geom, c.geom) AND c.map = r.map GROUP BY r.map"""
    assert {(m.name, 2) for m in maps} <= set(db.table(query)[1])


EXAMPLES = sorted((folder("sql") / "examples").glob("*.sql"))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_each_example_query_finds_rows(db, path):
    db.analyze(pipeline.read(EXAMPLE))
    assert len(EXAMPLES) >= 10 and db.sql(path.read_text())


def test_sql_that_leaves_a_transaction_open_is_refused(db):
    with pytest.raises(pipeline.TerrainError, match="did not end it"):
        db.sql("BEGIN; CREATE TABLE public.left_open ()")
    assert db.sql("SELECT to_regclass('public.left_open') AS found") == [{"found": None}]


@pytest.mark.parametrize(
    "statement",
    ["COPY (SELECT 1) TO STDOUT", "BEGIN; CREATE TEMP TABLE t (n int); COPY t FROM STDIN"],
)
def test_copy_through_the_client_is_refused_and_the_database_stays_usable(db, statement):
    with pytest.raises(pipeline.TerrainError, match="--format csv"):
        db.sql(statement)
    assert db.sql("SELECT 1 AS n") == [{"n": 1}]


@pytest.mark.parametrize(
    "geometry",
    [
        "'CIRCULARSTRING(0 0, 1 1, 2 0)'::geometry",
        "'GEOMETRYCOLLECTION(CIRCULARSTRING(0 0, 1 1, 2 0))'::geometry",
        "'TRIANGLE((0 0, 1 1, 2 0, 0 0))'::geometry",
        "ST_MakeLine(ARRAY[ST_Point(1, 1)])",
    ],
)
def test_geometry_that_shapely_lacks_is_printed_or_refused_in_one_line(terrain, geometry):
    status, output, errors = terrain("sql", f"SELECT {geometry}")
    assert "ST_AsText" in errors and errors.count("\n") == 1 if status else "(0 0" in output
    assert terrain("sql", f"SELECT ST_AsText({geometry})")[0] == 0


@pytest.mark.parametrize(("crs", "message"), [("EPSG:99999", "no known"), ("EPSG:6318", "degrees")])
def test_a_crs_that_is_unknown_or_not_flat_is_not_stored(db, crs, message):
    with pytest.raises(pipeline.TerrainError, match=message):
        db.analyze(pipeline.Terrain(np.ones((9, 9)), crs=crs), "flat")
    assert "flat" not in db.maps()
