"""`terrain path`."""

import argparse
from decimal import Decimal
from typing import Any

import pipeline
from pipeline.cli.options import add_replace_option
from pipeline.cli.tables import add_format_option, print_rows
from pipeline.errors import TerrainError


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("path", help=path.__doc__, description=path.__doc__)
    parser.set_defaults(run=path)
    parser.add_argument("name")
    for coordinate in ("x1", "y1", "x2", "y2"):
        parser.add_argument(coordinate, type=float)
    parser.add_argument("--lonlat", action="store_true", help="x is longitude and y latitude")
    parser.add_argument("--radius", type=float, default=0, help="the unit's, in map units")
    parser.add_argument("-o", "--output", metavar="FILE", help="draw it, as .png or .svg")
    add_replace_option(parser)
    add_format_option(parser)


def path(arguments: argparse.Namespace) -> None:
    """Print the exact length of the shortest ground path, and waypoints along it."""
    from pipeline.navigation.navigator import Navigator

    with pipeline.connect() as db:
        m = db.map(arguments.name)
    a, b = (arguments.x1, arguments.y1), (arguments.x2, arguments.y2)
    if arguments.lonlat:
        from pipeline.formats.globe import convert_lonlat

        a, b = convert_lonlat(m.frame.crs, [a, b])
    # One question is answered sooner than an index is built.
    navigator = Navigator(m.terrain, m.state.passable, eager=False, cracked=m.state.cracked)
    smooth = navigator.path(a, b, arguments.radius, smooth=True)
    if smooth is None:
        raise TerrainError(f"there is no way from {a} to {b} on {m.name!r}")
    if arguments.output:
        from pipeline.render import render

        render(m, arguments.output, route=smooth.points, marks=[a, b], replace=arguments.replace)
    length, waypoints = navigator.distance(a, b, arguments.radius), smooth.points.tolist()
    columns, answer = ["x", "y"], dict[str, Any](length=length, points=waypoints)
    if arguments.lonlat:
        answer["lonlat"] = degrees = convert_lonlat(m.frame.crs, waypoints, back=True)
        # A table rounds a float to three places, which in degrees is 100 m.
        exact = [[round(Decimal(part), 7) for part in point] for point in degrees]
        columns += ["lon", "lat"]
        waypoints = [point + more for point, more in zip(waypoints, exact, strict=True)]
    if arguments.format == "table":
        print(f"length {length:.3f}\n")
        print_rows(columns, waypoints, "table")
    else:
        print_rows(list(answer), [list(answer.values())], arguments.format)
