"""`terrain layers`, as GDAL sees them, and `terrain delete --field`."""

import shutil
import subprocess

import pyogrio
import pytest
from psycopg.conninfo import make_conninfo

import pipeline
from tests.grids import EXAMPLE
from tests.stored import rooms

needs_gdal = pytest.mark.skipif(not shutil.which("ogrinfo"), reason="GDAL's programs are absent")


def placed(seed, srid):
    return rooms(seed).replace(transform=(2, 0, 5e5, 0, -2, 4e6), crs=f"EPSG:{srid}")


def gdal(db, program, *arguments):
    source = "PG:" + make_conninfo(db.server.url(), connect_timeout=10)
    command = [program, *(source if word == "PG" else str(word) for word in arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not done.stderr
    return done.stdout


@needs_gdal
def test_layers_are_typed_and_follow_their_map(db, terrain, tmp_path):
    db.analyze(rooms(2), "site-other")
    db.analyze(placed(0, 32632), "site-a")
    assert terrain("layers", "site-a")[:2] == terrain("layers", "site-a")[:2] == (0, "map_site_a\n")
    for seed, srid in ((1, 32632), (3, 32633)):
        m = db.analyze(placed(seed, srid), "site-a", replace=True)
        info = gdal(db, "ogrinfo", "-so", "PG", "map_site_a.regions")
        for line in ("Geometry: Polygon", "FID Column = ogc_fid", f'ID["EPSG",{srid}]', "Count: 5"):
            assert line in info
        file = tmp_path / f"{seed}.gpkg"
        gdal(db, "ogr2ogr", file, "PG", "-oo", "SCHEMAS=map_site_a")
        assert len(pyogrio.list_layers(file)) == 7
        facts, _, lines, [keys] = pyogrio.raw.read(file, "chokepoints", columns=["key"])
        assert (facts["geometry_type"], facts["crs"]) == ("LineString", f"EPSG:{srid}")
        assert dict(zip(keys, lines, strict=True)) == {c.key: c.line.wkb for c in m.chokepoints}


@pytest.mark.parametrize("name", ["지도's 2.1", 'a"; %s --', "A" * 255])
def test_any_name_has_layers_which_go_with_the_map(db, terrain, name):
    m = db.analyze(pipeline.read(EXAMPLE), name)
    schema = terrain("layers", name)[1].strip()
    for layer, features in m.layers().items():
        rows = db.sql(f"SELECT * FROM {schema}.{layer}")
        assert len({row["ogc_fid"] for row in rows}) == len(features.geometries)
        assert {row["geom"].geom_type for row in rows} == {features.geometry_type}
    db.delete(name)
    assert db.table("SELECT to_regnamespace(%s)", [schema])[1] == [(None,)]


def test_what_users_made_is_never_dropped(db, terrain):
    db.analyze(placed(0, 32632), "built-on")
    db.sql("CREATE SCHEMA map_built_on")
    assert "already exists" in terrain("layers", "built-on")[2]
    db.sql("DROP SCHEMA map_built_on; SELECT terrain.make_layers('built-on')")
    db.sql("CREATE VIEW map_built_on.mine AS SELECT key FROM map_built_on.regions")
    with pytest.raises(pipeline.TerrainError, match="cannot take the map's new SRID"):
        db.analyze(placed(0, 32633), "built-on", replace=True)
    assert len(db.sql("SELECT * FROM map_built_on.mine")) == 5
    db.delete("built-on")
    assert db.sql("SELECT * FROM map_built_on.mine") == []
    with pytest.raises(pipeline.TerrainError, match="cannot take the map's new SRID"):
        db.analyze(placed(0, 32633), "built-on")
    db.analyze(placed(0, 32632), "built-on")
    assert len(db.sql("SELECT * FROM map_built_on.mine")) == 5
    db.sql("DROP SCHEMA map_built_on CASCADE")


def test_deleting_a_field_keeps_the_map(db, terrain):
    m = db.analyze(rooms(0), "with-fields")
    for field in ("a", "b"):
        db.store_field(m.name, field, m.clearance)
    assert terrain("delete", m.name, "--field", "a")[0] == 0
    assert "has no field 'a'" in terrain("delete", m.name, "--field", "a")[2]
    assert terrain("delete", m.name, "--field", "")[0] == 1
    left = db.sql("SELECT DISTINCT field FROM terrain.fields WHERE map = %s", [m.name])
    assert left == [{"field": "b"}]
