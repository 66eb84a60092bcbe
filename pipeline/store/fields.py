"""Store users' own grids, such as influence, beside a map."""

import math

import numpy as np
from numpy.typing import ArrayLike

from pipeline.errors import TerrainError
from pipeline.model.frame import Frame
from pipeline.store import rasters
from pipeline.store.catalogue import check_name, lock_name, no_such_map
from pipeline.store.files import query
from pipeline.store.server import Connection


def store_field(connection: Connection, name: str, field: str, grid: ArrayLike) -> None:
    names = {"map": name, "name": check_name(field)}
    try:
        values = np.ma.asarray(grid)  # a masked cell is stored as NaN
    except (TypeError, ValueError) as error:
        raise TerrainError(f"a field of {name!r} must have rows of one length") from error
    with connection.transaction():
        if not lock_name(connection, name):
            raise no_such_map(name)
        place = "SELECT height, width, transform, crs FROM terrain_data.maps WHERE name = %s"
        [found] = connection.execute(place, [name]).fetchall()
        frame = Frame(*found)
        if values.shape != found[:2] or values.dtype.kind not in "biuf":
            raise TerrainError(
                f"a field of {name!r} must be numbers in a grid of shape {found[:2]}, "
                f"not {values.dtype} of shape {values.shape}"
            )
        kind = np.float32 if np.can_cast(values.dtype, np.float32) else np.float64
        tiles = {"tiles": rasters.to_tiles(np.ma.filled(values.astype(kind), np.nan), frame)}
        connection.execute(
            "DELETE FROM terrain_data.fields WHERE map = %(map)s AND name = %(name)s", names
        )
        across = {"across": math.ceil(frame.columns / rasters.TILE)}
        connection.execute(query("insert_field"), names | tiles | across)
