import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pipeline.errors import TerrainError
from pipeline.formats import find_maps, read
from pipeline.formats.folder import write_folder
from pipeline.model.terrain import Terrain
from tests.formats.samples import refusal, ros_text, two_rooms

MASK = two_rooms()
OBJECTS = [
    {"kind": "mineral", "x": 5, "y": 5.5, "width": 2, "height": 1, "amount": 0, "name": "광물"},
    {"kind": "destructible", "x": 20, "y": 12, "cells": [[19, 11], [20, 12]]},
    {"kind": "start", "x": 30, "y": 15},
]
HEIGHTS = np.arange(MASK.size).reshape(MASK.shape)
TERRAINS = {
    "plain": Terrain(MASK),
    "all open": Terrain(np.ones((1, 1))),
    "game": Terrain(MASK, MASK[::2, ::2], HEIGHTS % 5, OBJECTS, "sc2"),
    "tuned": Terrain(MASK, profile={"extends": "broodwar", "min_radius": 7}, cell_size=8),
    "placed": Terrain(
        MASK, height=HEIGHTS / 7 - 9, transform=(3, 4, 9, 4, -3, 9), crs="EPSG:32632"
    ),
}


@pytest.mark.parametrize("kind", TERRAINS)
def test_round_trip(tmp_path, kind):
    write_folder(TERRAINS[kind], tmp_path / "new" / "v1.2")
    terrain = read(tmp_path / "new" / "v1.2")
    assert (terrain.digest, terrain.name) == (TERRAINS[kind].digest, "v1.2")


def test_writing_never_overwrites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_folder(TERRAINS["game"], ".")
    for path in (".", "map.json"):
        with pytest.raises(TerrainError, match="already exists"):
            write_folder(TERRAINS["plain"], path)
    assert (read(".").digest, read(".").name) == (TERRAINS["game"].digest, tmp_path.name)


def test_a_failed_write_leaves_nothing(tmp_path, monkeypatch):
    def full(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_text", full)
    with pytest.raises(TerrainError, match="No space left"):
        write_folder(TERRAINS["game"], tmp_path / "map")
    assert not list(tmp_path.iterdir())


@pytest.fixture
def folder(tmp_path):
    Image.fromarray(MASK).save(tmp_path / "Walkable.PNG")
    return tmp_path


def test_a_folder_from_another_program(folder):
    Image.fromarray(np.uint16(HEIGHTS[::4, ::4])).save(folder / "height.png")
    settings = {"profile": "broodwar", "cell_size": 8, "objects": OBJECTS, "author": "me"}
    (folder / "map.json").write_text(json.dumps(settings) + "\r\n\r\n", "utf-8-sig")
    terrain = read(folder)
    assert np.array_equal(terrain.walkable, MASK)
    assert terrain.height[7, 7] == HEIGHTS[4, 4]
    assert (terrain.profile.name, terrain.cell_size, len(terrain.objects)) == ("broodwar", 8, 3)
    assert read(folder, "generic").profile.name == "generic"
    assert "--cell-size does not apply" in refusal(folder, cell_size=2)


def test_a_map_stays_the_right_way_up_under_another_profile(folder):
    (folder / "map.json").write_text('{"profile": "sc2"}')
    assert read(folder, {"name": "mine"}).frame.y_up


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"cell_size": 1,\ny_up: true}', "line 2"),
        ('{\n"cell_size": 1,\n}', "trailing comma before end of object: line 2"),
        ("[]", "expected an object"),
        ('{"cell_size": "8"}', "cell_size must be a number"),
        ('{"cell_size": 1' + "0" * 400 + "}", "size must be a positive number"),
        ('{"cellSize": 8}', "did you mean cell_size"),
        ('{"profile": "../secret.toml"}', "unknown profile"),
        ('{"transform": [1, 0]}', "six numbers"),
        ('{"objects": [{"kind": "start", "x": 41, "y": 1}]}', "object 1: the point (41.0, 1.0)"),
        ('{"crs": "EPSG:99999"}', "no known coordinate system"),
        ('{"crs": "PROJCS[nonsense]"}', "no known coordinate system"),
        ('{"crs": "epsg:6318"}', "must be projected"),
    ],
    ids=range(12),
)
def test_bad_settings(folder, text, message):
    (folder / "map.json").write_text(text)
    assert message in refusal(folder)
    assert refusal(folder).startswith("map.json: ")


def test_bad_grids(folder):
    Image.fromarray(MASK[:7, :7]).save(folder / "buildable.png")
    assert "buildable.png: buildable has 7 x 7 cells" in refusal(folder)
    (folder / "buildable.png").write_bytes(b"")
    assert refusal(folder) == "buildable.png: the file is empty"
    (folder / "Walkable.PNG").unlink()
    assert "no walkable.png" in refusal(folder)


def test_find_maps(tmp_path):
    maps = ["a.SCX", "b/c.map", "b/floor.yaml", "broken.yaml", "d.png", "e/walkable.png"]
    others = ["b/c.map.scen", "b/floor.pgm", "e/preview.png", "t/ice.cv5", ".git/a.png", "._d.png"]
    for name in [*maps, *others, "ci.yml"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("{")
    (tmp_path / "b/floor.yaml").write_text(ros_text())
    (tmp_path / "ci.yml").write_text("image: python\n")
    (tmp_path / "b/loop").symlink_to(tmp_path)
    assert find_maps(tmp_path) == [tmp_path / name.removesuffix("/walkable.png") for name in maps]
    for name in ("e", "b/floor.pgm", "ci.yml"):
        assert find_maps(tmp_path / name) == [tmp_path / name]
    assert find_maps(tmp_path / "t") == []
    with pytest.raises(TerrainError, match="gone: No such file"):
        find_maps(tmp_path / "gone")
    assert "not a map" in refusal(tmp_path / "t/ice.cv5")


def test_importing_the_readers_loads_nothing_heavy():
    code = "import sys, pipeline.formats.sc2; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"rasterio", "numba", "PIL", "yaml", "chklib", "sc2"} & set(loaded)
