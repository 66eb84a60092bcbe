"""The sites that a wall may use, and how its pieces meet, as the search takes them."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.masks import window
from pipeline.map.map import Map
from pipeline.strategy.footprints import Building, fits, free_tiles, tiles_under
from pipeline.strategy.placement import by_resources
from pipeline.strategy.walls.chains import APART, CLASHING, JOINED, Problem
from pipeline.strategy.walls.passage import WallGround
from pipeline.strategy.walls.pieces import Piece


def clear_of_bases(m: Map) -> NDArray[np.bool_]:
    free, profile = free_tiles(m.state).copy(), m.terrain.profile
    width, height = (side * m.frame.cell_size for side in (profile.hall_width, profile.hall_height))
    for base in m.bases:
        free[tiles_under(m.state, Building(*base.position, width, height))] = False
    return free


def pose(
    m: Map, passage: WallGround, pieces: list[Piece], free: NDArray[np.bool_], side: int | None
) -> Problem:
    """List the sites in the zone, on one side of the line if that is given."""
    free = window(free, *passage.tiles)
    distance, zone = passage.by_tile(passage.distance) / passage.tile, passage.by_tile(passage.zone)
    if side is not None:
        zone = zone & ((passage.by_tile(passage.side) == side) | (distance <= 2))
    index = np.full((len(pieces), *zone.shape), -1, np.int32)
    sites, costs, touches = [np.empty((0, 3), np.int64)], [np.empty(0)], [np.empty(0, np.int64)]
    for kind, piece in enumerate(pieces):
        ground = zone if piece.is_door and not piece.type else zone & free
        if piece.has("hall"):
            ground = ground & off_resources(m, passage)
        starts = fits(ground, piece.rows, piece.columns)
        if add_on := piece.add_on:
            starts &= window(fits(free, *add_on[2:]), add_on.row, add_on.column, *zone.shape)
        row, column = np.nonzero(starts)
        index[kind, row, column] = np.arange(len(row)) + sum(map(len, sites))
        sites.append(np.stack(np.broadcast_arrays(row, column, kind), axis=1))
        far_corner = distance[row + piece.rows - 1, column + piece.columns - 1]
        costs.append(distance[row, column] + far_corner + piece.rows * piece.columns / 4)
        bits = [passage.touches(solid, row + r, column + c) for solid, r, c in piece.solids]
        touches.append(np.bitwise_or.reduce(bits))
    stock = np.array([piece.stock for piece in pieces], np.int64)
    table, cost, touch = np.concatenate(sites), np.concatenate(costs), np.concatenate(touches)
    values = np.cumprod(stock + 1) // (stock + 1)
    return Problem(table, cost, touch, index, stock, values, _meetings(passage, pieces))


def off_resources(m: Map, passage: WallGround) -> NDArray[np.bool_]:
    return ~window(by_resources(m.terrain, m.state.gone), *passage.tiles)


def _meetings(passage: WallGround, pieces: list[Piece]) -> NDArray[np.int8]:
    """Return `Problem.meets`."""
    sides = [max(r + rows, c + columns) for p in pieces for r, c, rows, columns in p.parts]
    reach = min(max(sides, default=0) + passage.reach, max(passage.tiles[2:]))
    down, across = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    meets = np.full((len(pieces), len(pieces), len(down), len(down)), APART, np.int8)
    for (kind, one), (other_kind, other) in product(enumerate(pieces), repeat=2):
        table = meets[kind, other_kind]
        for (mine, r, c), (its, row, column) in product(one.solids, other.solids):
            table[passage.joins(mine, its, down + row - r, across + column - c)] = JOINED
        for a, b in product(one.parts, other.parts):
            top, left = reach + a.row - b.row, reach + a.column - b.column
            rows = slice(max(top - b.rows + 1, 0), top + a.rows)
            table[rows, max(left - b.columns + 1, 0) : left + a.columns] = CLASHING
    return meets
