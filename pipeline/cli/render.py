"""`terrain render`."""

import argparse
from pathlib import Path

import pipeline
from pipeline.cli.options import add_reading_options, add_replace_option, reading
from pipeline.errors import TerrainError

STAGES = (
    "map, obstacles, voronoi, medial-axis, nodes, regions, closest-base, chokepoints, "
    "closest-chokepoint, bases, height, clearance, islands"
)


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("render", help=render.__doc__, description=render.__doc__)
    parser.set_defaults(run=render)
    parser.add_argument("name", help="a stored map; or with --stage map, a map's file or folder")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help=".png, .svg or .html")
    parser.add_argument("--stage", help=f"draw one step or layer: {STAGES}")
    parser.add_argument("--view", choices=("top", "iso"), default="top", help="iso is isometric")
    parser.add_argument("--size", type=int, metavar="PIXELS", help="the picture's longer side")
    parser.add_argument(
        "--radius", type=float, action="append", default=[], help="one more for a page's routes"
    )
    add_replace_option(parser)
    add_reading_options(parser)


def render(arguments: argparse.Namespace) -> None:
    """Draw a stored map or a map's file, or write a page to explore a stored map in."""
    from pipeline.render import render

    name, options, path = arguments.name, reading(arguments), Path(arguments.name)
    is_source = arguments.stage == "map" and path.exists()
    if (options or arguments.tilesets) and not is_source:
        raise TerrainError(f"{name}: the options for reading need a file, and --stage map")
    m, balance = None, []
    # A map folder often has the name of the map that was stored from it, which then comes first.
    if not is_source or (path.is_dir() and path.name == name and not options):
        with pipeline.connect() as db:
            is_stored = name in db.maps()
            if path.exists() and not (is_stored or is_source):
                raise TerrainError(f"{name}: analyze it first, or draw the file with --stage map")
            if is_stored or not is_source:
                m = db.map(name)
                balance = db.balance(m.name) if arguments.output.lower().endswith(".html") else []
    render(
        m or pipeline.read(path, None, arguments.tilesets, **options),
        arguments.output,
        arguments.stage,
        arguments.view,
        size=arguments.size,
        balance=balance,
        radii=arguments.radius,
        replace=arguments.replace,
    )
