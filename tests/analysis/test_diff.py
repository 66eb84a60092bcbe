import json

import numpy as np
import pytest
from PIL import Image, ImageColor

import pipeline
from pipeline.render.diff import CHANGES, GROUND
from tests.analysis.test_roles import arena
from tests.grids import box, carve

SIDE_DOOR = (40, 27, 3, 15), (40, 39, 46, 3)


def listed(db, before, after, *kinds):
    rows = db.diff(before.name, after.name)
    return [
        (row["kind"], row["change"], row["measure"], row["before"], row["after"])
        for row in rows
        if row["kind"] in kinds or not kinds
    ]


@pytest.fixture(scope="module")
def plain(analyze):
    return analyze(arena())


@pytest.fixture(scope="module")
def narrowed(analyze):
    return analyze(arena(narrow=1))


def test_a_map_does_not_differ_from_itself_or_its_copy(analyze, db, terrain, plain):
    assert listed(db, plain, plain) == listed(db, plain, analyze(arena())) == []
    assert terrain("diff", plain.name, plain.name)[1].startswith("No change")


def test_a_narrowed_ramp_gives_a_few_lines_in_python_and_in_sql(db, plain, narrowed):
    area = plain.terrain.walkable.sum()
    assert listed(db, plain, narrowed, "chokepoint", "base", "balance") == [
        ("chokepoint", "changed", "width", 4, 3),
        ("balance", "now unequal", "spread", 0, 0.25),
    ]
    assert ("ground", "changed", "walkable area", area, area - 2) in listed(db, plain, narrowed)
    query = "SELECT kind, change, measure, before, after FROM terrain.diff(%s, %s)"
    assert db.table(query, [plain.name, narrowed.name])[1] == listed(db, plain, narrowed)
    assert listed(db, narrowed, plain, "balance") == [("balance", "now equal", "spread", 0.25, 0)]


def test_what_appears_one_way_goes_the_other_and_new_ids_are_no_change(analyze, db, plain):
    opened = analyze(arena(*SIDE_DOOR))
    there, back = (listed(db, *maps, "chokepoint") for maps in ((plain, opened), (opened, plain)))
    assert len(there) == len(opened.chokepoints) - len(plain.chokepoints) > 0
    assert {row[1] for row in there} == {"appeared"} and {row[1] for row in back} == {"went"}


def test_rocks_close_a_chokepoint_and_cut_a_base_off(analyze, db, plain):
    rocks = box("destructible", 95, 27, 5, 2)
    rows = listed(db, plain, analyze(arena().replace(objects=[*arena().objects, rocks])))
    assert ("chokepoint", "changed", "open width", 5, 0) in rows
    assert ("base", "changed", "is island", 0, 1) in rows
    assert [row[4] for row in rows if row[0] == "distance"] == [np.inf]


def test_a_lost_natural_is_one_line_of_the_balance(analyze, db, plain):
    ground = arena().walkable.copy()
    ground[:, 55:57] = ground[:, 27:29] = False
    rows = db.diff(plain.name, analyze(arena().replace(walkable=ground)).name)
    assert [r["name"] for r in rows if "natural" in r["name"]] == ["natural ground distance"]
    assert sum(row["name"].startswith("former chokepoint") for row in rows) == 2


def test_a_base_is_followed_as_it_moves_and_missed_when_it_goes(analyze, db):
    def with_base(*xs):
        line = [box("mineral", x + 2 * n, 12, 2, 1, amount=900) for x in xs for n in range(5)]
        return analyze(carve(40, 80, (1, 1, 78, 38)), objects=line)

    first = with_base(10)
    assert listed(db, first, with_base(13)) == [("base", "moved", "distance moved", None, 3)]
    assert listed(db, first, with_base(60)) == [
        ("base", "went", "resources", 5, None),
        ("base", "appeared", "resources", None, 5),
    ]


def test_a_wall_that_moves_is_a_change_though_the_area_stays(analyze, db):
    one, other = (analyze(carve(20, 30, (x, 1, 18, 18))) for x in (1, 2))
    assert ("ground", "changed", "walkable area", 324, 324) in listed(db, one, other)


def test_an_unknown_map_is_an_error_and_not_an_empty_diff(db, terrain, plain):
    assert terrain("diff", plain.name, "nowhere")[0] == 1
    with pytest.raises(pipeline.TerrainError, match="no map is named 'nowhere'"):
        db.sql("SELECT * FROM terrain.diff('nowhere', %s)", [plain.name])


def test_the_command_prints_and_draws(terrain, plain, narrowed, tmp_path):
    status, out, _ = terrain("diff", plain.name, narrowed.name, "-o", tmp_path / "diff.png")
    assert status == 0 and "now unequal" in out and "(56, 22.5)" in out
    above_key = np.array(Image.open(tmp_path / "diff.png"))[:-28]
    for colour in (CHANGES["changed"], GROUND["now blocked"]):
        assert (above_key == ImageColor.getrgb(colour)).all(axis=2).any()
    out = terrain("diff", plain.name, narrowed.name, "--format", "json", "-o", tmp_path / "d.svg")
    assert [row["after"] for row in json.loads(out[1]) if row["kind"] == "chokepoint"] == [3]


def test_replacing_a_map_says_what_changed(terrain, tmp_path):
    def store(door, *options):
        ground = carve(30, 60, (1, 1, 28, 28), (31, 1, 28, 28), (29, 10, 2, door))
        Image.fromarray(ground).save(tmp_path / "edited-rooms.png")
        return terrain("analyze", tmp_path / "edited-rooms.png", "--replace", *options)

    assert "change" not in store(6)[1]
    assert "No change" in store(6)[1]
    assert "chokepoint 1 at (30, 12): width 6 -> 4" in store(4)[1]
    _, out, errors = store(5, "--format", "json")
    assert len(json.loads(out)) == 1 and "width 4 -> 5" in errors
