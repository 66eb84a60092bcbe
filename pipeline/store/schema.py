"""Bring a database's tables, views and functions up to this release, or refuse a newer one."""

import hashlib
import re
import threading
from functools import cache

import psycopg
from psycopg import sql

from pipeline.errors import TerrainError
from pipeline.store.files import folder, schema_script
from pipeline.store.server import Connection, Server, reported
from pipeline.version import VERSION

#: The newest migration. Knowing it here spares each command the import of Alembic.
REVISION = "0002"
EXTENSIONS = ("postgis", "postgis_raster", "btree_gist")

_STATE = """
    SELECT obj_description(to_regnamespace('terrain'), 'pg_namespace'), EXISTS (
        SELECT FROM pg_class
        WHERE relname = 'alembic_version' AND relnamespace = to_regnamespace('terrain_data')
            AND has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(oid, 'SELECT')
    )
"""

_STAMP = r"terrain-pipeline (\S+) (\S+) \S+"

_PRESENT = """
    SELECT nspname, name FROM pg_namespace n JOIN (
        SELECT relnamespace, relname FROM pg_class
        UNION ALL SELECT pronamespace, proname FROM pg_proc
        UNION ALL SELECT relnamespace, tgname FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid
    ) objects (namespace, name) ON n.oid = namespace
    WHERE nspname IN ('terrain', 'terrain_data')
"""

_POSTGIS = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'postgis'"

#: How the server refuses to replace a view or function by one of another kind or form.
_CLASHES = (
    psycopg.errors.InvalidFunctionDefinition,
    psycopg.errors.InvalidTableDefinition,
    psycopg.errors.WrongObjectType,
)

_alembic_lock = threading.Lock()  # Alembic keeps its context in a global


def ensure_current(server: Server) -> None:
    with server.session() as connection:
        if _is_current(connection):
            return
    upgrade(server)


def upgrade(server: Server, repair: bool = False) -> None:
    """Run `migrations/env.py`. To `repair` is to distrust the stamp, and make what is missing."""
    from alembic import command, config
    from sqlalchemy.exc import DBAPIError

    settings = config.Config(attributes={"server": server, "repair": repair})
    settings.set_main_option("script_location", str(folder("migrations")).replace("%", "%%"))
    with _alembic_lock, reported():
        try:
            command.upgrade(settings, "head")
        except (DBAPIError, psycopg.Error) as error:
            cause = getattr(error, "orig", None) or error
            if isinstance(cause, psycopg.errors.InsufficientPrivilege):
                raise TerrainError(
                    f"this role cannot set the database up for release {VERSION} "
                    f"({cause.diag.message_primary}): have its owner run `terrain db upgrade`"
                ) from None
            raise cause from None


def dropped(connection: Connection) -> list[str]:
    """Return the names of our tables, indices, views, functions and triggers that were dropped."""
    if not _is_current(connection):
        return []  # an older release's database lacks them for another reason
    present = {".".join(row) for row in connection.execute(_PRESENT)}
    return sorted(our_names() - present)


@cache
def our_names() -> frozenset[str]:
    """Return the name of all that this release makes, each with its schema."""
    from pipeline.store.tables import metadata

    script = _script().decode()
    named = re.findall(r"^CREATE OR REPLACE (?:FUNCTION|VIEW) ([\w.]+)", script, re.MULTILINE)
    triggers = re.findall(r"^CREATE [A-Z ]*TRIGGER (\w+)", script, re.MULTILINE)
    indices = [index.name for table in metadata.tables.values() for index in table.indexes]
    others = (f"{metadata.schema}.{name}" for name in (*triggers, *indices, "alembic_version"))
    return frozenset([*named, *metadata.tables, *others])


def stamped_revision(connection: Connection) -> str | None:
    """Return the revision that the tables were last known to have, if any of them is left."""
    [(stamp, _)] = connection.execute(_STATE).fetchall()
    left = "SELECT FROM pg_tables WHERE schemaname = 'terrain_data' AND tablename = ANY(%s)"
    found = re.fullmatch(_STAMP, stamp or "")
    return found[2] if found and connection.execute(left, [["maps", "grids"]]).rowcount else None


