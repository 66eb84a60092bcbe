"""The static areas of bare ground: continents of land and water, hills and shore."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from pipeline.arguments import typed
from pipeline.errors import TerrainError
from pipeline.grid.components import Runs, find_runs, paint
from pipeline.grid.jit import kernel
from pipeline.grid.masks import grown
from pipeline.model.features import Area
from pipeline.model.keys import place_keys
from pipeline.model.table import Table
from pipeline.model.terrain import Terrain
from pipeline.survey.ground import find_land

KINDS = ("land", "water", "hill", "shore")
#: Only this many of the largest components of a kind, or of a contour, are areas.
MOST = 200
CONTOURS = 3


class _Components(NamedTuple):
    kind: str
    height: float | None
    runs: Runs
    #: The labels of the components that are areas, the largest first.
    kept: NDArray[np.intp]

    def numbers(self, first: int) -> NDArray[np.int32]:
        """Return the number of each run's area, from `first`; 0 for the other runs."""
        numbers = np.zeros(len(self.runs.holes), np.int32)
        numbers[self.kept] = np.arange(first, first + len(self.kept))
        return numbers.take(self.runs.label)


def find_areas(terrain: Terrain, land: Runs | None = None) -> Table[Area]:
    kinds: list[tuple[str, float | None]] = []
    parts = []
    for components in _components(terrain, land or find_land(terrain)):
        parts.append((components.numbers(len(kinds) + 1), *components.runs[:3]))
        kinds += [(components.kind, components.height)] * len(components.kept)
    if not kinds:
        return Table.of(Area, ())
    runs = np.concatenate(parts, axis=1)
    order = runs[0].astype(np.uint16).argsort(kind="stable")[np.count_nonzero(runs[0] == 0) :]
    numbers, rows, starts, ends = runs.take(order, axis=1)
    corners, owners, cells, moments = _hulls(numbers, rows, starts, ends, len(kinds))
    frame = terrain.frame
    hulls = shapely.polygons(shapely.linearrings(frame.to_map(corners), indices=owners))
    names, centers = [kind for kind, _ in kinds], frame.to_map(moments / cells[:, None])
    return Table(
        Area,
        key=place_keys(names, centers, frame.cell_size),
        kind=names,
        area=cells * frame.cell_size**2,
        hull=list(shapely.to_wkb(hulls)),
        center=centers,
        height=np.array([np.nan if height is None else height for _, height in kinds]),
    )


@typed
def area_grid(terrain: Terrain, kind: str) -> NDArray[np.int32]:
    """Return each cell's area of one kind, or 0. Of hills that nest, it is the highest."""
    if kind not in KINDS:
        raise TerrainError(f"unknown kind of area {kind!r:.60}; use {', '.join(KINDS)}")
    ids, first = np.zeros(terrain.walkable.shape, np.int32), 1
    for components in _components(terrain, find_land(terrain)):
        if components.kind == kind:
            numbers = components.numbers(first)
            paint(ids, *(part[numbers > 0] for part in (*components.runs[:3], numbers)))
        first += len(components.kept)
    return ids


def _components(terrain: Terrain, land_runs: Runs) -> Iterator[_Components]:
    land, height, profile = terrain.walkable, terrain.height, terrain.profile
    continents = _largest("land", None, land_runs, min(profile.min_island_area, land.size // 4))
    yield continents
    contours = _contours(terrain, continents.runs)

    # The grids do not say what blocks a cell, so water is what lies no higher than the low land.
    water = find_runs((height < contours[0]) > land, diagonal=False)
    lakes = _largest("water", None, water, profile.min_obstacle_area)
    yield lakes

    # The plain that hills stand on is no hill, and a hill's top is not another one.
    below, widest = None, continents.runs.areas.sum() / 2
    for contour in contours:
        high = find_runs((height >= contour) & land, diagonal=False)
        if not len(high.row):
            break
        hills = _largest("hill", float(contour), high, profile.min_island_area)
        sizes = hills.runs.areas[hills.kept]
        is_new = sizes <= (widest if below is None else _under(hills, below, widest))
        yield hills._replace(kept=hills.kept[is_new])
        below = hills

    wet = np.zeros(land.shape, np.bool_)
    is_lake = np.zeros(len(lakes.runs.holes), np.bool_)
    is_lake[lakes.kept] = True
    lakes.runs.fill(wet, is_lake, True)
    yield _largest("shore", None, find_runs(grown(wet) & land, diagonal=True), 8 * profile.tile)


def _largest(kind: str, height: float | None, runs: Runs, least: int) -> _Components:
    sizes = runs.areas
    large = np.flatnonzero(sizes >= max(least, 1))
    return _Components(kind, height, runs, large[np.argsort(-sizes[large], kind="stable")[:MOST]])


def _contours(terrain: Terrain, land: Runs) -> list[float]:
    """Return heights a level above the lowest land, then above the median of what is higher."""
    height, step = terrain.height, terrain.profile.level_step
    stride = max(1, int(height.size**0.5 / 64))
    sample = height[::stride, ::stride][terrain.walkable[::stride, ::stride]]
    sample = np.sort(sample if sample.size else height[land.row, land.start], kind="stable")
    contours: list[float] = []
    rank = len(sample) // 20
    while rank < len(sample) and len(contours) < CONTOURS:
        contour = float(sample[rank]) + step
        # A whole number lets numpy compare bytes as they are.
        contours.append(int(np.ceil(contour)) if height.dtype == np.uint8 else contour)
        rank = (int(np.count_nonzero(sample < contour)) + len(sample)) // 2
    return contours or [np.inf]


def _under(hills: _Components, below: _Components, widest: float) -> NDArray[np.float64]:
    """Return the most cells that each hill may have: well short of the lower one it stands on."""
    under = below.runs.areas[hills.runs.labels_in(below.runs)[hills.kept - 1]]
    return np.where(under > widest, widest, 0.75 * under)


@kernel
def _hulls(
    numbers: NDArray[np.int32],
    rows: NDArray[np.int32],
    starts: NDArray[np.int32],
    ends: NDArray[np.int32],
    count: int,
) -> tuple[NDArray[Any], ...]:
    """Return the hulls' corners, the area of each corner, and each area's cells and their moments.

    The runs are sorted by their areas' numbers, and then in reading order. Andrew's monotone chain
    goes down each area's left ends and back up its right ends.
    """
    size = len(numbers)
    corners, owners = np.empty((4 * size, 2), np.int64), np.empty(4 * size, np.int64)
    cells, moments = np.zeros(count), np.zeros((count, 2))
    top = last = 0
    for area in range(count):
        first, base = last, top
        while last < size and numbers[last] == area + 1:
            length = ends[last] - starts[last]
            cells[area] += length
            moments[area, 0] += length * (starts[last] + length / 2)
            moments[area, 1] += length * (rows[last] + 0.5)
            last += 1
        for is_right in (False, True):
            floor, row = max(top - 1, base), -1
            for turn in range(last - first):
                run = last - 1 - turn if is_right else first + turn
                if rows[run] == row:
                    continue
                row, x = int(rows[run]), ends[run] if is_right else starts[run]
                for y in (row + 1, row) if is_right else (row, row + 1):
                    while top > floor + 1:
                        x0, y0 = corners[top - 2, 0], corners[top - 2, 1]
                        x1, y1 = corners[top - 1, 0], corners[top - 1, 1]
                        if (x1 - x0) * (y - y0) < (y1 - y0) * (x - x0):
                            break
                        top -= 1
                    corners[top, 0], corners[top, 1], owners[top] = x, y, area
                    top += 1
    return corners[:top], owners[:top], cells, moments
