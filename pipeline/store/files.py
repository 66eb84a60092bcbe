"""The SQL files and migrations, which a wheel holds inside the package."""

import re
from functools import cache
from pathlib import Path

from pipeline.grid import units

_PACKAGE = Path(__file__).parents[1]


def folder(name: str) -> Path:
    """Return where `sql` or `migrations` is: in the installed package, or in the checkout."""
    installed = _PACKAGE / f"_{name}"
    return installed if installed.is_dir() else _PACKAGE.parent / name


@cache
def query(name: str) -> bytes:
    """Return the statement in `sql/queries/<name>.sql`."""
    return (folder("sql") / "queries" / f"{name}.sql").read_bytes()


def schema_script() -> str:
    """Return the files of `sql/schema` in order, with each `:CONSTANT` filled in."""
    files = sorted((folder("sql") / "schema").glob("*.sql"))
    script = "\n".join(file.read_text("utf-8") for file in files)
    return re.sub(r"(?<=[ (]):([A-Z_]+)\b", lambda name: str(getattr(units, name[1])), script)
