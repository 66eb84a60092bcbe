"""`terrain db`: looking after the database."""

import argparse
import os
import sys
from contextlib import closing

import pipeline
from pipeline.errors import TerrainError


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("db", help="locate, start, stop, upgrade or back up the database")
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    parsers = {}
    for run in (url, start, stop, upgrade, backup, restore):
        parsers[run] = actions.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        parsers[run].set_defaults(run=run)
    target = parsers[backup].add_mutually_exclusive_group(required=True)
    target.add_argument("file", nargs="?", metavar="FILE", help="the zip file to write")
    target.add_argument("-o", "--output", metavar="FILE", help="the same")
    parsers[backup].add_argument("--replace", action="store_true", help="overwrite the file")
    parsers[restore].add_argument("file", metavar="FILE")
    parsers[restore].add_argument(
        "--replace", action="store_true", help="overwrite what is stored under the backup's names"
    )
    for run in (backup, restore):
        parsers[run].add_argument(
            "--maps-only", action="store_true", help="leave out your own tables, views and so on"
        )


def url(arguments: argparse.Namespace) -> None:
    """Print the URL by which psql or QGIS connects, without any password."""
    if os.environ.get("TERRAIN_DATABASE_URL"):
        from pipeline.store.server import Server

        print(_without_password(Server(None).url()))
    else:
        from pipeline.store import embedded

        with embedded.attach() as lease:
            print(lease.url)


def start(arguments: argparse.Namespace) -> None:
    """Start the embedded server and keep it up until `terrain db stop`."""
    from pipeline.store import embedded

    if os.environ.get("TERRAIN_DATABASE_URL"):
        raise TerrainError("TERRAIN_DATABASE_URL names another server: unset it to start this one")
    print(embedded.start())


def stop(arguments: argparse.Namespace) -> None:
    """Stop the embedded server."""
    from pipeline.store import embedded

    state = "has stopped" if embedded.stop() else "was not running"
    print(f"The embedded server {state}.", file=sys.stderr)


def upgrade(arguments: argparse.Namespace) -> None:
    """Bring the tables, views and functions up to this release, and make any that were dropped."""
    from pipeline.store import schema
    from pipeline.store.server import Server
    from pipeline.store.tables import metadata

    with closing(Server(None)) as server:
        with server.session() as connection:
            missing = schema.dropped(connection)
        schema.upgrade(server, repair=True)
    if missing:
        more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
        print(f"Made again: {', '.join(missing[:5])}{more}", file=sys.stderr)
    if metadata.tables.keys() & missing:
        print("Dropped rows come back by `terrain db restore FILE`.", file=sys.stderr)
    print("The database is up to date.", file=sys.stderr)


def backup(arguments: argparse.Namespace) -> None:
    """Write every stored map, and your own tables and views, to one file."""
    from pipeline.store import backup, extras

    path = arguments.output or arguments.file or ""
    if os.path.lexists(path) and not arguments.replace:
        raise TerrainError(f"{path}: exists already; --replace overwrites it")
    with pipeline.connect() as db, db.server.session() as connection:
        manifest = backup.write(db.server, path, arguments.maps_only, arguments.replace)
        others = extras.left_out(connection)
    print(f"Maps backed up to {path}: {len(manifest.maps)}", file=sys.stderr)
    if manifest.extras:
        tables = len(manifest.extras["tables"])
        print(f"With your own definitions, and tables: {tables}", file=sys.stderr)
    if others:
        print(f"Not in the backup, so use pg_dump for: {', '.join(others)}", file=sys.stderr)


def restore(arguments: argparse.Namespace) -> None:
    """Add what a backup holds to the database: all of it, or nothing."""
    from pipeline.store import backup, schema

    with (
        backup.opened(arguments.file) as opened,
        pipeline.connect() as db,
        db.server.session() as connection,
    ):
        if schema.dropped(connection):
            schema.upgrade(db.server, repair=True)
        added, kept = backup.restore(connection, opened, arguments.replace, arguments.maps_only)
    print(f"Maps restored: {added}; there already: {kept}", file=sys.stderr)


def _without_password(url: str) -> str:
    """Rebuild a URL from what libpq reads in it, less the secrets."""
    from urllib.parse import quote, urlencode

    from pipeline.store.server import parse_url

    parts = parse_url(url).items()
    public = {key: value for key, value in parts if not key.endswith(("password", "secret"))}
    user, host, port, name = (
        quote(str(public.pop(key, "")), safe="") for key in ("user", "host", "port", "dbname")
    )
    rest = urlencode(public, quote_via=quote)
    address = (user and f"{user}@") + host + (port and f":{port}")
    return f"postgresql://{address}/{name}" + (rest and f"?{rest}")
