import numpy as np
import pytest

import pipeline
from tests import invariants
from tests.grids import EXAMPLE, box, carve

# Each player has a row of rooms: one behind the main, the main, and one in front. A third lies
# off the middle, which both reach through the room in front.
BACK, MAIN, FRONT, THIRD = (14.5, 14.5), (42.5, 14.5), (70.5, 14.5), (98.5, 42.5)


def arena(*doors, shift=0, narrow=0):
    half = carve(58, 113, *((1 + 28 * n, 1, 26, 26) for n in range(3)), (85, 1, 28, 26))
    half |= carve(58, 113, (85, 29, 26, 26), (27, 20, 2, 3), (55, 20, 2, 4), (83, 16, 2, 8))
    half |= carve(58, 113, (95, 27, 5, 2), *doors)
    ground = np.hstack([half, half[:, ::-1]])
    ground[20 : 20 + narrow, 55:57] = False
    objects = [box("start", 40, 12, 5, 5)]
    for x, y in (BACK, MAIN, FRONT, THIRD):
        objects += [box("mineral", x - 4.5 + 2 * n, y - 7.5, 2, 1, amount=900) for n in range(5)]
        objects += [box("geyser", x - 8.5, y - 1.5, 3, 3, amount=2000)]
    twins = [{**o, "x": 226 - o["x"]} for o in objects]
    for o in objects[7:12]:
        o["y"] -= shift
    return pipeline.Terrain(ground, objects=objects + twins)


def near(m, role, point):
    return np.hypot(*np.subtract(m.bases[role.base - 1].position, point)) < 3


def test_a_natural_behind_the_main_is_told_from_the_one_in_front(analyze):
    m = analyze(arena())
    main, front, back, third = (
        m.role(MAIN, r) for r in ("main", "natural", "back_natural", "third")
    )
    assert near(m, front, FRONT) and near(m, back, BACK) and near(m, third, THIRD)
    widths = [[m.chokepoints[n - 1].width for n in r.entrances] for r in (main, front, back, third)]
    assert widths == [[4], [8], [3], [5]]
    assert front.distance == pytest.approx(
        m.distance(MAIN, m.bases[front.base - 1].position), abs=0.02
    )
    base = m.bases[main.base - 1]
    assert (base.minerals, base.gas, base.is_island, base.is_mineral_only) == (
        4500,
        2000,
        False,
        False,
    )
    assert m.region_at(MAIN).bases == (base.id,)
    with pytest.raises(pipeline.TerrainError, match="not at a start"):
        m.role(THIRD, "natural")


@pytest.mark.parametrize("door", [20, 26], ids=["slight neck", "no neck"])
def test_a_natural_that_lies_open_to_other_bases_has_a_region_of_its_own(analyze, door):
    opened = (55, 1, 2, door), (83, 1, 2, door), (85, 27, door, 2)
    invariants.check(m := analyze(arena(*opened)))
    invariants.check_homes(m)
    main, natural = m.role(MAIN, "main"), m.role(MAIN, "natural")
    assert near(m, natural, FRONT) and natural.entrances and main.entrances
    for role in (main, natural):
        resources = [m.objects[n - 1].position for n in m.bases[role.base - 1].resources]
        assert set(m.region_at(resources)) <= set(role.regions)


def test_a_slight_neck_does_not_part_a_main_from_its_yard(analyze):
    ground = carve(62, 104, (1, 1, 40, 40), (41, 3, 2, 36), (43, 1, 60, 60))
    line = [box("mineral", 10 + 2 * n, 12, 2, 1, amount=900) for n in range(5)]
    m = analyze(ground, objects=[box("start", 13, 17, 5, 5), *line])
    assert len(m.regions) == 1


def test_a_base_behind_a_crack_has_no_role(analyze):
    ground = arena().walkable.copy()
    ground[21:23, 27:29] = False
    m = analyze(arena().replace(walkable=ground, profile={"min_gap": 2}))
    assert near(m, m.role(MAIN, "natural"), FRONT)
    assert not any(near(m, role, BACK) for role in m.roles)


def test_a_main_may_have_two_entrances(analyze):
    m = analyze(arena((40, 27, 3, 15), (40, 39, 46, 3)))
    assert len(m.role(MAIN, "main").entrances) == 2


def test_a_base_behind_rocks_is_an_island_until_they_go(analyze):
    terrain = arena()
    m = analyze(terrain.replace(objects=[*terrain.objects, box("destructible", 95, 27, 5, 2)]))
    third = m.nearest_base(THIRD)
    assert [b.id for b in m.bases if b.is_island] == [third.id]
    assert np.isinf(np.delete(m.base_distances[third.id - 1], third.id - 1)).all()
    cleared = m.without([1])
    assert not any(b.is_island for b in cleared.bases) and np.isfinite(cleared.base_distances).all()
    assert cleared.role(MAIN, "third").base == third.id


def unequal(db, m):
    return {row["measure"] for row in db.balance(m.name) if row["is_unequal"]}


def test_symmetric_maps_are_balanced(analyze, db):
    for m in (analyze(arena()), analyze(pipeline.read(EXAMPLE))):
        assert unequal(db, m) == set()
        summary = "SELECT starts, is_balanced FROM terrain.balance_summary WHERE map = %s"
        assert db.sql(summary, [m.name]) == [{"starts": 2, "is_balanced": True}]


def test_balance_names_a_moved_mineral_line(analyze, db):
    assert unequal(db, analyze(arena(shift=1))) == {"main mining distance"}


def test_balance_names_a_narrowed_ramp_and_says_where(analyze, terrain):
    status, out, _ = terrain("balance", analyze(arena(narrow=1)).name)
    assert status == 0
    [finding] = [line for line in out.splitlines() if line.startswith("Unequal")]
    assert "main entrance width: 3 for start 2 at (56, 22.5), but 4 for" in finding
