from enum import Enum

import pytest

from pipeline.errors import TerrainError
from pipeline.games import game_of, games
from pipeline.model.profiles import get_profile

BROODWAR, SC2 = games()["broodwar"], games()["sc2"]


def test_types_have_the_games_sizes():
    barracks = BROODWAR.building("Terran_Barracks")
    assert (barracks.columns, barracks.rows, barracks.extents) == (4, 3, (48, 40, 57, 33))
    assert BROODWAR.ground_unit("Protoss_Zealot").box == (23, 19)
    assert SC2.building(Enum("UnitTypeId", "SUPPLYDEPOT").SUPPLYDEPOT).rows == 2
    assert SC2.ground_unit("Zergling").radius == 0.375


def test_add_ons_stand_to_the_right():
    assert BROODWAR.add_on_tiles(BROODWAR.find("Terran_Factory")) == (1, 4, 2, 2)
    assert SC2.add_on_tiles(SC2.find("Barracks")) == (0, 3, 2, 2)
    assert "takes_add_on" not in BROODWAR.find("Terran_Barracks").traits


def test_a_pylons_field():
    assert SC2.is_powered([6.5, 4.5, 5.5], [0, 4.5, 3.5]).tolist() == [True, True, False]
    x, y = [7.5, -8, -3, 3, 0, 0], [0, 0, 4.5, 4.5, -4.5, -5]
    assert BROODWAR.is_powered(x, y).tolist() == [True, False, True, False, True, False]
    assert (SC2.pylon.name, BROODWAR.pylon.name) == ("Pylon", "Protoss_Pylon")


def test_a_profile_that_extends_a_game_has_its_names():
    assert game_of(get_profile({"extends": "broodwar", "name": "mine"})) is BROODWAR
    with pytest.raises(TerrainError, match="give sizes"):
        game_of(get_profile({"tile": 3}))


@pytest.mark.parametrize(
    ("find", "name", "message"),
    [
        (BROODWAR.building, "Barracks", "did you mean Terran_Barracks"),
        (SC2.building, "Baracks", "did you mean Barracks"),
        (SC2.building, "Zergling", "not a building"),
        (SC2.ground_unit, "Mutalisk", "not a unit that walks"),
    ],
)
def test_a_wrong_name_is_refused(find, name, message):
    with pytest.raises(TerrainError, match=message):
        find(name)
