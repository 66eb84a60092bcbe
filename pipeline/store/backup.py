"""Backups: a zip of a manifest and of each table's rows, in the text format of COPY.

Every release of PostgreSQL and PostGIS reads that format, which is not so of pg_dump's output.
A row starts with its map's id, so a restore can give the map a new one as the row streams by.
"""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from psycopg import DataError, IntegrityError, sql
from sqlalchemy import Table

from pipeline.errors import TerrainError, naming
from pipeline.output import PathLike, replacing
from pipeline.store import schema
from pipeline.store.catalogue import delete_map
from pipeline.store.conversion import convert_rows
from pipeline.store.server import Connection
from pipeline.store.tables import maps, metadata
from pipeline.version import VERSION

FORMAT = "terrain-pipeline backup"
MANIFEST = "manifest.json"

#: By name, with `maps` first.
_TABLES = {table.name: table for table in (maps, *metadata.tables.values())}


class Manifest(NamedTuple):
    format: str
    version: str
    revision: str
    #: Each table's columns, in the order of its file.
    tables: dict[str, list[str]]
    #: Each map's id, name and digest.
    maps: list[tuple[int, str, str]]


class Backup(NamedTuple):
    archive: zipfile.ZipFile
    manifest: Manifest


def write(connection: Connection, path: PathLike) -> int:
    """Write every map as it was at one moment, while others go on writing. Return how many."""
    with replacing(path) as draft, draft.open("wb") as file, connection.transaction():
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        # Whatever the server's settings: exact numbers, ISO dates, and every row or an error.
        connection.execute(
            "SET LOCAL extra_float_digits = 3; SET LOCAL datestyle = ISO; "
            "SET LOCAL row_security = off; SET LOCAL statement_timeout = 0"
        )
        listed = connection.execute("SELECT id, name, digest FROM terrain_data.maps ORDER BY id")
        tables = {name: _columns(table) for name, table in _TABLES.items()}
        manifest = Manifest(FORMAT, VERSION, schema.REVISION, tables, listed.fetchall())
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            archive.writestr(MANIFEST, json.dumps(manifest._asdict()))
            for name, columns in tables.items():
                statement = _copy(_identifier(name), columns, "TO STDOUT")
                with (
                    archive.open(f"{name}.tsv", "w", force_zip64=True) as member,
                    connection.cursor().copy(statement) as rows,
                ):
                    for row in rows:
                        member.write(row)
        file.flush()
        os.fsync(file.fileno())
    return len(manifest.maps)


def left_out(connection: Connection) -> list[str]:
    """Return the tables and columns that users have added, which a backup does not hold."""
    listed = connection.execute(
        """
        SELECT c.relnamespace::regnamespace || '.' || c.relname, array_agg(a.attname::text)
        FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
        WHERE c.relkind IN ('r', 'p') AND a.attnum > 0 AND NOT a.attisdropped
            AND c.relnamespace::regnamespace::text !~ '^(pg_|information_schema$)'
            AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')
        GROUP BY 1 ORDER BY 1
        """
    )
    others = []
    for name, columns in listed:
        if name in metadata.tables:
            others += [f"{name}.{c}" for c in columns if c not in metadata.tables[name].columns]
        elif name != f"{metadata.schema}.alembic_version":
            others.append(name)
    return others


@contextmanager
def opened(path: PathLike) -> Iterator[Backup]:
    """Open a backup. Damage that is found in the block is reported as well."""
    with naming(path):
        try:
            with zipfile.ZipFile(Path(path)) as archive:
                contents = json.loads(archive.read(MANIFEST))
                if contents["format"] != FORMAT:
                    raise ValueError("it is of another format")
                schema.refuse_newer("the backup", contents["version"], contents["revision"])
                yield Backup(archive, Manifest(**contents))
        except _DAMAGE as error:
            raise TerrainError(
                f"damaged, or not made by `terrain db backup` ({error!s:.100})"
            ) from error


# zipfile raises RuntimeError for a member that claims a password or an unknown compression.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, TypeError, ValueError)


