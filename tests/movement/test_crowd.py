import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist, pdist

from pipeline import TerrainError
from pipeline.grid.walkway import grid_radius
from pipeline.movement import Crowd, Flocking, distinct_routes
from tests.navigation.test_fits import slanted
from tests.shared import MAPS, needs_maps

WEST, EAST = (20, 30), (90, 30)


def doors(*spans, length=4):
    """A wall down the middle, from x = 52, open at each span of rows."""
    ground = np.ones((60, 110), bool)
    ground[:, 52 : 52 + length] = False
    for first, last in spans:
        ground[first:last] = True
    return ground


@pytest.fixture(scope="module")
def plain(analyze):
    return analyze(doors((0, 60)))


@pytest.fixture(scope="module")
def gate(analyze):
    return analyze(doors((29, 32)))


def march(crowd, radius, seconds=0.1, steps=3000):
    """Step until all have arrived, checking for overlaps. Return the positions after each step."""
    m, trail = crowd.map, []
    size = m.frame.cell_size
    least = (grid_radius(radius / size, m.terrain.profile.width_step) - 0.021) * size
    rim = least * np.array([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)])
    while crowd.groups:
        assert len(trail) < steps, "stuck"
        crowd.step(seconds)
        trail.append(points := crowd.positions[crowd.units])
        assert pdist(points).min(initial=np.inf) >= 2 * radius - 1e-6
        assert m.navigator.passable.take(
            m.frame.cells((points[:, None] + rim).reshape(-1, 2))
        ).all()
    return np.array(trail)


@pytest.mark.parametrize(
    ("width", "length", "radius", "formation", "seconds"),
    [
        (3, 4, 0.5, "box", 0.1),
        (1, 14, 0.5, "line", 0.1),
        (1, 4, 0.3, "wedge", 0.5),
        (2, 4, 0.9, "box", 0.25),
    ],
)
def test_100_units_cross_a_narrow_chokepoint(analyze, width, length, radius, formation, seconds):
    crowd = Crowd(analyze(doors((30, 30 + width), length=length)))
    group = crowd.move(crowd.spawn((15, 15), 100, radius, 4), (85, 35), formation)
    march(crowd, radius, seconds)
    assert group.arrived
    assert (crowd.positions[:, 0] > 52 + length).all()


@pytest.mark.parametrize("gap", [(1, 1), (0, 2), (1, 2), (2, 2), (3, 3), (1, 4), (3, 4)])
def test_units_get_through_a_slanted_gap_just_if_they_fit(analyze, gap):
    m, radius = analyze(slanted(*gap)), np.hypot(*gap) / 2
    crowd = Crowd(m)
    crowd.move(crowd.spawn((30, 8), 4, radius, 4), (8, 30))
    march(crowd, radius, 0.25, steps=400)
    assert (crowd.positions[:, 0] < 17).all()

    crowd, middle = Crowd(m), 17 + np.divide(gap, 2)
    wide = crowd.add([(30, 8)], radius + 0.05, 4)
    assert crowd.move(wide, (8, 30)) is None
    for _ in range(60):
        crowd.step(0.25, wide, np.add(middle, (-1, 1)) - crowd.positions)
    assert np.dot(crowd.positions[0] - middle, (gap[1], -gap[0])) > 0


@pytest.mark.parametrize("radius", [0.875, 1])
def test_large_units_pass_a_slanted_ramp_that_a_path_takes(analyze, radius):
    rows, columns = np.indices((50, 50))
    crowd = Crowd(
        analyze((abs(rows + columns - 50) > 3) | (abs(rows - columns) <= 1), profile="sc2")
    )
    group = crowd.move(crowd.spawn((10, 10), 10, radius, 4), (40, 40))
    march(crowd, radius, 0.25, steps=400)
    assert group.arrived and (crowd.positions.sum(axis=1) > 54).all()


def test_a_formation_narrows_and_forms_again(gate):
    crowd = Crowd(gate)
    crowd.move(crowd.spawn(WEST, 36, 0.5, 4), EAST)
    trail = march(crowd, 0.5)
    x, y = trail[..., 0], trail[..., 1]
    assert np.ptp(y[(x > 34) & (x < 38)]) > 6
    assert np.ptp(trail[-1], axis=0) == pytest.approx([7, 7], abs=0.5)
    assert trail[-1].mean(axis=0) == pytest.approx(EAST, abs=1)


@pytest.mark.parametrize(
    ("formation", "size"), [("line", (0, 15)), ("column", (7, 1)), ("wedge", (3, 6)), (8, (1, 7))]
)
def test_formations_have_their_shape(plain, formation, size):
    crowd = Crowd(plain)
    crowd.move(crowd.spawn(WEST, 16, 0.5, 4), EAST, formation)
    assert np.ptp(march(crowd, 0.5)[-1], axis=0) / 1.4 == pytest.approx(size, abs=0.4)


