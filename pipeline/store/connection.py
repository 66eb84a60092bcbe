"""A connection that finds PostGIS under any search path, also through a pooler."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg import sql

_PROBE = "SELECT to_regtype('geometry')::oid, pg_backend_pid()"
_POSTGIS = """
    SELECT t.oid, (current_schemas(false) || nspname)::text[]
    FROM pg_extension JOIN pg_type t ON typnamespace = extnamespace AND typname = 'geometry'
    JOIN pg_namespace n ON n.oid = extnamespace
    WHERE extname = 'postgis'
"""


class Connection(psycopg.Connection[tuple[Any, ...]]):
    #: The id of PostGIS's type, if it is installed.
    geometry: int | None = None
    #: A pooler may give each transaction another session, which other clients use in between.
    is_pooled = False
    #: What a transaction must begin with, where the session cannot keep a search path.
    preamble = b""

    def probe(self) -> None:
        """See that the server answers, and put PostGIS at the end of a path that lacks it."""
        [(self.geometry, process)] = self.execute(_PROBE, prepare=False).fetchall()
        if process != self.info.backend_pid:  # a pooler makes up the one that it announces
            self.is_pooled, self.prepare_threshold = True, None
        if self.geometry is None and (found := self.execute(_POSTGIS).fetchone()):
            self.geometry, path = found
            setting = b"search_path = %b;" % b", ".join(sql.Identifier(n).as_bytes() for n in path)
            if self.is_pooled:
                self.preamble = b"SET LOCAL " + setting
            else:
                self.execute(b"SET " + setting)

    @contextmanager
    def transaction(self, *arguments: Any, **options: Any) -> Iterator[psycopg.Transaction]:
        with super().transaction(*arguments, **options) as transaction:
            if self.preamble:
                self.execute(self.preamble)
            yield transaction
