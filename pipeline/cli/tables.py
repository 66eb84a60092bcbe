"""Print rows as a table, as CSV or as JSON."""

import argparse
import csv
import json
import math
import sys
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

#: In a table, longer geometry is cut short; CSV and JSON have it whole.
_GEOMETRY_WIDTH = 60
#: Python calls these unprintable: no-break and wide spaces, and what joins letters or emoji.
_HARMLESS = "\xa0\u202f\u3000\u200c\u200d"


def add_format_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("table", "csv", "json"), default="table")


def print_rows(columns: Sequence[str], rows: Sequence[Sequence[Any]], style: str) -> None:
    if style == "json":
        records = [dict(zip(columns, map(_plain, row), strict=True)) for row in rows]
        print("[" + ",\n ".join(map(json.dumps, records)) + "]")
    elif style == "csv" and columns:
        lines = ([_for_spreadsheet(_plain(value)) for value in row] for row in [columns, *rows])
        csv.writer(sys.stdout, lineterminator="\n").writerows(lines)
    elif columns:
        _print_table(columns, rows)


def _print_table(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    cells = [[_for_reading(value) for value in row] for row in [columns, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    aligns = [
        str.rjust if any(type(row[n]) in (int, float, Decimal) for row in rows) else str.ljust
        for n in range(len(columns))
    ]
    for line in cells:
        print("  ".join(a(c, w) for a, c, w in zip(aligns, line, widths, strict=True)).rstrip())


def _plain(value: Any) -> Any:
    """Return the value as JSON can hold it. That has no infinity and no NaN: they become null."""
    if isinstance(value, Decimal):
        value = int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return "\\x" + value.hex()
    return value if value is None or isinstance(value, int | str | dict) else str(value)


def _for_spreadsheet(value: Any) -> Any:
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    # A spreadsheet would run these as formulas.
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r"))
    return "'" + value if is_formula else value


def _for_reading(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.10g}" if abs(value) < 1 else f"{round(value, 3):.15g}"
    if isinstance(value, list | tuple):
        return ", ".join(map(_for_reading, value))
    text = "" if value is None else str(_plain(value))
    if hasattr(value, "wkt") and len(text) > _GEOMETRY_WIDTH:
        return text[: _GEOMETRY_WIDTH - 3] + "..."
    return "".join(c if c.isprintable() or c in _HARMLESS else repr(c)[1:-1] for c in text)