def test_fast_units_keep_to_the_pace_of_slow_ones(plain):
    crowd = Crowd(plain)
    crowd.move(crowd.add([(10, 29), (10, 31)], 0.5, [2, 8]), EAST)
    assert np.ptp(march(crowd, 0.5)[..., 0], axis=1).max() < 2


@pytest.mark.parametrize("first", [0, 1])
def test_the_higher_priority_reserves_the_chokepoint(gate, first):
    crowd = Crowd(gate)
    armies = [crowd.spawn(start, 40, 0.5, 4) for start in (WEST, EAST)]
    for number, goal in enumerate((EAST, WEST)):
        crowd.move(armies[number], goal, priority=number == first)
    inside = abs(march(crowd, 0.5)[..., 0] - 54) < 2
    before, after = (np.flatnonzero(inside[:, armies[n]].any(axis=1)) for n in (first, 1 - first))
    assert before.max() < after.min()
    assert crowd.positions[armies[0], 0].min() > 56 > crowd.positions[armies[1], 0].max()


def test_idle_units_make_way(analyze):
    crowd = Crowd(analyze(doors((30, 31), length=10)))
    crowd.add([(x + 0.5, 30.5) for x in range(52, 62)], 0.4, 4)
    group = crowd.move(crowd.spawn(WEST, 5, 0.4, 4), EAST)
    march(crowd, 0.4)
    assert crowd.positions[group.units].mean(axis=0) == pytest.approx(EAST, abs=2)


def test_units_go_round_a_far_wider_one_that_stands_still(plain):
    crowd = Crowd(plain)
    [rock] = crowd.add([(55, 31)], 8, 0)
    units = crowd.spawn(WEST, 20, 0.5, 4)
    for _ in range(200):
        crowd.step(0.1, units, [(4, 0)] * 20)
        assert cdist(crowd.positions[units], [(55, 31)]).min() >= 8.5 - 1e-6
    assert crowd.positions[rock] == pytest.approx([55, 31])
    assert np.median(crowd.positions[units, 0]) > 65


def test_a_group_splits_over_two_routes_by_their_width(analyze):
    m = analyze(doors((14, 20), (42, 45)))
    assert len(distinct_routes(m, WEST, EAST, 3)) == 2
    assert len(distinct_routes(m, (50, 16), (58, 16), 3)) == 1
    crowd = Crowd(m)
    assert len(crowd.split(crowd.spawn(WEST, 60, 0.5, 4), EAST)) == 2
    trail = march(crowd, 0.5)
    crossed_at = trail[(trail[..., 0] > 54).argmax(axis=0), np.arange(60), 1]
    assert 36 <= (crossed_at < 30).sum() <= 44
    assert np.hypot(*(trail[-1] - EAST).T).max() < 15


def flown(m, **weights):
    """Fly a loose flock in which every other unit wants to veer."""
    crowd = Crowd(m, Flocking(0, 0, 0, 0)._replace(**weights))
    units = crowd.add([(10, 30), (10, 31.5)], 0.5, 4)
    crowd.step(0.1, units, [(2, 0), (2, 0)])
    for _ in range(3):
        crowd.step(0.1, units, [(2, 0), (2, 0.5)])
    return pdist(crowd.positions)[0], pdist(crowd.velocities)[0]


def test_cohesion_and_alignment(plain):
    gap, disagreement = flown(plain)
    assert flown(plain, cohesion=0.2)[0] < gap
    assert flown(plain, alignment=0.3)[1] < disagreement


def test_stacked_units_separate(plain):
    crowd = Crowd(plain)
    crowd.add([WEST] * 30, 0.5, 4)
    crowd.step(5)
    assert pdist(crowd.positions).min() > 1


@pytest.mark.parametrize("avoidance", [0, 0.6])
def test_avoidance_swerves_before_what_stands_dead_ahead(plain, avoidance):
    crowd = Crowd(plain, Flocking(avoidance=avoidance))
    crowd.add([(10.5, 30.5), (15.5, 30.5)], 0.5, [4, 0])
    crowd.step(1, [0], [(4, 0)])
    assert (abs(crowd.positions[0, 1] - 30.5) > 0.1) == (avoidance > 0)
    crowd.step(2, [0], [(4, 0)])
    assert crowd.positions[0, 0] > 17
    assert crowd.positions[1].tolist() == [15.5, 30.5]


def test_groups_arrive_on_rough_ground(analyze):
    random = np.random.default_rng(0)
    for blur in (1.5, 2, 3):
        m = analyze(gaussian_filter(random.normal(size=(70, 70)), blur) > -0.06 / blur)
        for radius in (0.2, 0.5, 0.7):
            ends = m.frame.centres(random.choice(np.flatnonzero(m.state.islands == 1), 2))
            crowd = Crowd(m)
            for start, goal in (ends, ends[::-1]):
                crowd.move(crowd.spawn(start, 12, radius, 8 * radius), goal)
            march(crowd, radius, 0.2)


