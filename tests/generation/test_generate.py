import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.generated import figures
from pipeline.bases.sites import find_sites
from pipeline.errors import TerrainError
from pipeline.formats import read
from pipeline.generation.maps import generate
from pipeline.grid.flood import flood

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "maps" / "twin-valleys"
#: The least and the most on 28 ladder maps, from `python -m benchmarks.generated`.
LADDER = {
    "ground_share": (0.62, 0.78),
    "openness": (7.8, 10.1),
    "chokepoints": (30, 55),
    "chokepoint_width": (6.9, 9.2),
    "ramps": (12, 26),
    "main_entrance_width": (2, 2),
    "natural_entrance_width": (5, 14),
    "natural_distance": (24, 36),
    "rush_distance": (160, 196),
    "bases": (12, 18),
    "ways": (3, 8),
}


def starts(terrain):
    return [o.position for o in terrain.objects if o.kind == "start"]


def ways_between_starts(terrain):
    cells = terrain.frame.cells(starts(terrain))
    return np.array([flood(terrain.passable(), [cell]).distance.ravel()[cells] for cell in cells])


@pytest.mark.parametrize("players", range(2, 9))
def test_connected_maps_are_fair(players):
    for seed in range(10):
        terrain = generate(players, seed=seed)
        sites = find_sites(terrain).sites
        assert [site.position for site in sites if site.is_start] == starts(terrain)
        assert len(starts(terrain)) == players
        assert len(sites) >= 3 * players
        assert min(len(site.resources) for site in sites) >= 7
        ways = ways_between_starts(terrain)
        to_enemy = np.sort(ways)[:, 1]
        assert np.isfinite(ways).all()
        assert to_enemy.max() <= 1.1 * to_enemy.min()


@pytest.mark.parametrize("players", [2, 3, 8])
def test_islands_part_the_players(players):
    ways = ways_between_starts(generate(players, islands=True))
    assert np.array_equal(np.isfinite(ways), np.eye(players))


def test_the_seed_decides_the_map():
    assert generate(seed=5).digest == generate(seed=5).digest
    assert generate(seed=5).fingerprint != generate(seed=6).fingerprint


@pytest.mark.parametrize(("symmetry", "axes"), [("rotate", (0, 1)), ("mirror", 1)])
@pytest.mark.parametrize(
    "settings",
    [{"size": 131, "profile": "sc2"}, {"players": 6}, {"players": 4, "profile": "broodwar"}],
)
def test_symmetry_is_exact(symmetry, axes, settings):
    terrain = generate(symmetry=symmetry, **settings)
    for grid in (terrain.walkable, terrain.buildable, terrain.height, terrain.passable()):
        assert np.array_equal(grid, np.flip(grid, axes))
    side = terrain.frame.bounds[2]
    places = {site.position for site in find_sites(terrain).sites}
    assert places == {(side - x, side - y if symmetry == "rotate" else y) for x, y in places}


@pytest.mark.parametrize("profile", ["generic", "sc2", "broodwar", {"hall_width": 9}])
def test_each_start_is_the_best_legal_site_for_its_resources(profile):
    terrain = generate(4, profile=profile)
    sites = find_sites(terrain.replace(objects=[o for o in terrain.objects if o.kind != "start"]))
    places = np.array([site.position for site in sites.sites])
    for start in starts(terrain):
        assert abs(places - start).max(axis=1).min() <= terrain.profile.tile * terrain.cell_size


@pytest.mark.parametrize(
    "settings", [{}, {"players": 3}, {"profile": "sc2"}, {"profile": "broodwar"}]
)
def test_each_main_has_one_ramp_down_to_a_natural(analyze, settings):
    m = analyze(generate(**settings))
    for base in (base for base in m.bases if base.is_start):
        (ramp,) = (m.chokepoints[i - 1] for i in m.regions[base.region - 1].chokepoints)
        assert ramp.high_side == base.region
        natural = m.regions[sum(ramp.regions) - base.region - 1]
        assert (len(natural.bases), len(natural.chokepoints)) == (1, 2)


@pytest.mark.parametrize(
    ("players", "symmetry"),
    [(n, symmetry) for n in range(2, 9) for symmetry in ("none", "rotate", "mirror")[: 3 - n % 2]],
)
def test_every_number_of_players_is_balanced(analyze, db, players, symmetry):
    for profile in ("generic", "sc2", "broodwar")[: 2 + (players < 5)]:
        m = analyze(generate(players, seed=players, symmetry=symmetry, profile=profile))
        rows = db.sql("SELECT unequal FROM terrain.balance_summary WHERE map = %s", [m.name])
        assert rows == [{"unequal": []}], profile


