import math

import numpy as np
import pytest

from pipeline.render import colours, render
from pipeline.render.viewer import LAYERS
from tests.render.maps import AWKWARD, EXAMPLE, analysed, at, rooms
from tests.render.test_pictures import pixels, rgb


def show(page, m, tmp_path, **options):
    render(m, tmp_path / "map.html", **options)
    page.goto((tmp_path / "map.html").as_uri())
    page.add_style_tag(content=".leaflet-tile { opacity: 1 !important }")  # no fading in
    page.evaluate("viewer.then(() => null)")


def on_screen(page, m, point):
    """Work out a point's pixel from the map's bounds, which fill 96% of the pane."""
    box = page.locator("#map").bounding_box()
    low, high = np.reshape(m.frame.bounds, (2, 2))
    pane = np.array([box["width"], box["height"]])
    scale = 0.96 * (pane / (high - low)).min() * np.array([1, -1 if m.frame.y_up else 1])
    return ((box["x"], box["y"]) + pane / 2 + (point - (low + high) / 2) * scale).tolist()


def click(page, m, point):
    page.mouse.click(*on_screen(page, m, np.array(point)))


def details(page, m, point):
    page.evaluate(  # A popup may have moved the map.
        "viewer.then(({map, bounds}) => void "
        "map.closePopup().stop().setView(bounds.getCenter(), 0, {reset: true}))"
    )
    click(page, m, point)
    return page.locator(".leaflet-popup-content").last.inner_text()


@pytest.mark.parametrize("frame", ["y-up", "turned"])
def test_the_map_is_drawn_in_place_and_a_click_gives_details(db, page, tmp_path, frame):
    m = analysed(db, frame)
    show(page, m, tmp_path)
    x, y = on_screen(page, m, at(m, 10, 50))
    assert tuple(pixels(page.screenshot())[int(y), int(x)]) == rgb(colours.WALL)
    door = next(c for c in m.chokepoints if not c.blocked)
    assert details(page, m, door.center).startswith(f"Chokepoint {door.id}")
    assert details(page, m, at(m, 90, 35)).startswith(f"Region {m.labels[35, 90]}")
    assert "7500" in details(page, m, m.bases[0].position)
    assert details(page, m, at(m, 10, 50)).startswith("Blocked")


def test_a_route_goes_round_obstacles(db, page, tmp_path):
    m = analysed(db, "north-up")
    show(page, m, tmp_path)
    page.get_by_label("route").check()
    start, goal = at(m, 25, 27), at(m, 40, 40)
    click(page, m, start)
    click(page, m, goal)
    length = float(page.locator("#route").inner_text().split()[-1])
    assert length == pytest.approx(m.distance(start, goal), abs=0.06)
    assert length > 2 * math.dist(start, goal) and page.locator("path.route").is_visible()
    click(page, m, start)
    click(page, m, at(m, 90, 40))
    assert page.locator("#route").inner_text() == "There is no way."


def test_the_pages_routes_are_the_shortest(analyze, page, tmp_path):
    random = np.random.default_rng(3)
    m = analyze(random.random((30, 45)) > 0.3)
    show(page, m, tmp_path)
    ends = random.choice(np.flatnonzero(m.state.passable), (200, 2))
    lengths = page.evaluate(
        "async (ends) => { const data = await loadData();"
        "return ends.map((pair) => findRoute(data, ...pair)?.length ?? Infinity) }",
        ends.tolist(),
    )
    assert np.allclose(lengths, m.distance(*m.frame.centres(ends.T)))


def test_each_layer_and_the_zoom_change_the_view(db, page, tmp_path):
    page.set_viewport_size({"width": 700, "height": 400})
    show(page, analysed(db), tmp_path)
    for name, _, _ in LAYERS:
        page.get_by_label(name, exact=True).uncheck()
    views = {page.locator("#map").screenshot()}
    for name, _, _ in LAYERS:
        page.get_by_label(name, exact=True).check()
        views.add(page.locator("#map").screenshot())
    assert len(views) == len(LAYERS) + 1
    page.get_by_label("Zoom in").click()
    page.wait_for_function("async () => (await viewer).map.getZoom() === 1")


def test_the_command_adds_the_balance_table(db, real, terrain, page, tmp_path):
    m = real(EXAMPLE)
    assert terrain("render", m.name, "-o", tmp_path / "map.html")[0] == 0
    page.goto((tmp_path / "map.html").as_uri())
    rows = db.balance(m.name)
    page.locator("#balance tr", has_text=rows[0]["measure"]).locator("button").first.click()
    assert page.locator("#balance button").count() == len(rows)
    assert "of the start B" in page.locator(".leaflet-popup-content").inner_text()


def test_names_stay_text(db, page, tmp_path):
    m = db.analyze(rooms(), AWKWARD + " page")
    row = {"measure": AWKWARD, "start": 1, "value": math.inf, "spread": 1, "is_unequal": True}
    show(page, m, tmp_path, balance=[row])
    assert page.title() == page.locator("h1").inner_text() == m.name
    assert page.locator("#balance td").all_inner_texts() == [AWKWARD, "none", "100%", "unequal"]
    assert AWKWARD in details(page, m, at(m, 65, 49))
    assert page.locator("b").count() == 0
