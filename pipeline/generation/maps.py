"""Generate a map: try plans until one gives ground that is playable and fair."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.arguments import typed
from pipeline.errors import TerrainError
from pipeline.generation.canvas import Canvas
from pipeline.generation.fairness import is_playable
from pipeline.generation.ladder import GROUND, RUSH, is_like_ladder
from pipeline.generation.land import Land, grow_land
from pipeline.generation.neutrals import lay_rocks, lay_tower, lookout
from pipeline.generation.plan import Blueprint, draw_plan
from pipeline.generation.resources import PATCHES, facing, lay_base
from pipeline.generation.seats import seat_players
from pipeline.generation.zones import BASE_RADIUS, FRONT
from pipeline.grid.flood import flood
from pipeline.model import checks
from pipeline.model.objects import MapObject
from pipeline.model.profiles import Profile, ProfileLike, get_profile
from pipeline.model.terrain import Terrain

SYMMETRIES = ("none", "rotate", "mirror")
MAX_SIZE = 4096
#: The usual side of a map for each number of players, in the plan's units.
ROOMY = {2: 128, 3: 160, 4: 160, 5: 192, 6: 208, 7: 224, 8: 240}
MOST_PLANS, MOST_MAPS = 400, 40


@typed
def generate(
    players: int = 2,
    size: int | None = None,
    seed: int = 0,
    islands: bool = False,
    symmetry: str | None = None,
    profile: ProfileLike = "generic",
) -> Terrain:
    """Return a random map with a main, a natural and further expansions for each player.

    `size` is the side in cells; by default it suits the players. With `islands`, no player can
    walk to another. `symmetry` is "rotate", "mirror", or "none", which gives the players the same
    plan on different ground. The same arguments give the same map.
    """
    rules = get_profile(profile)
    players, seed = checks.whole("players", players, 2, 8), checks.whole("seed", seed, 0, 2**64 - 1)
    symmetry, islands = "none" if symmetry is None else symmetry, bool(islands)
    if symmetry not in SYMMETRIES:
        raise TerrainError(f"symmetry must be {', '.join(SYMMETRIES)}, not {symmetry!r:.60}")
    if symmetry == "mirror" and players % 2:
        raise TerrainError(f"a mirrored map needs an even number of players, not {players}")
    # The cells in a unit at which a hall, its resources and a cliff just fit in a base's zone.
    hall = max(rules.hall_width, rules.hall_height)
    least_unit = (hall / 2 + rules.resource_gap + 5.5 * rules.tile) / BASE_RADIUS
    tiles = (ROOMY[players] + 4 * players * bool(islands)) * least_unit / rules.tile
    usual = math.ceil(tiles / 8) * 8 * rules.tile
    size = checks.whole("size", usual if size is None else size, 1, MAX_SIZE)
    if size % rules.tile:
        raise TerrainError(f"size must be a multiple of the build tile, {rules.tile}, not {size}")
    # A larger map gets larger zones, and a few more of them.
    canvas = Canvas(size, least_unit * max(size / usual, 1) ** 0.7)

    random, built = np.random.default_rng(seed), 0
    seats, half = seat_players(players, symmetry == "mirror"), size / canvas.unit / 2
    for_ladder = players == 2 and size == usual and not islands
    rush = (RUSH[0] * canvas.unit, RUSH[1] * canvas.unit) if for_ladder else (0, math.inf)
    for _ in range(MOST_PLANS):
        plan = draw_plan(random, seats, half, islands, is_sc2=rules.name == "sc2")
        if plan is None or (for_ladder and not is_like_ladder(plan)):
            continue
        terrain = _build(random, plan, canvas, least_unit, islands, symmetry, rules)
        has_room = not for_ladder or GROUND[0] <= terrain.walkable.mean() <= GROUND[1]
        if has_room and is_playable(terrain, plan, islands, rush):
            return terrain
        if (built := built + 1) == MOST_MAPS:
            break
    advice = f"try a size of {usual}" if size < usual else "check the profile's building rules"
    raise TerrainError(f"no fair map for {players} players fits in {size} x {size} cells; {advice}")


def _build(
    random: np.random.Generator,
    plan: Blueprint,
    canvas: Canvas,
    least_unit: float,
    islands: bool,
    symmetry: str,
    profile: Profile,
) -> Terrain:
    size, players = canvas.size, len(plan.seats)
    # A half turn and a mirror map the grid onto itself. There half is made, and the rest copied.
    exact = symmetry != "none" and players % 2 == 0
    pads, objects = {}, []
    tower = lookout(plan) if profile.name == "sc2" else None
    for index, zone in enumerate(plan.zones):
        is_made = not exact or zone.player < players // 2
        if zone.role in PATCHES:
            direction = facing(plan, index)
            pad = min(zone.radius + 0.6, BASE_RADIUS + 1.5) * least_unit / canvas.unit
            centre = zone.centre + direction * max(zone.radius - pad, 0) * 0.6
            pads[index] = centre, pad
            # The hall stands forward, which leaves room behind its minerals.
            hall = canvas.to_cells(centre - direction * pad / 8)
            if is_made:
                handed = -1 if plan.seats[zone.player].flipped else 1
                objects += lay_base(zone.role, hall, direction, handed, profile)
        if zone.number == FRONT:
            pads[index] = zone.centre, zone.radius - 0.5
        if zone.number == tower and is_made:
            objects.append(lay_tower(canvas.to_cells(zone.centre)))
    land = grow_land(random, plan, canvas, pads, alike=symmetry != "none")
    if exact:
        turned = symmetry == "rotate"
        land = Land(*(_symmetric(grid, turned, players) for grid in land))
        objects += [o._replace(x=size - o.x, y=size - o.y if turned else o.y) for o in objects]
    return _terrain(land, objects, islands, profile)


def _symmetric(grid: NDArray[Any], turned: bool, players: int) -> NDArray[Any]:
    """Return a grid in which each cell and its twins have the value of the first of them."""
    moves: Any = (np.flip, np.rot90) if turned else (np.fliplr, np.flipud)
    order = np.arange(grid.size, dtype=np.int32).reshape(grid.shape)
    for move in moves[: 1 if players % 4 else 2]:
        grid = np.where(order <= move(order), grid, move(grid))
        order = np.minimum(order, move(order))
    return grid


def _terrain(land: Land, objects: list[MapObject], islands: bool, profile: Profile) -> Terrain:
    """Return the map, less the scraps of ground that nobody could use."""
    size, tile = len(land.walkable), profile.tile
    used = [int(o.y) * size + int(o.x) for o in objects if islands or o.kind == "start"]
    walkable = flood(land.walkable, used).owner >= 0
    flat = (walkable & land.flat).reshape(size // tile, tile, -1, tile).all(axis=(1, 3))
    height = np.rint(land.height * max(2 * profile.level_step, 4))
    objects = objects + lay_rocks(land.rocks & walkable)
    scale = 8 if profile.name == "broodwar" else 1
    objects = [o._replace(**{k: getattr(o, k) * scale for k in o._fields[1:5]}) for o in objects]
    return Terrain(walkable, flat, height, objects, profile, scale)
