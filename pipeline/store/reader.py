"""Load a stored map's record."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from psycopg.rows import namedtuple_row

from pipeline.grid.ragged import Ragged
from pipeline.grid.units import RASTER_TILE
from pipeline.model.gates import Gates, lay_out_network
from pipeline.model.objects import MapObject
from pipeline.model.record import FEATURES, Record
from pipeline.model.table import Table
from pipeline.model.terrain import INPUT_GRIDS, Terrain
from pipeline.store import layout, rasters
from pipeline.store.catalogue import Damaged, no_such_map, require
from pipeline.store.files import query
from pipeline.store.server import Connection
from pipeline.store.strips import from_strips

#: Built-in profiles' settings in releases 0.1, where they have changed since.
_OLD_DEFAULTS = {"broodwar": {"min_radius": 8}, "indoor": {"min_gap": 1}}


@contextmanager
def reading(connection: Connection, name: str) -> Iterator[Reader]:
    """Yield a reader that sees one version of the map, even while it is being replaced."""
    with connection.transaction():
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield Reader(connection, name)


class Reader:
    def __init__(self, connection: Connection, name: str) -> None:
        self._connection, self._cursor = connection, connection.cursor(binary=True)
        found: Any = connection.cursor(row_factory=namedtuple_row).execute(
            "SELECT * FROM terrain_data.maps WHERE name = %s", [name]
        )
        self._map: Any = found.fetchone()
        if self._map is None:
            raise no_such_map(name)
        self._shape = self._map.height, self._map.width
        #: It is stored beside the profile's settings.
        self.map_hash: str | None = self._map.settings.pop("map_hash", None)

    def terrain(self) -> Terrain:
        """Return the input as its file reads today: a setting left at its default follows that."""
        settings, is_old = self._map.settings, self._map.version.startswith("0.1.")
        old = _OLD_DEFAULTS.get(settings["name"], {}) if is_old else {}
        return self._terrain({k: v for k, v in settings.items() if (k, v) not in old.items()})

    def _terrain(self, settings: dict[str, Any]) -> Terrain:
        stored, grids = self._map, self._grids(*INPUT_GRIDS)
        return Terrain(
            grids["walkable"].view(np.bool_),
            grids["buildable"].view(np.bool_),
            grids["height"],
            Table(MapObject, **self._columns("objects")),
            settings,
            transform=stored.transform,
            crs=stored.crs,
            y_up=stored.y_up,
            name=stored.name,
            map_hash=self.map_hash,
        )

    def record(self) -> Record:
        require(self._connection, self._map.name)
        terrain = self._terrain(self._map.settings)
        columns = {name: self._columns(name) for name in FEATURES}
        parts: dict[str, Any] = {name: Table(FEATURES[name], **columns[name]) for name in FEATURES}
        parts |= self._grids("clearance")
        try:
            parts |= from_strips(self._columns("strips"), self._shape)
            parts["gates"] = self._gates(parts.pop("patches"))
            parts["base_steps"] = _square(columns["bases"]["distances"])
            record = Record(name=self._map.name, terrain=terrain, **parts)
            record.check()
        except ValueError as error:
            raise Damaged(self._map.name) from error
        return record

    def _gates(self, grid: NDArray[Any]) -> Gates:
        gates, patches = self._columns("gates"), self._columns("patches")
        network = lay_out_network(gates, patches)
        network.detours[:] = np.frombuffer(b"".join(patches["detours"]), np.uint8)
        cache = _square([row for row in gates["distances"] if row is not None])
        hubs = Ragged(gates["hubs"].values.astype(np.int32), gates["hubs"].offsets)
        return Gates(grid, network, cache, hubs)

    def _columns(self, table: str) -> dict[str, Any]:
        stored, count = layout.LAYOUTS[table], self._map.row_counts.get(table, 0)
        first = stored.first_id
        batches = []
        for start in range(first, first + max(count, 1), layout.MOST_ROWS):
            self._cursor.execute(stored.select, [self._map.id, start, start + layout.MOST_ROWS])
            batches += self._cursor.fetchall()
        if sum(batch[0] for batch in batches) != count:
            raise Damaged(self._map.name)
        return stored.from_aggregates([batch[1:] for batch in batches])

    def _grids(self, *names: str) -> dict[str, NDArray[Any]]:
        self._cursor.execute(query("select_grids"), {"map": self._map.id, "names": [*names]})
        tiles: list[Any] = self._cursor.fetchall()
        down, across = (-(-side // RASTER_TILE) for side in self._shape)
        if len(tiles) != len(names) * down * across:
            raise Damaged(self._map.name)
        return rasters.from_tiles(tiles, self._shape)


def _square(rows: list[bytes]) -> NDArray[np.int32]:
    return np.frombuffer(b"".join(rows), "<i4").astype(np.int32).reshape(len(rows), len(rows))
