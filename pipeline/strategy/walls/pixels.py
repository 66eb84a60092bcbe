"""A wall's ground in a game whose units are boxes, and whose buildings do not fill their tiles.

A unit's place is its top left pixel. Whether it fits changes only where one of its sides meets the
edge of a cell or of a box, so the grids here have one row or column from each such place to the
next. That is exact to the pixel, with a small part of the pixels.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.games import Game, UnitType, game_of
from pipeline.grid.masks import grown
from pipeline.influence.cache import per_state
from pipeline.map.map import Map
from pipeline.model.features import Chokepoint
from pipeline.model.objects import BLOCKING
from pipeline.state import State
from pipeline.strategy.walls.chains import touching_sides
from pipeline.strategy.walls.passage import Tiles, WallGround, bank_bits, joined_to
from pipeline.strategy.walls.pieces import Link, Piece

#: Along the last axis: the top and left pixels, and those past the bottom and the right.
type Boxes = NDArray[np.int64]


class PixelGround(WallGround):
    """A passage for a unit of `(width, height)` pixels, and a wall of some of `pieces`."""

    def __init__(
        self, m: Map, chokepoint: Chokepoint, box: tuple[int, int], depth: int, pieces: list[Piece]
    ) -> None:
        game = game_of(m.terrain.profile)
        self._pixels, cell = game.pixels, game.pixels // game.tile
        super().__init__(m, chokepoint, max(box) / 2 / cell, depth)
        self._size = size = np.array(box[::-1])
        standing = _standing(m.state) - np.tile(self.box[:2], 2) * cell
        shape = np.multiply(self.bare.shape, cell)
        standing = standing[((standing[:, :2] < shape) & (standing[:, 2:] > 0)).all(axis=1)]
        boxes = [self._box(solid.piece) for piece in pieces for solid in piece.solids]
        lattice = np.array(boxes, np.int64).reshape(-1, 4)
        #: For each axis, the places at which its rows or columns start.
        self._starts, blocked = [], ~self.bare
        for axis in (0, 1):
            tiles = np.arange(0, shape[axis], game.pixels)[:, None]
            cells = np.arange(0, shape[axis], cell)
            near, far = (
                np.concatenate([cells, standing[:, side], (tiles + lattice[:, side]).ravel()])
                for side in (axis, axis + 2)
            )
            starts = np.union1d(near - size[axis] + 1, far)
            starts = starts[(starts >= 0) & (starts <= shape[axis] - size[axis])]
            first, last = starts // cell, (starts + size[axis] - 1) // cell
            steps = range(size[axis] // cell + 2)
            under = [blocked.take(np.minimum(first + step, last), axis) for step in steps]
            blocked = np.logical_or.reduce(under)
            self._starts.append(starts)
        self._centres = [(self._starts[axis] + size[axis] // 2) // cell for axis in (0, 1)]
        self._room = self._less(~blocked, standing)
        self._near, self._beyond = self._spread(self.near), self._spread(self.beyond)

    def is_closed(self, links: Iterable[Link]) -> bool:
        """Not even a diagonal step of one pixel gets through."""
        return not self._reached(links, 0, diagonal=True)[self._beyond == 1].any()

    def is_open(self, links: Iterable[Link]) -> bool:
        return bool(self._reached(links, 0, diagonal=False)[self._beyond == 1].any())

    def behind(self, links: Iterable[Link], side: int) -> NDArray[np.bool_]:
        rows, columns = (
            centres.searchsorted(np.arange(self.tile // 2, cells, self.tile))
            for centres, cells in zip(self._centres, self.bare.shape, strict=True)
        )
        reached = self._reached(links, side, diagonal=False)
        return reached.take(rows, 0, mode="clip").take(columns, 1, mode="clip")

    def joins(self, one: Piece, other: Piece, down: Tiles, across: Tiles) -> NDArray[np.bool_]:
        a, b = self._box(one), self._box(other)
        # By how many pixels the unit is too large for the gap along each axis.
        tall, wide = (
            self._size[axis] - np.maximum(at + b[axis] - a[axis + 2], a[axis] - at - b[axis + 2])
            for axis, at in enumerate((down * self._pixels, across * self._pixels))
        )
        return (tall > 0) & (wide > 0) & (tall + wide > 2)

    def touches(self, piece: Piece, row: Tiles, column: Tiles) -> NDArray[np.int64]:
        boxes = np.stack([row, column] * 2, axis=1) * self._pixels + self._box(piece)
        return touching_sides(self._places(boxes), self._banks)

    @cached_property
    def _banks(self) -> NDArray[np.int64]:
        x, y = (self._centres[1 - axis].searchsorted(self.ends[:, axis]) for axis in (0, 1))
        blocked, distance = self._spread(grown(self.zone)) & ~self._room, self.distance
        distance = self._spread(distance.astype(np.float32))
        return bank_bits(blocked, distance, np.stack([x, y], axis=1), diagonal=False)

    def _box(self, piece: Piece) -> Boxes:
        """Return the pixels that a piece covers, from the corner of its footprint."""
        half = np.array(piece[:2]) * self._pixels // 2
        return np.tile(half, 2) + (_extents(piece.type) if piece.type else [*-half, *half])

    def _places(self, boxes: Boxes) -> Boxes:
        """Return the rows and columns of the places at which the unit would overlap each box."""
        edges = boxes - [*self._size - 1, 0, 0]
        return np.stack([self._starts[n % 2].searchsorted(edges[:, n]) for n in range(4)], axis=1)

    def _less(self, room: NDArray[np.bool_], boxes: Boxes) -> NDArray[np.bool_]:
        for top, left, bottom, right in self._places(boxes).tolist():
            room[top:bottom, left:right] = False
        return room

    def _spread(self, cells: NDArray[Any]) -> NDArray[Any]:
        """Return, at each place, the value of the cell under the unit's centre."""
        return cells.take(self._centres[1], 1).take(self._centres[0], 0)

    def _reached(self, links: Iterable[Link], side: int, diagonal: bool) -> NDArray[np.bool_]:
        boxes = [np.tile(link[1:], 2) * self._pixels + self._box(link.piece) for link in links]
        room = self._less(self._room & self._near, np.array(boxes, np.int64).reshape(-1, 4))
        return joined_to(room, self._beyond == side, diagonal)


