"""Which resources belong together over ground, and which minerals are a wall.

One flood from all resources reaches as far as a hall can mine. What it covers is the *yard*.
Where the floods of two resources meet gives their distance over ground, and so the clusters.
The connected pieces of the yard are *sides*: a hall mines only resources that border its side.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.bases.tiles import Resources, Tiles
from pipeline.grid.components import find_root, label_graph
from pipeline.grid.flood import Flood, flood
from pipeline.grid.jit import kernel
from pipeline.model.profiles import Profile

#: The flood's distance between tiles that touch is at most this.
TOUCHING = 1.5


class Clusters(NamedTuple):
    """Labels for each resource. A group's label is the index of its first member."""

    #: -1 for a resource in no cluster.
    cluster: NDArray[np.int64]
    #: Minerals that touch one another form a run.
    run: NDArray[np.int64]
    #: The two sides from which its run can be mined: equal if there is one, 0 if there is none.
    sides: NDArray[np.int64]
    #: Whether it is part of a wall that is no mineral line.
    is_wall: NDArray[np.bool_]
    #: Whether it is a small patch that stands apart from its cluster's line, and moves no hall.
    is_clutter: NDArray[np.bool_]
    #: The side of each tile, from 1; 0 outside the yard.
    yard: NDArray[np.int32]


def find_clusters(tiles: Tiles, resources: Resources, profile: Profile) -> Clusters:
    """Cluster the resources as DBSCAN does, with distances over ground and on one level.

    At three to a cluster DBSCAN's result is the chains of neighbours that have three members,
    so the chains are all that is computed.
    """
    count = len(resources.ids)
    # The flood measures between the centres of tiles, and the profile between their edges.
    near = profile.cluster_distance / profile.tile + 1
    reach = profile.mining_distance / profile.tile + 1
    ground = tiles.ground.copy()
    ground.ravel()[resources.tiles] = True
    distance, seed = flooded = flood(ground, resources.tiles, limit=max(reach, near / 2))
    reached = np.flatnonzero(seed >= 0)

    one, other, apart = _meetings(distance, seed, reached, resources.tiles, resources.owners)
    low, high = resources.levels.T
    level = np.maximum(low[one] - high[other], low[other] - high[one]) < profile.level_step
    pairs = np.column_stack([one, other]).astype(np.int32)
    chain = label_graph(count, pairs, level & (apart <= near)).astype(np.int64)
    # Resources that are stacked on one place count once.
    first_tile = resources.tiles[np.unique(resources.owners, return_index=True)[1]]
    places = np.bincount(chain[np.unique(first_tile, return_index=True)[1]], minlength=count)
    cluster = np.where(places[chain] >= profile.cluster_size, chain, -1)
    linked = (apart <= TOUCHING) & ~resources.is_geyser[one] & ~resources.is_geyser[other]
    run = label_graph(count, pairs, linked).astype(np.int64)

    yard, sides, pocket = _yard(tiles, flooded, reached, run[resources.owners], count, reach)
    sides, pocket = sides[run], pocket[run]
    # Two runs with a pocket between them close a passage together.
    barrier = np.where(pocket > 0, count + pocket, run)
    is_wall = _walls(resources, chain, barrier, sides, profile)
    is_clutter = _clutter(resources, chain, run, sides, profile) & ~is_wall
    if is_clutter.any():  # the yard is then made again without it, and it is on the side under it
        lasts = ~is_clutter[resources.owners]
        flooded = flood(ground, resources.tiles[lasts], limit=reach)
        reached, runs = np.flatnonzero(flooded.owner >= 0), run[resources.owners[lasts]]
        yard, sides, _ = _yard(tiles, flooded, reached, runs, count, reach)
        # A tile that is not yard touches a resource, and is on its side.
        cells = resources.tiles[~lasts]
        nearest = flooded.owner.take(cells)
        side = np.where(nearest >= 0, sides[runs[nearest], 0], 0)
        side = np.where(yard.take(cells), yard.take(cells), side)
        sides = sides[run]
        sides[resources.owners[~lasts]] = side[:, None]
    return Clusters(cluster, run, sides, is_wall, is_clutter, yard)


def _yard(
    tiles: Tiles,
    flooded: Flood,
    reached: NDArray[np.intp],
    runs: NDArray[np.int64],
    count: int,
    reach: float,
) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int64]]:
    """Return the yard, and each run's sides and pocket. `runs` has the run of each seed."""
    distance, seed = flooded
    inside = _yard_tiles(tiles, distance, reached[distance.ravel()[reached] <= reach])
    yard = np.zeros(distance.shape, np.int32)
    return yard, *_borders(yard, inside, distance, seed, runs, count, reach)


