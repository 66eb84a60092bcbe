"""How the enemy stands towards us, and what to do about it: the lecture's dispositions."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.arguments import typed
from pipeline.grid.components import label_graph
from pipeline.grid.jit import kernel
from pipeline.influence.field import Field, Layer
from pipeline.influence.graph import STRAIGHT, Links, TileNodes
from pipeline.influence.tiling import Tiling, tile_length
from pipeline.model import checks
from pipeline.model.frame import Point
from pipeline.strategy.places import position, straight_distances

#: Sun Tzu's advice, by the least odds at which it holds. Equal sides take the offensive.
STANCES = ((10, "surround"), (5, "attack"), (2, "divide"), (0.95, "attack"), (0.5, "defend"))
#: The centre of mass is that of the tiles near the peak that have this share of its influence.
PEAK = 0.8
#: A side falls back no farther than to where it has this share of its greatest influence.
HELD = 0.25


class EnemyGroup(NamedTuple):
    """Enemy units that stand together."""

    #: `front`, `flank` or `rear`.
    role: str
    #: Indices into the field's positions.
    units: tuple[int, ...]
    #: That of its unit on the tile with the steepest gradient.
    position: Point
    #: Positive.
    strength: float
    #: Over ground, from our centre of mass; infinite if there is no way.
    distance: float
    #: The field at our centre of mass, less the field at `position`.
    gradient: float
    #: (our strength - its strength) / (distance * gradient); 0 if there is no way.
    attack_value: float


@dataclass(frozen=True, slots=True)
class Dispositions:
    #: The centres of mass; None for a side with no units.
    center: Point | None
    enemy_center: Point | None
    #: The front first, and then by falling attack value.
    groups: tuple[EnemyGroup, ...]
    #: The group within reach that has the highest attack value.
    target: EnemyGroup | None
    #: The place within reach where the weaker side's influence is greatest: most contact.
    attack_at: Point | None
    #: The place by our own forces where the enemy's influence is least.
    fall_back_to: Point | None
    #: Our strength over the enemy's.
    odds: float
    #: `surround`, `attack`, `divide`, `defend` or `retreat`; `scout` if no enemy is known.
    stance: str

    @property
    def front(self) -> EnemyGroup | None:
        return self.groups[0] if self.groups else None

    @property
    def flanks(self) -> tuple[EnemyGroup, ...]:
        return tuple(group for group in self.groups if group.role == "flank")

    @property
    def rear(self) -> tuple[EnemyGroup, ...]:
        return tuple(group for group in self.groups if group.role == "rear")


@typed
def dispositions(field: Field, gap: float | None = None) -> Dispositions:
    """Read a field. Enemies within `gap` over ground, by default two tiles, are in one group."""
    tiling, (ours, theirs) = field.tiling, field.units.totals
    gap = 2 * max(tiling.size, tile_length(field.state)) if gap is None else gap
    gap = checks.number("gap", gap, 0)
    odds = ours / theirs if theirs else math.inf
    stance = next((name for least, name in STANCES if odds >= least), "retreat")
    if not theirs:
        stance = "scout"
    home, away = _centre(field, field.friends, 1), _centre(field, field.enemies, -1)
    center = None if home is None else position(tiling, home)
    enemy_center = None if away is None else position(tiling, away)
    if not theirs or not tiling.walkable:
        return Dispositions(center, None, (), None, None, center, odds, stance)

    steps = tiling.steps([] if home is None else [home])
    groups = _groups(field, gap, home, steps, ours)
    target = max((g for g in groups if g.distance < math.inf), key=_value, default=None)
    if home is None:
        return Dispositions(None, enemy_center, groups, None, None, None, odds, stance)

    friends, enemies = field.friends.on(tiling), field.enemies.on(tiling)
    in_reach = steps < np.iinfo(steps.dtype).max
    contact = np.minimum(friends, enemies) * in_reach
    attack_at = target.position if target else None  # for armies too far apart to feel each other
    if contact.any():
        attack_at = position(tiling, contact.argmax())
    held = np.flatnonzero((friends >= HELD * friends[home]) & in_reach)
    safest = held[enemies[held] == enemies[held].min()]
    fall_back_to = position(tiling, safest[steps[safest].argmin()])
    return Dispositions(center, enemy_center, groups, target, attack_at, fall_back_to, odds, stance)


def _value(group: EnemyGroup) -> float:
    return group.attack_value


def _centre(field: Field, own: Layer, sign: int) -> int | None:
    """Return the ground node at one side's centre of mass."""
    tiling = field.tiling
    values = sign * field.on(tiling)
    if not values.max(initial=0) > field.faint:  # a side that holds nothing still stands somewhere
        values = own.on(tiling)
    if not values.max(initial=0) > 0:
        return None
    peak = values.argmax()
    top = np.flatnonzero(values >= PEAK * values[peak])
    # Two armies have no centre half way between them.
    reach = field.half_distance + field.units.ranges.max()
    top = top[straight_distances(tiling, peak, top) <= 2 * reach]
    points, weights = tiling.centres[top], values[top].astype(np.float64)
    mean = weights @ points / weights.sum()
    return int(top[np.hypot(*(points - mean).T).argmin()])


