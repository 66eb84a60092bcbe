"""Extras are the tables, views, functions and types that users make beside ours.

A backup lists them in its manifest, with their SQL from pg_dump. Their rows are copied as ours are.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import psycopg
from psycopg import errors
from psycopg.types.json import Json

from pipeline.errors import TerrainError
from pipeline.store import pg_dump, schema
from pipeline.store.connection import Connection
from pipeline.store.files import query
from pipeline.store.pg_dump import Definition
from pipeline.store.tables import metadata

#: What is made once the rows are in, as pg_dump has it.
_AFTER_ROWS = re.compile(r".*CONSTRAINT|INDEX.*|TRIGGER|RULE|POLICY|ROW SECURITY|STATISTICS")
#: How the server says that a thing is there already. The last three are for a primary key, an
#: identity and a partition.
_EXISTS = (
    *(errors.DuplicateTable, errors.DuplicateObject, errors.DuplicateFunction),
    *(errors.InvalidTableDefinition, errors.ObjectNotInPrerequisiteState, errors.WrongObjectType),
)


class Extras(NamedTuple):
    """Names are quoted, and have their schema."""

    definitions: Sequence[Sequence[str]] = ()
    #: Each table's name and columns.
    tables: Sequence[tuple[str, list[str]]] = ()
    #: Each used sequence's name and last value.
    sequences: Sequence[tuple[str, int]] = ()
    #: The materialized views that held rows, each after those that it reads.
    filled: Sequence[str] = ()
    #: The schema in which the definitions look for PostGIS.
    postgis: str = "public"
    #: The rows that were added to PostGIS's `spatial_ref_sys`.
    systems: Sequence[dict[str, Any]] = ()


class _Found(NamedTuple):
    """A row of sql/queries/select_extras.sql."""

    catalogue: int
    id: int
    schema: str
    name: str
    kind: str
    is_owned: bool
    columns: list[str]
    last_value: int | None
    is_filled: bool

    @property
    def is_ours(self) -> bool:
        """An earlier release may have left functions of other names in `terrain_data`."""
        is_internal = self.schema == metadata.schema and self.kind in ("function", "identity")
        return is_internal or self.name.replace('"', "") in schema.our_names()


def describe(connection: Connection, url: str) -> Extras:
    """Return the extras that belong to the connection's role."""
    everything = _find(connection)
    owned = {(f.catalogue, f.id): f for f in everything if f.is_owned and not f.is_ours}
    if not owned:
        return Extras(systems=_added_systems(connection))
    others = {(f.catalogue, f.id): f for f in everything if (f.catalogue, f.id) not in owned}
    schemas = {f.schema for f in owned.values()}
    options = [f"--schema={name}" for name in schemas]
    for found in others.values():  # with their keys, indices and triggers
        if found.schema in schemas and found.kind in ("table", "relation", "identity"):
            options.append(f"--exclude-table={found.name}")
    try:
        dumped = pg_dump.definitions(connection, url, options)
    except TerrainError as error:
        raise TerrainError(
            f"cannot back up {next(iter(owned.values())).name} and your other objects: {error}; "
            "--maps-only leaves them out"
        ) from error
    return Extras(
        [definition for key, definition in dumped if key not in others],
        [(f.name, f.columns) for f in owned.values() if f.kind == "table" and f.columns],
        [(f.name, f.last_value) for f in owned.values() if f.last_value is not None],
        [owned[key].name for key, _ in dumped if key in owned and owned[key].is_filled],
        schema.postgis(connection),
        _added_systems(connection),
    )


def _added_systems(connection: Connection) -> list[dict[str, Any]]:
    """PostGIS keeps a WHERE clause that tells users' coordinate systems from its own."""
    table = f"{schema.postgis(connection)}.spatial_ref_sys"
    [(added,)] = connection.execute(
        "SELECT extcondition[array_position(extconfig, %s::regclass::oid)] "
        "FROM pg_extension WHERE extname = 'postgis'",
        [table],
    ).fetchall()
    listed = connection.execute(f"SELECT to_json(s) FROM {table} s {added or 'LIMIT 0'}")
    return [row for (row,) in listed]


