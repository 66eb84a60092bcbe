import json
import math

import numpy as np
import pytest
import rasterio
from rasterio import warp
from rasterio.transform import Affine

from pipeline.formats import read
from tests.formats.samples import refusal, two_rooms, write_raster
from tests.shared import MAPS, needs_maps

MASK = np.uint8(two_rooms(2))
UTM = {"crs": "EPSG:32632", "transform": Affine(30, 0, 600_000, 0, -30, 5_200_000)}


def assert_in_place(terrain, transform, crs=None):
    """The cells of MASK that are clear of an edge have the same value at the same place."""
    rows, columns = np.mgrid[1:48:2, 1:80:2].reshape(2, -1)
    x, y = rasterio.transform.xy(transform, rows, columns, offset="ul")
    if crs:
        x, y = warp.transform(crs, terrain.frame.crs, x, y)
    found = terrain.walkable.ravel()[terrain.frame.cells(np.column_stack([x, y]))]
    assert np.array_equal(found, MASK[rows, columns])


@pytest.mark.parametrize("transform", [UTM["transform"], Affine(3, 4, 100, 4, -3, 200)])
def test_square_cells_are_kept(tmp_path, transform):
    path = write_raster(tmp_path / "a.tif", MASK, crs="EPSG:32632", transform=transform)
    terrain = read(path)
    assert np.array_equal(terrain.walkable, MASK)
    assert (terrain.frame.transform, terrain.frame.crs) == (transform[:6], "EPSG:32632")
    assert "--cell-size does not apply" in refusal(path, cell_size=2)


@pytest.mark.parametrize(
    "cells", [(10, 0, 0, -30), (30, 0, 0, 20), (6, 4, 8, -3), (10, -4, 0, -10), (9, 5, 0, 10)]
)
def test_other_cells_are_made_square(tmp_path, cells):
    transform = Affine(*cells[:2], 500, *cells[2:], 900)
    terrain = read(write_raster(tmp_path / "a.tif", MASK, transform=transform))
    area = terrain.walkable.sum() * terrain.cell_size**2
    assert area == pytest.approx(MASK.sum() * abs(transform.determinant), rel=0.02)
    assert_in_place(terrain, transform)


@pytest.mark.parametrize(
    ("west", "north", "step", "crs"),
    [
        (10.5, 60, 0.001, "EPSG:32632"),
        (-70.5, -33, 0.001, "EPSG:32719"),
        (179.97, -17, 0.001, "EPSG:32701"),
        (262, 33, 0.001, "EPSG:32614"),
        (0, 50, 0.2, "PROJCS"),
    ],
)
def test_degrees_become_true_metres(tmp_path, caplog, west, north, step, crs):
    transform = Affine(step, 0, west, 0, -step, north)
    terrain = read(write_raster(tmp_path / "a.tif", MASK, crs="EPSG:4326", transform=transform))
    assert terrain.frame.crs.startswith(crs)
    latitudes = np.radians(north - step * (np.arange(48) + 0.5))
    area = (MASK.sum(axis=1) * np.cos(latitudes)).sum() * (step * 111_195) ** 2
    assert terrain.walkable.sum() * terrain.cell_size**2 == pytest.approx(area, rel=0.02)
    assert_in_place(terrain, transform, "EPSG:4326")
    assert not caplog.records


@pytest.mark.parametrize("west", [-180, 0])
def test_the_whole_world_keeps_its_areas_and_says_so(tmp_path, caplog, west):
    mask, transform = np.uint8(two_rooms(18)), Affine(0.5, 0, west, 0, -0.35, 72)
    terrain = read(write_raster(tmp_path / "a.tif", mask, crs="EPSG:4326", transform=transform))
    latitudes = np.radians(72 - 0.35 * (np.arange(len(mask)) + 0.5))
    area = (mask.sum(axis=1) * np.cos(latitudes)).sum() * 0.5 * 0.35 * 111_195**2
    assert terrain.walkable.sum() * terrain.cell_size**2 == pytest.approx(area, rel=0.01)
    assert "true areas" in caplog.text


def test_metres_labelled_as_degrees(tmp_path):
    path = write_raster(tmp_path / "a.tif", MASK, **UTM | {"crs": "EPSG:4326"})
    assert "off the globe" in refusal(path)


