"""Bring rows that come from an older release's backup up to this release's format."""

from pipeline.store.files import folder
from pipeline.store.server import Connection


def convert_rows(connection: Connection, revision: str) -> None:
    """Run `convert` of each migration after `revision`. It leaves rows that are current alone."""
    from alembic.script import ScriptDirectory

    migrations = ScriptDirectory(folder("migrations")).iterate_revisions("head", revision)
    for migration in reversed(list(migrations)):
        migration.module.convert(connection)
