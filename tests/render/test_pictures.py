import io
import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageColor

import pipeline
from pipeline.cli.render import STAGES as LISTED_STAGES
from pipeline.render import colours, png_bytes, render
from pipeline.render.stages import STAGES
from tests.render.maps import AWKWARD, EXAMPLE, FRAMES, analysed, at, rooms

SVG = "{http://www.w3.org/2000/svg}"


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)


def colour_at(m, image, point):
    x_min, y_min, x_max, y_max = m.frame.bounds
    down = y_max - point[1] if m.frame.y_up else point[1] - y_min
    scale = image.shape[1] / (x_max - x_min)
    return tuple(image[int(down * scale), int((point[0] - x_min) * scale)])


def rgb(colour):
    return ImageColor.getrgb(colour)


@pytest.mark.parametrize("frame", FRAMES)
def test_things_are_where_the_map_puts_them(db, frame):
    m = analysed(db, frame)
    image = pixels(png_bytes(m))
    door = next(c for c in m.chokepoints if not c.blocked)
    assert colour_at(m, image, door.center) == (255, 0, 0)
    assert colour_at(m, image, at(m, 10, 50)) == rgb(colours.WALL)
    assert colour_at(m, image, at(m, 3.7, 15.7)) == rgb(colours.OBJECTS["mineral"])
    assert colour_at(m, image, at(m, 65, 49)) == rgb(colours.BLOCKER)
    assert colour_at(m, image, m.bases[0].position) == rgb(colours.START)
    grounds = {colour_at(m, image, at(m, *cell)) for cell in ((25, 5), (40, 50), (90, 35))}
    assert len(grounds - {rgb(colours.WALL)}) == 3


@pytest.mark.parametrize(("frame", "view"), [("y-up", "top"), ("turned", "top"), ("plain", "iso")])
def test_a_browser_draws_the_svg_as_the_png(db, browser, tmp_path, frame, view):
    m = analysed(db, frame)
    options = {"view": view, "size": 600, "route": [at(m, 5, 5), at(m, 50, 8)]}
    render(m, tmp_path / "map.svg", **options)
    expected = pixels(png_bytes(m, **options))
    browser.set_window_size(900, 900)
    browser.get((tmp_path / "map.svg").as_uri())
    drawn = pixels(browser.get_screenshot_as_png())[: expected.shape[0], : expected.shape[1]]
    assert (np.abs(drawn - expected).max(axis=2) > 20).mean() < 0.03


def test_each_stage_has_its_own_picture(real, tmp_path):
    m = real(EXAMPLE)
    assert LISTED_STAGES.split(", ") == list(STAGES)
    assert len({png_bytes(m, stage, size=200) for stage in STAGES}) == len(STAGES)
    for stage in STAGES:
        render(m, tmp_path / "stage.svg", stage, size=200)
        assert ElementTree.parse(tmp_path / "stage.svg").getroot().tag == f"{SVG}svg"


@pytest.mark.parametrize(
    "grid",
    [np.ones((1, 1)), np.zeros((1, 1)), np.ones((1, 3000)), np.indices((16, 16)).sum(axis=0) % 2],
    ids=["one-cell", "blocked", "strip", "checkerboard"],
)
def test_corner_cases_have_every_picture(analyze, tmp_path, grid):
    m = analyze(grid)
    for stage in (None, *STAGES):
        for view in ("top", "iso"):
            assert pixels(png_bytes(m, stage, view, size=32)).shape[1] == 32
            render(m, tmp_path / "map.svg", stage, view, size=32)
    render(m, tmp_path / "map.html")
    assert 900 <= pixels(png_bytes(m)).shape[1] <= 2048


def test_a_changed_map_is_drawn_as_it_now_is(db):
    m = analysed(db).without([1]).with_buildings([(50, 20, 4, 4)])
    image = pixels(png_bytes(m))
    assert colour_at(m, image, (49, 19)) == rgb(colours.OBJECTS["building"])
    assert not (image == rgb(colours.BLOCKER)).all(axis=2).any()


