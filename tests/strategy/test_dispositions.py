import math

import numpy as np
import pytest
import shapely
from scipy.cluster.hierarchy import fcluster, linkage

from pipeline.influence.field import influence
from pipeline.strategy import dispositions, hulls
from tests.influence.test_field import scene_of
from tests.strategy.scenes import two_rooms

PLAIN = scene_of(np.ones((60, 90)))
HOME, FRONT = (10.5, 30.5), [(40.5, 29.5), (40.5, 31.5), (40.5, 33.5)]


def read(state, friends, enemies, ours=10, theirs=3, **options):
    strengths = np.append(np.full(len(friends), ours), -np.broadcast_to(theirs, len(enemies)))
    return dispositions(influence(state, friends + enemies, strengths, **options))


@pytest.mark.parametrize("tile_size", [1, 2])
@pytest.mark.parametrize(
    ("place", "role"), [((45, 8), "flank"), ((70, 8), "flank"), ((70, 32), "rear")]
)
def test_a_flank_becomes_a_rear_behind_the_front(place, role, tile_size):
    found = read(PLAIN, [HOME], [*FRONT, place], tile_size=tile_size)
    assert [(g.role, g.units) for g in found.groups] == [("front", (1, 2, 3)), (role, (4,))]


def test_a_flank_becomes_a_rear_when_the_front_holds_the_only_pass():
    enemies = [(43.5, 20.5), (60.5, 3.5)]
    for ground, role in ((np.ones((40, 86)), "flank"), (two_rooms(), "rear")):
        assert read(scene_of(ground), [(20.5, 3.5)], enemies, theirs=[9, 1]).groups[1].role == role


def test_units_on_two_sides_of_a_wall_are_not_one_group():
    ground = np.ones((20, 40), bool)
    ground[:, 30] = False
    found = read(scene_of(ground), [(2, 2)], [(29.5, 9), (31.5, 9)], theirs=[1, 5])
    assert [(g.units, g.distance < math.inf) for g in found.groups] == [((1,), True), ((2,), False)]
    assert found.target is found.front and found.groups[1].attack_value == 0


def test_attack_values_follow_the_lecture():
    field = influence(PLAIN, [HOME, (40.5, 30.5), (10.5, 5.5)], [10, -6, -2])
    found = dispositions(field)
    assert (found.center, found.enemy_center) == (HOME, (40.5, 30.5))
    for group, distance in zip(found.groups, (30, 25), strict=True):
        gradient = field.at(HOME) - field.at(group.position)
        assert group.attack_value == pytest.approx((10 - group.strength) / (distance * gradient))
    assert found.target is found.flanks[0]


def test_attack_at_the_frontier_and_fall_back_away_from_it():
    found = read(PLAIN, [(30.5, 30.5)], [(60.5, 30.5)], 5, 5)
    assert found.attack_at == (45.5, 30.5)
    assert found.fall_back_to == pytest.approx((18.5, 30.5), abs=1)


def test_two_armies_have_no_centre_between_them():
    assert read(PLAIN, [(5.5, 5.5), (80.5, 50.5)], []).center in [(5.5, 5.5), (80.5, 50.5)]


@pytest.mark.parametrize(
    ("odds", "stance"),
    [
        (10, "surround"),
        (5, "attack"),
        (2, "divide"),
        (1, "attack"),
        (0.7, "defend"),
        (0.2, "retreat"),
    ],
)
def test_the_stance_follows_the_odds(odds, stance):
    found = read(PLAIN, [HOME], FRONT[:1], odds, 1)
    assert (found.odds, found.stance) == (odds, stance)


def test_no_units_one_side_and_blocked_cells():
    assert read(PLAIN, [], []).center is None
    alone = read(PLAIN, [HOME], [])
    assert (alone.center, alone.groups, alone.stance) == (HOME, (), "scout")
    lost = read(PLAIN, [], FRONT)
    assert (lost.front.units, lost.target, lost.stance) == ((0, 1, 2), None, "retreat")
    walled = read(scene_of(two_rooms()), [(41, 3)], [(44, 3), (44, 38)], flying=[0, 0, 1])
    assert all(group.distance < math.inf for group in walled.groups)
    assert read(scene_of(np.zeros((5, 5))), [(1, 1)], [(3, 3)]).attack_at is None


@pytest.mark.parametrize("gap", [0.5, 3, 6, 500])
def test_hulls_hold_the_chains_of_near_points(gap):
    points = np.random.default_rng(3).uniform(-50, 50, (300, 2))
    labels = fcluster(linkage(points, "single"), gap, "distance")
    found = hulls(points, gap)
    assert {c.members for c in found} == {tuple(np.flatnonzero(labels == n)) for n in set(labels)}
    assert all(shapely.contains_xy(c.hull, points[list(c.members)]).all() for c in found)
    assert hulls([], gap) == []
