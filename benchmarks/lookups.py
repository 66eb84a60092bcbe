"""Look-ups, estimates and snapshots on Aztec, from Python and in SQL. No point is asked twice."""

import tempfile
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

import pipeline
from benchmarks import grounds
from benchmarks.timing import Row, each, once, row, typical

LOOKUPS = ("region_at", "nearest_base", "nearest_chokepoint", "nearest_obstacle")
MANY, LARGE = 100_000, 1620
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
        rows += _on_large_maps(db)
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


def _on_large_maps(db: pipeline.Database) -> list[Row]:
    """Time estimates where there are too many gates to cache every way."""
    rng, rows = np.random.default_rng(0), []
    for kind in (grounds.city, grounds.floor_plan):
        m, where = db.analyze(kind(LARGE), kind.__name__), f"{kind.__name__} of {LARGE}"
        cells = rng.choice(np.flatnonzero(m.state.passable), 400)
        pairs = m.frame.centres(cells).reshape(-1, 4).tolist()
        query = f"SELECT terrain.ground_distance('{m.name}', %s, %s, %s, %s)"
        rows.append(row(f"SQL ground_distance, {where}", each(partial(db.sql, query), pairs), 5))
        estimate = each(lambda p, m=m: m.estimate_distance(p[:2], p[2:]), pairs)
        rows.append(row(f"estimate_distance, {where}", estimate))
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
