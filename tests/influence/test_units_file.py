import json

import numpy as np
import pytest
from PIL import Image

import pipeline
from pipeline.formats.units_file import read_units
from pipeline.model.frame import Frame
from tests.strategy.scenes import two_rooms

CLEAN = "x,y,strength\n1200.5,3,2\n7,8.25,-1\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "units.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_units(path, Frame(2000, 2000))

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "sep=;\nX;Y;Strength\n1.200,5;3;2\n7;8,25;-1\n;;\n",
        'x,y,strength\n"1,200.5",3,2\n7,8.25,\N{MINUS SIGN}1',
        'x,y,strength\n"1200,5",3,2\n7,"8,25",-1',
        "Name; Strength ;y;x;\nJäger, 1st;2;3;1200.5;\n\nb;-1E+00;8.25;7;\n".encode("cp1252"),
        ",,,,\n,x,y,strength,side\n,1200.5,3,2,Friend\n,7,8.25,1,ENEMY\n",
    ],
)
def test_files_as_people_save_them(read, content):
    units = read(content)
    assert units["positions"].tolist() == [[1200.5, 3], [7, 8.25]]
    assert units["strengths"].tolist() == [2, -1]


def test_optional_columns_may_be_blank(read):
    units = read("x,y,strength,range,facing,flying\n1,1,1,5,1.5,TRUE\n2,2,2,,,\n3,3,3\n")
    assert units["ranges"].tolist() == [5, 0, 0]
    assert units["flying"].tolist() == [True, False, False]
    assert np.isnan(units["facings"]).tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "row 1: no column is named x"),
        (b"PK\x03\x04\x00\xff", "row 1"),
        ("x,y,x,strength\n", "row 1: two columns are named x"),
        (CLEAN + "\n1,5,2,5,3\n", "row 5: it has 5 cells for 3 columns"),
        (CLEAN + "1,,3\n", "row 4: y is empty"),
        (CLEAN + "1,2,#N/A\n", "row 4: strength must be a number"),
        (CLEAN + "1,2,nan\n", "row 4: strength must be a number"),
        (CLEAN + "1,2,1e999\n", "row 4: strength must be a number"),
        (CLEAN + '1,"2,5",3\n', "row 4: y must be a number such as 1.5"),
        (CLEAN + '1,"2,3\n', "row 4: not CSV"),
        (CLEAN + "9999,2,3\n", "row 4: the point .* is off the map"),
        ('x,y,strength\n"1,200",3,2\n', "row 2: .* thousands or decimals"),
        ("x;y;strength\n1.200;3;2\n", "row 2: .* thousands or decimals"),
        ("x,y,strength,side\n1,1,1,red\n", "row 2: side must be friend or enemy"),
        ("x,y,strength,side\n1,1,-1,friend\n", "row 2: a friend's strength"),
        ("x,y,strength,facing\n1,1,1,90\n", "row 2: facing is in radians"),
    ],
)
def test_bad_files_are_refused_with_the_row(read, content, message):
    with pytest.raises(pipeline.TerrainError, match=f"units.csv: {message}"):
        read(content)


def test_the_command_prints_draws_and_stores(analyze, terrain, db, tmp_path, monkeypatch):
    m = analyze(two_rooms())
    monkeypatch.chdir(tmp_path)
    (tmp_path / "units.csv").write_text("x,y,strength\n20,20,12\n60,20,-3\n78,20,-1\n")
    status, out, _ = terrain("influence", m.name, "units.csv", "--store", "now", "--format", "json")
    rows = {row["what"]: row for row in json.loads(out)}
    assert (status, rows["friends"]["advice"], rows["rear"]["x"]) == (0, "divide", 78)
    assert Image.open("units-influence.png").width > 86
    grid = m.influence([(20, 20), (60, 20), (78, 20)], [12, -3, -1]).grid
    sums = db.sql("SELECT region, sum FROM terrain.field_by_region WHERE map = %s", [m.name])
    wanted = {r.id: grid[m.labels == r.id].sum() for r in m.regions}
    assert {row["region"]: row["sum"] for row in sums} == pytest.approx(wanted, rel=1e-4)

    (tmp_path / "units.csv").write_text("x,y,strength\n")
    assert terrain("influence", m.name, "units.csv", "-o", "empty.svg")[0] == 0
    status, out, err = terrain("influence", m.name, "missing.csv")
    assert (status, out) == (1, "") and "missing.csv" in err


def test_a_title_and_sides_of_other_names(tmp_path):
    frame, path = Frame(20, 20), tmp_path / "units.csv"
    path.write_text('"Minute 5, x and y, in cells\n\nx;y;strength;side\n1;2;3;Blue\n4;5;6;red\n')
    assert read_units(path, frame, "blue")["strengths"].tolist() == [3, -6]
    assert read_units(path, frame, "RED,blue")["strengths"].tolist() == [3, 6]
    with pytest.raises(pipeline.TerrainError, match=r"row 4: side must be .* --friend"):
        read_units(path, frame)
    with pytest.raises(pipeline.TerrainError, match="'green'; the sides are 'blue', 'red'"):
        read_units(path, frame, "green")
