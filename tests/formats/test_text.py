"""Moving AI and ROS maps."""

import math

import numpy as np
import pytest
from PIL import Image

from pipeline.errors import TerrainError
from pipeline.formats import read
from pipeline.formats.movingai import read_scenarios
from tests.formats.samples import movingai_text, refusal, ros_text, two_rooms
from tests.shared import MAPS, needs_maps, real_maps

MASK = two_rooms()
TEXT = movingai_text(MASK)
SAVED_AS = {
    "clean": lambda text: text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "blank lines": lambda text: (text + "\n \n\r\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "trailing spaces": lambda text: text.replace("\n", " \n").encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_text_as_people_save_it(tmp_path, form):
    name = "지도 [v2] (1)"
    Image.fromarray(MASK * np.uint8(254)).save(tmp_path / f"{name}.PGM")
    for suffix, text in {".MAP": TEXT, ".YAML": ros_text(image=f"{name}.PGM")}.items():
        (path := tmp_path / f"{name}{suffix}").write_bytes(SAVED_AS[form](text))
        assert np.array_equal(read(path).walkable, MASK)
        assert read(path).name == name
    path.write_bytes(SAVED_AS[form](f"version 1.0\n3\t{name}.map\t40\t24\t2\t3\t4\t3\t2.0\n"))
    assert read_scenarios(path) == [(3, f"{name}.map", 40, 24, (2.5, 3.5), (4.5, 3.5), 2)]


def test_moving_ai_letters(tmp_path):
    (path := tmp_path / "a.map").write_text("type octile\nwidth 8\nheight 1\nmap\n.GSE@OTW")
    assert read(path).walkable.tolist() == [[True] * 4 + [False] * 4]
    assert read(path, cell_size=2).frame.bounds == (0, 0, 16, 2)
    assert "--threshold does not apply" in refusal(path, threshold=1)


@pytest.mark.parametrize("seed", range(3))
def test_rooms_of_three_cells_are_regions(tmp_path, analyze, seed):
    ground, random = np.ones((33, 33), bool), np.random.default_rng(seed)
    ground[::4] = ground[:, ::4] = False
    for wall in range(4, 32, 4):
        for room in range(1, 32, 4):
            ground[wall, room + random.integers(3)] = random.random() < 0.8
            ground[room + random.integers(3), wall] = random.random() < 0.8
    (path := tmp_path / "a.map").write_text(movingai_text(ground))
    assert len(analyze(read(path)).regions) == 64
    path.write_text(movingai_text(random.random((33, 33)) < 0.8))
    assert read(path).profile.min_radius == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace("@@..", "@..", 1), "line 7: 39 cells, but the header says 40"),
        (TEXT.replace("height 24", "height 25"), "line 29: the header says 25 rows"),
        (TEXT.replace("height 24", "height 23"), "line 28: the header says 23 rows"),
        (TEXT.replace("@@..", "@@.é", 1), "line 7, column 4: 'é' is not one of"),
        (TEXT.replace("height 24", "height 999999"), "the limit is 8192 x 8192"),
        (TEXT.replace("width 40", "width -40"), "line 3: expected"),
        (TEXT[:22], "line 3: the file ends in its header"),
        ('{"version": 3, "sources": []}', "line 1: expected a Moving AI header"),
    ],
    ids=range(8),
)
def test_bad_moving_ai_maps(tmp_path, text, message):
    (path := tmp_path / "a.map").write_text(text, "utf-8")
    assert message in refusal(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: expected 'version 1'"),
        ("version 1\n0 a.map 4 4 1 1 2 2", "line 2: expected bucket"),
        ("version 1\n0 a.map 4 4 1 1 2 4 3", "line 2: a point is off the 4 x 4 map"),
    ],
)
def test_bad_scenarios(tmp_path, text, message):
    (path := tmp_path / "a.scen").write_text(text)
    with pytest.raises(TerrainError, match=f"a.scen: {message}"):
        read_scenarios(path)


