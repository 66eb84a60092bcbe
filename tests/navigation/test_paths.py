import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely

from pipeline.errors import TerrainError
from pipeline.formats import read
from pipeline.formats.movingai import read_scenarios
from pipeline.grid.walkway import walkway
from pipeline.model.terrain import Terrain
from pipeline.navigation.exact import index
from pipeline.navigation.navigator import Navigator
from tests.navigation.oracle import assert_legal, dijkstra, disc_radii, random_ground
from tests.shared import MAPS, needs_maps, real_maps


def navigate(walkable, eager=True, **options):
    terrain = walkable if isinstance(walkable, Terrain) else Terrain(walkable, **options)
    return Navigator(terrain, terrain.passable(), eager)


def queries(ground, seed, cost=None, count=12):
    """Yield two points on the ground and SciPy's distance between them."""
    if ground.any():
        cells = np.random.default_rng(seed).choice(np.flatnonzero(ground), count)
        points = Terrain(ground).frame.centres(cells)
        for a, field in zip(points[:3], dijkstra(ground, cells[:3], cost), strict=True):
            yield from ((a, b, field.flat[cell]) for b, cell in zip(points, cells, strict=True))


def box(kind, x, y, width, height):
    return {"kind": kind, "x": x, "y": y, "width": width, "height": height}


@pytest.mark.parametrize("indexed", [True, False])
@pytest.mark.parametrize("radius", [0, 0.8, 1.5])
def test_paths_agree_with_dijkstra(indexed, radius):
    for seed in range(45):
        ground = random_ground(seed, 90)
        room = walkway(ground, radius)
        navigator = navigate(ground, eager=False)
        if indexed:
            navigator.prepare(radius)
        for a, b, expected in queries(room, seed, count=12 if indexed else 3):
            path = navigator.path(a, b, radius)
            assert navigator.distance(a, b, radius) == pytest.approx(expected)
            assert (path is None) == np.isinf(expected)
            if path:
                assert_legal(room, path)
                assert path.length == pytest.approx(expected)
                assert (path.points[[0, -1]] == [a, b]).all()


@pytest.mark.parametrize("path", real_maps("movingai/*/*.scen"))
def test_published_lengths(path):
    navigator, scenarios = navigate(read(path.with_suffix(""))), read_scenarios(path)
    navigator.prepare()
    if not navigator._point_ways.index:  # each query is a flood
        scenarios = scenarios[::20]
    found = navigator.distance([s.start for s in scenarios], [s.goal for s in scenarios])
    np.testing.assert_allclose(found, [s.length for s in scenarios], atol=0.0051)
    for scenario in scenarios[::40]:
        assert_legal(navigator.passable, navigator.path(scenario.start, scenario.goal))


@pytest.mark.parametrize(
    ("budget", "value"), [("MOST_LINKS", 1000), ("MOST_LINKS", 10_000), ("WORK_PER_CELL", 1)]
)
def test_a_grid_too_cluttered_for_an_index_is_still_exact(monkeypatch, budget, value):
    monkeypatch.setattr(index, budget, value)
    ground = np.random.default_rng(0).random((60, 60)) > 0.15
    navigator = navigate(ground)
    for a, b, expected in queries(ground, 0):
        assert navigator.distance(a, b) == pytest.approx(expected)
    assert navigator._point_ways.index is None


@pytest.mark.parametrize("kind", ["mild", "wild", "zeros", "walls", "huge"])
def test_weighted_paths_agree_with_dijkstra(kind):
    for seed in range(24):
        ground = random_ground(seed)
        noise = np.random.default_rng(seed + 99).random(ground.shape)
        cost = {
            "mild": 1 + 9 * noise,
            "wild": 10 ** (12 * noise - 3),
            "zeros": np.where(noise < 0.6, 0, noise),
            "walls": np.where(noise < 0.1, np.inf, 2.5),
            "huge": np.where(noise < 0.3, 1e30, 1),
        }[kind]
        navigator, ground = navigate(ground), ground & np.isfinite(cost)
        for a, b, expected in queries(ground, seed, cost + 1e-300, count=4):
            path = navigator.path(a, b, cost=cost)
            assert (path.cost if path else np.inf) == pytest.approx(expected, abs=1e-4)
            if path:
                assert_legal(ground, path)
                assert navigator.path(a, b, cost=cost, smooth=True).cost <= path.cost * (1 + 1e-9)


@pytest.mark.parametrize("scale", [1e-9, 1e-310, 1e150])
def test_the_scale_of_the_costs_does_not_change_the_way(scale):
    navigator, cost = navigate(np.ones((40, 50))), 1 + np.random.default_rng(0).random((40, 50))
    plain, scaled = (navigator.path((1, 1), (48, 30), cost=cost * s) for s in (1, scale))
    assert np.array_equal(plain.points, scaled.points)


