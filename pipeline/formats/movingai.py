"""Moving AI benchmark maps (`.map`) and their scenarios (`.scen`)."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.arguments import typed
from pipeline.errors import TerrainError, naming
from pipeline.formats.files import contents
from pipeline.formats.options import Options
from pipeline.model.frame import Point
from pipeline.model.profiles import Profile
from pipeline.model.terrain import MAX_SIDE, Terrain, check_size

_MAX_BYTES = MAX_SIDE * (MAX_SIDE + 64)
_WALKABLE, _BLOCKED = b".GSE", b"@OTW"
_CELLS = bytes(1 if byte in _WALKABLE else 0 if byte in _BLOCKED else 2 for byte in range(256))
#: The generic profile would take such rooms for ripples, and the walls between doors for specks.
_SMALL_ROOMS = Profile(min_obstacle_area=0, min_island_area=9, min_radius=1.5)
_SCENARIO = re.compile(r"(\d{1,9})\s+(\S.*?)" + r"(?<=\S)\s+(\d{1,9})" * 6 + r"\s+(\d+(?:\.\d*)?)")


class Scenario(NamedTuple):
    """A path problem and its answer. `start` and `goal` are the centres of their cells."""

    bucket: int
    map: str
    width: int
    height: int
    start: Point
    goal: Point
    #: The shortest 8-connected length, with no corner cut.
    length: float


def read_movingai(path: Path, options: Options) -> Terrain:
    """Read a `.map` file."""
    options.allow("a Moving AI map", "cell_size")
    lines = _lines(path)
    height, width, first = _header(lines)
    check_size(height, width)
    rows = [line.strip() for line in lines[first : first + height]]
    for number, row in enumerate(rows, first + 1):
        if len(row) != width:
            raise TerrainError(f"line {number}: {len(row)} cells, but the header says {width}")
    if len(lines) != first + height:
        raise TerrainError(
            f"line {first + len(rows) + 1}: the header says {height} rows, "
            f"but there are {len(lines) - first}"
        )
    cells = "".join(rows).encode("ascii", "replace").translate(_CELLS)
    if (unknown := cells.find(2)) >= 0:
        y, x = divmod(unknown, width)
        raise TerrainError(
            f"line {first + y + 1}, column {x + 1}: {rows[y][x]!r} is not one of "
            f"{(_WALKABLE + _BLOCKED).decode()}"
        )
    walkable = np.frombuffer(cells, np.bool_).reshape(height, width)
    profile = options.profile or (_SMALL_ROOMS if _has_small_rooms(walkable) else "generic")
    return Terrain(walkable, profile=profile, cell_size=options.cell_size or 1)


def _has_small_rooms(ground: NDArray[np.bool_]) -> bool:
    """Say whether most of the ground is in rooms of just 3 x 3 cells, going by 64 middle rows."""
    ground = ground[max(len(ground) // 2 - 32, 0) :][:64]
    wide = ground[:, :-2] & ground[:, 1:-1] & ground[:, 2:]
    fits = np.pad(wide[:-2] & wide[1:-1] & wide[2:], 1)
    slides = fits[:-2, 1:-1] | fits[2:, 1:-1] | fits[1:-1, :-2] | fits[1:-1, 2:]
    return bool(9 * np.count_nonzero(fits[1:-1, 1:-1] > slides) > np.count_nonzero(ground) / 2)


def _header(lines: list[str]) -> tuple[int, int, int]:
    """Return the height, the width, and the index of the grid's first line."""
    sizes: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        match line.lower().split(maxsplit=2):
            case [] | ["type", _]:
                pass
            case ["height" | "width" as key, size] if re.fullmatch(r"\d{1,18}", size):
                sizes[key] = int(size)
            case ["map"] if len(sizes) == 2:
                return sizes["height"], sizes["width"], number
            case _:
                raise TerrainError(
                    f"line {number}: expected a Moving AI header (type octile, height N, "
                    f"width N, map), not {line!r:.40}"
                )
    raise TerrainError(f"line {len(lines) + 1}: the file ends in its header")


@typed
def read_scenarios(path: str | os.PathLike[str]) -> list[Scenario]:
    """Read a `.scen` file."""
    with naming(path):
        lines = [(n, line.strip()) for n, line in enumerate(_lines(Path(path)), 1) if line.strip()]
        if not lines or lines[0][1].lower().split() not in (["version", "1"], ["version", "1.0"]):
            raise TerrainError("line 1: expected 'version 1'")
        return [_scenario(*line) for line in lines[1:]]


def _scenario(number: int, line: str) -> Scenario:
    if not (fields := _SCENARIO.fullmatch(line)):
        raise TerrainError(
            f"line {number}: expected bucket, map, width, height, start x and y, goal x and y, "
            f"and length, not {line!r:.80}"
        )
    bucket, name, *whole, length = fields.groups()
    width, height, x1, y1, x2, y2 = map(int, whole)
    if max(x1, x2) >= width or max(y1, y2) >= height:
        raise TerrainError(f"line {number}: a point is off the {width} x {height} map")
    start, goal = Point(x1 + 0.5, y1 + 0.5), Point(x2 + 0.5, y2 + 0.5)
    return Scenario(int(bucket), name, width, height, start, goal, float(length))


def _lines(path: Path) -> list[str]:
    return contents(path, _MAX_BYTES).decode("utf-8-sig").rstrip().splitlines()
