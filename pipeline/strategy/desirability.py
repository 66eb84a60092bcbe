"""How good the ground is to fight on, and the best places to attack from, hold and ambush."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.grid.jit import kernel
from pipeline.influence.cache import per_state
from pipeline.influence.field import Field, Layer
from pipeline.influence.tiling import Tiling, build_tiling, tile_length
from pipeline.map.map import Map
from pipeline.model import checks
from pipeline.model.frame import PointLike
from pipeline.state import State
from pipeline.strategy.places import Place, best_places, one_point
from pipeline.strategy.sight import EYE, SIGHT, Rays, fan, surface_of, viewshed

RAYS = 24
#: Something gives cover if it is within this share of the range of sight.
COVER = 0.3
#: The default range of a weapon, and the least space between two places, in build tiles.
REACH, APART = 6, 4
#: A pass at the enemy's door is worth this share of one at our own, to hold.
HOMEWARD = 0.25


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


def desirability(m: Map, sight: float | None = None) -> Desirability:
    """Return the layers for a range of sight, by default 10 build tiles. They are made once."""
    cells = checks.length("sight", sight, m.frame, SIGHT * m.terrain.profile.tile)
    return _desirability(m.state, int(min(max(cells, 2), max(m.labels.shape) + 2)))


def places_to_attack_from(
    m: Map,
    target: PointLike,
    reach: float | None = None,
    count: int = 3,
    field: Field | None = None,
) -> list[Place]:
    """Return the best offensive positions that see `target` within `reach`.

    With a field, places count for less the more the enemy holds them.
    """
    tiling = build_tiling(m.state)
    scores = desirability(m).offense.on(tiling) * _overlooking(m, tiling, target, reach)
    if field is not None:
        scores = scores * (1 - vulnerability(field, tiling) / 2)
    return best_places(tiling, scores, count, APART * tile_length(m))


def places_to_hold(m: Map, asset: PointLike, threats: ArrayLike, count: int = 3) -> list[Place]:
    """Return the places on the way from `threats` to `asset` where few can stop many.

    That is where the way is narrow, near the asset, and overlooked by the defender.
    """
    tiling, ground = build_tiling(m.state), desirability(m)
    edge = (ground.line_of_fire.on(tiling) - ground.visibility.on(tiling)).clip(0)
    scores = _funnel(m, tiling, asset, threats, HOMEWARD) * (1 + edge)
    return best_places(tiling, scores, count, SIGHT * tile_length(m))


def places_to_ambush(
    m: Map, start: PointLike, goal: PointLike, reach: float | None = None, count: int = 3
) -> list[Place]:
    """Return hidden places, off an enemy's way, that fire on where it is most hemmed in."""
    tiling, ground = build_tiling(m.state), desirability(m)
    funnel, apart = _funnel(m, tiling, goal, one_point(start), 1), APART * tile_length(m)
    way = m.path(start, goal)
    if way is None:
        return []
    to_way = tiling.distances(way.points)
    aside = np.where(to_way < np.inf, to_way / apart, 0).clip(0, 1)
    in_fire = np.zeros(tiling.walkable)
    traps = funnel * ground.exposure.on(tiling) * (to_way == 0)
    for trap in best_places(tiling, traps, 8, apart):
        in_fire = np.maximum(in_fire, trap.score * _overlooking(m, tiling, trap.position, reach))
    hidden = 1 + ground.cover.on(tiling) - ground.visibility.on(tiling)
    scores = in_fire * aside * hidden * (1 + ground.line_of_fire.on(tiling))
    return best_places(tiling, scores, count, apart)


def vulnerability(field: Field, tiling: Tiling) -> NDArray[np.float32]:
    """Return the enemy's share of the influence on each ground node; small where it is faint."""
    enemies = field.enemies.on(tiling)
    return enemies / (enemies + field.friends.on(tiling) + np.float32(field.faint))