def prepare(connection: Connection, repair: bool = False) -> None:
    """Lock out other upgrades until the transaction ends, and make what migrations stand on."""
    connection.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
    connection.execute("SELECT pg_advisory_xact_lock(hashtext('terrain.schema'), 0)")
    if _is_current(connection) and not repair:
        return
    if connection.info.server_version < 150000:
        raise TerrainError("the database server is too old: it needs PostgreSQL 15 or later")
    listed = "SELECT name, installed_version FROM pg_available_extensions WHERE name = ANY(%s)"
    installed: dict[str, str] = dict(connection.execute(listed, [list(EXTENSIONS)]).fetchall())
    for name in EXTENSIONS:
        if name not in installed:
            raise TerrainError(
                f"the database server lacks the extension {name}: install PostGIS 3.3 or later"
            )
        try:
            if not installed[name]:
                connection.execute(f"CREATE EXTENSION {name} SCHEMA {postgis(connection)}")
        except psycopg.errors.InsufficientPrivilege as error:
            raise TerrainError(
                f"the database lacks PostGIS: have a superuser run CREATE EXTENSION "
                f"for {', '.join(EXTENSIONS)}"
            ) from error
    if installed["postgis"] and _numbers(installed["postgis"]) < (3, 3):
        raise TerrainError(
            f"the database has PostGIS {installed['postgis']}; it needs 3.3 or later"
        )
    for name in ("terrain_data", "terrain"):
        # IF NOT EXISTS would need the right to make schemas even where they are there.
        if connection.execute("SELECT to_regnamespace(%s)", [name]).fetchall() == [(None,)]:
            connection.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(name)))
    connection.execute(f"SET LOCAL search_path = {postgis(connection)}, pg_temp")


def apply_sql(connection: Connection, repair: bool = False) -> None:
    """Replace the views and functions in place, so that users' own views on them stay.

    Views and SQL-standard bodies bind their names now. PL/pgSQL looks them up as it runs, so each
    such function keeps the search path that `prepare` set.
    """
    if _is_current(connection) and not repair:
        return
    try:
        with connection.transaction():
            connection.execute(_script())
    except _CLASHES:
        _name_clash(connection)
        raise
    listed = connection.execute(
        "SELECT p.oid::regprocedure::text FROM pg_proc p JOIN pg_language l ON l.oid = prolang "
        "WHERE lanname = 'plpgsql' AND pronamespace::regnamespace || '.' || proname = ANY(%s) "
        "AND pg_has_role(proowner, 'USAGE')",
        [list(our_names())],
    )
    connection.execute(
        "".join(f"ALTER FUNCTION {name} SET search_path FROM CURRENT;" for (name,) in listed)
    )
    connection.execute(sql.SQL("COMMENT ON SCHEMA terrain IS {}").format(_stamp()))


def _name_clash(connection: Connection) -> None:
    """Run the script in parts, since the server does not say which one a user's object blocks."""
    for part in re.split(rb"(?m)^(?=CREATE OR REPLACE (?:FUNCTION|VIEW) )", _script()):
        try:
            connection.execute(part)
        except _CLASHES as error:
            name = re.split(rb"[\s(]", part)[4].decode()
            raise TerrainError(
                f"release {VERSION} needs the name {name}, which something of yours has "
                f"({error.diag.message_primary}): rename that, with psql at `terrain db url`"
            ) from None


def postgis(connection: Connection) -> str:
    """Return the quoted name of the schema that PostGIS is in, or is to go in."""
    usual = "nullif(nullif(quote_ident(current_schema()), 'terrain'), 'terrain_data'), 'public'"
    [(name,)] = connection.execute(f"SELECT coalesce(({_POSTGIS}), {usual})").fetchall()
    return str(name)


def refuse_newer(what: str, version: str, revision: str) -> None:
    if _numbers(version) > _numbers(VERSION) or revision > REVISION:
        raise TerrainError(
            f"{what} is newer (release {version}, format {revision}) than this program "
            f"(release {VERSION}, format {REVISION}): upgrade terrain-pipeline"
        )


def _is_current(connection: Connection) -> bool:
    """Whether the schema's comment is this release's stamp. A newer release's is an error."""
    [(stamp, has_revision)] = connection.execute(_STATE).fetchall()
    version, revision = "unknown", REVISION
    if found := re.fullmatch(_STAMP, stamp or ""):
        version, revision = found.groups()
        refuse_newer("the database", version, revision)
    if has_revision:  # Alembic's own record, which a migration run by other means changes too
        read = "SELECT coalesce(max(version_num), '') FROM terrain_data.alembic_version"
        [(revision,)] = connection.execute(read).fetchall()
        refuse_newer("the database", version, revision)
    return bool(stamp == _stamp()) and revision == REVISION


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".") if part.isdigit())


@cache
def _script() -> bytes:
    return schema_script().encode()


def _stamp() -> str:
    return f"terrain-pipeline {VERSION} {REVISION} {hashlib.sha256(_script()).hexdigest()[:16]}"
