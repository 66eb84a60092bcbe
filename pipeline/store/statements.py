"""Run a user's own SQL."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from psycopg import Cursor, ProgrammingError, errors
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.pq import TransactionStatus

from pipeline.errors import TerrainError
from pipeline.store.server import Connection


class _GeometryLoader(Loader):
    def load(self, data: Buffer) -> Any:
        import shapely

        try:
            return shapely.from_wkb(bytes(data).decode())
        except (shapely.errors.GEOSException, NotImplementedError) as error:
            raise TerrainError(
                f"shapely cannot hold a geometry in the result ({str(error).strip()}); "
                "select ST_AsText of it"
            ) from error


def run(
    connection: Connection, statement: str, parameters: Any = None
) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Return the column names, made unique, and the rows of the last statement that has any."""
    if not isinstance(statement, str):
        raise TerrainError(f"the SQL must be text, not {type(statement).__name__}")
    if "\0" in statement:  # libpq would send only what comes before it, such as half a DELETE
        raise TerrainError("the SQL must hold no NUL character")
    if isinstance(parameters, str | bytes) or not isinstance(parameters, Sequence | Mapping | None):
        raise TerrainError(
            f"the parameters must be in a list, tuple or dict, not {type(parameters).__name__}"
        )
    cursor = connection.cursor()
    if connection.geometry:
        cursor.adapters.register_loader(connection.geometry, _GeometryLoader)
    try:
        _execute(connection, cursor, statement.encode(errors="replace"), parameters)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise TerrainError(f"the parameters do not suit the SQL: {error}") from error
    except ProgrammingError as error:
        if connection.info.transaction_status != TransactionStatus.ACTIVE:
            raise
        connection.close()  # It is in the middle of the COPY. The next use opens another.
        raise TerrainError(
            "COPY cannot use STDIN or STDOUT here; use psql, or a SELECT with --format csv"
        ) from error
    finally:
        # Whatever came next on this connection would be inside it, and never be committed.
        is_left_open = connection.info.transaction_status != TransactionStatus.IDLE
        if is_left_open and not connection.closed:
            connection.rollback()
    if is_left_open:
        raise TerrainError("the SQL began a transaction and did not end it, so it was rolled back")
    columns: list[str] = []
    rows: list[tuple[Any, ...]] = []
    while True:
        if cursor.description is not None:
            columns, rows = [], cursor.fetchall()
            for column in cursor.description:
                name, number = column.name, 1
                while name in columns:
                    number += 1
                    name = f"{column.name}_{number}"
                columns.append(name)
        if not cursor.nextset():
            return columns, rows


def _execute(connection: Connection, cursor: Cursor[Any], text: bytes, parameters: Any) -> None:
    """Send the text, in one transaction with the connection's preamble if it has one."""
    if connection.preamble and parameters:
        with connection.transaction():
            cursor.execute(text, parameters)
        return
    if connection.preamble:
        with suppress(errors.ActiveSqlTransaction):  # VACUUM and its like must go alone
            cursor.execute(connection.preamble + text, parameters)
            return
    cursor.execute(text, parameters, prepare=False)