def test_a_ridge_with_a_pass_and_a_lake(tmp_path):
    y, x = np.mgrid[:60, :80]
    ridge = 600 * np.exp(-(((x - 40) / 8) ** 2)) * (1 - np.exp(-(((y - 30) / 9) ** 4)))
    height = np.float32(100 + ridge - 0.5 * (x < 5))
    height[10, 70] = -9999
    path = write_raster(tmp_path / "a.tif", height, nodata=-9999, **UTM)
    assert "--max-slope" in refusal(path)
    terrain = read(path, max_slope=15, water_level=99.75)
    assert terrain.walkable[30, 5:].all()
    assert not terrain.walkable[:15, 34].any()
    assert not terrain.walkable[:, :5].any()
    assert terrain.walkable[9:12, 69:72].sum() == 8
    assert np.array_equal(terrain.height[terrain.walkable], height[terrain.walkable])


@pytest.mark.parametrize(
    ("settings", "unit", "run"),
    [
        ({}, None, 1),
        (UTM, None, 30),
        ({"crs": "EPSG:2263", "transform": Affine(10, 0, 1e6, 0, -10, 2e5)}, None, 10),
        ({"crs": "EPSG:2263", "transform": Affine(10, 0, 1e6, 0, -10, 2e5)}, "m", 3.048),
        (UTM, "ftUS", 98.4),
        (UTM, "US survey foot", 98.4),
        (UTM, "Centimeters", 3000),
        (UTM, "m a.s.l.", 30),
        ({"crs": "EPSG:4087", "transform": Affine(10, 0, 1e6, 0, -10, 6_679_169)}, None, 5),
        ({"crs": "EPSG:3031", "transform": Affine(10, 0, 0, 0, -10, 0)}, None, 10.28),
        ({"crs": "IAU_2015:30100", "transform": Affine(0.001, 0, 9, 0, -0.001, 0)}, None, 30.3),
        ({"crs": "ESRI:104905", "transform": Affine(0.001, 0, 9, 0, -0.001, 60)}, None, 29.7),
        ({"crs": "EPSG:3857", "transform": Affine(10, 0, 0, 0, -10, 8_400_000)}, None, 5),
        ({"crs": "EPSG:4326", "transform": Affine(0.001, 0, 9, 0, -0.001, 60)}, None, 55.8),
    ],
)
@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_slope_is_measured_on_the_ground(tmp_path, settings, unit, run):
    height = np.tile(np.arange(60) * run * math.tan(math.radians(20)), (60, 1))
    path = write_raster(tmp_path / "a.tif", height, **settings)
    if unit:
        with rasterio.open(path, "r+") as dataset:
            dataset.units = (unit,)
    assert read(path, max_slope=19).walkable.mean() < 0.05
    assert read(path, max_slope=21).walkable.mean() > 0.95


def test_an_unknown_unit_is_refused(tmp_path):
    with rasterio.open(path := write_raster(tmp_path / "a.tif", MASK, **UTM), "r+") as dataset:
        dataset.units = ("cubit",)
    assert "'cubit', which is no known unit" in refusal(path, max_slope=20)
    assert np.array_equal(read(path).walkable, MASK)


def test_slope_in_a_projection_that_shears(tmp_path):
    crs, cells = "ESRI:54008", Affine(30, 0, 7e6, 0, -30, 5.5e6)
    rows, columns = np.mgrid[:40, :40].reshape(2, -1)
    east, _ = warp.transform(crs, "EPSG:32647", *rasterio.transform.xy(cells, rows, columns))
    height = np.reshape(east - np.min(east), (40, 40)) * math.tan(math.radians(20))
    path = write_raster(tmp_path / "a.tif", height, crs=crs, transform=cells)
    assert [read(path, max_slope=limit).walkable.mean() for limit in (19, 21)] == [0, 1]


def test_a_map_that_reaches_off_the_globe(tmp_path):
    cells = Affine(460_000, 0, -18.4e6, 0, -400_000, 9.6e6)
    path = write_raster(tmp_path / "a.tif", MASK, crs="ESRI:54009", transform=cells)
    assert read(path, max_slope=1).walkable.all()


def test_no_step_between_walkable_neighbours_is_too_steep(tmp_path):
    height = np.random.default_rng(0).normal(0, 0.25, (60, 60))
    height[:, 40:] = 9 - abs(np.arange(20) - 10)
    np.save(tmp_path / "a.npy", height)
    ground = read(tmp_path / "a.npy", max_slope=20).walkable
    assert ground.any() and not ground[:, 41:].any()
    known = np.pad(np.where(ground, height, np.nan), 1, constant_values=np.nan)
    for step in ((0, 1), (1, 0), (1, 1), (1, -1)):
        rise = np.nanmax(np.abs(known - np.roll(known, step, (0, 1))))
        assert math.degrees(math.atan(rise / math.hypot(*step))) <= 20.001


