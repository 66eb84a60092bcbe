import math

import numpy as np
import pytest

from pipeline import Terrain, TerrainError
from pipeline.state import State
from pipeline.tactics import Danger, Mover
from tests.strategy.scenes import two_rooms


def bare(ground, **options):
    """A map with no analysis, as a bot has on one that it has never seen."""
    return State(Terrain(ground, **options))


@pytest.fixture(scope="module")
def plain():
    return bare(np.ones((40, 60)))


@pytest.mark.parametrize("transform", [(8, 0, 0, 0, 8, 0), (0, -8, 400, 8, 0, 0)])
def test_danger_is_the_sum_of_the_damage_in_range(transform):
    m, random = bare(np.ones((40, 60)), transform=transform), np.random.default_rng(0)
    frame = m.terrain.frame
    units = frame.to_map(random.uniform(0, (60, 40), (30, 2)))
    ranges, air_ranges, ground, air = random.uniform(0, 80, (4, 30))
    danger = Danger(m, margin=4)
    danger.add(units, ranges, ground, air, air_ranges=air_ranges, min_ranges=ranges / 3)
    centres = frame.centres(np.arange(2400))
    anywhere = frame.to_map(random.uniform(0, (60, 40), (500, 2)))
    for points, found in (
        (centres, (danger.ground.ravel(), danger.air.ravel())),
        (anywhere, (danger.at(anywhere), danger.at(anywhere, flying=True))),
    ):
        apart = np.linalg.norm(points[:, None] - units, axis=2)
        expected = ((apart <= ranges + 4) & (apart >= ranges / 3 - 4)) @ ground
        assert found[0] == pytest.approx(expected) and not expected.all()
        assert found[1] == pytest.approx((apart <= air_ranges + 4) @ air)


def test_an_effect_adds_to_grids_that_were_read(plain):
    danger = Danger(plain).add([], 5, ground=1).add((10, 10), 5, ground=7)
    assert danger.ground.max() == 7 and not danger.air.any()
    danger.add([(12, 10)], 1.5, ground=20, air=20)
    assert (danger.ground.max(), danger.air.max()) == (27, 20)
    assert danger.is_safe([(14.99, 10), (15.01, 10)]).tolist() == [False, True]
    assert danger.is_safe((14.99, 10), tolerance=7) is True


def test_safety_is_not_sought_across_a_wall():
    m = bare(two_rooms())
    danger = Danger(m).add((34, 5), 7, ground=1, air=1)
    walked, here = Mover(m).nearest_safe([(39.5, 5.5), (5.25, 5)], danger)
    assert walked == (39.5, 9.5) and here == (5.25, 5)
    assert Mover(m, flying=True).nearest_safe((39.5, 5.5), danger) == (41.5, 5.5)
    assert Mover(m).nearest_safe((5, 5), danger.add((5, 5), 1000, ground=1)) is None


@pytest.mark.parametrize("seed", range(10))
def test_the_nearest_safe_place_is_nearest(seed):
    random = np.random.default_rng(seed)
    m = bare(random.random((30, 30)) < 0.8)
    danger = Danger(m).add(random.uniform(0, 30, (5, 2)), 7, ground=1)
    units = m.terrain.frame.centres(random.choice(np.flatnonzero(m.passable), 20))
    for unit, place in zip(units, Mover(m).nearest_safe(units, danger), strict=True):
        least = m.navigator.distance_field([unit])[danger.ground == 0].min()
        assert (m.navigator.distance(unit, place) if place else math.inf) == pytest.approx(least)


@pytest.mark.parametrize("flying", [False, True])
def test_units_that_follow_their_waypoints_go_round_danger(plain, flying):
    danger, mover = Danger(plain, margin=1).add((30, 20), 8, 10, 10), Mover(plain, 1, flying=flying)
    units = np.array([(5.2, 20.1), (10, 25), (15, 12), (58, 2)])
    for _ in range(70):
        ways = (
            np.array([w.position for w in mover.next_waypoint(units, (55.2, 20), danger)]) - units
        )
        units += ways / np.maximum(np.hypot(*ways.T), 1)[:, None]
        assert np.hypot(*(units - (30, 20)).T).min() > 8
    assert units == pytest.approx(np.tile((55.2, 20), (4, 1)))


def test_each_unit_may_have_its_own_goal():
    mover = Mover(bare(two_rooms(gap=0)))
    units, goals = [(5.5, 5.5)] * 3, [(30.5, 5.5), (5.5, 30.5), (80, 5)]
    east, south, none = mover.next_waypoint(units, goals, ahead=4)
    assert (east.position, south.position, none) == ((9.5, 5.5), (5.5, 9.5), None)
    assert mover.next_waypoint([], (5, 5)) == []


@pytest.mark.parametrize("seed", range(12))
def test_a_field_with_a_cost_holds_the_cost_of_each_path(seed):
    random = np.random.default_rng(seed)
    navigator = bare(random.random((20, 25)) < 0.85).navigator
    cost = random.choice([0, 1e-3, 1, 7, 1e9, np.inf][seed % 3 :], (20, 25))
    cells = random.choice(np.flatnonzero(navigator.passable), 23)
    sources, points = np.split(navigator.frame.centres(cells), [3])
    field = navigator.distance_field(sources, cost=cost)
    for point, cell in zip(points, cells[3:], strict=True):
        paths = [navigator.path(point, source, cost=cost) for source in sources]
        least = min((path.cost for path in paths if path), default=math.inf)
        assert field.item(cell) == pytest.approx(least, rel=1e-9, abs=1e-4)
    limited = navigator.distance_field(sources, limit=9, cost=cost)
    assert np.array_equal(limited, np.where(field <= 9, field, np.inf))


def test_bad_input_is_refused(plain):
    mover, danger = Mover(plain), Danger(plain)
    for call in (
        lambda: danger.add([(1, 1)], -1),
        lambda: danger.add([(1, 1)], 1, ground=math.nan),
        lambda: danger.add([(1, 1)], [1, 2]),
        lambda: danger.at((99, 1)),
        lambda: mover.next_waypoint([(1, 1)] * 3, [(2, 2)] * 2),
        lambda: mover.next_waypoint((1, 1), (2, 2), Danger(bare(np.ones((5, 5))))),
        lambda: mover.nearest_safe((1, 1), danger.ground),
        lambda: Mover(plain, flying=True, jump=True),
        lambda: Mover(plain, links=[(1, 1), (2, 2)]),
    ):
        with pytest.raises(TerrainError):
            call()
