"""The SQLAlchemy models match the views, follow their relationships, and change nothing."""

import pytest
import shapely
from geoalchemy2.shape import from_shape, to_shape
from sqlalchemy import select
from sqlalchemy.orm import Session, aliased, selectinload

import pipeline
from pipeline import orm
from tests.grids import EXAMPLE
from tests.store.make_reference import COLUMNS
from tests.stored import rooms


@pytest.fixture(scope="module")
def m(db):
    db.analyze(rooms(0), "another")
    return db.analyze(pipeline.read(EXAMPLE))


@pytest.fixture
def session(db, m):
    with Session(db.engine) as session:
        yield session


def ids(rows):
    return tuple(row.id for row in rows)


def test_each_view_has_a_model_with_its_columns_and_types(db, m, session):
    dialect = db.engine.dialect
    assert {
        (table.name, column.name, column.type.compile(dialect).lower())
        for table in orm.View.metadata.tables.values()
        for column in table.columns
    } == {(view, name, kind) for view, _, name, kind, _ in db.table(COLUMNS)[1]}
    for mapper in orm.View.registry.mappers:
        model = mapper.class_
        count = f"SELECT count(*) FROM {model.__table__} WHERE map = %s"
        rows = set(session.scalars(select(model).where(model.map == m.name)))
        assert [(len(rows),)] == db.table(count, [m.name])[1]


def test_a_spatial_query_finds_a_region(m, session):
    wanted = m.regions[2]
    inside = orm.Region.geom.ST_Contains(from_shape(shapely.Point(wanted.center)))
    region = session.scalars(select(orm.Region).where(orm.Region.map == m.name, inside)).one()
    assert (region.key, to_shape(region.geom)) == (wanted.key, wanted.polygon)


@pytest.mark.parametrize("is_eager", [False, True])
def test_relationships_stay_on_their_map(m, session, is_eager):
    loaded = [selectinload(orm.Map.regions).selectinload(orm.Region.neighbors)] * is_eager
    stored = session.get(orm.Map, m.name, options=loaded)
    assert [(ids(r.neighbors), ids(r.chokepoints), ids(r.bases)) for r in stored.regions] == [
        (r.neighbors, r.chokepoints, r.bases) for r in m.regions
    ]
    assert [(c.side_a.id, c.side_b.id) for c in stored.chokepoints] == [
        c.regions for c in m.chokepoints
    ]
    assert [(b.region.id, ids(b.resources)) for b in stored.bases] == [
        (b.region, tuple(sorted(b.resources))) for b in m.bases
    ]
    assert {(r.start.id, r.role, r.base.id) for b in stored.bases for r in b.roles} == {
        (r.start, r.role, r.base) for r in m.roles
    }
    other = aliased(orm.Region)
    pairs = select(orm.Region.id, other.id).join(orm.Region.neighbors.of_type(other))
    assert set(session.execute(pairs.where(orm.Region.map == m.name))) == {
        (r.id, n) for r in m.regions for n in r.neighbors
    }


def test_the_models_are_read_only(m, session):
    session.get(orm.Region, (m.name, 1)).area = 0
    with pytest.raises(pipeline.TerrainError, match="read-only"):
        session.flush()
