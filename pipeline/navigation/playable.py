"""The part of a map that air units may fly over."""

import numpy as np

from pipeline.formats.sc2 import PLAYABLE_AREA
from pipeline.model.terrain import Terrain


def playable_area(terrain: Terrain) -> tuple[slice, slice]:
    """Return the rows and the columns of the playable area; in most games, the whole map.

    A marker gives it if the map came from StarCraft II itself. Without one it is the box round
    the cells that have a height, since that game leaves the height grid at 0 beyond it.
    """
    rows, columns = terrain.walkable.shape
    for marker in terrain.objects:
        if marker.kind == "marker" and marker.name == PLAYABLE_AREA:
            half = np.array([marker.width, marker.height]) / 2
            ends = terrain.frame.to_grid([marker.position - half, marker.position + half])
            (left, top), (right, bottom) = np.sort(ends.clip(0, (columns, rows)).round(), axis=0)
            if left < right and top < bottom:
                return slice(int(top), int(bottom)), slice(int(left), int(right))
    if terrain.profile.name != "sc2" or not terrain.height[terrain.walkable].all():
        return slice(0, rows), slice(0, columns)
    inside = terrain.height != 0
    down, across = inside.any(axis=1), inside.any(axis=0)
    return (
        slice(int(down.argmax()), rows - int(down[::-1].argmax())),
        slice(int(across.argmax()), columns - int(across[::-1].argmax())),
    )
