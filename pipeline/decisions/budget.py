"""A frame budget: which tasks run in this frame, and which units get to think."""

import math
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.errors import TerrainError
from pipeline.model.checks import each, listed, number


@dataclass(eq=False)
class _Task:
    work: Callable[[], object]
    every: int
    #: What one run, or one slice of a generator, is expected to take.
    cost: float
    is_timed: bool
    due: int = 0
    unfinished: Generator[object, None, object] | None = None

    def run(self) -> float:
        """Run it, or its next slice, and return what that cost."""
        start = time.perf_counter()
        work, self.unfinished = self.unfinished or self.work(), None
        if isinstance(work, Generator) and next(work, self) is not self:
            self.unfinished = work
        if self.is_timed:
            self.cost = (time.perf_counter() - start) * 1000
        return self.cost


class FrameBudget:
    """Runs tasks within `milliseconds` a frame.

    A task is a function of no arguments. A generator function is run one slice a frame, from
    `yield` to `yield`. A task is timed, unless it states its `cost` in milliseconds: with stated
    costs the schedule is the same in every run, as a seeded game or a replay needs.
    """

    def __init__(self, milliseconds: float) -> None:
        self.milliseconds = number("milliseconds", milliseconds, 0)
        #: How many frames have been run.
        self.frame = 0
        self._constant: list[_Task] = []
        self._periodic: list[_Task] = []

    def constant(self, work: Callable[[], object], cost: float | None = None) -> None:
        """Add a task that runs in every frame, whatever it costs."""
        self._constant.append(_task(work, 1, cost))

    def periodic(self, work: Callable[[], object], every: int, cost: float | None = None) -> None:
        """Add a task that runs once in `every` frames, or as soon after as there is time."""
        task = _task(work, int(number("every", every, 1)), cost)
        task.due = self.frame + len(self._periodic) % task.every
        self._periodic.append(task)

    def run(self) -> float:
        """Run one frame, and return the milliseconds spent.

        Periodic tasks that fit are run, the longest overdue first. So that none starves, the
        first of them runs even if it does not fit, once it is a whole period late.
        """
        spent = sum(task.run() for task in self._constant)
        due = sorted((t for t in self._periodic if t.due <= self.frame), key=lambda t: t.due)
        for task in due:
            is_starving = task is due[0] and self.frame - task.due >= task.every
            if is_starving or spent + task.cost <= self.milliseconds:
                spent += task.run()
                task.due = self.frame + (1 if task.unfinished else task.every)
        self.frame += 1
        return spent

    def thinking(
        self, distances: ArrayLike, near: float, slowest: int = 8, ids: ArrayLike | None = None
    ) -> NDArray[np.bool_]:
        """Return which units think in this frame, from each one's distance to the action.

        Within `near` a unit thinks in every frame. The interval doubles with the distance, up to
        `slowest` frames. Units take turns by their `ids`, by default their places in the list.
        """
        near, slowest = number("near", near, 1e-9), int(number("slowest", slowest, 1))
        count = len(listed("distances", distances)) if np.iterable(distances) else 1
        far = np.minimum(each("distances", distances, count, 0, math.inf), near * slowest)
        turns = np.arange(count) if ids is None else each("ids", ids, count)
        intervals = np.minimum(2 ** np.ceil(np.log2(np.maximum(far / near, 1))), slowest)
        return (self.frame + turns) % intervals == 0


def _task(work: Callable[[], object], every: int, cost: float | None) -> _Task:
    if not callable(work):
        raise TerrainError(f"a task is a function of no arguments, not {work!r:.60}")
    return _Task(work, every, 0 if cost is None else number("cost", cost, 0), cost is None)