def restore(connection: Connection, backup: Backup, replace: bool = False) -> tuple[int, int]:
    """Add the backup's maps in one transaction. Return how many were added, and how many kept.

    A map that is there already is kept, and gains the users' data that it lacks. A different map
    under a backed-up name is an error, unless `replace` is set: then the backup's maps all win.
    """
    manifest = backup.manifest
    with connection.transaction():
        connection.execute("SET LOCAL statement_timeout = 0")
        # Writers wait and readers do not. A lock for each name would overflow the lock table.
        connection.execute("LOCK terrain_data.maps IN SHARE ROW EXCLUSIVE MODE")
        listed = connection.execute("SELECT name, id, digest FROM terrain_data.maps")
        present = {name: (number, digest) for name, number, digest in listed}
        both = [(old, name, digest) for old, name, digest in manifest.maps if name in present]
        if replace:
            for _, name, _ in both:
                delete_map(connection, name)
            both = []
        elif different := [name for _, name, digest in both if digest != present[name][1]]:
            raise TerrainError(
                f"nothing was restored: the database has other maps than the backup under "
                f"{len(different)} of its names ({', '.join(map(repr, different[:5]))}); "
                "--replace overwrites them"
            )
        kept = {old for old, _, _ in both}
        absent = [old for old, _, _ in manifest.maps if old not in kept]
        added = dict(zip(absent, _new_ids(connection, len(absent)), strict=True))
        for table in manifest.tables:
            if _id_column(_TABLES[table]):
                rows = _renumbered(_rows(backup, table), added)
                _load(connection, _identifier(table), manifest.tables[table], rows)
        convert_rows(connection, manifest.revision)
        # The fields that fit no replaced map go now, or at the commit the restored ones would too.
        connection.execute("SET CONSTRAINTS ALL IMMEDIATE")
        for table in manifest.tables:
            if not _id_column(_TABLES[table]):
                _merge(connection, backup, table, replace)
    return len(added), len(kept)


def _new_ids(connection: Connection, count: int) -> list[int]:
    take = "SELECT nextval(pg_get_serial_sequence('terrain_data.maps', 'id'))"
    return [n for (n,) in connection.execute(f"{take} FROM generate_series(1, %s)", [count])]


def _merge(connection: Connection, backup: Backup, table: str, replace: bool) -> None:
    """Add users' data, in which the rows with one `map` and `name` are one whole."""

    def execute(statement: str) -> None:
        connection.execute(sql.SQL(statement).format(ours=_identifier(table)))

    execute("LOCK {ours} IN SHARE ROW EXCLUSIVE MODE; CREATE TEMP TABLE incoming (LIKE {ours})")
    columns = backup.manifest.tables[table]
    _load(connection, sql.Identifier("pg_temp", "incoming"), columns, _rows(backup, table))
    if replace:
        execute("DELETE FROM {ours} WHERE (map, name) IN (SELECT map, name FROM incoming)")
    execute(
        "INSERT INTO {ours} SELECT * FROM incoming i "
        "WHERE NOT EXISTS (SELECT FROM {ours} o WHERE (o.map, o.name) = (i.map, i.name)); "
        "DROP TABLE pg_temp.incoming"
    )


def _rows(backup: Backup, table: str) -> Iterator[bytes]:
    """Yield a table's lines. zipfile raises at their end if the checksum is wrong."""
    member: Any = backup.archive.open(f"{table}.tsv")
    with io.BufferedReader(member, 1 << 20) as lines:
        yield from lines


def _renumbered(rows: Iterable[bytes], added: dict[int, int]) -> Iterator[bytes]:
    for row in rows:
        old, _, rest = row.partition(b"\t")
        if int(old) in added:
            yield b"%d\t%b" % (added[int(old)], rest)


def _load(
    connection: Connection, table: sql.Identifier, columns: Sequence[str], rows: Iterable[bytes]
) -> None:
    try:
        with connection.cursor().copy(_copy(table, columns, "FROM STDIN")) as copy:
            for row in rows:
                copy.write(row)
    except (DataError, IntegrityError) as error:
        raise ValueError(error.diag.message_primary) from error


def _id_column(table: Table) -> str | None:
    """Return the column with the map's id. Users' data has none: it goes by the map's name."""
    return "id" if table is maps else "map_id" if "map_id" in table.columns else None


def _columns(table: Table) -> list[str]:
    return sorted(table.columns.keys(), key=lambda name: name != _id_column(table))


def _identifier(table: str) -> sql.Identifier:
    return sql.Identifier(str(metadata.schema), table)


def _copy(table: sql.Identifier, columns: Sequence[str], direction: str) -> sql.Composed:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL("COPY {} ({}) " + direction).format(table, names)
