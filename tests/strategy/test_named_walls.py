"""Walls of buildings by name: tight to the pixel, with add-ons, power and a door to plug."""

import math

import numpy as np
import pytest

import pipeline
from pipeline.strategy import wall
from tests.shared import real_maps
from tests.strategy.pixels import BROODWAR, passes
from tests.strategy.scenes import two_rooms

BARRACKS, DEPOT, ZERGLING = "Terran_Barracks", "Terran_Supply_Depot", "Zerg_Zergling"
TERRAN = [BARRACKS, DEPOT, DEPOT]
WEST, EAST = (200, 480), (1400, 480)


def pass_of(analyze, top, bottom, objects=(), rough=None):
    """Two Brood War rooms, and a pass between these rows of cells."""
    ground = np.ones((120, 200), bool)
    ground[:top, 84:116] = ground[bottom:, 84:116] = False
    if rough is not None:
        for column in range(84, 116, 4):
            more, less = rough.integers(0, 5, 2)
            ground[: top + more, column : column + 4] = False
            ground[bottom - less :, column : column + 4] = False
    m = analyze(ground, profile="broodwar", cell_size=8, objects=objects)
    return m, m.nearest_chokepoint((800, 480))


def named(found):
    return list(zip(found.names, found.buildings, strict=True))


def check_legal(m, sites):
    """Each is on whole, free, buildable tiles of its own."""
    size, tile = m.frame.cell_size, m.terrain.profile.tile
    free = m.terrain.buildable & m.terrain.passable()
    for x, y, width, height in np.divide(sites, size):
        left, top = x - width / 2, y - height / 2
        assert left % tile == top % tile == 0
        cells = free[int(top) : int(top + height), int(left) : int(left + width)]
        assert cells.all()
        cells[:] = False


@pytest.mark.parametrize(("unit", "is_found"), [(ZERGLING, False), ("Terran_Marine", True)])
def test_a_gap_of_just_the_units_size_leaks(analyze, unit, is_found):
    m, gate = pass_of(analyze, 52, 64)  # a gateway leaves 16 pixels above it
    found = wall(m, gate, ["Protoss_Gateway"], unit=unit)
    assert bool(found) == is_found and (found or "cannot span" in found.reason)
    assert wall(m, gate, [(128, 96)], unit=unit)


def test_the_depot_goes_above_the_barracks(analyze):
    m, gate = pass_of(analyze, 48, 68)
    found = wall(m, gate, [BARRACKS, DEPOT], unit=ZERGLING)
    sites = dict(named(found))
    assert sites[DEPOT].y < sites[BARRACKS].y and sites[DEPOT][2:] == (96, 64)
    assert not passes(m, named(found), ZERGLING, WEST, EAST)
    assert wall(m, gate, [BARRACKS, DEPOT]) == found == wall(m, gate, [BARRACKS, DEPOT], 8)


@pytest.mark.parametrize("seed", range(6))
def test_walls_on_rough_ground_hold_to_the_pixel(analyze, seed):
    random = np.random.default_rng(seed)
    x, y = random.integers(-40, 40, 2).tolist()
    egg = {"kind": "destructible", "name": "Zerg_Egg", "width": 32, "height": 32}
    m, gate = pass_of(analyze, 44, 76, [egg | {"x": 800 + x, "y": 480 + y}][: seed % 2], random)
    unit = [ZERGLING, "Protoss_Zealot", "Protoss_Dragoon"][seed % 3]
    found = wall(m, gate, [*TERRAN, *TERRAN, "Terran_Factory", "Terran_Academy"], unit=unit)
    assert found, found.reason
    check_legal(m, found.buildings + found.add_ons)
    assert not passes(m, named(found), unit, WEST, EAST)
    assert passes(m, named(found)[1:], unit, WEST, EAST)


def test_a_building_on_the_map_is_not_taken_to_fill_its_tiles(analyze):
    m, gate = pass_of(analyze, 52, 64)
    built = m.with_buildings([(800, 464, 128, 96)])
    assert built.chokepoint(gate.id).blocked
    assert wall(built, gate.id, [BARRACKS], unit=ZERGLING).names == (BARRACKS,)


def test_a_wall_that_can_lift_is_preferred(analyze):
    m, gate = pass_of(analyze, 48, 64)
    assert wall(m, gate, [DEPOT, DEPOT], unit=ZERGLING).names == (DEPOT, DEPOT)
    assert BARRACKS in wall(m, gate, TERRAN, unit=ZERGLING).names


def test_a_brood_war_door_is_plugged_and_powered(analyze):
    m, gate = pass_of(analyze, 48, 68)
    core, zealot = "Protoss_Cybernetics_Core", "Protoss_Zealot"
    inside = m.region_at(EAST)
    found = wall(m, gate, ["Protoss_Gateway"], unit=zealot, door=core, inside=inside)
    assert passes(m, named(found), zealot, WEST, EAST, diagonal=False)
    assert not passes(m, [*named(found), (found.plug, found.door)], zealot, WEST, EAST)
    check_legal(m, [*found.buildings, found.door, found.pylon])
    for site in (*found.buildings, found.door):
        assert site.x < found.pylon.x
        assert BROODWAR.is_powered((site.x - found.pylon.x) / 32, (site.y - found.pylon.y) / 32)


