"""`terrain generate`."""

import argparse


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("generate", help=generate.__doc__, description=generate.__doc__)
    parser.set_defaults(run=generate)
    parser.add_argument("-o", "--output", required=True, metavar="FOLDER", help="new or empty")
    parser.add_argument("--players", type=int, default=2, help="2 (the default) to 8")
    parser.add_argument("--size", type=int, help="the side in cells; by default, to suit")
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same map")
    parser.add_argument("--islands", action="store_true", help="give each player an island")
    parser.add_argument("--symmetry", help="none (the default), rotate or mirror")
    parser.add_argument("--profile", default="generic", help="whose building rules to follow")
    parser.add_argument("--replace", action="store_true", help="overwrite a map in the folder")


def generate(arguments: argparse.Namespace) -> None:
    """Make a random map and write it as a map folder."""
    from pipeline.formats.folder import write_folder
    from pipeline.generation import maps

    keys = ("players", "size", "seed", "islands", "symmetry", "profile")
    terrain = maps.generate(**{key: getattr(arguments, key) for key in keys})
    write_folder(terrain, arguments.output, replace=arguments.replace)
    print(arguments.output)
