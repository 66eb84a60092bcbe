import threading
import weakref
from types import SimpleNamespace

import numpy as np
import pytest

from pipeline.schedule import Schedule, resolved


def test_stages_get_what_earlier_ones_returned_and_run_side_by_side():
    meeting, heard = threading.Barrier(2, timeout=60), []

    def meet(number):
        meeting.wait()
        return SimpleNamespace(number=number)

    run = Schedule(heard.append)
    total = run(pow, run(meet, 2).number, run(meet, 5).number)
    run.finish()
    assert resolved(total) == 32 and heard == ["meet", "meet", "pow"]


def test_stages_in_the_database_keep_their_order():
    run, done = Schedule(lambda stage: None), []
    run.in_database(done.append, run(abs, run(abs, -1)))
    run.in_database(done.append, 2)
    run.finish()
    assert done == [1, 2]


def test_a_failure_stops_the_stages_that_follow():
    run, done = Schedule(lambda stage: None), []
    run(done.append, run(divmod, 1, 0))
    with pytest.raises(ZeroDivisionError):
        run.finish()
    assert not done


def test_a_result_is_freed_once_no_stage_needs_it():
    run = Schedule(lambda stage: None)
    left = run(lambda reference: reference(), run(weakref.ref, run(np.zeros, 9)))
    run.finish()
    assert resolved(left) is None
