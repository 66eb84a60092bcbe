"""`terrain bundle`."""

import argparse

import pipeline
from pipeline.cli.options import add_replace_option


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("bundle", help=bundle.__doc__, description=bundle.__doc__)
    parser.set_defaults(run=bundle)
    parser.add_argument("names", nargs="+", metavar="NAME")
    parser.add_argument("-o", "--output", required=True, metavar="FOLDER")
    add_replace_option(parser)


def bundle(arguments: argparse.Namespace) -> None:
    """Write what a bot carries: stored maps, and a `pipeline` that needs only numpy."""
    from pipeline.bundle.build import write_bundle

    with pipeline.connect() as db:
        maps = [db.map(name) for name in arguments.names]
    write_bundle(maps, arguments.output, arguments.replace)
    for m in maps:
        print(f"{m.fingerprint}.npz  {m.name}")
