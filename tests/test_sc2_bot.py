"""The adapter and the example bot, from frame to frame and through to the commands sent."""

import asyncio

import numpy as np
import pytest

pytest.importorskip("sc2")

from sc2.ids.ability_id import AbilityId
from sc2.ids.effect_id import EffectId
from sc2.position import Point2, Point3

import pipeline
from examples import sc2_bot
from tests.formats.bots import (
    ENEMY,
    OWN,
    add_unit,
    end_step,
    next_frame,
    prepare,
    remove_units,
    replies,
    replies_of,
)
from tests.grids import EXAMPLE
from tests.shared import real_maps


@pytest.fixture(params=[EXAMPLE, *real_maps("sc2-api/*")], ids=lambda path: path.name)
def game(request):
    path = request.param
    if path != EXAMPLE:
        return replies(path)
    m = pipeline.find_map(pipeline.read(path))
    x, y = np.unravel_index(m.clearance.argmax(), m.clearance.shape)[::-1]
    add_unit(game := replies_of(m.terrain), "DestructibleRock4x4", x, y, 2.25)
    return game


@pytest.fixture
def bot(game):
    return prepare(*game)


@pytest.fixture
def m(bot, db, tmp_path):
    db.analyze(terrain := pipeline.from_sc2(bot), terrain.fingerprint).save(tmp_path / "map.npz")
    return pipeline.Sc2Map(bot, tmp_path)


def target(command):
    return command.target_world_space_pos.x, command.target_world_space_pos.y


def test_units_and_points_go_in_and_what_comes_out_can_be_sent(m, bot):
    worker, enemy = bot.workers[0], bot.enemy_start_locations[0]
    lengths = [m.distance(at, enemy) for at in (worker, worker.position, worker.position3d)]
    assert lengths == [m.plain.distance(worker.position_tuple, tuple(enemy))] * 3
    assert m.distance(bot.workers, Point3((*enemy, 12)))[0] == lengths[0]
    assert len(m.region_at(bot.workers.filter(lambda _: False))) == 0

    home = m.nearest_base(worker)
    ramp, field = m.route(worker, enemy)[0], m.influence(bot.workers, 1)
    assert field.at(worker) > 1 and home in m.bases and ramp.id in m.role(home, "main").entrances
    wall = m.wall(ramp, [(3, 3)] * 3 + [(2, 2)] * 3, 0.375)
    points = [home.position, ramp.center, *ramp.ends, m.snap(worker), wall.buildings[0].position]
    points += [*m.path(worker, enemy, smooth=True).points, m.dispositions(field).center]
    points.append(m.places_to_hold(home.position, {enemy})[0].position)
    assert {type(point) for point in points} == {Point2}
    for point in points:
        worker.move(point, queue=True)
    assert np.allclose([target(command) for command in end_step(bot)], points)


@pytest.mark.parametrize("is_learnt", [True, False])
def test_the_map_follows_the_game(m, bot, game, is_learnt):
    m = m if is_learnt else pipeline.Sc2Map(bot)

    def blocked_after_a_frame():
        before = m.state.passable
        next_frame(bot, game)
        has_changed = m.update()
        change = int(before.sum()) - int(m.state.passable.sum())
        assert has_changed == bool(change) and not m.update()
        return change

    def site(side):
        return m.place(m.influence(bot.workers, 1), "barracks", (side, side)).position

    assert m.has_regions == is_learnt and not m.state.gone
    assert not m.state.passable[m.frame.cell(bot.start_location)]
    for unit in game[2].observation.raw_data.units:  # as when they come into sight
        unit.tag += 2**40
    assert blocked_after_a_frame() == 0

    mineral = bot.mineral_field.closest_to(bot.start_location)
    resources = len(m.nearest_base(mineral).resources)
    remove_units(game, mineral)
    assert blocked_after_a_frame() < 0 and len(m.nearest_base(mineral).resources) == resources - 1
    remove_units(game, rock := max(bot.destructables, key=lambda unit: unit.radius))
    assert blocked_after_a_frame() < -12 and m.state.passable[m.frame.cell(rock.position)]

    for name, side, radius, owner, later in [
        ("Barracks", 3, 1.8125, OWN, "BarracksFlying"),
        ("SpineCrawler", 2, 1.125, ENEMY, "SpineCrawlerUprooted"),
        ("CollapsibleRockTowerDebris", 4, 2.25, 3, None),
        ("SupplyDepot", 2, 1.25, OWN, "SupplyDepotLowered"),
    ]:
        unit = add_unit(game, name, *(place := site(side)), radius, owner)
        assert blocked_after_a_frame() == side**2
        remove_units(game, unit)
        if later:
            add_unit(game, later, *place, radius, owner)
        assert blocked_after_a_frame() == -(side**2)
    assert max(abs(a - b) for a, b in zip(site(2), place, strict=True)) >= 2


