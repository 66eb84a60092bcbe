import numpy as np

from pipeline.strategy import sight
from tests.grids import random_terrain


def test_a_fan_that_is_cast_in_parts_sees_the_same(analyze, monkeypatch):
    state = analyze(random_terrain(1)).state
    eyes = np.flatnonzero(state.passable)[::500]
    whole = sight.viewshed(state, eyes, np.full(len(eyes), 40.0), sight.EYE, 0.0)
    monkeypatch.setattr(sight, "MOST_STEPS", 1000)
    parts = sight.viewshed(state, eyes, np.full(len(eyes), 40.0), sight.EYE, 0.0)
    assert 0 < whole.sum() < whole.size and np.array_equal(parts, whole)
