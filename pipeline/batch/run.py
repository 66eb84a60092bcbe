"""Choose where a batch runs."""

import os
import signal
import sys
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager

from pipeline.batch.tasks import Job, Outcome, Task, failure
from pipeline.batch.work import first_map, perform
from pipeline.database import connect


def run(
    tasks: Sequence[Task], job: Job, jobs: int = 1, scheduler: str | None = None
) -> Generator[Outcome]:
    """Yield each task's outcome as it comes. Closing the generator stops the work.

    Several maps get a worker process even for one job, so that a crash on one spares the rest.
    """
    if len(tasks) == 1:
        try:  # before a server is installed and started for nothing
            tasks = [job.loaded(tasks[0])]
        except Exception as error:
            yield failure(tasks[0], error)
            return
    if not tasks:
        return
    with connect() as db:
        if scheduler:
            from pipeline.batch import cluster

            yield from cluster.run(tasks, job, db, scheduler)
        elif len(tasks) > 1:
            from pipeline.batch import pool

            yield from pool.run(tasks, job, jobs)
        else:
            with first_map(), _ended_by_ctrl_c():
                outcome = perform(db, job, tasks[0])
            yield outcome


@contextmanager
def _ended_by_ctrl_c() -> Iterator[None]:
    """Have Ctrl-C end the process at once, upon which the server rolls the map back.

    While kernels load, a KeyboardInterrupt can be swallowed, or leave one of LLVM's locks held.
    """

    def end(*_: object) -> None:
        print("terrain: interrupted", file=sys.stderr, flush=True)
        os._exit(130)

    usual = signal.getsignal(signal.SIGINT)
    if usual is not signal.default_int_handler or threading.current_thread().name != "MainThread":
        yield
        return
    signal.signal(signal.SIGINT, end)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
