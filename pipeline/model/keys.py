"""Keys, which name features by their places. Unlike ids, they outlive changes elsewhere."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

#: In cells. Places are often whole numbers, where the last bit must not choose the square.
_NUDGE = 1 / 1021


def place_keys(kinds: str | Sequence[str], places: ArrayLike, cell_size: float) -> list[str]:
    """Return keys such as `region_16_20`: the kind, and x and y in whole cells.

    Where two features would share one, the later has a further `_2`, and so on. Users keep keys in
    their own tables, so this rule must not change. Migration 0002 has it in SQL.
    """
    squares = np.floor(np.divide(places, cell_size) + _NUDGE).astype(np.int64).tolist()
    kinds = [kinds] * len(squares) if isinstance(kinds, str) else kinds
    keys = [f"{kind}_{x}_{y}" for kind, (x, y) in zip(kinds, squares, strict=True)]
    if len(set(keys)) < len(keys):
        counts: dict[str, int] = {}
        for index, key in enumerate(keys):
            counts[key] = counts.get(key, 0) + 1
            if counts[key] > 1:
                keys[index] = f"{key}_{counts[key]}"
    return keys


def region_keys(polygons: NDArray[np.object_], cell_size: float) -> list[str]:
    """A region's place follows from its shape alone. Its centre may be any of several equals."""
    import shapely

    inside = shapely.point_on_surface(polygons)
    return place_keys("region", shapely.get_coordinates(inside), cell_size)


def obstacle_keys(polygons: NDArray[np.object_], cell_size: float) -> list[str]:
    """An obstacle has no centre, so its place is its least x and its least y."""
    import shapely

    return place_keys("obstacle", shapely.bounds(polygons)[:, :2], cell_size)
