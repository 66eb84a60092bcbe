"""The parts of a record that change in a game, worked out again for one state of it."""

import dataclasses
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pipeline.model.features import Base, Chokepoint, Region, Role
from pipeline.model.gates import Gates
from pipeline.model.record import Record
from pipeline.model.table import Table
from pipeline.state import State

if TYPE_CHECKING:
    from pipeline.survey.gaps import Gaps


class Changes:
    """Each part runs its stage of the analysis, and imports its kernels, when first asked for."""

    def __init__(self, record: Record, state: State) -> None:
        self._record, self._state, self._terrain = record, state, record.terrain

    def record(self) -> Record:
        own = ("regions", "chokepoints", "bases", "roles", "closest_chokepoint", "base_steps")
        of_state = ("islands", "clearance", "closest_base", "gone", "buildings")
        parts = {name: getattr(self, name) for name in own}
        parts |= {name: getattr(self._state, name) for name in of_state}
        return dataclasses.replace(self._record, gates=self.gates, **parts)

    @cached_property
    def regions(self) -> Table[Region]:
        from pipeline.survey.regions import islands_of_regions

        regions, labels = self._record.regions, self._record.labels
        return regions.replace(island=islands_of_regions(labels, self._state.islands, len(regions)))

    @cached_property
    def chokepoints(self) -> Table[Chokepoint]:
        return self._record.chokepoints.replace(**self._gaps._asdict())

    @cached_property
    def bases(self) -> Table[Base]:
        from pipeline.bases.describe import describe_bases

        state, labels = self._state, self._record.labels
        return describe_bases(self._terrain, state.sites, labels, state.islands, state.gone)

    @cached_property
    def roles(self) -> Table[Role]:
        if self._state.gone == self._record.gone:
            return self._record.roles
        if self._state.buildings:
            return self._unbuilt.roles
        from pipeline.bases.roles import find_roles

        regions = self._record.regions
        return find_roles(self._terrain, regions, self.chokepoints, self.bases, self.base_steps)

    @cached_property
    def closest_chokepoint(self) -> NDArray[Any]:
        from pipeline.survey.chokepoints import closest_chokepoints

        bare, passable = self._record.labels > 0, self._state.passable
        return closest_chokepoints(self._terrain, self._ends, bare, passable, self._gaps)

    @cached_property
    def gates(self) -> Gates:
        from pipeline.navigation.hpa.gates import build_gates

        chokepoints = self._record.chokepoints
        sides = np.column_stack([chokepoints["region_a"], chokepoints["region_b"]])
        return build_gates(self._record.labels, self._state.passable, self._ends, sides)

    @cached_property
    def base_steps(self) -> NDArray[np.int32]:
        from pipeline.bases.distances import distances_between_bases, flood_from_starts

        terrain, passable, sites = self._terrain, self._state.passable, self._state.sites
        from_starts = flood_from_starts(terrain, passable, sites)
        return distances_between_bases(terrain, passable, self.gates, sites, from_starts)

    @cached_property
    def _gaps(self) -> Gaps:
        from pipeline.survey.gaps import Gaps, gaps_between_buildings, measure_some_gaps
        from pipeline.survey.passage import Rooms

        terrain, state, table = self._terrain, self._state, self._record.chokepoints
        if state.recorded:
            return Gaps(table["open_width"], table["obstructions"])
        if not state.buildings:
            mouths = terrain.frame.to_grid(np.stack([table["mouth_a"], table["mouth_b"]], axis=1))
            lines = self._ends, mouths.round(6), table["open_width"] < table["width"]
            return measure_some_gaps(terrain, *lines, state.passable, state.gone)
        sides = zip(table["region_a"].tolist(), table["region_b"].tolist(), strict=True)
        rooms = [Rooms(self._record.labels, regions, state.hall_cells) for regions in sides]
        grounds = state.building_cells, state.passable
        gaps = self._unbuilt._gaps
        return gaps_between_buildings(terrain, gaps, self._ends, rooms, *grounds, state.gone)

    @cached_property
    def _unbuilt(self) -> Changes:
        return Changes(self._record, self._state.unbuilt)

    @cached_property
    def _ends(self) -> NDArray[np.float64]:
        from pipeline.survey.chokepoints import grid_ends

        return grid_ends(self._record.chokepoints, self._terrain.frame)
