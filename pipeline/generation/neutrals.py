"""StarCraft II's watchtowers and destructible rocks, as objects. Lengths are in cells."""

import numpy as np
from numpy.typing import NDArray

from pipeline.generation.plan import Blueprint
from pipeline.generation.seats import length
from pipeline.generation.zones import Zone
from pipeline.grid.components import label_components
from pipeline.model.objects import MapObject


def lookout(plan: Blueprint) -> int:
    """Return the number of the field for a tower: one that is high, central and far from home."""
    mains = np.array([zone.centre for zone in plan.zones if zone.role == "main"])

    def liking(zone: Zone) -> float:
        return float(length(mains - zone.centre).min() - length(zone.centre)) + 20 * zone.level

    fields = (zone for zone in plan.zones if zone.role == "field" and not zone.player)
    return max((zone for zone in fields if zone.centre), key=liking).number


def lay_tower(centre: complex) -> MapObject:
    return MapObject("building", round(centre.real), round(centre.imag), 2, 2, "XelNagaTower")


def lay_rocks(covered: NDArray[np.bool_]) -> list[MapObject]:
    """Return an object for each heap of covered cells."""
    if not covered.any():
        return []
    heaps, count = label_components(covered, diagonal=False)
    cells, heap = np.argwhere(covered)[:, ::-1], heaps[covered]
    rocks = []
    for number in range(1, count + 1):
        own = cells[heap == number]
        low, high = own.min(axis=0), own.max(axis=0) + 1
        (x, y), (width, height) = ((low + high) / 2).tolist(), (high - low).tolist()
        listed = tuple(map(tuple, own.tolist()))
        rocks.append(
            MapObject("destructible", x, y, width, height, "DestructibleRocks", cells=listed)
        )
    return rocks
