"""`terrain diff`."""

import argparse
import math
from collections.abc import Mapping, Sequence
from typing import Any

import pipeline
from pipeline.cli.options import add_replace_option
from pipeline.cli.tables import add_format_option, print_rows

COLUMNS = ("kind", "name", "change", "measure", "before", "after", "x", "y", "key_a", "key_b")
NO_CHANGE = "No change in the ground, chokepoints, bases, distances or balance."
#: The most changes that `in_brief` spells out.
BRIEF = 8


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("diff", help=diff.__doc__, description=diff.__doc__)
    parser.set_defaults(run=diff)
    parser.add_argument("before", metavar="A", help="a stored map")
    parser.add_argument("after", metavar="B", help="another, such as A after an edit")
    parser.add_argument("-o", "--output", metavar="FILE", help="draw the changes: .png or .svg")
    parser.add_argument("--size", type=int, metavar="PIXELS", help="the picture's longer side")
    add_format_option(parser)
    add_replace_option(parser)


def diff(arguments: argparse.Namespace) -> None:
    """List what appeared, went or changed from one stored map to another."""
    with pipeline.connect() as db:
        changes = db.diff(arguments.before, arguments.after)
        if arguments.output is not None:
            from pipeline.render.diff import render_diff

            maps = db.map(arguments.before), db.map(arguments.after)
            render_diff(
                *maps, changes, arguments.output, size=arguments.size, replace=arguments.replace
            )
    if arguments.format != "table":
        rows = [[change[column] for column in COLUMNS] for change in changes]
        print_rows(COLUMNS, rows, arguments.format)
    elif changes:
        lines = [
            [n, c["name"], c["change"], c["measure"], *_values(c), _place(c)]
            for n, c in enumerate(changes, 1)
        ]
        print_rows(("", "what", "change", "measure", "before", "after", "at"), lines, "table")
    else:
        print(NO_CHANGE)


def in_brief(changes: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return a few lines. A verdict of the balance is the last to be left out."""
    by_weight = sorted(changes, key=lambda change: not change["change"].startswith("now"))
    lines = [_sentence(change) for change in changes if change in by_weight[:BRIEF]]
    if len(changes) > BRIEF:
        lines.append(f"... and {len(changes) - BRIEF} more")
    return lines or [NO_CHANGE]


def _sentence(change: Mapping[str, Any]) -> str:
    place = _place(change) if change["kind"] != "distance" else ""
    verb = "" if change["change"] == "changed" else f" {change['change']}"
    values = " -> ".join(filter(None, _values(change)))
    return f"{change['name']}{verb}{place and ' at '}{place}: {change['measure']} {values}"


def _values(change: Mapping[str, Any]) -> list[str]:
    def worded(value: float | None) -> str:
        if value is None:
            return "unknown" if change["change"] == "changed" else ""
        if change["measure"] == "spread":
            return f"{value:.0%}"
        if change["measure"].startswith("is "):
            return "yes" if value else "no"
        return _number(value) if math.isfinite(value) else "no way"

    return [worded(change["before"]), worded(change["after"])]


def _place(change: Mapping[str, Any]) -> str:
    return "" if change["x"] is None else f"({_number(change['x'])}, {_number(change['y'])})"


def _number(value: float) -> str:
    return f"{value:.3g}" if abs(value) < 10 else f"{round(value, 1):.15g}"
