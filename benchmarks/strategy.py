"""Times of influence fields and of the advice drawn from them, and the share of walls found."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import pipeline
from benchmarks.timing import once, row, typical
from pipeline import strategy
from pipeline.influence.tiling import tile_length
from pipeline.strategy.placement import KINDS
from pipeline.survey.areas import find_areas

NAME = "benchmark-strategy"
FAMILIES = {"StarCraft II": "sc2", "Brood War": "broodwar/standard"}
#: The buildings that a player might spare for a wall, and the radius of a zergling.
WALLS: dict[str, tuple[list[tuple[int, int]], float]] = {
    "sc2": ([(3, 3)] * 4 + [(2, 2)] * 3, 0.375),
    "broodwar": ([(128, 96)] * 2 + [(96, 64)] * 4, 8),
}
#: Of each family, every so many maps are timed. Walls are tried on all.
STRIDE = 4


def run(maps: Path) -> list[dict]:
    rows = []
    with pipeline.connect() as db:
        for family, folder in FAMILIES.items():
            paths = sorted((maps / folder).iterdir())
            analysed = [db.analyze(pipeline.read(path), NAME, replace=True) for path in paths]
            db.delete(NAME)
            timed = [list(_times(m)) for m in analysed[::STRIDE]]
            for index, (measure, _, target) in enumerate(timed[0]):
                median = float(np.median([times[index][1] for times in timed]))
                rows.append(row(f"{family}: {measure}", median, target))
            rows += _walls(family, analysed)
    return rows


def _times(m: pipeline.Map) -> Iterator[tuple[str, float, float | None]]:
    random, tile = np.random.default_rng(0), tile_length(m)
    ground = np.flatnonzero(m.state.passable)
    scattered = m.frame.centres(random.choice(ground, 2000))
    strengths = random.uniform(1, 5, 2000) * np.tile([1, -1], 1000)
    starts = [base.position for base in m.bases if base.is_start and base.resources][:2]
    camps = [
        np.flatnonzero(m.distance_field([start], limit=30 * tile) < np.inf) for start in starts
    ]
    armies = m.frame.centres(np.stack([random.choice(c, 100) for c in camps], axis=1).ravel())

    influence = partial(m.influence, tile_size=tile)
    few = partial(influence, scattered[:200], strengths[:200])
    yield "field, 200 units all over the map", typical(few), 3
    yield "field, 200 units in two camps", typical(lambda: influence(armies, strengths[:200])), 3
    yield "field, 200 with ranges and facings", typical(lambda: few(ranges=6 * tile, facings=1)), 3
    yield "field, 200 flyers", typical(lambda: few(flying=True)), 3
    yield "field, 10 units", typical(lambda: influence(scattered[:10], strengths[:10])), None
    yield "field, 2,000 units", typical(lambda: influence(scattered, strengths)), 30
    if tile > m.frame.cell_size:
        yield "field, 200 units, by cell", typical(lambda: few(tile_size=None)), None
    field, crowd = few(), influence(scattered, strengths)
    yield "dispositions, 200 units", typical(lambda: strategy.dispositions(field)), 1
    yield "dispositions, 2,000 units", typical(lambda: strategy.dispositions(crowd)), 10
    field = influence(armies, strengths[:200])
    for kind in KINDS:
        yield f"placement, {kind}", typical(partial(strategy.place, m, field, kind)), 5
    built = [strategy.place(m, field, "barracks")]
    yield (
        "placement just after a new building",
        typical(lambda: strategy.place(m.with_buildings(built), field, "barracks")),
        5,
    )
    yield "desirability, first use", typical(lambda: strategy.desirability(m.without([]))), None
    yield "areas", typical(lambda: find_areas(m.terrain)), None


def _walls(family: str, analysed: list[pipeline.Map]) -> list[dict[str, Any]]:
    """Try each entrance of each main and natural that is open at the start."""
    rows = []
    for name in ("main", "natural"):
        for door in (False, True):
            times, walls = [], []
            for m in analysed:
                sizes, radius = WALLS[m.terrain.profile.name]
                for role in (role for role in m.roles if role.role == name):
                    for gate in (m.chokepoints[number - 1] for number in role.entrances):
                        if not gate.blocked:
                            [inside] = set(gate.regions) & set(role.regions)
                            find = partial(
                                strategy.wall, m, gate, sizes, radius, door=door, inside=inside
                            )
                            walls.append(bool(find()))
                            times.append(once(find))
            measure = f"{family}: wall at a {name}{' with a door' * door}"
            rows.append(row(f"{measure}, found {sum(walls)} of {len(walls)}", np.median(times), 50))
            rows.append(row(f"{measure}, slowest", max(times), 50))
    return rows
