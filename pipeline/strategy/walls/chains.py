"""The search for a chain of buildings from one bank of a passage to the other, in tiles.

A state is how many pieces of each kind are used. They are settled by their number of pieces, only
as far as chains are asked for, and each keeps the cheapest chain that ends on each site.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import inline, kernel

#: The bits of the two banks. The higher bits are for islets: obstacles that stand between them.
LEFT, RIGHT = 1, 2
#: The columns of the table of sites.
ROW, COLUMN, KIND = range(3)
#: How two pieces meet: the unit passes between them, it does not, or they cannot both be built.
APART, JOINED, CLASHING = range(3)


class Problem(NamedTuple):
    sites: NDArray[np.int64]
    cost: NDArray[np.float64]
    #: The bits of the obstacles that a unit cannot pass between and each site.
    touches: NDArray[np.int64]
    #: By `[kind, row, column]`, the site that starts there, or -1.
    site_at: NDArray[np.int32]
    #: For each kind: how many there are, and its place value in a state.
    stock: NDArray[np.int64]
    place_value: NDArray[np.int64]
    #: By `[kind, other kind, down, across]`, how they meet. The middle is no way down or across.
    meets: NDArray[np.int8]


def gap_reach(width: float) -> NDArray[np.intp]:
    """Return, for each number of cells down, the most across that make a gap less than `width`."""
    squares = np.arange(int(width) + 1) ** 2
    across = (np.add.outer(squares, squares) < max(width * width - 1e-6, 1)).sum(axis=1) - 1
    return across[across >= 0]


@kernel
def touching(
    boxes: NDArray[np.int64], banks: NDArray[np.int64], gaps: NDArray[np.intp]
) -> NDArray[np.int64]:
    """Return `Problem.touches`: the banks at one of the `gap_reach` from each box of cells."""
    touches = np.zeros(len(boxes), np.int64)
    for site in range(len(boxes)):
        top, left, bottom, right = boxes[site, 0], boxes[site, 1], boxes[site, 2], boxes[site, 3]
        bits = 0
        for row in range(max(top - len(gaps), 0), min(bottom + len(gaps), banks.shape[0])):
            reach = gaps[max(top - row - 1, row - bottom, 0)] + 1
            cells = banks[row, max(left - reach, 0) : right + reach]
            for column in range(len(cells)):
                bits |= cells[column]
        touches[site] = bits
    return touches


def touching_sides(boxes: NDArray[np.int64], banks: NDArray[np.int64]) -> NDArray[np.int64]:
    """Like `touching`, for the banks that share a side with each box. A corner is not enough."""
    narrower, no_gap = np.array([0, 1, 0, -1]), np.zeros(1, np.intp)
    above_and_below = touching(boxes + narrower, banks, no_gap)
    return above_and_below | touching(boxes + np.roll(narrower, -1), banks, no_gap)


def search(problem: Problem, has_door: bool) -> Iterator[list[list[int]]]:
    """Yield the rows of `sites` in each chain that spans the passage.

    The fewest links come first, and of those the cheapest. A door is the last kind of piece.
    """
    choices, values = problem.stock + 1, problem.place_value
    links = (np.arange(choices.prod())[:, None] // values % choices).sum(axis=1)
    # By `[state, site]`: the cheapest chain's cost, and the site before the last in it.
    best = np.full((len(links), len(problem.sites)), np.inf)
    before = np.full(best.shape, -1, np.int32)
    firsts = np.flatnonzero(problem.touches & LEFT)
    best[values[problem.sites[firsts, KIND]], firsts] = problem.cost[firsts]
    lasts = np.flatnonzero(problem.touches & RIGHT)
    for length in range(1, links.max(initial=0) + 1):
        states = np.flatnonzero(links == length)
        whole = states[states >= values[-1]] if has_door else states
        costs = best[np.ix_(whole, lasts)].ravel()
        for index in costs.argsort(kind="stable")[: np.isfinite(costs).sum()]:
            chain, state, site = [], whole[index // len(lasts)], lasts[index % len(lasts)]
            while site >= 0:
                chain.append(problem.sites[site].tolist())
                site, state = before[state, site], state - values[chain[-1][KIND]]
            yield chain[::-1]
        _lengthen(problem, states, best, before)


@kernel
def _lengthen(
    problem: Problem, states: NDArray[np.intp], best: NDArray[np.float64], before: NDArray[np.int32]
) -> None:
    """Add each link that fits to each chain in these states."""
    sites, values, count = problem.sites, problem.place_value, len(problem.sites)
    chain, near = np.empty(64, np.int64), np.empty(count, np.int64)
    span, (_, rows, columns) = problem.meets.shape[2], problem.site_at.shape
    ashore = np.flatnonzero(problem.touches >> 2)
    for state in states:
        for last in range(count):
            if best[state, last] == np.inf or problem.touches[last] & RIGHT:
                continue
            length, site, at = 0, last, state
            while site >= 0:
                chain[length], length = site, length + 1
                site, at = before[at, site], at - values[sites[site, KIND]]
            islets = problem.touches[last] >> 2 << 2
            top, left = sites[last, ROW] - span // 2, sites[last, COLUMN] - span // 2
            for kind, stock in enumerate(problem.stock):
                if state // values[kind] % (stock + 1) == stock:
                    continue
                after, found = state + values[kind], 0
                for row in range(max(top, 0), min(top + span, rows)):
                    for column in range(max(left, 0), min(left + span, columns)):
                        meeting = problem.meets[sites[last, KIND], kind, row - top, column - left]
                        site = problem.site_at[kind, row, column] if meeting == JOINED else -1
                        if site >= 0 and not problem.touches[site] & islets:
                            near[found], found = site, found + 1
                for site in ashore[: len(ashore) if islets else 0]:
                    if problem.touches[site] & islets and sites[site, KIND] == kind:
                        near[found], found = site, found + 1
                for site in near[:found]:
                    cost = best[state, last] + problem.cost[site]
                    if cost < best[after, site] and _extends(problem, chain, length, site):
                        best[after, site], before[after, site] = cost, last


@inline
def _extends(problem: Problem, chain: NDArray[np.int64], length: int, site: int) -> bool:
    """Say whether a site joins the chain's last link, clashes with none, and joins no other.

    A chain that joins itself has a link to spare, or a door that leads nowhere.
    """
    sites, span = problem.sites, problem.meets.shape[2]
    is_good = not problem.touches[site] & LEFT
    for link in range(length):
        other, meeting = chain[link], APART
        down = sites[site, ROW] - sites[other, ROW] + span // 2
        across = sites[site, COLUMN] - sites[other, COLUMN] + span // 2
        if 0 <= down < span and 0 <= across < span:
            meeting = problem.meets[sites[other, KIND], sites[site, KIND], down, across]
        joins = meeting == JOINED or problem.touches[site] & problem.touches[other] != 0
        is_good &= (meeting != CLASHING) & (joins == (link == 0))
    return is_good
