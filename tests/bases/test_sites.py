import numpy as np
import pytest

from pipeline.bases.sites import A_WALL, NO_ROOM, find_sites
from pipeline.model.objects import MapObject
from pipeline.model.terrain import Terrain


def mineral(column, row, amount=None):
    return MapObject("mineral", column + 1, row + 0.5, 2, 1, amount=amount)


def geyser(column, row):
    return MapObject("geyser", column + 1.5, row + 1.5, 3, 3)


def line(column, row, count=7, amount=None):
    return [mineral(column, row + step, amount) for step in range(count)]


def field(size=48):
    return np.ones((size, size), bool)


def passage():
    """Two rooms, joined by a passage in rows 20 to 26 and columns 23 and 24."""
    walkable = field()
    walkable[:20, 23:25] = walkable[27:, 23:25] = False
    return walkable


def summary(terrain):
    return [(site.position, len(site.resources)) for site in find_sites(terrain).sites]


def test_a_map_without_objects_has_no_bases():
    assert find_sites(Terrain(field())) == ((), ())


def test_the_hall_faces_its_line_across_the_gap():
    assert summary(Terrain(field(), objects=line(1, 20))) == [((8.5, 23.5), 7)]


def test_a_geyser_beyond_the_hall_is_served_too():
    assert summary(Terrain(field(), objects=[*line(1, 20), geyser(14, 22)])) == [((8.5, 23.5), 8)]


def test_two_patches_are_no_base():
    assert find_sites(Terrain(field(), objects=line(1, 20, 2))) == ((), ())


def test_a_heap_of_minerals_is_one_base():
    heap = [patch for column in range(20, 28, 2) for patch in line(column, 20)]
    assert [count for _, count in summary(Terrain(field(), objects=heap))] == [28]


def test_a_cluster_too_long_for_one_hall_gets_several():
    patches = [mineral(1, row) for row in range(1, 47, 2)]
    sites = find_sites(Terrain(field(), objects=patches)).sites
    assert len(sites) == 3
    assert sorted(i for site in sites for i in site.resources) == list(range(1, 24))


@pytest.mark.parametrize("objects", [[], line(1, 20, 1), line(1, 20)])
def test_a_start_is_a_base_exactly_where_it_is(objects):
    starts = [MapObject("start", 9.25, 22), MapObject("start", 9.25, 22), MapObject("start", 47, 0)]
    sites = find_sites(Terrain(field(), objects=objects + starts)).sites
    assert [(s.position, len(s.resources), s.is_start) for s in sites] == [
        ((9.25, 22), len(objects), True),
        ((47, 0), 0, True),
    ]


def test_stacked_patches_are_all_served():
    assert summary(Terrain(field(), objects=line(1, 20) * 3)) == [((8.5, 23.5), 21)]


def test_what_can_be_cleared_does_not_move_the_hall():
    clutter = [mineral(7, 23, amount=0), MapObject("destructible", 9, 25, 2, 2)]
    assert summary(Terrain(field(), objects=line(1, 20) + clutter)) == [((8.5, 23.5), 7)]


def test_a_building_moves_the_hall():
    objects = [*line(1, 20), MapObject("building", 8, 22, 2, 2)]
    assert summary(Terrain(field(), objects=objects)) == [((8.5, 25.5), 7)]


def test_clusters_do_not_cross_a_cliff():
    walkable = field()
    walkable[:, 24] = False
    lines = Terrain(walkable, objects=line(22, 20) + line(25, 20))
    assert summary(lines) == [((16.5, 23.5), 7), ((32.5, 23.5), 7)]
    assert summary(Terrain(walkable, objects=line(22, 20, 2) + line(25, 20, 2))) == []


def test_clusters_do_not_cross_levels():
    height = np.zeros((48, 48), np.uint8)
    height[:, 24:] = 1
    lines = Terrain(field(), height=height, objects=line(21, 20) + line(25, 20))
    assert summary(lines) == [((15.5, 23.5), 7), ((32.5, 23.5), 7)]


def test_a_cluster_without_room_is_reported():
    walkable = field()
    walkable[:, 4] = False
    assert find_sites(Terrain(walkable, objects=line(1, 20))) == (
        (),
        ((tuple(range(1, 8)), NO_ROOM),),
    )


@pytest.mark.parametrize("count", [7, 6], ids=["closed", "one tile open"])
def test_a_wall_alone_is_no_base(count):
    found = find_sites(Terrain(passage(), objects=line(23, 20, count)))
    assert found == ((), ((tuple(range(1, count + 1)), A_WALL),))


def test_a_double_wall_is_no_base():
    walkable = passage()
    walkable[:20, 25:29] = walkable[27:, 25:29] = False
    found = find_sites(Terrain(walkable, objects=line(23, 20) + line(27, 20)))
    assert found == ((), ((tuple(range(1, 15)), A_WALL),))


