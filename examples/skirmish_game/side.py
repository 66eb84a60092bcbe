"""One side of the game: all that its player may know, and all that it may order."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline import Map, Point
from pipeline.movement import Crowd

from .rules import DAMAGE, HEALTH, INCOME, KINDS, RADIUS, SPEED, START_MONEY, TECH, THING, TICK

type Things = NDArray[Any]


class Side:
    """It holds nothing of the other side but its start, and copies of what is in sight."""

    def __init__(self, m: Map, home: Point, enemy_home: Point) -> None:
        self.map, self.home, self.enemy_home = m, home, enemy_home
        way = m.path(home, enemy_home)
        assert way is not None, "generated maps join their starts"
        #: The points of the shortest way to the enemy.
        self.way = way.points
        self.time, self.money = 0.0, float(START_MONEY)
        self.have: Counter[str] = Counter()
        #: What is being made, and when each will be done.
        self.making: list[tuple[str, float]] = []
        self.things: Things = np.zeros(0, THING)
        #: The enemies in sight; and of the last tick, the enemies killed and the things lost.
        self.seen = self.killed = self.lost = self.things

        # Orders, beside `make`. Units fight what they meet on the way that the crowd takes them.
        self.crowd = Crowd(m)
        #: The units that pass enemies by.
        self.passing: NDArray[np.intp] = np.zeros(0, np.intp)
        #: For some units, the direction to walk in during this tick instead.
        self.dodges: dict[int, NDArray[np.float64]] = {}
        #: Of the buildings in reach, those of the kind with the highest number are struck first.
        self.preference = np.zeros(len(KINDS))

        # The places for buildings, which block nobody: the start, and a ring round it.
        turns = np.arange(8) * np.pi / 4
        self._lots = [list(home), *(home + 4 * np.c_[np.cos(turns), np.sin(turns)]).tolist()]
        self._finish("hall")

    @property
    def soldiers(self) -> Things:
        return self.things[DAMAGE[self.things["kind"]] > 0]

    @property
    def buildings(self) -> Things:
        return self.things[self.things["unit"] < 0]

    @property
    def planned(self) -> Counter[str]:
        """What it has, and what is being made."""
        return self.have + Counter(name for name, _ in self.making)

    def can_start(self, name: str) -> bool:
        """Whether it could be made now, given the money. A building makes one thing at a time."""
        item = TECH[name]
        if not all(self.have[need] for need in item.needs):
            return False
        if item.kind == "building":
            built = sum(n for other, n in self.planned.items() if TECH[other].kind == "building")
            return built < len(self._lots)
        others = (TECH[other] for other, _ in self.making)
        busy = sum(o.kind != "building" and o.needs[0] == item.needs[0] for o in others)
        return busy < self.have[item.needs[0]]

    def make(self, name: str) -> bool:
        """Start on something, if it can be done and paid for."""
        price = TECH[name].cost["money"]
        if self.money < price or not self.can_start(name):
            return False
        self.money -= price
        self.making.append((name, self.time + TECH[name].time))
        return True

    def work(self) -> None:
        """Let one tick pass: earn, and finish what is due."""
        self.time += TICK
        self.money += INCOME * TICK
        for name, _ in [job for job in self.making if job[1] <= self.time]:
            self._finish(name)
        self.making = [job for job in self.making if job[1] > self.time]

    def bury(self) -> Things:
        """Remove the dead, and return them."""
        is_dead = self.things["health"] <= 0
        self.things, self.lost = self.things[~is_dead], self.things[is_dead]
        if len(self.lost):
            self.have -= Counter(KINDS[kind] for kind in self.lost["kind"])
            self.crowd.remove(self.lost["unit"][self.lost["unit"] >= 0])
        return self.lost

    def _finish(self, name: str) -> None:
        self.have[name] += 1
        if TECH[name].kind == "research":
            return
        kind, unit = KINDS.index(name), -1
        if TECH[name].kind == "unit":
            (unit,) = self.crowd.spawn(self.home, 1, RADIUS, SPEED[kind])
            position = self.crowd.positions[unit]
        else:
            taken = self.buildings["position"].tolist()
            position = next(lot for lot in self._lots if lot not in taken)
        thing = np.array([(unit, kind, position, HEALTH[kind], 0)], THING)
        self.things = np.concatenate([self.things, thing])
