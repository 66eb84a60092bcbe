"""Look-ups, estimates and routes: right in Python, and the same in SQL."""

import numpy as np
import pytest
import shapely

import pipeline
from benchmarks.grounds import joined_rooms
from pipeline.map.nearest import ObstacleFinder
from pipeline.model.frame import Frame
from pipeline.navigation.hpa import gates, hubs
from tests.grids import EXAMPLE, random_terrain

LOOKUPS = ("region_at", "nearest_base", "nearest_chokepoint")


@pytest.fixture(scope="module", params=["example", "turned", "hubs", "no cache", 1, 7, 9])
def m(request, analyze, db):
    terrain = pipeline.read(EXAMPLE)
    if request.param == "turned":
        terrain = terrain.replace(objects=(), transform=(1.6, 1.2, -500, 1.2, -1.6, 70))
    elif isinstance(request.param, int):
        terrain = random_terrain(request.param)
    with pytest.MonkeyPatch.context() as patch:
        if request.param in ("hubs", "no cache"):
            patch.setattr(gates, "MOST_CACHED", 0)
            patch.setattr(hubs, *(("CORE", 8) if request.param == "hubs" else ("MOST_HUBS", 0)))
        return db.map(analyze(terrain).name)


def points(m, count, seed=0):
    size = (m.frame.columns, m.frame.rows)
    return m.frame.to_map(np.random.default_rng(seed).random((count, 2)) * size)


def in_sql(db, m, function, rows):
    names = [f"p[n][{column + 1}]" for column in range(rows.shape[1])]
    call = f"terrain.{function}(%s, {', '.join(names)})"
    given = "(SELECT %s::float8[]) _ (p), generate_subscripts(p, 1) n"
    found = db.table(f"SELECT {call} FROM {given} ORDER BY n", [m.name, rows.tolist()])[1]
    return [value for (value,) in found]


@pytest.mark.parametrize("function", LOOKUPS)
def test_one_point_an_array_and_sql_agree(db, m, function):
    places, look_up = points(m, 150), getattr(m, function)
    singly = [found and found.id for found in map(look_up, places)]
    assert singly == [n or None for n in look_up(places)] == in_sql(db, m, function, places)


def test_the_nearest_obstacle_is_the_nearest(db, m):
    places = points(m, 150)
    distance = shapely.distance(shapely.points(places)[:, None], [o.polygon for o in m.obstacles])
    singly = [m.nearest_obstacle(point).id for point in places]
    for ids in (singly, m.nearest_obstacle(places), in_sql(db, m, "nearest_obstacle", places)):
        assert np.allclose(distance[np.arange(150), np.subtract(ids, 1)], distance.min(axis=1))


@pytest.mark.parametrize("most_blocks", [512**2, 40**2, 9**2])
def test_an_array_of_points_has_the_nearest_obstacles_of_each(m, monkeypatch, most_blocks):
    monkeypatch.setattr("pipeline.map.nearest.MOST_BLOCKS", most_blocks)
    fresh, places = m.without([]), points(m, 5000)
    expected = [m.nearest_obstacle(p).id for p in places]
    assert fresh.nearest_obstacle(places[:5]).tolist() == expected[:5]
    assert fresh.nearest_obstacle(np.tile(places, (8, 1))).tolist() == expected * 8


def test_a_block_that_overhangs_the_map_finds_an_obstacle_at_the_far_corner():
    finder = ObstacleFinder([shapely.box(0, 0, 9, 9)], Frame(4100, 4100))
    assert finder.each([(4099, 4099), (20, 20)]).tolist() == [1, 1]


def test_estimates_and_routes_are_the_same_in_sql(db, m):
    a, b = points(m, 40, 1), points(m, 40, 2)
    pairs = np.hstack([a, b])
    assert np.allclose(in_sql(db, m, "ground_distance", pairs), m.estimate_distance(a, b))
    assert in_sql(db, m, "connected", pairs) == m.connected(a, b).tolist()
    routes = [route and [c.id for c in route] for route in map(m.route, a, b, strict=False)]
    assert in_sql(db, m, "route", pairs) == routes


def test_the_search_gives_what_the_cache_does_and_the_same_routes_in_sql(analyze, db, monkeypatch):
    ground = np.random.default_rng(0).random((40, 48)) > 0.3
    terrain = pipeline.Terrain(ground.repeat(5, 0).repeat(5, 1))
    cached = analyze(terrain)
    monkeypatch.setattr(gates, "MOST_CACHED", 0)
    monkeypatch.setattr(hubs, "MOST_HUBS", 0)
    m = db.analyze(terrain, "searched", replace=True)
    assert len(cached.record().gates.cache) > 200 and not len(m.record().gates.cache)
    a, b = points(m, 60, 1), points(m, 60, 2)
    for goals in (b, b[0], b[:20].repeat(3, axis=0)):
        assert np.array_equal(m.estimate_distance(a, goals), cached.estimate_distance(a, goals))
    # Few ways differ from their way back, so it takes many to tell that none is turned round.
    many = points(m, 500, 3)
    for one in many:
        assert np.array_equal(m.estimate_distance(one, many), cached.estimate_distance(one, many))
    pairs = np.hstack([a, b])
    assert np.allclose(in_sql(db, m, "ground_distance", pairs), m.estimate_distance(a, b))
    routes = [route and [c.id for c in route] for route in map(m.route, a, b, strict=False)]
    assert in_sql(db, m, "route", pairs) == routes
    db.delete(m.name)


