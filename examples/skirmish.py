"""A strategist built from pipeline's parts plays a baseline, under fog, on generated maps.

python examples/skirmish.py --games 20 --seed 0
python examples/skirmish.py --seed 3 --animation game.gif
"""

import argparse
import sys
import uuid
from collections import Counter
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from skirmish_game.baseline import Baseline
from skirmish_game.film import SECONDS_A_FRAME, Film
from skirmish_game.game import Game, Player
from skirmish_game.rules import WORTH
from skirmish_game.strategist import PARTS, Strategist

import pipeline
from pipeline.cli.tables import add_format_option, print_rows
from pipeline.generation.maps import generate
from pipeline.output import suffix_of


def new_map(db: pipeline.Database, seed: int) -> pipeline.Map:
    """Analyse a map under a name that nobody uses, and leave nothing of it in the database."""
    name = f"skirmish-{uuid.uuid4().hex}"
    m = db.analyze(generate(players=2, seed=seed, symmetry="rotate"), name)
    db.delete(name)
    return m


def play(
    m: pipeline.Map,
    seed: int,
    without: Collection[str] = (),
    animation: Path | None = None,
    replace: bool = False,
) -> dict[str, Any]:
    """Play one game. The strategist takes the first start on even seeds, and the second on odd."""
    players: dict[str, Player] = {
        "strategist": partial(Strategist, without=without),
        "baseline": partial(Baseline, dice=np.random.default_rng([seed, 1])),
    }
    names = list(players)[:: -1 if seed % 2 else 1]
    game = Game(m, [players[name] for name in names], seed)
    film, lost = animation and Film(game, names), Counter[str]()
    for time in game.ticks():
        for name, side in zip(names, game.sides, strict=True):
            lost[name] += int(WORTH[side.lost["kind"]].sum())
        if film and time % SECONDS_A_FRAME == 0:
            film.shoot()
    if film and animation:
        film.shoot()
        film.save(animation, replace)
    return {
        "seed": seed,
        "strategist_side": names.index("strategist"),
        "winner": "draw" if game.winner is None else names[game.winner],
        "seconds": time,
        **{f"{name}_lost": lost[name] for name in players},
    }


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", type=int, default=1, help="how many; each takes the next seed")
    parser.add_argument("--seed", type=int, default=0, help="of the first game and its map")
    parser.add_argument(
        "--without", action="append", choices=PARTS, default=[], help="switch a part off"
    )
    parser.add_argument("--animation", type=Path, metavar="FILE.gif", help="of the first game")
    parser.add_argument("--replace", action="store_true", help="overwrite any file with it")
    add_format_option(parser)
    given = parser.parse_args(argv)
    if given.games < 1:
        parser.error("--games must be at least 1")
    try:
        if given.animation:
            suffix_of(given.animation, (".gif",))
        with pipeline.connect() as db:
            results = [
                play(
                    new_map(db, seed),
                    seed,
                    given.without,
                    given.animation if not n else None,
                    given.replace,
                )
                for n, seed in enumerate(range(given.seed, given.seed + given.games))
            ]
    except pipeline.TerrainError as error:
        print(f"skirmish: {error}", file=sys.stderr)
        return 1
    print_rows(list(results[0]), [list(result.values()) for result in results], given.format)
    winners = Counter(result["winner"] for result in results)
    print(", ".join(f"{name}: {count}" for name, count in winners.most_common()), file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
