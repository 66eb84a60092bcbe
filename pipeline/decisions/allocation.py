"""The resource allocation tree: what a player wants to own, what it owns, and what to buy next."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from pipeline.arguments import typed
from pipeline.errors import TerrainError
from pipeline.model.checks import listed, number

#: Learning doubles or halves a weight at most this many times, so no branch is ever given up.
MOST_LEARNED = 2.0


class Share(NamedTuple):
    """A node's part of the whole tree's value, from 0 to 1."""

    target: float
    present: float


class AllocationTree:
    """Weights that say how to divide spending, and the value now held in each leaf.

    `weights` maps a name to its weight among its siblings, or to a mapping of its children in
    which the key "weight" is its own (by default 1). `personality` multiplies some of the weights.
    """

    def __init__(
        self, weights: Mapping[str, Any], personality: Mapping[str, float] | None = None
    ) -> None:
        self._weights: dict[str, float] = {}
        self._children: dict[str | None, list[str]] = {}
        self._grow(None, weights)
        if not isinstance(personality, Mapping | None):
            raise TerrainError(f"a personality maps names to factors, not {personality!r:.60}")
        for name, factor in (personality or {}).items():
            self._weights[self._node(name)] *= number(f"the factor of {name}", factor, 0)
        self._held = {name: 0.0 for name in self._weights if name not in self._children}
        self._lessons = dict.fromkeys(self._weights, 0.0)

    @typed
    def value(self, name: str | None = None) -> float:
        """Return the value held in a node, or in the whole tree."""
        if name in self._children:
            return sum(map(self.value, self._children[name]))
        return self._held[self._leaf(name)]

    def shares(self) -> dict[str, Share]:
        """Return every node's target and present share."""
        total = self.value() or 1
        targets: dict[str | None, float] = {None: 1.0}
        for parent in self._children:
            targets |= {name: targets[parent] * part for name, part in self._parts(parent).items()}
        return {name: Share(targets[name], self.value(name) / total) for name in self._weights}

    @typed
    def add(self, leaf: str, value: float) -> None:
        """Record something bought or ordered."""
        self._held[self._leaf(leaf)] += number("value", value, 0)

    @typed
    def lose(self, leaf: str, value: float) -> None:
        """Record a loss. The next purchases make it good."""
        self._held[leaf] = max(self._held[self._leaf(leaf)] - number("value", value, 0), 0)

    def next(self, among: Collection[str] | None = None) -> str | None:
        """Return the leaf to spend on, of all or of those given; None if none of them is wanted.

        From the root down it takes the child that is furthest below its part of the parent.
        """
        named = self._held if among is None else listed("among", among, str)
        allowed = {self._leaf(name) for name in named}
        return next((leaf for leaf in self._by_need(None) if leaf in allowed), None)

    def rebalance(self, budget: float) -> dict[str, float]:
        """Divide a budget among the leaves so that they come nearest to their targets."""
        return dict(self._fill(None, number("budget", budget, 0)))

    @typed
    def learn(self, name: str, lesson: float) -> None:
        """Multiply a node's weight by `2 ** lesson`. Lessons add up, as far as `MOST_LEARNED`."""
        learned = self._lessons[self._node(name)] + number("lesson", lesson)
        self._lessons[name] = min(max(learned, -MOST_LEARNED), MOST_LEARNED)

    @typed
    def worked(self, name: str, gained: float, lost: float) -> None:
        """Learn from a fight: want more of what destroyed more value than it lost."""
        self._learn_by_size(name, number("gained", gained, 0) - number("lost", lost, 0))

    @typed
    def attacked(self, answer: str, value: float) -> None:
        """Learn from an attack by forces of this value: want more of the node that answers it."""
        self._learn_by_size(answer, number("value", value, 0))

    def forget(self, share: float) -> None:
        """Let this share of every lesson fade."""
        kept = 1 - number("share", share, 0, 1)
        self._lessons = {name: lesson * kept for name, lesson in self._lessons.items()}

    def _learn_by_size(self, name: str, value: float) -> None:
        """An event as large as everything held doubles or halves the weight."""
        self.learn(name, value / (max(self.value(), abs(value)) or 1))

    def _grow(self, parent: str | None, given: Mapping[str, Any]) -> None:
        names = [name for name in given if name != "weight"] if isinstance(given, Mapping) else []
        if not names:
            raise TerrainError(f"{parent or 'the tree'} must map at least one name to a weight")
        self._children[parent] = names
        for name in names:
            if name in self._weights:
                raise TerrainError(f"{name!r} is in the tree twice")
            is_branch = isinstance(given[name], Mapping)
            weight = given[name].get("weight", 1) if is_branch else given[name]
            self._weights[name] = number(f"the weight of {name}", weight, 0)
            if is_branch:
                self._grow(name, given[name])

    def _parts(self, parent: str | None) -> dict[str, float]:
        """Return each child's part of its parent. A branch with no wanted leaf gets none."""
        weights = {
            name: self._weights[name] * 2 ** self._lessons[name]
            if name in self._held or any(self._parts(name).values())
            else 0
            for name in self._children[parent]
        }
        total = sum(weights.values()) or 1
        return {name: weight / total for name, weight in weights.items()}

    def _neediest(self, parent: str | None) -> list[tuple[str, float]]:
        wanted = [(name, part) for name, part in self._parts(parent).items() if part]
        return sorted(wanted, key=lambda child: (self.value(child[0]) / child[1], -child[1]))

    def _by_need(self, parent: str | None) -> Iterator[str]:
        for name, _ in self._neediest(parent):
            yield from [name] if name in self._held else self._by_need(name)

    def _fill(self, parent: str | None, budget: float) -> Iterator[tuple[str, float]]:
        """Pour the budget in like water: the children lowest for their part rise to one level."""
        children, level = self._neediest(parent), float("inf")
        pool, width = budget, 0.0
        for name, part in children:
            pool, width = pool + self.value(name), width + part
            level = min(level, pool / width)
        for name, part in children:
            if (amount := level * part - self.value(name)) > 1e-9 * level:
                yield from [(name, amount)] if name in self._held else self._fill(name, amount)

    def _node(self, name: str) -> str:
        if name not in self._weights:
            raise TerrainError(f"the tree has no {name!r}; it has {', '.join(self._weights)}")
        return name

    def _leaf(self, name: Any) -> str:
        if self._node(name) not in self._held:
            raise TerrainError(f"{name!r} is a branch; value is held in leaves")
        return name
