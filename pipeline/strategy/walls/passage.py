"""The ground on which a wall is planned for one size of unit, and the proof that it is closed."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.clearance import unit_size
from pipeline.grid.components import label_components
from pipeline.grid.masks import grown
from pipeline.grid.walkway import walkway
from pipeline.map.map import Map
from pipeline.model.features import Chokepoint
from pipeline.strategy.footprints import Footprint
from pipeline.strategy.walls.chains import LEFT, RIGHT, gap_reach, touching, touching_sides
from pipeline.strategy.walls.pieces import Link, Piece
from pipeline.survey.chokepoints import grid_ends
from pipeline.survey.passage import Passage, Rooms

MAX_ISLETS = 60

type Tiles = NDArray[np.intp]


class WallGround(Passage):
    """A passage that reaches `depth` tiles from the line, for a round unit of `radius` cells.

    Links and sites are in the window's tiles.
    """

    def __init__(self, m: Map, chokepoint: Chokepoint, radius: float, depth: int) -> None:
        profile, ends = m.terrain.profile, grid_ends([chokepoint], m.frame)[0]
        self.tile, self._radius = profile.tile, radius
        rooms = Rooms(m.labels, chokepoint.regions, m.state.hall_cells)
        super().__init__(m.terrain, ends, (float(depth * self.tile),) * 2, rooms)
        self.tiles = Footprint(*(cells // self.tile for cells in self.box))
        self.passable, self._cracked = self.cut(m.state.passable), self.cut(m.state.cracked)
        self._gaps = gap_reach(max(2 * radius, profile.min_gap))
        #: The most whole tiles between two buildings that the unit cannot pass between.
        self.reach = len(self._gaps) // self.tile

    def is_closed(self, links: Iterable[Link]) -> bool:
        size = max(unit_size(self._radius), self.least)
        return self.widest(self._built(links), size) < size

    def is_open(self, links: Iterable[Link]) -> bool:
        return not self.is_closed(links)

    def opening(self, links: Iterable[Link]) -> float:
        """Return the width in tiles of the widest way between the footprints, up to 4."""
        return float(self.widest(self._built(links), (4 * self.tile) ** 2) ** 0.5 / self.tile)

    def behind(self, links: Iterable[Link], side: int) -> NDArray[np.bool_]:
        """Return the tiles that the unit gets to from one side."""
        free = self._built(links)
        room = walkway(free & self.passable, self._radius, free) & self.near
        return self.by_tile(joined_to(room, self.beyond == side, diagonal=False))

    def by_tile(self, cells: NDArray[Any]) -> NDArray[Any]:
        return cells[self.tile // 2 :: self.tile, self.tile // 2 :: self.tile]

    def joins(self, one: Piece, other: Piece, down: Tiles, across: Tiles) -> NDArray[np.bool_]:
        """Say whether the unit is stopped between two pieces, the other so far from the one."""
        rows, columns = (tiles.clip(0) * self.tile for tiles in _between(one, other, down, across))
        return columns <= np.append(self._gaps, -1)[rows.clip(0, len(self._gaps))]

    def touches(self, piece: Piece, row: Tiles, column: Tiles) -> NDArray[np.int64]:
        """Return, for each site, the bits of the obstacles that the unit cannot pass it by."""
        return touching(self._boxes(piece, row, column), self._banks, self._gaps)

    def _boxes(self, piece: Piece, row: Tiles, column: Tiles) -> NDArray[np.int64]:
        return np.stack([row, column, row + piece.rows, column + piece.columns], axis=1) * self.tile

    @cached_property
    def _banks(self) -> NDArray[np.int64]:
        blocked = grown(self.zone) & ~walkway(self.passable, self._radius, self._cracked)
        ends = self.ends.astype(int)
        return bank_bits(blocked, self.distance, ends, diagonal=True) * ~self._cracked

    def _built(self, links: Iterable[Link]) -> NDArray[np.bool_]:
        free = self._cracked.copy()
        for link in links:
            free[link.parts[0].cells(self.tile)] = False
        return free


class SnugGround(WallGround):
    """For a unit that squeezes past rounded corners: buildings must share a side to stop it."""

    #: Whether a building may meet a bank with just its corner.
    trusts_corners = False

    def joins(self, one: Piece, other: Piece, down: Tiles, across: Tiles) -> NDArray[np.bool_]:
        rows, columns = _between(one, other, down, across)
        return (rows <= 0) & (columns <= 0) & (rows + columns < 0)

    def touches(self, piece: Piece, row: Tiles, column: Tiles) -> NDArray[np.int64]:
        boxes = self._boxes(piece, row, column)
        if self.trusts_corners:
            return touching(boxes, self._banks, gap_reach(1))
        return touching_sides(boxes, self._banks)


def _between(one: Piece, other: Piece, down: Tiles, across: Tiles) -> tuple[Tiles, Tiles]:
    """Return the rows and the columns between two pieces: less than none if they share some."""
    rows = np.maximum(down - one.rows, -down - other.rows)
    return rows, np.maximum(across - one.columns, -across - other.columns)


def bank_bits(
    blocked: NDArray[np.bool_], distance: NDArray[Any], ends: NDArray[Any], diagonal: bool
) -> NDArray[np.int64]:
    """Give each obstacle a bit: the banks at the line's ends, and the islets nearest to it."""
    labels, count = label_components(blocked, diagonal)
    bits, nearest = np.zeros(count + 1, np.int64), np.full(count + 1, np.inf)
    np.minimum.at(nearest, labels[blocked], np.minimum(distance[blocked], 1e6))
    islets = np.argsort(nearest[1:], kind="stable")[:MAX_ISLETS] + 1
    bits[islets] = 4 << np.arange(len(islets))
    for bit, (x, y) in zip((LEFT, RIGHT), ends, strict=True):
        bits[labels[max(y - 1, 0) : y + 1, max(x - 1, 0) : x + 1].max(initial=0)] = bit
    bits[0] = 0
    return bits.take(labels)


def joined_to(
    room: NDArray[np.bool_], seeds: NDArray[np.bool_], diagonal: bool
) -> NDArray[np.bool_]:
    """Return the pieces of `room` that hold a seed."""
    labels, count = label_components(room, diagonal)
    is_joined = np.zeros(count + 1, np.bool_)
    is_joined[labels[seeds & room]] = True
    return is_joined.take(labels)
