"""A map that follows a python-sc2 bot's game."""

import inspect
import re
from collections import Counter
from copy import copy
from functools import cache, partial
from importlib import import_module
from typing import Any

from pipeline.adapter.threats import Threat, add_threats
from pipeline.adapter.view import View, translated
from pipeline.formats.sc2 import from_sc2, neutral_object, neutral_units
from pipeline.games import games
from pipeline.map.map import Map
from pipeline.map.unseen import find_map
from pipeline.model.objects import REMOVABLE, Box, MapObject, footprints
from pipeline.output import PathLike
from pipeline.tactics.danger import Danger

#: Structures that are off the ground, and those that are walked over but not built on.
_ALOFT = re.compile("Flying|Uprooted|Drone")
_FLAT = re.compile("Lowered|CreepTumor|StasisTrap")
#: The calls that choose where to build.
_BUILDING = frozenset({"place", "wall", "layout"})


class Sc2Map(View):
    """Make it in `on_start`, and call `update` in each `on_step`.

    It has a `Map`'s calls, and those of `tactics`, `strategy`, `movement` and `decisions` less
    their first argument `m`. `plain` is the `Map` of this frame.
    """

    def __init__(self, bot: Any, snapshots: PathLike | None = None) -> None:
        super().__init__(find_map(from_sc2(bot), snapshots))
        self._bot, self._start = bot, self.plain
        self._cleared: Map = self.plain
        self._for_building: Map | None = None
        self._tags: set[int] = set()
        self._objects: dict[Any, MapObject | None] = {}
        self._rubble: set[Box] = set()
        self._flat: set[Box] = set()
        self._threats: dict[int, Threat] = {}
        self._follow_neutrals()
        self.update()

    def update(self) -> bool:
        """Bring the map up to the bot's frame, and say whether the passable ground changed."""
        bot, before = self._bot, self.plain
        if {unit.tag for unit in neutral_units(bot)} != self._tags:
            self._follow_neutrals()
        standing, flat = set(self._rubble), {_footprint(unit) for unit in bot.placeholders}
        for unit in (*bot.structures, *bot.enemy_structures):
            if stance := _stance(unit.name):
                (flat if stance == "flat" else standing).add(_footprint(unit))
        if (standing, self._cleared.state.gone) != (before.state.buildings, before.state.gone):
            self.plain = self._cleared.with_buildings(list(standing))
        if self.plain is not before or flat != self._flat:
            self._flat, self._for_building = flat, None
        return self.plain is not before

    def danger(self, margin: float = 1, units: Any = None) -> Any:
        """Return this frame's `Danger`: from its effects, and `units` or else all known enemies."""
        units = self._bot.all_enemy_units if units is None else units
        danger = Danger(self.plain, margin)
        return View(add_threats(danger, units, self._bot.state.effects, self._threats))

    def __getattr__(self, name: str) -> Any:
        if hasattr(Map, name) or not (found := _function(name)):
            return super().__getattr__(name)
        function, takes_map = found
        m = self._building_map() if name in _BUILDING else self.plain
        return translated(partial(function, m) if takes_map else function)

    def _follow_neutrals(self) -> None:
        """Match units with objects by place, as a unit's tag changes when it comes into sight."""
        units, terrain = neutral_units(self._bot), self._start.terrain
        self._tags, there = {unit.tag for unit in units}, []
        for unit in units:
            if (key := (unit.name, unit.position_tuple)) not in self._objects:
                self._objects[key] = neutral_object(unit, terrain.walkable.shape)
            if (o := self._objects[key]) and o.kind in REMOVABLE:
                there.append(o)
        unmatched, gone = Counter(o[1:5] for o in there), set()
        for o in terrain.objects:
            if o.kind in REMOVABLE:
                unmatched[o[1:5]] -= 1
                if unmatched[o[1:5]] < 0:
                    gone.add(o.id)
        if gone != self._cleared.state.gone:
            self._cleared = self._start.without(gone)
        # What the map did not start with, such as a fallen tower.
        self._rubble = {box for o in there if unmatched[o[1:5]] > 0 for box in _boxes(o)}

    def _building_map(self) -> Map:
        """Return the map on which lowered depots and the like are unbuildable ground."""
        if not self._flat:
            return self.plain
        if self._for_building is None:
            m = self._for_building = copy(self.plain)
            flat = tuple(MapObject("building", *box) for box in self._flat)
            buildable = m.terrain.buildable.copy()
            buildable.ravel()[footprints(flat, m.frame).cells] = False
            m.state = copy(m.state)
            m.terrain = m.state.terrain = m.terrain.replace(buildable=buildable)
        return self._for_building


@cache
def _function(name: str) -> tuple[Any, bool] | None:
    """Return the function or class of this name, and whether it takes the map first."""
    for package in ("tactics", "strategy", "movement", "decisions") * (not name.startswith("_")):
        module = import_module(f"pipeline.{package}")
        if name in module.__all__:
            function = getattr(module, name)
            return function, next(iter(inspect.signature(function).parameters), "") == "m"
    return None


@cache
def _stance(name: str) -> str | None:
    return None if _ALOFT.search(name) else "flat" if _FLAT.search(name) else "standing"


def _footprint(unit: Any) -> Box:
    x, y = unit.position_tuple
    side = _side(unit.name) or max(int(2 * unit.radius), 1)  # a radius is a little over half of it
    return x, y, side, side


@cache
def _side(name: str) -> int:
    known = games()["sc2"].types.get(name.lower())
    return known.columns if known else 0


def _boxes(o: MapObject) -> list[Box]:
    return [(x + 0.5, y + 0.5, 1, 1) for x, y in o.cells] if o.cells else [o[1:5]]