def add_armed(game, name, place, weapon):
    """Add an enemy, and its weapon (target, damage, range) unless the game's data has one."""
    unit = add_unit(game, name, *place, 0.5, ENEMY, is_structure=False)
    kind = next(kind for kind in game[0].data.units if kind.name == name)
    if weapon and not kind.weapons:
        kind.weapons.add(type=weapon[0], damage=weapon[1], range=weapon[2], attacks=1, speed=1)
    return unit


def test_danger_comes_from_enemies_and_effects(bot, game):
    m, middle = pipeline.Sc2Map(bot), bot.game_info.map_center

    def is_hit(*distances, flying=False):
        next_frame(bot, game)
        danger = m.danger(margin=0)
        return [not danger.is_safe(middle.offset((away, 0)), flying) for away in distances]

    assert is_hit(0) == [False] and not m.danger().ground.any()
    tank = add_armed(game, "SiegeTankSieged", middle, (1, 40, 13))
    assert is_hit(1, 3, 13.4, 13.6) + is_hit(3, flying=True) == [False, True, True, False, False]
    remove_units(game, tank)
    ray = add_armed(game, "VoidRay", middle, None)
    assert is_hit(6.4, 6.6) == is_hit(6.4, 6.6, flying=True) == [True, False]
    ray.build_progress = 0.5
    assert is_hit(1) == [False]

    effects = game[2].observation.raw_data.effects
    zone = effects.add(effect_id=EffectId.LIBERATORTARGETMORPHPERSISTENT.value, alliance=OWN)
    storm = effects.add(effect_id=EffectId.PSISTORMPERSISTENT.value, alliance=OWN)
    for effect in (zone, storm):
        effect.pos.add(x=middle.x, y=middle.y)
    assert is_hit(1, 4) == [True, False]
    zone.alliance = ENEMY
    assert is_hit(4, 6) + is_hit(4, flying=True) == [True, False, False]

    waypoints = m.Mover(0.375).next_waypoint(bot.workers, bot.enemy_start_locations[0], m.danger())
    for worker, waypoint in zip(bot.workers, waypoints, strict=True):
        worker.move(waypoint.position)
    assert sum(len(command.unit_tags) for command in end_step(bot)) == len(bot.workers)


def test_the_bot_plays_with_no_snapshot_then_learns_one_and_plays_from_it(
    url, monkeypatch, tmp_path, game
):
    common = game[2].observation.player_common
    common.minerals, common.food_used, common.food_cap = 100, 14, 15
    for learn, has_regions in ((False, False), (True, True), (False, True)):
        monkeypatch.setenv("TERRAIN_DATABASE_URL", url if learn else "not a server")
        sc2_bot.warm_up(tmp_path)
        bot = prepare(*game, sc2_bot.Scout(tmp_path, learn))
        asyncio.run(bot.on_start())
        asyncio.run(bot.on_step(0))
        *scouting, building, guarding = end_step(bot)
        m, home, away = bot.map, bot.start_location, bot.enemy_start_locations[0]
        assert m.has_regions == has_regions
        assert building.ability_id == AbilityId.TERRANBUILD_SUPPLYDEPOT.value
        assert bot.in_placement_grid(Point2(target(building)))
        if has_regions:
            ramps = [m.chokepoint(ramp).center for ramp in m.role(home, "main").entrances]
            assert Point2(target(building)).distance_to_closest(ramps) < 8
        assert m.distance(target(scouting[-1]), away) < m.distance(home, away) / 2
        assert m.distance(target(guarding), home) < m.distance(home, away) / 2
    assert m.nearest_base(target(scouting[-1])).id == m.role(away, "natural").base

    scout = bot.workers.by_tag(bot.scout).position
    add_armed(game, "Marine", scout.offset((1, 0)), (3, 6, 5))
    next_frame(bot, game)
    asyncio.run(bot.on_step(1))
    assert 6.5 < scout.offset((1, 0)).distance_to(Point2(target(end_step(bot)[0]))) < 8
