import hashlib
import json

import numpy as np
import pytest

import pipeline
from pipeline import TerrainError, strategy
from pipeline.cli import main
from pipeline.export import export
from tests.formats.samples import map_archive, scenario, write_tilesets
from tests.render.maps import FRAMES, analysed
from tests.shared import real_maps
from tests.strategy import test_layouts


def exported(m, path):
    export(m, path, compact=True)
    return json.loads(path.read_bytes().decode("ascii"))


def boxes(sites):
    """Return Brood War's tiles as footprints in pixels."""
    return [
        (*np.add(s["tile"], np.divide(s["size"], 2)) * 32, *np.multiply(s["size"], 32))
        for s in sites
    ]


@pytest.mark.parametrize("frame", FRAMES)
def test_features_and_grids_come_back(db, tmp_path, frame):
    m = analysed(db, frame)
    found = exported(m, tmp_path / "map.json")
    assert (found["fingerprint"], found["transform"]) == (m.fingerprint, list(m.frame.transform))
    for name, runs in found["grids"].items():
        grid = np.repeat(runs[::2], runs[1::2]).reshape(found["rows"], found["columns"])
        assert np.array_equal(grid, getattr(m, name))
    close = {"rtol": 0, "atol": m.frame.cell_size / 100}
    np.testing.assert_allclose(
        [b["position"] for b in found["bases"]], m.bases["position"], **close
    )
    np.testing.assert_allclose(
        [c["width"] for c in found["chokepoints"]], m.chokepoints["width"], **close
    )


def test_walls_and_layouts_stand_together(db, tmp_path):
    m = test_layouts.analysed(db, "broodwar")
    found = exported(m, tmp_path / "map.json")
    assert found["expansions"] == [
        {"start": 1, "bases": [2, 3, 4]},
        {"start": 5, "bases": [4, 3, 2]},
    ]
    assert [entry["race"] for entry in found["layouts"]] == ["Terran", "Protoss", "Zerg"] * 2
    wall, layout = found["walls"][0], found["layouts"][0]
    assert (wall["start"], wall["race"], wall["stops"]) == (1, "Terran", "Zerg_Zergling")
    names = [b["name"] for b in wall["buildings"]]
    again = strategy.wall(m, wall["chokepoint"], names, unit=wall["stops"], inside=m.base(1).region)
    assert len(again.buildings) == len(names) > 0
    assert not m.with_buildings(boxes(wall["buildings"])).connected(*m.bases["position"][:2], 8)
    sites = boxes(wall["buildings"] + layout["buildings"] + layout["add_ons"])
    lost = m.state.cracked.sum() - m.with_buildings(sites).state.cracked.sum()
    assert len(sites) > 30 and lost * 64 == sum(width * height for _, _, width, height in sites)


def test_the_command_and_its_refusal(db, url, tmp_path, monkeypatch):
    m = analysed(db, next(iter(FRAMES)))
    monkeypatch.setenv("TERRAIN_DATABASE_URL", url)
    for _ in range(2):  # It replaces its own output.
        assert not main(["export", m.name, "--compact", "-o", str(tmp_path / "map.json")])
    assert "walls" in json.loads((tmp_path / "map.json").read_text())
    with pytest.raises(TerrainError, match=r"must end in one of \.json$"):
        export(m, tmp_path / "map.gpkg", compact=True)


@pytest.mark.parametrize("path", real_maps("broodwar/standard/destination"))
def test_a_real_map_is_small(db, tmp_path, path):
    found = exported(db.analyze(pipeline.read(path), "compact", replace=True), tmp_path / "a.json")
    assert (tmp_path / "a.json").stat().st_size < 300_000
    assert len(found["layouts"]) == 6 and any(wall["stops"] for wall in found["walls"])


def test_the_game_s_hash_follows_the_file(db, url, tmp_path, monkeypatch):
    monkeypatch.setenv("TERRAIN_DATABASE_URL", url)
    monkeypatch.setenv("TERRAIN_TILESETS", str(write_tilesets(tmp_path / "tables")))
    packed, fingerprints = map_archive(scenario()), set()
    for suffix, data in ((".chk", scenario()), (".scx", packed), (".scm", bytes(512) + packed)):
        (path := tmp_path / f"hashed{suffix}").write_bytes(data)
        assert not main(["analyze", str(path)])
        db.map("hashed").save(tmp_path / "map.npz")
        found = exported(pipeline.load(tmp_path / "map.npz"), tmp_path / "map.json")
        assert found["map_hash"] == (None if suffix == ".chk" else hashlib.sha1(data).hexdigest())
        fingerprints.add(found["fingerprint"])
    assert len(fingerprints) == 1
    tuned = db.terrain("hashed").replace(profile=db.terrain("hashed").profile.replace(min_radius=9))
    assert db.analyze(tuned, replace=True).terrain.map_hash == found["map_hash"]
