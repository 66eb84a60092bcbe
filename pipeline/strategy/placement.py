"""Where to build, by the lecture's rules."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.arguments import typed
from pipeline.bases.tiles import is_resource
from pipeline.errors import TerrainError
from pipeline.influence.cache import per_state
from pipeline.influence.field import Field
from pipeline.influence.tiling import Tiling, build_tiling, tile_length
from pipeline.map.map import Map
from pipeline.model import checks
from pipeline.model.frame import PointLike, as_points
from pipeline.model.objects import MapObject
from pipeline.model.terrain import Terrain
from pipeline.state import State
from pipeline.strategy.desirability import desirability, vulnerability
from pipeline.strategy.footprints import (
    Building,
    Footprint,
    fits,
    free_tiles,
    in_tiles,
    is_in_the_way,
    tiles_under,
)
from pipeline.strategy.places import one_point

KINDS = ("town_center", "barracks", "fortress", "asset")
#: Sites count as equally safe within this step of the enemy's share of the influence.
SAFETY = 0.1
#: The default side of a building and radius of its owner's units, in build tiles.
SIDE, RADIUS = 3, 0.75
#: For a vulnerable asset, a corner is worth about this many tiles more between it and the enemy.
SECLUSION = 16
#: More tiles than any way has, so that a site in a safer tier always comes first.
FAR = 2.0**24


class _Sites(NamedTuple):
    """The legal sites for one size of building: their first tiles and their middle nodes."""

    row: NDArray[np.intp]
    column: NDArray[np.intp]
    node: NDArray[np.intp]
    is_base: NDArray[np.bool_]


@typed
def place(
    m: Map,
    field: Field,
    kind: str,
    size: Any = None,
    *,
    home: PointLike | None = None,
    assets: ArrayLike = (),
    radius: float | None = None,
) -> Building | None:
    """Return the best site for a `town_center`, `barracks`, `fortress` or `asset`, or None.

    `size` is `(width, height)`. The site can be walked to from `home`, by default the friends'
    strongest place, and cuts no way for units of `radius`. A fortress guards the most
    vulnerable of `assets`, or else the chokepoint by which the enemy would come.
    """
    if kind not in KINDS:
        raise TerrainError(f"unknown kind {kind!r:.60}; use {', '.join(KINDS)}")
    if not isinstance(field, Field) or field.tiling.frame != m.frame:
        raise TerrainError("the field must come from this map's `influence`")
    state, tiling, is_hall = m.state, build_tiling(m.state), kind == "town_center"
    shape = _hall(state) if is_hall else (SIDE, SIDE)
    shape = shape if size is None else in_tiles(state, size)
    cells = checks.length("radius", radius, m.frame, RADIUS * m.terrain.profile.tile)
    sites = _legal(state, shape, is_hall)
    if not len(sites.node):
        return None
    start = _home(m, field, tiling, home)
    from_home = _tiles_from(tiling, [start])
    danger = vulnerability(field, tiling)
    if is_hall:
        tiers, lengths = danger.astype(np.float64) // SAFETY, _to_resources(state).clip(0, FAR / 2)
        lengths = (lengths[sites.node] * ~sites.is_base + from_home[sites.node] / 16).clip(0, FAR)
        scores = (tiers[sites.node] + ~sites.is_base * 2 / SAFETY) * FAR + lengths
    elif kind == "fortress":
        guarded = _guarded(m, field, tiling, from_home, as_points(assets), danger)
        # Of sites as near to what it guards, those on the home side.
        lengths = 2 * _tiles_from(tiling, [guarded]) + from_home
        scores = ((danger > 0.5) * FAR + lengths.clip(0, FAR))[sites.node]
    else:
        friends = field.friends.on(tiling)
        is_ours = friends >= max(field.faint, friends[start] / 8)
        is_ours |= from_home <= field.half_distance / tiling.size
        lengths = _tiles_from(tiling, _enemy(m, field, tiling, start)).clip(0, FAR / 4)
        if kind == "asset":
            lengths = FAR / 2 + SECLUSION * desirability(m).passability.on(tiling) - lengths
        tiers = danger // SAFETY + ~is_ours * 2 / SAFETY
        scores = (tiers.astype(np.float64) * FAR + lengths + from_home / 1024)[sites.node]

    is_free = ~_on_own_start(m, tiling, start, sites, shape) if is_hall else True
    in_reach = np.flatnonzero((from_home[sites.node] < FAR) & is_free)
    for index in in_reach[scores[in_reach].argsort(kind="stable")]:
        site = Footprint(int(sites.row[index]), int(sites.column[index]), *shape)
        if not is_in_the_way(state, site, min(cells, max(m.terrain.walkable.shape) / 2)):
            return site.building(state)
    return None


def _tiles_from(tiling: Tiling, nodes: ArrayLike) -> NDArray[np.float64]:
    return (tiling.lengths(tiling.steps(nodes)) / tiling.size).clip(0, FAR)


def _home(m: Map, field: Field, tiling: Tiling, home: PointLike | None) -> int:
    friends = field.friends.on(tiling)
    if home is not None:
        return int(tiling.nodes_near(one_point(home))[0])
    if not friends.any():
        raise TerrainError("the field has no friendly unit to build near; give a home")
    return int(friends.argmax())


def _enemy(m: Map, field: Field, tiling: Tiling, home: int) -> NDArray[np.intp]:
    """Return the nodes of the enemy's units; if none is known, those of the other starts."""
    points = field.units.positions[field.units.strengths < 0]
    return tiling.nodes_near(points if len(points) else _starts(m, tiling, home)[1:])


