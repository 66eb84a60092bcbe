"""The invariants and scores on real maps, and the cases on which other analysers fail."""

import numpy as np
import pytest

import pipeline
from benchmarks import scores
from tests import invariants
from tests.shared import MAPS, needs_maps, real_maps

pytestmark = needs_maps
HARD = MAPS / "broodwar" / "hard"


def starts(m):
    return [m.bases[role.base - 1] for role in m.roles if role.role == "main"]


@pytest.mark.parametrize(
    "path", real_maps("broodwar/*/*", "sc2/*", "movingai/*/*.map", "ros/*.yaml")
)
def test_invariants(real, path):
    m = real(path)
    invariants.check(m)
    assert all(b.region or not m.regions for b in m.bases)
    invariants.check_homes(m)


def test_recall_support_and_symmetry(real, analyze):
    maps = {path: real(path) for path in MAPS.glob("broodwar/standard/*")}
    recall, support = scores.recall_and_support(maps)
    assert recall >= 0.97 and support >= 0.9
    assert scores.symmetry(maps.values(), analyze) >= 0.99


def test_rooms(analyze):
    found = scores.floor_plan_scores(MAPS / "floorplans", analyze)
    assert (found.mean(axis=0) >= (0.97, 0.97, 0.93, 0.95)).all()


def test_ramps(real):
    found, total = scores.ramps_found({path: real(path) for path in MAPS.glob("sc2/*")})
    assert found >= 0.99 * total > 0


def test_rough_walls_change_little(real, analyze):
    maps = map(real, sorted(MAPS.glob("broodwar/standard/*")))
    chokepoints, homes = scores.steadiness(maps, analyze)
    assert chokepoints >= 0.97 and homes >= 0.95


@pytest.mark.parametrize(("name", "role"), [("andromeda", "main"), ("roadrunner", "natural")])
def test_twin_bases_get_twin_regions(real, name, role):
    m = real(MAPS / "broodwar" / "standard" / name)
    twins = [m.role(start, role) for start in starts(m)]
    areas = [m.regions[m.bases[twin.base - 1].region - 1].area for twin in twins]
    assert max(areas) < 1.35 * min(areas)
    assert len({len(twin.entrances) for twin in twins}) == 1


@pytest.mark.parametrize("pattern", ["broodwar/standard/*", "movingai/sc1/*.map"])
def test_the_estimates_error(real, pattern):
    mean, high = scores.estimate_error(map(real, sorted(MAPS.glob(pattern))))
    assert mean <= 0.025 and high <= 0.06


@pytest.mark.parametrize("path", real_maps("sc2/*"))
def test_a_ladder_map_is_balanced_and_each_main_and_natural_has_entrances(real, db, path):
    m = real(path)
    assert not [row for row in db.balance(m.name) if row["is_unequal"]]
    for start in starts(m):
        main, natural = m.role(start, "main"), m.role(start, "natural")
        assert natural.entrances and not set(main.regions) & set(natural.regions)
        doors = [m.chokepoints[n - 1] for n in main.entrances]
        [ramp] = [door for door in doors if not door.blocked]
        assert ramp.high_side in main.regions and ramp.width < 5


@pytest.mark.parametrize(
    "path", real_maps("sc2/ancient-cistern", "sc2/ephemeron", "*/*/outsider-*", "*/*/plasma-*")
)
def test_a_route_leads_through_blockers_only_once_they_are_gone(real, path):
    m = real(path)
    blocked = [c for c in m.chokepoints if c.blocked]
    assert len(blocked) >= 2
    for door in blocked:
        reach = np.multiply(door.direction, 5 * m.terrain.profile.tile * m.frame.cell_size)
        a, b = door.center - reach, door.center + reach
        cleared = m.without(door.blockers)
        assert cleared.chokepoints[door.id - 1].open_width > door.width / 2
        assert [c.id for c in cleared.route(a, b)] == [door.id]
        assert cleared.distance(a, b) <= m.distance(a, b)
        assert len({cleared.regions[n - 1].island for n in door.regions}) == 1
    one, other = (start.position for start in starts(m)[:2])
    assert path.name.startswith("plasma") or not any(c.blocked for c in m.route(one, other))


def test_a_ramp_under_rocks_is_found(real):
    assert sum(c.is_ramp and c.blocked for c in real(MAPS / "sc2" / "ephemeron").chokepoints) == 2


@pytest.mark.parametrize("name", ["match-point-1-3", "pathfinder-1-0"])
def test_mains_and_naturals_have_one_true_entrance(real, name):
    m = real(HARD / name)
    for start in starts(m):
        [ramp], [front] = (m.role(start, role).entrances for role in ("main", "natural"))
        assert ramp != front and m.chokepoints[ramp - 1].width < 200
        assert m.chokepoints[ramp - 1].is_ramp or name == "match-point-1-3"


@pytest.mark.parametrize(
    "name", ["colosseum-ii-2-0", "crossing-field-1-34", "gods-garden-1-0", "katrina-se-2-0"]
)
def test_each_start_has_a_natural_behind_and_one_in_front(real, name):
    m = real(HARD / name)
    for start in starts(m):
        assert m.role(start, "back_natural").base != m.role(start, "natural").base


def test_a_main_may_have_two_entrances(real):
    m = real(HARD / "alchemist-1-0")
    assert [len(m.role(start, "main").entrances) for start in starts(m)] == [2, 2, 2]


def test_shuffled_objects_give_the_same_answer(real, analyze):
    m = real(HARD / "great-barrier-reef-1-0")
    order = np.random.default_rng(0).permutation(len(m.objects))
    other = analyze(m.terrain.replace(objects=[m.objects[n] for n in order]))
    assert (other.regions, other.chokepoints, other.bases) == (m.regions, m.chokepoints, m.bases)


def test_an_elevation_model_has_passes_in_its_own_crs(analyze, db):
    m = analyze(pipeline.read(MAPS / "geotiff" / "elev_vinschgau.tif", max_slope=20))
    invariants.check(m)
    query = "SELECT DISTINCT ST_SRID(geom) AS srid FROM terrain.chokepoints WHERE map = %s"
    assert db.sql(query, [m.name]) == [{"srid": 32632}]