def _total(groups: NDArray[np.int64], members: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return, for each resource, how many of `members` are in its group."""
    return np.bincount(groups, members).astype(np.intp)[groups]


def _clutter(
    resources: Resources,
    chain: NDArray[np.int64],
    run: NDArray[np.int64],
    sides: NDArray[np.int64],
    profile: Profile,
) -> NDArray[np.bool_]:
    """Return the small patches that touch no full one, and are by a line of full ones."""
    if not resources.is_small.any():
        return resources.is_small
    is_full = ~resources.is_small & ~resources.is_geyser
    in_line = _total(chain, is_full) >= profile.cluster_size
    # A hall may be farther from its line than neighbours are, so a few in its yard count too.
    are_few = (np.bincount(chain)[chain] < 2 * profile.cluster_size) & (
        _total(chain, resources.is_geyser) == 0
    )
    in_yard = are_few & np.isin(sides, sides[is_full]).any(axis=1)
    return resources.is_small & (in_line | in_yard) & (_total(run, is_full) == 0)


def _yard_tiles(
    tiles: Tiles, distance: NDArray[np.float64], reached: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Return the reached tiles that are not part of the barrier that resources make.

    A rock that touches a resource is part of it; any other may be on a hall's site. So is a
    single tile between a resource and a cliff, which lets no army through.
    """
    ground, steps = tiles.ground, distance.ravel()
    free = ground.copy()
    cells, owners = tiles.footprints
    touches = np.zeros(owners[-1] + 1, np.bool_)
    touches[owners[steps[cells] <= TOUCHING]] = True
    free.ravel()[cells[touches[owners]]] = False
    row, column = np.divmod(reached[steps[reached] <= TOUCHING], ground.shape[1])
    around = row + np.array([[1], [-1], [0], [0]]), column + np.array([[0], [0], [1], [-1]])
    free[row, column] &= ground.take(np.ravel_multi_index(around, ground.shape, "clip")).all(axis=0)
    return reached[free.ravel()[reached]]


def _walls(
    resources: Resources,
    chain: NDArray[np.int64],
    barrier: NDArray[np.int64],
    sides: NDArray[np.int64],
    profile: Profile,
) -> NDArray[np.bool_]:
    """Return the minerals whose barrier closes a passage and is not there to be mined.

    It is a mineral line as well if it has a geyser or stated amounts, and no line beside it.
    """
    minerals, (first_side, last_side) = ~resources.is_geyser, sides.T
    greatest = np.zeros(barrier.max() + 1, np.int64)
    np.maximum.at(greatest, barrier, last_side)
    has_other_side = (first_side > 0) & (first_side < greatest[barrier])
    closes = minerals & (_total(barrier, has_other_side) > 0)
    a_line = np.minimum(_total(barrier, closes), 2 * profile.cluster_size)
    beside_line = _total(chain, minerals & ~closes) >= a_line
    pays = resources.has_amount | (_total(chain, resources.is_geyser) > 0)
    return closes & (beside_line | ~pays)


@kernel
def _meetings(
    distance: NDArray[np.float64],
    seed: NDArray[np.int32],
    reached: NDArray[np.intp],
    tiles: NDArray[np.intp],
    owners: NDArray[np.intp],
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    """Return pairs of resources whose floods meet, and the length of the way through there."""
    rows, columns = seed.shape
    size = len(tiles) + 4 * len(reached)
    one, other, apart = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    for index, tile in enumerate(tiles):  # stacked resources have one flood between them
        one[index], other[index] = owners[index], owners[seed[tile // columns, tile % columns]]
        apart[index] = 0
    count = len(tiles)
    for tile in reached:
        row, column = divmod(tile, columns)
        here = owners[seed[row, column]]
        for down, across in ((0, 1), (1, -1), (1, 0), (1, 1)):
            y, x = row + down, column + across
            if y >= rows or not 0 <= x < columns or seed[y, x] < 0 or owners[seed[y, x]] == here:
                continue
            if seed[row, x] >= 0 or seed[y, column] >= 0:
                one[count], other[count] = here, owners[seed[y, x]]
                apart[count] = distance[row, column] + distance[y, x] + math.hypot(down, across)
                count += 1
    return one[:count], other[:count], apart[:count]


@kernel
def _borders(
    yard: NDArray[np.int32],
    inside: NDArray[np.intp],
    distance: NDArray[np.float64],
    seed: NDArray[np.int32],
    runs: NDArray[np.int64],
    count: int,
    reach: float,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Number the pieces of the yard. Return each run's least and greatest side, and its pocket.

    `inside` lists the yard's tiles in order, and `runs` gives the run of each seed. A side leads
    away for more than half of the reach. A piece that does not is a pocket.
    """
    columns = yard.shape[1]
    parent = np.empty(len(inside) + 1, np.int32)
    for index, tile in enumerate(inside):
        row, column = divmod(tile, columns)
        own = parent[index + 1] = yard[row, column] = index + 1
        for before in (yard[max(row - 1, 0), column], yard[row, max(column - 1, 0)]):
            if before:
                first, second = find_root(parent, before), find_root(parent, own)
                parent[max(first, second)] = min(first, second)
    depth = np.zeros(len(parent))
    for index, tile in enumerate(inside):
        row, column = divmod(tile, columns)
        side = yard[row, column] = find_root(parent, index + 1)
        depth[side] = max(depth[side], distance[row, column])
    sides, pocket = np.zeros((count, 2), np.int64), np.zeros(count, np.int64)
    least, greatest = sides[:, 0], sides[:, 1]
    for tile in inside:
        row, column = divmod(tile, columns)
        side, run = yard[row, column], runs[seed[row, column]]
        if 2 * depth[side] <= reach + 1:
            pocket[run] = side
        elif 2 * distance[row, column] <= reach:
            least[run] = min(least[run], side) if least[run] else side
            greatest[run] = max(greatest[run], side)
    return sides, pocket
