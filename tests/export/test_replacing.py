"""No output takes the place of a file that a user made or changed."""

import json
import os
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from PIL import Image

import pipeline
from pipeline.export import export
from pipeline.formats.folder import write_folder
from pipeline.output import replacing, seals
from pipeline.render import render
from tests.render.maps import analysed

CRS = "EPSG:3857"
PICTURES = (".png", ".svg", ".html")
SUFFIXES = (*PICTURES, ".geojson", ".gpkg", ".tif", ".json", ".npz")


def write(m, path, **options):
    (render if path.suffix in PICTURES else export)(m, path, **options)


def assert_is_kept(m, path):
    before = path.read_bytes()
    with pytest.raises(pipeline.TerrainError, match=f"{path.suffix}: exists.*--replace"):
        write(m, path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]
    write(m, path, replace=True)
    write(m, path)


def edit(path):
    """Change a file as its usual editor would, which keeps the seal."""
    match path.suffix:
        case ".gpkg":
            point = shapely.to_wkb(shapely.points([(1, 1)]))
            pyogrio.raw.write(path, point, [], [], layer="mine", geometry_type="Point", crs=CRS)
        case ".tif":
            with rasterio.open(path, "r+") as file:
                file.update_tags(surveyed="May")
        case ".npz":
            with zipfile.ZipFile(path, "a") as archive:
                archive.writestr("mine.npy", b"")
        case ".png":
            with Image.open(path) as image:
                image.rotate(180).save(path)
        case _:
            path.write_bytes(b" " + path.read_bytes())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_only_our_own_unchanged_output_is_replaced(db, tmp_path, suffix):
    m, path = analysed(db), tmp_path / f"a #1{'?' * (os.name != 'nt')}{suffix}"
    path.touch()
    write(m, path)
    write(m, path)
    edit(path)
    assert_is_kept(m, path)
    if suffix != ".gpkg":
        data = bytearray(path.read_bytes())
        data[len(data) // 2] ^= 1
        path.write_bytes(data)
        assert_is_kept(m, path)
    for foreign in (b"mine", b"PK", b"{}", b"SQLite format 3\0 and no more"):
        path.write_bytes(foreign)
        assert_is_kept(m, path)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", [".svg", ".html", ".geojson", ".gpkg", ".tif", ".json"])
def test_output_with_no_seal_is_known_by_its_layout(db, tmp_path, monkeypatch, suffix):
    m, path = analysed(db), tmp_path / f"a{suffix}"
    monkeypatch.setattr(seals, "seal", lambda path: None)
    monkeypatch.setattr("pipeline.export.text.VERSION", "0.1.2")
    for _ in range(2):
        write(m, path)
        if suffix == ".gpkg":
            drop_newer_columns(path)
    edit(path)
    monkeypatch.undo()
    assert_is_kept(m, path)


def drop_newer_columns(path):
    with closing(sqlite3.connect(path, autocommit=True)) as package:
        package.execute("PRAGMA writable_schema = ON")  # its triggers call functions of GDAL's
        added = package.execute(
            "SELECT table_name, name FROM gpkg_contents, pragma_table_info(table_name) "
            "WHERE name IN ('key', 'is_scrap')"
        )
        for table, column in added.fetchall():
            package.execute(f'ALTER TABLE "{table}" DROP COLUMN "{column}"')


def test_a_geopackage_may_be_opened_but_not_edited(db, tmp_path):
    m, path = analysed(db), tmp_path / "a.gpkg"
    for statement in ("PRAGMA journal_mode = WAL", "DELETE FROM regions WHERE id = 1"):
        export(m, path)
        with closing(sqlite3.connect(path, autocommit=True)) as package:
            package.execute(statement)
    assert_is_kept(m, path)


def test_sealed_files_are_well_formed(db, tmp_path):
    m = analysed(db)
    for suffix in (".png", ".svg", ".json"):
        write(m, tmp_path / f"a{suffix}")
    for _ in range(2):
        with replacing(tmp_path / "a.gif") as draft:
            Image.new("P", (4, 4)).save(draft)
    for name in ("a.png", "a.gif"):
        with Image.open(tmp_path / name) as image:
            image.verify()
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")
    assert json.loads((tmp_path / "a.json").read_text())["generator"].startswith("terrain-pipeline")


def test_every_command_takes_replace(db, terrain, tmp_path):
    m, picture = analysed(db), tmp_path / "a.png"
    (x, y), units = m.regions[0].center, tmp_path / "units.csv"
    units.write_text(f"x,y,strength\n{x},{y},1\n")
    for *command, path in (
        ("render", m.name, picture),
        ("path", m.name, x, y, x, y, picture),
        ("influence", m.name, units, picture),
        ("export", m.name, tmp_path / "a.npz"),
    ):
        path.write_text("mine")
        status, _, error = terrain(*command, "-o", path)
        assert status == 1 and "--replace" in error and path.read_text() == "mine"
        assert terrain(*command, "-o", path, "--replace")[0] == 0


def test_a_folder_gives_up_only_its_map(tmp_path):
    ground = np.ones((4, 4), bool)
    write_folder(pipeline.Terrain(ground, height=ground * 7), tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    second = pipeline.Terrain(ground, height=ground * 0.5)
    with pytest.raises(pipeline.TerrainError, match="--replace"):
        write_folder(second, tmp_path)
    write_folder(second, tmp_path, replace=True)
    assert pipeline.read(tmp_path).digest == second.digest
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_any_name_can_be_piped_under_a_windows_code_page(url):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "TERRAIN_DATABASE_URL": url}
    command = [sys.executable, "-m", "pipeline", "sql", "SELECT '투혼' AS name"]
    assert "투혼".encode() in subprocess.check_output(command, env=environment)
