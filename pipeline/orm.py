"""Read-only SQLAlchemy models of the views in `terrain`, for use with `db.engine`.

Each attribute is a column, which docs/sql-reference.md describes. Geometry comes as GeoAlchemy2's
elements.
"""

from datetime import datetime
from typing import Annotated, Any, ClassVar

from geoalchemy2 import Geometry, Raster, RasterElement, WKBElement
from sqlalchemy import ARRAY, BigInteger, DateTime, Double, Integer, MetaData, Text, event
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from pipeline.errors import TerrainError

_Id = Annotated[int, mapped_column(primary_key=True, autoincrement=False)]
_Name = Annotated[str, mapped_column(primary_key=True)]
_Big = Annotated[int, mapped_column(BigInteger)]


class View(DeclarativeBase):
    metadata = MetaData(schema="terrain")
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        float: Double,
        datetime: DateTime(timezone=True),
        list[int]: ARRAY(Integer),
        list[str]: ARRAY(Text),
        dict[str, Any]: JSONB,
        WKBElement: Geometry(geometry_type=None, spatial_index=False),
        RasterElement: Raster(spatial_index=False),
    }

    map: Mapped[_Name] = mapped_column(sort_order=-2)


def _refuse(*_: object) -> None:
    raise TerrainError("the models are read-only: change a map with db.analyze or db.delete")


for _change in ("before_insert", "before_update", "before_delete"):
    event.listen(View, _change, _refuse, propagate=True)


def _many(own: str, other: str, *conditions: str) -> Any:
    """Relate a row to the rows of the same map that meet the conditions."""
    joined = ", ".join([f"{own}.map == foreign({other}.map)", *conditions])
    order = f"{other}.fid"
    return relationship(primaryjoin=f"and_({joined})", viewonly=True, order_by=order)


def _one(own: str, column: str, other: str) -> Any:
    """Relate a row to the feature whose id it holds."""
    joined = f"and_(foreign({own}.map) == {other}.map, foreign({own}.{column}) == {other}.id)"
    return relationship(primaryjoin=joined, viewonly=True)


class Map(View):
    __tablename__ = "maps"
    fid: Mapped[int]
    width: Mapped[int]
    height: Mapped[int]
    profile: Mapped[str]
    cell_size: Mapped[float]
    geom: Mapped[WKBElement]
    srid: Mapped[int]
    crs: Mapped[str | None]
    fingerprint: Mapped[str]
    settings: Mapped[dict[str, Any]]
    version: Mapped[str]
    analyzed_at: Mapped[datetime]

    regions: Mapped[list[Region]] = _many("Map", "Region")
    chokepoints: Mapped[list[Chokepoint]] = _many("Map", "Chokepoint")
    bases: Mapped[list[Base]] = _many("Map", "Base")
    roles: Mapped[list[Role]] = _many("Map", "Role")
    objects: Mapped[list[Object]] = _many("Map", "Object")
    obstacles: Mapped[list[Obstacle]] = _many("Map", "Obstacle")
    areas: Mapped[list[Area]] = _many("Map", "Area")


class _Placed(View):
    __abstract__ = True
    id: Mapped[_Id] = mapped_column(sort_order=-1)
    fid: Mapped[_Big]
    geom: Mapped[WKBElement]


class Region(_Placed):
    __tablename__ = "regions"
    key: Mapped[str]
    center: Mapped[WKBElement]
    area: Mapped[float]
    island: Mapped[int]
    height: Mapped[float]
    openness: Mapped[float]
    buildable_area: Mapped[float]
    is_corridor: Mapped[bool]
    is_scrap: Mapped[bool]
    hull: Mapped[WKBElement] = mapped_column(deferred=True)
    neighbor_ids: Mapped[list[int]] = mapped_column("neighbors")
    chokepoint_ids: Mapped[list[int]] = mapped_column("chokepoints")
    base_ids: Mapped[list[int]] = mapped_column("bases")

    neighbors: Mapped[list[Region]] = relationship(
        primaryjoin="and_(Region.map == remote(foreign(Region.map)), "
        "Region.id == any_(remote(foreign(Region.neighbor_ids))))",
        viewonly=True,
        order_by="Region.id",
    )
    chokepoints: Mapped[list[Chokepoint]] = _many(
        "Region",
        "Chokepoint",
        "or_(Region.id == foreign(Chokepoint.region_a), Region.id == foreign(Chokepoint.region_b))",
    )
    bases: Mapped[list[Base]] = _many("Region", "Base", "Region.id == foreign(Base.region_id)")


class Chokepoint(_Placed):
    __tablename__ = "chokepoints"
    key: Mapped[str]
    center: Mapped[WKBElement]
    width: Mapped[float]
    region_a: Mapped[int]
    region_b: Mapped[int]
    blocked: Mapped[bool]
    open_width: Mapped[float]
    obstructions: Mapped[list[int]]
    blockers: Mapped[list[int]]
    direction_x: Mapped[float]
    direction_y: Mapped[float]
    length: Mapped[float]
    mouth_a: Mapped[WKBElement]
    mouth_b: Mapped[WKBElement]
    is_ramp: Mapped[bool]
    high_side: Mapped[int | None]

    side_a: Mapped[Region] = _one("Chokepoint", "region_a", "Region")
    side_b: Mapped[Region] = _one("Chokepoint", "region_b", "Region")


