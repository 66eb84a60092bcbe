"""Three levels of command. Each reads the forces through an influence field of its own scale."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.arguments import typed
from pipeline.errors import TerrainError
from pipeline.grid.moves import COLUMN_STEP, ROW_STEP, legal_moves
from pipeline.influence.field import Field
from pipeline.influence.tiling import tile_length
from pipeline.map.map import Map
from pipeline.model.checks import each, number
from pipeline.model.frame import Point, PointLike, as_points
from pipeline.strategy.dispositions import dispositions

#: What each of some places is worth.
type Stakes = Mapping[tuple[float, float], float]
#: The same, as points and worths.
_Valued = tuple[NDArray[np.float64], NDArray[np.float64]]


class Forces(NamedTuple):
    """The units that a player knows of, as `Map.influence` takes them."""

    positions: ArrayLike
    #: Positive for friends, negative for enemies.
    strengths: ArrayLike
    ranges: ArrayLike = 0


class Plan(NamedTuple):
    #: `defend`, `attack` or `hold`.
    stance: str
    #: The id of the region to go to; None if the place is in none.
    region: int | None
    #: The asset or the prize in it.
    place: Point
    #: Whether to seek a truce.
    truce: bool


class Level:
    """`tile_size` and `half_distance` are in map units; each level has its own defaults."""

    #: Those defaults, in build tiles.
    SCALE = (1, 6.0)

    @typed
    def __init__(
        self, m: Map, tile_size: float | None = None, half_distance: float | None = None
    ) -> None:
        tile, half = (value * tile_length(m) for value in self.SCALE)
        self.map, self.tile_size = m, tile if tile_size is None else tile_size
        self.half_distance = half if half_distance is None else half_distance

    @typed
    def field(self, forces: Forces) -> Field:
        positions, strengths, ranges = forces
        return self.map.influence(
            positions, strengths, self.half_distance, ranges=ranges, tile_size=self.tile_size
        )


class EmpireLevel(Level):
    """Picks the region for the army."""

    SCALE = (4, 24.0)
    #: An asset is in danger once the enemy's influence on it is this share of our whole strength.
    ALARM = 0.3
    #: A truce is worth having below these odds, unless we hold most of the ground.
    LOSING = 2 / 3

    @typed
    def balance(self, forces: Forces) -> dict[int, float]:
        """Return the mean influence in each region, by id: positive where we hold it."""
        return self._balance(self.field(forces))

    @typed
    def plan(self, forces: Forces, assets: Stakes, prizes: Stakes, odds: float = 1.3) -> Plan:
        """Defend the asset with most at risk; else attack the best prize; else hold.

        A prize is attacked only if our influence, where it is greatest, is `odds` times the
        sum of what each enemy has on the way there. To hold is to stand by the asset that is most
        exposed.
        """
        (own, worths), wanted = _stakes("assets", assets), _stakes("prizes", prizes)
        if not assets:
            raise TerrainError("an empire needs at least one asset")
        field, odds = self.field(forces), number("odds", odds, 0)
        ours, theirs = field.units.totals
        threats = field.enemies.at(own)
        place = own[np.lexsort((worths, worths * threats))[-1]]
        stance = "defend" if threats.max() > self.ALARM * ours else "hold"

        if stance == "hold" and ours and (prize := self._prize(field, wanted, odds)) is not None:
            stance, place = "attack", prize

        balance = self._balance(field)
        ground = sum(region.area * np.sign(balance[region.id]) for region in self.map.regions)
        region = self.map.region_at(self.map.snap(place) or place)
        truce = bool(ours < self.LOSING * theirs and ground <= 0)
        return Plan(stance, region and region.id, Point(*place.tolist()), truce)

    def _prize(self, field: Field, prizes: _Valued, odds: float) -> NDArray[np.float64] | None:
        """Return the prize that pays best for its distance, of those that the army can take."""
        positions, strengths = field.units.positions, field.units.strengths
        friends, enemies = positions[strengths > 0], strengths < 0
        army = friends[field.friends.at(friends).argmax()]
        best, most = None, 0.0
        for place, worth in zip(*prizes, strict=True):
            if way := self.map.path(army, place):
                aside = field.tiling.distances(way.points)[field.units.nodes[enemies]]
                defence = -strengths[enemies] @ 0.5 ** (aside / self.half_distance)
                margin = field.friends.at(army) - odds * defence
                if (score := worth * margin / (way.length + self.half_distance)) > most:
                    best, most = place, score
        return best

    def _balance(self, field: Field) -> dict[int, float]:
        tiling, count = field.tiling, len(self.map.regions) + 1
        regions = self.map.labels.take(tiling.cells[: tiling.walkable])
        areas = tiling.areas[: tiling.walkable]
        sums = np.bincount(regions, areas * field.on(tiling), count)
        means = sums / np.bincount(regions, areas, count).clip(1)
        return dict(enumerate(means.tolist()[1:], 1))


class SquadLevel(Level):
    """Picks the position for a squad."""

    SCALE = (2, 6.0)
    #: Forces within this many half distances of a squad are part of its fight.
    NEAR = 3
    #: A waiting squad stands this many half distances behind the mouth of its pass.
    STAND_OFF = 1.25

    @typed
    def position(self, forces: Forces, squad: PointLike, plan: Plan) -> tuple[str, Point]:
        """Return `engage`, `fall back`, `advance` or `wait`, and where the squad is to go.

        On the attack it goes by the dispositions of the forces near it. Otherwise it waits behind
        the narrowest chokepoint on our half of the enemy's way, until the enemy is through.
        """
        points = as_points(forces.positions)
        strengths = each("strengths", forces.strengths, len(points))
        distances = self.map.estimate_distance(squad, points)
        near = strengths * (distances <= self.NEAR * self.half_distance)
        local = Forces(points, near, forces.ranges)
        fight = dispositions(self.field(local)) if (near < 0).any() else None
        target = fight.target.position if fight and fight.target else None
        if plan.stance == "attack":
            if fight and fight.fall_back_to and fight.stance in ("defend", "retreat"):
                return "fall back", fight.fall_back_to
            return ("engage", target) if target else ("advance", plan.place)
        enemies = points[strengths < 0]
        nearest = self.map.nearest(plan.place, enemies)
        if nearest is None:
            return "wait", plan.place
        threat = Point(*enemies[nearest.target].tolist())
        post = self._behind_the_pass(plan.place, threat)
        is_through = post is None or nearest.distance < self.map.distance(plan.place, post)
        if is_through and (target or plan.stance == "defend"):
            return "engage", target or threat
        return "wait", post or plan.place

    def _behind_the_pass(self, asset: Point, threat: Point) -> Point | None:
        """Return where the whole squad can fight the few who come through our narrowest pass."""
        m, passes = self.map, self.map.route(asset, threat)
        if not passes:
            return None
        narrowest = min(passes[: (len(passes) + 1) // 2], key=lambda c: c.open_width)
        mouth = m.nearest(asset, narrowest.mouths)
        way = m.path(narrowest.mouths[mouth.target], asset) if mouth else None
        back = math.ceil(self.STAND_OFF * self.half_distance / m.frame.cell_size)
        return Point(*way.points[:back][-1].tolist()) if way else None


class UnitLevel(Level):
    """Picks the step for each unit."""

    SCALE = (1, 1.5)
    #: How much a step towards friends counts, beside one away from enemies.
    COMPANY = 0.1

    @cached_property
    def _moves(self) -> NDArray[np.uint8]:
        return legal_moves(self.map.navigator.ground.passable)

    @typed
    def headings(
        self, forces: Forces, positions: ArrayLike, courage: ArrayLike = -1
    ) -> NDArray[np.float64]:
        """Return a unit vector for each position, or zero where it is best to stay.

        With `courage` -1 it leads away from the enemy's influence, and with 1 into it; both go
        round walls. It is one number, or one for each position.
        """
        field, frame = self.field(forces), self.map.frame
        cells = frame.cells(positions)
        courage = each("courage", courage, len(cells))[:, None]
        # The cell itself, then one tile off in each direction, or as far that way as is free.
        ends = np.repeat(cells[:, None], 9, axis=1)
        for _ in range(field.tiling.side):
            is_legal = self._moves.take(ends[:, 1:]) >> np.arange(8) & 1
            ends[:, 1:] += is_legal * (ROW_STEP * frame.columns + COLUMN_STEP)
        nodes = field.tiling.node_of.take(ends)
        enemies, friends = field.enemies.values[nodes], field.friends.values[nodes]
        # A unit feels its own influence most, so company only shades what the enemy decides.
        scores = enemies * (courage + self.COMPANY * friends / (friends + enemies + field.faint))
        steps = frame.centres(ends[np.arange(len(cells)), scores.argmax(axis=1)])
        steps -= frame.centres(cells)
        return steps / np.hypot(*steps.T).clip(1e-300)[:, None]


def _stakes(name: str, stakes: Stakes) -> _Valued:
    if not isinstance(stakes, Mapping):
        raise TerrainError(f"{name} must map each place to its worth, not {stakes!r:.60}")
    return as_points(list(stakes)), each("worth", list(stakes.values()), len(stakes), 0)