def test_thin_walls_stay_visible_in_a_small_picture(analyze):
    grid = np.ones((400, 400), bool)
    grid[:, 201] = False
    row = pixels(png_bytes(analyze(grid), "map", size=50))[10].sum(axis=1)
    assert row.argmin() == 25 and row[25] < row[0] - 30


def test_a_chokepoint_narrower_than_a_pixel_shows(analyze):
    grid = np.ones((200, 400), bool)
    grid[:, 200] = np.arange(200) == 100
    red, green, _ = pixels(png_bytes(analyze(grid), size=50))[12, 25]
    assert red > 200 and green < 60


def test_neighbours_never_share_a_colour():
    # Hubs in a chain, each with more spokes than there are colours.
    hubs, spokes = 20, 30
    pairs = [(hub, hub + 1) for hub in range(1, hubs)]
    pairs += [(1 + n // spokes, hubs + 1 + n) for n in range(hubs * spokes)]
    neighbors = [[] for _ in range(hubs * (spokes + 1))]
    for one, other in pairs:
        neighbors[one - 1].append(other)
        neighbors[other - 1].append(one)
    colour = colours.tell_apart(neighbors)
    assert colour[1:].all() and all(colour[one] != colour[other] for one, other in pairs)
    assert colours.touching(np.array([[1, 2, 0], [1, 3, 4]])) == [[2, 3], [1, 3], [1, 2, 4], [3]]


@pytest.mark.parametrize("middle", [50, 50.5])
def test_overlays(db, middle):
    m = analysed(db, "y-up")
    heat = middle - np.indices(m.labels.shape)[1].astype(float)
    heat[0, 0], heat[3, 3] = np.nan, np.inf
    route, mark = [at(m, 36, 40), at(m, 46, 40)], at(m, 90, 40)
    image = pixels(png_bytes(m, heat=heat, route=route, marks={"goal": mark}, size=1000))
    red, _, blue = colour_at(m, image, at(m, 10, 5))
    assert blue > red + 50
    red, _, blue = colour_at(m, image, at(m, 90, 55))
    assert red > blue + 50
    assert image[300, 495:515].sum(axis=1).min() < 150
    assert colour_at(m, image, at(m, 41, 40)) == rgb(colours.PATH)
    assert colour_at(m, image, mark) == (255, 255, 255)


def test_names_stay_text_in_svg(db, tmp_path):
    m = db.analyze(rooms(), AWKWARD + " svg")
    render(m, tmp_path / "map.svg", marks={"<i>\0": (40, 40)})
    root = ElementTree.parse(tmp_path / "map.svg").getroot()
    titles = [title.text for title in root.iter(f"{SVG}title")]
    assert {m.name, f"destructible 1: {AWKWARD}", "region 3"} <= set(titles)
    assert {"<i> ", "B1 main"} <= {text.text for text in root.iter(f"{SVG}text")}


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("map.jpg", {}, r"\.png, \.svg, \.html"),
        ("absent/map.png", {}, "absent/map.png: No such file"),
        ("map.png", {"stage": "roads"}, "the stages are map, obstacles"),
        ("map.png", {"view": "side"}, "top or iso"),
        ("map.png", {"size": 10**6}, "size must be"),
        ("map.png", {"heat": np.zeros((2, 2))}, "shape"),
        ("map.png", {"route": [(0, 0), (1e9, 0)]}, "off the map"),
        ("map.html", {"view": "iso"}, r"needs a \.png"),
    ],
)
def test_a_bad_request_writes_nothing(db, tmp_path, name, options, message):
    with pytest.raises(pipeline.TerrainError, match=message):
        render(analysed(db), tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_the_command_needs_no_compiler(db, url, tmp_path):
    m, path = analysed(db), tmp_path / "MAP.PNG"
    code = "import sys, pipeline.cli as c; sys.exit(c.main(sys.argv[1:]) or 'numba' in sys.modules)"
    subprocess.run(
        [sys.executable, "-c", code, "render", m.name, "-o", path],
        env=os.environ | {"TERRAIN_DATABASE_URL": url},
        check=True,
    )
    assert path.read_bytes() == m._repr_png_()
