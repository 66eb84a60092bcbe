"""A terrain at one moment of a game, and what follows from that without knowing its regions."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.errors import TerrainError
from pipeline.model import checks
from pipeline.model.features import Site, Sites
from pipeline.model.objects import REMOVABLE, Box, MapObject, footprints
from pipeline.model.record import Record
from pipeline.model.terrain import Terrain

if TYPE_CHECKING:
    from pipeline.navigation.navigator import Navigator


class State:
    """The terrain less the objects in `gone`, and with `buildings` added. It never changes.

    `record` is the terrain's analysis, if it has one. What that does not give is worked out, by
    the analysis' own stages, when it is first asked for. Kernels are imported only then, so a
    stored map opens without numba. `unbuilt` is this state without the buildings.
    """

    def __init__(
        self,
        terrain: Terrain,
        gone: frozenset[int] = frozenset(),
        buildings: frozenset[Box] = frozenset(),
        record: Record | None = None,
        unbuilt: State | None = None,
    ) -> None:
        self.terrain, self.gone, self.buildings = terrain, gone, buildings
        self._record, self._unbuilt = record, unbuilt
        #: The record, if it was made in this very state.
        self.recorded: Record | None = None
        if record and (record.gone, record.buildings) == (gone, buildings):
            self.recorded = record

    def without(self, object_ids: Iterable[int]) -> State:
        objects = self.terrain.objects
        object_ids = checks.id_of("object", object_ids)
        ids = list(object_ids) if np.iterable(object_ids) else [object_ids]
        ids = [checks.feature_id("object", number, len(objects)) for number in ids]
        for number in ids:
            if objects[number - 1].kind not in REMOVABLE:
                raise TerrainError(f"object {number} is a {objects[number - 1].kind}, which stays")
        return State(self.terrain, self.gone.union(ids), self.buildings, self._record)

    def with_buildings(self, boxes: ArrayLike) -> State:
        return self._built(self.buildings | self._boxes(boxes))

    def without_buildings(self, boxes: ArrayLike) -> State:
        removed = self._boxes(boxes)
        for box in removed - self.buildings:
            raise TerrainError(f"no building was added as {box}")
        return self._built(self.buildings - removed)

    def _built(self, buildings: frozenset[Box]) -> State:
        return State(self.terrain, self.gone, buildings, self._record, self.unbuilt)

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
        if self.recorded:
            return self.recorded.islands > 0
        if self._unbuilt and not self.buildings:
            return self._unbuilt.passable
        from pipeline.survey.ground import built_over, passable_ground

        if self.buildings:
            return built_over(self.terrain, self.unbuilt.passable, self.building_cells)
        return passable_ground(self.terrain, self.gone)

    @cached_property
    def cracked(self) -> NDArray[np.bool_]:
        """The passable ground with its cracks, on which the widths of gaps are measured."""
        if self.terrain.profile.min_gap == 1:
            return self.passable
        free = self.terrain.passable(without=self.gone)
        free.ravel()[self.building_cells] = False
        return free

    @property
    def unbuilt(self) -> State:
        """This state without the buildings."""
        if self.buildings and not self._unbuilt:
            self._unbuilt = State(self.terrain, self.gone, record=self._record)
        return self._unbuilt or self

    @cached_property
    def navigator(self) -> Navigator:
        from pipeline.navigation.navigator import Navigator

        # A game changes too often for each new state's first answer to wait for an index.
        return Navigator(
            self.terrain, self.passable, not (self.gone or self.buildings), self.cracked
        )

    @cached_property
    def sites(self) -> Sites:
        if self._record:
            sites = (Site(b.position, b.resources, b.is_start) for b in self._record.bases)
            return Sites(tuple(sites), tuple(self._record.unserved))
        from pipeline.bases.sites import find_sites

        return find_sites(self.terrain)

    @cached_property
    def hall_cells(self) -> NDArray[np.intp]:
        """The row and the column of each base's centre."""
        cells = [self.terrain.frame.cell(site.position) for site in self.sites.sites]
        return np.array(cells, np.intp).reshape(-1, 2)

    @cached_property
    def islands(self) -> NDArray[Any]:
        """Each passable cell's island, from 1 and the largest first; 0 on blocked cells."""
        if self.recorded:
            return self.recorded.islands
        from pipeline.survey.ground import label_islands

        return label_islands(self.passable)

    @cached_property
    def clearance(self) -> NDArray[Any]:
        """In `CLEARANCE_SCALE` parts of a cell."""
        if self.recorded:
            return self.recorded.clearance
        from pipeline.grid.clearance import clearance

        return clearance(self.passable, self.terrain.profile.width_step)

    @cached_property
    def closest_base(self) -> NDArray[Any]:
        if self.recorded:
            return self.recorded.closest_base
        from pipeline.bases.describe import closest_bases

        return closest_bases(self.terrain, self.passable, self.sites)

    def _boxes(self, given: ArrayLike) -> frozenset[Box]:
        try:
            boxes = np.asarray(given, np.float64)
        except TypeError, ValueError, OverflowError:
            boxes = np.zeros(1)
        if boxes.size and (boxes.shape[-1:] != (4,) or not (boxes[..., 2:] > 0).all()):
            raise TerrainError("each building is (x, y, width, height), with a positive size")
        boxes = boxes.reshape(-1, 4)
        self.terrain.frame.cells(boxes[:, :2])
        return frozenset((x, y, width, height) for x, y, width, height in boxes.tolist())