class Base(_Placed):
    __tablename__ = "bases"
    key: Mapped[str]
    is_start: Mapped[bool]
    is_island: Mapped[bool]
    minerals: Mapped[_Big | None]
    gas: Mapped[_Big | None]
    is_mineral_only: Mapped[bool]
    region_id: Mapped[int | None] = mapped_column("region")
    resource_ids: Mapped[list[int]] = mapped_column("resources")

    region: Mapped[Region | None] = _one("Base", "region_id", "Region")
    resources: Mapped[list[Object]] = _many(
        "Base", "Object", "foreign(Object.id) == any_(Base.resource_ids)"
    )
    #: What other bases are to the player who starts here.
    roles: Mapped[list[Role]] = _many("Base", "Role", "Base.id == foreign(Role.start_id)")


class Role(View):
    __tablename__ = "roles"
    fid: Mapped[_Big] = mapped_column(primary_key=True)
    role: Mapped[str]
    geom: Mapped[WKBElement]
    distance: Mapped[float]
    regions: Mapped[list[int]]
    entrances: Mapped[list[int]]
    start_id: Mapped[int] = mapped_column("start")
    base_id: Mapped[int] = mapped_column("base")

    start: Mapped[Base] = _one("Role", "start_id", "Base")
    base: Mapped[Base] = _one("Role", "base_id", "Base")


class Object(_Placed):
    __tablename__ = "objects"
    kind: Mapped[str]
    name: Mapped[str | None]
    amount: Mapped[int | None]
    width: Mapped[float]
    height: Mapped[float]


class Obstacle(_Placed):
    __tablename__ = "obstacles"
    key: Mapped[str]
    area: Mapped[float]


class Area(_Placed):
    __tablename__ = "areas"
    key: Mapped[str]
    kind: Mapped[str]
    area: Mapped[float]
    center: Mapped[WKBElement]
    height: Mapped[float | None]


class Unserved(View):
    __tablename__ = "unserved"
    id: Mapped[_Id]
    resources: Mapped[list[int]]
    reason: Mapped[str]


class BaseDistance(View):
    __tablename__ = "base_distances"
    base_a: Mapped[_Id]
    base_b: Mapped[_Id]
    ground: Mapped[float]
    air: Mapped[float]


class ChokepointDistance(View):
    __tablename__ = "chokepoint_distances"
    chokepoint_a: Mapped[_Id]
    chokepoint_b: Mapped[_Id]
    ground: Mapped[float]


class EnemyDistance(View):
    __tablename__ = "enemy_distances"
    start: Mapped[_Id]
    enemy: Mapped[_Id]
    ground: Mapped[float]
    air: Mapped[float]


class Balance(View):
    __tablename__ = "balance"
    measure: Mapped[_Name]
    start: Mapped[_Id]
    value: Mapped[float | None]
    spread: Mapped[float]
    tolerance: Mapped[float]
    is_unequal: Mapped[bool]
    geom: Mapped[WKBElement]
    shape: Mapped[WKBElement | None]
    rank: Mapped[_Big]


class BalanceSummary(View):
    __tablename__ = "balance_summary"
    starts: Mapped[_Big]
    is_balanced: Mapped[bool]
    worst_spread: Mapped[float]
    unequal: Mapped[list[str]]


class Metrics(View):
    __tablename__ = "metrics"
    profile: Mapped[str]
    tile_size: Mapped[float]
    width: Mapped[float]
    height: Mapped[float]
    regions: Mapped[_Big]
    scraps: Mapped[_Big]
    dead_ends: Mapped[_Big]
    chokepoints: Mapped[_Big]
    ramps: Mapped[_Big]
    bases: Mapped[_Big]
    starts: Mapped[_Big]
    island_bases: Mapped[_Big]
    walkable_share: Mapped[float]
    buildable_share: Mapped[float]
    region_area: Mapped[float | None]
    openness: Mapped[float | None]
    max_openness: Mapped[float | None]
    chokepoint_width: Mapped[float | None]
    rush_distance: Mapped[float | None]
    start_distance: Mapped[float | None]
    start_air_distance: Mapped[float | None]
    natural_distance: Mapped[float | None]
    main_area: Mapped[float | None]
    main_entrance_width: Mapped[float | None]
    natural_entrance_width: Mapped[float | None]


class _Tile(View):
    __abstract__ = True
    tile_row: Mapped[_Id]
    tile_column: Mapped[_Id]
    rast: Mapped[RasterElement]


class GridTile(_Tile):
    __tablename__ = "grids"
    grid: Mapped[_Name]


class FieldTile(_Tile):
    __tablename__ = "fields"
    field: Mapped[_Name]


class FieldByRegion(View):
    __tablename__ = "field_by_region"
    field: Mapped[_Name]
    region: Mapped[_Id]
    sum: Mapped[float]
    mean: Mapped[float]
    min: Mapped[float]
    max: Mapped[float]
