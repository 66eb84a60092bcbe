"""The game: fog, fighting and moving, the same for both sides. A side with no building loses."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline import Map
from pipeline.strategy.sight import viewshed

from .rules import BLOWS, DAMAGE, REACH, RELOAD, SIGHT, SPEED, STEEL, TEMPER, TICK, TIME_LIMIT
from .side import Side, Things

#: Given its side, returns what to call once a tick.
type Player = Callable[[Side], Callable[[], object]]


def apart(ours: Things, theirs: Things) -> NDArray[np.float64]:
    """Return the straight distance from each of ours to each of theirs."""
    offsets = ours["position"][:, None] - theirs["position"]
    return np.sqrt(offsets[..., 0] ** 2 + offsets[..., 1] ** 2)


class Game:
    def __init__(self, m: Map, players: Sequence[Player], seed: int) -> None:
        one, other = (base.position for base in m.bases if base.is_start)
        self.map, self.sides = m, (Side(m, one, other), Side(m, other, one))
        self._turns = [player(side) for player, side in zip(players, self.sides, strict=True)]
        self._dice = np.random.default_rng(seed)

    @property
    def winner(self) -> int | None:
        """The number of the only side that has a building left."""
        standing = [n for n, side in enumerate(self.sides) if len(side.buildings)]
        return standing[0] if len(standing) == 1 else None

    def ticks(self) -> Iterator[float]:
        """Play to the end, giving the time after each tick. Both sides act at the same moment."""
        pairs = (self.sides, self.sides[::-1])
        while all(len(side.buildings) for side in self.sides) and self.sides[0].time < TIME_LIMIT:
            gaps = apart(*(side.things for side in self.sides))
            views = [
                self._in_sight(*pair, g) for pair, g in zip(pairs, (gaps, gaps.T), strict=True)
            ]
            for (side, enemy), view, turn in zip(pairs, views, self._turns, strict=True):
                side.seen, side.dodges = enemy.things[view], {}
                turn()
            for (side, enemy), view in zip(pairs, views, strict=True):
                side.crowd.step(TICK, *self._fight(side, enemy, view))
            for side, enemy in pairs:
                is_unit = side.things["unit"] >= 0
                side.things["position"][is_unit] = side.crowd.positions[
                    side.things["unit"][is_unit]
                ]
                enemy.killed = side.bury()
                side.work()
            yield self.sides[0].time

    def _in_sight(self, side: Side, enemy: Side, gaps: NDArray[np.float64]) -> NDArray[np.intp]:
        """Return the enemy's things that are in range and in line of sight, over the heights."""
        sight = SIGHT[side.things["kind"]]
        near = (gaps <= sight[:, None]).any(axis=1)
        if not near.any():
            return np.zeros(0, np.intp)
        cells = self.map.frame.cells
        seen = viewshed(self.map.state, cells(side.things["position"][near]), sight[near])
        return np.flatnonzero(seen.take(cells(enemy.things["position"])))

    def _fight(self, side: Side, enemy: Side, view: NDArray[np.intp]) -> tuple[Any, Any]:
        """Strike what is in reach. Return the units that leave their orders, and their velocity."""
        ours, theirs = side.things, side.seen
        if not len(theirs):
            return (), ()
        kinds, gaps = ours["kind"], apart(ours, theirs)
        # Soldiers before all else; then the preferred buildings; then the nearest.
        rank = np.where(DAMAGE[theirs["kind"]] > 0, 0, 1e6 - side.preference[theirs["kind"]])
        keys = np.where(gaps <= TEMPER, gaps + rank, np.inf)
        target, rows = keys.argmin(axis=1), np.arange(len(ours))
        gap, goal = gaps[rows, target], theirs["position"][target]
        dodging = np.isin(ours["unit"], list(side.dodges))
        keen = (
            (gap <= TEMPER) & (DAMAGE[kinds] > 0) & ~dodging & ~np.isin(ours["unit"], side.passing)
        )

        standing = keen & (gap <= REACH[kinds])
        striking = standing & (ours["ready"] <= side.time)
        blows = BLOWS[kinds, theirs["kind"][target]][striking] * (
            STEEL if side.have["steel"] else 1
        )
        blows *= self._dice.uniform(0.7, 1.3, len(blows))
        np.subtract.at(enemy.things["health"], view[target[striking]], blows)
        ours["ready"][striking] = side.time + RELOAD

        # No unit runs at a cliff: one that cannot walk straight to its target keeps to its order.
        chasing = keen & ~standing
        walks = self.map.estimate_distance(ours["position"][chasing], goal[chasing])
        chasing[chasing] = walks <= 1.1 * gap[chasing] + 1.5
        headings = (goal - ours["position"]) * (chasing / gap.clip(1e-9))[:, None]
        for row in np.flatnonzero(dodging):
            headings[row] = side.dodges[ours["unit"][row]]
        busy = standing | chasing | dodging
        return ours["unit"][busy], (headings * SPEED[kinds][:, None])[busy]
