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
    reached = (seed.ravel() >= 0).nonzero()[0]

    level_step = float(np.float32(profile.level_step))  # rounded as the heights are
    pairs, is_near, is_linked = _meetings(distance, seed, reached, resources, near, level_step)
    chain = label_graph(count, pairs, is_near).astype(np.int64)
    places = _count_places(chain, resources.tiles, resources.owners, ground.size)
    cluster = np.where(places[chain] >= profile.cluster_size, chain, -1)
    run = label_graph(count, pairs, is_linked).astype(np.int64)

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
    inside = _yard_tiles(tiles.ground, *tiles.footprints, distance.ravel(), reached, reach)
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


@kernel
def _yard_tiles(
    ground: NDArray[np.bool_],
    cells: NDArray[np.intp],
    owners: NDArray[np.intp],
    distance: NDArray[np.float64],
    reached: NDArray[np.intp],
    reach: float,
) -> NDArray[np.intp]:
    """Return the tiles in reach that are not part of the barrier that resources make.

    A rock that touches a resource is part of it; any other may be on a hall's site. So is a
    single tile between a resource and a cliff, which lets no army through.
    """
    rows, columns = ground.shape
    touches, is_barrier = np.zeros(owners[-1] + 1, np.bool_), np.zeros(ground.size, np.bool_)
    for index in range(len(cells)):
        touches[owners[index]] |= distance[cells[index]] <= TOUCHING
    for index in range(len(cells)):
        is_barrier[cells[index]] |= touches[owners[index]]
    inside, count = np.empty(len(reached), np.intp), 0
    for tile in reached:
        row, column = divmod(tile, columns)
        is_free = distance[tile] <= reach and ground[row, column] and not is_barrier[tile]
        if distance[tile] <= TOUCHING:
            is_free &= ground[max(row - 1, 0), column] & ground[min(row + 1, rows - 1), column]
            is_free &= ground[row, max(column - 1, 0)] & ground[row, min(column + 1, columns - 1)]
        if is_free:
            inside[count] = tile
            count += 1
    return inside[:count]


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
    if not has_other_side.any():
        return has_other_side
    closes = minerals & (_total(barrier, has_other_side) > 0)
    a_line = np.minimum(_total(barrier, closes), 2 * profile.cluster_size)
    beside_line = _total(chain, minerals & ~closes) >= a_line
    pays = resources.has_amount | (_total(chain, resources.is_geyser) > 0)
    return closes & (beside_line | ~pays)


@kernel
def _count_places(
    chain: NDArray[np.int64], tiles: NDArray[np.intp], owners: NDArray[np.intp], size: int
) -> NDArray[np.int64]:
    """Return how many resources each chain has. Those stacked on one place count once."""
    places, is_taken = np.zeros(len(chain), np.int64), np.zeros(size, np.bool_)
    first_tile = np.empty(len(chain), np.intp)
    for index in range(len(tiles) - 1, -1, -1):
        first_tile[owners[index]] = tiles[index]
    for resource in range(len(chain)):
        places[chain[resource]] += not is_taken[first_tile[resource]]
        is_taken[first_tile[resource]] = True
    return places


@kernel
def _meetings(
    distance: NDArray[np.float64],
    seed: NDArray[np.int32],
    reached: NDArray[np.intp],
    resources: Resources,
    near: float,
    level_step: float,
) -> tuple[NDArray[np.int32], NDArray[np.bool_], NDArray[np.bool_]]:
    """Return pairs of resources whose floods meet, which are neighbours, and which form a run."""
    rows, columns = seed.shape
    tiles, owners, levels = resources.tiles, resources.owners, resources.levels
    size = len(tiles) + 4 * len(reached)
    pairs, apart = np.empty((size, 2), np.int32), np.empty(size)
    for index, tile in enumerate(tiles):  # stacked resources have one flood between them
        pairs[index, 0], apart[index] = owners[index], 0
        pairs[index, 1] = owners[seed[tile // columns, tile % columns]]
    count = len(tiles)
    for tile in reached:
        row, column = divmod(tile, columns)
        here = owners[seed[row, column]]
        for down, across in ((0, 1), (1, -1), (1, 0), (1, 1)):
            y, x = row + down, column + across
            if y >= rows or not 0 <= x < columns or seed[y, x] < 0 or owners[seed[y, x]] == here:
                continue
            if seed[row, x] >= 0 or seed[y, column] >= 0:
                pairs[count, 0], pairs[count, 1] = here, owners[seed[y, x]]
                apart[count] = distance[row, column] + distance[y, x] + math.hypot(down, across)
                count += 1
    is_near, is_linked = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    for index in range(count):
        one, other = pairs[index, 0], pairs[index, 1]
        step = max(levels[one, 0] - levels[other, 1], levels[other, 0] - levels[one, 1])
        is_near[index] = apart[index] <= near and step < level_step
        has_geyser = resources.is_geyser[one] or resources.is_geyser[other]
        is_linked[index] = apart[index] <= TOUCHING and not has_geyser
    return pairs[:count], is_near, is_linked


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
