"""The `terrain` command. The modules here each add their commands.

They import what is slow to import only when they run, which keeps `--help` quick.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from pipeline.cli import (
    analyze,
    balance,
    bundle,
    db,
    diff,
    export,
    generate,
    influence,
    path,
    query,
    render,
)
from pipeline.errors import TerrainError
from pipeline.version import VERSION


def main(argv: Sequence[str] | None = None) -> int:
    _print_any_name()
    parser = argparse.ArgumentParser(
        prog="terrain",
        description="Find the regions, chokepoints and bases of a map, and keep them in PostGIS.",
        epilog="TERRAIN_DATABASE_URL names a server; without it, an embedded one is used.",
    )
    parser.add_argument("--version", action="version", version=f"terrain {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    modules = analyze, balance, bundle, db, diff, export, generate, influence, path, query, render
    for module in modules:
        module.register(commands)
    arguments = parser.parse_args(argv)
    try:
        status = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (TerrainError, OSError) as error:
        print(f"terrain: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("terrain: interrupted", file=sys.stderr)
        return 130
    return status or 0


def _print_any_name() -> None:
    """Write UTF-8 to pipes and files, where Windows would use a code page that lacks Korean."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
