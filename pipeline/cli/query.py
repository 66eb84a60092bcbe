"""`terrain maps`, `show`, `sql`, `layers` and `delete`: what is stored."""

import argparse
from typing import Any

import pipeline
from pipeline.cli.tables import add_format_option, print_rows

PARTS = ("regions", "chokepoints", "bases", "roles", "unserved", "objects")


def register(commands: argparse._SubParsersAction) -> None:
    parsers = {}
    for run in (maps, show, sql, layers, delete):
        parser = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        parser.set_defaults(run=run)
        parsers[run] = parser
    for run in (maps, show, sql):
        add_format_option(parsers[run])
    parsers[show].add_argument("name")
    parsers[show].add_argument("part", nargs="?", choices=PARTS, help="print just this table")
    parsers[sql].add_argument("statement")
    parsers[layers].add_argument("name")
    parsers[delete].add_argument("name")
    parsers[delete].add_argument("--field", help="delete just this field of the map")


def maps(arguments: argparse.Namespace) -> None:
    """List the stored maps."""
    with pipeline.connect() as db:
        _print(db, "summary", None, arguments.format)


def show(arguments: argparse.Namespace) -> None:
    """Print a map's regions, chokepoints and bases. As CSV or JSON: its summary, or one part."""
    with pipeline.connect() as db:
        name = db.require(arguments.name)
        _print(db, arguments.part or "summary", name, arguments.format)
        if arguments.format == "table" and not arguments.part:
            for part in PARTS[:-1]:
                _print(db, part, name, "table", title=f"\n{part.capitalize()}")


def sql(arguments: argparse.Namespace) -> None:
    """Run SQL and print its rows."""
    with pipeline.connect() as db:
        print_rows(*db.table(arguments.statement), arguments.format)


def layers(arguments: argparse.Namespace) -> None:
    """Make a map's layers for QGIS and GDAL, and print the name of their schema."""
    from pipeline.store.files import query

    with pipeline.connect() as db:
        _, [(schema,)] = db.table(query("make_layers").decode(), [db.require(arguments.name)])
    print(schema)


def delete(arguments: argparse.Namespace) -> None:
    """Delete a stored map, or one of its fields."""
    with pipeline.connect() as db:
        if arguments.field is None:
            db.delete(arguments.name)
        else:
            db.delete_field(arguments.name, arguments.field)


def _print(db: Any, part: str, name: str | None, style: str, title: str = "") -> None:
    from pipeline.store.files import query

    columns, rows = db.table(query(f"show_{part}").decode(), {"name": name})
    if title and rows:
        print(title)
    if rows or not title:
        print_rows(columns, rows, style)
