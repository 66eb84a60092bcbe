"""An end inside an object goes to the side that serves the question."""

import math

import numpy as np
import pytest

from pipeline import Terrain, get_profile
from pipeline.navigation.navigator import Navigator
from tests.grids import box

WEST, EAST, PLUG = (3.5, 5.5), (27.5, 5.5), (15.5, 5.5)


def plugged(eager=True):
    """Two rooms, with a rock of 3 x 3 in the door between them."""
    ground = np.ones((11, 31), bool)
    ground[:4, 14:17] = ground[7:, 14:17] = False
    terrain = Terrain(ground, objects=[box("destructible", 14, 4, 3, 3)])
    return Navigator(terrain, terrain.passable(), eager)


@pytest.mark.parametrize("eager", [True, False])
@pytest.mark.parametrize("side", [WEST, EAST])
def test_an_object_is_reached_from_either_side(side, eager):
    assert plugged(eager).distance(side, PLUG) == plugged(eager).distance(PLUG, side) == 10
    assert plugged(eager).distance([side, PLUG], [PLUG, side]).tolist() == [10, 10]
    assert plugged(eager).nearest(side, [(14.5, 0.5), PLUG]) == (1, 10)
    assert plugged(eager).distance_field(PLUG)[5, int(side[0])] == 10
    assert plugged(eager).path(side, PLUG).length == 10
    assert plugged(eager).path(side, PLUG, cost=np.full((11, 31), 2)).cost == 20
    assert 9 <= plugged(eager).distance(side, PLUG, radius=1.5) <= 10


def test_no_way_leads_through_the_object():
    assert plugged().distance(WEST, EAST) == math.inf


def test_the_face_of_a_thick_wall_is_not_reached_from_behind():
    terrain = Terrain(np.ones((11, 31), bool), objects=[box("destructible", 12, 0, 6, 11)])
    navigator = Navigator(terrain, terrain.passable())
    assert navigator.distance((12.1, 5.5), [WEST, EAST]).tolist() == [8, math.inf]


def test_settings_of_an_older_release_get_the_rest_from_the_profile_that_they_name():
    stored = get_profile("sc2").settings()
    del stored["width_step"]
    assert get_profile(stored) == get_profile("sc2")
