"""The ground that objects and buildings leave to walk on, and its islands."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.components import Runs, find_runs, paint
from pipeline.grid.cracks import drop_pockets, without_cracks
from pipeline.model.terrain import Terrain


def find_land(terrain: Terrain) -> Runs:
    """Return the components of the walkable ground, as if no object stood on it."""
    return find_runs(terrain.walkable, diagonal=False)


def passable_ground(
    terrain: Terrain, gone: Collection[int] = (), land: Runs | None = None
) -> NDArray[np.bool_]:
    """Return the ground that the objects not in `gone` leave, less what no unit fits."""
    free, profile = terrain.passable(without=gone), terrain.profile
    if profile.min_gap == 1:
        return free
    free = without_cracks(free, profile.min_gap)
    drop_pockets(free, land or find_land(terrain), profile.hall_width * profile.hall_height)
    return free


def built_over(
    terrain: Terrain, passable: NDArray[np.bool_], cells: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """Return what is left of the passable ground once buildings stand on these cells."""
    free = passable.copy()
    free.ravel()[cells] = False
    return without_cracks(free, terrain.profile.min_gap, passable)


def label_islands(passable: NDArray[np.bool_]) -> NDArray[Any]:
    """Return each passable cell's island, from 1 and the largest first; 0 on blocked cells."""
    runs = find_runs(passable, diagonal=False)
    by_size = np.argsort(-runs.areas[1:], kind="stable")
    number = np.zeros(len(by_size) + 1, np.min_scalar_type(len(by_size)))
    number[by_size + 1] = np.arange(1, len(by_size) + 1)
    islands = np.zeros(passable.shape, number.dtype)
    paint(islands, runs.row, runs.start, runs.end, number[runs.label])
    return islands
