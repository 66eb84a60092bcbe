"""The page in each browser. All its tests are in this file, so that each browser starts once."""

import itertools
import math
import re
from functools import cache

import numpy as np
import pytest
from selenium.webdriver import Keys

import pipeline
from pipeline.render import colours, features, render
from tests.render.browser import PHONE, Page
from tests.render.maps import AWKWARD, EXAMPLE, analysed, at, rooms
from tests.render.test_pictures import pixels, rgb


def colour_at(page, point):
    x, y = page.pixel(point)
    return tuple(pixels(page.screenshot())[int(y), int(x)])


def details(page, point, aside=(0, 0)):
    page.click(point, aside)
    text = page.text("#card")
    page.run(
        "byId('close').click(); view.map.setView(view.bounds.getCenter(), 0, {animate: false})"
    )
    return text.removeprefix("×\n")  # noqa: RUF001


def labels(page):
    return page.run("return layers.labels.placed().map(({ lines }) => lines.join(' '))")


def length(page):
    return float(page.text("#route strong").split()[0])


@pytest.mark.parametrize("frame", ["y-up", "turned"])
def test_the_map_is_drawn_in_place_and_a_click_gives_what_is_on_top(db, show, frame):
    m = analysed(db, frame)
    page = show(m)
    # The map's bounds fill 96% of the pane, with x to the right.
    pane, (low, high) = page.box("#map").reshape(2, 2), np.reshape(m.frame.bounds, (2, 2))
    scale = 0.96 * ((pane[1] - pane[0]) / (high - low)).min() * np.array([1, -1])
    expected = pane.mean(axis=0) + (low - high) / 2 * scale * (1, 1 if m.frame.y_up else -1)
    assert page.pixel(low) == pytest.approx(expected, abs=1.5)
    assert colour_at(page, at(m, 10, 50)) == rgb(colours.WALL)

    [shut] = (c for c in m.chokepoints if c.blocked)
    assert details(page, shut.center).startswith(f"Chokepoint C{shut.id}")
    assert details(page, at(m, 90, 35)).startswith(f"Region R{m.labels[35, 90]}")
    assert "7500" in details(page, m.bases[0].position)
    assert details(page, at(m, 10, 50)).startswith("Blocked")
    page.press("Chokepoints")
    assert details(page, shut.center).startswith(f"Object O{shut.blockers[0]}")


def test_details_have_units_positions_and_digits_for_small_values(analyze, show):
    m = analyze(rooms().walkable, transform=(0.001, 0, 0, 0, -0.001, 0), crs="EPSG:32614")
    door = m.chokepoints[0]
    text = show(m, address="#C1").text("#card")
    assert f"width {door.width:.5g} m" in text and door.width < 0.01
    assert f"position ({door.center.x:.6g}, {door.center.y:.6g})" in text


def test_one_background_shows_at_a_time_with_its_key_and_each_layer_shows(db, show):
    m = analysed(db)
    page = show(m, (800, 560))
    named = labels(page)
    page.press("Clearance")
    assert f"{m.clearance.max():g} cells" in page.text(".scale")
    page.press("Height")
    assert page.text(".scale").split() == ["0", "32"]
    assert colour_at(page, at(m, 25, 5)) == rgb("#fbf6ec")
    assert labels(page) == named and {"R1", "C1", "B1 start"} <= set(named)
    assert all(word in page.text("#legend") for word in ("mineral", "ramp", "start", "blocked"))
    views, boxes = set(), page.all("#overlays input")
    for box in boxes:
        box.click()
        views.add(pixels(page.screenshot())[:, int(page.box("#map")[0]) :].tobytes())
    assert len(views) == len(boxes) == 5


def test_search_links_the_address_and_the_keyboard_lead_to_features(db, show):
    m = analysed(db)
    door = m.chokepoints[0]
    page = show(m, address="#C1")
    assert page.text("#card-title") == "Chokepoint C1"
    page.press(f"R{door.region_b}", "#card")
    assert page.text("#card-title") == f"Region R{door.region_b}"
    assert page.browser.current_url.endswith(f"#R{door.region_b}")
    page.browser.back()
    page.run("")
    assert page.text("#card-title") == "Chokepoint C1"
    page.type("#search", "1")
    assert [line.text[:2] for line in page.all("#results a")] == ["B1", "C1", "R1", "O1"]
    page.type("#search", "C99")
    assert "no “C99”" in page.text("#results")
    page.type("#search", "start", Keys.ENTER)
    assert page.text("#card-title") == "Base B1"

    page.run("view.fit(); window.zoomed = new Promise((done) => view.map.once('zoomend', done))")
    page.one("#map").send_keys("+")
    assert not page.run("await zoomed; return view.map.getBounds().contains(view.bounds)")
    page.press("Fit")
    assert page.run("return view.map.getBounds().contains(view.bounds)")
    page.one("#map").send_keys(Keys.ENTER)
    assert page.one("#keys").is_displayed()
    assert page.text("#card-title") == f"Region R{m.labels[30, 50]}"
    page.one("#map").send_keys(Keys.ESCAPE)
    assert not page.one("#card").is_displayed() and "#" not in page.browser.current_url


