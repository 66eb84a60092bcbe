"""Run a list of stages on two threads, each stage as soon as those that it needs have run."""

import threading
from collections.abc import Callable
from typing import Any, cast


class Pending:
    """Stands for what a stage will return. Its attributes stand for the result's."""

    def __init__(self, result: list[Any], path: tuple[str, ...] = ()) -> None:
        #: Empty until the stage has run.
        self._result, self._path = result, path

    def __getattr__(self, name: str) -> Pending:
        return Pending(self._result, (*self._path, name))


def resolved[Value](given: Value) -> Value:
    """Return what a `Pending` stood for, or any other value as it is."""
    if not isinstance(given, Pending):
        return given
    [value] = given._result
    for name in given._path:
        value = getattr(value, name)
    return cast(Value, value)


class _Stage:
    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.function, self.arguments = function, arguments
        self.needs = [given._result for given in arguments if isinstance(given, Pending)]
        self.result: list[Any] = []


class Schedule:
    """Calling it lists a stage, and `finish` runs them all.

    This thread takes stages from the top of the list, and a second one from the bottom. Kernels
    release the GIL, so both get on. A result is freed once the last stage that needs it has run.
    """

    def __init__(self, on_stage: Callable[[str], None]) -> None:
        self._on_stage = on_stage
        self._shared: list[_Stage] = []
        self._own: list[_Stage] = []
        self._change = threading.Condition()
        self._errors: list[BaseException] = []

    def __call__[**Arguments, Result](
        self, stage: Callable[Arguments, Result], *arguments: Arguments.args, **_: Arguments.kwargs
    ) -> Result:
        """List a stage. What comes back is a `Pending`, for later stages' arguments."""
        self._shared.append(_Stage(stage, arguments))
        return cast(Result, Pending(self._shared[-1].result))

    def in_database[**Arguments, Result](
        self, stage: Callable[Arguments, Result], *arguments: Arguments.args, **_: Arguments.kwargs
    ) -> Result:
        """List a stage that uses the connection. This thread runs it, ahead of any other."""
        self._own.append(_Stage(stage, arguments))
        return cast(Result, Pending(self._own[-1].result))

    def finish(self) -> None:
        second = threading.Thread(target=self._work, args=[False], name="terrain stages")
        second.start()
        try:
            self._work(is_first=True)
        finally:
            second.join()
        if self._errors:
            raise self._errors[0]

    def _work(self, is_first: bool) -> None:
        try:
            while stage := self._take(is_first):
                stage.result.append(stage.function(*map(resolved, stage.arguments)))
                self._on_stage(stage.function.__name__)
                del stage
        except BaseException as error:
            with self._change:
                self._errors.append(error)
                self._change.notify_all()

    def _take(self, is_first: bool) -> _Stage | None:
        """Wait for a stage that is ready. Return None if none is left, or one has failed."""
        lists = (self._own, self._shared) if is_first else (self._shared,)
        with self._change:
            self._change.notify_all()  # the stage just run may have made others ready
            while any(lists) and not self._errors:
                for stages in lists:
                    for stage in stages if is_first else reversed(stages):
                        if all(stage.needs):
                            stages.remove(stage)
                            return stage
                self._change.wait()
        return None
