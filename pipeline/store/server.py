"""Reach a PostgreSQL server, and turn its errors into one-line ones that show no password."""

import logging
import os
import re
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from pipeline.errors import TerrainError
from pipeline.store import embedded
from pipeline.store.connection import Connection

if TYPE_CHECKING:
    from sqlalchemy import Engine

SEND_BUFFER_BYTES = 2 << 20
_REFUSALS = (errors.DiskFull, errors.InsufficientPrivilege, errors.ReadOnlySqlTransaction)
_ABSENCES = (errors.UndefinedTable, errors.UndefinedFunction, errors.InvalidSchemaName)

# psycopg warns of each step that it cannot undo on a lost connection, which is reported anyway.
logging.getLogger("psycopg").addHandler(logging.NullHandler())


class Unusable(TerrainError):
    """The fault is the database's, so any other map would meet it too."""


class Unreachable(Unusable):
    """No connection could be opened."""


class Disconnected(TerrainError):
    """The connection broke in use. The next use opens a new one."""


class Server:
    """The server at `url`, else at TERRAIN_DATABASE_URL, else the embedded one."""

    def __init__(self, url: str | None) -> None:
        self._url = url or os.environ.get("TERRAIN_DATABASE_URL")
        self._connection: Connection | None = None
        self._lock = threading.RLock()
        self._lease = ExitStack()
        self._is_closed = False
        self._opened = WeakSet[Connection]()
        _servers.add(self)

    def url(self) -> str:
        """Return a libpq URL, having started the embedded server if that is the one."""
        if self._url:
            return re.sub(r"^(postgres(?:ql)?)\+\w+:", r"\1:", self._url.strip())
        with self._lock, self._lease.pop_all():
            try:
                return self._lease.enter_context(embedded.attach()).url
            except TerrainError as error:
                raise Unusable(str(error)) from error

    def connect(self, autocommit: bool = False) -> Connection:
        """Open a new connection."""
        if self._is_closed:
            raise TerrainError("the database connection is closed")
        settings: dict[str, Any] = {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", 10)}
        # Without the probes, a server that vanishes is waited for for hours.
        settings |= {"application_name": "terrain", "keepalives_idle": 30, "keepalives_interval": 5}
        settings |= parse_url(self.url()) | {"client_encoding": "UTF8"}
        try:
            connection = Connection.connect(**settings, autocommit=True)
            self._opened.add(connection)
            connection.probe()
        except psycopg.Error as error:
            reason = str(error).splitlines()[0].removeprefix("connection failed: ")
            if password := settings.get("password"):
                reason = reason.replace(password, "***")
            raise Unreachable(f"cannot connect to the database: {reason}") from None
        connection.autocommit = autocommit
        if connection.info.host.startswith("/"):
            # Unlike TCP's, a unix socket's buffer does not grow. With room for a map's grids,
            # a writer goes on while the server is still busy with earlier statements.
            with socket.socket(fileno=os.dup(connection.fileno())) as same, suppress(OSError):
                same.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)
        return connection

    @contextmanager
    def session(self) -> Iterator[Connection]:
        """Lend the autocommit connection to one thread; open it afresh if the server dropped it."""
        with self._lock:
            if self._connection is not None:
                with reported(), suppress(psycopg.OperationalError):
                    self._connection.probe()
            if self._connection is None or self._connection.closed:
                self._connection = self.connect(autocommit=True)
                # Whatever the server's default: who waited for a lock must see what was committed.
                self._connection.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
            connection = self._connection
            try:
                with reported():
                    yield connection
            except KeyboardInterrupt:  # it may have struck between any two steps of the protocol
                connection.close()
                raise
            except Unusable:
                raise
            except TerrainError as error:
                # A server that dies in the middle of a pipeline can leave it open, but stuck.
                if connection.closed or connection.pgconn.pipeline_status:
                    connection.close()
                    raise Disconnected(str(error)) from error
                raise

    def leave_to_parent(self) -> None:
        """After a fork, give up the sockets that the parent talks on, and its threads' lock."""
        self._lock, self._connection = threading.RLock(), None
        with open(os.devnull) as nothing:  # noqa: PTH123
            for connection in self._opened:
                if not connection.closed:  # closing it would end the parent's session
                    os.dup2(nothing.fileno(), connection.fileno(), inheritable=False)
        self._opened.clear()
        if "engine" in vars(self):
            self.engine.dispose(close=False)

    @cached_property
    def engine(self) -> Engine:
        import geoalchemy2  # noqa: F401 - teaches SQLAlchemy to reflect geometry and raster
        import sqlalchemy

        url = "postgresql+psycopg://"
        engine = sqlalchemy.create_engine(url, creator=lambda: self.connect(), pool_pre_ping=True)

        @sqlalchemy.event.listens_for(engine, "begin")
        def find_postgis(opened: Any) -> None:
            connection = opened.connection.driver_connection
            if connection.preamble:
                connection.execute(connection.preamble)

        return engine

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._connection is not None:
                self._connection.close()
            if "engine" in vars(self):
                self.engine.dispose()
            self._lease.close()


_servers = WeakSet[Server]()


def _after_fork() -> None:
    for server in _servers:
        server.leave_to_parent()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)


@contextmanager
def reported() -> Iterator[None]:
    """Raise what the server refuses as a TerrainError."""
    try:
        yield
    except psycopg.Error as error:
        kind = Unusable if isinstance(error, _REFUSALS) else TerrainError
        reason = error.diag.message_primary or str(error).partition("\n")[0]
        if isinstance(error, _ABSENCES) and re.search(r'\bterrain(_data)?[."]', reason):
            kind, reason = Unusable, f"{reason}; if it was dropped, run `terrain db upgrade`"
        raise kind(f"database: {reason}") from error


def parse_url(url: str) -> dict[str, Any]:
    """Return the settings in a URL."""
    # libpq's own messages quote the URL, and it takes what follows a stray @ or / for the host.
    unreadable = TerrainError(
        "the database URL must read postgresql://user:password@host:port/database, "
        "with @, /, ? and % in the password percent-encoded"
    )
    try:
        settings = conninfo_to_dict(url)
    except psycopg.Error, UnicodeError:
        raise unreadable from None
    misplaced = "@" in f"{settings.get('host')}{settings.get('dbname')}"
    if misplaced or not re.fullmatch(r"[\d,]*", str(settings.get("port", ""))):
        raise unreadable
    return settings
