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
from pipeline.store import extras, schema
from pipeline.store.conversion import convert_rows
from pipeline.store.extras import Extras
from pipeline.store.server import Connection, Server, reported
from pipeline.store.tables import maps, metadata
from pipeline.version import VERSION

FORMAT = "terrain-pipeline backup"
MANIFEST = "manifest.json"

#: By name, with `maps` first.
_TABLES = {table.name: table for table in (maps, *metadata.tables.values())}

#: Whatever the server's settings: exact numbers, standard times, and no hurry.
_SETTINGS = """
    SET LOCAL extra_float_digits = 3; SET LOCAL datestyle = ISO; SET LOCAL intervalstyle = postgres;
    SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0
"""


class Manifest(NamedTuple):
    format: str
    version: str
    revision: str
    #: Each table's columns, in the order of its file.
    tables: dict[str, list[str]]
    #: Each map's id, name and digest.
    maps: list[tuple[int, str, str]]
    #: The fields of `Extras`, if there are any.
    extras: dict[str, Any] | None = None


class Backup(NamedTuple):
    archive: zipfile.ZipFile
    manifest: Manifest


def write(
    server: Server, path: PathLike, maps_only: bool = False, replace: bool = False
) -> Manifest:
    """Write the maps and extras as they were at one moment, while others go on writing."""
    with (
        server.session() as connection,
        replacing(path, replace) as draft,
        draft.open("wb") as file,
        connection.transaction(),
    ):
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        connection.execute(f"{_SETTINGS}; SET LOCAL row_security = off")  # every row or an error
        theirs = Extras() if maps_only else extras.describe(connection, server.url())
        listed = connection.execute("SELECT id, name, digest FROM terrain_data.maps ORDER BY id")
        tables = {name: _columns(table) for name, table in _TABLES.items()}
        described = theirs._asdict() if theirs.definitions or theirs.systems else None
        manifest = Manifest(FORMAT, VERSION, schema.REVISION, tables, listed.fetchall(), described)
        sources = {name: _target(_identifier(name), columns) for name, columns in tables.items()}
        for index, (name, columns) in enumerate(theirs.tables):
            sources[f"extras/{index}"] = sql.SQL(f"{name} ({', '.join(columns)})")
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            archive.writestr(MANIFEST, json.dumps(manifest._asdict()))
            for name, source in sources.items():
                with (
                    archive.open(f"{name}.tsv", "w", force_zip64=True) as member,
                    connection.cursor().copy(_copy(source, "TO STDOUT")) as rows,
                ):
                    for row in rows:
                        member.write(row)
        file.flush()
        os.fsync(file.fileno())
    return manifest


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


def restore(
    connection: Connection, backup: Backup, replace: bool = False, maps_only: bool = False
) -> tuple[int, int]:
    """Restore in one transaction. Return how many maps were restored, and how many kept.

    A map that is there already is kept unless it is damaged, and gains the users' data that it
    lacks. A different map under a backed-up name is an error, unless `replace` is set: then the
    backup's maps all win.
    """
    manifest = backup.manifest
    with connection.transaction():
        connection.execute(_SETTINGS)
        # Writers wait and readers do not. A lock for each name would overflow the lock table.
        connection.execute("LOCK terrain_data.maps IN SHARE ROW EXCLUSIVE MODE")
        listed = connection.execute("SELECT name, id, digest FROM terrain_data.maps")
        present = {name: (number, digest) for name, number, digest in listed}
        both = [(old, name, digest) for old, name, digest in manifest.maps if name in present]
        different = [name for _, name, digest in both if digest != present[name][1]]
        if different and not replace:
            raise TerrainError(
                f"nothing was restored: the database has other maps than the backup under "
                f"{len(different)} of its names ({', '.join(map(repr, different[:5]))}); "
                "--replace overwrites them"
            )
        shared = {old: present[name][0] for old, name, _ in both}
        absent = [old for old, _, _ in manifest.maps if old not in shared]
        ids = dict(zip(absent, _new_ids(connection, len(absent)), strict=True))
        listed = connection.execute(
            "SELECT id FROM terrain_data.maps "
            "WHERE id = ANY(%s) AND (%s OR row_counts <> terrain_data.count_rows(id))",
            [list(shared.values()), replace],
        )
        overwritten = {number for (number,) in listed}
        ids |= {old: number for old, number in shared.items() if number in overwritten}
        _put_maps(connection, backup, ids)
        for table, columns in manifest.tables.items():
            if _id_column(_TABLES[table]) == "map_id":
                rows = _renumbered(_rows(backup, table), ids)
                _load(connection, _target(_identifier(table), columns), rows)
        convert_rows(connection, manifest.revision)
        for table in manifest.tables:
            if not _id_column(_TABLES[table]):
                _merge(connection, backup, table, replace)
        if manifest.extras and not maps_only:
            _put_extras(connection, backup, Extras(**manifest.extras), replace)
    return len(ids), len(manifest.maps) - len(ids)


