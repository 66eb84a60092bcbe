"""Generated maps for two beside real ones, by the figures that compare maps.

python -m benchmarks.generated ../shared/maps/sc2/*
"""

import sys
from collections.abc import Iterable
from statistics import median

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

import pipeline
from benchmarks.timing import scratch_database
from pipeline.cli.tables import print_rows

METRICS = """
    SELECT openness, chokepoints, chokepoint_width, ramps, main_entrance_width,
        natural_entrance_width, natural_distance, rush_distance, bases
    FROM terrain.metrics WHERE map = %s
"""
SEEDS = range(100)


def figures(db: pipeline.Database, m: pipeline.Map) -> dict[str, float]:
    # A real map has a wide margin that is out of play, so ground is a share of the box round it.
    ground = np.argwhere(m.terrain.walkable)
    share = len(ground) / (np.ptp(ground, axis=0) + 1).prod()
    return {"ground_share": share, **db.sql(METRICS, [m.name])[0], "ways": ways_to_attack(m)}


def ways_to_attack(m: pipeline.Map) -> int:
    """Count the routes that share no chokepoint, between two players' bases up to their thirds."""
    starts = [base.id for base in m.bases if base.is_start]
    node = np.arange(len(m.regions) + 1) + 2
    for role in m.roles:
        node[list(role.regions)] = starts.index(role.start)
    one, other = node[[chokepoint.regions for chokepoint in m.chokepoints]].T
    doors = sparse.csr_array((np.ones(len(one), np.int32), (one, other)), (len(node) + 2,) * 2)
    return int(csgraph.maximum_flow(doors + doors.T, 0, 1).flow_value)


def main(paths: Iterable[str]) -> None:
    real = map(pipeline.read, paths)
    made = (pipeline.generate(seed=seed, symmetry="rotate", profile="sc2") for seed in SEEDS)
    with scratch_database() as url, pipeline.connect(url) as db:
        theirs, ours = (
            [figures(db, db.analyze(terrain, "map", replace=True)) for terrain in terrains]
            for terrains in (real, made)
        )
    rows = []
    for name in ours[0]:
        a, b = ([round(float(found[name]), 2) for found in maps] for maps in (theirs, ours))
        within = sum(min(a) <= value <= max(a) for value in b)
        rows.append([name, min(a), median(a), max(a), min(b), median(b), max(b), within])
    spans = [f"{kind} {at}" for kind in ("real", "made") for at in ("least", "median", "most")]
    print_rows(["figure", *spans, "within"], rows, "table")


if __name__ == "__main__":
    main(sys.argv[1:])
