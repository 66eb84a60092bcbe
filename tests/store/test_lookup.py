"""Look-ups in SQL agree with Python's, and are planned as joins."""

import json

import numpy as np
import pytest

import pipeline
from benchmarks.timing import scratch_database
from tests.grids import EXAMPLE
from tests.stored import rooms

PLACES = {
    "plain": {},
    "flipped": {"transform": (0.05, 0, 5e5, 0, -0.05, 4e6), "crs": "EPSG:32632"},
    "turned": {"transform": (0.6, -0.8, 7, 0.8, 0.6, -3)},
}
POINTS = "unnest(%(x)s::float8[], %(y)s::float8[]) WITH ORDINALITY p (x, y, n)"
IDS = ("region", "nearest_base", "nearest_chokepoint")


def ask(db, m, points, query):
    x, y = np.transpose(points).tolist()
    return db.table(f"{query} ORDER BY n", {"map": m.name, "x": x, "y": y})[1]


@pytest.fixture(scope="module", params=["example", *PLACES])
def m(request, analyze):
    if request.param == "example":
        return analyze(pipeline.read(EXAMPLE))
    return analyze(rooms(0).replace(**PLACES[request.param]))


def test_every_form_agrees_with_python(db, m):
    size = m.frame.columns, m.frame.rows
    cells = np.random.default_rng(0).uniform(1, np.subtract(size, 1), (300, 2))
    points = m.frame.to_map(np.concatenate([cells, cells.round()]))
    ids = m.region_at(points), m.nearest_base(points), m.nearest_chokepoint(points)
    islands = m.record().islands.take(m.frame.cells(points))
    expected = [tuple(n or None for n in row) for row in np.transpose([*ids, islands]).tolist()]
    for place in ("x, y", "ST_Point(x, y)", f"ST_Point(x, y, {m.frame.srid})"):
        joined = f"SELECT l.* FROM {POINTS}, terrain.lookup(%(map)s, {place}) l"
        assert ask(db, m, points, joined) == expected
        calls = [f"terrain.{name}(%(map)s, {place})" for name in ("region_at", *IDS[1:])]
        calls.append(f"nullif(terrain.value_at(%(map)s, 'islands', {place}), 0)")
        assert ask(db, m, points, f"SELECT {', '.join(calls)} FROM {POINTS}") == expected


def test_a_point_off_the_map_has_no_row(db, m):
    off = m.frame.to_map([(-0.1, 5), (5, -0.1), (m.frame.columns + 0.1, 5), (5, 1e12)]).tolist()
    off += [(np.nan, 5), (5, np.inf), (-np.inf, np.nan)]
    assert ask(db, m, off, f"SELECT * FROM {POINTS}, terrain.lookup(%(map)s, x, y)") == []
    found = ask(db, m, off, f"SELECT terrain.region_at(%(map)s, x, y) FROM {POINTS}")
    assert set(found) == {(None,)}
    assert db.sql("SELECT * FROM terrain.lookup(%s, NULL, 1)", [m.name]) == []


def test_a_point_in_another_coordinate_system_is_reprojected(db, analyze):
    m = analyze(rooms(0).replace(**PLACES["flipped"]))
    points = [region.center for region in m.regions]
    query = f"""
        SELECT l.region, terrain.region_at(%(map)s, g)
        FROM {POINTS}, ST_Transform(ST_Point(x, y, 32632), 4326) g, terrain.lookup(%(map)s, g) l"""
    assert ask(db, m, points, query) == [(region.id, region.id) for region in m.regions]


@pytest.mark.parametrize("place", PLACES)
def test_equally_near_obstacles_give_the_lowest_id(db, analyze, place):
    walkable = np.ones((48, 48), bool)
    for row in range(4, 48, 16):
        for column in range(4, 48, 16):
            walkable[row : row + 8, column : column + 8] = False
    m = analyze(walkable, **PLACES[place])
    points = m.frame.to_map([(x, y) for x in range(2, 48, 2) for y in range(2, 48, 2)])
    found = ask(db, m, points, f"SELECT terrain.nearest_obstacle(%(map)s, x, y) FROM {POINTS}")
    assert np.ravel(found).tolist() == m.nearest_obstacle(points).tolist()
    around = [
        m.nearest_obstacle(p).id for p in m.frame.to_map([(8, 8), (8, 24), (24, 8), (24, 24)])
    ]
    assert len(set(around)) == 4 and m.nearest_obstacle(m.frame.to_map((16, 16))).id == min(around)


def nodes(plan):
    yield plan
    for child in plan.get("Plans", ()):
        yield from nodes(child)


@pytest.fixture(scope="module")
def crowded(server):
    """A database with 300 maps' strips, and positions on three of those maps."""
    with scratch_database(server) as url, pipeline.connect(url) as db:
        walkable = np.tile(rooms(0).walkable, (20, 1))
        walkable[::40] = False
        db.analyze(pipeline.Terrain(walkable), "m")
        columns = "width, height, srid, transform, y_up, settings, fingerprint, digest, version"
        measures = "geom, center, openness, area, buildable_area, height, is_corridor, island"
        db.sql(f"""
            INSERT INTO terrain_data.maps (name, {columns})
            SELECT 'm' || n, {columns} FROM terrain_data.maps, generate_series(1, 300) n;
            INSERT INTO terrain_data.strips
            SELECT m.id, s.id, starts, id_size, ids FROM terrain_data.maps m, terrain_data.strips s
            WHERE m.id <> s.map_id;
            INSERT INTO terrain_data.regions (map_id, map, id, {measures})
            SELECT m.id, m.name, r.id, {measures}
            FROM (SELECT id, name FROM terrain_data.maps) m, terrain_data.regions r
            WHERE m.id <> r.map_id AND r.id <= 25;
            CREATE TABLE positions AS
            SELECT 'm' || 1 + n % 3 AS map, n * 0.0079::float8 AS x, n % 800 + 0.5::float8 AS y
            FROM generate_series(1, 20000) n;
            ANALYZE terrain_data.maps, terrain_data.strips, terrain_data.regions""")
        yield db


@pytest.mark.parametrize("place", ["x, y", "ST_Point(x, y)"])
@pytest.mark.parametrize("first", ["SELECT", "ANALYZE positions"])
def test_lookup_is_inlined_and_reads_each_strip_once(crowded, first, place):
    crowded.sql(first)
    [[plan]] = crowded.table(f"""
        EXPLAIN (ANALYZE, VERBOSE, FORMAT JSON)
        SELECT map, region, count(*) FROM positions, terrain.lookup(map, {place}) GROUP BY 1, 2""")[
        1
    ]
    steps = list(nodes(plan[0]["Plan"]))
    assert not [step for step in steps if step["Node Type"] == "Function Scan"]
    assert not [name for name in ("cell_number", "run_id") if name in json.dumps(plan)]
    [strips] = [step for step in steps if step.get("Relation Name") == "strips"]
    assert strips["Actual Rows"] * strips["Actual Loops"] <= 3 * 63


def test_points_are_looked_up_before_they_meet_the_regions(crowded):
    crowded.sql("ANALYZE positions")
    [[plan]] = crowded.table("""
        EXPLAIN (ANALYZE, FORMAT JSON)
        SELECT r.key, count(*) FROM positions p, terrain.lookup(p.map, x, y) l, terrain.regions r
        WHERE r.map = p.map AND r.id = l.region GROUP BY 1""")[1]
    assert max(s["Actual Rows"] * s["Actual Loops"] for s in nodes(plan[0]["Plan"])) <= 20000
