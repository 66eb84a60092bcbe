import math

import numpy as np
import pytest

import pipeline
from benchmarks.strategy import WALLS
from pipeline.strategy import wall
from tests.shared import real_maps
from tests.strategy.scenes import two_rooms

WEST, EAST = (3, 20), (82, 20)


def distance(m, boxes, radius, a=WEST, b=EAST):
    built = m.with_buildings(boxes)
    return built.distance_field([a], radius)[m.frame.cell(b)]


def check(m, found, radius, a=WEST, b=EAST):
    assert found, found.reason
    taken = m.state.passable & ~m.with_buildings(found.buildings).state.passable
    assert m.terrain.buildable[taken].all()
    assert taken.sum() == sum(site.width * site.height for site in found.buildings)
    assert distance(m, [*found.buildings, *filter(None, [found.door])], radius, a, b) == math.inf
    assert not found.door or distance(m, found.buildings, radius, a, b) < math.inf


@pytest.fixture(scope="module")
def rooms(analyze):
    return analyze(two_rooms(gap=8))


@pytest.mark.parametrize(("radius", "count"), [(0, 4), (0.5, 4), (1, 3), (1.5, 2), (2, 1), (5, 0)])
def test_larger_units_are_stopped_by_fewer_buildings(rooms, radius, count):
    found = wall(rooms, 1, [(2, 2)] * 6, radius)
    assert found and len(found.buildings) == count
    if count:
        check(rooms, found, radius, (10, 20), (75, 20))


@pytest.mark.parametrize(("radius", "door", "width"), [(0.4, True, 1), (1, True, 2), (0.4, 3, 3)])
def test_a_door_is_the_only_way_through(rooms, radius, door, width):
    found = wall(rooms, rooms.chokepoints[0], [(3, 3), (3, 3), (2, 2)], radius, door=door)
    check(rooms, found, radius)
    assert found.door.width == width


@pytest.mark.parametrize("top", [WEST, EAST])
def test_a_ramp_is_walled_at_the_chosen_end(analyze, top):
    buildable = two_rooms()
    buildable[:, 40:46] = False
    m = analyze(two_rooms(), buildable=buildable)
    found = wall(m, 1, [(3, 3)] * 3, inside=m.region_at(top).id)
    check(m, found, 0)
    assert {m.region_at(site[:2]) for site in found.buildings} == {m.region_at(top)}


def test_a_rock_in_the_pass_saves_a_building(analyze):
    ground = two_rooms(gap=9)
    ground[19:22, 42:44] = False
    m = analyze(ground)
    check(m, wall(m, 1, [(3, 3)] * 2), 0)


def test_a_door_is_no_crack(analyze):
    m = analyze(two_rooms(gap=9), profile={"min_gap": 2})
    found = wall(m, 1, [(2, 2), (3, 3)] * 3, door=True)
    assert found and distance(m, found.buildings, 0) < math.inf


def test_one_of_two_ways_can_be_walled(analyze):
    ground = two_rooms()
    ground[28:32, 40:46] = True
    m = analyze(ground)
    walls = [wall(m, gate, [(2, 2)] * 2).buildings for gate in m.chokepoints]
    assert [distance(m, boxes, 0) < math.inf for boxes in walls] == [True, True]
    assert distance(m, walls[0] + walls[1], 0) == math.inf


@pytest.mark.parametrize("seed", range(12))
def test_every_wall_on_rough_ground_holds(analyze, seed):
    random = np.random.default_rng(seed)
    ground = two_rooms(gap=7)
    ground[:, 30:56] &= random.random((40, 26)) > 0.01
    m = analyze(ground, buildable=ground & (random.random(ground.shape) > 0.04))
    radius, door = [0, 0.7, 1, 1.3][seed % 4], seed % 3 == 0
    found = wall(m, m.nearest_chokepoint((43, 20)), [(3, 2), (2, 2)] * 4, radius, door=door)
    if distance(m, [], radius) < math.inf:
        check(m, found, radius)


def test_the_reason_is_given_when_there_is_no_wall(rooms, analyze):
    short = wall(rooms, 1, [(2, 2)] * 2)
    assert not short and short.reason == "the buildings span 4, and the chokepoint is 8 wide"
    paved = analyze(two_rooms(), buildable=np.zeros((40, 86)))
    assert "none of the buildings can be built" in wall(paved, 1, [(2, 2)] * 9).reason
    road = analyze(two_rooms(), buildable=np.indices((40, 86))[0] != 20)
    assert "cannot span the buildable ground" in wall(road, 1, [(2, 2)] * 9).reason
    assert "no buildings" in wall(rooms, 1, []).reason


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"chokepoint": 9}, "no chokepoint has the id 9"),
        ({"sizes": [(2, -1)]}, "size"),
        ({"sizes": [(2, 2)] * 99}, "too many"),
        ({"radius": math.nan}, "radius"),
        ({"radius": 2, "door": 1}, "at least 4 wide"),
        ({"inside": 7}, "one of the regions"),
    ],
)
def test_bad_input_is_refused(rooms, changes, message):
    with pytest.raises(pipeline.TerrainError, match=message):
        wall(rooms, **{"chokepoint": 1, "sizes": [(2, 2)]} | changes)


@pytest.mark.parametrize(
    "path",
    real_maps(
        "broodwar/standard/destination",
        "broodwar/standard/icarus",
        "broodwar/standard/empire-of-the-sun",
        "sc2/pillars-of-gold",
    ),
)
def test_real_mains_and_naturals_are_walled(real, path):
    m = real(path)
    sizes, radius = WALLS[m.terrain.profile.name]
    for role in (role for role in m.roles if role.role in ("main", "natural")):
        boxes = []
        for gate in (m.chokepoints[number - 1] for number in role.entrances):
            [inside] = set(gate.regions) & set(role.regions)
            found = wall(m, gate, sizes, radius, inside=inside)
            assert found, found.reason
            boxes += found.buildings
        enemy = next(base for base in m.bases if base.is_start and base.id != role.start)
        assert (
            distance(m, boxes, radius, m.bases[role.base - 1].position, enemy.position) == math.inf
        )


def test_no_wall_stands_on_a_plate(analyze):
    ground = np.ones((30, 60), bool)
    ground[:12, 29:31] = ground[18:, 29:31] = False
    plate = {
        "kind": "marker",
        "name": "UnbuildableBricks",
        "x": 30,
        "y": 15,
        "width": 2,
        "height": 2,
    }
    found = wall(analyze(ground, objects=[plate], profile="sc2"), 1, [(2, 2)] * 6)
    assert found and all(max(abs(x - 30), abs(y - 15)) >= 2 for x, y, *_ in found.buildings)


def test_my_wall_blocks_my_ramp_and_leaves_the_roles(analyze):
    m = analyze(pipeline.generate(seed=1, profile="sc2"))
    ramp = m.chokepoints[m.roles[0].entrances[0] - 1]
    walled = m.with_buildings(wall(m, ramp, [(3, 3), (2, 2)] * 4, 0.375).buildings)
    assert walled.chokepoints[ramp.id - 1].blocked and list(walled.roles) == list(m.roles)
    again = wall(walled, ramp.id, [(3, 3)], 0.375)
    assert again and not again.buildings
