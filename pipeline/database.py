"""The database of maps, as Python programs see it."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from pipeline.arguments import typed
from pipeline.errors import TerrainError
from pipeline.store import catalogue, diff, statements
from pipeline.store.catalogue import check_name
from pipeline.store.files import query
from pipeline.store.schema import ensure_current
from pipeline.store.server import Connection, Server

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from sqlalchemy import Engine

    from pipeline.map.map import Map
    from pipeline.model.record import Record
    from pipeline.model.terrain import Terrain


@typed
def connect(url: str | None = None) -> Database:
    """Connect to `url`, else to TERRAIN_DATABASE_URL, else to the embedded server.

    The tables, views and functions are made or upgraded if they need it.
    """
    server = Server(url)
    try:
        ensure_current(server)
    except BaseException:
        server.close()
        raise
    return Database(server)


class Database:
    """Stored maps. Threads may share it; they take turns on its one connection."""

    def __init__(self, server: Server) -> None:
        self.server = server

    @property
    def engine(self) -> Engine:
        """A SQLAlchemy engine on the same database."""
        return self.server.engine

    @typed
    def analyze(
        self,
        terrain: Terrain,
        name: str | None = None,
        replace: bool = False,
        *,
        on_stage: Callable[[str], None] = lambda stage: None,
    ) -> Map:
        """Analyse a map and store it in one transaction, under `name` or that of its file.

        If that very input is stored under the name already, it is just loaded, or mended if it is
        damaged. Other input under a used name is refused unless `replace` is set. `on_stage` hears
        of each stage as it ends, in the thread that ran it.
        """
        from pipeline.map.map import Map

        if terrain.frame.crs:
            from pipeline.formats.geo import check_crs

            check_crs(terrain.frame.crs)
        name = check_name(terrain.name or terrain.fingerprint if name is None else name)
        with self.server.session() as connection:
            with connection.transaction():
                stored = catalogue.lock_name(connection, name)
                if stored and replace:
                    catalogue.refuse_to_drop_fields(connection, name, terrain.frame)
                elif stored and (record := _stored_record(connection, name, terrain, stored)):
                    return Map(record)
                record = _analyze_and_write(connection, name, terrain, on_stage)
            on_stage("commit")
        return Map(record)

    @typed
    def map(self, name: str) -> Map:
        """Load a stored map. It stays usable after the connection closes."""
        from pipeline.map.map import Map
        from pipeline.store.reader import reading

        with self.server.session() as connection, reading(connection, check_name(name)) as stored:
            return Map(stored.record())

    @typed
    def terrain(self, name: str) -> Terrain:
        """Load a stored map's input: its grids, objects and settings."""
        from pipeline.store.reader import reading

        with self.server.session() as connection, reading(connection, check_name(name)) as stored:
            return stored.terrain()

    def maps(self) -> list[str]:
        """Return the names of the stored maps, sorted."""
        with self.server.session() as connection:
            return catalogue.list_maps(connection)

    @typed
    def require(self, name: str) -> str:
        """Return the name as it is stored; it is an error if no map, or a damaged one, has it."""
        name = check_name(name)
        with self.server.session() as connection:
            catalogue.require(connection, name)
        return name

    @typed
    def delete(self, name: str) -> None:
        name = check_name(name)
        with self.server.session() as connection, connection.transaction():
            if not catalogue.lock_name(connection, name):
                raise catalogue.no_such_map(name)
            catalogue.delete_map(connection, name)

    @typed
    def store_field(self, name: str, field: str, grid: ArrayLike) -> None:
        """Store a grid of the map's size as a raster, in place of any field of that name."""
        from pipeline.store.fields import store_field

        with self.server.session() as connection:
            store_field(connection, check_name(name), field, grid)

    @typed
    def delete_field(self, name: str, field: str) -> None:
        name = check_name(name)
        with self.server.session() as connection, connection.transaction():
            if not catalogue.lock_name(connection, name):
                raise catalogue.no_such_map(name)
            catalogue.delete_field(connection, name, check_name(field))

    @typed
    def balance(self, name: str) -> list[dict[str, Any]]:
        """Return each measure of each start, as in the view `terrain.balance`."""
        return self.sql(query("show_balance").decode(), {"name": self.require(name)})

    @typed
    def diff(self, before: str, after: str) -> list[dict[str, Any]]:
        """Return what changed from one stored map to another, as `terrain.diff` does in SQL."""
        before, after = self.require(before), self.require(after)
        with self.server.session() as connection:
            return diff.changes_since(connection, diff.facts(connection, before), after)

    def sql(self, statement: str, parameters: Any = None) -> list[dict[str, Any]]:
        """Run and commit SQL, and return the last statement's rows. Geometry comes as shapely's."""
        columns, rows = self.table(statement, parameters)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def table(self, statement: str, parameters: Any = None) -> tuple[list[str], list[Any]]:
        """Like `sql`, but return the column names, and the rows as tuples."""
        with self.server.session() as connection:
            return statements.run(connection, statement, parameters)

    def close(self) -> None:
        self.server.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _stored_record(
    connection: Connection, name: str, terrain: Terrain, digest: str
) -> Record | None:
    """Return the record that is stored for this very input; None if damaged, or of another file."""
    from pipeline.store.reader import Reader

    reader = Reader(connection, name)
    if digest != terrain.digest:  # an older release may have worked it out otherwise
        with suppress(catalogue.Damaged):
            digest = reader.terrain().digest
    if digest != terrain.digest:
        raise TerrainError(
            f"a different map, or the same with other settings, is stored as {name!r}: "
            "choose another name, or use --replace (in Python, replace=True)"
        )
    if terrain.map_hash not in (None, reader.map_hash):
        return None
    with suppress(catalogue.Damaged):
        return reader.record()
    return None


def _analyze_and_write(
    connection: Connection, name: str, terrain: Terrain, on_stage: Callable[[str], None]
) -> Record:
    from pipeline.analyze import analyze
    from pipeline.model.record import Record
    from pipeline.schedule import Schedule, resolved
    from pipeline.store.writer import Writer

    run = Schedule(on_stage)
    with connection.pipeline():
        writer = Writer(connection, name, terrain)
        run.in_database(writer.put_map, terrain)
        pending = analyze(name, terrain, writer.split, run)
        writer.put_record(pending, run)
        run.finish()
    return Record(**{part: resolved(value) for part, value in vars(pending).items()})
