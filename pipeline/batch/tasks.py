"""What a batch is made of: a task for each map, the job that they share, and their outcomes."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pipeline.errors import TerrainError
from pipeline.formats import find_maps, read
from pipeline.formats.options import Options
from pipeline.model.profiles import Profile
from pipeline.model.terrain import Terrain


class Task(NamedTuple):
    """A map to store under `name`: the one at `path`, or else the one stored there already."""

    name: str
    path: Path | None = None
    #: What is at `path`, once it has been read.
    terrain: Terrain | None = None


class Outcome(NamedTuple):
    name: str
    status: Literal["stored", "unchanged", "failed"]
    #: Of regions, chokepoints and bases.
    counts: Sequence[int] = ()
    error: str = ""
    #: The share of the cells that are walkable, if a file was read.
    walkable: float | None = None
    #: The rows of a diff from the map that was replaced, if the job asks for them.
    changes: Sequence[dict[str, Any]] | None = None


@dataclass(frozen=True)
class Job:
    """What to do with each map. It is checked once, so a mistake is not reported for every map."""

    profile: Profile | None = None
    #: Overrides of the profile's settings.
    settings: dict[str, float] = field(default_factory=dict)
    tilesets: str | None = None
    #: The other keyword arguments of `read`.
    reading: dict[str, Any] = field(default_factory=dict)
    replace: bool = False
    #: Whether to replace even a map that this release made from the same input and settings.
    again: bool = False
    #: Whether to find what changed in a map that is replaced.
    compare: bool = False

    def __post_init__(self) -> None:
        self.tuned(Profile())
        Options(**self.reading)

    def tuned(self, profile: Profile) -> Profile:
        """Return the settings for a map whose own are `profile`."""
        return (self.profile or profile).replace(**self.settings)

    def loaded(self, task: Task) -> Task:
        """Return the task with its file read, if it has one."""
        if task.terrain or not task.path:
            return task
        terrain = read(task.path, self.profile, self.tilesets, **self.reading)
        if self.settings:
            terrain = terrain.replace(profile=self.tuned(terrain.profile))
        return task._replace(terrain=terrain)


def failure(task: Task, error: Exception | str) -> Outcome:
    """Return the outcome of a task that failed, with one line that names its file or its map."""
    if not isinstance(error, TerrainError | str):
        error = f"unexpected {type(error).__name__}: {error}"
    place = f"{task.path or task.name}: "
    message = TerrainError(place + str(error).removeprefix(place))
    return Outcome(task.name, "failed", error=str(message))


def find_tasks(paths: Iterable[str]) -> tuple[list[Task], list[Outcome]]:
    """Return a task for each map at or below the paths, and a failure for each path with none."""
    tasks: dict[tuple[str, str], Task] = {}
    failures = []
    for given in paths:
        try:
            if not given:  # an unset shell variable, which Path would take for this folder
                raise TerrainError("the path is empty")
            if not (found := find_maps(given)):
                raise TerrainError(f"{given}: no map is in or below this folder")
        except TerrainError as error:
            failures.append(Outcome(given, "failed", error=str(error)))
            continue
        for path in found:
            name = Path(os.path.abspath(path)).name if path.is_dir() else path.stem  # noqa: PTH100
            name = unicodedata.normalize("NFC", name)
            tasks.setdefault((name, os.path.realpath(path)), Task(name, path))
    return list(tasks.values()), failures


def clashes(tasks: Iterable[Task]) -> list[str]:
    """Return a line for each name that several files would get."""
    files: dict[str, list[str]] = {}
    for task in tasks:
        files.setdefault(task.name, []).append(str(task.path))
    return [
        f"{' and '.join(paths)} would get one name, {name!r}"
        for name, paths in files.items()
        if len(paths) > 1
    ]