@pytest.mark.parametrize("path", real_maps("movingai/cities/*.scen", "movingai/dao/*.scen"))
def test_real_scenarios_start_and_end_on_ground(path):
    terrain = read(path.with_suffix(""))
    points = [point for problem in read_scenarios(path) for point in (problem.start, problem.goal)]
    assert points
    assert terrain.walkable.ravel()[terrain.frame.cells(points)].all()


@pytest.fixture
def ros(tmp_path):
    Image.fromarray(np.uint8([[0, 10, 100], [205, 254, 255]])).save(tmp_path / "floor.pgm")

    def save(**changes):
        (tmp_path / "floor.yaml").write_text(ros_text(**changes))
        return tmp_path / "floor.yaml"

    return save


@pytest.mark.parametrize(
    ("changes", "free"),
    [
        ({}, [0, 0, 0, 0, 1, 1]),
        ({"free_thresh": 0.25}, [0, 0, 0, 0, 1, 1]),
        ({"free_thresh": 0.25, "mode": "scale"}, [0, 0, 0, 1, 1, 1]),
        ({"free_thresh": 0}, [0, 0, 0, 0, 0, 1]),
        ({"origin": "[0, 0, .NaN]"}, [0, 0, 0, 0, 1, 1]),
        ({"negate": 1}, [1, 1, 0, 0, 0, 0]),
        ({"negate": "true", "mode": "Scale"}, [1, 1, 0, 0, 0, 0]),
        ({"mode": "raw", "negate": 1}, [1, 0, 0, 0, 0, 0]),
        ({"mode": "raw", "free_thresh": "5e-2"}, [1, 0, 0, 0, 0, 0]),
    ],
)
def test_ros_thresholds(ros, changes, free):
    assert read(ros(**changes)).walkable.ravel().tolist() == free


def test_ros_coordinates(ros):
    terrain = read(ros())
    assert (terrain.profile.name, terrain.frame.y_up) == ("indoor", True)
    assert terrain.frame.bounds == pytest.approx((-1, 2, -0.85, 2.1))
    assert terrain.frame.cell((-0.99, 2.01)) == (1, 0)
    turned = read(ros(origin=f"[-1, 2, {math.pi / 2}]")).frame
    assert turned.bounds == pytest.approx((-1.1, 2, -1, 2.15))
    assert turned.cell((-1.01, 2.14)) == (1, 2)


def test_ros_takes_the_luma_of_a_colour(ros, tmp_path):
    Image.fromarray(np.uint8([[[255, 255, 0], [255, 160, 255]]])).save(tmp_path / "floor.png")
    assert read(ros(image="floor.png")).walkable.tolist() == [[True, False]]


def test_ros_transparent_is_unknown(ros, tmp_path):
    Image.fromarray(np.uint8([[[255, 255], [255, 254]]])).save(tmp_path / "floor.png")
    assert read(ros(image="floor.png")).walkable.tolist() == [[True, False]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"image": "gone.pgm"}, "its image gone.pgm: No such file"),
        ({"image": "floor.yaml"}, "its image floor.yaml: not a whole"),
        ({"image": None}, "it has no image"),
        ({"resolution": "0,05"}, "resolution must be a number"),
        ({"resolution": 0}, "resolution must be a number"),
        ({"origin": "[0, 0]"}, "origin must be [x, y, yaw]"),
        ({"origin": "[0, 0, 0"}, "line 4: not YAML"),
        ({"free_thresh": 25}, "free_thresh must be a number from 0 to 1"),
        ({"mode": "binary"}, "mode must be one of"),
    ],
)
def test_bad_ros_maps(ros, changes, message):
    assert message in refusal(ros(**changes))


@needs_maps
def test_unmapped_grey_is_not_ground():
    for name, lowest in {"depot": 206, "tb3_sandbox": 206}.items():
        with Image.open(MAPS / "ros" / f"{name}.pgm") as image:
            expected = np.asarray(image) >= lowest
        assert np.array_equal(read(MAPS / "ros" / f"{name}.yaml").walkable, expected)
