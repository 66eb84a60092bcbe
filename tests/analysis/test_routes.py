"""Estimates on hard ground, hubs, ends inside objects, and units with a size."""

import numpy as np
import pytest
import shapely
from scipy.sparse import csgraph

import pipeline
from benchmarks import grounds
from pipeline.model.objects import MapObject
from pipeline.navigation.hpa import gates, hubs
from pipeline.navigation.hpa.router import Router
from pipeline.navigation.navigator import Navigator
from tests.analysis.test_lookups import in_sql, points
from tests.grids import EXAMPLE

WEST, EAST = (10.5, 8.5), (50.5, 8.5)


def lone_walls(side):
    ground = np.ones((side, side), bool)
    ground[side // 3, : side // 2] = ground[side // 2 :, side // 2] = False
    return pipeline.Terrain(ground)


def open_field(side):
    """One region with no gates."""
    ground = np.ones((side, side), bool)
    ground[90:94, 80:110] = False
    return pipeline.Terrain(ground)


def spiral(side):
    """One corridor, whose walls are too thick to hide in a block."""
    ground, row, column = np.zeros((side, side), bool), 0, 0
    for turn, length in enumerate([side - 8, *np.arange(side - 8, 0, -16).repeat(2)]):
        down, across = [(0, 1), (1, 0), (0, -1), (-1, 0)][turn % 4]
        for _ in range(length):
            ground[row : row + 8, column : column + 8] = True
            row, column = row + down, column + across
    return pipeline.Terrain(ground)


def horseshoe(side):
    """One region, with its only door at the bend."""
    ground = np.ones((side, side), bool)
    ground[: side * 2 // 3, side // 6 : -side // 6] = ground[-side // 6, 4:] = False
    ground[-side // 6, :4], ground[-side // 6, side // 2 - 2 : side // 2 + 2] = False, True
    return pipeline.Terrain(ground)


def pairs(m, count, within):
    """Return random starts on the ground, and goals at most so many cells from them each way."""
    random, ground = np.random.default_rng(within), m.state.passable
    starts = np.argwhere(ground)[random.integers(ground.sum(), size=count)]
    goals = (starts + random.integers(-within, within + 1, starts.shape)) % ground.shape
    kept = ground[*goals.T] & (starts != goals).any(axis=1)
    return (m.frame.to_map(cells[kept, ::-1] + 0.5) for cells in (starts, goals))


def assert_same_in_sql(db, m, a, b, radius=0):
    given = np.column_stack([a, b, np.full(len(a), radius)])
    assert in_sql(db, m, "connected", given) == m.connected(a, b, radius).tolist()
    assert np.allclose(in_sql(db, m, "ground_distance", given), m.estimate_distance(a, b, radius))
    routes = (m.route(*ends, radius) for ends in zip(a, b, strict=True))
    assert in_sql(db, m, "route", given) == [route and [c.id for c in route] for route in routes]


@pytest.mark.parametrize("kind", [*grounds.KINDS, lone_walls, open_field, spiral, horseshoe])
def test_at_most_one_estimate_in_a_thousand_is_out_by_a_quarter(analyze, db, kind):
    m = analyze(kind(192))
    for within in (3, 12, 48, 192):
        a, b = pairs(m, 4000, within)
        exact, estimate = m.distance(a, b), m.estimate_distance(a, b)
        has_way = np.isfinite(exact)
        assert np.array_equal(has_way, np.isfinite(estimate))
        assert (np.abs(estimate[has_way] / exact[has_way] - 1) > 0.25).mean() <= 0.001
        assert np.allclose(in_sql(db, m, "ground_distance", np.hstack([a, b])[:12]), estimate[:12])


def test_a_long_way_is_seen_in_a_region_that_has_no_chokepoint():
    ground = spiral(192).walkable.copy()
    built = gates.build_gates(
        ground.view(np.uint8), ground, np.empty((0, 2, 2)), np.empty((0, 2), int)
    )
    terrain = pipeline.Terrain(ground)
    ends = (1.5, 1.5), (97.5, 97.5)
    exact = Navigator(terrain, ground).distance(*ends)
    assert exact > 1500
    assert Router(terrain, ground, built).estimate(*ends) == pytest.approx(exact, rel=0.1)


def test_hubs_hold_the_shortest_ways_between_gates(analyze, db, monkeypatch):
    monkeypatch.setattr(gates, "MOST_CACHED", 0)
    monkeypatch.setattr(hubs, "CORE", 24)
    m = db.map(analyze(grounds.city(240)).name)
    _, network, cache, own = m.record().gates
    count = len(network.gates)
    spans, links = hubs._graph(network)
    lengths = np.zeros((count, count))
    for gate, (first, end, _) in enumerate(spans[:-1]):
        lengths[gate, links["other"][first:end]] = links["length"][first:end]
    between = np.where(np.eye(count), 0, np.inf)
    between[:24, :24] = np.where(cache < hubs.NO_WAY, cache, np.inf)
    reach = np.full((count, count), np.inf)
    reach[np.arange(count).repeat(own.lengths), own.values[:, 0]] = own.values[:, 1]
    onward = np.array([(row[:, None] + between).min(axis=0) for row in reach])
    found = np.array([(row + reach).min(axis=1) for row in onward])
    assert count > 100 and np.array_equal(found, csgraph.dijkstra(lengths))
    assert_same_in_sql(db, m, points(m, 25, 1), points(m, 25, 2))


def test_an_end_inside_an_object_goes_to_the_side_that_serves(analyze, db):
    line = MapObject("mineral", 20, 15, 3, 26)
    m = analyze(np.ones((30, 40), bool), objects=[line])
    a, b = np.array([(10.5, 15.5), (30.5, 15.5)]), np.array([(20.0, 15.5)] * 2)
    assert m.estimate_distance(a, b).tolist() == m.distance(a, b).tolist()
    assert m.estimate_distance(a[1], b[1]) == m.distance(a[1], b[1]) < 10
    assert_same_in_sql(db, m, a, b)
    m = analyze(pipeline.read(EXAMPLE))
    inside = np.array([o.position for o in m.objects])[::3]
    assert_same_in_sql(db, m, inside, np.roll(inside, 1, axis=0))


@pytest.fixture(scope="module")
def doors(analyze):
    """Two rooms, with a door of 3 cells between WEST and EAST, and one of 7 far from them."""
    ground = np.ones((50, 61), bool)
    ground[:, 29:32] = False
    ground[7:10] = ground[38:45] = True
    return analyze(ground, transform=(1, 0, 0, 0, 1, 0))


@pytest.mark.parametrize(("radius", "door"), [(0, 3), (1.5, 3), (1.6, 7), (3.5, 7), (3.6, None)])
def test_a_unit_takes_the_nearest_door_that_it_fits(db, doors, radius, door):
    route, line = doors.route(WEST, EAST, radius), doors.route_line(WEST, EAST, radius)
    assert (route and [c.open_width for c in route]) == (door and [door])
    assert doors.connected(WEST, EAST, radius) is bool(door)
    exact = doors.distance(WEST, EAST, radius)
    assert doors.estimate_distance(WEST, EAST, radius) == pytest.approx(exact, rel=0.15)
    assert_same_in_sql(db, doors, np.array([WEST]), np.array([EAST]), radius)
    query = "SELECT ST_AsText(terrain.route_line(%s, ST_Point(%s, %s), ST_Point(%s, %s), %s)) line"
    [drawn] = db.sql(query, [doors.name, *WEST, *EAST, radius])
    assert shapely.from_wkt(drawn["line"]) == line
    if door:
        assert (line.coords[0], line.coords[-1]) == (WEST, EAST)
        assert line.distance(route[0].line) < 1


@pytest.mark.parametrize("radius", [0.8, 1, 1.25, 2.3])
def test_a_unit_has_a_way_just_where_it_has_a_path(analyze, db, radius):
    blocked = np.random.default_rng(3).random((64, 64)) < 0.06 / radius**1.5
    m = analyze(~blocked)
    a, b = points(m, 300, 1), points(m, 300, 2)
    assert np.array_equal(m.connected(a, b, radius), np.isfinite(m.distance(a, b, radius)))
    # In SQL an end with no room steps out by a rule of its own.
    cells = np.flatnonzero(m.clearance >= radius)
    a, b = m.frame.centres(np.random.default_rng(0).choice(cells, 40)).reshape(2, -1, 2)
    assert_same_in_sql(db, m, a, b, radius)


def test_points_may_be_geometries_and_a_bad_radius_is_refused(db, doors):
    for name in ("ground_distance", "connected", "route", "route_line"):
        numbers, shapes = "10, 8, 50, 8", "ST_Point(10, 8), ST_Point(50, 8)"
        query = f"SELECT terrain.{name}(%(m)s, {numbers}) = terrain.{name}(%(m)s, {shapes}) same"
        assert db.sql(query, {"m": doors.name}) == [{"same": True}]
    for radius in (-1, float("nan")):
        with pytest.raises(pipeline.TerrainError, match="radius"):
            doors.route(WEST, EAST, radius)
        with pytest.raises(pipeline.TerrainError, match="radius"):
            db.sql("SELECT terrain.route(%s, 1, 1, 2, 2, %s)", [doors.name, radius])
    assert_same_in_sql(db, doors, np.array([WEST]), np.array([EAST]), float("inf"))
