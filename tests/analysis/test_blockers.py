import numpy as np
import pytest

import pipeline
from tests import invariants
from tests.grids import box, carve, two_rooms

LEFT, RIGHT = (5, 11), (38, 11)


def test_rocks_in_a_door_close_it_until_the_last_is_gone(analyze, db):
    stacked = [box("destructible", 20, 9, 4, 4), box("mineral", 20, 9, 4, 4)]
    m = analyze(two_rooms(), objects=stacked)
    [door] = m.chokepoints
    assert (door.blockers, door.open_width, door.width) == ((1, 2), 0, 4)
    assert m.region_at(LEFT).island != m.region_at(RIGHT).island
    assert m.route(LEFT, RIGHT) is None and m.estimate_distance(LEFT, RIGHT) == np.inf
    assert m.nearest_chokepoint(LEFT) == m.nearest_chokepoint(RIGHT) == door
    assert m.without([1]).chokepoints[0].blockers == (2,)

    cleared = m.without([1]).without([2])
    assert (cleared.chokepoints[0].blockers, cleared.chokepoints[0].open_width) == ((), 4)
    assert [r.island for r in cleared.regions] == [1, 1] and cleared.objects == ()
    assert cleared.route(LEFT, RIGHT) == list(cleared.chokepoints)
    assert (
        cleared.distance(LEFT, RIGHT)
        == 33
        == pytest.approx(cleared.estimate_distance(LEFT, RIGHT), 0.04)
    )
    assert m.chokepoints == db.map(m.name).chokepoints == (door,)


def test_a_wall_of_minerals_makes_a_chokepoint_on_open_ground(analyze):
    ground = carve(22, 44, (1, 1, 42, 20))
    wall = [box("mineral", 20 + y % 2, y, 2, 1, amount=8) for y in range(1, 21)]
    assert analyze(ground).chokepoints == ()
    invariants.check(m := analyze(ground, objects=wall))
    [gate] = m.chokepoints
    assert gate.blockers == tuple(range(1, 21))
    opened = m.without(o.id for o in m.objects if 8 < o.y < 11)
    assert opened.chokepoints[0].open_width == 3


def test_rocks_that_leave_a_gap_narrow_a_chokepoint(analyze):
    [door] = analyze(two_rooms(width=8), objects=[box("destructible", 21, 7, 2, 5)]).chokepoints
    assert (door.width, door.open_width, door.blockers, door.obstructions) == (8, 3, (), (1,))


def test_a_route_goes_round_a_gap_that_no_unit_fits(analyze, db):
    ground = two_rooms() | carve(22, 44, (21, 17, 2, 3))
    rocks = [box("destructible", 21, 9, 2, 3)]
    m = analyze(ground, objects=rocks, profile={"min_gap": 2, "min_obstacle_area": 0})
    shut, detour = m.chokepoints
    assert shut.blocked and m.route(LEFT, RIGHT) == [detour]
    assert db.sql("SELECT terrain.route(%s, 5, 11, 38, 11)", [m.name]) == [{"route": [detour.id]}]
    assert m.path(LEFT, RIGHT).points[:, 1].max() > 17
    assert m.estimate_distance(LEFT, RIGHT) == pytest.approx(m.distance(LEFT, RIGHT), rel=0.05)


@pytest.mark.parametrize("least", [2, 3])
@pytest.mark.parametrize("gap", [(0, 1), (0, 2), (0, 3), (1, 0), (1, 1), (1, 2), (2, 2), (3, 0)])
def test_a_gap_between_objects_is_closed_if_it_is_under_min_gap(analyze, least, gap):
    across, down = gap
    rocks = [box("destructible", 10, 0, 2, 6), box("mineral", 12 + across, 6 + down, 2, 10 - down)]
    m = analyze(np.ones((16, 30), bool), objects=rocks, profile={"min_gap": least})
    assert m.connected((2, 8), (28, 8)) == (np.hypot(*gap) >= least)
    assert m.without([1]).state.passable.sum() == 16 * 30 - 2 * (10 - down)


def test_the_edge_of_the_map_closes_a_gap_but_a_corner_stays_whole(analyze):
    rocks = [box("destructible", 10, 1, 2, 15), box("mineral", 12, 8, 4, 2)]
    m = analyze(np.ones((16, 30), bool), objects=rocks, profile={"min_gap": 2})
    assert m.distance((2, 8), (28, 8)) == np.inf
    assert m.state.passable[1:, 12:].sum() == 15 * 18 - 8


def test_a_mineral_is_reached_from_the_front_and_not_from_the_nook_behind(analyze):
    line = [box("mineral", 2, 4, 2, 6), box("mineral", 0, 3, 4, 1), box("mineral", 0, 10, 4, 1)]
    m = analyze(np.ones((16, 30), bool), objects=line, profile={"min_gap": 2})
    assert m.snap((2.5, 7.5)) == (4.5, 7.5)
    assert m.without([1, 2, 3]).state.passable.all()


def test_buildings_close_a_door_and_open_it_again(analyze):
    m = analyze(two_rooms())
    walled = m.with_buildings([(22, 10, 2, 2), (22, 12, 2, 2)])
    assert walled.chokepoints[0].blocked and not walled.connected(LEFT, RIGHT)
    opened = walled.without_buildings([(22, 12, 2, 2)])
    assert opened.chokepoints[0].open_width == 2 and opened.distance(LEFT, RIGHT) == 33


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.without([2]), "no object has the id 2"),
        (lambda m: m.without([1]), "geyser, which stays"),
        (lambda m: m.with_buildings([(1, 2, 3)]), "x, y, width, height"),
        (lambda m: m.with_buildings([(99, 2, 3, 3)]), "off the map"),
        (lambda m: m.without_buildings([(5, 5, 2, 2)]), "no building was added"),
    ],
)
def test_a_change_that_cannot_be_is_an_error(analyze, change, message):
    with pytest.raises(pipeline.TerrainError, match=message):
        change(analyze(two_rooms(), objects=[box("geyser", 3, 3, 3, 3)]))


@pytest.mark.parametrize("x", [24.5, 30.5, 36.5, 39.5])
def test_a_wall_anywhere_along_a_passage_blocks_it_and_no_other(analyze, x):
    ground = carve(30, 90, (1, 1, 24, 28), (25, 13, 11, 4), (36, 1, 20, 28), (56, 13, 2, 4))
    m = analyze(ground | carve(30, 90, (58, 1, 30, 28)))
    wall = [(x, 15, 1, 6)] + [(38, y, 4, 1) for y in (12.5, 17.5) if x > 37]
    assert [
        c.blocked for c in sorted(m.with_buildings(wall).chokepoints, key=lambda c: c.center)
    ] == [True, False]
