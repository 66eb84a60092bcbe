"""A map's row, and what users have tied to it, outlive every new analysis."""

import numpy as np
import pytest

import pipeline
from pipeline import TerrainError
from pipeline.store.tables import metadata
from tests.grids import EXAMPLE, box, two_rooms
from tests.stored import contents


def example():
    terrain = pipeline.read(EXAMPLE)
    stray = [box("mineral", 2 * n, 0, 2, 1) for n in range(4)]
    return terrain.replace(objects=[*terrain.objects, *stray])


@pytest.mark.parametrize("action", ["CASCADE", "RESTRICT"])
def test_rows_that_refer_to_a_map_outlive_a_new_analysis(db, analyze, terrain, action):
    m = analyze(two_rooms())
    db.sql(f"CREATE TABLE notes (map text REFERENCES terrain_data.maps (name) ON DELETE {action})")
    try:
        db.sql("INSERT INTO notes VALUES (%s)", [m.name])
        assert terrain("reanalyze", m.name)[0] == 0
        replaced = db.analyze(example(), m.name, replace=True)
        assert db.sql("SELECT map FROM notes") == [{"map": m.name}]
        assert db.map(m.name).regions == replaced.regions
    finally:
        db.sql("DROP TABLE notes")


@pytest.mark.parametrize("other", [{"walkable": np.ones((9, 9))}, {"cell_size": 2}])
def test_a_replacement_that_would_drop_fields_is_refused(db, analyze, other):
    m = analyze(two_rooms())
    for field in ("heat", "it's"):
        db.store_field(m.name, field, m.clearance)
    new = pipeline.Terrain(**{"walkable": two_rooms()} | other)
    with pytest.raises(TerrainError, match=r"""\('heat', "it's"\).*delete_field"""):
        db.analyze(new, m.name, replace=True)
    assert db.map(m.name).fingerprint == m.fingerprint
    for field in ("heat", "it's"):
        db.delete_field(m.name, field)
    with pytest.raises(TerrainError, match="has no field 'heat'"):
        db.delete_field(m.name, "heat")
    assert db.analyze(new, m.name, replace=True).fingerprint == new.fingerprint


@pytest.mark.parametrize("table", [t.name for t in metadata.tables.values() if "map_id" in t.c])
def test_a_damaged_map_is_reported_and_mended(db, url, analyze, terrain, table):
    m = analyze(example())
    before = contents(url, name=m.name)
    db.sql(
        f"DELETE FROM terrain_data.{table} WHERE ctid = (SELECT max(t.ctid) FROM "
        f"terrain_data.{table} t JOIN terrain_data.maps m ON m.id = t.map_id WHERE m.name = %s)",
        [m.name],
    )
    for command in (["show"], ["balance"], ["path", m.name, 16, 20, 111, 107]):
        status, _, errors = terrain(*command, *[m.name] * (len(command) == 1))
        assert status == 1 and "is damaged" in errors and errors.count("\n") == 1
    db.analyze(example(), m.name)
    assert contents(url, name=m.name) == before


def test_the_command_mends_a_damaged_map(db, terrain):
    assert terrain("analyze", EXAMPLE, "--name", "to mend")[0] == 0
    own = "map_id = (SELECT id FROM terrain_data.maps WHERE name = 'to mend')"
    db.sql(f"DELETE FROM terrain_data.regions WHERE {own}")
    assert "stored" in terrain("analyze", EXAMPLE, "--name", "to mend")[1]
    db.sql(f"DELETE FROM terrain_data.strips WHERE {own}")
    assert terrain("reanalyze", "to mend")[0] == 0
    assert db.map("to mend").regions
    db.sql(f"DELETE FROM terrain_data.grids WHERE {own}")
    assert "is damaged" in terrain("reanalyze", "to mend")[2]
    db.delete("to mend")
