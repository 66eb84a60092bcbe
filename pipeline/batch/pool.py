"""Run a batch in worker processes on this machine.

Each has a pipe of its own and one task at a time. So the death of one costs just its map, where it
would break a `ProcessPoolExecutor`, and none outlives a parent that is killed.
"""

import multiprocessing
import signal
from collections import Counter, deque
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from pipeline.batch.tasks import Job, Outcome, Task, failure
from pipeline.batch.work import first_map, perform
from pipeline.database import Database
from pipeline.store.server import Server, Unusable

#: A map is given up when it has been the end of this many workers.
DEATHS = 2


def run(tasks: Sequence[Task], job: Job, jobs: int) -> Generator[Outcome]:
    """Yield each task's outcome as it comes."""
    waiting, deaths = deque(tasks), Counter[Task]()
    processes: dict[Any, Any] = {}
    busy: dict[Any, Task] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                pipe = next((p for p in processes if p not in busy), None)
                pipe = pipe or _start(processes, job)
                busy[pipe] = waiting.popleft()
                with suppress(OSError):  # a worker that is dead is noticed below
                    pipe.send(busy[pipe])
            answered: list[Any] = wait(busy)
            for pipe in answered:
                task = busy.pop(pipe)
                try:
                    answer = pipe.recv()
                except EOFError, OSError:
                    status = _end(pipe, processes.pop(pipe))
                    deaths[task] += 1
                    if deaths[task] < DEATHS:
                        waiting.appendleft(task)
                        continue
                    answer = failure(task, f"its worker died each time, with {status}")
                if isinstance(answer, Unusable):
                    raise answer
                yield answer
    finally:
        for pipe, process in processes.items():
            _end(pipe, process)


def _start(processes: dict[Any, Any], job: Job) -> Any:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, job), daemon=True)
    # Ctrl-C is for the parent to handle; the worker inherits this, from its very start.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        with theirs:
            process.start()
        processes[ours] = process
    finally:
        signal.signal(signal.SIGINT, handler)
    return ours


def _end(pipe: Any, process: Any) -> str:
    """End a worker, which rolls back what it was storing, and say how it ended."""
    process.kill()
    process.join()
    pipe.close()
    code = process.exitcode
    return f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"status {code}"


def _serve(pipe: Connection, job: Job) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def answer() -> None:
        try:
            pipe.send(perform(db, job, pipe.recv(), is_one_of_many=True))
        except Unusable as error:
            pipe.send(error)

    with closing(Database(Server(None))) as db, suppress(EOFError, ConnectionError):
        with first_map():
            answer()
        while True:
            answer()