def _starts(m: Map, tiling: Tiling, home: int) -> NDArray[np.float64]:
    """Return the start locations, the nearest to home first: that one is ours."""
    points = as_points([site.position for site in m.state.sites.sites if site.is_start])
    ways = _tiles_from(tiling, [home])[tiling.nodes_near(points)]
    return points[np.lexsort([np.hypot(*(points - tiling.centres[home]).T), ways])]


def _on_own_start(
    m: Map, tiling: Tiling, home: int, sites: _Sites, shape: tuple[int, int]
) -> NDArray[np.bool_]:
    """Say which sites overlap the hall that we start with."""
    overlaps = np.zeros(len(sites.node), np.bool_)
    height, width = np.multiply(_hall(m.state), tile_length(m))
    for x, y in _starts(m, tiling, home)[:1]:
        rows, columns = tiles_under(m.state, Building(x, y, width, height))
        overlaps = (rows.start - shape[0] < sites.row) & (sites.row < rows.stop)
        overlaps &= (columns.start - shape[1] < sites.column) & (sites.column < columns.stop)
    return overlaps


def _guarded(
    m: Map,
    field: Field,
    tiling: Tiling,
    from_home: NDArray[Any],
    assets: NDArray[Any],
    danger: NDArray[Any],
) -> int:
    """Return the node that a fortress should guard."""
    if len(assets):
        nodes = tiling.nodes_near(assets)
        return int(nodes[danger[nodes].argmax()])
    gates, home = m.original.chokepoints if m.has_regions else (), int(from_home.argmin())
    if not gates:
        return home
    nodes, enemy = (
        tiling.nodes_near([gate.center for gate in gates]),
        _enemy(m, field, tiling, home),
    )
    ways = from_home[nodes] + _tiles_from(tiling, enemy)[nodes]
    slack = np.array([gate.width for gate in gates]) / tiling.size + 2
    is_passed = (ways < FAR) & (ways <= from_home[enemy].min(initial=FAR) + slack)
    nodes = nodes[is_passed] if is_passed.any() else nodes[[from_home[nodes].argmin()]]
    # The outermost that we hold keeps the most behind it.
    held = nodes[field.on(tiling)[nodes] > 4 * field.faint]
    return int(held[from_home[held].argmax()] if len(held) else nodes[from_home[nodes].argmin()])


def _hall(state: State) -> tuple[int, int]:
    profile = state.terrain.profile
    return math.ceil(profile.hall_height / profile.tile), math.ceil(
        profile.hall_width / profile.tile
    )


def _resources(state: State) -> list[MapObject]:
    return [o for o in state.objects if is_resource(o, state.terrain.profile)]


@per_state
def _to_resources(state: State) -> NDArray[np.float64]:
    tiling = build_tiling(state)
    return _tiles_from(tiling, tiling.nodes_near([o.position for o in _resources(state)]))


@per_state
def by_resources(terrain: Terrain, gone: frozenset[int]) -> NDArray[np.bool_]:
    """Return the tiles that workers need. They outlast a state, which each new building ends."""
    state, gap = State(terrain, gone), terrain.profile.resource_gap * terrain.cell_size
    near = np.zeros([-(-side // terrain.profile.tile) for side in terrain.walkable.shape], np.bool_)
    for o in _resources(state):
        near[tiles_under(state, Building(o.x, o.y, o.width + 2 * gap, o.height + 2 * gap))] = True
    return near


@per_state
def _legal(state: State, shape: tuple[int, int], is_hall: bool) -> _Sites:
    """Return the sites that keep clear of resources. Only a town hall may take a base's site."""
    terrain, tiling = state.terrain, build_tiling(state)
    profile, free = terrain.profile, free_tiles(state)
    clear, is_base = free & ~by_resources(terrain, state.gone), np.zeros_like(free)
    left = {o.id for o in _resources(state)}
    for base in state.sites.sites:
        rows, columns = np.multiply(shape if is_hall else _hall(state), tile_length(state))
        hall = tiles_under(state, Building(*base.position, columns, rows))
        clear[hall] &= is_hall
        if is_hall and left.intersection(base.resources) and free[hall].shape == shape:
            is_base[hall[0].start, hall[1].start] = free[hall].all()
    row, column = np.nonzero(fits(clear, *shape) | is_base)
    middle = (
        (2 * first + size) * profile.tile // 2
        for first, size in ((row, shape[0]), (column, shape[1]))
    )
    node = tiling.node_of[tuple(middle)].astype(np.intp)
    row, column, node = (part[node < tiling.walkable] for part in (row, column, node))
    return _Sites(row, column, node, is_base[row, column])
