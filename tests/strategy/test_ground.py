import math

import numpy as np
import pytest

from pipeline import strategy
from tests.strategy.scenes import three_rooms, two_rooms


@pytest.fixture(scope="module")
def rooms(analyze):
    return analyze(two_rooms())


@pytest.fixture(scope="module")
def plateau(analyze):
    height = np.zeros((60, 60))
    height[:, :25] = 1
    return analyze(np.ones((60, 60)), height=height)


def test_high_ground_sees_low_ground_and_is_not_seen(plateau):
    high, low = (23.5, 30.5), (30.5, 32.5)
    assert strategy.line_of_sight(plateau, high, low)
    assert not strategy.line_of_sight(plateau, low, high)
    ground = strategy.desirability(plateau)
    assert ground.line_of_fire.at(high) > 0.85 > 0.6 > ground.visibility.at(high)
    assert ground.offense.at(high) > ground.offense.at((45, 30))
    assert strategy.places_to_attack_from(plateau, low, 8)[0].position.x < 25


def test_walls_block_sight_and_give_cover(rooms, analyze):
    assert strategy.line_of_sight(rooms, (5, 20), (80, 20))
    assert not strategy.line_of_sight(rooms, (5, 5), (80, 5))
    assert not strategy.line_of_sight(analyze(~np.eye(20, dtype=bool)), (3.5, 12.5), (12.5, 3.5))
    ground = strategy.desirability(rooms)
    assert [layer.at((20, 20)) for layer in ground[:4]] == pytest.approx([1, 0, 1, 1])
    assert ground.passability.at((43, 20)) < 0.4 < ground.cover.at((43, 20))


@pytest.mark.parametrize("threat", [(80, 20), (80, 3), (55, 38)])
def test_the_pass_is_the_place_to_hold(rooms, threat):
    x, y = strategy.places_to_hold(rooms, (8, 30), [threat])[0].position
    assert 39 < x < 47 and 18 < y < 22


def test_an_ambush_is_beside_the_way_out_of_the_pass(rooms):
    x, y = strategy.places_to_ambush(rooms, (80, 20), (5, 20))[0].position
    assert abs(x - 43) < 10 and 3 <= abs(y - 20.5) < 8


def test_nothing_is_held_where_there_is_no_way(analyze):
    m = analyze(two_rooms(gap=0))
    assert strategy.places_to_hold(m, (5, 5), [(80, 5)]) == []
    assert strategy.places_to_ambush(m, (5, 5), (80, 5)) == []
    assert strategy.rank_chokepoints(m) == strategy.find_passes(m) == []


def test_the_gate_that_guards_more_ranks_first(analyze):
    m = analyze(three_rooms())
    outer, inner = strategy.rank_chokepoints(m)
    assert 59 < outer.chokepoint.center.x < 65
    assert set(outer.regions) == {m.region_at((5, 5)).id, m.region_at((40, 5)).id}
    assert (inner.regions, inner.routes) == ((m.region_at((5, 5)).id,), pytest.approx(2 / 3))


def test_the_frontier_between_areas_finds_the_pass(rooms):
    towns = [town.hull for town in strategy.hulls([(15, 15), (22, 25), (65, 20), (70, 20)], 14)]
    for areas in (None, towns):
        [found] = strategy.find_passes(rooms, areas)
        assert math.dist(found.position, (43, 20)) < 4 and found.areas == (0, 1)


def test_scouting_remembers_when_each_tile_was_seen(rooms):
    scouting = strategy.Scouting(rooms)
    scouting.look([(36, 5)], 10, sight=15)
    assert scouting.unseen(25).at([(36, 15), (48, 5), (5, 35)]).tolist() == [15, math.inf, math.inf]
    assert scouting.fog(25, 15)[[5, 35], [36, 5]].tolist() == [0.5, 1]
    scouting.see(np.ones((40, 86)), 30)
    assert scouting.next_look((5, 5), 30) is None
    scouting.see(np.indices((40, 86))[1] < 60, 90)
    assert scouting.next_look((5, 5), 91).x > 60


def test_a_scout_that_follows_the_advice_sees_the_whole_map(rooms):
    scouting, here = strategy.Scouting(rooms), (5, 5)
    for time in range(40):
        scouting.look([here], time)
        here = scouting.next_look(here, time)
    assert np.isfinite(scouting.unseen(40).grid[two_rooms()]).mean() > 0.97


def test_the_hunt_goes_ahead_and_keeps_to_reachable_unseen_ground(rooms):
    found = strategy.hunt(rooms, (35, 20), 0, speed=2, elapsed=10)
    assert found.places[0].position == pytest.approx((55, 20.5), abs=1)
    assert found.chance.grid.sum() == pytest.approx(1)
    assert found.chance.at((47, 4)) == 0 < found.chance.at((20, 20))
    scouting = strategy.Scouting(rooms)
    scouting.see(np.indices((40, 86))[1] > 39, 10)
    found = strategy.hunt(rooms, (35, 20), 0, speed=2, elapsed=10, scouting=scouting)
    assert not found.chance.grid[:, 40:].any() and found.places


def test_a_gate_with_a_way_round_guards_nothing(analyze):
    ground = three_rooms()
    ground[30:35, 60:64] = True
    ranked = strategy.rank_chokepoints(analyze(ground))
    assert [len(entry.regions) for entry in ranked] == [1, 0, 0]


def test_places_to_hold_are_in_my_half(analyze):
    m = analyze(three_rooms())
    asset, threat = (100, 20), (5, 20)
    places = [place.position for place in strategy.places_to_hold(m, asset, [threat], 5)]
    assert math.dist(places[0], (62, 8.5)) < 4 and len(places) == 5
    assert (m.distance(places, asset) < m.distance(places, threat)).all()


@pytest.mark.parametrize("home", [(5, 5), (80, 5)])
def test_places_to_attack_from_keep_to_my_side(rooms, home):
    places = strategy.places_to_attack_from(rooms, (43, 20), 10, home=home)
    assert places and all((place.position.x < 43) == (home[0] < 43) for place in places)


def test_my_side_of_a_cliff_is_not_the_far_end_of_a_way_round(analyze):
    ground, height = np.ones((60, 40), bool), np.zeros((60, 40))
    ground[:55, 20], height[:, :20] = False, 1
    m = analyze(ground, height=height)
    places = strategy.places_to_attack_from(m, (24, 5), 8, count=9, home=(5, 5))
    assert places and all(place.position.x < 20 for place in places)
