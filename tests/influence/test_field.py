import gc
import math
import weakref

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

import pipeline
from pipeline.influence.field import influence
from pipeline.state import State
from tests.shared import real_maps


def scene_of(ground, **arguments):
    return State(pipeline.Terrain(ground, **arguments))


def plain_sum(passable, cells, strengths, half, cost=None):
    """The sum over SciPy's Dijkstra fields."""
    rows, columns = passable.shape
    free, weight = np.pad(passable, 1), np.ones(passable.size) if cost is None else cost.ravel()
    starts, ends, lengths = [], [], []
    for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
        legal = passable.copy()
        for y, x in ((down, across), (down, 0), (0, across)):
            legal &= free[1 + y : 1 + y + rows, 1 + x : 1 + x + columns]
        starts.append(np.flatnonzero(legal))
        ends.append(starts[-1] + down * columns + across)
        lengths.append(math.hypot(down, across) * (weight[starts[-1]] + weight[ends[-1]]) / 2)
    starts, ends, lengths = map(np.concatenate, (starts, ends, lengths))
    graph = coo_array((lengths, (starts, ends)), shape=(passable.size,) * 2)
    distances = dijkstra(graph, directed=False, indices=cells)
    return (strengths @ 0.5 ** (distances / half)).reshape(passable.shape)


def random_units(state, count, seed=0):
    random = np.random.default_rng(seed)
    cells = random.choice(np.flatnonzero(state.passable), count)
    return cells, state.terrain.frame.centres(cells), random.uniform(-5, 5, count)


@pytest.fixture(scope="module")
def plain():
    return scene_of(np.ones((41, 81)))


@pytest.mark.parametrize("cell_size", [1, 8, 0.05])
def test_influence_halves_on_open_ground(cell_size):
    state = scene_of(np.ones((41, 81)), cell_size=cell_size)
    field = influence(state, [np.multiply((10.5, 20.5), cell_size)], [8], 5 * cell_size)
    points = np.array([(10.5 + 5 * n, 20.5) for n in range(12)]) * cell_size
    assert field.at(points) == pytest.approx(8 * 0.5 ** np.arange(12), rel=1e-5)
    assert field.at(points[0]) == field.grid[20, 10] == 8


@pytest.mark.parametrize("tile_size", [None, 2, 3, 8, 1000])
@pytest.mark.parametrize("slanted", [False, True])
def test_nothing_passes_a_thin_closed_wall(tile_size, slanted):
    row, column = np.indices((30, 30))
    side = np.sign(column - (row if slanted else 13))
    field = influence(scene_of(side != 0), [(12.5, 14.5)], [1], 20, ranges=0.9, tile_size=tile_size)
    assert field.grid[side < 0].min() > 0
    assert not field.grid[side >= 0].any()


