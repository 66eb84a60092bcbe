"""A damaged file is read or refused with a TerrainError, and nothing else."""

import contextlib
import json
import random

import numpy as np
import pytest
from PIL import Image
from rasterio.transform import Affine

from pipeline.errors import TerrainError
from pipeline.formats import find_maps, read
from pipeline.formats.folder import write_folder
from pipeline.formats.movingai import read_scenarios
from pipeline.model.terrain import Terrain
from tests.formats import samples

ROUNDS = 120
NAMES = "a.chk a.scx imploded.scx a.map a.scen a.yaml folder/map.json a.npy floor.pgm a.png a.tif"
INSERTS = [
    b"\xff" * 4,
    b"\xf8\xff\xff\xff",
    b"\0",
    b"-",
    b"9" * 400,
    b"1e999",
    b"\n",
    b"[",
    b"null",
]


def write_samples(folder):
    mask = samples.two_rooms()
    scenario = samples.scenario(units=samples.unit(176, 64, 48), sprites=samples.sprite(36, 9, 9))
    samples.write_tilesets(folder)
    (folder / "a.chk").write_bytes(scenario)
    (folder / "a.scx").write_bytes(samples.map_archive(scenario))
    (folder / "imploded.scx").write_bytes(samples.map_archive(scenario, packer="implode"))
    (folder / "a.map").write_text(samples.movingai_text(mask[8:12, 12:18]))
    (folder / "a.scen").write_text("version 1\n0\ta.map\t6\t4\t1\t1\t2\t2\t1.41421356\n")
    (folder / "a.yaml").write_text(samples.ros_text(mode="trinary"))
    np.save(folder / "a.npy", mask[8:12, 12:18])
    Image.fromarray(mask[8:12, 12:18] * np.uint8(254)).save(folder / "floor.pgm")
    Image.fromarray(mask).save(folder / "a.png")
    place = {"crs": "EPSG:4326", "transform": Affine(0.01, 0, 9, 0, -0.01, 50)}
    samples.write_raster(folder / "a.tif", np.uint8(mask), compress="deflate", **place)
    write_folder(Terrain(mask), folder / "folder")
    rock = {"kind": "geyser", "x": 3, "y": 4, "width": 2, "amount": 5, "cells": [[3, 4]]}
    settings = {"profile": {"tile": 2}, "transform": [1, 0, 0, 0, 1, 0], "objects": [rock]}
    (folder / "folder/map.json").write_text(json.dumps(settings))


def damage(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data) + 1)
        new = chance.choice([chance.randbytes(1), chance.choice(INSERTS), b""])
        data[at : at + chance.choice([len(new), len(new), 0, 1, 8])] = new
    return data


@pytest.mark.parametrize("name", NAMES.split())
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_damaged_files(tmp_path, name):
    write_samples(tmp_path)
    path = tmp_path / name

    def load():
        if name == "a.scen":
            return read_scenarios(path)
        if name == "a.yaml":
            assert tmp_path / "a.map" in find_maps(tmp_path)
        return read(path.parent if "/" in name else path, tilesets=tmp_path)

    assert load()
    whole, chance = path.read_bytes(), random.Random(name)
    for _ in range(ROUNDS):
        path.write_bytes(damage(whole, chance))
        with contextlib.suppress(TerrainError):
            load()
