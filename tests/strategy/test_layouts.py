from collections import Counter

import numpy as np
import pytest
import shapely

import pipeline
from pipeline import TerrainError, strategy
from pipeline.games import game_of
from pipeline.games.plans import plans_of
from tests.shared import real_maps
from tests.strategy.scenes import base_objects

USES = ("production", "supply", "defense")


def valley(game):
    """A main in the west, whose one pass leads to a field with three bases and a second start."""
    ground = np.ones((48, 150), bool)
    ground[:, 48:52] = ground[:, 124:126] = False
    ground[22:26, 48:52] = ground[22:26, 124:126] = True
    halls = [(12.5, 24.5), (66.5, 10.5), (90.5, 38.5), (114.5, 10.5), (140.5, 24.5)]
    objects = [o for hall in halls for o in base_objects(*hall)]
    objects += [{"kind": "start", "x": x, "y": y} for x, y in halls[::4]]
    if game == "sc2":
        return pipeline.Terrain(ground, objects=objects, profile=game)
    for o in objects:
        o["x"] -= 0.5 * (o["kind"] == "start")
        o |= {key: 32 * o[key] for key in ("x", "y", "width", "height") if key in o}
    return pipeline.Terrain(ground.repeat(4, 0).repeat(4, 1), None, None, objects, game, 8)


def analysed(db, game):
    return db.analyze(valley(game), f"valley-{game}")


def box(x, y, width, height):
    return shapely.box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def check(m, base, found, goal, radius=None, wall=()):
    """Check a layout by geometry, and by paths on the map with all of it built."""
    profile, game = m.terrain.profile, game_of(m.terrain.profile)
    tile = profile.tile * m.frame.cell_size
    hall = (
        *base.position,
        *np.multiply([profile.hall_width, profile.hall_height], tile / profile.tile),
    )
    sites = [*found.buildings, *found.add_ons]
    shapes = [box(*site) for site in sites]
    whole = shapely.union_all(shapes)
    assert whole.area == sum(shape.area for shape in shapes)
    for x, y, width, height in np.divide(sites, m.frame.cell_size):
        under = np.s_[
            int(y - height / 2) : int(y + height / 2), int(x - width / 2) : int(x + width / 2)
        ]
        assert m.terrain.buildable[under].all()
    kept = [box(*hall), *(box(*site) for site in wall)]
    kept += [(kept[0].centroid | box(*m.object(n)[1:5])).convex_hull for n in base.resources]
    assert not whole.intersection(shapely.union_all(kept)).area

    pylons = []
    for site, name in zip(found.buildings, found.names, strict=True):
        traits = game.find(name).traits if name else ()
        pylons += [site[:2]] * ("gives_power" in traits)
        if "needs_power" in traits and not wall:
            assert game.is_powered(*(np.subtract(site[:2], pylons) / tile).T).any()
        if "takes_add_on" in traits:
            assert (*(site[:2] + np.multiply(game.add_on[:2], tile)), 2 * tile, 2 * tile) in sites
        if "needs_creep" in traits:
            assert np.hypot(*np.subtract(site[:2], base.position)) < 11 * tile

    radius = radius or game.find(plans_of(game).largest).radius * tile
    built, down = m.with_buildings([*sites, hall]), -1 if m.frame.y_up else 1
    field = built.distance_field([goal], radius)
    for x, y, _, height in found.sites("production"):
        row, column = m.frame.cell((x, y + down * (height / 2 + max(radius, tile))))
        assert np.isfinite(field[row - 1 : row + 1, column - 1 : column + 1]).any()


def planned(m, race):
    return [plans_of(game_of(m.terrain.profile)).buildings(race, use) for use in USES]


@pytest.mark.parametrize("race", ["Terran", "Protoss", "Zerg"])
@pytest.mark.parametrize("game", ["sc2", "broodwar"])
@pytest.mark.parametrize("has_regions", [True, False])
def test_a_race_s_buildings_all_find_sites(db, game, race, has_regions):
    m = analysed(db, game) if has_regions else pipeline.find_map(valley(game))
    lists = planned(m, race)
    found = strategy.layout(m, 1, *lists)
    assert found
    assert Counter(found.names) == Counter(name for names in lists for name in names)
    assert len(found.sites("production")) == len(lists[0])
    check(m, m.base(1), found, m.base(2).position)


