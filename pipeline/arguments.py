"""Check a public function's arguments against its annotations."""

import inspect
import os
from annotationlib import Format, get_annotations
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, cast

from pipeline.errors import TerrainError


def typed[Function: Callable[..., Any]](function: Function) -> Function:
    """Refuse an argument that is not the text, flag, path or object of ours that it should be.

    Numbers, points and grids are left to `model/checks.py`, which knows their ranges.
    """

    @cache
    def expected() -> tuple[list[str], dict[str, list[str]]]:
        hints = get_annotations(function, format=Format.STRING)
        kinds = {name: hint.replace(_PATH, "PathLike").split(" | ") for name, hint in hints.items()}
        known = {name: own for name, own in kinds.items() if all(kind in _KINDS for kind in own)}
        return list(inspect.signature(function, annotation_format=Format.STRING).parameters), known

    @wraps(function)
    def checked(*arguments: Any, **options: Any) -> Any:
        names, kinds = expected()
        for name, value in (*zip(names, arguments, strict=False), *options.items()):
            if name in kinds:
                check_argument(name, value, kinds[name])
        return function(*arguments, **options)

    return cast(Function, checked)


def check_argument(name: str, value: Any, kinds: list[str]) -> None:
    if not any(_is_a(kind, value) for kind in kinds):
        wanted = " or ".join(_KINDS[kind] for kind in kinds if kind != "None")
        raise TerrainError(f"{name} must be {wanted}, not {value!r:.60}")


_PATH = "str | os.PathLike[str]"
_KINDS = {
    "None": "None",
    "str": "text",
    "bool": "True or False",
    "PathLike": "a path",
    "Map": "a Map",
    "State": "its state",
    "Jump": "a Jump",
    "Subject": "a Map",
    "Terrain": "a Terrain, as from pipeline.read",
    "Field": "a Field, as from Map.influence",
    "Danger": "a Danger",
    "Scouting": "a Scouting",
    "Forces": "a Forces",
    "Plan": "a Plan",
}


def _is_a(kind: str, value: Any) -> bool:
    """Classes go by their names, since most of them are in layers above this one."""
    classes = [parent.__name__ for parent in type(value).__mro__]
    match kind:
        case "None":
            return value is None
        case "bool":  # numpy's has the same name
            return kind in classes or value is None or (type(value) is int and value in (0, 1))
        case "PathLike":
            return isinstance(value, str | os.PathLike) and "\0" not in str(value)
        case "Subject":
            return "Map" in classes
    return kind in classes
