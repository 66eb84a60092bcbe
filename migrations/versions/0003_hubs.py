"""Keep each gate's hubs, on a map that has too many gates to cache every way."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

SCHEMA = "terrain_data"


def upgrade() -> None:
    op.add_column("gates", sa.Column("hubs", sa.ARRAY(sa.Integer)), schema=SCHEMA)
    gone = ("foothold", "joined", "search(record, record)")
    op.execute(f"DROP FUNCTION IF EXISTS {', '.join(f'{SCHEMA}.{name}' for name in gone)}")


def convert(connection: Any) -> None:
    """Leave older maps as they are: without hubs, their gates are searched."""
