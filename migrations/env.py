"""Run the migrations, then bring the views and functions up to date, in one transaction."""

from typing import Any

from alembic import context
from geoalchemy2 import alembic_helpers
from sqlalchemy import Connection, inspect

from pipeline.store import schema
from pipeline.store.server import Server
from pipeline.store.tables import maps, metadata, tune_storage


def migrate(connection: Connection, repair: bool) -> None:
    driver: Any = connection.connection.driver_connection
    schema.prepare(driver, repair)
    context.configure(
        connection,
        target_metadata=metadata,
        version_table_schema=metadata.schema,
        include_schemas=True,
        include_name=lambda name, kind, _: kind != "schema" or name == metadata.schema,
        render_item=alembic_helpers.render_item,
    )
    state = context.get_context()
    if state.get_current_revision() is None and (revision := schema.stamped_revision(driver)):
        state.stamp(context.script, revision)  # Alembic's own record was dropped
    context.run_migrations()
    if state.get_current_revision() == schema.REVISION:
        if repair:
            make_missing_tables(connection)
        schema.apply_sql(driver, repair)


def make_missing_tables(connection: Connection) -> None:
    present = inspect(connection).get_table_names(metadata.schema)
    metadata.create_all(connection)
    for table in metadata.tables.values():
        if table.name not in present:
            tune_storage(connection, table)
        elif maps.name not in present and "map_id" in table.columns:
            connection.execute(table.delete())  # rows of no map, whose ids new maps would get
        for index in table.indexes:
            index.create(connection, checkfirst=True)


server = context.config.attributes.get("server") or Server(None)
with server.engine.begin() as opened:
    migrate(opened, context.config.attributes.get("repair", False))
