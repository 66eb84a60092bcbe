"""Seeded maps of five kinds and any size. All but the generated keep their grain as they grow."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

import pipeline


def generated(side: int) -> pipeline.Terrain:
    return pipeline.generate(players=4, seed=side, size=side)


def maze(side: int) -> pipeline.Terrain:
    """Corridors of 7 cells along a random spanning tree."""
    return pipeline.Terrain(joined_rooms(side, room=8, door=7, loops=0))


def floor_plan(side: int) -> pipeline.Terrain:
    """Rooms of 47 cells with doors of 8, and a piece of furniture to a room."""
    random = np.random.default_rng(side)
    furniture = _enlarged(random.random((side // 6 + 1,) * 2) < 1 / 64, 6, side)
    return pipeline.Terrain(joined_rooms(side, room=48, door=8, loops=0.3) & ~furniture)


def city(side: int) -> pipeline.Terrain:
    """Blocks of ragged houses between two slanted sets of streets."""
    random = np.random.default_rng(side)
    rows, columns = np.ogrid[:side, :side]
    streets = ((5 * rows + columns) % 310 < 40) | ((5 * columns - rows) % 230 < 30)
    return pipeline.Terrain(streets | _enlarged(random.random((side // 9 + 1,) * 2) < 0.3, 9, side))


def noise(side: int) -> pipeline.Terrain:
    """One cell in five is blocked."""
    return pipeline.Terrain(np.random.default_rng(side).random((side, side)) > 0.2)


KINDS: tuple[Callable[[int], pipeline.Terrain], ...] = (generated, city, floor_plan, maze, noise)


def joined_rooms(side: int, room: int, door: int, loops: float) -> np.ndarray:
    """Return square rooms with doors along a random spanning tree, and in `loops` of the rest."""
    random, count = np.random.default_rng(side), side // room
    line = sparse.eye_array(count, k=1)
    walls = sparse.coo_array(sparse.kronsum(line, line))
    walls.eliminate_zeros()
    walls.data = 1 + random.random(walls.nnz)
    tree, extra = csgraph.minimum_spanning_tree(walls).tocoo(), random.random(walls.nnz) < loops
    one, other = np.append(tree.row, walls.row[extra]), np.append(tree.col, walls.col[extra])
    row, column = np.divmod(np.maximum(one, other)[:, None], count)
    along = random.integers(1, room - door + 1, row.shape) + np.arange(door)
    is_beside = (abs(one - other) == 1)[:, None]
    inside = (np.arange(side) % room > 0) & (np.arange(side) < count * room)
    ground = np.outer(inside, inside)
    ground[row * room + along * is_beside, column * room + along * ~is_beside] = True
    return ground


def _enlarged(grid: np.ndarray, factor: int, side: int) -> np.ndarray:
    return grid.repeat(factor, 0).repeat(factor, 1)[:side, :side]
