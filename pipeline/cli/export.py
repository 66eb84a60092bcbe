"""`terrain export`."""

import argparse

import pipeline
from pipeline.cli.options import add_replace_option


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("export", help=export.__doc__, description=export.__doc__)
    parser.set_defaults(run=export)
    parser.add_argument("name")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="FILE",
        help=".geojson, .gpkg, .tif, .json, .graphml or .npz",
    )
    parser.add_argument(
        "--compact", action="store_true", help="a small .json for bots, with walls and layouts"
    )
    add_replace_option(parser)


def export(arguments: argparse.Namespace) -> None:
    """Write a stored map to a file for GIS tools or bots."""
    from pipeline.export import export

    with pipeline.connect() as db:
        m = db.map(arguments.name)
    export(m, arguments.output, replace=arguments.replace, compact=arguments.compact)