@pytest.mark.parametrize("path", real_maps("sc2/[az]*", "broodwar/standard/[bfp]*"))
def test_on_real_maps(db, path):
    m = db.analyze(pipeline.read(path), "layouts", replace=True)
    start = m.base(m.roles[0].start)
    order = strategy.expansions(m, start)
    assert order[0].id == m.role(start, "natural").base
    for race in ("Terran", "Protoss", "Zerg"):
        found = strategy.layout(m, start, *planned(m, race))
        assert len(found.buildings) > 2 * len(found.unplaced)
        check(m, start, found, order[0].position)


@pytest.mark.parametrize("radius", [0.5, 1, 2])
def test_a_full_base_still_lets_units_out(db, radius):
    m = analysed(db, "sc2")
    found = strategy.layout(m, (12, 24), [(4, 3)] * 30, np.full((200, 2), 3), radius=radius)
    assert not found and len(found.buildings) + len(found.unplaced) == 230
    assert len(found.buildings) > 50 and set(found.names) == {None}
    assert all(m.region_at(site[:2]).id == m.base(1).region for site in found.buildings)
    check(m, m.base(1), found, m.base(2).position, radius)


def test_pylons_are_added_unless_they_stand(db):
    m = analysed(db, "sc2")
    found = strategy.layout(m, 1, ["Gateway"])
    assert (found.names, found.uses) == (("Pylon", "Gateway"), ("supply", "production"))
    pylon = found.sites("pylon")
    again = strategy.layout(m.with_buildings(pylon), 1, ["Gateway"], pylons=[pylon[0][:2]])
    assert again.names == ("Gateway",)


def test_a_wall_keeps_its_room_and_defense_stands_at_its_post(db):
    m = analysed(db, "sc2")
    gate = m.chokepoint(m.role(1, "main").entrances[0])
    wall = strategy.wall(m, gate, [(2, 2)] * 4, radius=1, door=True, inside=m.base(1).region)
    found = strategy.layout(m, 1, ["Factory"] * 9, ["SupplyDepot"] * 99, ["Bunker"], wall=wall)
    built = m.with_buildings(wall.buildings)
    check(built, m.base(1), found, m.base(2).position, wall=[*wall.buildings, wall.door])
    assert np.hypot(*np.subtract(found.sites("Bunker")[0][:2], gate.center)) < 9
    [turret] = strategy.layout(m, 1, defense=["MissileTurret"], guard=[(30, 5)]).buildings
    assert turret[:2] == pytest.approx((30, 5), abs=2)


def test_expansions_go_away_from_the_enemy(db):
    m = analysed(db, "sc2")
    for each in (m, m.with_buildings([(50, 24, 4, 4)]), pipeline.find_map(m.terrain)):
        assert [base.id for base in strategy.expansions(each, 1)] == [2, 3, 4]
        assert [base.id for base in strategy.expansions(each, (140, 24), enemy=1)] == [4, 3, 2]
    mined = m.without(m.base(3).resources)
    assert [base.id for base in strategy.expansions(mined, 1)] == [2, 4]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"production": "Barracks"}, "must be a list"),
        ({"production": ["Baracks"]}, "did you mean Barracks"),
        ({"supply": ["Marine"]}, "not a building"),
        ({"supply": ["Refinery"]}, "geyser"),
        ({"supply": [(2, 2)] * 201}, "over 200"),
        ({"defense": [(0, 2)]}, "positive"),
        ({"radius": 1, "unit": "Thor"}, "not both"),
        ({"radius": 99}, "radius"),
        ({"wall": [(1, 1, 2, 2)]}, "strategy.wall"),
        ({"guard": [(np.nan, 1)]}, "off the map|finite"),
    ],
)
def test_bad_input_is_refused(given, message):
    with pytest.raises(TerrainError, match=message):
        strategy.layout(pipeline.find_map(valley("sc2")), 1, **given)


def test_a_building_that_is_too_large_has_no_site():
    m = pipeline.find_map(valley("sc2"))
    assert strategy.layout(m, 1, [(500, 3), (60, 60)]).unplaced == ((500, 3), (60, 60))