def _overlooking(
    m: Map, tiling: Tiling, target: PointLike, reach: float | None
) -> NDArray[np.bool_]:
    """Return the ground nodes that see the target, from the outer half of their reach."""
    radius = checks.length("reach", reach, m.frame, REACH * m.terrain.profile.tile)
    cell, cells = m.frame.cells(one_point(target)), tiling.cells[: tiling.walkable]
    # A building is seen when its wall is, so it is looked for from its own roof.
    sees = viewshed(m.state, cell, np.array([radius]), 0.0, EYE).take(cells)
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
    if len(nodes):
        home, out = homeward[nodes] / tiling.size, outward[nodes] / tiling.size
        detour = home + out - (home + out).min()
        traffic = 0.5 ** np.minimum(detour / SIGHT, 60)
        ring = (home / 2).astype(np.intp)
        # With the next ring counted, the mouth on the far side is no part of a pass.
        widths = np.append(np.bincount(ring, traffic), 0)
        # Every way is narrow at its own two ends, and none goes past them.
        inside = np.minimum(home, (home + out).min() - home) / SIGHT
        shares[nodes] = traffic / (widths[ring] + widths[ring + 1]) * inside.clip(0, 1) ** 2
        shares[nodes] *= far_end ** (home / max((home + out).min(), 1))
        shares[nodes] *= 1 - desirability(m).passability.on(tiling)[nodes] / 2
    return shares


@per_state
def _desirability(state: State, sight: int) -> Desirability:
    tiling = build_tiling(state)
    shares = np.zeros((4, len(tiling)), np.float32)
    cells, rays = tiling.cells[: tiling.walkable], fan(RAYS, sight)
    _survey(shares, surface_of(state), tiling.ground.passable, cells, rays, sight)
    passability, cover, visibility, fire = shares
    hidden, is_ground = (cover + 1 - visibility) / 2, np.arange(len(tiling)) < tiling.walkable
    offense = (passability + hidden + 2 * fire) / 4 * is_ground
    exposure = (2 * (1 - passability) + 1 - hidden) / 3 * is_ground
    return Desirability(*(Layer(tiling, values) for values in (*shares, offense, exposure)))


@kernel
def _survey(
    shares: NDArray[np.float32],
    surface: NDArray[np.float32],
    passable: NDArray[np.bool_],
    cells: NDArray[np.intp],
    rays: Rays,
    sight: int,
) -> None:
    """Fill in the first four layers. A step weighs as its distance, since rays fan out.

    Each ray keeps two horizons: that of the eye, for what it sees, and that of the ground under
    it, for the eyes that see it.
    """
    rows, columns = surface.shape
    whole = 0.0
    for distance in rays.distance.ravel():
        whole += distance.item() * (distance <= sight)
    for node in range(len(cells)):
        row, column = cells[node] // columns, cells[node] % columns
        level = surface[row, column]
        walked = covered = watched = fired = 0.0
        for ray in range(len(rays.down)):
            from_eye = from_ground = -np.inf
            is_open, is_covered = True, False
            for step in range(rays.down.shape[1]):
                y, x = row + rays.down[ray, step], column + rays.across[ray, step]
                distance = rays.distance[ray, step]
                if distance > sight or not (0 <= y < rows and 0 <= x < columns):
                    break
                rise, is_ground, per_cell = surface[y, x] - level, passable[y, x], 1 / distance
                is_open &= is_ground
                is_covered |= (rise > EYE) & (distance <= COVER * sight)
                walked += distance * is_open
                watched += distance * (is_ground & ((rise + EYE) * per_cell >= from_ground))
                fired += distance * (is_ground & ((rise - EYE) * per_cell >= from_eye))
                from_ground = max(from_ground, rise * per_cell)
                from_eye = max(from_eye, (rise - EYE) * per_cell)
            covered += is_covered
        shares[0, node], shares[1, node] = walked / whole, covered / len(rays.down)
        shares[2, node], shares[3, node] = watched / whole, fired / whole
