"""Scores on generated maps, whose mains and naturals are known by design."""

import pytest

import pipeline
from benchmarks import scores
from tests import invariants

DESIGNS = [(2, "mirror"), (2, "rotate"), (4, "rotate")]


@pytest.fixture(scope="module")
def maps(analyze):
    return [
        analyze(pipeline.generate(players, seed=1, symmetry=symmetry, profile="broodwar"))
        for players, symmetry in DESIGNS
    ]


def test_each_main_and_natural_has_its_own_region_and_one_entrance(maps):
    for m, (players, _) in zip(maps, DESIGNS, strict=True):
        invariants.check_homes(m)
        for name in ("main", "natural"):
            twins = [role for role in m.roles if role.role == name]
            assert [len(role.entrances) for role in twins] == [1] * players
            areas = [scores.held_area(m, role) for role in twins]
            assert max(areas) < 1.02 * min(areas)


def test_chokepoints_return_on_turned_maps(maps, analyze):
    assert scores.symmetry(maps, analyze) >= 0.99


def test_rough_walls_change_little(maps, analyze):
    chokepoints, homes = scores.steadiness(maps, analyze)
    assert chokepoints >= 0.95 and homes == 1
