"""Where to attack, hold, build and look, from a map and its influence fields."""

from pipeline.strategy.chokepoints import find_passes, rank_chokepoints
from pipeline.strategy.desirability import (
    desirability,
    places_to_ambush,
    places_to_attack_from,
    places_to_hold,
)
from pipeline.strategy.dispositions import dispositions
from pipeline.strategy.expansions import expansions
from pipeline.strategy.hulls import hulls
from pipeline.strategy.layouts import layout
from pipeline.strategy.placement import place
from pipeline.strategy.scouting import Scouting, hunt
from pipeline.strategy.sight import line_of_sight, vision_blockers
from pipeline.strategy.walls import wall

__all__ = [
    "Scouting",
    "desirability",
    "dispositions",
    "expansions",
    "find_passes",
    "hulls",
    "hunt",
    "layout",
    "line_of_sight",
    "place",
    "places_to_ambush",
    "places_to_attack_from",
    "places_to_hold",
    "rank_chokepoints",
    "vision_blockers",
    "wall",
]
