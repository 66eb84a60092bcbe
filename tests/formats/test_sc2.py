import numpy as np
import pytest

from pipeline.errors import TerrainError
from pipeline.formats import read
from pipeline.formats.sc2 import PLAYABLE_AREA, from_sc2
from tests.shared import MAPS, real_maps

pytest.importorskip("sc2")

from sc2.bot_ai import BotAI
from sc2.ids.unit_typeid import UnitTypeId

from tests.formats.bots import OWN, add_unit, blank_replies, prepare, replies, set_grid


def small_game(*neutrals, closed=np.s_[:0], **type_ids):
    """Return a bot on 48 x 40 cells. `closed` is unbuildable, and baked into the pathing grid."""
    buildable = np.ones((40, 48), bool)
    buildable[closed] = False
    pathable, height = buildable.copy(), np.full((40, 48), 191, np.uint8)
    pathable[6:11, 5:10] = False
    game = blank_replies(pathable, buildable, height, (40.5, 32.5), playable=(2, 4, 46, 38))
    add_unit(game, "CommandCenter", 7.5, 8.5, 2.75, OWN)
    for name, *place in neutrals:
        is_structure = name not in ("Dog", "PathingBlocker2x2")
        add_unit(game, name, *place, is_structure=is_structure, type_id=type_ids.get(name))
    return prepare(*game)


def test_bare_ground_and_the_playable_area():
    bot = small_game(
        ("MineralField", 14, 8.5, 1.125),
        ("VespeneGeyser", 7.5, 15.5, 1.8),
        ("XelNagaTower", 30, 10, 1),
        ("DestructibleRock4x4", 24, 20, 2.25),
        ("UnbuildablePlatesDestructible", 30, 30, 1.125),
        ("Dog", 33.3, 30.1, 0.4),
        closed=np.s_[18:22, 22:26],
    )
    terrain = from_sc2(bot)
    assert terrain.walkable[4:38, 2:46].all()
    assert terrain.walkable.sum() == 34 * 44
    assert (terrain.walkable & ~terrain.passable()).sum() == 2 + 9 + 4 + 16
    assert not terrain.buildable[18:22, 22:26].any() and not terrain.buildable[29:31, 29:31].any()
    assert terrain.buildable.sum() == 34 * 44 - 16 - 4
    assert (terrain.name, terrain.profile.name, terrain.frame.y_up) == ("Small", "sc2", True)
    assert [o[:3] for o in terrain.objects if o.kind == "start"] == [
        ("start", 7.5, 8.5),
        ("start", 40.5, 32.5),
    ]
    assert [o[1:6] for o in terrain.objects if o.kind == "marker"] == [
        (24, 21, 44, 34, PLAYABLE_AREA),
        (30, 30, 2, 2, "UnbuildablePlatesDestructible"),
    ]


@pytest.mark.parametrize(
    ("name", "radius", "kind", "size", "cells", "inside"),
    [
        ("DestructibleRockEx16x6", 3.2, "destructible", (6, 6), 32, (22, 17)),
        ("DestructibleRockEx12x6Vertical", 3, "destructible", (2, 6), 12, (23, 17)),
        ("DestructibleIce2x4Horizontal", 2, "destructible", (4, 2), 8, (22, 19)),
        ("DestructibleRampHorizontalHuge", 6, "destructible", (12, 4), 48, (18, 18)),
        ("DestructibleRampDiagonalHugeBLUR", 5.9, "destructible", (10, 10), 52, (27, 23)),
        ("DestructibleCityDebrisHugeDiagonalULBR", 5.9, "destructible", (10, 10), 52, (20, 23)),
        ("CollapsibleRockTowerDebris", 2.25, "destructible", (4, 4), 16, (22, 18)),
        ("PathingBlocker2x2", 1, "building", (2, 2), 4, (23, 19)),
    ],
)
def test_footprints(name, radius, kind, size, cells, inside):
    rock = from_sc2(small_game((name, 24, 20, radius))).objects[0]
    assert (rock.kind, (rock.width, rock.height), len(rock.cells)) == (kind, size, cells)
    assert inside in rock.cells


def test_amounts_are_the_usual_ones():
    amounts = {"LabMineralField": 1800, "RichMineralField750": 900, "MineralField450": None}
    amounts["RichVespeneGeyser"] = 2250
    terrain = from_sc2(small_game(*((name, 15 + 4 * n, 20, 1) for n, name in enumerate(amounts))))
    assert {o.name: o.amount for o in terrain.objects if o.name in amounts} == amounts


def test_type_ids_change_nothing():
    units = ("MineralField450", 14, 8.5, 1.125), ("InhibitorZoneSmall", 30, 30, 0.5)
    ids = UnitTypeId.MINERALFIELD450.value, UnitTypeId.INHIBITORZONESMALL.value
    swapped = small_game(*units, MineralField450=ids[1], InhibitorZoneSmall=ids[0])
    assert swapped.mineral_field[0].name == "InhibitorZoneSmall"
    assert from_sc2(swapped).digest == from_sc2(small_game(*units)).digest


def test_a_bot_outside_a_game():
    with pytest.raises(TerrainError, match="on_start"):
        from_sc2(BotAI())


@pytest.mark.parametrize("path", real_maps("sc2-api/*"))
def test_a_real_bot_gives_the_map_folder_from_both_spawns(path):
    data, info, observation = replies(path)
    terrain, folder = from_sc2(prepare(data, info, observation)), read(MAPS / "sc2" / path.name)
    assert terrain.fingerprint == folder.fingerprint

    # The other player's view: its own hall, resources and nearby rocks are baked in, not ours.
    start = info.game_info.start_raw
    units = observation.observation.raw_data.units
    hall = next(unit for unit in units if unit.unit_type == UnitTypeId.COMMANDCENTER.value)
    enemy = start.start_locations[0]
    hall.pos.x, hall.pos.y, enemy.x, enemy.y = enemy.x, enemy.y, hall.pos.x, hall.pos.y
    pathable = folder.walkable.copy()
    for o in folder.objects:
        if o.kind != "marker" and np.hypot(o.x - hall.pos.x, o.y - hall.pos.y) < 70:
            pathable.ravel()[folder.footprints.of(o.id)] = False
    set_grid(start.pathing_grid, pathable)
    units.reverse()
    for unit in units:
        unit.mineral_contents = 1800 - unit.mineral_contents
    assert from_sc2(prepare(data, info, observation)).digest == terrain.digest
