"""How good the ground is to fight on, and the best places to attack from, hold and ambush."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.arguments import typed
from pipeline.grid.jit import kernel
from pipeline.influence.cache import per_state
from pipeline.influence.field import Field, Layer
from pipeline.influence.tiling import Tiling, build_tiling, tile_length
from pipeline.map.map import Map
from pipeline.model import checks
from pipeline.model.frame import PointLike, as_points
from pipeline.state import State
from pipeline.strategy.places import Place, best_places, one_point
from pipeline.strategy.sight import SIGHT, Rays, Surface, fan, look, new_view, surface_of, viewshed

RAYS = 24
#: Something gives cover if it is within this share of the range of sight.
COVER = 0.3
#: The default range of a weapon, and the least space between two places, in build tiles.
REACH, APART = 6, 4
#: A pass at the enemy's door is worth this share of one at our own, to hold.
HOMEWARD = 0.25
#: An ambush is sought round this many of the worst places on the way.
TRAPS = 8


class Desirability(NamedTuple):
    """Shares, from 0 to 1, of the disc in range of each place. They are 0 off the ground."""

    #: The share that can be walked to in a straight line: 1 on a plain, and low in a pass.
    passability: Layer
    #: The share of directions in which something close by stands above eye level.
    cover: Layer
    #: The share that is ground from which the place is seen.
    visibility: Layer
    #: The share that is ground seen from the place.
    line_of_fire: Layer
    #: A good offensive position: passable, covered and unseen, with a good line of fire.
    offense: Layer
    #: A bad defensive position: hemmed in, seen and without cover.
    exposure: Layer


@typed
def desirability(m: Map, sight: float | None = None) -> Desirability:
    """Return the layers for a range of sight, by default 10 build tiles. They are made once."""
    cells = checks.length("sight", sight, m.frame, SIGHT * m.terrain.profile.tile)
    across_the_map = max(m.labels.shape) + 2
    return _desirability(m.state, int(np.clip(cells, 2, across_the_map)))


@typed
def places_to_attack_from(
    m: Map,
    target: PointLike,
    reach: float | None = None,
    count: int = 3,
    field: Field | None = None,
    *,
    home: PointLike | None = None,
) -> list[Place]:
    """Return the best offensive positions that see `target` within `reach`.

    With a field, places count for less the more the enemy holds them. With `home`, they are on
    that side of the target: a unit from there comes to them first, and by no long way round.
    """
    tiling = build_tiling(m.state)
    radius = _reach(m, reach)
    scores = desirability(m).offense.on(tiling) * _overlooking(m, tiling, target, radius)
    if home is not None and scores.any():
        walk = _ground_distances(m, tiling, one_point(home))
        soonest = walk[scores > 0].min()
        is_on_the_way = walk <= soonest + 2 * radius * m.frame.cell_size
        scores = scores * (is_on_the_way & (walk < m.distance(home, target)))
    if field is not None:
        scores = scores * (1 - vulnerability(field, tiling) / 2)
    return best_places(tiling, scores, count, APART * tile_length(m))


@typed
def places_to_hold(m: Map, asset: PointLike, threats: ArrayLike, count: int = 3) -> list[Place]:
    """Return the places on the way from `threats` to `asset` where few can stop many.

    That is where the way is narrow, near the asset, and overlooked by the defender. They are in the
    asset's half: nearer to it than to any threat, or in its door if a threat is just outside.
    """
    tiling, ground = build_tiling(m.state), desirability(m)
    advantage = (ground.line_of_fire.on(tiling) - ground.visibility.on(tiling)).clip(0)
    scores = _funnel(m, tiling, asset, threats, HOMEWARD) * (1 + advantage)
    is_ours = _ground_distances(m, tiling, one_point(asset)) < _ground_distances(m, tiling, threats)
    scores *= is_ours | _doors(m, tiling, asset, threats)
    return best_places(tiling, scores, count, SIGHT * tile_length(m))


@typed
def places_to_ambush(
    m: Map, start: PointLike, goal: PointLike, reach: float | None = None, count: int = 3
) -> list[Place]:
    """Return hidden places, off an enemy's way, that fire on where it is most hemmed in."""
    tiling, ground = build_tiling(m.state), desirability(m)
    funnel = _funnel(m, tiling, goal, one_point(start), far_end=1)
    apart, radius = APART * tile_length(m), _reach(m, reach)
    way = m.path(start, goal)
    if way is None:
        return []
    to_way = tiling.distances(way.points)
    aside = np.where(to_way < np.inf, to_way / apart, 0).clip(0, 1)
    in_fire = np.zeros(tiling.walkable)
    traps = funnel * ground.exposure.on(tiling) * (to_way == 0)
    for trap in best_places(tiling, traps, TRAPS, apart):
        in_fire = np.maximum(in_fire, trap.score * _overlooking(m, tiling, trap.position, radius))
    hidden = 1 + ground.cover.on(tiling) - ground.visibility.on(tiling)
    scores = in_fire * aside * hidden * (1 + ground.line_of_fire.on(tiling))
    return best_places(tiling, scores, count, apart)


def vulnerability(field: Field, tiling: Tiling) -> NDArray[np.float32]:
    """Return the enemy's share of the influence on each ground node; small where it is faint."""
    enemies = field.enemies.on(tiling)
    return enemies / (enemies + field.friends.on(tiling) + np.float32(field.faint))


def _reach(m: Map, reach: float | None) -> float:
    """Return a weapon's range in cells."""
    return checks.length("reach", reach, m.frame, REACH * m.terrain.profile.tile)


