"""Places to watch from: where a flyer is hidden from the ground, and watchtowers."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.arguments import typed
from pipeline.errors import TerrainError
from pipeline.grid.components import label_components
from pipeline.grid.jit import kernel
from pipeline.grid.masks import grown
from pipeline.map.map import Map
from pipeline.model import checks
from pipeline.model.frame import Point
from pipeline.state import State

#: The range of sight of a ground unit, by default, in build tiles. Few see farther.
SIGHT = 11.0
#: Within `DRIFT` tiles of a hiding spot, at least `LEAST_TOP` tiles are as high as it is.
DRIFT, LEAST_TOP = 1.5, 4
#: At least this share of what is in sight of a hiding spot is ground.
LEAST_VIEW = 0.1
#: The range of sight of each kind of watchtower, by name, in build tiles.
TOWERS: Mapping[str, float] = {"XelNagaTower": 22}


class HidingSpot(NamedTuple):
    position: Point
    #: The area of the ground that a flyer there sees, in map units.
    overlooks: float


class Watchtower(NamedTuple):
    #: The id of its object.
    id: int
    position: Point
    sight: float
    #: Where a unit stands to hold it; None if no ground is near.
    stand: Point | None

    def sees(self, point: Any) -> Any:
        """Say whether it shows a point, or each of an array. Nothing stops its sight."""
        return np.linalg.norm(np.subtract(point, self.position), axis=-1) <= self.sight


@typed
def watchtowers(m: Map | State, sights: Mapping[str, float] = TOWERS) -> list[Watchtower]:
    """Return the objects that `sights` names, with their ranges of sight in build tiles."""
    if not isinstance(sights, Mapping):
        raise TerrainError(f"sights must map names to ranges, not {sights!r:.60}")
    tile = m.terrain.profile.tile * m.terrain.cell_size
    return [
        Watchtower(
            o.id,
            o.position,
            checks.positive("sight", sights[o.name]) * tile,
            m.navigator.snap(o.position),
        )
        for o in m.objects
        if o.name and o.name in sights
    ]


@typed
def hiding_spots(m: Map | State, sight: float | None = None) -> list[HidingSpot]:
    """Return where a flyer sees ground and is not seen from it; those that overlook most first.

    Ground units do not see what flies over a higher level than theirs. So a spot is over a pillar
    or a ridge that nothing walks on, away from its edge, with no ground as high within `sight`.
    """
    terrain, frame = m.terrain, m.terrain.frame
    tile, step = terrain.profile.tile, terrain.profile.level_step
    radius = checks.length("sight", sight, frame, SIGHT * tile)
    radius = min(radius, math.hypot(frame.rows, frame.columns))
    height = terrain.height.astype(np.float32)
    candidates = np.zeros_like(terrain.walkable)
    candidates[tile // 2 :: tile, tile // 2 :: tile] = True
    cells = np.flatnonzero(candidates & m.navigator.airspace & ~terrain.walkable)
    seen, top = _survey(height, terrain.walkable.copy(), cells, radius, step, tile)
    is_spot = (seen >= LEAST_VIEW * math.pi * radius**2) & (seen > 0) & (top >= LEAST_TOP * tile**2)
    hidden = np.zeros_like(candidates)
    hidden.ravel()[cells[is_spot]] = True
    pillar = label_components(grown(hidden, tile // 2), diagonal=True)[0].take(cells)

    spots: list[HidingSpot] = []
    row, column = np.divmod(cells, frame.columns)
    left = np.lexsort((-seen, -top))
    left = left[is_spot[left]]
    while len(left):
        best = left[0]
        place = Point(*frame.centres(cells[best]).tolist())
        spots.append(HidingSpot(place, float(seen[best]) * frame.cell_size**2))
        is_near = np.hypot(row[left] - row[best], column[left] - column[best]) <= 2 * radius
        left = left[~(is_near & (pillar[left] == pillar[best]))]
    return sorted(spots, key=lambda spot: -spot.overlooks)


@kernel
def _survey(
    height: NDArray[np.float32],
    ground: NDArray[np.bool_],
    cells: NDArray[np.intp],
    radius: float,
    step: float,
    tile: int,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return how much ground each cell overlooks, 0 if any sees it, and the top's area round it."""
    rows, columns = height.shape
    seen, top = np.zeros(len(cells), np.int64), np.zeros(len(cells), np.int64)
    reach = int(max(radius, DRIFT * tile))
    for index, cell in enumerate(cells):
        row, column = divmod(cell, columns)
        is_hidden = True
        for y in range(max(row - reach, 0), min(row + reach + 1, rows)):
            for x in range(max(column - reach, 0), min(column + reach + 1, columns)):
                distance = math.sqrt((y - row) ** 2 + (x - column) ** 2)
                is_lower = height[y, x] <= height[row, column] - step
                if distance <= DRIFT * tile and not is_lower:
                    top[index] += 1
                if ground[y, x] and distance <= radius:
                    seen[index] += 1
                    is_hidden &= is_lower
            if not is_hidden:
                seen[index] = 0
                break
    return seen, top
