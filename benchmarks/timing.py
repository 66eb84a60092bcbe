"""What the benchmarks share."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from statistics import median
from typing import Any
from uuid import uuid4

import numpy as np
from psycopg.conninfo import make_conninfo
from scipy import sparse
from scipy.sparse import csgraph

from pipeline.store.server import Server

type Row = dict[str, Any]
#: Targets are stated for a machine on which the yardstick takes this long.
REFERENCE_MS = 29


def yardstick() -> float:
    """Time SciPy's Dijkstra across an open, 8-connected grid of 512 x 512: the best of seven."""
    line = sparse.diags_array([np.ones(511)] * 2, offsets=[-1, 1])
    graph = (sparse.kronsum(line, line) + 2**0.5 * sparse.kron(line, line)).tocsr()
    return min(once(lambda: csgraph.dijkstra(graph, indices=0)) for _ in range(7))


def row(measure: str, ms: float, target_ms: float | None = None) -> Row:
    return {"measure": measure, "ms": ms, "target_ms": target_ms}


def once(work: Callable[[], object]) -> float:
    """Return how many milliseconds one call takes."""
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1e3


def typical(work: Callable[[], object], runs: int = 5) -> float:
    """Return the median of several calls, after one that is not timed."""
    work()
    return median(once(work) for _ in range(runs))


def each(work: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    """Return the mean time of a call, with no input repeated. The first is not timed."""
    first, *rest = inputs
    work(first)
    return once(lambda: [work(given) for given in rest]) / len(rest)


@contextmanager
def scratch_database(server: Server | None = None, template: str = "template0") -> Iterator[str]:
    """Yield the URL of a new database, by default on the usual server, and drop it afterwards."""
    name = f"terrain_scratch_{uuid4().hex[:12]}"
    with nullcontext(server) if server else closing(Server(None)) as host:
        with host.session() as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}".encode())
        try:
            yield make_conninfo(host.url(), dbname=name)
        finally:
            with host.session() as connection:
                connection.execute(f"DROP DATABASE {name} WITH (FORCE)".encode())
