"""The stored maps by name."""

import unicodedata
from typing import TYPE_CHECKING, Any, NamedTuple

from pipeline.errors import TerrainError
from pipeline.store.files import query
from pipeline.store.schema import refuse_newer
from pipeline.store.server import Connection, Unusable

if TYPE_CHECKING:
    from pipeline.model.frame import Frame

MAX_NAME = 255


def check_name(name: object) -> str:
    """Return the name as it is stored: composed, since macOS hands out file names decomposed."""
    is_text = isinstance(name, str) and name.strip() and len(name) <= MAX_NAME
    if not is_text or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in str(name)):
        raise TerrainError(
            f"a map's name must be 1 to {MAX_NAME} characters of text, not {name!r:.80}"
        )
    return unicodedata.normalize("NFC", str(name))


def no_such_map(name: str) -> TerrainError:
    return TerrainError(f"no map is named {name!r}; `terrain maps` lists them")


class Damaged(TerrainError):
    """Some of a stored map's rows have been deleted or changed by hand."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"the stored map {name!r} is damaged, as some of its rows are missing: "
            "`terrain analyze` of its file mends it"
        )


def require(connection: Connection, name: str) -> None:
    """It is an error if no map has the name, or if that map is damaged."""
    entry = find_entry(connection, name)
    if entry is None:
        raise no_such_map(name)
    if not entry.is_whole:
        raise Damaged(name)


def list_maps(connection: Connection) -> list[str]:
    listed = connection.execute('SELECT name FROM terrain_data.maps ORDER BY name COLLATE "C"')
    return [name for (name,) in listed]


class Entry(NamedTuple):
    """What made a stored map, and how many regions, chokepoints and bases it has."""

    digest: str
    version: str
    settings: dict[str, Any]
    map_hash: str | None
    counts: list[int]
    is_whole: bool


def find_entry(connection: Connection, name: str) -> Entry | None:
    return next((Entry(*row) for row in connection.execute(query("select_entry"), [name])), None)


def lock_name(connection: Connection, name: str) -> str | None:
    """Wait for any other writer of the name; return the digest of the map that has it, if any.

    Until the transaction ends, no other release can upgrade the database. If a newer one has done
    so since this connection was opened, that is an error.
    """
    with connection.pipeline():
        connection.execute(query("lock_name"), {"name": name})
        found = connection.execute(query("select_stamp_and_digest"), {"name": name})
    [(version, revision, digest)] = found.fetchall()
    try:
        refuse_newer("the database", version, revision)
    except TerrainError as error:
        raise Unusable(str(error)) from None
    return digest if digest is None else str(digest)


def refuse_to_drop_fields(connection: Connection, name: str, frame: Frame) -> None:
    """It is an error if users' fields on the map would not fit a map in this frame."""
    place = {"width": frame.columns, "height": frame.rows, "transform": list(frame.transform)}
    listed = connection.execute(query("select_misfits"), place | {"name": name, "srid": frame.srid})
    if fields := [repr(field) for (field,) in listed]:
        raise TerrainError(
            f"the fields stored with {name!r} ({', '.join(fields)}) do not fit a map of another "
            "size or place: choose another name, or first drop each with "
            "`terrain delete NAME --field FIELD` (in Python, db.delete_field)"
        )


def delete_field(connection: Connection, name: str, field: str) -> None:
    statement = "DELETE FROM terrain_data.fields WHERE map = %s AND name = %s"
    if not connection.execute(statement, [name, field]).rowcount:
        raise TerrainError(f"the map {name!r} has no field {field!r}")


def delete_map(connection: Connection, name: str) -> None:
    connection.execute("DELETE FROM terrain_data.maps WHERE name = %s", [name])
