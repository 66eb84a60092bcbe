"""`terrain influence`."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pipeline
from pipeline.cli.options import add_replace_option
from pipeline.cli.tables import add_format_option, print_rows

if TYPE_CHECKING:
    from pipeline.strategy.dispositions import Dispositions

COLUMNS = ("what", "x", "y", "units", "strength", "distance", "gradient", "attack_value", "advice")


def register(commands: argparse._SubParsersAction) -> None:
    about = influence.__doc__
    parser = commands.add_parser("influence", help=about, description=about)
    parser.set_defaults(run=influence)
    parser.add_argument("name")
    parser.add_argument(
        "units",
        help="CSV with x, y and strength, which is negative for enemies; "
        "and optionally side, range, facing and flying",
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", help=".png or .svg; by default UNITS-influence.png, here"
    )
    parser.add_argument("--friend", metavar="SIDE", help="our side, if it is not named friend")
    parser.add_argument("--half-distance", type=float, help="by default, 6 build tiles")
    parser.add_argument("--tile-size", type=float, help="by default, one cell")
    parser.add_argument("--gap", type=float, help="the widest in a group; by default, 2 tiles")
    parser.add_argument("--store", metavar="FIELD", help="store the field as a raster of this name")
    add_replace_option(parser)
    add_format_option(parser)


def influence(arguments: argparse.Namespace) -> None:
    """Print the dispositions of the units in a file, and draw their influence."""
    from pipeline.formats.units_file import read_units
    from pipeline.render import render
    from pipeline.strategy import dispositions

    output = arguments.output or f"{Path(arguments.units).stem}-influence.png"
    with pipeline.connect() as db:
        m = db.map(arguments.name)
        units: dict[str, Any] = read_units(arguments.units, m.frame, arguments.friend)
        field = m.influence(
            **units, half_distance=arguments.half_distance, tile_size=arguments.tile_size
        )
        found = dispositions(field, arguments.gap)
        rows = _rows(found, units["strengths"])
        marks = {"friends": found.center, "front": found.front and found.front.position}
        marks |= {"attack at": found.attack_at, "fall back to": found.fall_back_to}
        marks = {label: point for label, point in marks.items() if point}
        render(m, output, heat=field.grid, marks=marks, replace=arguments.replace)
        if arguments.store is not None:
            db.store_field(m.name, arguments.store, field.grid)
    print_rows(COLUMNS, rows, arguments.format)
    print(f"Drew {output}", file=sys.stderr)


def _rows(found: Dispositions, strengths: Any) -> list[tuple[Any, ...]]:
    def row(what: str, point: Any, *figures: Any, advice: str | None = None) -> tuple[Any, ...]:
        return what, *(point or (None, None)), *figures, *[None] * (5 - len(figures)), advice

    ours, theirs = strengths[strengths > 0], -strengths[strengths < 0]
    return [
        row("friends", found.center, len(ours), float(ours.sum()), advice=found.stance),
        row("enemies", found.enemy_center, len(theirs), float(theirs.sum())),
        *(
            row(
                g.role,
                g.position,
                len(g.units),
                *g[3:],
                advice="target" * (g is found.target) or None,
            )
            for g in found.groups
        ),
        row("attack_at", found.attack_at),
        row("fall_back_to", found.fall_back_to),
    ]
