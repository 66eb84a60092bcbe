"""A map's layers come back from a backup, and still follow the map."""

from tests.stored import rooms


def test_layers_are_restored(new_db, run, tmp_path):
    new_db().analyze(rooms(0), "m")
    assert run("layers", "m")[0] == run("db", "backup", tmp_path / "b.zip")[0] == 0
    db = new_db()
    assert run("db", "restore", tmp_path / "b.zip")[0] == 0
    db.analyze(rooms(0).replace(crs="EPSG:32632"), "m", replace=True)
    assert db.table("SELECT ST_SRID(geom) FROM map_m.regions")[1] == [(32632,)] * 5
