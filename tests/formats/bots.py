"""A real `BotAI` with no game running: its replies are recorded or made here."""

import asyncio
from itertools import count

import numpy as np
from s2clientprotocol import sc2api_pb2 as api
from sc2.bot_ai import BotAI
from sc2.client import Client
from sc2.game_data import GameData
from sc2.game_info import GameInfo
from sc2.game_state import GameState
from sc2.ids.ability_id import AbilityId
from sc2.ids.unit_typeid import UnitTypeId

OWN, NEUTRAL, ENEMY = 1, 3, 4
STRUCTURE, AT_A_POINT = 8, 2
_tags = count(1)


def replies(folder):
    """Return the game's first replies, as saved in a folder."""
    return (
        api.Response.FromString((folder / "data.pb").read_bytes()),
        api.Response.FromString((folder / "game_info.pb").read_bytes()),
        api.ResponseObservation.FromString((folder / "observation.pb").read_bytes()),
    )


def blank_replies(pathable, buildable, height, enemy_start, playable=None):
    """Return the first replies of a game on these grids, with no unit yet."""
    data, info, observation = api.Response(), api.Response(), api.ResponseObservation()
    start, raw = info.game_info.start_raw, observation.observation.raw_data
    info.game_info.map_name = "Small"
    info.game_info.player_info.add(player_id=1, type=1, race_requested=1, race_actual=1)
    start.map_size.y, start.map_size.x = pathable.shape
    area = start.playable_area
    area.p0.x, area.p0.y, area.p1.x, area.p1.y = playable or (0, 0, *pathable.shape[::-1])
    start.start_locations.add(x=enemy_start[0], y=enemy_start[1])
    set_grid(start.pathing_grid, pathable)
    set_grid(start.placement_grid, buildable)
    set_grid(start.terrain_height, height)
    set_grid(raw.map_state.visibility, np.zeros(pathable.shape, np.uint8))
    set_grid(raw.map_state.creep, np.zeros(pathable.shape, bool))
    return data, info, observation


def replies_of(terrain):
    """Return the first replies of a game on one of the project's own maps."""
    home, away = (o.position for o in terrain.objects if o.kind == "start")
    game = blank_replies(terrain.passable(), terrain.buildable, terrain.height, away)
    add_unit(game, "CommandCenter", *home, 2.75, OWN)
    for offset in (-1, 0, 1):
        add_unit(game, "SCV", home.x + offset, home.y + 3, 0.375, OWN, is_structure=False)
    names = {"mineral": "MineralField", "geyser": "VespeneGeyser"}
    for o in terrain.objects:
        if o.kind in names:
            add_unit(game, names[o.kind], o.x, o.y, o.width / 2)
    build = AbilityId.TERRANBUILD_SUPPLYDEPOT.value
    for ability in (AbilityId.MOVE_MOVE.value, build):
        game[0].data.abilities.add(ability_id=ability, available=True, target=AT_A_POINT)
    depot = {"unit_id": UnitTypeId.SUPPLYDEPOT.value, "name": "SupplyDepot", "ability_id": build}
    game[0].data.units.add(**depot, available=True, attributes=[STRUCTURE], mineral_cost=100)
    return game


def add_unit(game, name, x, y, radius, alliance=NEUTRAL, is_structure=True, type_id=None):
    """Add a unit to the observation, and its type to the data if that has none of this name."""
    data, _, observation = game
    kind = next((kind for kind in data.data.units if kind.name == name), None)
    if kind is None:
        kind = data.data.units.add(name=name, attributes=[STRUCTURE] * is_structure, available=True)
        kind.unit_id = type_id or UnitTypeId[name.upper()].value
    unit = observation.observation.raw_data.units.add(tag=next(_tags), unit_type=kind.unit_id)
    unit.pos.x, unit.pos.y, unit.radius, unit.alliance = x, y, radius, alliance
    unit.display_type = unit.build_progress = 1
    return unit


def remove_units(game, *units):
    listed = game[2].observation.raw_data.units
    for tag in [unit.tag for unit in units]:
        listed.remove(next(unit for unit in listed if unit.tag == tag))


class Recorder(Client):
    """Keeps the commands that python-sc2 would send to the game."""

    def __init__(self):
        super().__init__(ws=object())
        self.commands = []

    async def _execute(self, action):
        self.commands += [each.action_raw.unit_command for each in action.actions]
        return api.Response()


def prepare(data, info, observation, bot=None):
    bot = bot or BotAI()
    bot._initialize_variables()
    bot._prepare_start(Recorder(), 1, GameInfo(info.game_info), GameData(data.data))
    bot._prepare_step(GameState(observation), info)
    bot._prepare_first_step()
    return bot


def next_frame(bot, game):
    data, info, observation = game
    observation.observation.game_loop += 1
    bot.game_data = GameData(data.data)
    bot._prepare_step(GameState(observation), info)


def end_step(bot):
    """Return the commands that the step sends."""
    bot.client.commands = []
    asyncio.run(bot._after_step())
    return bot.client.commands


def set_grid(image, grid):
    image.size.y, image.size.x = grid.shape
    image.bits_per_pixel = 1 if grid.dtype == bool else 8
    image.data = (np.packbits(grid) if grid.dtype == bool else grid).tobytes()
