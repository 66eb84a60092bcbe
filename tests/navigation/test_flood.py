import numpy as np
import pytest

from pipeline.grid.flood import flood
from tests.navigation.oracle import dijkstra, random_ground


def test_flood_agrees_with_dijkstra():
    for seed in range(150):
        ground, random = random_ground(seed), np.random.default_rng(seed)
        if not ground.any():
            continue
        seeds = random.choice(np.flatnonzero(ground), 5)
        starts = random.uniform(-3, 20, 5) * (seed % 2)
        limit = 12.3 if seed % 5 == 0 else np.inf
        each = dijkstra(ground, seeds) + starts[:, None, None]
        each[each > limit] = np.inf
        found = flood(ground, seeds, starts, limit)
        np.testing.assert_allclose(found.distance, each.min(axis=0), atol=1e-7)
        first = (each <= each.min(axis=0) + 1e-7).argmax(axis=0)
        assert (found.owner == np.where(np.isfinite(found.distance), first, -1)).all()


def test_a_blocked_seed_floods_its_neighbours_in_a_window():
    ground = np.ones((9, 9), bool)
    ground[4, 4] = False
    assert flood(ground[4:5, 2:7], [2]).distance.tolist() == [[2, 1, 0, 1, 2]]


def test_seeds_that_never_start_reach_nothing():
    found = flood(np.ones((1, 4), bool), [0, 1, 2, 3], [np.inf, np.nan, 1e300, 1e9])
    assert found.owner.tolist() == [[3, 3, 3, 3]]
    assert np.isinf(flood(np.ones((2, 2), bool), []).distance).all()


@pytest.mark.parametrize("seed", [-1, 4])
def test_a_seed_off_the_grid_is_refused(seed):
    with pytest.raises(IndexError):
        flood(np.ones((2, 2), bool), [seed])
