"""Ask pg_dump for the SQL that defines a database's objects."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from psycopg.conninfo import make_conninfo

from pipeline.errors import TerrainError
from pipeline.store import embedded
from pipeline.store.connection import Connection
from pipeline.store.server import parse_url

_OPTIONS = "--schema-only --verbose --no-password --encoding=UTF8 --extension=* --no-owner"
_OPTIONS += " --no-privileges --no-tablespaces --no-publications --no-security-labels"

# What --verbose puts before each object's SQL.
_HEADING = re.compile(
    r"^--\n-- TOC entry \d+ \(class (\d+) OID (\d+)\)\n(?:-- Dependencies:.*\n)?"
    r"-- Name: (.*); Type: ([A-Z ]+); Schema: (.*); Owner: .*\n--\n",
    re.MULTILINE,
)


class Definition(NamedTuple):
    """The SQL for one object, and its comments. `kind` is pg_dump's word, such as FK CONSTRAINT."""

    kind: str
    schema: str
    name: str
    sql: str


def definitions(
    connection: Connection, url: str, options: Iterable[str]
) -> list[tuple[tuple[int, int], Definition]]:
    """Return what the open transaction sees, in an order in which it can be made.

    Each object comes with the ids of its catalogue and of its row there.
    """
    if connection.is_pooled:  # pg_dump's settings would stay in sessions that others then get
        raise TerrainError("pg_dump must connect to the server itself, and not through a pooler")
    [(snapshot,)] = connection.execute("SELECT pg_export_snapshot()").fetchall()
    settings = parse_url(url)
    password = settings.pop("password", None)  # other users can read a command line
    program = _program(connection.info.server_version // 10000)
    address = [f"--dbname={make_conninfo(**settings)}", f"--snapshot={snapshot}"]
    done = subprocess.run(
        [program, *_OPTIONS.split(), *address, *options],
        capture_output=True,
        env=os.environ | ({"PGPASSWORD": password} if password else {}),
    )
    if done.returncode:
        log = done.stderr.decode(errors="replace").strip().splitlines() or ["it was stopped"]
        raise TerrainError(next((line for line in log if "error:" in line), log[-1]))
    text = done.stdout.decode().replace(os.linesep, "\n").rpartition("\n-- Completed on ")[0]
    parts = _HEADING.split(text)[1:]
    found: list[tuple[tuple[int, int], Definition]] = []
    for catalogue, row, name, kind, schema, sql in zip(*[iter(parts)] * 6, strict=True):
        if kind == "COMMENT":  # it follows its object
            key, last = found.pop()
            found.append((key, last._replace(sql=last.sql + sql)))
        else:
            found.append(((int(catalogue), int(row)), Definition(kind, schema, name, sql.lstrip())))
    return found


def _program(release: int) -> str | Path:
    """Return a pg_dump that is no older than the server: the system's, or the embedded one."""
    if program := shutil.which("pg_dump"):
        version = re.search(rb"\d+", subprocess.run([program, "-V"], capture_output=True).stdout)
        if version and int(version[0]) >= release:
            return program
    try:
        return embedded.program("pg_dump")
    except TerrainError as error:
        raise TerrainError(f"there is no pg_dump of release {release} or later on PATH") from error
