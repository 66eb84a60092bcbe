"""The tables, for SQLAlchemy and Alembic. Users read them through the views in `terrain`.

Geometry is in map units, with the map's SRID. Every row belongs to a map. No foreign key says so,
since checking one for each row costs more than storing the row; a trigger on `maps` deletes them.
"""

from typing import Any

from geoalchemy2 import Geometry, Raster
from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    Computed,
    Connection,
    DateTime,
    Double,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    func,
)
from sqlalchemy.dialects.postgresql import JSONB

from pipeline.model.table import Kind
from pipeline.store.layout import LAYOUTS, Layout, sql_name

metadata = MetaData(schema="terrain_data")

_GEOMETRY = Geometry(geometry_type=None, spatial_index=False)
_IS_UPRIGHT = "transform[2] = 0 AND transform[4] = 0"
_TYPES: dict[Kind, Any] = {
    Kind.INTEGER: Integer,
    Kind.BIG_INTEGER: BigInteger,
    Kind.FLOAT: Double,
    Kind.BOOLEAN: Boolean,
    Kind.POINT: _GEOMETRY,
    Kind.DIRECTION: ARRAY(Double),
    Kind.TEXT: Text,
    Kind.BYTES: LargeBinary,
    Kind.SHAPE: _GEOMETRY,
    Kind.INTEGERS: ARRAY(Integer),
}


def _required(kind: Any, *names: str, **options: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False, **options) for name in names]


def _key(*names: str) -> list[Column[Any]]:
    return [Column(name, Integer, primary_key=True, autoincrement=False) for name in names]


def _table(layout: Layout) -> Table:
    """All maps share one range of coordinates, so a spatial index starts with the map.

    Each row that has a place repeats the map's name. A join on it then comes before any spatial
    test, which would fail on meeting two maps with different SRIDs.
    """
    parts: list[Any] = _key("map_id", "id")
    if layout.name == "walls":  # which are only ever found by their place, so need no key
        parts = [*_required(Integer, "map_id"), *_required(Integer, "id", server_default="0")]
    for column in layout.columns:
        # A backup of format 0001 lacks keys and a region's lists, which `convert` then fills.
        default = "" if column.name == "key" else None
        default = "{}" if (layout.name, column.kind) == ("regions", Kind.INTEGERS) else default
        sql_type, is_optional = _TYPES[column.kind], column.is_optional
        parts.append(
            Column(sql_name(column), sql_type, nullable=is_optional, server_default=default)
        )
    if layout.is_spatial:
        index = Index(f"{layout.name}_geom", "map_id", "geom", postgresql_using="gist")
        parts += [*_required(Text, "map"), index]
    return Table(layout.name, metadata, *parts)


maps = Table(
    "maps",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    *_required(Integer, "width", "height", "srid"),
    *_required(ARRAY(Double), "transform"),
    Column("crs", Text),
    *_required(Boolean, "y_up"),
    *_required(JSONB, "settings"),
    *_required(Text, "fingerprint", "digest", "version"),
    Column("analyzed_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    # By table, how many rows the map was stored with. It tells when some have been deleted.
    Column("row_counts", JSONB, nullable=False, server_default="{}"),
    # Parts of the transform, which a look-up reads faster than an array. A turned map has no steps.
    Column("x_origin", Double, Computed("transform[3]", True)),
    Column("y_origin", Double, Computed("transform[6]", True)),
    Column("x_step", Double, Computed(f"CASE WHEN {_IS_UPRIGHT} THEN transform[1] END", True)),
    Column("y_step", Double, Computed(f"CASE WHEN {_IS_UPRIGHT} THEN transform[5] END", True)),
)

#: The input grids and the clearance, as tiles.
grids = Table(
    "grids",
    metadata,
    *_key("map_id"),
    Column("name", Text(collation="C"), primary_key=True),
    *_key("tile_row", "tile_column"),
    *_required(Raster(spatial_index=False), "rast"),
)

#: Users' own grids. They go by the map's name, so that they outlive a new analysis of it.
fields = Table(
    "fields",
    metadata,
    Column("map", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    *_key("tile_row", "tile_column"),
    *_required(Raster(spatial_index=False), "rast"),
)

for _layout in LAYOUTS.values():
    _table(_layout)

#: Large values, by table and column, and how they are stored. MAIN keeps them in their rows.
_LARGE = {
    "grids": {"rast": "MAIN"},
    "fields": {"rast": "MAIN"},
    "obstacles": {"geom": "MAIN"},
    "regions": {"geom": "MAIN"},
    "patches": {"detours": "MAIN"},
    "gates": {"distances": "MAIN"},
    "strips": {"starts": "EXTENDED", "ids": "EXTENDED"},
}


def tune_storage(connection: Connection, table: Table) -> None:
    """Give a table that was made from `metadata` the settings that the migrations give it."""
    setting = "SELECT 'lz4' = ANY(enumvals) FROM pg_settings WHERE name='default_toast_compression'"
    method = "lz4" if connection.exec_driver_sql(setting).scalar() else "DEFAULT"
    for name, storage in _LARGE.get(table.name, {}).items():
        connection.exec_driver_sql(
            f"ALTER TABLE {table.fullname} ALTER {name} SET STORAGE {storage}, "
            f"ALTER {name} SET COMPRESSION {method}"
        )
    if table.name == "strips":  # a look-up should find its strip whole and unpacked in one page
        connection.exec_driver_sql(f"ALTER TABLE {table.fullname} SET (toast_tuple_target = 8160)")
