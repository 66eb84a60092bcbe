"""How each feature's time grows with the map: `python -m benchmarks.growth [--sides N...]`.

The last column is the growth from the next to largest map to the largest, over that of its cells.
Above 1, a feature grows faster than its input.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import pipeline
from benchmarks.grounds import KINDS
from benchmarks.timing import once, scratch_database, yardstick
from pipeline import strategy
from pipeline.cli.tables import print_rows
from pipeline.export import export
from pipeline.render import render

#: How many pairs of points each question is asked for.
ASKED = 5


def times(db: pipeline.Database, terrain: pipeline.Terrain, folder: Path) -> Iterator[tuple]:
    """Yield each measure and its milliseconds. Questions go between opposite thirds of the map."""
    name = f"{terrain.fingerprint}"
    yield "analyze", once(lambda: db.analyze(terrain, name))
    yield "db.map", once(lambda: db.map(name))
    m, random = db.map(name), np.random.default_rng(0)
    ground = np.flatnonzero(m.state.islands == 1)
    first, _, last = np.array_split(ground, 3)
    starts, goals = (m.frame.centres(random.choice(c, ASKED)).tolist() for c in (first, last))

    def asking(call: Callable[..., object]) -> float:
        return once(lambda: list(map(call, starts, goals, strict=False))) / ASKED

    def in_sql(function: str, a: list[float], b: list[float]) -> None:
        db.sql(f"SELECT terrain.{function}(%s, %s, %s, %s, %s)", [name, *a, *b])

    yield "first nearest_obstacle", once(lambda: m.nearest_obstacle(starts))
    yield "estimate_distance", asking(m.estimate_distance)
    yield "route", asking(m.route)
    yield "SQL ground_distance", asking(partial(in_sql, "ground_distance"))
    yield "SQL route", asking(partial(in_sql, "route"))
    yield "prepare", once(m.prepare)
    yield "path", asking(m.path)
    yield "smooth path", asking(partial(m.path, smooth=True))
    yield "weighted path", asking(partial(m.path, cost=1 + random.random(m.labels.shape)))
    yield "path for a radius", asking(partial(m.path, radius=0.7 * m.frame.cell_size))
    box = (*m.frame.centres(ground[len(ground) // 2]), 3 * m.frame.cell_size, 3 * m.frame.cell_size)
    yield "a building, then path", asking(lambda a, b: m.with_buildings([box]).path(a, b))
    yield "a building, then route", once(lambda: m.with_buildings([box]).route(starts[0], goals[0]))
    yield "dead_space", once(lambda: m.dead_space(2 * m.frame.cell_size))

    units = m.frame.centres(random.choice(ground, 200)), np.tile([1, -1], 100)
    yield "first influence", once(lambda: m.influence(*units))
    yield "influence", once(lambda: m.influence(*units))
    field = m.influence(*units)
    yield "dispositions", once(lambda: strategy.dispositions(field))
    yield "desirability", once(lambda: strategy.desirability(m))
    yield "place", once(lambda: strategy.place(m, field, "barracks"))
    for suffix in (".png", ".svg", ".html"):
        yield f"render {suffix}", once(partial(render, m, folder / f"map{suffix}"))
    for suffix in (".geojson", ".gpkg", ".tif", ".json", ".npz"):
        yield f"export {suffix}", once(partial(export, m, folder / f"map{suffix}"))
    yield "load", once(lambda: pipeline.load(folder / "map.npz"))
    yield "delete", once(lambda: db.delete(name))


def main() -> None:
    kinds = {kind.__name__: kind for kind in KINDS}
    parser = argparse.ArgumentParser("python -m benchmarks.growth", description=__doc__)
    parser.add_argument("--sides", type=int, nargs="+", default=[128, 512, 1620])
    parser.add_argument("--kinds", nargs="+", choices=kinds, default=list(kinds))
    given = parser.parse_args()
    *_, small, large = sides = sorted([128, *given.sides])
    print(f"The yardstick took {yardstick():.1f} ms")
    with scratch_database() as url, pipeline.connect(url) as db:
        for kind in given.kinds:
            found = defaultdict(list)
            for side in sides:
                with tempfile.TemporaryDirectory() as folder:
                    for measure, ms in times(db, kinds[kind](side), Path(folder)):
                        found[measure].append(ms)
            lines = [
                # The first map only loads the kernels.
                (
                    measure,
                    *(float(f"{f:.3g}") for f in (*ms[1:], ms[-1] / ms[-2] / (large / small) ** 2)),
                )
                for measure, ms in found.items()
            ]
            print_rows((kind, *(f"{side}, ms" for side in sides[1:]), "growth"), lines, "table")


if __name__ == "__main__":
    main()
