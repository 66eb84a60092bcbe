"""A chokepoint's passage: the ground that leads from its line to the open on both sides."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.flood import flood
from pipeline.grid.gaps import widest_way
from pipeline.grid.jit import kernel
from pipeline.grid.masks import window
from pipeline.model.terrain import Terrain

#: Buildings count as a chokepoint's wall up to this many build tiles from its line.
WALL_DEPTH = 16
#: In a room that is less deep than the passage, the passage ends at this share of its depth.
DEAD_END = 0.7


class Rooms(NamedTuple):
    """What tells a passage from the rooms at its ends."""

    labels: NDArray[Any]
    #: The chokepoint's regions.
    regions: tuple[int, int]
    #: The row and the column of each town hall's centre.
    halls: NDArray[np.intp]


class Passage:
    """A window of cells, aligned with the build tiles, round a chokepoint's line.

    Side 0 is towards the first region. A unit is through once it gets from beyond the passage on
    one side to beyond it on the other: `depths` cells from the line over bare ground, less in a
    shallow room, or at a town hall.
    """

    def __init__(
        self,
        terrain: Terrain,
        ends: NDArray[np.float64],
        depths: tuple[float, float],
        rooms: Rooms | None = None,
    ) -> None:
        tile, (rows, columns) = terrain.profile.tile, terrain.walkable.shape
        limit = max(depths) + (3 * tile if rooms else 2)
        (x, y), (far_x, far_y) = ends.tolist()
        margin = limit + 3
        top, left = (int(max(low - margin, -1) // tile) for low in (min(y, far_y), min(x, far_x)))
        bottom = int(min(max(y, far_y) + margin, rows)) // tile + 1
        right = int(min(max(x, far_x) + margin, columns)) // tile + 1
        #: The window's first row and column, and its rows and columns.
        self.box = top * tile, left * tile, (bottom - top) * tile, (right - left) * tile
        self.ends = ends - self.box[1::-1]
        #: The smallest unit's squared width.
        self.least = terrain.profile.min_gap**2
        self.bare = self.cut(terrain.walkable)
        seeds, sides = _beside(self.bare, self.ends)
        self.distance, owner = flood(self.bare, seeds, limit=limit)
        #: Each cell's side; -1 if it is not near.
        self.side = _sides(self.distance, owner, sides)
        self.near = in_room = self.side >= 0
        if rooms:
            in_room = self.cut(rooms.labels) == np.take((*rooms.regions, -1), self.side)
        #: The side of each cell that is beyond the passage, else -1.
        self.beyond = _beyond(self.distance, self.side, in_room, depths, limit - 2.0)
        for row, column in (rooms.halls - self.box[:2]).tolist() if rooms else ():
            is_inside = 0 <= row < self.box[2] and 0 <= column < self.box[3]
            if is_inside and self.distance[row, column] > 2 * tile:
                self.beyond[row, column] = self.side[row, column]
        #: The passage itself.
        self.zone = self.near & (self.beyond < 0)

    def cut(self, grid: NDArray[Any]) -> NDArray[Any]:
        """Return the window's part of a grid of the map."""
        return window(grid, *self.box)

    def widest(self, free: NDArray[np.bool_], size: int) -> int:
        """Return the squared width of the widest unit that gets through, up to `size`; or 0."""
        found = widest_way(free, self.near, self.beyond, size)
        return found if found >= self.least else 0


@kernel
def _beside(
    bare: NDArray[np.bool_], ends: NDArray[np.float64]
) -> tuple[NDArray[np.int64], NDArray[np.int8]]:
    """Return the cells of ground along a line, and the side of each."""
    columns = bare.shape[1]
    x, y, dx, dy = ends[0, 0], ends[0, 1], ends[1, 0] - ends[0, 0], ends[1, 1] - ends[0, 1]
    square = dx * dx + dy * dy
    length = math.sqrt(square)
    seeds, sides = np.empty(bare.size, np.int64), np.empty(bare.size, np.int8)
    count = 0
    for row in range(int(min(y, y + dy)) - 1, int(max(y, y + dy)) + 1):
        for column in range(int(min(x, x + dx)) - 1, int(max(x, x + dx)) + 1):
            along = (column + 0.5 - x) * dx + (row + 0.5 - y) * dy
            ahead = (column + 0.5 - x) * dy - (row + 0.5 - y) * dx
            is_beside = 0 < abs(ahead) <= length and abs(2 * along - square) <= square + length
            if is_beside and bare[row, column]:
                seeds[count], sides[count], count = row * columns + column, ahead > 0, count + 1
    return seeds[:count], sides[:count]


@kernel
def _sides(
    distance: NDArray[np.float64], owner: NDArray[np.int32], sides: NDArray[np.int8]
) -> NDArray[np.int8]:
    """Return the side of each cell's seed, but -1 where the sides meet again by another way."""
    far, seed, columns = distance.ravel(), owner.ravel(), owner.shape[1]
    side = np.full(far.size, -1, np.int8)
    for cell in range(columns + 1, far.size - columns - 1):
        if seed[cell] >= 0:
            side[cell] = sides[seed[cell]]
            for other in (cell - 1, cell - columns):
                if seed[other] >= 0 and sides[seed[other]] != sides[seed[cell]] and far[cell] > 2:
                    side[cell] = side[other] = -1
    return side.reshape(owner.shape)


@kernel
def _beyond(
    distance: NDArray[np.float64],
    side: NDArray[np.int8],
    in_room: NDArray[np.bool_],
    depths: tuple[float, float],
    endless: float,
) -> NDArray[np.int8]:
    """Return `Passage.beyond`. A room that is `endless` deep goes on past the window."""
    far, sides, counts = distance.ravel(), side.ravel(), in_room.ravel()
    most = np.zeros(2)
    for cell in range(far.size):
        if counts[cell]:
            most[sides[cell]] = max(most[sides[cell]], far[cell])
    for own in range(2):
        most[own] = min(depths[own], DEAD_END * most[own] if most[own] < endless else np.inf)
    beyond = np.empty(far.size, np.int8)
    for cell in range(far.size):
        beyond[cell] = sides[cell] if far[cell] >= most[sides[cell]] else -1
    return beyond.reshape(side.shape)