@pytest.mark.parametrize("symmetry", ["none", "rotate", "mirror"])
def test_maps_for_two_are_within_the_range_of_the_ladder(analyze, db, symmetry):
    for seed in range(3):
        found = figures(db, analyze(generate(seed=seed, symmetry=symmetry, profile="sc2")))
        assert {k: v for k, v in found.items() if not LADDER[k][0] <= v <= LADDER[k][1]} == {}


@pytest.mark.parametrize("players", [2, 3, 4])
def test_sc2_has_two_geysers_a_base_and_towers_and_rocks_that_close_ways(analyze, players):
    m = analyze(generate(players, profile="sc2"))
    objects = m.terrain.objects
    for base in m.bases:
        assert sum(objects[i - 1].kind == "geyser" for i in base.resources) == 2
        assert not base.is_island
    assert sum(o.name == "XelNagaTower" for o in objects) == players
    rocks = {o.id for o in objects if o.kind == "destructible"}
    assert len(rocks) >= players
    assert rocks <= {i for chokepoint in m.chokepoints for i in chokepoint.blockers}


@pytest.mark.parametrize("players", [2, 5, 8])
def test_levels_meet_only_at_ramps(players):
    terrain = generate(players, profile="sc2")
    for flat, height in (
        (terrain.buildable, terrain.height),
        (terrain.buildable.T, terrain.height.T),
    ):
        assert (height[1:] == height[:-1])[flat[1:] & flat[:-1]].all()


@pytest.mark.parametrize("size", [160, 161, 300])
def test_a_quarter_turn_maps_the_ground_for_four(size):
    for seed in range(3):
        terrain = generate(4, size, seed, symmetry="rotate", profile="sc2")
        for grid in (terrain.walkable, terrain.buildable):
            assert np.array_equal(grid, np.rot90(grid))


@pytest.mark.parametrize(
    ("players", "size"), [(2, 88), (3, 128), (4, 112), (5, 160), (6, 160), (7, 192), (8, 192)]
)
def test_the_smallest_sides_in_the_docs_fit(players, size):
    for symmetry in ("none", "mirror")[: 2 - players % 2]:
        assert len(starts(generate(players, size, symmetry=symmetry))) == players


def test_a_seed_gives_the_same_map_without_vector_instructions():
    code = (
        "from pipeline import generate\n"
        "for players in (2, 5, 6): print(generate(players, profile='sc2').digest)"
    )
    found = " ".join(np.show_config("dicts")["SIMD Extensions"].get("found", ()))
    plain = os.environ | {"NPY_DISABLE_CPU_FEATURES": found}
    printed = subprocess.check_output([sys.executable, "-c", code], env=plain, text=True)
    assert printed.splitlines() == [str(generate(n, profile="sc2").digest) for n in (2, 5, 6)]


def test_the_balance_report_means_the_third_that_python_does(analyze, db):
    m = analyze(generate(6, seed=3))
    query = "SELECT start, value FROM terrain.balance WHERE map = %s AND measure = %s"
    rows = db.sql(query, [m.name, "third ground distance"])
    assert len(rows) == 6
    for row in rows:
        assert m.role(m.bases[row["start"] - 1], "third").distance == pytest.approx(row["value"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"players": 1}, "players must be a whole number from 2 to 8"),
        ({"players": 2.5}, "players must be"),
        ({"seed": -1}, "seed must be"),
        ({"size": 10**6}, "size must be"),
        ({"size": 1}, "no fair map"),
        ({"size": 100, "players": 8}, "try a size of 240"),
        ({"size": 510, "profile": "broodwar"}, "multiple of the build tile"),
        ({"symmetry": "spiral"}, "symmetry must be"),
        ({"symmetry": "mirror", "players": 3}, "even number of players"),
        ({"profile": {"cluster_size": 50}}, "check the profile"),
    ],
)
def test_settings_that_cannot_be_met_are_refused(settings, message):
    with pytest.raises(TerrainError, match=message):
        generate(**settings)


def test_the_command_writes_a_map_folder_and_overwrites_nothing(terrain, tmp_path):
    folder = tmp_path / "arena"
    assert terrain("generate", "--players", "3", "--seed", "7", "-o", str(folder))[0] == 0
    status, _, error = terrain("generate", "-o", str(folder))
    assert status == 1
    assert "already exists" in error
    assert read(folder).digest == generate(3, seed=7).digest


def test_the_example_has_two_players_with_expansions():
    sites = find_sites(read(EXAMPLE)).sites
    assert sum(site.is_start for site in sites) == 2
    assert len(sites) >= 8
