"""Store one map in one transaction.

Statements are sent without waiting for their answers, so PostGIS works while Python does.
"""

import json
import math
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np
import psycopg
from numpy.typing import NDArray

from pipeline.geometry.shapes import Cutting, Faces
from pipeline.grid.ragged import Ragged
from pipeline.model.features import Base
from pipeline.model.gates import BLOCKS, GATE, Gates
from pipeline.model.record import ID_GRIDS, Record
from pipeline.model.table import Table
from pipeline.model.terrain import INPUT_GRIDS, Terrain
from pipeline.schedule import Schedule
from pipeline.store import arrays, layout, rasters
from pipeline.store.files import query
from pipeline.store.server import Connection
from pipeline.store.strips import to_strips
from pipeline.version import VERSION


class Statement(NamedTuple):
    """An insert that is ready to send, but for its first value: the map's id."""

    table: str
    rows: int
    sql: bytes
    values: list[Any]


class Writer:
    """It needs a pipeline, in a transaction that holds the lock on the map's name."""

    def __init__(self, connection: Connection, name: str, terrain: Terrain) -> None:
        self._connection, self._name, self._frame, self._id = connection, name, terrain.frame, 0
        self._row_counts = dict.fromkeys([*layout.LAYOUTS, "grids"], 0)
        connection.adapters.register_dumper(arrays.Array, arrays.ArrayDumper)
        self._cursor = psycopg.RawCursor(connection)

    def put_map(self, terrain: Terrain) -> None:
        """Store the map's own row. One that it has already stays, as users' rows refer to it."""
        frame = terrain.frame
        source = {"map_hash": terrain.map_hash} if terrain.map_hash else {}
        values = {
            "name": self._name,
            "width": frame.columns,
            "height": frame.rows,
            "srid": frame.srid,
            "transform": arrays.of_numbers(np.array(frame.transform), "float8"),
            "crs": frame.crs,
            "y_up": frame.y_up,
            "settings": json.dumps(terrain.profile.settings() | source),
            "version": VERSION,
        }
        [(self._id, _)] = self._connection.execute(query("upsert_map"), values).fetchall()

    def split(self, cutting: Cutting) -> Faces:
        """Store the walls, and have PostGIS find the chokepoints' lines and the regions."""
        self.send(self.rows("walls", {"obstacle": cutting.wall_obstacles, "line": cutting.walls}))
        area = self._frame.rows * self._frame.columns * self._frame.cell_size**2
        values = {
            "map": self._id,
            "probes": arrays.of_numbers(cutting.probes, "float8"),
            "centers": arrays.of_numbers(cutting.centres, "float8"),
            "bucket": math.sqrt(area / (len(cutting.centres) + 1)),
            "area": area,
            "blocked": cutting.obstacle_area,
        }
        [faces] = self._connection.execute(query("split"), values, binary=True).fetchall()
        return Faces(*faces)

    def put_record(self, record: Record, run: Schedule) -> None:
        """List the stages that store a pending record, in about the order that it is filled.

        The input is stored whole, so that it can be analysed again without its file.
        """
        terrain, gates = record.terrain, cast(Gates, record.gates)
        early = ("obstacles", "unserved", "areas")
        parts = [
            *(run(self.tiles, name, getattr(terrain, name)) for name in INPUT_GRIDS),
            run(self.objects, terrain),
            *(run(self.rows, name, getattr(record, name).columns) for name in early),
            run(self.tiles, "clearance", record.clearance),
            run(self.rows, "regions", record.regions.columns),
            run(self.rows, "chokepoints", record.chokepoints.columns),
            run(self.gates, gates),
            run(self.strips, *(getattr(record, name) for name in ID_GRIDS), gates.grid),
            run(self.bases, record.bases, record.base_steps),
            run(self.rows, "roles", record.roles.columns),
        ]
        hashes = run(self.hashes, terrain)
        for part in parts:
            run.in_database(self.send, part)
        run.in_database(self.complete_map, hashes)

    def send(self, statements: list[Statement]) -> None:
        for statement in statements:
            self._cursor.execute(statement.sql, [self._id, *statement.values])
            self._row_counts[statement.table] += statement.rows

    def complete_map(self, hashes: dict[str, str]) -> None:
        """Complete the map's own row with what the split need not wait for."""
        values = {"map": self._id, "counts": json.dumps(self._row_counts), **hashes}
        self._connection.execute(query("complete_map"), values)

    def hashes(self, terrain: Terrain) -> dict[str, str]:
        return {"fingerprint": terrain.fingerprint, "digest": terrain.digest}

    # Each part of a record, as statements

    def objects(self, terrain: Terrain) -> list[Statement]:
        return self.rows("objects", terrain.object_table.columns)

    def bases(self, bases: Table[Base], steps: NDArray[np.int32]) -> list[Statement]:
        return self.rows("bases", bases.columns | {"distances": [row.tobytes() for row in steps]})

    def gates(self, gates: Gates) -> list[Statement]:
        patches, slots, detours, own = gates.network
        gate_columns: dict[str, Any] = {name: own[name] for name in GATE.names or ()}
        cached = [row.data.cast("B") for row in gates.cache]
        gate_columns["distances"] = cached + [None] * (len(own) - len(cached))
        gate_columns["hubs"] = gates.hubs
        bounds = [*patches["first_detour"][1:].tolist(), len(detours)]
        columns: dict[str, Any] = {name: patches[name][1:] for name in BLOCKS}
        triples = slots.view(np.int32).reshape(-1, 3)
        columns["slots"] = Ragged.of_lengths(triples, patches["slots"][1:])
        columns["detours"] = [detours.data[start:end] for start, end in pairwise(bounds)]
        return self.rows("gates", gate_columns) + self.rows("patches", columns)

    def strips(self, *grids: NDArray[Any]) -> list[Statement]:
        return self.rows("strips", to_strips(*grids))

    def tiles(self, name: str, grid: NDArray[Any]) -> list[Statement]:
        tiles = rasters.to_tiles(grid, self._frame)
        across = math.ceil(self._frame.columns / rasters.TILE)
        values = [name, arrays.of_strings(tiles, "bytea"), across]
        return [Statement("grids", len(tiles), query("insert_grid"), values)]

    def rows(self, table: str, columns: dict[str, Any]) -> list[Statement]:
        stored, statements = layout.LAYOUTS[table], []
        [count] = {len(held) for held in columns.values()}
        for start in range(0, count, layout.MOST_ROWS):
            end = min(start + layout.MOST_ROWS, count)
            values = [self._name, self._frame.srid, start + stored.first_id]
            values += stored.to_arrays(columns, slice(start, end))
            statements.append(Statement(table, end - start, stored.insert, values))
        return statements
