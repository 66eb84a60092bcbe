"""Pictures with more than one reading, and the options that choose one."""

import json
import re

import numpy as np
import pytest
from PIL import Image, ImageDraw

import pipeline
from pipeline.export import export
from pipeline.formats import read
from pipeline.formats.folder import write_folder
from pipeline.render import render
from tests.formats.samples import refusal, two_rooms

WHITE, BLACK, SEA = (255, 255, 255), (0, 0, 0), (30, 70, 170)


def floor_cover():
    """Return how much of each pixel of a plan is floor: its walls have soft edges."""
    image = Image.new("L", (800, 600), 255)
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, 799, 599), outline=0, width=14)
    for wall in ((401, 0, 401, 250), (401, 330, 401, 600), (0, 150, 300, 500)):
        pen.line(wall, 0, 14)
    return np.asarray(image.reduce(4))[..., None] / 255


COVER = floor_cover()


def drawn(floor, walls):
    return np.uint8(COVER * floor + (1 - COVER) * walls + 0.5)


def patched(colour, patch, *places):
    grid = np.full((150, 200, 3), colour)
    for place in places:
        grid[place] = patch
    return grid


def on_nothing(colour):
    return drawn((*colour, 0), (*colour, 255))


LEFT, RULING = np.s_[:, :100], (np.s_[::10], np.s_[:, ::10])
#: Each picture, and options that read it.
DOUBTFUL = {
    "tinted": (drawn(patched(WHITE, (205, 230, 255), LEFT), BLACK), {"walkable": "white,cde6ff"}),
    "grey room": (drawn(patched(WHITE, 230, LEFT), BLACK), {"blocked": "black"}),
    "ruled": (drawn(patched(WHITE, 205, *RULING), BLACK), {"blocked": [BLACK]}),
    "blueprint": (drawn(SEA, WHITE), {"blocked": "#fff"}),
    "dark theme": (drawn((35, 35, 40), (230,) * 3), {"walkable": "rgb(35, 35, 40)"}),
    "lake": (drawn((34, 110, 34), (130, 180, 250)), {"walkable": "green", "blocked": "82b4fa"}),
    "minimap": (drawn(patched((60, 150, 60), 250, LEFT), SEA), {"walkable": "3c963c,white"}),
    "grey on nothing": (on_nothing((128,) * 3), {"walkable": "transparent"}),
    "white on nothing": (on_nothing(WHITE), {"blocked": "white"}),
    "black on nothing": (on_nothing(BLACK), {"blocked": "black"}),
}


@pytest.mark.parametrize("suffix", [".png", ".webp"])
@pytest.mark.parametrize("kind", DOUBTFUL)
def test_a_doubtful_picture_is_refused_and_read_by_its_colours(tmp_path, kind, suffix):
    pixels, options = DOUBTFUL[kind]
    Image.fromarray(pixels).save(path := tmp_path / f"a{suffix}", quality=95)
    if (kind, suffix) == ("ruled", ".webp"):
        options = {}  # Compression leaves its lines no flat grey, so they count as paper.
    else:
        assert re.search(r"Its colours are \S+ [\d.]+%.*--walkable", refusal(path))
    ground = read(path, **options).walkable
    assert ground[COVER[..., 0] == 1].all() and not ground[COVER[..., 0] == 0].any()


@pytest.mark.parametrize(
    "colours", [(WHITE, BLACK), ((250, 240, 215), (60, 40, 20)), ((220, 200, 140), SEA)]
)
@pytest.mark.parametrize("suffix", [".png", ".jpg", ".gif"])
def test_a_light_floor_with_dark_walls_needs_no_option(tmp_path, colours, suffix):
    Image.fromarray(drawn(*colours)).save(path := tmp_path / f"a{suffix}")
    ground = read(path).walkable
    assert ground[COVER[..., 0] == 1].all() and not ground[COVER[..., 0] == 0].any()


def test_a_margin_is_not_taken_for_the_ground(tmp_path):
    plan = np.where(two_rooms(4), 200, 0).astype(np.uint8)
    Image.fromarray(np.pad(plan, 30, constant_values=255)).save(path := tmp_path / "a.png")
    assert "margin" in refusal(path)
    assert np.array_equal(read(path, walkable="c8c8c8").walkable, np.pad(plan > 0, 30))
    assert "it has no #ff0000" in refusal(path, walkable="c8c8c8,red")
    assert "#ffffff is neither" in refusal(path, walkable="c8c8c8", blocked="black")


@pytest.mark.parametrize(
    "options",
    [
        {"walkable": "255,255,255"},
        {"walkable": ""},
        {"walkable": 7},
        {"blocked": [(0, 0, 256)]},
        {"walkable": "white", "blocked": "#fff"},
        {"walkable": "white", "invert": True},
        {"walkable": "white", "max_slope": 9},
    ],
)
def test_bad_colours(tmp_path, options):
    Image.fromarray(drawn(WHITE, BLACK)).save(path := tmp_path / "a.png")
    with pytest.raises(pipeline.TerrainError, match=r"--walkable|--blocked"):
        read(path, **options)


def test_the_commands_show_what_was_read(db, terrain, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ground = two_rooms()
    Image.fromarray(~ground).save("shown.png")
    write_folder(pipeline.Terrain(ground), "shown-folder")
    for source in (["shown.png", "--walkable", "black"], ["shown-folder"]):
        command = ("render", *source, "--stage", "map", "-o", "seen.png")
        assert terrain(*command, "--view", "iso")[0] == terrain(*command, "--size", 40)[0] == 0
        with Image.open("seen.png") as seen:
            assert np.array_equal(np.asarray(seen.convert("L")) > 160, ground)
    assert "--stage map" in terrain("render", "shown.png", "-o", "seen.png")[2]
    assert "shown" not in db.maps()
    assert "52.9%" in terrain("analyze", "shown.png", "--blocked", "white")[1]
    (row,) = json.loads(terrain("analyze", "shown.png", "--invert", "--format", "json")[1])
    assert (row["status"], row["walkable"]) == ("unchanged", pytest.approx(ground.mean(), 1e-5))


def test_a_name_keeps_its_no_break_space_and_joined_emoji(analyze, terrain, tmp_path):
    name = "Old\xa0mine \N{MAN}\N{ZERO WIDTH JOINER}\N{WRENCH}"
    things = [{"kind": "building", "x": 8, "y": 8, "width": 2, "height": 2, "name": name}]
    write_folder(pipeline.Terrain(two_rooms(), objects=things), tmp_path / "a")
    m = analyze(read(tmp_path / "a"))
    for suffix in ("json", "gpkg", "npz"):
        export(m, tmp_path / f"a.{suffix}")
    render(m, tmp_path / "a.svg")
    assert json.loads((tmp_path / "a.json").read_text())["objects"][0]["name"] == name
    assert pipeline.load(tmp_path / "a.npz").objects[0].name == name
    assert all(name.encode() in (tmp_path / f"a.{end}").read_bytes() for end in ("gpkg", "svg"))
    assert name in terrain("show", m.name, "objects")[1]