def _put_maps(connection: Connection, backup: Backup, ids: dict[int, int]) -> None:
    """Add or update the maps' own rows, to which users' rows may refer, and clear the rest."""
    connection.execute(
        "CREATE TEMP TABLE incoming_maps (LIKE terrain_data.maps INCLUDING DEFAULTS) ON COMMIT DROP"
    )
    target = _target(sql.Identifier("pg_temp", "incoming_maps"), backup.manifest.tables["maps"])
    _load(connection, target, _renumbered(_rows(backup, "maps"), ids))
    _refuse_to_drop_fields(connection, backup)
    names = [f'"{name}"' for name in _columns(maps)]
    changes = ", ".join(f"{name} = excluded.{name}" for name in names[1:])
    connection.execute(
        "SELECT terrain_data.clear_map(id) FROM incoming_maps JOIN terrain_data.maps USING (id); "
        f"INSERT INTO terrain_data.maps ({', '.join(names)}) OVERRIDING SYSTEM VALUE "
        f"SELECT {', '.join(names)} FROM incoming_maps ON CONFLICT (id) DO UPDATE SET {changes}"
    )


def _refuse_to_drop_fields(connection: Connection, backup: Backup) -> None:
    """A stored field must fit the restored map, unless the backup has one to take its place."""
    misfits = set(
        connection.execute(
            "SELECT f.map, f.name FROM incoming_maps i JOIN terrain_data.maps m USING (id) "
            "JOIN terrain_data.fields f ON f.map = m.name WHERE "
            "(i.width, i.height, i.transform, i.srid) <> (m.width, m.height, m.transform, m.srid)"
        )
    )
    if not misfits:
        return
    with _incoming(connection, backup, "fields"):
        misfits -= set(connection.execute("SELECT DISTINCT map, name FROM incoming"))
    if misfits:
        named = ", ".join(f"{field!r} of {name!r}" for name, field in sorted(misfits)[:5])
        raise TerrainError(
            f"nothing was restored: the backup's maps have another size or place than "
            f"{len(misfits)} of the stored fields ({named}); to drop one, run "
            "`terrain delete NAME --field FIELD`"
        )


def _put_extras(connection: Connection, backup: Backup, theirs: Extras, replace: bool) -> None:
    def load(index: int, table: str) -> None:
        target = sql.SQL(f"{table} ({', '.join(theirs.tables[index][1])})")
        _load(connection, target, _rows(backup, f"extras/{index}"))

    try:
        with reported():
            extras.restore(connection, theirs, load, replace)
    except TerrainError as error:
        raise TerrainError(
            f"nothing was restored: {error}; --maps-only leaves your own tables and views out"
        ) from error


def _new_ids(connection: Connection, count: int) -> list[int]:
    take = "SELECT nextval(pg_get_serial_sequence('terrain_data.maps', 'id'))"
    return [n for (n,) in connection.execute(f"{take} FROM generate_series(1, %s)", [count])]


def _merge(connection: Connection, backup: Backup, table: str, replace: bool) -> None:
    """Add users' data, in which the rows with one `map` and `name` are one whole."""

    def execute(statement: str) -> None:
        connection.execute(sql.SQL(statement).format(ours=_identifier(table)))

    execute("LOCK {ours} IN SHARE ROW EXCLUSIVE MODE")
    with _incoming(connection, backup, table):
        if replace:
            execute("DELETE FROM {ours} WHERE (map, name) IN (SELECT map, name FROM incoming)")
        execute(
            "INSERT INTO {ours} SELECT * FROM incoming i "
            "WHERE NOT EXISTS (SELECT FROM {ours} o WHERE (o.map, o.name) = (i.map, i.name))"
        )


@contextmanager
def _incoming(connection: Connection, backup: Backup, table: str) -> Iterator[None]:
    """Hold a table's backed-up rows in the temporary table `incoming`."""
    make = sql.SQL("CREATE TEMP TABLE incoming (LIKE {} INCLUDING DEFAULTS)")
    connection.execute(make.format(_identifier(table)))
    target = _target(sql.Identifier("pg_temp", "incoming"), backup.manifest.tables[table])
    _load(connection, target, _rows(backup, table))
    yield
    connection.execute("DROP TABLE pg_temp.incoming")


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


def _load(connection: Connection, target: sql.Composable, rows: Iterable[bytes]) -> None:
    try:
        with connection.cursor().copy(_copy(target, "FROM STDIN")) as copy:
            for row in rows:
                copy.write(row)
    except (DataError, IntegrityError) as error:
        raise ValueError(error.diag.message_primary) from error


def _id_column(table: Table) -> str | None:
    """Return the column with the map's id. Users' data has none: it goes by the map's name."""
    return "id" if table is maps else "map_id" if "map_id" in table.columns else None


def _columns(table: Table) -> list[str]:
    names = [column.name for column in table.columns if column.computed is None]
    return sorted(names, key=lambda name: name != _id_column(table))


def _identifier(table: str) -> sql.Identifier:
    return sql.Identifier(str(metadata.schema), table)


def _target(table: sql.Identifier, columns: Sequence[str]) -> sql.Composable:
    return sql.SQL("{} ({})").format(table, sql.SQL(", ").join(map(sql.Identifier, columns)))


def _copy(target: sql.Composable, direction: str) -> sql.Composed:
    return sql.SQL("COPY {} " + direction).format(target)
