"""Store one map in one transaction.

Statements are sent without waiting for their answers, so PostGIS works while Python does.
"""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np
import psycopg
from numpy.lib.recfunctions import structured_to_unstructured
from numpy.typing import NDArray

from pipeline.geometry.shapes import Cutting, Faces
from pipeline.grid.ragged import Ragged
from pipeline.model.features import Base
from pipeline.model.gates import BLOCKS, GATE, Gates
from pipeline.model.record import FEATURES, ID_GRIDS, Record
from pipeline.model.table import Table
from pipeline.model.terrain import INPUT_GRIDS, Terrain
from pipeline.schedule import Schedule
from pipeline.store import arrays, layout, rasters
from pipeline.store.files import query
from pipeline.store.server import Connection
from pipeline.store.strips import to_strips
from pipeline.version import VERSION


@contextmanager
def writing(connection: Connection, name: str, terrain: Terrain) -> Iterator[Writer]:
    """Yield a writer for the map, in a transaction that holds the name's lock."""
    with connection.pipeline():
        writer = Writer(connection, name, terrain)
        yield writer
        writer.put_row_counts()


class Writer:
    def __init__(self, connection: Connection, name: str, terrain: Terrain) -> None:
        self._connection, self._name, self._terrain = connection, name, terrain
        self._frame, self._srid, self._id = terrain.frame, terrain.frame.srid, 0
        self._row_counts = dict.fromkeys([*layout.LAYOUTS, "grids"], 0)
        connection.adapters.register_dumper(arrays.Array, arrays.ArrayDumper)

    def put_input(self) -> None:
        """Store the input, whole, so that it can be analysed again without its file.

        A map that has the name already keeps its row, to which users' own rows may refer.
        """
        terrain, frame = self._terrain, self._frame
        values = {
            "name": self._name,
            "width": frame.columns,
            "height": frame.rows,
            "srid": self._srid,
            "transform": arrays.of_numbers(np.array(frame.transform), "float8"),
            "crs": frame.crs,
            "y_up": frame.y_up,
            "settings": json.dumps(terrain.profile.settings()),
            "fingerprint": terrain.fingerprint,
            "digest": terrain.digest,
            "version": VERSION,
        }
        [(self._id, _)] = self._connection.execute(query("upsert_map"), values).fetchall()
        for name in INPUT_GRIDS:
            self.put_grid(name, getattr(terrain, name))
        self.put_table("objects", terrain.object_table)

    def split(self, cutting: Cutting) -> Faces:
        """Store the walls, and have PostGIS find the chokepoints' lines and the regions."""
        self._put("walls", {"obstacle": cutting.wall_obstacles, "line": cutting.walls})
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
        """List the statements that store a pending record, each as soon as its part is there."""
        for name in FEATURES.keys() - {"bases"}:
            run.in_database(self.put_table, name, getattr(record, name))
        run.in_database(self.put_grid, "clearance", record.clearance)
        run.in_database(self.put_bases, record.bases, record.base_steps)
        assert record.gates is not None
        run.in_database(self.put_gates, record.gates)
        grids = [*(getattr(record, name) for name in ID_GRIDS), record.gates.grid]
        run.in_database(self.put_strips, run(to_strips, *grids))

    def put_table(self, name: str, table: Table[Any]) -> None:
        self._put(name, table.columns)

    def put_bases(self, bases: Table[Base], steps: NDArray[np.int32]) -> None:
        self._put("bases", bases.columns | {"distances": [row.tobytes() for row in steps]})

    def put_gates(self, gates: Gates) -> None:
        patches, slots, detours, own = gates.network
        distances = [row.tobytes() for row in gates.cache] or [None] * len(own)
        self._put(
            "gates", {name: own[name] for name in GATE.names or ()} | {"distances": distances}
        )
        bounds = [*patches["first_detour"][1:].tolist(), len(detours)]
        columns: dict[str, Any] = {name: patches[name][1:] for name in BLOCKS}
        columns["slots"] = Ragged.of_lengths(
            structured_to_unstructured(slots), patches["slots"][1:]
        )
        columns["detours"] = [detours.data[start:end] for start, end in pairwise(bounds)]
        self._put("patches", columns)

    def put_strips(self, columns: dict[str, Any]) -> None:
        self._put("strips", columns)

    def put_grid(self, name: str, grid: NDArray[Any]) -> None:
        tiles = rasters.to_tiles(grid, self._frame)
        across = math.ceil(self._frame.columns / rasters.TILE)
        values = {"map": self._id, "name": name, "across": across}
        values["tiles"] = arrays.of_strings(tiles, "bytea")
        self._connection.execute(query("insert_grid"), values)
        self._row_counts["grids"] += len(tiles)

    def put_row_counts(self) -> None:
        values = {"map": self._id, "counts": json.dumps(self._row_counts)}
        self._connection.execute(query("update_row_counts"), values)

    def _put(self, table: str, columns: dict[str, Any]) -> None:
        stored = layout.LAYOUTS[table]
        [count] = {len(held) for held in columns.values()}
        for start in range(0, count, layout.MOST_ROWS):
            given = stored.to_arrays(columns, slice(start, start + layout.MOST_ROWS))
            shared = self._id, self._name, self._srid, start + stored.first_id
            psycopg.RawCursor(self._connection).execute(stored.insert, [*shared, *given])
        self._row_counts[table] = count