def _groups(
    field: Field, gap: float, home: int | None, steps: NDArray[np.uint32], attacker: float
) -> tuple[EnemyGroup, ...]:
    tiling, units = field.tiling, field.units
    enemies = np.flatnonzero(units.strengths < 0)
    nodes = units.nodes[enemies]
    cluster = _clusters(tiling, nodes, gap)
    # A flyer is on the tile under it, and a walker on the ground that it snaps to.
    tiles = np.where(units.flying[enemies], tiling.node_of.take(units.cells[enemies]), nodes)
    felt = field.values[tiles].astype(np.float64)
    gradient = (0 if home is None else field.values[home]) - felt
    distance = tiling.lengths(steps[nodes])

    # Units in reach come first, then the steepest gradient, the nearest, and the least y and x.
    # Each group's leader is its first in this order, and the very first leads the front.
    x, y = units.positions[enemies].T
    order = np.lexsort((x, y, distance, -gradient, np.isinf(distance)))
    _, firsts = np.unique(cluster[order], return_index=True)
    leaders = order[firsts]
    front = cluster[order[0]]
    strength = np.bincount(cluster, -units.strengths[enemies])
    distance, gradient = distance[leaders], gradient[leaders]
    effort = np.maximum(distance, tiling.size) * np.maximum(gradient, field.faint)
    value = (attacker - strength) / effort + 0.0  # which makes -0.0 plain 0.0

    is_rear = np.zeros(len(leaders), np.bool_)
    if home is not None:
        line = nodes[cluster == front]
        around, most = tiling.near(line, gap)
        # Where the front has reached us, the ground just round us is on every way.
        screen = (around <= most) & (steps >= min(int(steps[line].min()), 2 * most))
        is_rear = _pass_through(screen, nodes[leaders], home, steps, tiling.nodes, tiling.links)
    roles = np.where(is_rear, "rear", "flank").tolist()
    roles[front] = "front"

    members: list[list[int]] = [[] for _ in leaders]
    for unit, number in zip(enemies.tolist(), cluster.tolist(), strict=True):
        members[number].append(unit)
    places = units.positions[enemies[leaders]].tolist()
    figures = np.column_stack([strength, distance, gradient, value]).tolist()
    groups = [
        EnemyGroup(role, tuple(own), Point(*place), *numbers)
        for role, own, place, numbers in zip(roles, members, places, figures, strict=True)
    ]
    front_group = groups.pop(front)
    return (front_group, *sorted(groups, key=_value, reverse=True))


def _clusters(tiling: Tiling, nodes: NDArray[np.intp], gap: float) -> NDArray[np.intp]:
    """Number, from 0, the chains of units in which each is within `gap` of the next.

    Two units are that near just if some link between the ground nearest to each is short enough.
    """
    steps, _ = tiling.near(nodes, gap / 2)
    most = gap / tiling.size * STRAIGHT + 0.5
    pairs = _short_links(steps, tiling.links, most)
    labels = label_graph(tiling.walkable, pairs, np.ones(len(pairs), np.bool_))
    _, numbers = np.unique(labels[nodes], return_inverse=True)
    return numbers


@kernel
def _short_links(steps: NDArray[np.uint32], links: Links, most: float) -> NDArray[np.int32]:
    """Return the links on a way of at most `most` steps between two units."""
    pairs, count = np.empty((len(links.target), 2), np.int32), 0
    starts, ends = pairs[:, 0], pairs[:, 1]
    for node in range(len(steps)):
        if 2 * steps[node] <= most:
            for index in range(links.first[4 * node], links.first[4 * node + 4]):
                other = links.target[index]
                length = np.int64(steps[node]) + links.step[index] + steps[other]
                if other > node and length <= most and 2 * steps[other] <= most:
                    starts[count], ends[count] = node, other
                    count += 1
    return pairs[:count]


@kernel
def _pass_through(
    screen: NDArray[np.bool_],
    starts: NDArray[np.intp],
    home: int,
    steps: NDArray[np.uint32],
    nodes: TileNodes,
    links: Links,
) -> NDArray[np.bool_]:
    """Say whether the way home from each start enters the screen.

    A grid has many shortest ways. This one keeps nearest to the straight line, as a unit would.
    """
    passes = np.zeros(len(starts), np.bool_)
    for way in range(len(starts)):
        node = starts[way]
        x, y = nodes.x[home], nodes.y[home]
        across, down = nodes.x[node] - x, nodes.y[node] - y
        while node >= 0 and not screen[node]:
            best, least = np.int64(-1), np.inf
            for index in range(links.first[4 * node], links.first[4 * node + 4]):
                other = np.int64(links.target[index])
                aside = abs((nodes.x[other] - x) * down - (nodes.y[other] - y) * across)
                if np.int64(steps[other]) + links.step[index] == steps[node] and aside < least:
                    best, least = other, aside
            node = best
        passes[way] = node >= 0
    return passes
