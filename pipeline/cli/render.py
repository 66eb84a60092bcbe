"""`terrain render`."""

import argparse

import pipeline
from pipeline.cli.options import add_replace_option

STAGES = (
    "map, obstacles, voronoi, medial-axis, nodes, regions, closest-base, chokepoints, "
    "closest-chokepoint, bases, height, clearance, islands"
)


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("render", help=render.__doc__, description=render.__doc__)
    parser.set_defaults(run=render)
    parser.add_argument("name")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help=".png, .svg or .html")
    parser.add_argument("--stage", help=f"draw one step or layer: {STAGES}")
    parser.add_argument("--view", choices=("top", "iso"), default="top", help="iso is isometric")
    parser.add_argument("--size", type=int, metavar="PIXELS", help="the picture's longer side")
    add_replace_option(parser)


def render(arguments: argparse.Namespace) -> None:
    """Draw a stored map, or write a page to explore it in."""
    from pipeline.render import render

    with pipeline.connect() as db:
        m = db.map(arguments.name)
        balance = db.balance(m.name) if arguments.output.lower().endswith(".html") else []
    render(
        m,
        arguments.output,
        arguments.stage,
        arguments.view,
        size=arguments.size,
        balance=balance,
        replace=arguments.replace,
    )
