"""The units file: a table with the columns x, y and strength, as a spreadsheet saves it."""

import csv
import io
import math
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import webencodings
from numpy.typing import NDArray

from pipeline.errors import TerrainError, naming
from pipeline.formats.files import contents
from pipeline.model import checks
from pipeline.model.frame import Frame

MAX_BYTES = 2**24
#: The header is looked for this far into the file.
_TITLE_LETTERS = 2**14
REQUIRED, OPTIONAL = ("x", "y", "strength"), ("side", "range", "facing", "flying")
_NUMERIC = (*REQUIRED, "range", "facing")
_SIDES = {"friend": 1, "enemy": -1}
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
#: A number such as 1,234, whose one mark may set off decimals or thousands.
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")

#: A row's number as a spreadsheet shows it, and its cells by column.
type Row = tuple[int, dict[str, str]]


def read_units(
    path: str | os.PathLike[str], frame: Frame, friend: str | None = None
) -> dict[str, NDArray[Any]]:
    """Return the arguments of `Map.influence` for the units in a file. They must be on the map.

    `friend` names our side, or several with commas between. All other sides are then enemies.
    """
    with naming(path):
        text, _ = webencodings.decode(contents(Path(path), MAX_BYTES), "utf-8")
        delimiter, rows = _rows(text)
        shown, sides = _decimal_mark(rows), _SIDES if friend is None else _sides(rows, friend)
        units = []
        for number, cells in rows:
            with naming(f"row {number}"):
                units.append(_unit(cells, shown, delimiter, sides, frame))
    x, y, strengths, ranges, facings, flying = np.array(units, np.float64).reshape(-1, 6).T
    return {
        "positions": np.stack([x, y], axis=1),
        "strengths": strengths,
        "ranges": ranges,
        "facings": facings,
        "flying": flying > 0,
    }


def _rows(text: str) -> tuple[str, list[Row]]:
    """Return the delimiter, which is the one that the header has most of, and the rows below it."""
    text = re.sub(r"\Asep=.(\r\n?|\n)", "", text)
    # A title may stand above the header, which is the first line with most of the names.
    top = io.StringIO(text, newline="").readlines(_TITLE_LETTERS) or [""]
    title = max(range(len(top)), key=lambda n: _likeness(top[n]))
    delimiter = max(",;\t", key=top[title].count)
    text = text[sum(map(len, top[:title])) :]
    lines: list[list[str]] = [[]] * title
    try:
        for line in csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
        ):
            lines.append([cell.strip().lower() for cell in line])
    except csv.Error as error:
        raise TerrainError(f"row {len(lines) + 1}: not CSV: {error}") from error
    filled = [(number, line) for number, line in enumerate(lines, 1) if any(line)]
    first, names = filled[0] if filled else (1, [])
    for name in REQUIRED + OPTIONAL:
        if names.count(name) > 1:
            raise TerrainError(f"row {first}: two columns are named {name}")
        if name in REQUIRED and name not in names:
            raise TerrainError(
                f"row {first}: no column is named {name}; a units file is CSV with "
                "the columns x, y and strength"
            )
    for number, line in filled:
        if any(line[len(names) :]):
            raise TerrainError(f"row {number}: it has {len(line)} cells for {len(names)} columns")
    return delimiter, [(n, dict(zip(names, line, strict=False))) for n, line in filled[1:]]


def _likeness(line: str) -> int:
    """Return how many of the names that a header needs are cells of a line."""
    return len(
        {cell.strip().strip('"').strip() for cell in re.split("[,;\t]", line.lower())} & {*REQUIRED}
    )


def _sides(rows: list[Row], friend: str) -> dict[str, int]:
    found = {cells["side"] for _, cells in rows if cells.get("side")}
    ours = {name.strip() for name in str(friend).lower().split(",")}
    for name in sorted(ours - found):
        there = ", ".join(map(repr, sorted(found))) or "not given"
        raise TerrainError(f"no unit has the side {name!r:.60}; the sides are {there:.200}")
    return {side: 1 if side in ours else -1 for side in found}


def _decimal_mark(rows: list[Row]) -> str | None:
    """Return the decimal mark of the first number that shows it beyond doubt."""
    for _, cells in rows:
        for text in (cells.get(name, "") for name in _NUMERIC):
            marks = re.findall("[.,]", text)
            if marks and marks.count(marks[-1]) == 1 and not _AMBIGUOUS.fullmatch(text):
                return str(marks[-1])
    return None


def _unit(
    cells: dict[str, str], shown: str | None, delimiter: str, sides: dict[str, int], frame: Frame
) -> list[float]:
    x, y, strength, reach, facing = (
        _number(name, cells.get(name, ""), shown, delimiter) for name in _NUMERIC
    )
    frame.cell((x, y))
    if "side" in cells:
        if cells["side"] not in sides:
            raise TerrainError(
                f"side must be friend or enemy, not {cells['side']!r:.60}; with other names, "
                "give ours as --friend"
            )
        if strength < 0 < sides[cells["side"]]:
            raise TerrainError(f"a friend's strength cannot be {strength:g}")
        strength = abs(strength) * sides[cells["side"]]
    if abs(facing) > 2 * math.pi + 0.02:
        raise TerrainError(f"facing is in radians, so it cannot be {facing:g}")
    flying = _FLAGS.get(cells.get("flying") or "no")
    if flying is None:
        raise TerrainError(
            f"flying must be one of {', '.join(_FLAGS)}, not {cells['flying']!r:.60}"
        )
    return [
        x,
        y,
        strength,
        0 if math.isnan(reach) else checks.number("range", reach, 0),
        facing,
        flying,
    ]


def _number(name: str, text: str, shown: str | None, delimiter: str) -> float:
    """Return the number in a cell; NaN if it is empty and may be."""
    if not text:
        if name in REQUIRED:
            raise TerrainError(f"{name} is empty")
        return math.nan
    text = text.replace("\N{MINUS SIGN}", "-")
    # Spreadsheets put semicolons between cells where the comma is the decimal mark.
    mark = shown or ("," if delimiter == ";" else ".")
    group = "." if mark == "," else ","
    if not shown and group in text and _AMBIGUOUS.fullmatch(text):
        raise TerrainError(f"{name} is {text}, where {group!r} may set off thousands or decimals")
    whole = rf"([1-9]\d{{0,2}}([{group}\s]\d{{3}})+|\d*)"
    if not re.fullmatch(rf"[-+]?(?=[{mark}]?\d){whole}([{mark}]\d*)?(e[-+]?\d+)?", text):
        raise TerrainError(f"{name} must be a number such as 1{mark}5, not {text!r:.60}")
    return checks.number(name, float(re.sub(rf"[{group}\s]", "", text).replace(mark, ".")))
