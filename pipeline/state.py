"""A terrain at one moment of a game, and what follows from that without knowing its regions."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.errors import TerrainError
from pipeline.model import checks
from pipeline.model.features import Area, Sites
from pipeline.model.frame import Point
from pipeline.model.objects import REMOVABLE, Box, MapObject, footprints
from pipeline.model.record import SCENE_GRIDS
from pipeline.model.terrain import Terrain

if TYPE_CHECKING:
    from pipeline.navigation.navigator import Navigator


#: Exact distances from a base cost a flood of the whole map. All bases get them if that comes to
#: no more than so many cells; else up to so many starts do, and the rest get estimates.
EXACT_CELLS, EXACT_STARTS = 2**20, 8


class State:
    """The terrain less the objects in `gone`, and with `buildings` added. It never changes.

    Each part is worked out when it is first asked for.
    """

    def __init__(
        self,
        terrain: Terrain,
        gone: frozenset[int] = frozenset(),
        buildings: frozenset[Box] = frozenset(),
        sites: Sites | None = None,
    ) -> None:
        self.terrain, self.gone, self.buildings = terrain, gone, buildings
        if sites is not None:
            self.sites = sites

    def without(self, object_ids: Iterable[int]) -> State:
        objects = self.terrain.objects
        ids = list(object_ids) if isinstance(object_ids, Iterable) else [object_ids]
        ids = [checks.feature_id("object", number, len(objects)) for number in ids]
        for number in ids:
            if objects[number - 1].kind not in REMOVABLE:
                raise TerrainError(f"object {number} is a {objects[number - 1].kind}, which stays")
        return State(self.terrain, self.gone.union(ids), self.buildings, self.sites)

    def with_buildings(self, boxes: ArrayLike) -> State:
        return self._built(self.buildings | self._boxes(boxes))

    def without_buildings(self, boxes: ArrayLike) -> State:
        removed = self._boxes(boxes)
        for box in removed - self.buildings:
            raise TerrainError(f"no building was added as {box}")
        return self._built(self.buildings - removed)

    def _built(self, buildings: frozenset[Box]) -> State:
        state = State(self.terrain, self.gone, buildings, self.sites)
        state._unbuilt = self._unbuilt
        return state

    def grids(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in SCENE_GRIDS}

    @cached_property
    def objects(self) -> tuple[MapObject, ...]:
        return tuple(o for o in self.terrain.objects if o.id not in self.gone)

    @cached_property
    def building_cells(self) -> NDArray[np.intp]:
        added = tuple(MapObject("building", *box) for box in self.buildings)
        return footprints(added, self.terrain.frame).cells if added else np.empty(0, np.intp)

    @cached_property
    def passable(self) -> NDArray[np.bool_]:
        """The ground that objects and buildings leave, less the cracks that no unit fits."""
        if not self.buildings:
            return self._unbuilt
        from pipeline.grid.cracks import without_cracks

        free = self._unbuilt.copy()
        free.ravel()[self.building_cells] = False
        return without_cracks(free, self._unbuilt, self.terrain.profile.min_gap)

    @cached_property
    def _unbuilt(self) -> NDArray[np.bool_]:
        free, profile = self.terrain.passable(without=self.gone), self.terrain.profile
        if profile.min_gap == 1:
            return free
        from pipeline.grid.cracks import without_cracks, without_pockets

        free = without_cracks(free, self.terrain.walkable, profile.min_gap)
        return without_pockets(
            free, self.terrain.walkable, profile.hall_width * profile.hall_height
        )

    @cached_property
    def navigator(self) -> Navigator:
        from pipeline.navigation.navigator import Navigator

        # A game changes too often for each new state's first answer to wait for an index.
        return Navigator(self.terrain, self.passable, eager=not (self.gone or self.buildings))

    @cached_property
    def sites(self) -> Sites:
        from pipeline.bases.sites import find_sites

        return find_sites(self.terrain)

    @cached_property
    def areas(self) -> tuple[Area, ...]:
        from pipeline.survey.areas import find_areas

        return find_areas(self.terrain)

    @cached_property
    def exact_distances(self) -> dict[int, NDArray[np.float64]]:
        """For some sites, by index, the exact ground distance to each site."""
        sites, frame = self.sites.sites, self.terrain.frame
        starts = [index for index, site in enumerate(sites) if site.is_start][:EXACT_STARTS]
        if len(sites) * self.passable.size <= EXACT_CELLS:
            starts = list(range(len(sites)))
        if not starts:
            return {}
        from pipeline.grid.flood import flood

        cells = self.navigator.ground_cells([site.position for site in sites])
        rows = {}
        for index in starts:
            field = flood(self.passable, cells[index : index + (cells[index] >= 0)]).distance
            rows[index] = np.where(cells >= 0, field.take(cells) * frame.cell_size, np.inf)
            rows[index][index] = 0
        return rows

    @cached_property
    def islands(self) -> NDArray[Any]:
        """Each passable cell's island, from 1 and the largest first; 0 on blocked cells."""
        from pipeline.grid.components import find_runs, paint

        runs = find_runs(self.passable, diagonal=False)
        by_size = np.argsort(-runs.areas[1:], kind="stable")
        number = np.zeros(len(by_size) + 1, np.min_scalar_type(len(by_size)))
        number[by_size + 1] = np.arange(1, len(by_size) + 1)
        islands = np.zeros(self.passable.shape, number.dtype)
        paint(islands, runs.row, runs.start, runs.end, number[runs.label])
        return islands

    @cached_property
    def clearance(self) -> NDArray[Any]:
        """In quarters of a cell."""
        from pipeline.grid.clearance import clearance

        return clearance(self.passable)

    @cached_property
    def closest_base(self) -> NDArray[Any]:
        from pipeline.grid.closest import closest_map

        cells: list[int] = []
        ids: list[int] = []
        for number, site in enumerate(self.sites.sites, 1):
            seeds = self.hall_cells(site.position, self.passable).tolist()
            cells += seeds
            ids += [number] * len(seeds)
        return closest_map(self.passable, cells, ids)

    def hall_cells(self, position: Point, grid: NDArray[Any]) -> NDArray[np.intp]:
        """Return the cell at a hall's centre; or, if `grid` is 0 there, those in and round it."""
        frame, profile = self.terrain.frame, self.terrain.profile
        row, column = frame.cell(position)
        if grid[row, column]:
            return np.array([row * frame.columns + column])
        down, across = profile.hall_height // 2 + 1, profile.hall_width // 2 + 1
        rows = np.arange(max(row - down, 0), min(row + down + 1, frame.rows))
        columns = np.arange(max(column - across, 0), min(column + across + 1, frame.columns))
        return np.add.outer(rows * frame.columns, columns).ravel()

    def _boxes(self, given: ArrayLike) -> frozenset[Box]:
        try:
            boxes = np.asarray(given, np.float64)
        except TypeError, ValueError:
            boxes = np.zeros(1)
        if boxes.size and (boxes.shape[-1:] != (4,) or not (boxes[..., 2:] > 0).all()):
            raise TerrainError("each building is (x, y, width, height), with a positive size")
        boxes = boxes.reshape(-1, 4)
        self.terrain.frame.cells(boxes[:, :2])
        return frozenset((x, y, width, height) for x, y, width, height in boxes.tolist())
