"""The dependency graph of buildings, units and research: how to get a thing, and what to hit."""

import os
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple, Self

from pipeline.arguments import typed
from pipeline.errors import TerrainError, naming
from pipeline.model.checks import listed, number

KINDS = {"buildings": "building", "units": "unit", "research": "research"}
MOST_COPIES, DEPTH_BONUS = 10**6, 0.5
#: One name, several (once for each copy), or a count for each name.
type Names = str | Iterable[str] | Mapping[str, int]


class Item(NamedTuple):
    name: str
    #: "building", "unit" or "research".
    kind: str
    #: The amount of each resource.
    cost: dict[str, float]
    time: float
    #: What must be there before it can be made.
    needs: tuple[str, ...]
    #: What it counts for as a target; by default the sum of its cost.
    worth: float


class DependencyGraph:
    """What each thing costs and needs. `tables` is laid out as the TOML file is."""

    def __init__(self, tables: Mapping[str, Any]) -> None:
        items: dict[str, Item] = {}
        for section, entries in _table("the graph", tables, KINDS).items():
            for name, entry in _table(section, entries).items():
                if name in items:
                    raise TerrainError(f"{name!r} is both a {items[name].kind} and in {section}")
                items[name] = _item(name, KINDS[section], entry)
        if not items:
            raise TerrainError(f"the graph is empty; it takes the tables {', '.join(KINDS)}")
        for item in items.values():
            for need in item.needs:
                if need not in items:
                    raise TerrainError(f"{item.name} needs {need!r}, which is unknown")
        try:
            order = list(TopologicalSorter({n: i.needs for n, i in items.items()}).static_order())
        except CycleError as error:
            raise TerrainError(f"a cycle: {' needs '.join(reversed(error.args[1]))}") from error
        #: Every item by name, each after all that it needs.
        self.items = {name: items[name] for name in order}
        self._depths: dict[str, int] = {}
        for name in order:
            self._depths[name] = max((self._depths[n] + 1 for n in items[name].needs), default=0)

    @classmethod
    @typed
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """Read a TOML file."""
        with naming(path, ValueError):
            return cls(tomllib.loads(Path(path).read_text("utf-8-sig")))

    def __getitem__(self, name: str) -> Item:
        if name not in self.items:
            raise TerrainError(f"the graph has no {name!r}")
        return self.items[name]

    def steps(self, goals: Names, have: Names = ()) -> list[str]:
        """Return each copy still to be made for the goals, after all that it needs."""
        owned, wanted = self._count(have), self._count(goals)
        for name in reversed(self.items):
            if wanted[name] > owned[name]:
                for need in self.items[name].needs:
                    wanted[need] = max(wanted[need], 1)
        return [name for name in self.items for _ in range(wanted[name] - owned[name])]

    def cost(self, names: Names) -> dict[str, float]:
        """Return the amount of each resource that these things cost together."""
        total: dict[str, float] = {}
        for name, count in self._count(names).items():
            for resource, amount in self.items[name].cost.items():
                total[resource] = total.get(resource, 0) + count * amount
        return total

    @typed
    def depth(self, name: str) -> int:
        """Return the length of the longest chain of needs below it."""
        return self._depths[self[name].name]

    @typed
    def dependents(self, name: str) -> list[str]:
        """Return all that hangs on it, directly or not."""
        hanging = {self[name].name}
        for item in self.items.values():
            if not hanging.isdisjoint(item.needs):
                hanging.add(item.name)
        return [other for other in self.items if other in hanging and other != name]

    @typed
    def value(self, name: str, have: Names = (), *, depth_bonus: float = DEPTH_BONUS) -> float:
        """Return what destroying one is worth, if its owner is known to have `have`.

        That is its own worth, raised by `depth_bonus` for each level of depth, plus the worth of
        what can no longer be made without it. Copies share that second part.
        """
        return self._value(name, self._count(have), depth_bonus)

    def _value(self, name: str, owned: Counter[str], depth_bonus: float) -> float:
        own = self[name].worth * (1 + number("depth_bonus", depth_bonus, 0) * self.depth(name))
        return own + self._cut_off(name, self.items, owned) / max(owned[name], 1)

    def targets(self, have: Names) -> dict[str, float]:
        """Return the `value` of each of an enemy's buildings, the best target first."""
        owned = self._count(have)
        return _ranked(
            {name: self._value(name, owned, DEPTH_BONUS) for name in self._buildings(owned)}
        )

    def guard(self, have: Names, goals: Names | None = None) -> dict[str, float]:
        """Return the worth of the goals that rest on each copy of one's buildings, most first."""
        owned = self._count(have)
        wanted = self.items if goals is None else self._count(goals)
        return _ranked(
            {n: self._cut_off(n, wanted, owned) / owned[n] for n in self._buildings(owned)}
        )

    def double(self, have: Names, goals: Names | None = None) -> list[str]:
        """Return the single buildings that goals rest on, those that insure most cheaply first."""
        owned = self._count(have)
        risks = self.guard(owned, goals)
        single = [name for name, risk in risks.items() if risk and owned[name] == 1]
        return sorted(single, key=lambda name: sum(self.items[name].cost.values()) / risks[name])

    def _cut_off(self, lost: str, wanted: Iterable[str], owned: Counter[str]) -> float:
        """Return the worth of the wanted things that cannot be made until `lost` is rebuilt.

        What is owned shields whatever hangs on it, and finished research is never needed again.
        """
        gone, stopped = {lost}, set()
        for item in self.items.values():
            if not gone.isdisjoint(item.needs):
                if not owned[item.name]:
                    gone.add(item.name)
                if not owned[item.name] or item.kind == "unit":
                    stopped.add(item.name)
        return sum(self.items[name].worth for name in wanted if name in stopped)

    def _buildings(self, owned: Counter[str]) -> list[str]:
        return [
            name for name, item in self.items.items() if item.kind == "building" and owned[name]
        ]

    def _count(self, names: Names) -> Counter[str]:
        counts: Counter[str] = Counter()
        if not isinstance(names, Mapping):
            names = Counter([names] if isinstance(names, str) else listed("names", names, str))
        for name, count in names.items():
            if whole := int(number(f"the count of {name}", count, 0, MOST_COPIES)):
                counts[self[name].name] = whole
        return counts


def _ranked(values: dict[str, float]) -> dict[str, float]:
    return dict(sorted(values.items(), key=lambda entry: -entry[1]))


def _table(what: str, given: Any, keys: Iterable[str] | None = None) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise TerrainError(f"{what} must be a table, not {given!r:.60}")
    for key in given:
        if keys is not None and key not in keys:
            raise TerrainError(f"{what} has the unknown key {key!r}; it takes {', '.join(keys)}")
    return given


def _item(name: str, kind: str, entry: Any) -> Item:
    entry = _table(name, entry, ("cost", "time", "needs", "worth"))
    given, needs = entry.get("cost", {}), entry.get("needs", ())
    amounts = given if isinstance(given, Mapping) else {"money": given}
    cost = {key: number(f"the cost of {name}", amount, 0) for key, amount in amounts.items()}
    needs = [needs] if isinstance(needs, str) else needs
    if not isinstance(needs, list | tuple) or not all(isinstance(need, str) for need in needs):
        raise TerrainError(f"the needs of {name} must be a list of names, not {needs!r:.60}")
    time = number(f"the time of {name}", entry.get("time", 0), 0)
    worth = number(f"the worth of {name}", entry.get("worth", sum(cost.values())), 0)
    return Item(name, kind, cost, time, tuple(needs), worth)