def _ground_distances(m: Map, tiling: Tiling, points: ArrayLike) -> NDArray[np.float64]:
    """Return each ground node's distance from the nearest point: exact, unlike the tiling's."""
    starts = [
        point if m.snap(point) else tiling.centres[tiling.nodes_near(one_point(point))[0]]
        for point in as_points(points)
    ]
    return m.distance_field(starts).take(tiling.cells[: tiling.walkable])


def _doors(m: Map, tiling: Tiling, asset: PointLike, threats: ArrayLike) -> NDArray[np.bool_]:
    """Return the ground nodes in the chokepoints between the asset's region and a threat's."""
    own = m.region_at(one_point(asset)).item()
    borders = [{own, other} for other in m.region_at(as_points(threats)).tolist()]
    is_door = np.zeros(tiling.walkable, np.bool_)
    for chokepoint in m.chokepoints:
        if set(chokepoint.regions) in borders:
            offsets = tiling.centres[: tiling.walkable] - chokepoint.center
            is_door |= np.hypot(*offsets.T) <= chokepoint.width / 2 + tiling.size
    return is_door


def _overlooking(m: Map, tiling: Tiling, target: PointLike, radius: float) -> NDArray[np.bool_]:
    """Return the ground nodes that see the target, from the outer half of their reach."""
    cell, cells = m.frame.cells(one_point(target)), tiling.cells[: tiling.walkable]
    sees = viewshed(m.state, cell, np.array([radius]), inward=True).take(cells)
    offsets = tiling.centres[: tiling.walkable][sees] - m.frame.centres(cell)
    away = np.hypot(*offsets.T)
    sees[sees] = away >= away.max(initial=0) / 2
    return sees


def _funnel(
    m: Map, tiling: Tiling, asset: PointLike, threats: ArrayLike, far_end: float
) -> NDArray[np.float64]:
    """Return how surely each ground node is passed on the way, from 0 to 1.

    Ways count for less as their detour grows. At each distance from the asset, one unit of
    traffic is shared among the nodes at that distance: in a pass, among few.
    Shares then fall along the way, by the factor `far_end` at the threats.
    """
    homeward, outward = tiling.distances(one_point(asset)), tiling.distances(threats)
    shares = np.zeros(tiling.walkable)
    nodes = np.flatnonzero(homeward + outward < np.inf)
    if not len(nodes):
        return shares
    to_asset, to_threat = homeward[nodes] / tiling.size, outward[nodes] / tiling.size
    shortest = (to_asset + to_threat).min()
    detour = to_asset + to_threat - shortest
    traffic = 0.5 ** np.minimum(detour / SIGHT, 60)
    ring = (to_asset / 2).astype(np.intp)
    # With the next ring counted, the mouth on the far side is no part of a pass.
    widths = np.append(np.bincount(ring, traffic), 0)
    narrowness = traffic / (widths[ring] + widths[ring + 1])
    # Every way is narrow at its own two ends, and none goes past them.
    from_ends = (np.minimum(to_asset, shortest - to_asset) / SIGHT).clip(0, 1) ** 2
    nearness = far_end ** (to_asset / max(shortest, 1))
    hemmed_in = 1 - desirability(m).passability.on(tiling)[nodes] / 2
    shares[nodes] = narrowness * from_ends * nearness * hemmed_in
    return shares


@per_state
def _desirability(state: State, sight: int) -> Desirability:
    tiling, surface = build_tiling(state), surface_of(state)
    shares = np.zeros((4, len(tiling)), np.float32)
    cells, rays = tiling.cells[: tiling.walkable], fan(RAYS, sight, surface.is_real)
    _survey(shares, surface, tiling.ground.passable, cells, rays, sight)
    passability, cover, visibility, fire = shares
    hidden, is_ground = (cover + 1 - visibility) / 2, np.arange(len(tiling)) < tiling.walkable
    offense = (passability + hidden + 2 * fire) / 4 * is_ground
    exposure = (2 * (1 - passability) + 1 - hidden) / 3 * is_ground
    return Desirability(*(Layer(tiling, values) for values in (*shares, offense, exposure)))


@kernel
def _survey(
    shares: NDArray[np.float32],
    surface: Surface,
    passable: NDArray[np.bool_],
    cells: NDArray[np.intp],
    rays: Rays,
    sight: int,
) -> None:
    """Fill in the first four layers. A step weighs as its distance, since rays fan out."""
    passability, cover, visibility, line_of_fire = shares[0], shares[1], shares[2], shares[3]
    ray_count, view = len(rays.down), new_view(rays)
    whole = 0.0
    for distance in rays.distance.ravel():
        if distance <= sight:
            whole += distance.item()
    for node in range(len(cells)):
        row, column = divmod(cells[node], passable.shape[1])
        look(view, surface, rays, row, column, float(sight))
        walked = covered = watched = fired = 0.0
        for ray in range(ray_count):
            covered += view.to_cover[ray] <= COVER * sight
            is_open = True
            for step in range(view.steps[ray]):
                y, x = row + rays.down[ray, step], column + rays.across[ray, step]
                is_ground = passable[np.uint32(y), np.uint32(x)]
                weight = rays.distance[ray, step] * is_ground
                is_open &= is_ground
                walked += weight * is_open
                watched += weight * view.is_seen[ray, step]
                fired += weight * view.sees[ray, step]
        passability[node], cover[node] = walked / whole, covered / ray_count
        visibility[node], line_of_fire[node] = watched / whole, fired / whole
