"""Thousands of maps in one database: python -m benchmarks.scale ../shared [COUNT]

It runs the real command on an embedded server of its own, in a temporary folder. The maps are the
standard 512 x 512 ones in turn, each made distinct by a few random rocks.
"""

import os
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import pipeline
from pipeline.formats.folder import write_folder
from pipeline.store import embedded

FIRST = 10000  # names are numbers of one length, which pgbench can draw
LOOKUPS = {
    "region_at": "terrain.region_at(:map, :x, :y)",
    "nearest_chokepoint": "terrain.nearest_chokepoint(:map, :x, :y)",
    "nearest_obstacle": "terrain.nearest_obstacle(:map, :x, :y)",
    "ground_distance": "terrain.ground_distance(:map, :x, :y, :y, :x)",
    "regions of a map": "sum(area) FROM terrain.regions WHERE map = :map",
}
type Figures = Iterator[tuple[str, float]]


def make_maps(shared: Path, folder: Path, count: int) -> None:
    read = map(pipeline.read, sorted(shared.glob("maps/broodwar/standard/*")))
    # Ten, so that any hundred maps in a row are the same mix.
    originals = [terrain for terrain in read if terrain.walkable.shape == (512, 512)][:10]
    random = np.random.default_rng(0)
    for number in range(count):
        terrain = originals[number % len(originals)]
        walkable = terrain.walkable.copy()
        for cell in random.choice(np.flatnonzero(walkable), 4):
            row, column = divmod(cell, 512)
            walkable[row : row + 6, column : column + 6] = False
        write_folder(terrain.replace(walkable=walkable), folder / str(FIRST + number))


def start(*arguments: Any) -> psutil.Popen:
    command = [sys.executable, "-m", "pipeline", *map(str, arguments)]
    return psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def seconds(*arguments: Any) -> float:
    began = time.perf_counter()
    assert start(*arguments).wait() == 0
    return time.perf_counter() - began


def batch(db: pipeline.Database, folder: Path, jobs: int) -> Figures:
    """Store every map in an empty database, and watch the processes meanwhile."""
    tables = db.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'terrain_data'")
    for table in {row["tablename"] for row in tables} - {"alembic_version"}:
        db.sql(f"TRUNCATE terrain_data.{table}")
    db.sql("CHECKPOINT")
    memory, before, began = [], psutil.cpu_times(), time.perf_counter()
    client, python = start("analyze", folder, "--jobs", jobs), 0.0
    while True:
        with suppress(psutil.TimeoutExpired):
            assert client.wait(0.5) == 0
            break
        with suppress(psutil.Error):
            processes = [client, *client.children()]
            memory.append(sum(process.memory_info().rss for process in processes) / 1e6)
            python = max(python, sum(sum(process.cpu_times()[:2]) for process in processes))
    took, after = time.perf_counter() - began, psutil.cpu_times()
    stored = db.sql("SELECT analyzed_at, fingerprint FROM terrain.maps ORDER BY analyzed_at")
    times = [row["analyzed_at"].timestamp() for row in stored]
    assert len({row["fingerprint"] for row in stored}) == len(list(folder.iterdir()))
    busy = after.user + after.system - before.user - before.system
    yield "maps a second, start-up included", len(times) / took
    # After each job's first map, in which it loads the kernels.
    yield "first hundred, s", times[100 + 2 * jobs] - times[2 * jobs]
    yield "last hundred, s", times[-1] - times[-101]
    yield "Python's CPU a map, ms", 1000 * python / len(times)
    yield "all other CPU a map, ms", 1000 * (busy - python) / len(times)
    yield "memory after a fifth, MB", memory[len(memory) // 5]
    yield "memory at most, MB", max(memory)
    yield "load average", os.getloadavg()[0]


def lookups(db: pipeline.Database, maps: int, clients: int) -> Figures:
    """Look-ups a second, each at a random point of a random one of the first `maps`."""
    draws = {"map": (FIRST, FIRST + maps - 1), "x": (0, 4095), "y": (0, 4095)}
    head = "".join(f"\\set {name} random{limits}\n" for name, limits in draws.items())
    options = ["-n", "-M", "prepared", "-f", "-", "-T", "3", "-c", str(clients)]
    for name, lookup in LOOKUPS.items():
        command = [embedded.program("pgbench"), *options, db.server.url()]
        report = subprocess.check_output(command, input=f"{head}SELECT {lookup};", text=True)
        yield name, float(report.partition("tps = ")[2].split()[0])


def sizes(db: pipeline.Database, count: int) -> Figures:
    [found] = db.sql(
        """
        SELECT sum(pg_total_relation_size(oid)) AS whole, sum(pg_indexes_size(oid)) AS indices,
            pg_total_relation_size('terrain_data.grids') AS grids
        FROM pg_class WHERE relnamespace = 'terrain_data'::regnamespace AND relkind = 'r'
        """
    )
    for part, size in found.items():
        yield f"{part}, kB a map", float(size) / count / 1000


def measure(shared: Path, scratch: Path, count: int) -> Figures:
    def under(title: str, figures: Figures) -> Figures:
        return ((f"{title}: {name}", value) for name, value in figures)

    yardstick = runpy.run_path(str(shared / "yardstick.py"))["yardstick_ms"]
    folder, backup = scratch / "maps", scratch / "backup.zip"
    make_maps(shared, folder, count)
    with pipeline.connect() as db:
        seconds("analyze", *sorted(folder.iterdir())[:10])  # compiles
        db.sql("DELETE FROM terrain_data.maps WHERE name > %s", [str(FIRST)])
        db.sql("VACUUM FULL ANALYZE")
        yield "yardstick, ms", yardstick()
        yield from under("one map stored, look-ups a second", lookups(db, 1, 1))
        for jobs in (1, 2):
            yield from under(f"--jobs {jobs}", batch(db, folder, jobs))
        yield from under("on disk", sizes(db, count))
        yield from under("the same map, look-ups a second", lookups(db, 1, 1))
        yield from under("any map, look-ups a second", lookups(db, count, 1))
        yield from under("any map, 16 clients, look-ups a second", lookups(db, count, 16))
        yield "the batch again, s", seconds("analyze", folder, "--jobs", 2)
        yield "terrain maps, s", seconds("maps")
        yield "backup, s", seconds("db", "backup", backup)
        yield "backup, kB a map", backup.stat().st_size / count / 1000
        yield "restore --replace, s", seconds("db", "restore", backup, "--replace")
        yield "yardstick, ms", yardstick()


def main(shared: str, count: str = "2000") -> None:
    os.environ.pop("TERRAIN_DATABASE_URL", None)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TERRAIN_HOME"] = scratch
        try:
            for name, value in measure(Path(shared), Path(scratch), int(count)):
                print(f"{name:<62}{value:>10.2f}", flush=True)
        finally:
            embedded.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