@pytest.mark.parametrize("seed", range(8))
def test_fields_agree_with_dijkstra(seed):
    random = np.random.default_rng(seed)
    state = scene_of(random.random(random.integers(20, 50, 2)) > 0.1 * (seed % 4 + 1))
    cells, points, strengths = random_units(state, [1, 17, 90, 600][seed // 2], seed)
    half = [0.3, 4, 30, 5000][seed % 4]
    field = influence(state, points, strengths, half)
    for layer, own in ((field, strengths), (field.enemies, -strengths.clip(None, 0))):
        wanted = plain_sum(state.passable, cells, own, half)
        assert np.abs(layer.grid - wanted).max() <= 3e-5 * np.abs(strengths).sum()


@pytest.mark.parametrize("seed", range(6))
def test_coarse_tiles_reach_just_the_same_cells(seed):
    state = scene_of(np.random.default_rng(seed).random((45, 38)) > 0.38)
    cells, points, _ = random_units(state, 3, seed)
    field = influence(state, points, 1, 1000, tile_size=2 + 2 * seed)
    assert np.array_equal(field.grid > 0, plain_sum(state.passable, cells, np.ones(3), 1000) > 0)


@pytest.mark.parametrize("path", real_maps("sc2/golden-wall"))
def test_a_real_field_agrees_with_dijkstra(path):
    state = State(pipeline.read(path))
    cells, points, strengths = random_units(state, 60)
    wanted = plain_sum(state.passable, cells, strengths, 6)
    assert influence(state, points, strengths, 6).grid == pytest.approx(wanted, abs=1e-3)


def test_cost_lengthens_the_ground_and_infinity_closes_it(plain):
    cost = np.random.default_rng(0).uniform(0.5, 4, (41, 81))
    cells, points, strengths = random_units(plain, 9)
    field = influence(plain, points, strengths, 10, cost=cost)
    wanted = plain_sum(plain.passable, cells, strengths, 10, cost)
    assert np.abs(field.grid - wanted).max() <= 3e-3 * np.abs(strengths).sum()
    cost[range(41), range(41)] = np.inf
    assert not np.triu(influence(plain, [(1, 30)], [1], 10, cost=cost).grid).any()


def test_flyers_and_weapons_cross_a_cliff_but_walkers_do_not():
    ground = np.ones((21, 40), bool)
    ground[:, 12:14] = False
    state, unit = scene_of(ground), [(10.5, 10.5)]
    row, column = np.indices(ground.shape)
    straight = 0.5 ** (np.hypot(row - 10, column - 10) / 4)
    assert influence(state, unit, 1, 4, flying=True).grid == pytest.approx(straight, rel=1e-5)
    gun = influence(state, unit, 1, 4, ranges=6)
    assert gun.grid[10, [0, 4, 5, 12, 15, 17]] == pytest.approx([0.5, 1, 1, 1, 1, 0])


@pytest.mark.parametrize("flying", [False, True])
@pytest.mark.parametrize("flip", [1, -1])
def test_a_unit_is_weaker_behind(flying, flip):
    state = scene_of(np.ones((41, 41)), transform=(1, 0, 0, 0, flip, 41 * (flip < 0)))
    field = influence(state, [(20.5, 20.5)], 8, 5, facings=math.pi / 2, flying=flying)
    assert field.at([(20.5, 25.5), (25.5, 20.5), (20.5, 15.5)]) == pytest.approx([4, 3, 2])


def test_fog_hides_enemies_only(plain):
    field = influence(plain, [(5, 5), (70, 30)], [4, -4], fog=np.full((41, 81), 0.75))
    assert (field.friends.at((5, 5)), field.enemies.at((70, 30))) == (4, 1)


@pytest.mark.parametrize(("enemy", "line"), [(70.5, [40]), (71.5, [40, 41])])
def test_the_frontier_and_no_mans_land_lie_between_the_sides(plain, enemy, line):
    field = influence(plain, [(10.5, 20.5), (enemy, 20.5)], [1, -1], 4)
    assert np.flatnonzero(field.frontier.grid.any(axis=0)).tolist() == line
    assert field.frontier.grid[:, 40].all()
    assert np.flatnonzero(field.no_mans_land.grid[20])[[0, -1]] == pytest.approx([30, 50], abs=1.5)
    assert field.tension.grid == pytest.approx(field.friends.grid + field.enemies.grid)
    assert field.gradient.at((10.5, 20.5)) == pytest.approx(1 - 0.5**0.25, rel=1e-3)


def test_a_path_goes_round_a_threat(plain):
    field = influence(plain, [(40, 20)], [-10], 3)
    points = plain.navigator.path((2, 20), (78, 20), cost=field.cost()).points
    assert np.hypot(*(points - (40, 20)).T).min() > 10


def test_no_units_one_side_and_no_ground(plain):
    empty = influence(plain, [], [])
    assert not empty.grid.any() and not empty.frontier.grid.any() and empty.no_mans_land.grid.all()
    assert not influence(plain, [(3, 3)], [-1], 1).frontier.grid.any()
    void = influence(scene_of(np.zeros((9, 9))), [(1, 1), (7, 7)], [1, -1], flying=[False, True])
    assert void.at((7, 7)) == -1 and not void.gradient.grid.any() and not void.frontier.grid.any()


def test_units_on_blocked_cells_act_from_the_nearest_ground():
    ground = np.ones((9, 80), bool)
    ground[:, 20:] = False
    state = scene_of(ground)
    assert influence(state, [(22.5, 4.5)], 1, 10).at((19.5, 4.5)) == 1
    assert influence(state, [(59.5, 4.5)], 1, 10).at((19.5, 4.5)) == pytest.approx(1 / 16)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"positions": [(1, 1), (99, 1)]}, "off the map"),
        ({"positions": [(1, 1), (math.nan, 1)]}, "off the map"),
        ({"strengths": [1, 2, 3]}, "there are 2 positions"),
        ({"strengths": [1, math.inf]}, "strengths must hold"),
        ({"strengths": ["a", "b"]}, "strengths must hold"),
        ({"half_distance": 0}, "half_distance"),
        ({"half_distance": math.nan}, "half_distance"),
        ({"ranges": -1}, "ranges"),
        ({"tile_size": 1.5}, "multiple of the cell size"),
        ({"cost": np.ones((3, 3))}, "map's shape"),
        ({"cost": np.full((41, 81), math.nan)}, "cost must hold"),
    ],
)
def test_bad_input_is_refused(plain, changes, message):
    with pytest.raises(pipeline.TerrainError, match=message):
        influence(plain, **{"positions": [(1, 1), (2, 2)], "strengths": [1, -1]} | changes)


def test_the_cache_does_not_keep_a_scene_alive():
    state = scene_of(np.ones((5, 5)))
    tiling = weakref.ref(influence(state, [(1, 1)], [1]).tiling)
    del state
    gc.collect()
    assert tiling() is None


@pytest.mark.parametrize("seed", range(4))
def test_distances_on_a_tiling_are_those_of_the_flood(seed):
    state = scene_of(np.random.default_rng(seed).random((50, 40)) > 0.1 * seed)
    _, points, _ = random_units(state, 1 + seed, seed)
    tiling = influence(state, [], []).tiling
    wanted = state.navigator.distance_field(points)[state.passable]
    assert tiling.distances(points) == pytest.approx(wanted, rel=1e-4)
    steps, most = tiling.near(tiling.nodes_near(points), 7.3)
    assert np.array_equal(steps <= most, wanted <= 7.3)


def test_a_masked_cell_is_closed_in_the_cost_and_clear_in_the_fog():
    state, mask = scene_of(np.ones((20, 30), bool)), np.zeros((20, 30), bool)
    mask[:, 15] = mask[5, 20] = True

    def field(**grids):
        return influence(state, [(2, 2), (20, 5)], [1, -1], tile_size=1, **grids).grid

    hidden = np.ma.array(np.where(mask, -9999, 1), mask=mask)
    assert np.array_equal(field(cost=hidden), field(cost=np.where(mask, np.inf, 1)))
    assert np.array_equal(field(fog=hidden), field())
    with pytest.raises(pipeline.TerrainError, match="strengths"):
        influence(state, [(2, 2)], np.ma.array([1], mask=True))
