"""The measuring of a generated map. The plan is fair, but a grid makes slanted ways longer."""

import numpy as np
from numpy.typing import NDArray

from pipeline.bases.sites import find_sites
from pipeline.generation.plan import Blueprint
from pipeline.generation.resources import PATCHES
from pipeline.generation.seats import length
from pipeline.grid.flood import flood
from pipeline.model.features import Site
from pipeline.model.objects import RESOURCES
from pipeline.model.terrain import Terrain

#: The most that one player's way to the nearest enemy may be longer than another's, and the most
#: that any other measure may be greater.
FAIR, NEARLY_FAIR = 1.07, 1.1


def is_playable(
    terrain: Terrain, plan: Blueprint, islands: bool, rush: tuple[float, float]
) -> bool:
    """Say whether each planned base is found and can be walked to, and the starts are fair.

    `rush` is the least and the most that the way to the nearest enemy may be, in cells.
    """
    is_resource = np.array([False, *(o.kind in RESOURCES for o in terrain.objects)])
    under, owners = terrain.footprints
    is_on_flat = terrain.buildable.ravel()[under] | ~is_resource[owners]
    if not (terrain.walkable.ravel()[under] & is_on_flat).all():
        return False
    sites, unserved = find_sites(terrain)
    planned = sum(zone.role in PATCHES for zone in plan.zones)
    served = sum(len(site.resources) for site in sites)
    if unserved or len(sites) != planned or served != is_resource.sum():
        return False
    sites = tuple(sorted(sites, key=lambda site: not site.is_start))
    cells, players = terrain.frame.cells([site.position for site in sites]), len(plan.seats)
    passable = terrain.passable()
    ways = np.array([flood(passable, [cell]).distance.ravel()[cells] for cell in cells[:players]])
    to_enemies = np.sort(ways[:, :players])[:, 1:]
    nearest = to_enemies[:, 0]
    if islands:
        is_joined = np.isinf(nearest).all() and (np.isfinite(ways).sum(axis=1) >= 3).all()
    else:
        is_joined = np.isfinite(ways).all() and rush[0] <= nearest.min() <= nearest.max() <= rush[1]
    if not is_joined or not _is_even(nearest, FAIR):
        return False
    measures = [to_enemies.mean(axis=1), *_expansions(sites, ways, terrain.cell_size)]
    return all(_is_even(values, NEARLY_FAIR) for values in measures)


def _is_even(values: NDArray[np.float64], ratio: float) -> bool:
    return bool(values.max() <= ratio * values.min())


def _expansions(
    sites: tuple[Site, ...], ways: NDArray[np.float64], cell_size: float
) -> list[NDArray[np.float64]]:
    """Return, by player: the ways to the natural and the third, and the resources within reach."""
    players = len(ways)
    places = np.array([complex(*site.position) for site in sites]) / cell_size
    air, ways = length(places[players:] - places[:players, None]), ways[:, players:]
    player = np.arange(players)
    natural, *thirds = np.argsort(ways, kind="stable").T[:3]
    third = np.choose(np.argmin([(ways + air)[player, n] for n in thirds], axis=0), thirds)
    # A base is shared between the starts that it is about as near to, as `terrain balance` has it.
    mine = np.minimum(ways, 1e9)
    theirs = np.array([np.delete(mine, own, axis=0).min(axis=0) for own in player])
    shares = np.clip(0.5 + 1.5 * (theirs - mine) / (theirs + mine), 0, 1) * np.isfinite(ways)
    measures = [grid[player, base] for grid in (ways, air) for base in (natural, third)]
    return [*measures, 1 + shares.sum(axis=1)]