def test_the_estimate_is_close_and_infinite_just_when_there_is_no_way(m):
    a, b = points(m, 400, 1), points(m, 400, 2)
    exact, estimate = m.distance(a, b), m.estimate_distance(a, b)
    assert np.array_equal(np.isinf(exact), np.isinf(estimate))
    far = np.isfinite(exact) & (exact > 0)
    assert np.abs(estimate[far] / exact[far] - 1).mean() < 0.05
    assert estimate[:9].tolist() == list(map(m.estimate_distance, a[:9], b[:9], strict=False))


@pytest.mark.parametrize(("room", "side"), [(2, 100), (3, 100), (4, 200)])
def test_the_estimate_sees_the_thin_walls_of_a_maze(analyze, db, room, side):
    m = analyze(joined_rooms(side, room, door=room - 1, loops=0))
    a, b = points(m, 100, 1), points(m, 100, 2)
    exact, estimate = m.distance(a, b), m.estimate_distance(a, b)
    assert np.abs(estimate / exact - 1).mean() < 0.04
    pairs = np.hstack([a, b])[:10]
    assert np.allclose(in_sql(db, m, "ground_distance", pairs), estimate[:10])
    assert in_sql(db, m, "route", pairs) == [[c.id for c in m.route(p[:2], p[2:])] for p in pairs]


@pytest.mark.parametrize("is_turned", [False, True])
def test_the_estimate_sees_walls_along_one_axis(analyze, is_turned):
    winding, hall = np.ones((2, 160, 160), bool)
    winding[1::2], winding[1::4, -1], winding[3::4, 0] = False, True, True
    hall[3, :100] = False
    maze, lone = (analyze(ground.T if is_turned else ground) for ground in (winding, hall))
    a, b = points(maze, 100, 1), points(maze, 100, 2)
    assert np.median(maze.estimate_distance(a, b) / maze.distance(a, b)) == pytest.approx(1, 0.03)
    assert lone.estimate_distance((95, 111), (96, 111)) == 1


def test_a_route_leads_from_region_to_region(analyze):
    m = analyze(pipeline.read(EXAMPLE))
    for one in m.regions:
        for other in m.regions:
            here = one.id
            for chokepoint in m.route(one.center, other.center):
                assert here in chokepoint.regions
                here = sum(chokepoint.regions) - here
            assert here == other.id


def test_a_table_that_is_filled_in_parts_is_whole(m, monkeypatch):
    monkeypatch.setattr("pipeline.navigation.hpa.router.ROWS", 4)
    places = points(m, 11)
    table = m.router.between_all(places)
    assert np.array_equal(table, table.T)
    for goal in range(1, 11):
        assert np.array_equal(table[:goal, goal], m.estimate_distance(places[:goal], places[goal]))


def test_the_tables_of_distances_are_the_same_in_sql(analyze, db):
    m = analyze(pipeline.read(EXAMPLE))
    for a, b, ground, air in db.table(
        "SELECT base_a, base_b, ground, air FROM terrain.base_distances WHERE map = %s", [m.name]
    )[1]:
        assert ground == pytest.approx(m.base_distances[a - 1, b - 1])
        assert air == pytest.approx(m.base_air_distances[a - 1, b - 1])
        exact = m.distance(m.bases[a - 1].position, m.bases[b - 1].position)
        assert ground == pytest.approx(exact, abs=0.02)
    query = "SELECT ground FROM terrain.chokepoint_distances WHERE map = %s AND chokepoint_a = 1"
    found = [row["ground"] for row in db.sql(query + " ORDER BY chokepoint_b", [m.name])]
    assert found == pytest.approx(m.chokepoint_distances[0, 1:].tolist(), rel=0.03)


@pytest.mark.parametrize(
    "point", [(-1e9, 3), (float("nan"), 3), (3, float("inf")), "ab", None, (1,)]
)
def test_a_bad_point_is_an_error(analyze, point):
    m = analyze(np.ones((8, 8)))
    calls = [getattr(m, name) for name in (*LOOKUPS, "nearest_obstacle")]
    calls += [lambda p: m.estimate_distance((1, 1), p), lambda p: m.route(p, (1, 1))]
    for call in calls:
        for given in (point, [(1, 1), point]):
            with pytest.raises(pipeline.TerrainError):
                call(given)


def test_sql_gives_null_off_the_map_and_names_a_missing_one(analyze, db):
    m = analyze(np.eye(8) == 0)
    off = np.array([[-1, 3], [np.nan, 3], [3, 8], [np.inf, 0]])
    for function in (*LOOKUPS, "nearest_obstacle"):
        assert in_sql(db, m, function, off) == [None] * 4
    for function in ("ground_distance", "route", "connected"):
        assert in_sql(db, m, function, np.hstack([off, np.ones((4, 2))])) == [None] * 4
    with pytest.raises(pipeline.TerrainError, match="no map is named 'absent'"):
        db.sql("SELECT terrain.region_at('absent', 1, 1)")
