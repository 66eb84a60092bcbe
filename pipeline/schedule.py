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

    Each thread takes the first stage in the list that is ready. Kernels release the GIL, so both
    get on. A result is freed once the last stage that needs it has run.
    """

    def __init__(self, on_stage: Callable[[str], None]) -> None:
        self._on_stage = on_stage
        self._stages: list[_Stage] = []
        self._last_in_database: _Stage | None = None
        self._change = threading.Condition()
        self._errors: list[BaseException] = []

    def __call__[**Arguments, Result](
        self, stage: Callable[Arguments, Result], *arguments: Arguments.args, **_: Arguments.kwargs
    ) -> Result:
        """List a stage. What comes back is a `Pending`, for later stages' arguments."""
        self._stages.append(listed := _Stage(stage, arguments))
        return cast(Result, Pending(listed.result))

    def in_database[**Arguments, Result](
        self, stage: Callable[Arguments, Result], *arguments: Arguments.args, **_: Arguments.kwargs
    ) -> Result:
        """List a stage that uses the connection. Such stages run in turn, ahead of any other."""
        self._stages.insert(0, listed := _Stage(stage, arguments))
        if self._last_in_database:
            listed.needs.append(self._last_in_database.result)
        self._last_in_database = listed
        return cast(Result, Pending(listed.result))

    def finish(self) -> None:
        second = threading.Thread(target=self._work, name="terrain stages")
        second.start()
        self._work()
        second.join()
        if self._errors:
            raise self._errors[0]

    def _work(self) -> None:
        try:
            while stage := self._take():
                stage.result.append(stage.function(*map(resolved, stage.arguments)))
                self._on_stage(stage.function.__name__)
                del stage
        except BaseException as error:
            with self._change:
                self._errors.append(error)
                self._change.notify_all()

    def _take(self) -> _Stage | None:
        """Wait for a stage that is ready. Return None if none is left, or one has failed."""
        with self._change:
            self._change.notify_all()  # the stage just run may have made others ready
            while self._stages and not self._errors:
                for stage in self._stages:
                    if all(stage.needs):
                        self._stages.remove(stage)
                        return stage
                self._change.wait()
        return None