def test_of_free_ways_the_shortest_wins():
    navigator = navigate(np.ones((20, 30)))
    path = navigator.path((1, 1), (28, 12), cost=np.zeros((20, 30)))
    assert (path.cost, path.length) == (0, pytest.approx(navigator.distance((1, 1), (28, 12))))


@pytest.mark.parametrize("radius", [0.5, 1.2])
def test_smooth_paths_keep_a_unit_clear_of_obstacles(radius):
    steps = waypoints = 0
    for seed in range(1, 30):
        ground = random_ground(seed)
        row, column = np.nonzero(~ground)
        walls = shapely.box(column, row, column + 1, row + 1)
        navigator = navigate(ground)
        for a, b, expected in queries(disc_radii(ground) >= radius, seed, count=4):
            if 0 < expected < np.inf:
                path = navigator.path(a, b, radius, smooth=True)
                line = shapely.LineString(path.points)
                assert (path.points[[0, -1]] == [a, b]).all()
                assert line.length == pytest.approx(path.length)
                assert path.length <= expected + 1e-9
                assert (shapely.distance(line, walls) >= max(radius - 0.5, 0.5) - 1e-9).all()
                steps, waypoints = steps + expected, waypoints + len(path.points)
    assert waypoints < steps / 3


def test_a_smooth_path_bends_only_at_corners():
    ground = np.ones((60, 120), bool)
    ground[:20, 10:30] = False
    path = navigate(ground).path((2, 2), (110, 5), smooth=True)
    taut = shapely.LineString([(2.5, 2.5), (9.5, 20.5), (30.5, 20.5), (110.5, 5.5)])
    assert len(path.points) <= 5
    assert path.length == pytest.approx(taut.length, rel=0.005)


@pytest.mark.parametrize("eager", [True, False])
def test_arrays_fields_and_nearest_agree_with_single_calls(eager):
    ground = random_ground(4, 60)
    navigator = navigate(ground, eager, cell_size=8)
    a, b = np.random.default_rng(0).uniform(0, 8 * np.array(ground.shape[::-1]), (2, 200, 2))
    from_first = navigator.distance(a[0], b)
    assert from_first.tolist() == [navigator.distance(a[0], point) for point in b]
    assert navigator.distance(a, b).tolist() == list(map(navigator.distance, a, b, strict=False))
    assert navigator.distance(a[:2], b[:2]).shape == (2,)
    assert navigator.distance([], []).shape == (0,)
    assert navigator.nearest(a[0], b) == (from_first.argmin(), from_first.min())
    assert navigator.nearest(a[0], []) is None
    field = navigator.distance_field(b, limit=400)
    assert field[navigator.frame.cell(navigator.snap(a[0]))] == from_first.min()
    assert navigator.distance_field(b[0], limit=20)[field > 20].min() == np.inf


def test_answers_are_in_map_units_on_a_turned_map():
    navigator = navigate(np.ones((4, 6)), transform=(0, 2, 100, -2, 0, 50))
    a, b = navigator.frame.centres([0, 5])
    path = navigator.path(a, b)
    assert path.length == navigator.distance(a, b) == 10
    assert (path.points == navigator.frame.centres(np.arange(6))).all()


def test_a_change_is_answered_and_leaves_the_old_map_alone():
    rocks = [box("destructible", 10, 5, 2, 10), box("mineral", 10, 5, 2, 10)]
    terrain = Terrain(np.ones((10, 20)), objects=rocks)
    before = navigate(terrain)
    assert before.path((1, 5), (18, 5)) is None
    half, after = (
        Navigator(terrain, terrain.passable(without=ids), False) for ids in ([1], [1, 2])
    )
    assert half.distance((1, 5), (18, 5)) == np.inf
    assert after.distance((1, 5), (18, 5)) == 17
    assert after._point_ways.index is None
    assert {after.distance((1, 5), (18, 5)) for _ in range(9)} == {17}
    assert after._point_ways.index is not None
    assert before.distance((1, 5), (18, 5)) == np.inf


@pytest.mark.parametrize("thickness", [1, 7])
@pytest.mark.parametrize("gap", range(1, 10))
def test_a_gap_lets_through_just_the_units_that_fit(gap, thickness):
    ground = np.ones((31, 51), bool)
    ground[:11, 20 : 20 + thickness] = ground[11 + gap :, 20 : 20 + thickness] = False
    navigator = navigate(ground)
    for radius in (*np.arange(0, 6, 0.125), np.inf):
        assert (navigator.path((8, 15), (42, 15), radius) is not None) == (2 * radius <= gap)


