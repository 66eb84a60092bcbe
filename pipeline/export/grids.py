"""A map's grids under the names that every export gives them."""

from typing import Any

from numpy.typing import NDArray

from pipeline.map.map import Map


def grids(m: Map) -> dict[str, NDArray[Any]]:
    return {
        "walkable": m.terrain.walkable,
        "buildable": m.terrain.buildable,
        "height": m.terrain.height,
        "passable": m.state.passable,
        "labels": m.labels,
        "islands": m.state.islands,
        "clearance": m.clearance,
        "closest_base": m.closest_base,
        "closest_chokepoint": m.closest_chokepoint,
    }