def test_lengths_are_in_map_units(analyze, gate):
    ends = []
    for m in (gate, analyze(doors((29, 32)), transform=(8, 0, 100, 0, 8, -50))):
        crowd, size = Crowd(m), m.frame.cell_size
        crowd.move(crowd.spawn(m.frame.to_map(WEST), 9, size / 2, 4 * size), m.frame.to_map(EAST))
        ends.append(m.frame.to_grid(march(crowd, size / 2)[-1]))
    assert cdist(*ends).min(axis=1).max() < 0.2


def test_orders_change_and_units_die_on_the_way(gate):
    crowd = Crowd(gate)
    units = crowd.spawn(WEST, 20, 0.5, 4)
    group = crowd.move(units, EAST)
    crowd.step(2)
    crowd.remove(units[:5])
    crowd.move(units[5:10], (10, 10))
    crowd.stop(units[10:11])
    crowd.place(units[11:12], [(100, 55)])
    march(crowd, 0.5)
    assert sorted(group.units) == units[11:].tolist()
    assert crowd.positions[units[5:10]].mean(axis=0) == pytest.approx((10, 10), abs=1.5)
    assert np.hypot(*(crowd.positions[units[11:]] - EAST).T).max() < 5


def test_no_way_gives_no_group(analyze, gate):
    crowd = Crowd(analyze(doors()))
    units = crowd.add([WEST, (21, 30), EAST], 0.4, 4)
    assert crowd.move(units[:2], EAST) is None
    assert crowd.split(units[:2], EAST) == []
    assert sorted(crowd.move(units, (5, 5)).units) == [0, 1]
    crowd = Crowd(gate)
    assert crowd.move(crowd.add([WEST], 2, 4), EAST) is None
    assert crowd.move([], EAST) is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda crowd: crowd.add([(53, 5)], 0.5, 1), "blocked ground"),
        (lambda crowd: crowd.add([(np.nan, 5)], 0.5, 1), "off the map"),
        (lambda crowd: crowd.add([WEST], 0, 1), "radius"),
        (lambda crowd: crowd.add([WEST], 0.5, np.inf), "speed"),
        (lambda crowd: crowd.spawn(WEST, 10**6, 0.5, 1), "there is room for"),
        (lambda crowd: crowd.move([-1], EAST), "no unit -1"),
        (lambda crowd: crowd.move([0, 0], EAST), "different ids"),
        (lambda crowd: crowd.move([0], EAST, "circle"), "a formation is"),
        (lambda crowd: crowd.move([0], crowd.map.air_path((9, 9), (99, 9))), "no room"),
        (lambda crowd: crowd.step(0), "seconds"),
        (lambda crowd: crowd.step(1e9), "too long"),
        (lambda crowd: crowd.step(1, [0], [(np.nan, 0)]), "not nan"),
    ],
)
def test_bad_input_is_refused(gate, call, message):
    crowd = Crowd(gate)
    crowd.add([WEST], 0.5, 4)
    with pytest.raises(TerrainError, match=message):
        call(crowd)


@needs_maps
@pytest.mark.parametrize(
    ("name", "count", "radius"),
    [
        ("sc2/ephemeron", 100, 0.625),
        ("sc2/ever-dream", 20, 1),
        ("broodwar/standard/destination", 100, 12),
    ],
)
def test_an_army_goes_from_main_to_main(real, name, count, radius):
    m = real(MAPS / name)
    crowd, (start, goal) = Crowd(m), [base.position for base in m.bases if base.is_start]
    crowd.move(crowd.spawn(start, count, radius, 8 * radius), goal)
    march(crowd, radius, 0.25)
    assert m.distance(goal, crowd.positions).max() < m.distance(start, goal) / 4


def test_no_velocity_takes_a_unit_off_the_map(plain):
    crowd = Crowd(plain)
    units = crowd.add([WEST, (20.5, 30), (20, 30.5)], radius=0.5, speed=2)
    for size in (1e16, 1e200, 1e308, np.inf, np.nan):
        with pytest.raises(TerrainError, match="velocities"):
            crowd.step(0.1, units[:1], [(size, size)])
    for weight in (0, 1e15):
        crowd.flocking = Flocking(*[float(weight)] * 4)
        for size in (1e-320, 1e-170, 1e-160, 1e15):
            crowd.place(units, [WEST, (20.5, 30), (20, 30.5)])
            crowd.step(0.1, units[:2], [(size, size), (-1, -1)])
            assert np.abs(crowd.positions - WEST).max() < 1