def main_ramps(m):
    for role in m.roles:
        if role.role == "main" and len(role.entrances) == 1:
            outside = m.role(role.start, "natural")
            yield role.entrances[0], m.base(role.base).position, m.base(outside.base).position


@pytest.mark.parametrize("path", real_maps("broodwar/standard/[ept]*"))
def test_real_brood_war_mains_are_tight(real, path):
    m, count = real(path), 0
    for ramp, home, natural in main_ramps(m):
        if found := wall(m, ramp, TERRAN, unit=ZERGLING):
            check_legal(m, found.buildings)
            assert not passes(m, named(found), ZERGLING, home, natural, reach=500)
            assert passes(m, named(found)[1:], ZERGLING, home, natural, reach=500)
            count += 1
    assert count >= len(list(main_ramps(m))) / 2


@pytest.fixture(params=["rooms", *real_maps("sc2/[pz]*")])
def ladder(request, analyze, real):
    """A map with entrances too wide for depots alone, and those with a point on each side."""
    if request.param == "rooms":
        return analyze(two_rooms(gap=6), profile="sc2"), [(1, (10, 20), (76, 20))]
    m = real(request.param)
    return m, list(main_ramps(m))


def test_the_mains_of_a_generated_map_can_be_walled(analyze):
    m = analyze(pipeline.generate(seed=1, profile="sc2"))
    ramps = list(main_ramps(m))
    assert len(ramps) == 2
    for ramp, home, natural in ramps:
        found = wall(m, ramp, ["Barracks", "SupplyDepot", "SupplyDepot"], unit="Zergling")
        assert m.path(home, natural, 0.375)
        assert m.with_buildings(found.buildings).path(home, natural, 0.375) is None


def test_a_terran_wall_leaves_room_for_the_add_on(ladder):
    m, entrances = ladder
    for ramp, home, natural in entrances:
        names = ["Barracks", "BarracksReactor", "SupplyDepot", "SupplyDepot"]
        found = wall(m, ramp, names, unit="Zergling")
        x, y, *_ = dict(named(found))["Barracks"]
        assert found.add_ons == ((x + 2.5, y - 0.5, 2, 2),)
        check_legal(m, list({*found.buildings, *found.add_ons}))
        assert m.with_buildings(found.buildings).path(home, natural, 0.375) is None


def test_a_protoss_wall_has_a_pylon_behind_it_and_a_door_to_plug(ladder):
    m, entrances = ladder
    for ramp, home, natural in entrances:
        names = ["Pylon", "Gateway", "CyberneticsCore"]
        found = wall(m, ramp, names, unit="Zergling", door=True, inside=m.region_at(home))
        assert named(found)[-1] == ("Pylon", found.pylon) and found.plug == "Pylon"
        assert all(math.dist(site[:2], found.pylon[:2]) <= 6.5 for site in found.buildings)
        check_legal(m, [*found.buildings, found.door])
        assert m.with_buildings(found.buildings).path(home, natural, 0.375)
        plugged = m.with_buildings([*found.buildings[:-1], found.door])
        assert not plugged.path(home, natural, 0.375) and plugged.path(home, found.pylon[:2])


def test_an_add_on_is_wall_only_if_it_is_listed_and_needed(analyze):
    ground, buildable = two_rooms(), np.zeros((40, 86), bool)
    ground[18, 44:46] = False
    buildable[19:22, 40:43] = buildable[19:21, 43:45] = True
    m = analyze(ground, buildable=buildable, profile="sc2")
    assert "add-on" in wall(m, 1, ["Barracks"]).reason
    assert wall(m, 1, ["Barracks", "Reactor"]).names == ("Barracks", "Reactor")
    m = analyze(two_rooms(gap=3), profile="sc2")
    assert wall(m, 1, ["Barracks", "Reactor"]).names == ("Barracks",)
    assert not wall(m, 1, ["Barracks"], add_ons=False).add_ons


@pytest.mark.parametrize(("unit", "is_found"), [("Zergling", False), ("Ultralisk", True)])
def test_small_units_get_between_corners(analyze, unit, is_found):
    buildable = np.zeros((40, 86), bool)
    buildable[18:20, 41:43] = buildable[20:22, 43:45] = True
    corners = analyze(two_rooms(), buildable=buildable, profile="sc2")
    assert wall(corners, 1, [(2, 2)] * 2, 0.375)
    assert bool(wall(corners, 1, ["SupplyDepot"] * 2, unit=unit)) == is_found


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        ("Barracks", {}, "must be a list"),
        (["Terran_Barracks"], {}, "did you mean Barracks"),
        (["Refinery"], {}, "on a geyser"),
        (["SupplyDepot", "Reactor"], {}, "must follow a building"),
        (["Barracks"], {"unit": "Mutalisk"}, "not a unit that walks"),
        (["Barracks"], {"unit": "Zergling", "radius": 1}, "not both"),
        (["Barracks"], {"door": "Zealot"}, "not a building"),
    ],
)
def test_bad_names_are_refused(analyze, names, options, message):
    with pytest.raises(pipeline.TerrainError, match=message):
        wall(analyze(two_rooms()), 1, names, **options)
