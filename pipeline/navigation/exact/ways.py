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
        return self._flood_way([start], [goal])[1]

    def way(self, start: int, goal: int) -> tuple[NDArray[np.int64], float]:
        """Return the cells of a shortest way, none if there is none, and its length."""
        if start < 0 or goal < 0:
            return np.empty(0, np.int64), math.inf
        if index := self.index or self._due_index():
            return look_up_way(index, start, goal)
        return self._flood_way([start], [goal])

    def closest(self, starts: NDArray[np.int64], goals: NDArray[np.int64]) -> tuple[int, int]:
        """Return the start and the goal that are nearest to each other; -1s if none are joined."""
        starts, goals = starts[starts >= 0], goals[goals >= 0]
        if not (starts.size and goals.size):
            return -1, -1
        if index := self.index or self._due_index():
            starts, goals = starts.repeat(goals.size), np.tile(goals, starts.size)
            found = np.empty(starts.size)
            look_up_pairs(index, starts, goals, found)
            return int(starts[found.argmin()]), int(goals[found.argmin()])
        way = self._flood_way(starts.tolist(), goals.tolist())[0]
        return (int(way[0]), int(way[-1])) if way.size else (-1, -1)

    def distances(self, starts: NDArray[np.int64], goals: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return the least distance between the cells of each pair of rows.

        One row on either side pairs with all of the other.
        """
        one, many = (starts, goals) if len(starts) == 1 else (goals, starts)
        if len(one) == 1 and (LOOK_UP * len(many) > self.free.size or not self._due_index()):
            self._credit -= self.free.size
            found = flood(self.free, one[one >= 0]).distance.ravel()[many]
            return found.min(axis=1, where=many >= 0, initial=np.inf)
        starts, goals = np.broadcast_arrays(starts[:, :, None], goals[:, None, :])
        out = np.full(len(starts), np.inf)
        for pair in range(len(out)):
            if index := self.index or self._due_index():
                are_cells = (starts[pair:] >= 0) & (goals[pair:] >= 0)
                found = np.empty(are_cells.sum())
                look_up_pairs(index, starts[pair:][are_cells], goals[pair:][are_cells], found)
                np.minimum.at(out[pair:], are_cells.nonzero()[0], found)
                break
            ends = starts[pair, :, 0], goals[pair, 0]
            out[pair] = self._flood_way(*(cells[cells >= 0].tolist() for cells in ends))[1]
        return out

    def _due_index(self) -> Tables | None:
        if self._credit <= 0 and not self._tried:
            self.prepare()
        return self.index

    def _flood_way(self, starts: list[int], goals: list[int]) -> tuple[NDArray[np.int64], float]:
        """Flood ever larger windows, so that a short way on a large map stays cheap.

        A way that leaves the window crosses its margin twice, so any shorter one is shortest.
        """
        if not (starts and goals):
            return np.empty(0, np.int64), math.inf
        columns = self.free.shape[1]
        ys, xs = zip(*(divmod(cell, columns) for cell in starts + goals), strict=True)
        margin = 8 + (max(ys) - min(ys) + max(xs) - min(xs)) // 2
        while True:
            top, left = max(min(ys) - margin, 0), max(min(xs) - margin, 0)
            bottom, right = max(ys) + margin + 1, max(xs) + margin + 1
            window = self.free[top:bottom, left:right]
            if 3 * window.size > self.free.size:
                top, left, window = 0, 0, self.free
            self._credit -= window.size + FLOOD_OVERHEAD
            width = window.shape[1]
            cells = [(y - top) * width + x - left for y, x in zip(ys, xs, strict=True)]
            distance = flood(window, cells[len(starts) :]).distance.ravel()
            start = min(cells[: len(starts)], key=distance.item)
            length = distance.item(start)
            if window is self.free or length <= 2 * margin:
                moves = legal_moves(np.ascontiguousarray(window))
                way = _descend(moves, distance, start)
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
