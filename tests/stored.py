"""Small maps to store, and ways to see exactly what a database holds."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psycopg

from pipeline.model.terrain import Terrain
from pipeline.store.tables import metadata

ROOT = Path(__file__).parent.parent


def rooms(seed):
    """Return a row of rooms, whose doors the seed places."""
    walkable = np.ones((40, 160), bool)
    doors = np.random.default_rng(seed).integers(2, 32, 4)
    for wall, door in zip(range(30, 160, 32), doors, strict=False):
        walkable[:, wall : wall + 3] = False
        walkable[door : door + 4, wall : wall + 3] = True
    return Terrain(walkable)


def write_maps(folder, count, first_seed=0):
    """Write `rooms` as m00.npy and so on, and return the folder."""
    folder.mkdir(exist_ok=True)
    for number in range(count):
        np.save(folder / f"m{number:02}.npy", rooms(first_seed + number).walkable)
    return folder


def contents(url, with_times=False, name=None):
    """Return, for each map's name, a hash of its rows in each table. No row may be an orphan."""
    found = {}
    ignored = ["map_id", "map"] + ([] if with_times else ["analyzed_at"])
    with psycopg.connect(url) as connection:
        connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        for table in metadata.tables.values():
            own = ["id", "name"] if table.name == "maps" else []
            link = "m.id = t.map_id" if "map_id" in table.columns else "m.name = t.map"
            hashes = connection.execute(
                f"""
                SELECT name, md5(string_agg(line, '' ORDER BY line COLLATE "C")) FROM (
                    SELECT m.name, md5(ROW({_columns(table, ignored + own)})::text) AS line
                    FROM {table} t LEFT JOIN terrain_data.maps m ON {"m.id = t.id" if own else link}
                ) lines WHERE %(name)s::text IS NULL OR name = %(name)s GROUP BY name
                """,
                {"name": name},
            )
            for owner, digest in hashes:
                assert owner is not None, f"{table} has rows of no map"
                found.setdefault(owner, {})[table.name] = digest
    return found


def _columns(table, ignored):
    return ", ".join(f't."{name}"' for name in sorted(table.columns.keys()) if name not in ignored)


def start(*arguments, **options):
    """Start the command as a shell does, in a process group of its own."""
    command = [sys.executable, "-m", "pipeline", *map(str, arguments)]
    usual = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": ROOT}
    return subprocess.Popen(command, start_new_session=True, **usual | options)


def wait_until(condition):
    deadline = time.monotonic() + 180  # long enough to compile
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def errors_in(text):
    return [line for line in text.splitlines() if line.startswith("terrain: ")]