def _extents(found: UnitType) -> list[int]:
    left, up, right, down = found.extents or (0, 0, 0, 0)
    return [-up, -left, down, right]


@per_state
def _standing(state: State) -> Boxes:
    """Return the pixels that the objects and the buildings on a map are sure to cover."""
    game, frame = game_of(state.terrain.profile), state.terrain.frame
    cell = game.pixels // game.tile
    objects = [o for o in state.objects if o.kind in BLOCKING]
    given = [o[1:5] for o in objects if not o.cells] + list(state.buildings)
    # An object's place may be its box's centre or the game's, which is off centre for a few.
    types = [game.types.get((o.name or "").lower()) for o in objects if not o.cells]
    centres = frame.to_grid(np.reshape(given, (-1, 4))[:, :2])[:, ::-1] * cell
    halves = np.reshape(given, (-1, 4))[:, :1:-1] * (cell / 2 / frame.cell_size)
    reach = np.hstack([halves, halves])
    for index, found in enumerate(types):
        if found and found.box == tuple(2 * halves[index, ::-1]):
            reach[index] = np.minimum(reach[index], np.abs(_extents(found)))
    for index in range(len(types), len(given)):
        reach[index] = np.minimum(reach[index], _least(game, *(2 * halves[index] / game.pixels)))
    boxes = np.hstack([np.ceil(centres - reach[:, :2]), np.floor(centres + reach[:, 2:])])
    listed = [(y, x, y + 1, x + 1) for o in objects for x, y in o.cells or ()]
    return np.vstack([boxes, np.reshape(listed, (-1, 4)) * cell]).astype(np.int64)


@per_state
def _least(game: Game, rows: float, columns: float) -> NDArray[Any]:
    """A building on the map has no name, so it counts for what all with its footprint cover."""
    buildings = [found for found in game.types.values() if "building" in found.traits]
    alike = [_extents(b) for b in buildings if (b.rows, b.columns) == (rows, columns)]
    return np.abs(alike).min(axis=0) if alike else np.full(4, np.inf)
