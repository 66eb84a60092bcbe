"""Load a stored map into memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from psycopg.rows import namedtuple_row

from pipeline.map.map import Map
from pipeline.model.features import (
    Area,
    Base,
    Chokepoint,
    Gates,
    Layout,
    Obstacle,
    Region,
    Role,
    Unserved,
    adjacency,
    bases_by_region,
)
from pipeline.model.frame import Point
from pipeline.model.objects import MapObject
from pipeline.model.record import SCENE_GRIDS, Record
from pipeline.model.terrain import INPUT_GRIDS, Terrain
from pipeline.store import rasters
from pipeline.store.catalogue import no_such_map
from pipeline.store.files import query
from pipeline.store.server import Connection
from pipeline.store.wkb import to_point


@contextmanager
def reading(connection: Connection, name: str) -> Iterator[Reader]:
    """Yield a reader that sees one version of the map, even while it is being replaced."""
    with connection.transaction():
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield Reader(connection, name)


class Reader:
    def __init__(self, connection: Connection, name: str) -> None:
        # In binary, a geometry arrives as its extended WKB.
        self._cursor = connection.cursor(binary=True, row_factory=namedtuple_row)
        found = self._cursor.execute("SELECT * FROM terrain_data.maps WHERE name = %s", [name])
        self._map: Any = found.fetchone()
        if self._map is None:
            raise no_such_map(name)

    def terrain(self) -> Terrain:
        stored = self._map
        grids = self._grids(*INPUT_GRIDS)
        objects = [
            MapObject(o.kind, *to_point(o.geom), o.width, o.height, o.name, o.amount, o.cells)
            for o in self._rows("objects")
        ]
        return Terrain(
            grids["walkable"].view(np.bool_),
            grids["buildable"].view(np.bool_),
            grids["height"],
            objects,
            stored.settings,
            transform=stored.transform,
            crs=stored.crs,
            y_up=stored.y_up,
            name=stored.name,
        )

    def map(self) -> Map:
        base_rows = self._rows("bases")
        terrain, bases, chokepoints = self.terrain(), _bases(base_rows), self._chokepoints()
        regions = self._regions(chokepoints, bases)
        obstacles = tuple(Obstacle(o.id, shapely.from_wkb(o.geom)) for o in self._rows("obstacles"))
        unserved = tuple(Unserved(tuple(u.resources), u.reason) for u in self._rows("unserved"))
        roles = tuple(
            Role(r.start, r.role, r.base, r.distance, tuple(r.regions), tuple(r.entrances))
            for r in self._rows("roles")
        )
        areas = tuple(
            Area(a.id, a.kind, a.area, shapely.from_wkb(a.geom), to_point(a.center), a.height)
            for a in self._rows("areas")
        )
        grids = self._grids("labels", "closest_chokepoint", "patches", *SCENE_GRIDS)
        layout = Layout(terrain, obstacles, regions, chokepoints, grids.pop("labels"))
        gates, steps = self._gates(grids.pop("patches")), _distances(base_rows)
        return Map.restore(
            Record(self._map.name, layout, bases, unserved, roles, areas, steps, grids, gates)
        )

    def _gates(self, grid: NDArray[Any]) -> Gates:
        rows, patches = self._rows("gates"), self._rows("patches")
        gates = [(g.chokepoint, g.patch_a, g.patch_b, g.cell_row, g.cell_column) for g in rows]
        blocks = [
            (p.top_row, p.left_column, p.block, p.block_rows, p.block_columns) for p in patches
        ]
        built = Gates.assemble(grid, np.array(gates), np.array(blocks))
        built.detours[:] = np.frombuffer(b"".join(p.detours for p in patches), np.uint8)
        return built._replace(cache=_distances([g for g in rows if g.distances is not None]))

    def _regions(
        self, chokepoints: tuple[Chokepoint, ...], bases: tuple[Base, ...]
    ) -> tuple[Region, ...]:
        rows = self._rows("regions")
        neighbors, entrances = adjacency(len(rows), (c.regions for c in chokepoints))
        held = bases_by_region(bases)
        return tuple(
            Region(
                *(r.id, shapely.from_wkb(r.geom), to_point(r.center), r.openness, r.area),
                *(r.buildable_area, r.height, r.is_corridor, neighbors[n], entrances[n]),
                bases=held.get(r.id, ()),
                island=r.island,
            )
            for n, r in enumerate(rows)
        )

    def _chokepoints(self) -> tuple[Chokepoint, ...]:
        rows = self._rows("chokepoints")
        return tuple(
            Chokepoint(
                c.id,
                shapely.from_wkb(c.geom),
                to_point(c.center),
                (c.region_a, c.region_b),
                c.width,
                Point(*c.direction),
                c.length,
                (to_point(c.mouth_a), to_point(c.mouth_b)),
                c.high_side,
                c.open_width,
                tuple(c.obstructions),
            )
            for c in rows
        )

    def _rows(self, table: str) -> list[Any]:
        statement = query("select_rows").replace(b"{table}", table.encode())
        return self._cursor.execute(statement, {"map": self._map.id}).fetchall()

    def _grids(self, *names: str) -> dict[str, NDArray[Any]]:
        tiles = self._cursor.execute(
            query("select_grids"), {"map": self._map.id, "names": [*names]}
        )
        return rasters.from_tiles(tiles.fetchall(), (self._map.height, self._map.width))


def _bases(rows: list[Any]) -> tuple[Base, ...]:
    return tuple(
        Base(
            *(b.id, to_point(b.geom), b.region, tuple(b.resources), b.minerals, b.gas),
            *(b.is_start, b.is_island, b.is_mineral_only),
        )
        for b in rows
    )


def _distances(rows: list[Any]) -> NDArray[np.int32]:
    table = np.frombuffer(b"".join(row.distances for row in rows), "<i4")
    return table.astype(np.int32).reshape(len(rows), len(rows))
