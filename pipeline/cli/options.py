"""Options that several commands share."""

import argparse
from typing import Any

_READING = ("invert", "threshold", "walkable", "blocked", "cell_size", "max_slope", "water_level")


def add_replace_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--replace", action="store_true", help="overwrite a file that this program did not write"
    )


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading")
    group.add_argument("--tilesets", metavar="DIR", help="Brood War's tilesets or its folder")
    for flag, what in (("--walkable", "ground"), ("--blocked", "walls")):
        group.add_argument(
            flag,
            action=_Joined,
            metavar="COLOR,...",
            help=f"the colours of the {what}, such as white,ffe0b0,transparent",
        )
    group.add_argument("--invert", action="store_true", help="dark is walkable")
    group.add_argument("--threshold", type=float, help="values above this are walkable")
    group.add_argument("--cell-size", type=float, help="a cell's side in map units")
    group.add_argument("--max-slope", type=float, metavar="DEGREES", help="read heights")
    group.add_argument("--water-level", type=float, help="with --max-slope: lower is water")


def reading(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the keyword arguments of `read` that were given, apart from `tilesets`."""
    given = {key: getattr(arguments, key) for key in _READING}
    return {key: value for key, value in given.items() if value is not None and value is not False}


class _Joined(argparse.Action):
    """An option that adds to its list when it is given again."""

    def __call__(self, _: Any, namespace: argparse.Namespace, value: Any, __: Any = None) -> None:
        before = getattr(namespace, self.dest)
        setattr(namespace, self.dest, value if before is None else f"{before},{value}")