def _add_systems(connection: Connection, systems: Sequence[dict[str, Any]], replace: bool) -> None:
    """It is an error if an SRID means something else here, since shapes would move."""
    table, present = f"{schema.postgis(connection)}.spatial_ref_sys", _added_systems(connection)
    for row in (row for row in systems if row not in present):
        if replace:
            connection.execute(f"DELETE FROM {table} WHERE srid = %s", [row["srid"]])
        elif any(row["srid"] == other["srid"] for other in present):
            raise TerrainError(f"SRID {row['srid']} differs here, and --replace overwrites it")
        connection.execute(
            f"INSERT INTO {table} SELECT * FROM json_populate_record(NULL::{table}, %s) "
            "ON CONFLICT DO NOTHING",
            [Json(row)],
        )


def left_out(connection: Connection) -> list[str]:
    """Return other roles' tables, and columns that were added to ours: no backup holds them."""
    names = []
    for found in _find(connection):
        if (ours := metadata.tables.get(found.name)) is not None:
            added = [name for name in found.columns if name.strip('"') not in ours.columns]
            names += [f"{found.name}.{name}" for name in added]
        elif found.kind == "table" and not found.is_owned and not found.is_ours:
            names.append(found.name)
    return names


def _find(connection: Connection) -> list[_Found]:
    return [_Found(*row) for row in connection.execute(query("select_extras"))]


def restore(
    connection: Connection, extras: Extras, load: Callable[[int, str], None], replace: bool
) -> None:
    """Make the extras that are missing, and give those that are there the rows that they lack.

    `load` copies the rows of the table with that index into the table of that name.
    """
    connection.execute(
        "SET LOCAL check_function_bodies = off; SET LOCAL standard_conforming_strings = on"
    )
    _add_systems(connection, extras.systems, replace)
    listed = [Definition(*definition) for definition in extras.definitions]
    if schema.postgis(connection) != extras.postgis:
        listed = _with_postgis_here(connection, listed, extras.postgis)
    present = {found.name for found in _find(connection)}
    kept: set[tuple[str, str]] = set()
    for definition in listed:
        if not _AFTER_ROWS.fullmatch(definition.kind) and not _make(
            connection, definition, replace
        ):
            kept.add((definition.schema, f"{definition.name} _RETURN"))
    merges = []
    for index, (table, columns) in enumerate(extras.tables):
        if table in present:
            draft, names = f"pg_temp.extra_{index}", ", ".join(columns)
            empty = f"SELECT {names} FROM {table} LIMIT 0"
            connection.execute(f"CREATE TEMP TABLE {draft} ON COMMIT DROP AS {empty}")
            load(index, draft)
            merges.append(f"m{index} AS ({_merge(connection, draft, table, columns, replace)})")
        else:
            load(index, table)
    if merges:  # in one statement, at the end of which their foreign keys are checked
        connection.execute(f"WITH {', '.join(merges)} SELECT", prepare=False)
    connection.execute("SET CONSTRAINTS ALL IMMEDIATE")  # or their tables could not be altered
    for definition in listed:
        # A view that groups by a key is defined late, by a rule, which would replace a kept one.
        if _AFTER_ROWS.fullmatch(definition.kind) and definition[1:3] not in kept:
            _make(connection, definition, replace)
    for name in extras.filled:
        if name not in present:
            # Its query may fail on newer rows. It then stays empty, and says so when it is read.
            with (
                suppress(
                    errors.NoDataFound, errors.ObjectNotInPrerequisiteState, psycopg.DataError
                ),
                connection.transaction(),
            ):
                connection.execute(f"REFRESH MATERIALIZED VIEW {name}")
    for name, value in extras.sequences:  # last and only onwards, since no rollback undoes it
        connection.execute(
            "SELECT setval(seqrelid, %(value)s) FROM pg_sequence "
            "WHERE seqrelid = %(name)s::regclass AND coalesce("
            "(%(value)s::numeric - pg_sequence_last_value(seqrelid)) * seqincrement > 0, true)",
            {"name": name, "value": value},
        )