@pytest.mark.parametrize("name", ["a.tfw", "a.TFW", "a.tifw", "a.wld"])
def test_a_world_file_places_an_image(tmp_path, name):
    path = write_raster(tmp_path / "a.tif", MASK)
    (tmp_path / name).write_text("30,0\r\n0\r\n0\r\n-30,0\r\n615\r\n885\r\n", "utf-8-sig")
    assert read(path).frame.transform == (30, 0, 600, 0, -30, 900)
    assert read(path, cell_size=2).frame.transform == (2, 0, 0, 0, 2, 0)
    (tmp_path / name).write_text("0.001 0 0 -0.001 9 46")
    assert "may be in degrees" in refusal(path, max_slope=20)
    (tmp_path / name).write_text("30")
    assert f"{name}: expected six numbers" in refusal(path)
    assert read(write_raster(path, MASK, **UTM)).frame.transform == UTM["transform"][:6]


@pytest.mark.parametrize("crs", ["EPSG:4326", "ESRI:104905"])
def test_a_path_between_longitudes_and_latitudes(tmp_path, analyze, terrain, crs):
    cells = Affine(0.001, 0, -70.5, 0, -0.001, -33)
    m = analyze(read(write_raster(tmp_path / "a.tif", MASK, crs=crs, transform=cells)))
    ends = (-70.49, -33.01, -70.43, -33.04)
    (found,) = json.loads(terrain("path", m.name, *ends, "--lonlat", "--format", "json")[1])
    assert found["length"] == pytest.approx(m.distance(found["points"][0], found["points"][-1]))
    assert [*found["lonlat"][0], *found["lonlat"][-1]] == pytest.approx(ends, abs=0.001)
    assert "lon" in terrain("path", m.name, *ends, "--lonlat")[1]
    assert "longitude first" in terrain("path", m.name, 33, 170, 33, 171, "--lonlat")[2]
    assert "needs a map with a CRS" in terrain("path", analyze(MASK).name, *ends, "--lonlat")[2]


@pytest.mark.parametrize("scale", [0.001, 1, 250])
def test_levels_suit_the_scale_of_an_elevation_model(tmp_path, analyze, scale):
    y, x = np.mgrid[:60, :80]
    ridge = np.maximum(0, 6 - abs(x - 40)) * np.clip((abs(y - 30) - 4) / 3, 0, 1)
    np.save(tmp_path / "a.npy", (ridge + 0.05 * x) * scale)
    options = {"max_slope": 20, "cell_size": scale}
    m = analyze(read(tmp_path / "a.npy", **options))
    assert [c.is_ramp for c in m.chokepoints] == [False]
    assert not m.terrain.walkable[10, 35] and m.snap((35.5 * scale, 10.5 * scale))
    assert read(tmp_path / "a.npy", {"level_step": 7}, **options).profile.level_step == 7
    for limit in (0, 90):
        assert read(tmp_path / "a.npy", max_slope=limit).profile.level_step < 30 * max(scale, 1)


def test_heights_and_classes_are_no_masks(tmp_path):
    y, x = np.mgrid[:60, :80]
    island = np.maximum(0, 250 - 12 * np.hypot(x - 40, y - 30))
    mesa = np.minimum(200, 12 * np.hypot(x - 40, y - 30))
    terraces = x // 20 * 80
    for grid in (
        np.uint8(island),
        island / 250,
        np.int16(mesa),
        np.int16(terraces),
        np.uint8(x % 5),
    ):
        assert "not a mask" in refusal(write_raster(tmp_path / "a.tif", grid, **UTM))


@needs_maps
def test_real_rasters():
    folder = MAPS / "geotiff"
    for name, code in {"dem": 32614, "elev": 32632, "elev_vinschgau": 32632}.items():
        assert "not a mask" in refusal(folder / f"{name}.tif")
        terrain = read(folder / f"{name}.tif", max_slope=20)
        assert terrain.frame.crs == f"EPSG:{code}"
        assert 0.2 < terrain.walkable.mean() < 0.99
    assert "ambiguous" in refusal(folder / "shade.tif")
    assert read(folder / "shade.tif", invert=True).walkable.mean() == pytest.approx(0.119, 0.01)
    assert read(folder / "rotated.tif", threshold=49).walkable.sum() == 200
    assert read(folder / "world.byte.tif").frame.crs == "EPSG:6933"
