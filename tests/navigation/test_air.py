from types import SimpleNamespace

import numpy as np
import pytest
import shapely

from pipeline.errors import TerrainError
from pipeline.formats import read
from pipeline.formats.sc2 import PLAYABLE_AREA, from_sc2
from pipeline.model.terrain import Terrain
from pipeline.navigation.air import dead_space, safe_air_path
from pipeline.navigation.drops import drop_points
from pipeline.navigation.navigator import Navigator
from tests.formats.bots import prepare, replies
from tests.shared import MAPS, real_maps

AREA = {"kind": "marker", "name": PLAYABLE_AREA, "x": 15, "y": 10, "width": 20, "height": 12}


def navigate(terrain):
    return Navigator(terrain, terrain.passable())


def test_a_flight_is_straight_over_walls():
    path = navigate(Terrain(np.eye(9), cell_size=2)).air_path((0, 0), (6, 8))
    assert (path.points.tolist(), path.length) == ([[1, 1], [7, 9]], 10)


@pytest.mark.parametrize("known_by", ["marker", "height"])
def test_flights_stay_in_the_playable_area(known_by):
    inside = np.zeros((20, 30), bool)
    inside[4:16, 5:25] = True
    given = {"objects": [AREA]} if known_by == "marker" else {"height": inside * 100}
    navigator = navigate(Terrain(inside, profile="sc2", **given))
    assert (navigator.airspace == inside).all()
    for cost in (None, np.where(inside, 50, 1)):
        path = navigator.air_path((0, 0), (29, 19), cost)
        assert inside.flat[navigator.frame.cells(path.points)].all()
    wall = np.ones(inside.shape)
    wall[4:16, 15] = np.inf
    assert navigator.air_path((6, 6), (22, 6), wall) is None
    assert navigate(Terrain(inside, height=inside * 100)).airspace.all()
    assert navigate(Terrain(inside, profile="sc2")).airspace.all()


@pytest.mark.parametrize("path", real_maps("sc2-api/*"))
def test_the_playable_area_is_the_games(path):
    bot = prepare(*replies(path))
    left, bottom, width, height = bot.game_info.playable_area
    for terrain in (from_sc2(bot), read(MAPS / "sc2" / path.name)):
        assert navigate(terrain).playable == np.s_[bottom : bottom + height, left : left + width]


def test_dead_space_is_out_of_reach_of_ground_that_units_can_walk_to():
    ground = np.zeros((10, 40), bool)
    ground[:, :10] = ground[:, 30:] = True
    navigator = navigate(Terrain(ground, objects=[{"kind": "start", "x": 4, "y": 4}], cell_size=2))
    assert (dead_space(navigator, 10) == (np.arange(40) >= 15)).all()
    both = dead_space(navigator, 10, origins=[(4, 4), (70, 4)])
    assert (both == (abs(np.arange(40) - 19.5) < 5)).all()
    assert (dead_space(navigate(Terrain(ground)), 5) == both).all()
    with pytest.raises(TerrainError, match="reach"):
        dead_space(navigator, -1)


def test_a_safe_flight_goes_round_the_ground():
    ground = np.zeros((40, 60), bool)
    ground[:25, 20:40] = True
    path = safe_air_path(navigate(Terrain(ground)), (2, 5), (57, 5), reach=5)
    assert shapely.LineString(path.points).distance(shapely.box(20, 0, 40, 25)) > 4
    assert len(path.points) < 8
    assert path.length < 85


def two_rooms(*objects, second_door=False):
    """Return rooms with a cliff between them, and the chokepoint at its gap."""
    ground = np.ones((60, 50), bool)
    ground[:28, 23:27] = ground[32:, 23:27] = False
    ground[8:12, 23:27] = second_door
    line = shapely.LineString([(25, 28), (25, 32)])
    chokepoint = SimpleNamespace(
        id=1, line=line, ends=line.coords, regions=(1, 2), direction=(1, 0)
    )
    return navigate(Terrain(ground, objects=objects)), chokepoint


def test_drops_cross_the_cliff_out_of_the_defenders_reach():
    navigator, chokepoint = two_rooms()
    drops = drop_points(navigator, chokepoint, reach=10, count=2)
    assert sorted(drop.drop.y < 30 for drop in drops) == [False, True]
    for drop in drops:
        assert (drop.pickup.x, drop.drop.x, drop.flight.length) == (22.5, 27.5, 5)
        assert shapely.LineString(drop.flight.points).distance(chokepoint.line) >= 10
        assert drop.walk == navigator.distance(drop.pickup, drop.drop) > 20
    assert drop_points(navigator, chokepoint, 10, into=1)[0].drop.x == 22.5
    assert drop_points(navigator, chokepoint, reach=100) == []
    with pytest.raises(TerrainError, match="joins regions 1 and 2"):
        drop_points(navigator, chokepoint, 10, into=3)


def test_no_drop_is_offered_where_units_can_walk_across():
    navigator, chokepoint = two_rooms(second_door=True)
    drops = drop_points(navigator, chokepoint, reach=10, count=9)
    assert drops
    shut = navigator.passable.copy()
    shut[28:32, 25] = False
    by_door = Navigator(navigator.terrain, shut).distance
    assert all(by_door(drop.pickup, drop.drop) > 2 * drop.flight.length for drop in drops)


def test_drops_bypass_rocks():
    rocks = {"kind": "destructible", "x": 25, "y": 30, "width": 6, "height": 6}
    assert drop_points(*two_rooms(rocks), reach=10)[0].walk == np.inf
