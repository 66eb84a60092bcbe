import math

import numpy as np
import pytest

from pipeline import read, strategy
from pipeline.state import State
from pipeline.tactics import Danger, Jump, Mover, hiding_spots, watchtowers
from tests.shared import real_maps
from tests.strategy.scenes import two_rooms
from tests.tactics.test_danger import bare


def cliff(width=1, drop=16, rim=0):
    ground, height = np.ones((20, 30), bool), np.full((20, 30), 100)
    ground[:, 15 : 15 + width] = False
    height[:, :15] += drop
    height[:, 15] += rim
    return bare(ground, height=height, profile="sc2")


def test_a_jumper_goes_to_the_brink_and_then_over():
    m = cliff()
    reaper, top, foot = Mover(m, jump=True), (10.5, 10.5), (25.5, 10.5)
    assert Mover(m).path(top, foot) is None
    assert reaper.path(top, foot).length == reaper.path(foot, top).length == 15
    assert reaper.next_waypoint(top, foot) == ((14.5, 10.5), None)
    assert reaper.next_waypoint((14.5, 10.5), foot) == ((16.5, 10.5), None)
    danger = Danger(m).add((5, 10), 10.5, ground=1)
    assert reaper.nearest_safe((14.5, 10.5), danger) == (16.5, 10.5)


@pytest.mark.parametrize(
    "shape", [{"width": 2}, {"drop": 32}, {"drop": 0}, {"rim": 32}, {"rim": -32}]
)
def test_other_walls_are_not_jumped(shape):
    assert Mover(cliff(**shape), jump=True).path((10, 10), (25, 10)) is None


def test_a_wide_unit_jumps_from_farther_back():
    colossus = Mover(cliff(), radius=1.5, jump=True)
    assert colossus.path((10.5, 10.5), (25.5, 10.5)).length == 15


def test_a_longer_jump_crosses_a_wider_cliff():
    assert Mover(cliff(width=3), jump=Jump(width=3)).path((10, 10), (25, 10)).length == 15


def test_a_link_is_taken_when_it_is_the_shorter_way():
    worms = [(10.5, 5.5), (75.5, 5.5), (75.5, 35.5)]
    m = bare(two_rooms()).with_buildings([(*worm, 3, 3) for worm in worms])
    mover, start, goal = Mover(m, links=[worms]), (5.5, 5.5), (82.5, 35.5)
    assert mover.next_waypoint(start, goal) == ((8.5, 5.5), (worms[0], worms[2]))
    assert mover.next_waypoint((8.5, 5.5), goal).link == (worms[0], worms[2])
    assert mover.path(start, goal).length == 3 + 4 + 5
    assert mover.next_waypoint(start, (5, 30)).link is None
    guarded = Danger(m).add(worms[2], 4, ground=100)
    assert mover.next_waypoint(start, goal, guarded).link == (worms[0], worms[1])
    assert Mover(m, links=[worms], link_length=500).next_waypoint(start, goal).link is None


def test_a_flyer_hides_over_a_pillar_that_no_high_ground_sees():
    ground, height = np.ones((40, 80), bool), np.full((40, 80), 100)
    height[:, 70:] = 116
    for column in (20, 40, 62):
        ground[19:22, column : column + 3] = False
    height[19:22, 20:23] = height[19:22, 62:65] = 116
    m = bare(ground, height=height, profile="sc2")
    [spot] = hiding_spots(m)
    assert spot.position == (21.5, 20.5) and spot.overlooks == pytest.approx(
        math.pi * 121, rel=0.05
    )
    assert len(hiding_spots(m, sight=5)) == 2


def test_a_watchtower_is_held_from_beside_it():
    box = {"kind": "building", "y": 20, "width": 2, "height": 2}
    objects = [box | {"x": 30, "name": "XelNagaTower"}, box | {"x": 10, "name": "Mast"}]
    m = bare(two_rooms(), objects=objects)
    [tower] = watchtowers(m)
    assert 1 < math.dist(tower.stand, (30, 20)) < 2
    assert tower.sees([(51, 20), (53, 20)]).tolist() == [True, False]
    assert [(t.position, t.sight) for t in watchtowers(m, {"Mast": 9})] == [((10, 20), 9)]


@pytest.mark.parametrize("folder", real_maps("sc2/ephemeron", "sc2/pillars-of-gold"))
def test_ladder_maps_have_shorter_ways_for_reapers_and_hidden_spots(folder):
    m = State(read(folder))
    home, enemy = (o.position for o in m.objects if o.kind == "start")
    assert Mover(m, jump=True).path(home, enemy).length < Mover(m).path(home, enemy).length - 5
    spots = m.terrain.frame.cells([spot.position for spot in hiding_spots(m)])
    watchers = strategy.sight.viewshed(m, spots, np.full(len(spots), 11.0), inward=True)
    assert len(spots) >= 8 and not (watchers & m.passable).any()
