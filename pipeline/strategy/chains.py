"""The search for a chain of buildings from one bank of a passage to the other, in tiles.

A state is how many pieces of each kind are used. They are settled by their number of pieces, only
as far as chains are asked for, and each keeps the cheapest chain that ends on each site.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import inline, kernel
from pipeline.strategy.passage import LEFT, RIGHT

#: The columns of the table of sites.
ROW, COLUMN, ROWS, COLUMNS, KIND = range(5)


class Problem(NamedTuple):
    sites: NDArray[np.int64]
    cost: NDArray[np.float64]
    #: The bits of the obstacles that a unit cannot pass between and each site.
    touches: NDArray[np.int64]
    #: By `[kind, row, column]`, the site that starts there, or -1.
    site_at: NDArray[np.int32]
    #: For each kind: its rows, its columns, how many there are, and its place value in a state.
    kinds: NDArray[np.int64]
    #: By the rows and the columns between two footprints, plus 1: whether they close the way.
    closes: NDArray[np.bool_]


def gap_reach(width: float) -> NDArray[np.intp]:
    """Return, for each number of cells down, the most across that make a gap less than `width`."""
    squares = np.arange(int(width) + 1) ** 2
    across = (np.add.outer(squares, squares) < max(width * width - 1e-6, 1)).sum(axis=1) - 1
    return across[across >= 0]


def closing_gaps(width: float, tile: int) -> NDArray[np.bool_]:
    """Return `Problem.closes` for a unit `width` cells wide."""
    across = gap_reach(width)
    gaps = (np.arange(-1, len(across) // tile + 2) * tile).clip(0)
    return gaps <= np.append(across, -1)[gaps.clip(0, len(across)), None]


@kernel
def touching(
    sites: NDArray[np.int64], banks: NDArray[np.int64], gaps: NDArray[np.intp], tile: int
) -> NDArray[np.int64]:
    """Return `Problem.touches`: the banks at one of the `gap_reach` from each site."""
    touches = np.zeros(len(sites), np.int64)
    for site in range(len(sites)):
        top, left = sites[site, ROW] * tile, sites[site, COLUMN] * tile
        bottom, right = top + sites[site, ROWS] * tile, left + sites[site, COLUMNS] * tile
        bits = 0
        for row in range(max(top - len(gaps), 0), min(bottom + len(gaps), banks.shape[0])):
            reach = gaps[max(top - row - 1, row - bottom, 0)] + 1
            for column in range(max(left - reach, 0), min(right + reach, banks.shape[1])):
                bits |= banks[row, np.uint32(column)]
        touches[site] = bits
    return touches


def search(problem: Problem, has_door: bool) -> Iterator[list[list[int]]]:
    """Yield the rows of `sites` in each chain that spans the passage.

    The fewest links come first, and of those the cheapest. A door is the last kind of piece.
    """
    choices, values = problem.kinds[:, 2] + 1, problem.kinds[:, 3]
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
    sites, kinds, count = problem.sites, problem.kinds, len(problem.sites)
    chain, near = np.empty(64, np.int64), np.empty(count, np.int64)
    reach = len(problem.closes) - 2
    ashore = np.flatnonzero(problem.touches >> 2)
    for state in states:
        for last in range(count):
            if best[state, last] == np.inf or problem.touches[last] & RIGHT:
                continue
            length, site, at = 0, last, state
            while site >= 0:
                chain[length], length = site, length + 1
                site, at = before[at, site], at - kinds[sites[site, KIND], 3]
            islets = problem.touches[last] >> 2 << 2
            for kind in range(len(kinds)):
                if state // kinds[kind, 3] % (kinds[kind, 2] + 1) == kinds[kind, 2]:
                    continue
                after = state + kinds[kind, 3]
                top, left = sites[last, ROW] - reach, sites[last, COLUMN] - reach
                bottom = min(top + sites[last, ROWS] + 2 * reach + 1, problem.site_at.shape[1])
                right = min(left + sites[last, COLUMNS] + 2 * reach + 1, problem.site_at.shape[2])
                found = 0
                for row in range(max(top - kinds[kind, 0], 0), bottom):
                    for column in range(max(left - kinds[kind, 1], 0), right):
                        site = problem.site_at[kind, row, column]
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
    """Say whether a site joins the chain's last link, and overlaps or joins none before that.

    A chain that joins itself has a link to spare, or a door that leads nowhere.
    """
    sites, closes = problem.sites, problem.closes
    is_good = not problem.touches[site] & LEFT
    for link in range(length):
        other = chain[link]
        down = max(
            sites[site, ROW] - sites[other, ROW] - sites[other, ROWS],
            sites[other, ROW] - sites[site, ROW] - sites[site, ROWS],
        )
        across = max(
            sites[site, COLUMN] - sites[other, COLUMN] - sites[other, COLUMNS],
            sites[other, COLUMN] - sites[site, COLUMN] - sites[site, COLUMNS],
        )
        edge = len(closes) - 1
        joins = closes[min(max(down + 1, 0), edge), min(max(across + 1, 0), edge)]
        joins |= problem.touches[site] & problem.touches[other] != 0
        is_good &= (down >= 0 or across >= 0) & (joins == (link == 0))
    return is_good
