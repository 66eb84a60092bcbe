import math

import numpy as np
import pytest

import pipeline
from pipeline import strategy
from pipeline.strategy.placement import KINDS
from tests.shared import real_maps
from tests.strategy.scenes import base_objects, two_rooms


@pytest.fixture(scope="module")
def rooms(analyze):
    return analyze(two_rooms(), objects=base_objects(12.5, 8.5) + base_objects(70.5, 30.5))


def field_of(m, ours=(24, 20), theirs=(72, 20)):
    return m.influence([ours, theirs], [10, -10])


def check(m, building):
    """Return the map with the building on it, which must be legal and part no ground."""
    after = m.with_buildings([building])
    taken = np.setdiff1d(after.state.building_cells, m.state.building_cells)
    assert (m.terrain.buildable & m.state.passable).take(taken).all()
    assert len(taken) * m.frame.cell_size**2 >= 0.75 * building.width * building.height
    assert after.state.islands.max() == m.state.islands.max()
    return after


def test_a_town_centre_takes_the_safest_free_base(rooms):
    west, east = sorted(base.position for base in rooms.bases)
    first = strategy.place(rooms, field_of(rooms), "town_center")
    assert first[:2] == west
    assert strategy.place(rooms, field_of(rooms, (72, 20), (24, 20)), "town_center")[:2] == east
    assert strategy.place(check(rooms, first), field_of(rooms), "town_center")[:2] == east


@pytest.mark.parametrize("others", [[], base_objects(70.5, 30.5)])
def test_my_own_start_is_not_free(analyze, others):
    start = {"kind": "start", "x": 12.5, "y": 8.5}
    m = analyze(two_rooms(), objects=[start, *base_objects(12.5, 8.5), *others])
    x, y, *_ = strategy.place(m, m.influence([(12, 12)], 5), "town_center")
    assert max(abs(x - 12.5), abs(y - 8.5)) >= 5 and (x > 46) == bool(others)


def test_barracks_are_forward_assets_are_back_and_a_fortress_is_at_the_pass(rooms):
    field = field_of(rooms)
    barracks, fortress, asset = (strategy.place(rooms, field, kind) for kind in KINDS[1:])
    assert asset.x < 15 and 30 < barracks.x < 40
    assert math.dist(fortress[:2], (41, 20)) < 8 and fortress.x < 43
    guard = strategy.place(rooms, field, "fortress", assets=[(5, 35), (33, 33)])
    assert math.dist(guard[:2], (33, 33)) < 3


@pytest.mark.parametrize("kind", KINDS)
def test_no_run_of_buildings_shuts_the_owner_in(analyze, kind):
    m = analyze(two_rooms(gap=3)[10:30, 25:60])
    for _ in range(25):
        if site := strategy.place(m, field_of(m, (8, 10), (30, 10)), kind, (3, 2), radius=1):
            m = check(m, site)
    assert len(m.state.buildings) > 10


def test_no_site_no_friend_and_bad_input(rooms, analyze):
    paved = analyze(two_rooms(), buildable=np.zeros((40, 86)))
    assert strategy.place(paved, field_of(paved), "barracks") is None
    assert strategy.place(rooms, field_of(rooms), "barracks", (500, 500)) is None
    empty = rooms.influence([], [])
    assert all(strategy.place(rooms, empty, kind, home=(20, 30)).x < 46 for kind in KINDS)
    for arguments, message in (
        ((empty, "asset"), "give a home"),
        ((empty, "castle"), "unknown kind"),
        ((empty, "asset", (0, 2)), "positive"),
    ):
        with pytest.raises(pipeline.TerrainError, match=message):
            strategy.place(rooms, *arguments)


@pytest.mark.parametrize("path", real_maps("sc2/pillars-of-gold", "broodwar/standard/icarus"))
def test_a_real_main_is_built_up(real, path):
    m = real(path)
    home, enemy = [base.position for base in m.bases if base.is_start][:2]
    field = field_of(m, home, enemy)
    natural = m.base(m.role(home, "natural").base)
    assert strategy.place(m, field, "town_center")[:2] == natural.position
    for kind in KINDS * 2:
        m = check(m, strategy.place(m, field, kind))
