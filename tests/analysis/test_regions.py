import dataclasses

import numpy as np
import pytest
import shapely

import pipeline
from benchmarks import scores
from tests import invariants
from tests.grids import EXAMPLE, box, carve, random_terrain, two_rooms


def test_two_rooms_meet_at_the_door(analyze):
    m = analyze(two_rooms(), cell_size=8)
    invariants.check(m)
    [door] = m.chokepoints
    assert (door.center, door.width, door.regions) == ((176, 88), 32, (1, 2))
    assert (door.direction, door.length) == ((1, 0), 16)
    assert door.mouths == ((168, 88), (184, 88))
    assert not door.blocked and not door.is_ramp
    assert [r.area for r in m.regions] == pytest.approx([404 * 64] * 2, rel=0.005)
    assert m.region_at((40, 40)).neighbors == (2,)
    assert m.regions[0].openness == pytest.approx(80, abs=1)
    assert m.regions[0].hull.contains(m.regions[0].polygon)


def test_a_long_corridor_has_a_chokepoint_at_each_end(analyze):
    m = analyze(two_rooms(length=30))
    assert [(c.center, c.length) for c in m.chokepoints] == [((21, 11), 30), ((51, 11), 30)]
    assert [r.center for r in m.regions if r.is_corridor] == [pytest.approx((36, 11), abs=0.5)]


def test_a_corridor_back_to_its_own_room_is_a_region(analyze):
    m = analyze(carve(50, 70, (1, 1, 45, 45), (46, 5, 20, 3), (63, 5, 3, 36), (46, 38, 20, 3)))
    invariants.check(m)
    assert any(r.is_corridor for r in m.regions)
    assert len(m.region_at((20, 20)).chokepoints) == 2


def test_a_ramp_knows_its_high_side(analyze):
    grid = two_rooms(length=6)
    height = np.clip(np.indices(grid.shape)[1] - 21, 0, 6)
    m = analyze(grid, height=height)
    assert m.chokepoints[0].high_side == m.region_at((40, 11)).id
    assert [r.height for r in m.regions] == [0, 6]


@pytest.mark.parametrize("rises", [1, 2])
def test_each_ramp_has_a_chokepoint_though_it_is_no_narrower(analyze, rises):
    ground = carve(16, 60, (1, 1, 58, 14))
    x = np.indices(ground.shape)[1]
    height = 2 * (np.clip(x - 14, 0, 8) + (rises - 1) * np.clip(x - 34, 0, 8))
    level = np.gradient(height, axis=1) == 0
    m = analyze(ground, height=height, buildable=level, profile="sc2")
    invariants.check(m)
    assert [c.center.x for c in m.chokepoints] == pytest.approx([18.5, 38.5][:rises], abs=1)
    assert all(c.high_side == m.region_at((c.center.x + 5, 8)).id for c in m.chokepoints)


def test_a_centre_is_not_on_a_speck(analyze):
    ground = carve(23, 23, (1, 1, 21, 21))
    ground[10:13, 10:13] = False
    invariants.check(m := analyze(ground))
    assert m.regions[0].center == pytest.approx((11.5, 11.5), abs=2)


def test_a_nick_in_the_wall_does_not_move_a_wide_chokepoint(analyze):
    ground = carve(82, 192, (1, 1, 80, 80), (81, 31, 30, 20), (111, 1, 80, 80))
    ground[31, 83] = False
    [door] = analyze(ground, profile="broodwar").chokepoints
    assert door.center == pytest.approx((96, 41), abs=1)


def test_a_chain_of_specks_that_no_unit_passes_is_a_wall(analyze):
    ground = carve(82, 162, (1, 1, 160, 80))
    for top in range(2, 62, 10):
        ground[top : top + 9, 76:85] = False
    invariants.check(m := analyze(ground, profile="broodwar"))
    assert [c.width for c in m.chokepoints] == [20]


def test_offices_with_open_fronts_are_parted_from_their_corridor(analyze):
    corridor = (2, 2, 400, 36)
    offices = [(2 + 57 * n, 41, 54, 90) for n in range(7)]
    doors = [(2 + 57 * n, 38, 18 if n % 2 == 0 else 54, 3) for n in range(7)]
    m = analyze(carve(133, 404, corridor, *offices, *doors), profile="indoor")
    invariants.check(m)
    assert len(m.regions) == 8
    assert [r.id for r in m.regions if r.is_corridor] == [m.region_at((200, 20)).id]
    assert all(abs(c.center.y - 41) <= 5 for c in m.chokepoints)


def test_a_hallway_is_parted_from_the_hall_at_its_mouth(analyze):
    hall, hallway, lobby = (2, 2, 200, 200), (202, 80, 200, 40), (402, 70, 80, 60)
    offices = (402, 2, 80, 65), (430, 67, 18, 3), (402, 133, 80, 65), (430, 130, 18, 3)
    m = analyze(carve(204, 484, hall, hallway, lobby, *offices), profile="indoor")
    assert [m.chokepoints[n - 1].center for n in m.region_at((99, 99)).chokepoints] == [(202, 100)]
    assert m.region_at((300, 100)) == m.region_at((440, 100))