def test_a_route_states_its_ends_and_names_the_blockers_which_can_go_and_come_back(db, show):
    m = analysed(db, "north-up")
    page, home = show(m, radii=[37]), m.bases[0].position
    [shut] = (c for c in m.chokepoints if c.blocked)
    page.press("Route")
    page.click(home, aside=(7, 5))
    page.click(at(m, 40, 40))
    ends = re.search(r"from B1 \((.+), (.+)\) to \((.+?), (.+?)\)", page.text("#route"))
    start, goal = np.array(ends.groups(), float).reshape(2, 2)
    assert tuple(start) == home and math.dist(goal, at(m, 40, 40)) < 10
    assert length(page) == pytest.approx(m.distance(start, goal), rel=1e-4)
    assert len(page.all("path.route")) == 3

    goal = at(m, 90, 40)
    page.type("#to", "{}, {}".format(*goal), Keys.ENTER)
    assert f"closed at C{shut.id} by O{shut.blockers[0]}" in page.text("#route")
    page.press("Destroy")
    cleared = m.without(shut.blockers)
    assert length(page) == pytest.approx(cleared.distance(home, goal), rel=1e-4)
    page.press("37 m")
    assert length(page) == pytest.approx(cleared.distance(home, goal, radius=37), rel=1e-4)
    page.press("90 m")
    assert "Only a smaller unit" in page.text("#route")
    page.press("0 m")
    page.press("Blockers")
    assert page.text("#route").startswith("No way")
    page.type("#to", "0, 0", Keys.ENTER)
    assert page.text("#route") == "(0, 0) is off the map."


@cache
def rocky(analyze, min_gap, width_step):
    """Rooms on two levels, with rubble, and with a rock in most doors."""
    random = np.random.default_rng(min_gap + width_step)
    walkable, objects = random.random((89, 89)) > 0.005, []
    walkable[29::30] = walkable[:, 29::30] = False
    for wall, middle in itertools.product((29, 59), (14, 44, 74)):
        for x, y in ((wall, middle), (middle, wall)):
            half = int(random.integers(1, 4))
            walkable[y - half : y + half + 1, x - half : x + half + 1] = True
            size = {"width": 2 * half + 1, "height": 2 * half + 1}
            if random.random() < 0.7:
                objects.append({"kind": "destructible", "x": x + 0.5, "y": y + 0.5} | size)
    height = np.zeros(walkable.shape, np.uint8)
    height[:, 58:] = height[26:32] = 5
    profile = {"min_gap": min_gap, "width_step": width_step}
    return analyze(pipeline.Terrain(walkable, height=height, objects=objects, profile=profile))


def check_routes(page, m, random, count):
    """Compare lengths for each radius, with no blockers destroyed, some, and all."""
    radii, zones = page.run("return [data.walking.radii, blockers.zones]")
    blockers = [m.terrain.objects[number - 1].position for number in features.blocker_ids(m)]
    found = []
    for gone in ([], zones[::2], zones[1::3], zones):
        # Ends fall anywhere, and often in or by a blocker.
        ends = m.frame.to_map(random.random((count, 2, 2)) * (m.frame.columns, m.frame.rows))
        for end in ends.reshape(-1, 2)[::3] if blockers else ():
            end[:] = random.choice(blockers) + random.integers(-1, 2, 2) * m.frame.cell_size
        ids, lengths = page.run(
            "const [gone, ends] = arguments;"
            "const lengths = (ground) => ends.map((e) => findRoute(data, ground, ...e)?.length);"
            "const grounds = data.walking.radii.map((r) => blockers.ground(r, new Set(gone)));"
            "return [blockers.idsIn(gone), grounds.map(lengths)]",
            gone,
            ends.tolist(),
        )
        changed = m.without(ids)
        for radius, row in zip(radii, lengths, strict=True):
            paths = [changed.path(start, goal, radius=radius) for start, goal in ends]
            assert row == pytest.approx([path and path.length for path in paths]), (gone, radius)
            found += row
    return found


