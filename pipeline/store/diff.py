"""Compare a stored map with another, or with what it was."""

from typing import Any

from psycopg.rows import dict_row

from pipeline.store.files import query
from pipeline.store.server import Connection

type Change = dict[str, Any]


def facts(connection: Connection, name: str) -> str:
    """Return all that a diff compares of a map, to give to `changes_since`."""
    [(text,)] = connection.execute("SELECT terrain_data.facts(%s)::text", [name]).fetchall()
    return str(text)


def changes_since(connection: Connection, before: str, name: str) -> list[Change]:
    """Return the rows of `terrain.diff`, from the facts `before` to the map that has the name."""
    cursor = connection.cursor(row_factory=dict_row)
    return cursor.execute(query("show_diff"), {"before": before, "name": name}).fetchall()