def test_buildings_are_obstacles_and_resources_are_not(analyze):
    objects = [box("building", 5, 5, 6, 6), box("mineral", 20, 20, 6, 6)]
    m = analyze(np.ones((40, 40)), objects=objects, buildable=[[1, 1], [1, 0]])
    assert [o.polygon.bounds for o in m.obstacles] == [(5, 5, 11, 11)]
    assert m.region_at((8, 8)) is None and m.region_at((22, 22)) is not None
    assert sum(r.buildable_area for r in m.regions) == 1200 - 36


def test_a_speck_changes_nothing_but_the_open_width(analyze):
    grid = two_rooms(width=8)
    clean = analyze(grid)
    grid[10, 21] = grid[5, 5] = False
    assert analyze(grid).chokepoints == (dataclasses.replace(clean.chokepoints[0], open_width=4),)


def test_a_doorway_parts_rooms_where_a_hallway_does_not(analyze):
    hallway, office = (2, 2, 200, 30), (20, 36, 70, 60)
    side_hall, door = (150, 32, 30, 70), (40, 32, 26, 4)
    m = analyze(carve(104, 204, hallway, office, side_hall, door), profile="indoor")
    assert [c.center for c in m.chokepoints] == [(53, 34)]


@pytest.mark.parametrize(
    ("grid", "areas"),
    [
        (np.ones((64, 48)), [64 * 48]),
        (np.zeros((64, 48)), []),
        (np.ones((1, 1)), [1]),
        (np.zeros((1, 1)), []),
        (np.ones((1, 300)), [300]),
        (carve(5, 300, (0, 2, 300, 1)), [300]),
        (np.indices((256, 256)).sum(axis=0) % 2, []),
    ],
    ids=["open", "blocked", "one cell", "one blocked", "one row", "corridor", "checkerboard"],
)
def test_degenerate_grids(analyze, db, grid, areas):
    m = db.map(analyze(grid).name)
    assert [r.area for r in m.regions] == areas
    assert m.chokepoints == m.bases == m.roles == ()
    assert m.nearest_chokepoint((0, 0)) is m.nearest_base((0, 0)) is None
    assert (m.nearest_obstacle((0, 0)) is None) == bool(grid.all())
    assert m.estimate_distance((0, 0), (0, 0)) == m.distance((0, 0), (0, 0))


@pytest.mark.parametrize("limit", ["geometry.contours.MAX_OUTLINE", "bases.sites.MAX_BASES"])
def test_a_map_past_a_limit_is_refused(db, monkeypatch, limit):
    monkeypatch.setattr(f"pipeline.{limit}", 3)
    with pytest.raises(pipeline.TerrainError, match="the limit is 3"):
        db.analyze(pipeline.read(EXAMPLE), "too much")
    assert "too much" not in db.maps()


@pytest.mark.parametrize("seed", range(48))
def test_invariants_on_random_maps(analyze, seed):
    invariants.check(analyze(random_terrain(seed)))


def test_invariants_on_a_turned_grid_far_from_the_origin(analyze):
    cos, sin = 0.05 * np.cos(0.4), 0.05 * np.sin(0.4)
    terrain = random_terrain(5).replace(objects=(), transform=(cos, sin, 6e5, sin, -cos, 5e6))
    invariants.check(m := analyze(terrain))
    assert len(m.chokepoints) == len(analyze(terrain.walkable).chokepoints) > 0


def test_the_same_input_gives_the_same_ids_whatever_the_objects_order(analyze):
    terrain = pipeline.read(EXAMPLE)
    one, other = analyze(terrain), analyze(terrain.replace(objects=terrain.objects[::-1]))
    for part in ("objects", "obstacles", "regions", "chokepoints", "bases", "roles"):
        assert getattr(one, part) == getattr(other, part) != ()


def test_chokepoints_return_on_turned_maps(analyze):
    maps = [analyze(random_terrain(seed)) for seed in range(1, 24, 3)]
    assert scores.symmetry(maps, analyze) >= 0.99


def test_twin_places_get_twin_answers(analyze):
    quarter = random_terrain(2).walkable
    half = np.hstack([quarter, quarter[:, ::-1]])
    m = analyze(np.vstack([half, half[::-1]]))
    centres = shapely.multipoints(scores.centres(m))
    assert len(m.chokepoints) > 8
    for turn in ("mirrored", "flipped"):
        twins = scores.TURNS[turn][1](*scores.centres(m).T, m.frame.columns, m.frame.rows)
        assert shapely.distance(centres, shapely.points(*twins)).max() <= 1