@pytest.mark.parametrize(("min_gap", "width_step"), [(1, 0), (1, 1), (2, 0)])
def test_routes_are_as_long_as_pythons(analyze, show, min_gap, width_step):
    m = rocky(analyze, min_gap, width_step)
    page = show(m)
    assert page.run("return blockers.zones.length") > 4
    found = check_routes(page, m, np.random.default_rng(3), 25)
    assert 0.1 < found.count(None) / len(found) < 0.9


def test_the_command_adds_the_balance_table_which_draws_what_it_measured(
    db, real, terrain, browser, tmp_path
):
    m, page = real(EXAMPLE), Page(browser)
    assert terrain("render", m.name, "-o", tmp_path / "map.html", "--radius", 0.75)[0] == 0
    page.open(tmp_path / "map.html")
    assert 0.75 in page.run("return data.walking.radii")
    rows, buttons = db.balance(m.name), page.all("#measures button")
    assert len(buttons) == len(rows) and page.text("#verdict").startswith("Balanced")
    drawn = (
        "const paths = []; view.map.eachLayer((layer) => paths.push(layer));"
        "return paths.filter((one) => one.options.className === 'selected' && one.getLatLngs)"
        ".flatMap((one) => one.getLatLngs())"
        ".map((line) => line.map((at) => pointOf(data, view.placeAt(at))))"
    )
    for ending, total in (("ground distance", np.mean), ("entrances", len)):
        number = max(n for n, row in enumerate(rows) if row["measure"].endswith(ending))
        row = rows[number]
        page.run("arguments[0].scrollIntoView({ block: 'center' })", buttons[number])
        buttons[number].click()
        assert page.text("#card-title").lower() == f"{row['measure']} of b{row['start']}"
        assert f"{row['value']:.5g}" in page.text("#card strong")
        assert f"tolerance {row['tolerance']:.0%}" in page.text("#card")
        lengths = [np.hypot(*np.diff(line, axis=0).T).sum() for line in page.run(drawn)]
        assert total(lengths) == pytest.approx(row["value"], rel=1e-3)
        assert page.is_in_sight("#measures thead th:last-child")
    assert not page.faults()


def test_a_phone_shows_each_role_the_card_and_the_answer(db, real, show):
    m = real(EXAMPLE)
    page = show(m, PHONE, balance=db.balance(m.name))
    naturals = {f"B{r.base} natural of B{r.start}" for r in m.roles if r.role == "natural"}
    assert len(naturals) == 2 and naturals <= set(labels(page))
    assert page.is_in_sight("#map") and page.box("#map")[3] - page.box("#map")[1] > 350
    home, enemy = (base for base in m.bases if base.is_start)
    page.click(home.position)
    assert page.is_in_sight("#card") and "its natural" in page.text("#card")
    page.press("Route")
    page.click(home.position)
    page.click(enemy.position)
    assert page.is_in_sight("#route")
    assert length(page) == pytest.approx(m.distance(home.position, enemy.position), rel=1e-4)
    page.press("Balance")
    assert page.is_in_sight("#balance p")
    assert page.run("return document.documentElement.scrollWidth") == PHONE[0]


def test_names_stay_text(db, show):
    m = db.analyze(rooms(), AWKWARD + " page", replace=True)
    row = {"measure": AWKWARD, "start": 1, "value": math.inf, "spread": 1, "is_unequal": True}
    page = show(m, balance=[row])
    assert page.browser.title == page.text("h1") == m.name
    cells = [cell.text for cell in page.all("#measures tbody :is(th, td)")]
    assert cells == [AWKWARD, "no way", "100%", "", "unequal"]
    page.type("#search", AWKWARD, Keys.ENTER)
    assert AWKWARD in page.text("#card") and not page.all("b")


def test_a_map_with_no_ground_opens(analyze, show):
    page = show(analyze(np.zeros((20, 30), bool)))
    assert details(page, (5, 5)).startswith("Blocked ground")


@pytest.mark.parametrize(
    ("name", "radii", "cause"),
    [("a.png", [1], "html"), ("a.html", [-1], "radius"), ("a.html", range(40), "at most")],
)
def test_bad_radii_are_refused(db, tmp_path, name, radii, cause):
    with pytest.raises(pipeline.TerrainError, match=cause):
        render(analysed(db), tmp_path / name, radii=radii)
    assert not any(tmp_path.iterdir())


def test_without_scripts_the_page_says_what_it_needs(db, browser, tmp_path):
    render(analysed(db), tmp_path / "map.html")
    (tmp_path / "preview.html").write_text('<iframe sandbox src="map.html"></iframe>')
    browser.get((tmp_path / "preview.html").as_uri())
    browser.switch_to.frame(0)
    text = browser.find_element("tag name", "body").text
    browser.switch_to.default_content()
    assert "JavaScript" in text and "Legend" not in text
