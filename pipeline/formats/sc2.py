"""StarCraft II, from a python-sc2 bot. The library itself is never imported."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.model.objects import RESOURCES, MapObject
from pipeline.model.profiles import ProfileLike
from pipeline.model.terrain import UNBUILDABLE, Terrain

#: The name of the marker whose box is the area that units, flying ones too, stay in.
PLAYABLE_AREA = "PlayableArea"

_MINERAL = re.compile(r"MineralField\D*(\d*)")
#: What a patch holds, by the number that ends its name. Each map sets its own for MineralField450.
_MINERALS = {"": 1800, "750": 900, "900": 900}
_GAS = 2250
#: Neutral units that python-sc2 calls destructible, though ground units pass over them.
_HARMLESS = re.compile("Unbuildable|Zone|Creep|ResourceBlocker|Bridge|Beacon|Pickup")
#: Those whose loss opens no way. A tower stands on a cliff, and falls beside itself.
_LASTING = re.compile("^PathingBlocker|Collapsible(?!.*Debris)")
#: A size in a name, as in Rock2x6Vertical. RockEx16x6 is the expansion's 6 x 6 rock.
_SIZE = re.compile(r"(?:Ex1)?(\d+)x(\d+)")
#: The first and last column in each row of a rock that runs from bottom left to upper right.
_DIAGONAL = ((2, 3), (1, 4), (0, 5), (0, 6), (1, 7), (2, 8), (3, 9), (4, 9), (5, 8), (6, 7))


def from_sc2(bot: Any, profile: ProfileLike = "sc2") -> Terrain:
    """Return the map of a `BotAI`, in `on_start`. It is the same from every spawn.

    The game's pathing grid is closed under the objects that this bot has seen. Bare ground is
    what is pathable, or buildable, or under an object. Amounts are the usual ones, since a bot
    knows only those at home. Critters, which wander, are left out.
    """
    try:
        info = bot.game_info
        starts = [bot.start_location, *bot.enemy_start_locations]
        pathable, buildable = info.pathing_grid.data_numpy > 0, info.placement_grid.data_numpy > 0
    except AttributeError as error:
        raise TerrainError("from_sc2 needs a BotAI in a game; call it in on_start") from error
    if starts[0] is None:
        raise TerrainError("the bot has no start location yet; call from_sc2 in on_start")

    left, bottom, width, height = info.playable_area
    playable = np.zeros_like(pathable)
    playable[bottom : bottom + height, left : left + width] = True
    objects = [
        MapObject("marker", left + width / 2, bottom + height / 2, width, height, PLAYABLE_AREA),
        *(MapObject("start", x, y, 5, 5, "StartLocation") for x, y in starts),
        *filter(None, (neutral_object(unit, pathable.shape) for unit in neutral_units(bot))),
    ]
    ground = pathable | buildable
    for o in objects:
        if o.kind == "destructible" and o.cells:
            columns, rows = zip(*o.cells, strict=True)
            ground[rows, columns] = True
        elif o.kind in RESOURCES:
            column, row = max(0, int(o.x - o.width / 2)), max(0, int(o.y - o.height / 2))
            ground[row : row + int(o.height), column : column + int(o.width)] = True
    grids = ground & playable, buildable & playable, info.terrain_height.data_numpy
    return Terrain(*grids, objects, profile, y_up=True, name=info.map_name)


def _box(kind: str, unit: Any, width: int, height: int) -> MapObject:
    """Return a unit as a box on whole cells, as the game places its footprint."""
    x, y = unit.position_tuple
    left, bottom = math.floor(x - width / 2 + 0.5), math.floor(y - height / 2 + 0.5)
    return MapObject(kind, left + width / 2, bottom + height / 2, width, height, unit.name)


def neutral_units(bot: Any) -> list[Any]:
    return [*bot.mineral_field, *bot.vespene_geyser, *bot.watchtowers, *bot.destructables]


def neutral_object(unit: Any, shape: tuple[int, ...]) -> MapObject | None:
    """Return a neutral unit as an object on a grid of this shape, or None for a critter.

    Only its name tells what it is: python-sc2 sorts units by type ids, which differ between builds.
    The game tells no footprints, but names and radii do.
    """
    name = unit.name
    if mineral := _MINERAL.search(name):
        return _box("mineral", unit, 2, 1)._replace(amount=_MINERALS.get(mineral[1]))
    if "Geyser" in name:
        return _box("geyser", unit, 3, 3)._replace(amount=_GAS)
    if name == "XelNagaTower":
        return _box("building", unit, 2, 2)
    if not (unit.is_structure or _LASTING.search(name)):
        return None
    if _HARMLESS.search(name):
        side = 2 if UNBUILDABLE in name else 1
        x, y = unit.position_tuple
        return MapObject("marker", x, y, side, side, name)
    covered = _footprint(name, unit.radius)
    kind = "building" if _LASTING.search(name) else "destructible"
    box = _box(kind, unit, covered.shape[1], covered.shape[0])
    corner = round(box.x - box.width / 2), round(box.y - box.height / 2)
    cells = (np.argwhere(covered.T) + corner).tolist()
    return box._replace(
        cells=tuple((x, y) for x, y in cells if 0 <= x < shape[1] and 0 <= y < shape[0])
    )


def _footprint(name: str, radius: float) -> NDArray[np.bool_]:
    """Return the cells that a neutral unit covers, with the southern row first."""
    if "BLUR" in name or "ULBR" in name:
        rising = np.array([[first <= x <= last for x in range(10)] for first, last in _DIAGONAL])
        return rising if "BLUR" in name else rising[::-1]
    if "Mineral" in name:
        return np.ones((1, 2), np.bool_)
    if size := _SIZE.search(name):
        short, long = sorted(map(int, size.groups()))
    elif "Huge" in name:
        short, long = 4, 12
    else:
        side = max(1, round(2 * radius))
        offsets = np.arange(side) - (side - 1) / 2
        return np.hypot(offsets, offsets[:, None]) <= max(radius, 0.75)
    covered = np.ones((short, long) if "Horizontal" in name else (long, short), np.bool_)
    if short == long == 6:
        covered[::5, ::5] = False
    return covered
