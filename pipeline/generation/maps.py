"""Generate a map: try plans until one gives ground that is playable and fair."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.bases.sites import find_sites
from pipeline.errors import TerrainError
from pipeline.generation.land import Canvas, Land, grow_land
from pipeline.generation.plan import BASE_RADIUS, Blueprint, draw_plan
from pipeline.generation.resources import facing, lay_base
from pipeline.grid.flood import flood
from pipeline.model import checks
from pipeline.model.objects import MapObject
from pipeline.model.profiles import Profile, ProfileLike, get_profile
from pipeline.model.terrain import Terrain

SYMMETRIES = ("none", "rotate", "mirror")
MAX_SIZE = 4096
#: The usual side of a map for each number of players, in the plan's units.
ROOMY = {2: 128, 3: 160, 4: 160, 5: 192, 6: 208, 7: 224, 8: 240}
#: The most that one player's way to the nearest enemy may be longer than another's.
FAIR = 1.07
MOST_PLANS, MOST_MAPS = 400, 40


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
    symmetry = "none" if symmetry is None else symmetry
    if symmetry not in SYMMETRIES:
        raise TerrainError(f"symmetry must be {', '.join(SYMMETRIES)}, not {symmetry!r:.60}")
    if symmetry == "mirror" and players % 2:
        raise TerrainError(f"a mirrored map needs an even number of players, not {players}")
    # The cells in a unit at which a hall, its resources and a cliff just fit in a base's zone.
    hall = max(rules.hall_width, rules.hall_height)
    least_unit = (hall / 2 + rules.resource_gap + 6.5 * rules.tile) / BASE_RADIUS
    tiles = (ROOMY[players] + 4 * players * bool(islands)) * least_unit / rules.tile
    usual = math.ceil(tiles / 8) * 8 * rules.tile
    size = checks.whole("size", usual if size is None else size, 1, MAX_SIZE)
    if size % rules.tile:
        raise TerrainError(f"size must be a multiple of the build tile, {rules.tile}, not {size}")
    # A larger map gets larger zones, and a few more of them.
    canvas = Canvas(size, least_unit * max(size / usual, 1) ** 0.7)

    random, built = np.random.default_rng(seed), 0
    for _ in range(MOST_PLANS):
        plan = draw_plan(random, players, size / canvas.unit / 2, islands, symmetry == "mirror")
        if plan is None:
            continue
        terrain = _build(random, plan, canvas, least_unit, islands, symmetry, rules)
        if _is_playable(terrain, plan, islands):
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
    pad = BASE_RADIUS * least_unit / canvas.unit
    # A half turn and a mirror map the grid onto itself. There half is made, and the rest copied.
    exact = symmetry != "none" and players % 2 == 0
    pads, objects = {}, []
    for index, zone in enumerate(plan.zones):
        if zone.role != "field":
            direction = facing(plan, index)
            centre = zone.centre + direction * (zone.radius - pad) * 0.7
            pads[index] = centre, pad
            if not exact or zone.player < players // 2:
                handed = -1 if plan.seats[zone.player].flipped else 1
                in_cells = centre * canvas.unit + size / 2 * (1 + 1j)
                objects += lay_base(zone.role, in_cells, direction, handed, profile)
    land = grow_land(random, plan, canvas, pads, islands, alike=symmetry != "none")
    if exact:
        turned = symmetry == "rotate"
        land = Land(*(_copy_half(grid, turned) for grid in land))
        objects += [o._replace(x=size - o.x, y=size - o.y if turned else o.y) for o in objects]
    return _terrain(land, objects, islands, profile)


def _copy_half(grid: NDArray[Any], turned: bool) -> NDArray[Any]:
    """Return a grid in which each cell and its twin have the value of the first of the two."""
    flip = np.s_[::-1, ::-1] if turned else np.s_[:, ::-1]
    order = np.arange(grid.size, dtype=np.int32).reshape(grid.shape)
    return np.where(order <= order[flip], grid, grid[flip])


def _terrain(land: Land, objects: list[MapObject], islands: bool, profile: Profile) -> Terrain:
    """Return the map, less the scraps of ground that nobody could use."""
    size, tile = len(land.walkable), profile.tile
    used = [int(o.y) * size + int(o.x) for o in objects if islands or o.kind == "start"]
    walkable = flood(land.walkable, used).owner >= 0
    flat = (walkable & land.flat).reshape(size // tile, tile, -1, tile).all(axis=(1, 3))
    height = np.rint(land.height * max(2 * profile.level_step, 4))
    scale = 8 if profile.name == "broodwar" else 1
    objects = [o._replace(**{k: getattr(o, k) * scale for k in o._fields[1:5]}) for o in objects]
    return Terrain(walkable, flat, height, objects, profile, scale)


def _is_playable(terrain: Terrain, plan: Blueprint, islands: bool) -> bool:
    """Say whether each planned base is found and can be walked to, and the starts are fair."""
    sites, unserved = find_sites(terrain)
    planned = sum(zone.role != "field" for zone in plan.zones)
    served = sum(len(site.resources) for site in sites) + len(plan.seats)
    if unserved or len(sites) != planned or served != len(terrain.objects):
        return False
    if not terrain.walkable.ravel()[terrain.footprints.cells].all():
        return False
    cells = terrain.frame.cells([site.position for site in sites])
    is_start = np.array([site.is_start for site in sites])
    passable = terrain.passable()
    ways = np.array([flood(passable, [cell]).distance.ravel()[cells] for cell in cells[is_start]])
    to_enemy = np.sort(ways[:, is_start])[:, 1]
    if islands:
        return bool(np.isinf(to_enemy).all() and (np.isfinite(ways).sum(axis=1) >= 3).all())
    return bool(np.isfinite(ways).all() and to_enemy.max() <= FAIR * to_enemy.min())
