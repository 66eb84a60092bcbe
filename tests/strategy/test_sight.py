import numpy as np
import pytest

import pipeline
from pipeline import Terrain, strategy
from pipeline.strategy import sight
from tests.formats.bots import prepare, replies
from tests.grids import random_terrain
from tests.shared import real_maps


def test_a_fan_that_is_cast_in_parts_sees_the_same(analyze, monkeypatch):
    state = analyze(random_terrain(1)).state
    eyes = np.flatnonzero(state.passable)[::500]
    whole = sight.viewshed(state, eyes, np.full(len(eyes), 40.0))
    monkeypatch.setattr(sight, "MOST_STEPS", 1000)
    parts = sight.viewshed(state, eyes, np.full(len(eyes), 40.0))
    assert 0 < whole.sum() < whole.size and np.array_equal(parts, whole)


def elevation_model(analyze, folder, heights):
    np.save(folder / "heights.npy", heights)
    return analyze(pipeline.read(folder / "heights.npy", max_slope=30, cell_size=100))


def test_a_bank_of_a_few_metres_hides_at_any_angle(analyze, tmp_path):
    rows, columns = np.indices((30, 30))
    m = elevation_model(analyze, tmp_path, 50.0 * (rows < 2) + 5.0 * (rows + columns == 30))
    places = np.random.default_rng(0).integers(3, 14, (40, 2, 2)) * 100 + 50
    assert all(strategy.line_of_sight(m, a, b) for a, b in places)
    assert not any(strategy.line_of_sight(m, a, b + 1500) for a, b in places)


def test_an_even_slope_hides_nothing(analyze, tmp_path):
    rows, columns = np.indices((30, 30))
    m = elevation_model(analyze, tmp_path, 1000 + 30.0 * rows - 17.0 * columns)
    places = np.random.default_rng(0).uniform(0, 3000, (100, 2, 2))
    assert all(strategy.line_of_sight(m, a, b) for a, b in places)
    assert strategy.desirability(m).line_of_fire.at((1500, 1500)) == pytest.approx(1)


def test_high_ground_sees_over_its_cliff_and_over_grass(analyze):
    ground, height = np.ones((30, 60), bool), np.full((30, 60), 191)
    ground[:, 10:12], height[:, :12] = False, 207
    buildable = ground.copy()
    buildable[:, 20] = buildable[:, 40:50] = buildable[14:16, 30:32] = False
    plate = {"kind": "marker", "x": 31, "y": 15, "width": 2, "height": 2, "name": "Unbuildable"}
    m = analyze(Terrain(ground, buildable, height, [plate], "sc2"))
    assert np.nonzero(strategy.vision_blockers(m))[1].tolist() == [20] * 30
    high, near, far = (3, 15), (13, 15), (22, 15)
    assert strategy.line_of_sight(m, high, near) and strategy.line_of_sight(m, high, far)
    assert not strategy.line_of_sight(m, near, high)
    assert not strategy.line_of_sight(m, near, far) and not strategy.line_of_sight(m, far, near)
    assert strategy.line_of_sight(m, far, (55, 15))


def test_a_brood_war_doodad_hides(analyze):
    height = np.zeros((10, 20), np.uint8)
    height[5, 10] = 1
    m = analyze(Terrain(np.ones((40, 80)), height=height, profile="broodwar", cell_size=8))
    assert not strategy.line_of_sight(m, (200, 176), (450, 176))
    assert strategy.line_of_sight(m, (200, 100), (450, 100))


@pytest.mark.parametrize("folder", real_maps("sc2-api/*"))
def test_vision_blockers_are_those_of_python_sc2(analyze, folder):
    bot = prepare(*replies(folder))
    m = analyze(pipeline.from_sc2(bot))
    rows, columns = np.nonzero(strategy.vision_blockers(m))
    theirs = {(x, y) for x, y in bot.game_info.vision_blockers if m.state.passable[y, x]}
    assert set(zip(columns.tolist(), rows.tolist(), strict=True)) == theirs
