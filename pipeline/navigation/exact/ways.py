"""Shortest ways between the cells of one grid: by floods at first, by an index once that pays."""

import math
import threading

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.flood import flood
from pipeline.grid.jit import kernel
from pipeline.grid.moves import STEP_LENGTH, legal_moves, offset
from pipeline.navigation.exact.index import Tables, build_index, look_up, look_up_pairs, look_up_way

#: A game map's index takes about as long as this many floods of the whole grid. Among scattered
#: specks it can take ten times that, or more.
FLOODS_PER_INDEX = 8
#: What a flood costs however small it is, and what a look-up in the index costs, in flooded cells.
FLOOD_OVERHEAD, LOOK_UP = 4096, 1000


class Ways:
    """Answers for one grid, which must not change. A cell of -1 is nowhere. Threads may share it.

    If `eager`, the first question builds the index. Otherwise floods answer until they have cost
    as much as a usual index, so a grid that soon changes again never pays for one.
    """

    def __init__(self, free: NDArray[np.bool_], eager: bool) -> None:
        self.free = free
        self.is_free = free.ravel().data
        self.index: Tables | None = None
        self._credit = 0 if eager else FLOODS_PER_INDEX * free.size
        self._tried = False
        self._lock = threading.Lock()

    def prepare(self) -> None:
        """Build the index now, if this has not been tried."""
        with self._lock:
            if not self._tried:
                self.index = build_index(self.free, legal_moves(self.free))
                self._tried = True

    def distance(self, start: int, goal: int) -> float:
        if start < 0 or goal < 0:
            return math.inf
        if index := self.index or self._due_index():
            return look_up(index, start, goal)
        return self._flood_way(start, goal)[1]

    def way(self, start: int, goal: int) -> tuple[NDArray[np.int64], float]:
        """Return the cells of a shortest way, none if there is none, and its length."""
        if start < 0 or goal < 0:
            return np.empty(0, np.int64), math.inf
        if index := self.index or self._due_index():
            return look_up_way(index, start, goal)
        return self._flood_way(start, goal)

    def distances(self, starts: NDArray[np.int64], goals: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return the distance of each pair. One cell on either side pairs with all of the other."""
        one, many = (starts, goals) if starts.size == 1 else (goals, starts)
        if one.size == 1 and (LOOK_UP * many.size > self.free.size or not self._due_index()):
            self._credit -= self.free.size
            found = flood(self.free, one[one >= 0]).distance.ravel()[many]
            return np.where(many >= 0, found, np.inf)
        starts, goals = (np.array(cells) for cells in np.broadcast_arrays(starts, goals))
        out = np.empty(starts.size)
        for pair in range(out.size):
            if self.index:
                look_up_pairs(self.index, starts[pair:], goals[pair:], out[pair:])
                break
            out[pair] = self.distance(int(starts[pair]), int(goals[pair]))
        return out

    def _due_index(self) -> Tables | None:
        if self._credit <= 0 and not self._tried:
            self.prepare()
        return self.index

    def _flood_way(self, start: int, goal: int) -> tuple[NDArray[np.int64], float]:
        """Flood ever larger windows, so that a short way on a large map stays cheap.

        A way that leaves the window crosses its margin twice, so any shorter one is shortest.
        """
        columns = self.free.shape[1]
        (row, column), (goal_row, goal_column) = divmod(start, columns), divmod(goal, columns)
        margin = 8 + (abs(row - goal_row) + abs(column - goal_column)) // 2
        while True:
            top, left = (
                max(min(row, goal_row) - margin, 0),
                max(min(column, goal_column) - margin, 0),
            )
            bottom, right = max(row, goal_row) + margin + 1, max(column, goal_column) + margin + 1
            window = self.free[top:bottom, left:right]
            if 3 * window.size > self.free.size:
                top, left, window = 0, 0, self.free
            self._credit -= window.size + FLOOD_OVERHEAD
            width = window.shape[1]
            distance = flood(window, [(goal_row - top) * width + goal_column - left]).distance
            length = float(distance[row - top, column - left])
            if window is self.free or length <= 2 * margin:
                moves = legal_moves(np.ascontiguousarray(window))
                way = _descend(moves, distance.ravel(), (row - top) * width + column - left)
                return (way // width + top) * columns + way % width + left, length
            margin *= 3


@kernel
def _descend(
    moves: NDArray[np.uint8], distance: NDArray[np.float64], cell: int
) -> NDArray[np.int64]:
    """Follow a flood from a cell down to its seed, turning only where it must."""
    if distance[cell] == np.inf:
        return np.empty(0, np.int64)
    legal, way = moves.reshape(moves.size), np.empty(int(distance[cell]) + 1, np.int64)
    way[0], count, heading = cell, 1, 0
    while distance[cell] > 0:
        for turn in range(8):
            direction = (heading + turn) % 8
            there = cell + offset(direction, moves.shape[1])
            legal_step = legal[cell] >> direction & 1
            if legal_step and distance[there] + STEP_LENGTH[direction] == distance[cell]:
                break
        way[count], cell, heading = there, there, direction
        count += 1
    return way[:count]
