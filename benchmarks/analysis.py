"""The analysis, from arrays to the commit: by stage, by map and by size."""

import time
from collections import defaultdict
from itertools import count
from pathlib import Path
from statistics import median
from threading import get_ident
from typing import Any

import numpy as np

import pipeline
from benchmarks.timing import Row, row, typical

PAPER_MAPS = ("destination", "heartbreak-ridge", "benzene", "aztec")
_names = (f"timed-{number}" for number in count())


def stages(db: pipeline.Database, terrain: pipeline.Terrain, runs: int = 5) -> dict[str, float]:
    """Return each stage's median processor time, and the time that passes in the `whole`.

    Each run starts from the arrays.
    """
    timed = [_timed(db, terrain) for _ in range(runs)]
    return {stage: median(run[stage] for run in timed) for stage in timed[0]}


def _timed(db: pipeline.Database, terrain: pipeline.Terrain) -> dict[str, float]:
    times: dict[str, float] = defaultdict(float)
    so_far = {get_ident(): time.thread_time()}

    def note(stage: str) -> None:
        now = time.thread_time()
        times[stage] += (now - so_far.get(get_ident(), 0)) * 1e3
        so_far[get_ident()] = now

    start = time.perf_counter()
    fresh = terrain.replace()
    note("Terrain")
    db.analyze(fresh, next(_names), on_stage=note)
    return times | {"whole": (time.perf_counter() - start) * 1e3}


def run(maps: Path) -> list[Row]:
    standard = {p.name: pipeline.read(p) for p in sorted(maps.glob("broodwar/standard/*"))}
    with pipeline.connect() as db:
        stages(db, standard["aztec"])
        by_map = {name: stages(db, terrain) for name, terrain in standard.items()}
        middle = {s: median(times[s] for times in by_map.values()) for s in by_map["aztec"]}
        whole = middle.pop("whole")
        rows = [row(f"stage: {stage}", ms) for stage, ms in middle.items()]
        rows.append(row("whole analysis, median of Brood War standard", whole, 21))
        rows += [row(f"whole analysis, {name}", by_map[name]["whole"]) for name in PAPER_MAPS]
        sc2 = [stages(db, pipeline.read(p), 3)["whole"] for p in sorted(maps.glob("sc2/*"))]
        rows.append(row("whole analysis, median of StarCraft II", median(sc2), 18))

        hard = [
            p
            for kind in ("mazes", "random", "cities", "rooms")
            for p in maps.glob(f"movingai/{kind}/*.map")
        ]
        slowest, path = max((stages(db, pipeline.read(p), 3)["whole"], p) for p in hard)
        rows.append(row(f"slowest maze, noise, city or rooms ({path.stem})", slowest, 3000))
        rows += _by_size(db, standard["aztec"])
        name = db.analyze(standard["aztec"], next(_names)).name
        rows.append(row("db.map(name)", typical(lambda: db.map(name), 21), 10))
    return rows


def _by_size(db: pipeline.Database, terrain: pipeline.Terrain) -> list[Row]:
    def timed(grid: Any) -> float:
        return stages(db, pipeline.Terrain(grid, profile=terrain.profile), 3)["whole"]

    ground = terrain.walkable
    return [
        row("512 x 512, bare ground", timed(ground)),
        row("4096 x 4096, the same 8 times as fine", timed(ground.repeat(8, 0).repeat(8, 1))),
        row("4096 x 4096, the same 64 times over", timed(np.tile(ground, (8, 8)))),
    ]