def _make(connection: Connection, definition: Definition, replace: bool) -> bool:
    """Run a definition, and return whether it was needed."""
    kind, _, name, text = definition
    if kind == "SCHEMA":  # making one takes a right even if it is there
        has_schema = "SELECT FROM pg_namespace WHERE nspname = %s"
        if connection.execute(has_schema, [name]).rowcount:
            return False
    if replace and kind in ("VIEW", "FUNCTION", "PROCEDURE"):
        text = text.replace("CREATE", "CREATE OR REPLACE", 1)
    try:
        with connection.transaction():
            connection.execute(text.encode(), prepare=False)
    except _EXISTS:
        return False
    except psycopg.Error as error:
        if kind == "EXTENSION":  # if an extra needs it, that will say so
            return False
        if isinstance(error, errors.ForeignKeyViolation) and " NOT VALID;" not in text:
            # The key went with a dropped table, and newer rows refer to what is lost.
            lenient = text.replace(";\n", " NOT VALID;\n", 1)
            return _make(connection, definition._replace(sql=lenient), replace)
        raise TerrainError(f"{kind.lower()} {name}: {error.diag.message_primary}") from error
    return True


def _merge(
    connection: Connection, draft: str, table: str, columns: list[str], replace: bool
) -> str:
    """Return the INSERT of the rows that a table lacks. With `replace`, the draft wins a key."""
    names = ", ".join(columns)
    # As text, rows of any types compare. Equal rows are numbered, so that each copy counts.
    theirs, mine = (
        "SELECT *, row_number() OVER (PARTITION BY terrain_row) terrain_copy "
        f"FROM (SELECT {names}, ROW({names})::text terrain_row FROM ONLY {name}) texts"
        for name in (draft, table)
    )
    listed = connection.execute(
        "SELECT quote_ident(attname), attnum = ANY(conkey) FROM pg_attribute "
        "JOIN pg_constraint ON conrelid = attrelid AND contype = 'p' "
        "WHERE attrelid = %s::regclass AND (attidentity <> 'a' OR attnum = ANY(conkey))",
        [table],
    )
    is_key: dict[str, bool] = dict(listed.fetchall())
    key = ", ".join(name for name in is_key if is_key[name])
    changes = ", ".join(f"{n} = excluded.{n}" for n in columns if is_key.get(n) is False)
    conflict = f"({key}) DO UPDATE SET {changes}" if replace and changes else "DO NOTHING"
    return (
        f"INSERT INTO {table} ({names}) OVERRIDING SYSTEM VALUE SELECT {names} FROM ({theirs}) a "
        f"WHERE NOT EXISTS (SELECT FROM ({mine}) b "
        "WHERE (a.terrain_row, a.terrain_copy) = (b.terrain_row, b.terrain_copy)) "
        f"ON CONFLICT {conflict}"
    )


def _with_postgis_here(
    connection: Connection, listed: list[Definition], there: str
) -> list[Definition]:
    """Point names such as `public.geometry` to the schema that has PostGIS in this database."""
    here = schema.postgis(connection)
    members = connection.execute(
        "SELECT proname FROM pg_proc WHERE pronamespace = %(here)s::regnamespace "
        "UNION SELECT typname FROM pg_type WHERE typnamespace = %(here)s::regnamespace "
        "UNION SELECT opcname FROM pg_opclass WHERE opcnamespace = %(here)s::regnamespace",
        {"here": here},
    )
    names = {name for (name,) in members} | {""}  # an operator has no word after the dot
    pattern = re.compile(rf'(?<![\w"]){re.escape(there)}\.(?!")(\w*)')

    def moved(found: re.Match[str]) -> str:
        return f"{here}.{found[1]}" if found[1] in names else found[0]

    return [entry._replace(sql=pattern.sub(moved, entry.sql)) for entry in listed]
