"""Store one map in one transaction.

Statements are sent without waiting for their answers, so PostGIS works while Python does.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice, pairwise
from typing import Any

import numpy as np
import orjson
import shapely
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.geometry.simplify import Outlines
from pipeline.map.map import Map
from pipeline.model.features import Obstacle
from pipeline.model.terrain import INPUT_GRIDS, Terrain
from pipeline.state import State
from pipeline.store import rasters, wkb
from pipeline.store.catalogue import delete_map, lock_name
from pipeline.store.files import query
from pipeline.store.server import Connection
from pipeline.version import VERSION

#: The rows in one statement. All those of a cluttered map could pass PostgreSQL's limit of 1 GB.
MOST_ROWS = 256

type Statement = tuple[bytes, dict[str, Any]]
type Split = tuple[tuple[Obstacle, ...], list[shapely.LineString], list[shapely.Polygon]]


@contextmanager
def writing(
    connection: Connection, name: str, terrain: Terrain, replace: bool
) -> Iterator[Writer | None]:
    """Yield a writer and then commit; or yield None, if this very input is stored already."""
    with connection.transaction():
        stored = lock_name(connection, name)
        if stored and not replace:
            if stored != terrain.digest:
                raise TerrainError(
                    f"a different map, or the same with other settings, is stored as {name!r}: "
                    "choose another name, or use --replace (in Python, replace=True)"
                )
            yield None
            return
        writer = Writer(connection, terrain)
        with connection.pipeline():
            if stored:
                delete_map(connection, name)
            yield writer


class Writer:
    def __init__(self, connection: Connection, terrain: Terrain) -> None:
        self._connection, self._terrain, self._frame = connection, terrain, terrain.frame
        self._srid, self._id, self._shared = terrain.frame.srid, 0, ""
        self._regions: list[bytes] = []
        self._lines: list[bytes] = []
        self._held: list[Statement] | None = None

    def put_map(self, name: str) -> None:
        """Store the input, whole, so that it can be analysed again without its file."""
        terrain, frame = self._terrain, self._frame
        values = {
            "name": name,
            "width": frame.columns,
            "height": frame.rows,
            "srid": self._srid,
            "transform": list(frame.transform),
            "crs": frame.crs,
            "y_up": frame.y_up,
            "settings": _to_json(terrain.profile.settings()),
            "fingerprint": terrain.fingerprint,
            "digest": terrain.digest,
            "version": VERSION,
        }
        [(self._id,)] = self._connection.execute(query("insert_map"), values).fetchall()
        self._shared = _to_json({"map_id": self._id, "map": name})
        self.put_grids(**{grid: getattr(terrain, grid) for grid in INPUT_GRIDS})
        self._put(
            "objects",
            "id kind name width height amount cells geom",
            (
                (
                    o.id,
                    o.kind,
                    o.name,
                    o.width,
                    o.height,
                    o.amount,
                    o.cells,
                    self._point(o.position),
                )
                for o in terrain.objects
            ),
        )

    def split(
        self, outlines: Outlines, probes: NDArray[np.float64], centres: NDArray[np.float64]
    ) -> Callable[[], Split]:
        """Store the outlines, and have PostGIS find the chokepoints' lines and the regions.

        Return what waits for them. Until then, other statements are held back, since the wait
        would last until all that had been sent were done.
        """
        (rings, walls), frame, to_map = outlines, self._frame, self._frame.to_map
        lines = wkb.lines(to_map(walls.points), walls.offsets, self._srid)
        self._put("walls", "obstacle geom", zip(walls.obstacle.tolist(), lines, strict=True))
        polygons = wkb.polygons(to_map(rings.points), rings.offsets, rings.obstacle, self._srid)
        shapes, area = _shapes(polygons), frame.rows * frame.columns * frame.cell_size**2
        values = {
            "map": self._id,
            "probes": wkb.multipoint(to_map(probes), self._srid),
            "centers": wkb.multipoint(to_map(centres), self._srid),
            "bucket": math.sqrt(area / (len(centres) + 1)),
            "area": area,
            "blocked": float(shapely.area(shapes).sum()),
        }
        answer = self._connection.execute(query("split"), values, binary=True)
        self._held = held = list[Statement]()
        self._put("obstacles", "id geom", enumerate(polygons, 1))

        def wait() -> Split:
            [(self._lines, self._regions)] = answer.fetchall()
            self._held = None
            for statement in held:
                self._send(*statement)
            obstacles = tuple(Obstacle(*row) for row in enumerate(shapes, 1))
            return obstacles, _shapes(self._lines), _shapes(self._regions)

        return wait

    def put_scene(self, state: State) -> None:
        unserved = ((n, *cluster) for n, cluster in enumerate(state.sites.unserved, 1))
        self._put("unserved", "id resources reason", unserved)
        hulls = shapely.set_srid([area.hull for area in state.areas], self._srid)
        self._put(
            "areas",
            "id kind area geom center height",
            (
                (a.id, a.kind, a.area, hull, self._point(a.center), a.height)
                for a, hull in zip(
                    state.areas, shapely.to_wkb(hulls, include_srid=True), strict=True
                )
            ),
        )

    def put_regions(self, m: Map) -> None:
        self._put(
            "regions",
            "id geom center openness area buildable_area height is_corridor island",
            (
                (
                    *(r.id, polygon, self._point(r.center), r.openness, r.area),
                    *(r.buildable_area, r.height, r.is_corridor, r.island),
                )
                for r, polygon in zip(m.regions, self._regions, strict=True)
            ),
        )

    def put_chokepoints(self, m: Map) -> None:
        self._put(
            "chokepoints",
            "id geom center region_a region_b width open_width length mouth_a mouth_b direction "
            "high_side obstructions",
            (
                (
                    *(
                        c.id,
                        line,
                        self._point(c.center),
                        *c.regions,
                        c.width,
                        c.open_width,
                        c.length,
                    ),
                    *(*map(self._point, c.mouths), c.direction[:], c.high_side, c.obstructions),
                )
                for c, line in zip(m.chokepoints, self._lines, strict=True)
            ),
        )

    def put_gates(self, m: Map) -> None:
        grid, patches, slots, detours, gates, cache = m.gates
        self.put_grids(patches=grid)
        cached = map(_bytea, cache) if len(cache) else [None] * len(gates)
        self._put(
            "gates",
            "id chokepoint patch_a patch_b cell_row cell_column distances",
            zip(range(len(gates)), *gates.T.tolist(), cached, strict=True),
        )
        # By columns: a list for each row would keep the garbage collector busy on a large map.
        rows = zip(*patches[1:].T.tolist(), strict=True)
        self._put(
            "patches",
            "id top_row left_column block block_rows block_columns slots detours",
            (
                (n, *own[2:], slots[own[0] : after[0]], _bytea(detours[own[1] : after[1]]))
                for n, (own, after) in enumerate(pairwise(rows), 1)
            ),
        )

    def put_bases(self, m: Map) -> None:
        self._put(
            "bases",
            "id geom region resources minerals gas is_start is_island is_mineral_only distances",
            (
                (
                    *(b.id, self._point(b.position), b.region, b.resources, b.minerals, b.gas),
                    *(b.is_start, b.is_island, b.is_mineral_only, _bytea(steps)),
                )
                for b, steps in zip(m.bases, m.base_steps, strict=True)
            ),
        )
        self._put(
            "roles",
            "id start role base distance regions entrances",
            (
                (n, r.start, r.role, r.base, r.distance, r.regions, r.entrances)
                for n, r in enumerate(m.roles, 1)
            ),
        )

    def _point(self, position: Any) -> bytes:
        return wkb.point(position, self._srid)

    def put_grids(self, **grids: NDArray[Any]) -> None:
        place = {"map": self._id, "across": math.ceil(self._frame.columns / rasters.TILE)}
        for name, grid in grids.items():
            tiles = rasters.to_tiles(grid, self._frame)
            self._send(query("insert_grid"), place | {"name": name, "tiles": tiles})

    def _put(self, table: str, columns: str, rows: Iterable[tuple[Any, ...]]) -> None:
        names, left = columns.split(), iter(rows)
        statement = query("insert_rows").replace(b"{table}", table.encode())
        while records := [dict(zip(names, row, strict=True)) for row in islice(left, MOST_ROWS)]:
            self._send(statement, {"shared": self._shared, "rows": _to_json(records)})

    def _send(self, statement: bytes, values: dict[str, Any]) -> None:
        if self._held is None:
            self._connection.execute(statement, values)
        else:
            self._held.append((statement, values))


def _to_json(value: Any) -> str:
    return orjson.dumps(value, bytes.hex, orjson.OPT_SERIALIZE_NUMPY).decode()


def _shapes(geometries: list[bytes]) -> list[Any]:
    return list(shapely.from_wkb(np.array(geometries, object)))


def _bytea(values: NDArray[Any]) -> str:
    return "\\x" + values.data.hex()
