"""Keep the grids of ids as runs, and add keys, hubs, regions' lists and maps' row counts."""

import struct
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0002"
down_revision = "0001"

SCHEMA = "terrain_data"
# The format as of this revision, which must not follow later changes to the program.
STRIP, TILE = 2048, 128
GRIDS = ("labels", "islands", "closest_base", "closest_chokepoint", "patches")
TABLES = (
    *("grids", "strips", "objects", "obstacles", "walls", "regions", "chokepoints", "bases"),
    *("unserved", "areas", "roles", "gates", "patches"),
)
# The kind, x and y that each table's keys are made of.
KEYS = {
    "obstacles": ("'obstacle'", "ST_XMin(geom)", "ST_YMin(geom)"),
    "regions": ("'region'", "ST_X(ST_PointOnSurface(geom))", "ST_Y(ST_PointOnSurface(geom))"),
    "chokepoints": ("'chokepoint'", "ST_X(center)", "ST_Y(center)"),
    "bases": ("'base'", "ST_X(geom)", "ST_Y(geom)"),
    "areas": ("kind", "ST_X(center)", "ST_Y(center)"),
}
TILE_HEADER = struct.Struct("<57xHHB")
PIXELS = {4: "<u1", 6: "<u2", 8: "<u4"}


def upgrade() -> None:
    op.create_table(
        "strips",
        sa.Column("map_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("starts", sa.ARRAY(sa.Integer), nullable=False),
        sa.Column("id_size", sa.Integer, nullable=False),
        sa.Column("ids", sa.LargeBinary, nullable=False),
        schema=SCHEMA,
    )
    # A look-up should find its strip whole and unpacked in one page.
    op.execute(f"ALTER TABLE {SCHEMA}.strips SET (toast_tuple_target = 8160)")
    setting = "SELECT 'lz4' = ANY(enumvals) FROM pg_settings WHERE name='default_toast_compression'"
    for name in ("starts", "ids") if op.get_bind().scalar(sa.text(setting)) else ():
        op.execute(f"ALTER TABLE {SCHEMA}.strips ALTER {name} SET COMPRESSION lz4")

    for name in ("neighbors", "chokepoints", "bases"):
        ids: Any = sa.Column(name, sa.ARRAY(sa.Integer), nullable=False, server_default="{}")
        op.add_column("regions", ids, schema=SCHEMA)
    op.add_column(
        "walls", sa.Column("id", sa.Integer, nullable=False, server_default="0"), schema=SCHEMA
    )
    for name in KEYS:
        key = sa.Column("key", sa.Text, nullable=False, server_default="")
        op.add_column(name, key, schema=SCHEMA)
    for name in ("minerals", "gas"):
        op.alter_column("bases", name, nullable=True, schema=SCHEMA)
    # Older maps get none, so their gates are searched.
    op.add_column("gates", sa.Column("hubs", sa.ARRAY(sa.Integer)), schema=SCHEMA)
    counts = sa.Column("row_counts", JSONB, nullable=False, server_default="{}")
    op.add_column("maps", counts, schema=SCHEMA)
    is_upright = "transform[2] = 0 AND transform[4] = 0"
    for name, value in (
        ("x_origin", "transform[3]"),
        ("y_origin", "transform[6]"),
        ("x_step", f"CASE WHEN {is_upright} THEN transform[1] END"),
        ("y_step", f"CASE WHEN {is_upright} THEN transform[5] END"),
    ):
        op.add_column("maps", sa.Column(name, sa.Double, sa.Computed(value, True)), schema=SCHEMA)

    # Their arguments change. Without them, an older release that is still connected stores nothing.
    op.execute(f"DROP FUNCTION IF EXISTS {SCHEMA}.chokepoint_lines, {SCHEMA}.split")
    op.execute(f"DROP FUNCTION IF EXISTS {SCHEMA}.delete_fields CASCADE")  # and its trigger
    gone = ("foothold", "joined", "search(record, record)")
    op.execute(f"DROP FUNCTION IF EXISTS {', '.join(f'{SCHEMA}.{name}' for name in gone)}")
    convert(op.get_bind().connection.driver_connection)


def convert(connection: Any) -> None:
    """Bring each map that has no row counts up to this revision, also after a restore."""
    counts = ", ".join(
        f"'{table}', (SELECT count(*) FROM {SCHEMA}.{table} WHERE map_id = m.id)"
        for table in TABLES
    )
    listed = f"SELECT id, height, width FROM {SCHEMA}.maps WHERE row_counts = '{{}}'"
    for number, height, width in connection.execute(listed).fetchall():
        is_whole = _pack_strips(connection, number, (height, width))
        _list_neighbours(connection, number)
        _give_keys(connection, number)
        _forget_unknown_amounts(connection, number)
        # A map whose grids were damaged already must not match its counts.
        damage = "{}" if is_whole else '{"strips": -1}'
        connection.execute(
            f"UPDATE {SCHEMA}.maps m SET row_counts = jsonb_build_object({counts}) || %s::jsonb "
            "WHERE id = %s",
            [damage, number],
        )


def _pack_strips(connection: Any, number: int, shape: tuple[int, int]) -> bool:
    """Move a map's grids of ids from tiles to strips, unless tiles are missing."""
    own = f"FROM {SCHEMA}.grids WHERE map_id = %s AND name = ANY(%s)"
    tiles = connection.execute(
        f"SELECT name, tile_row, tile_column, ST_AsBinary(rast) {own}",
        [number, list(GRIDS)],
        binary=True,
    ).fetchall()
    if len(tiles) != len(GRIDS) * -(-shape[0] // TILE) * -(-shape[1] // TILE):
        return False
    grids = {name: np.zeros(shape, np.uint32) for name in GRIDS}
    for name, row, column, tile in tiles:
        width, height, flags = TILE_HEADER.unpack_from(tile)
        cells = np.frombuffer(tile, PIXELS[flags & 15], offset=TILE_HEADER.size)[1:]  # past no-data
        grids[name][row * TILE :, column * TILE :][:height, :width] = cells.reshape(height, width)
    ids = np.stack([grid.ravel() for grid in grids.values()], axis=1)
    ids = ids.astype(np.min_scalar_type(ids.max()))
    is_first = np.append(True, (ids[1:] != ids[:-1]).any(axis=1))
    is_first[::STRIP] = True
    firsts = np.flatnonzero(is_first)
    strips = np.split(firsts, firsts.searchsorted(np.arange(STRIP, len(ids), STRIP)))
    statement = f"COPY {SCHEMA}.strips (map_id, id, starts, id_size, ids) FROM STDIN"
    with connection.cursor().copy(statement) as copy:
        for strip, starts in enumerate(strips):
            copy.write_row([number, strip, starts.tolist(), ids.itemsize, ids[starts].tobytes()])
    connection.execute(f"DELETE {own}", [number, list(GRIDS)])
    return True


def _give_keys(connection: Any, number: int) -> None:
    for table, (kind, x, y) in KEYS.items():
        connection.execute(
            f"""
            UPDATE {SCHEMA}.{table} t SET key = concat_ws('_', place, nullif(n, 1))
            FROM (
                SELECT f.id, place, row_number() OVER (PARTITION BY place ORDER BY f.id) AS n
                FROM {SCHEMA}.{table} f, (
                    SELECT sqrt(transform[1] ^ 2 + transform[4] ^ 2), 1 / 1021::float8
                    FROM {SCHEMA}.maps WHERE id = %(map)s
                ) m (size, nudge), concat_ws(
                    '_', {kind}, floor({x} / size + nudge)::int8, floor({y} / size + nudge)::int8
                ) place
                WHERE map_id = %(map)s
            ) own
            WHERE (t.map_id, t.id) = (%(map)s, own.id)
            """,
            {"map": number},
        )


def _forget_unknown_amounts(connection: Any, number: int) -> None:
    for column, kind in (("minerals", "mineral"), ("gas", "geyser")):
        connection.execute(
            f"""
            UPDATE {SCHEMA}.bases b SET {column} = NULL WHERE map_id = %s AND EXISTS (
                SELECT FROM {SCHEMA}.objects o
                WHERE o.map_id = b.map_id AND o.id = ANY (b.resources)
                    AND o.kind = %s AND o.amount IS NULL
            )
            """,
            [number, kind],
        )


def _list_neighbours(connection: Any, number: int) -> None:
    connection.execute(
        f"""
        UPDATE {SCHEMA}.regions r SET (neighbors, chokepoints) = (own.neighbors, own.chokepoints)
        FROM (
            SELECT region, array_agg(DISTINCT other ORDER BY other), array_agg(id ORDER BY id)
            FROM {SCHEMA}.chokepoints,
                LATERAL (VALUES (region_a, region_b), (region_b, region_a)) sides (region, other)
            WHERE map_id = %(map)s GROUP BY region
        ) own (region, neighbors, chokepoints)
        WHERE (r.map_id, r.id) = (%(map)s, own.region)
        """,
        {"map": number},
    )
    connection.execute(
        f"""
        UPDATE {SCHEMA}.regions r SET bases = own.bases
        FROM (
            SELECT region, array_agg(id ORDER BY id) FROM {SCHEMA}.bases
            WHERE map_id = %(map)s GROUP BY region
        ) own (region, bases)
        WHERE (r.map_id, r.id) = (%(map)s, own.region)
        """,
        {"map": number},
    )
