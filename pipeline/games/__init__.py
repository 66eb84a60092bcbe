"""The games' unit types and rules for building, read from the data files beside this one."""

import csv
import difflib
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.errors import TerrainError
from pipeline.model.profiles import Profile

_FOLDER = Path(__file__).parent


class UnitType(NamedTuple):
    """A building or a unit, under its game's own name."""

    name: str
    #: Of `building`, `flies`, `hall`, `add_on`, `takes_add_on`, `gives_power`, `needs_power`,
    #: `needs_creep`, `needs_geyser`, and `opens` for one that lifts, sinks or walks off.
    traits: frozenset[str]
    #: A building's footprint in build tiles.
    rows: int
    columns: int
    #: A unit's radius in build tiles. That of a box is half its longer side.
    radius: float
    #: In a game of boxes: the pixels that it covers left of its centre, above, right and below.
    extents: tuple[int, int, int, int] | None = None
    #: In a game with map files: its numbers there, and the kind of object that it is on a map.
    ids: tuple[int, ...] = ()
    kind: str = ""

    @property
    def box(self) -> tuple[int, int]:
        """The width and height in pixels."""
        left, up, right, down = self.extents or (0, 0, 0, 0)
        return left + right, up + down


@dataclass(frozen=True, eq=False)
class Game:
    """Lengths are in build tiles. `rules.toml` explains each field."""

    name: str
    tile: int
    add_on: list[float]
    pixels: int = 0
    squeeze_radius: float = 0
    power_radius: float = 0
    power_rows: list[int] = field(default_factory=list)

    @property
    def types(self) -> dict[str, UnitType]:
        """Every unit type, by its name in lower case."""
        return _types(self)

    def find(self, name: Any) -> UnitType:
        """Return a type from its name in any case, or from an enum's member that has that name."""
        key = str(getattr(name, "name", name)).lower()
        if key not in self.types:
            like = [other for other in self.types if other.endswith(f"_{key}")]
            like = like or difflib.get_close_matches(key, self.types, 1)
            hint = f"; did you mean {self.types[like[0]].name}?" if like else ""
            raise TerrainError(f"{self.name} has no building or unit {name!r:.60}{hint}")
        return self.types[key]

    def building(self, name: Any) -> UnitType:
        found = self.find(name)
        if "building" not in found.traits:
            raise TerrainError(f"{found.name} is not a building")
        return found

    def ground_unit(self, name: Any) -> UnitType:
        found = self.find(name)
        if found.traits & {"building", "flies"}:
            raise TerrainError(f"{found.name} is not a unit that walks")
        return found

    @property
    def pylon(self) -> UnitType:
        return next(found for found in self.types.values() if "gives_power" in found.traits)

    def add_on_tiles(self, building: UnitType) -> tuple[int, int, int, int]:
        """Return the add-on's row and column from its building's own, and its rows and columns."""
        x, y, columns, rows = self.add_on
        row, column = y + (building.rows - rows) / 2, x + (building.columns - columns) / 2
        return round(row), round(column), round(rows), round(columns)

    def is_powered(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.bool_]:
        """Say whether a pylon powers buildings whose centres are this many tiles from its own."""
        x, y = np.asarray(x), np.asarray(y)
        if not self.power_rows:
            return np.hypot(x, y) <= self.power_radius
        halves, middle = np.array(self.power_rows), len(self.power_rows) // 2
        half = halves[np.floor(y + middle).astype(np.intp).clip(0, len(halves) - 1)]
        return (abs(x) < halves.max()) & (abs(y) < middle) & (-half <= x) & (x < half)


@cache
def games() -> dict[str, Game]:
    rules = tomllib.loads((_FOLDER / "rules.toml").read_text("utf-8"))
    return {name: Game(name, **settings) for name, settings in rules.items()}


def game_of(profile: Profile) -> Game:
    """Return the game whose build tiles the profile has, as any that extends a game's does."""
    for game in games().values():
        if game.tile == profile.tile:
            return game
    raise TerrainError(f"the profile {profile.name} has no buildings or units by name; give sizes")


@cache
def _types(game: Game) -> dict[str, UnitType]:
    lines = (_FOLDER / f"{game.name}.csv").read_text("utf-8").splitlines()
    return {row["name"].lower(): _type(game, row) for row in csv.DictReader(lines)}


def _type(game: Game, row: dict[str, str]) -> UnitType:
    traits = frozenset(row["traits"].split())
    shape = int(row["rows"] or 0), int(row["columns"] or 0)
    if not game.pixels:
        return UnitType(row["name"], traits, *shape, float(row["radius"] or 0))
    left, up, right, down = (int(row[side]) for side in ("left", "up", "right", "down"))
    radius = (max(left + right, up + down) + 1) / 2 / game.pixels
    extents = left, up, right + 1, down + 1  # with the centre pixel
    ids = tuple(map(int, row["ids"].split()))
    return UnitType(row["name"], traits, *shape, radius, extents, ids, row["kind"])
