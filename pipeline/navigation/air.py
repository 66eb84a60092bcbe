"""Where ground units cannot hit air units, and flights that keep to such places."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.grid.clearance import OPEN, room_for
from pipeline.grid.components import label_components
from pipeline.model.frame import PointLike
from pipeline.navigation.navigator import Navigator, Path

#: A safe flight goes up to this many cells round to avoid one exposed cell.
EXPOSED_COST = 20.0


def dead_space(
    navigator: Navigator, reach: float, origins: ArrayLike | None = None
) -> NDArray[np.bool_]:
    """Return the playable cells that are `reach` or more from all ground that units can walk to.

    They set out from `origins`: by default the starts, or everywhere on a map that has none.
    """
    cells, ground = navigator.in_cells("reach", reach), navigator.passable
    if origins is None:
        origins = [o.position for o in navigator.terrain.objects if o.kind == "start"] or None
    if origins is not None:
        islands, count = label_components(navigator.ground.passable, diagonal=False)
        seeds = navigator.ground_cells(origins)
        held = np.zeros(count + 1, np.bool_)
        held[islands.ravel()[seeds[seeds >= 0]]] = True
        ground = held[islands]
    return room_for(~ground, cells, OPEN) & navigator.airspace


def safe_air_path(
    navigator: Navigator, a: PointLike, b: PointLike, reach: float, origins: ArrayLike | None = None
) -> Path:
    """Return the waypoints of a flight that keeps to dead space as far as is worth while."""
    cost = np.where(dead_space(navigator, reach, origins), 1.0, EXPOSED_COST)
    path = navigator.air_path(a, b, cost, smooth=True)
    assert path is not None  # no cell is closed
    return path
