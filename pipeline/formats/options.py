"""What a user can ask of a reader."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pipeline.errors import TerrainError
from pipeline.model import checks
from pipeline.model.profiles import Profile

_NUMBERS = ("threshold", "cell_size", "max_slope", "water_level")
TRANSPARENT = "transparent"

#: Red, green and blue from 0 to 255, or a name.
type Colour = str | tuple[int, int, int]
#: Colours, or text that lists them with commas.
type Colours = str | Sequence[Colour]


@dataclass(frozen=True)
class Options:
    """The arguments of `read`, checked against each other."""

    profile: Profile | None = None
    invert: bool = False
    threshold: float | None = None
    cell_size: float | None = None
    max_slope: float | None = None
    water_level: float | None = None
    #: Given as `Colours`, and kept as tuples of red, green and blue, or `TRANSPARENT`.
    walkable: Any = None
    blocked: Any = None

    def __post_init__(self) -> None:
        for name in _NUMBERS:
            if (value := getattr(self, name)) is not None:
                checks.number(_flag(name), value)
        for name in ("walkable", "blocked"):
            object.__setattr__(self, name, _colours(_flag(name), getattr(self, name)))
        if set(self.walkable) & set(self.blocked):
            raise TerrainError("a colour cannot be both --walkable and --blocked")
        if self.walkable or self.blocked:
            self.allow("named colours (--walkable, --blocked)", "walkable", "blocked", "cell_size")
        if self.cell_size is not None and self.cell_size <= 0:
            raise TerrainError(f"--cell-size must be more than 0, not {self.cell_size}")
        if self.max_slope is None:
            if self.water_level is not None:
                raise TerrainError("--water-level needs --max-slope; 90 allows any slope")
        elif not 0 <= self.max_slope <= 90:
            raise TerrainError(f"--max-slope is in degrees, from 0 to 90, not {self.max_slope}")
        else:
            self.allow("heights (--max-slope)", "cell_size", "max_slope", "water_level")

    def allow(self, what: str, *allowed: str) -> None:
        """Refuse any option but these, so that none is ignored in silence."""
        given = [name for name in ("invert", "walkable", "blocked") if getattr(self, name)]
        given += [name for name in _NUMBERS if getattr(self, name) is not None]
        for name in given:
            if name not in allowed:
                raise TerrainError(f"{_flag(name)} does not apply to {what}")


def _colours(flag: str, given: Any) -> tuple[Colour, ...]:
    if given is None:
        return ()
    if isinstance(given, str):
        given = re.split(r",(?![^(]*\))", given)  # but not within rgb(...)
    is_many = isinstance(given, list | tuple | set) and not any(type(c) is int for c in given)
    return tuple(_colour(flag, colour) for colour in (given if is_many else [given]))


def _colour(flag: str, given: Any) -> Colour:
    from PIL import ImageColor

    with suppress(ValueError, TypeError):
        rgb = given
        if isinstance(given, str):
            if (text := given.strip().lower()) == TRANSPARENT:
                return TRANSPARENT
            # A shell takes # for the start of a comment, so it may be left out.
            rgb = ImageColor.getrgb(re.sub("^(?=[0-9a-f]{6}$)", "#", text))
        red, green, blue = (checks.whole(f"each part of {flag}", part, 0, 255) for part in rgb)
        return red, green, blue
    raise TerrainError(
        f"{flag} takes colours such as white, '#ffe0b0' or transparent, not {given!r:.60}"
    )


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