@pytest.mark.parametrize("amount", [None, 1500])
def test_a_wall_does_not_join_the_line_beside_it(amount):
    patches = [mineral(column, 15, amount) for column in range(8, 22, 2)] + [mineral(15, 16)]
    walkable = passage()
    walkable[:15] = False
    alone = summary(Terrain(walkable, objects=patches))
    walled = Terrain(walkable, objects=patches + line(23, 20, amount=amount))
    assert summary(walled) == alone
    assert len(alone) == 1
    assert [cluster.reason for cluster in find_sites(walled).unserved] == [A_WALL]


def test_a_line_across_a_passage_has_a_base_on_each_side():
    rich = Terrain(passage(), objects=line(23, 20, amount=1500))
    assert summary(rich) == [((17.5, 23.5), 7), ((30.5, 23.5), 7)]
    with_gas = Terrain(passage(), objects=[*line(23, 20), geyser(17, 15)])
    assert summary(with_gas) == [((17.5, 23.5), 8), ((30.5, 23.5), 7)]


def test_brood_war_halls_stand_on_whole_tiles():
    patches = [MapObject("mineral", 64, 592 + 32 * step, 64, 32, amount=1500) for step in range(7)]
    terrain = Terrain(field(190), objects=patches, profile="broodwar", cell_size=8)
    assert summary(terrain) == [((256, 688), 7)]


@pytest.mark.parametrize("profile", ["generic", {"first_of_equal_sites": 1}])
def test_twin_ties_break_alike(profile):
    objects = line(1, 10, 6) + line(45, 32, 6)
    (one, _), (other, _) = summary(Terrain(field(), objects=objects, profile=profile))
    assert (one.x + other.x, one.y + other.y) == (48, 48)


@pytest.mark.parametrize("seed", range(40))
def test_sites_on_random_ground_are_legal(seed):
    random = np.random.default_rng(seed)
    walkable = (random.random((12, 12)) < 0.85).repeat(4, axis=0).repeat(4, axis=1)
    centres = random.integers(0, 47, (3, 2)).repeat(6, axis=0)
    places = (centres + random.integers(-3, 4, centres.shape)).clip(0, 46).tolist()
    terrain = Terrain(walkable, objects=[mineral(*place) for place in places])
    taken = np.zeros((48, 48), int)
    for (x, y), resources, _ in find_sites(terrain).sites:
        taken[int(y) - 2 : int(y) + 3, int(x) - 2 : int(x) + 3] += 1
        assert len(resources) >= 3
        assert all(abs(o.x - x) >= 6.5 or abs(o.y - y) >= 6 for o in terrain.objects)
    assert (taken <= walkable).all()


@pytest.mark.parametrize(
    ("full", "small"),
    [({"amount": 1800}, {"amount": 300}), ({}, {"name": "MineralField450"})],
    ids=["by amount", "by name"],
)
def test_small_patches_on_the_site_do_not_move_the_hall(full, small):
    patches = [patch._replace(**full) for patch in line(1, 20)]
    plug = [patch._replace(**small) for patch in line(7, 22, 3)]
    found = find_sites(Terrain(field(), objects=patches + plug))
    assert found == ((((8.5, 23.5), tuple(range(1, 8)), False),), ())


def test_small_patches_on_the_far_side_of_the_site_do_not_move_the_hall():
    objects = line(1, 20, amount=1800) + line(10, 22, 3, amount=300)
    assert summary(Terrain(field(), objects=objects)) == [((8.5, 23.5), 7)]


def test_a_line_of_small_patches_is_mined():
    objects = line(1, 20, amount=1800) + line(17, 20, amount=300)
    assert sum(count for _, count in summary(Terrain(field(), objects=objects))) == 14


def test_a_small_patch_in_the_line_is_mined():
    objects = [*line(1, 20, 6, amount=1800), mineral(1, 26, amount=300)]
    assert summary(Terrain(field(), objects=objects)) == [((8.5, 23.5), 7)]


@pytest.mark.parametrize(
    ("patches", "mirror"),
    [
        (line(23, 20), lambda x, y: (48 - x, y)),
        ([mineral(n, n) for n in range(20, 28)], lambda x, y: (y + 0.5, x - 0.5)),
    ],
    ids=["upright", "diagonal"],
)
def test_a_line_on_a_mirror_axis_has_a_base_on_each_side(patches, mirror):
    (one, count), (other, other_count) = summary(Terrain(field(), objects=patches))
    assert count == other_count == len(patches)
    assert other == pytest.approx(mirror(*one), abs=1.5)


def test_a_line_off_the_axis_has_one_base():
    assert len(summary(Terrain(field(), objects=line(15, 20)))) == 1


def test_small_patches_do_not_make_a_pocket_of_a_tight_base():
    walkable = np.zeros((48, 48), bool)
    walkable[20:27, 1:11] = True
    objects = line(1, 20, amount=1800) + line(7, 22, 2, amount=300)
    assert summary(Terrain(walkable, objects=objects)) == [((8.5, 23.5), 7)]
