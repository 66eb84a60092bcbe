import numpy as np

from pipeline.grid.clearance import CLEARANCE_SCALE, OPEN, clearance, room_for
from pipeline.grid.closest import closest_map
from tests.navigation.oracle import dijkstra, disc_radii, random_ground


def test_closest_map_agrees_with_dijkstra_and_fills_every_cell():
    for seed in range(90):
        ground, random = random_ground(seed, 30), np.random.default_rng(seed)
        if not ground.any():
            continue
        cells, ids = random.choice(np.flatnonzero(ground), 4), random.integers(1, 9, 4)
        found = closest_map(ground, cells, ids)
        each = dijkstra(ground, cells)
        reached = np.isfinite(each.min(axis=0))
        expected = np.where(each <= each.min(axis=0) + 1e-7, ids[:, None, None], 99).min(axis=0)
        assert (found[reached] == expected[reached]).all()
        gap = np.abs(np.argwhere(~reached)[:, None] - np.argwhere(reached))
        gap = gap.max(axis=2) + (2**0.5 - 1) * gap.min(axis=2)
        nearest = gap <= gap.min(axis=1, keepdims=True) + 1e-7
        assert (found[~reached] == np.where(nearest, found[reached], 99).min(axis=1)).all()


def test_closest_map_takes_the_smallest_type():
    ground = np.ones((2, 3), bool)
    assert not closest_map(ground, [], []).any()
    for name, kind in ((255, np.uint8), (256, np.uint16), (70000, np.uint32)):
        found = closest_map(ground, [0], [name])
        assert found.dtype == kind
        assert (found == name).all()


def test_clearance_is_the_distance_to_the_nearest_blocked_square():
    for seed in range(90):
        ground = random_ground(seed, 30)
        radii = disc_radii(ground)
        assert (clearance(ground) == np.floor(radii * CLEARANCE_SCALE)).all()
        assert (room_for(ground, 1.5) == (radii >= 1.5)).all()
        assert (room_for(ground, 3.2, OPEN) == (disc_radii(ground, walled=False) >= 3.2)).all()


def test_clearance_does_not_saturate():
    assert clearance(np.ones((601, 601), bool)).max() == 300.5 * CLEARANCE_SCALE
