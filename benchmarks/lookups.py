"""Look-ups, estimates and snapshots on Aztec, from Python and in SQL. No point is asked twice."""

import tempfile
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

import pipeline
from benchmarks.timing import Row, each, once, row, typical

LOOKUPS = ("region_at", "nearest_base", "nearest_chokepoint", "nearest_obstacle")
MANY = 100_000
#: The starts of the paper's Table 2, as the top left build tiles of their halls.
TABLE_2 = ((9, 84), (69, 7), (118, 101))


def run(maps: Path) -> list[Row]:
    rng, rows = np.random.default_rng(0), []
    with pipeline.connect() as db:
        m = db.map(db.analyze(pipeline.read(maps / "broodwar/standard/aztec")).name)

        def points(count: int) -> np.ndarray:
            return m.frame.centres(rng.choice(np.flatnonzero(m.state.passable), count))

        def pairs(count: int) -> list[tuple[tuple[float, ...], ...]]:
            return [(tuple(a), tuple(b)) for a, b in points(2 * count).reshape(-1, 2, 2).tolist()]

        for name in LOOKUPS:
            call = getattr(m, name)
            rows.append(row(f"{name}, one point", each(call, (a for a, _ in pairs(5000))), 0.002))
            array = each(call, (points(MANY) for _ in range(4))) / MANY
            rows.append(row(f"{name}, a point in an array", array, 0.00002))
        for name, target in (("estimate_distance", 0.003), ("route", None)):
            call = getattr(m, name)
            rows.append(row(name, each(lambda ends, call=call: call(*ends), pairs(5000)), target))
        arrays = ((points(MANY), points(MANY)) for _ in range(4))
        array = each(lambda ends: m.estimate_distance(*ends), arrays) / MANY
        rows.append(row("estimate_distance, a pair in an array", array, 0.0001))
        rows += _in_sql(db, m, points(MANY), pairs(500)) + _changes(m, pairs(30)) + _table_2(m)
    with tempfile.TemporaryDirectory() as folder:
        m.save(path := Path(folder, "aztec.npz"))
        rows.append(row("pipeline.load", typical(lambda: pipeline.load(path)), 20))
    return rows


def _in_sql(db: pipeline.Database, m: pipeline.Map, units: np.ndarray, pairs: list) -> list[Row]:
    rows = []
    with db.server.session() as connection:
        connection.execute(
            "CREATE TEMP TABLE units AS SELECT * FROM unnest(%s::float8[], %s::float8[]) _ (x, y)",
            units.T.tolist(),
        )

        def ask(call: str, numbers: tuple[float, ...]) -> None:
            query = f"SELECT terrain.{call}(%s{', %s' * len(numbers)})"
            connection.execute(query.encode(), [m.name, *numbers]).fetchall()

        for name in LOOKUPS:
            rows.append(row(f"SQL {name}", each(partial(ask, name), (a for a, _ in pairs)), 0.2))
            join = f"SELECT count(terrain.{name}(%s, x, y)) FROM units".encode()
            joined = once(partial(connection.execute, join, [m.name]))
            rows.append(row(f"SQL {name}, 100,000 rows", joined, 2000))
        for name, target in (("ground_distance", 0.5), ("connected", None), ("route", None)):
            rows.append(
                row(f"SQL {name}", each(partial(ask, name), (a + b for a, b in pairs)), target)
            )
    return rows


def _changes(m: pipeline.Map, pairs: list) -> list[Row]:
    def first(call: str, ends: tuple) -> None:
        getattr(m.with_buildings([(ends[0][0], ends[1][1], 96, 64)]), call)(*ends)

    calls = ("path", "estimate_distance")
    return [row(f"a building, then {call}", each(partial(first, call), pairs), 5) for call in calls]


def _table_2(m: pipeline.Map) -> list[Row]:
    """Time a grid search and HPA* between the starts. Each pair is asked many times."""
    rows, plain = [], np.ones(m.labels.shape)
    for one, other in combinations(TABLE_2, 2):
        a, b = ((32 * x + 64, 32 * y + 48) for x, y in (one, other))
        ways = {"A*": partial(m.path, a, b, cost=plain), "HPA*": partial(m.estimate_distance, a, b)}
        rows += [row(f"Table 2, {one} to {other}, {n}", typical(w, 21)) for n, w in ways.items()]
    return rows
