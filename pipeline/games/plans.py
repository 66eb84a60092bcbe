"""What each game asks of a layout, and each race's usual buildings. `plans.toml` has the data."""

import tomllib
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.games import Game


class Plans(NamedTuple):
    largest: str
    creep: list[float]
    attackers: list[str]
    races: dict[str, dict[str, Any]]

    def buildings(self, race: str, use: str) -> list[str]:
        """Return the names of a race's `wall`, `production`, `supply` or `defense` buildings."""
        return list(Counter(self.races[race].get(use, {})).elements())


@cache
def plans_of(game: Game) -> Plans:
    return Plans(**tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))[game.name])