def test_in_starcraft_ii_a_slanted_ramp_three_cells_across_takes_a_unit_two_cells_wide():
    row, column = np.indices((30, 30))
    navigator = navigate((abs(row - column) <= 1) | (abs(row + column - 29) > 8), profile="sc2")
    assert navigator.distance((4, 4), (25, 25), radius=1) == pytest.approx(21 * 2**0.5)
    assert navigator.path((4, 4), (25, 25), radius=1.1) is None


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_a_gap_between_two_offset_corners_stops_a_wider_unit(turn):
    ground = np.ones((20, 20), bool)
    ground[:9, 9] = ground[10:, 10:] = False
    navigator, (a, b) = navigate(turn(ground)), ((4, 4), (15, 4) if turn is np.asarray else (4, 15))
    assert navigator.path(a, b, radius=0.5) is not None
    assert navigator.path(a, b, radius=0.9) is None


def test_a_unit_keeps_its_radius_from_walls_but_for_part_of_a_cell_in_tight_places():
    for seed in range(30):
        ground, radius = random_ground(seed, 30), 0.6 + seed / 15
        radii, room = disc_radii(ground), walkway(ground, radius)
        assert room[radii >= np.hypot(radius, 0.5)].all()
        assert (radii[room] >= radius - 0.5**0.5 - 1e-6).all()
    ground = np.ones((30, 30), bool)
    ground[10:20, 10:20] = False
    path = navigate(ground).path((5, 14), (25, 14), radius=2)
    assert disc_radii(ground).flat[Terrain(ground).frame.cells(path.points)].min() >= 2


def test_a_large_unit_does_not_snap_through_a_wall():
    ground = np.ones((20, 20), bool)
    ground[:, 1] = False
    assert navigate(ground).snap((0, 10), radius=1.5) is None
    assert navigate(ground).snap((2, 10), radius=1.5) == (3.5, 10.5)


def test_a_point_in_a_building_snaps_to_its_own_level_within_range():
    height = np.zeros((30, 30))
    height[:, 10:] = 1
    navigator = navigate(np.ones((30, 30)), height=height, objects=[box("building", 13, 15, 6, 20)])
    assert navigator.snap((10.5, 15.5)) == (16.5, 15.5)
    assert navigator.path((10.5, 15.5), (20, 15)).length == 4
    strip = navigate([[1] + [0] * 12])
    assert strip.distance((8, 0), (0, 0)) == 0
    assert strip.distance((9, 0), (0, 0)) == np.inf
    assert strip.path((9, 0), (9, 0)) is None
    assert strip.path((9, 0), (0, 0), cost=np.ones((1, 13))) is None


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda n: n.path((5, 0), (0, 0)), "off the map"),
        (lambda n: n.distance((0, 0), (np.nan, 0)), "off the map"),
        (lambda n: n.distance([(0, 0), (-1, 0)], (0, 0)), "off the map"),
        (lambda n: n.distance(None, (0, 0)), "a point is"),
        (lambda n: n.distance([(0, 0)] * 2, [(0, 0)] * 3), "cannot pair"),
        (lambda n: n.distance((0, 0), (1, 1), radius=-1), "radius"),
        (lambda n: n.path((0, 0), (1, 1), radius=np.nan), "radius"),
        (lambda n: n.distance_field((0, 0), limit="far"), "limit"),
        (lambda n: n.path((0, 0), (1, 1), cost=np.full((3, 5), -1)), "0 or more"),
        (lambda n: n.air_path((0, 0), (1, 1), cost=np.full((3, 5), np.nan)), "0 or more"),
        (lambda n: n.path((0, 0), (1, 1), cost=np.ones((5, 3))), "shape"),
    ],
)
def test_bad_input_is_a_clear_error(ask, message):
    with pytest.raises(TerrainError, match=message):
        ask(navigate(np.ones((3, 5))))


def test_threads_and_copies_give_the_same_answers():
    ground = random_ground(7, 90)
    navigator = navigate(ground, eager=False)
    a, b, expected = zip(*queries(ground, 0, count=60), strict=True)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(navigator.distance, a, b)) == pytest.approx(expected)
    assert pickle.loads(pickle.dumps(navigator)).distance(a, b) == pytest.approx(expected)


@needs_maps
@pytest.mark.parametrize(
    ("name", "radius"), [("broodwar/hard/blue-storm-1-2", 16), ("sc2/eternal-empire", 1)]
)
def test_real_paths_mind_size_and_footprints(name, radius):
    terrain = read(MAPS / name)
    navigator, frame = navigate(terrain), terrain.frame
    a, b, *_ = (item.position for item in terrain.objects if item.kind == "start")
    assert navigator.distance(a, b) < navigator.distance(a, b, radius) < np.inf
    for geyser in (item for item in terrain.objects if item.kind == "geyser"):
        inside, beside = frame.cell(geyser.position), frame.cell(navigator.snap(geyser.position))
        step = abs(int(terrain.height[inside]) - int(terrain.height[beside]))
        assert step < terrain.profile.level_step
        if path := navigator.path(geyser.position, a):
            assert not np.isin(frame.cells(path.points), terrain.footprints.of(geyser.id)).any()
