"""What follows from a map's regions and the objects that now stand on it."""

import dataclasses
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from pipeline.model.features import (
    Area,
    Base,
    Chokepoint,
    Gates,
    Layout,
    Obstacle,
    Region,
    Role,
    Site,
    Sites,
    Unserved,
    bases_by_region,
)
from pipeline.model.objects import Box, MapObject
from pipeline.model.record import NO_WAY, SCENE_GRIDS, STEP, Record
from pipeline.state import State

if TYPE_CHECKING:
    from pipeline.navigation.hpa.router import Router


class Analysis:
    """Each part is worked out when it is first asked for, unless it came with a record.

    Kernels are imported only then, so a stored map opens without numba.
    """

    def __init__(self, name: str, layout: Layout, state: State) -> None:
        self.name, self.layout, self.state = name, layout, state
        self.terrain, self.frame = layout.terrain, layout.terrain.frame
        self.obstacles: tuple[Obstacle, ...] = layout.obstacles
        #: The region of each cell; 0 where the bare ground is blocked or in no region.
        self.labels: NDArray[Any] = layout.labels

    @classmethod
    def restore(
        cls,
        record: Record,
        gone: frozenset[int] = frozenset(),
        buildings: frozenset[Box] = frozenset(),
    ) -> Self:
        layout, grids = record.layout, record.grids
        sites = tuple(Site(b.position, b.resources, b.is_start) for b in record.bases)
        state = State(layout.terrain, gone, buildings, Sites(sites, record.unserved))
        vars(state).update({name: grids[name] for name in SCENE_GRIDS})
        restored = cls(record.name, layout, state)
        restored.regions, restored.chokepoints = layout.regions, layout.chokepoints
        restored.bases, restored.roles = record.bases, record.roles
        state.areas = record.areas
        restored.base_steps = record.base_steps
        restored.closest_chokepoint = grids["closest_chokepoint"]
        if record.gates is not None:
            restored.gates = record.gates
        return restored

    def record(self) -> Record:
        layout = dataclasses.replace(
            self.layout, regions=self.regions, chokepoints=self.chokepoints
        )
        grids = self.state.grids() | {"closest_chokepoint": self.closest_chokepoint}
        return Record(
            self.name,
            layout,
            self.bases,
            self.unserved,
            self.roles,
            self.areas,
            self.base_steps,
            grids,
        )

    @property
    def fingerprint(self) -> str:
        return self.terrain.fingerprint

    @property
    def objects(self) -> tuple[MapObject, ...]:
        return self.state.objects

    @cached_property
    def regions(self) -> tuple[Region, ...]:
        from pipeline.survey.regions import medians

        bare, bases = self.layout.regions, bases_by_region(self.bases)
        islands = medians(self.labels, self.state.islands, len(bare), skip_zeros=True)
        return tuple(
            dataclasses.replace(region, island=island, bases=bases.get(region.id, ()))
            for region, island in zip(bare, islands.tolist(), strict=True)
        )

    @cached_property
    def chokepoints(self) -> tuple[Chokepoint, ...]:
        from pipeline.survey.gaps import obstruct

        return obstruct(self.layout, self.state.passable, self.objects)

    @cached_property
    def bases(self) -> tuple[Base, ...]:
        from pipeline.survey.bases import describe_bases

        return describe_bases(self.state, self.labels)

    @property
    def unserved(self) -> tuple[Unserved, ...]:
        """The clusters of resources that have no base, each with the reason."""
        return self.state.sites.unserved

    @cached_property
    def roles(self) -> tuple[Role, ...]:
        """For each start in turn: its main, its naturals and its thirds."""
        from pipeline.bases.roles import find_roles

        least = self.terrain.profile.min_gap * self.frame.cell_size
        usable = [c for c in self.chokepoints if c.width >= least]
        return find_roles(self.regions, usable, self.bases, self.base_distances)

    @property
    def areas(self) -> tuple[Area, ...]:
        """The continents of land and water, the hills and the shore."""
        return self.state.areas

    @property
    def closest_base(self) -> NDArray[Any]:
        """For every cell, the id of the base that is nearest for a ground unit."""
        return self.state.closest_base

    @cached_property
    def closest_chokepoint(self) -> NDArray[Any]:
        """For every cell, the id of the chokepoint whose line is nearest for a ground unit."""
        from pipeline.survey.chokepoints import closest_chokepoints

        return closest_chokepoints(self.layout, self.chokepoints, self.state.passable)

    @cached_property
    def clearance(self) -> NDArray[np.float32]:
        """For every cell, the radius of the largest unit that can stand on its centre."""
        return self.state.clearance * np.float32(self.frame.cell_size / 4)

    @cached_property
    def gates(self) -> Gates:
        """The graph of gates, with the cached distances between them."""
        from pipeline.navigation.hpa.gates import build_gates
        from pipeline.survey.chokepoints import grid_ends

        bare, passable = self.layout.chokepoints, self.state.passable
        # Specks of ground are in no region, but a unit that is set down there can still walk.
        free = passable.view(np.uint8)
        labels = np.maximum(self.labels, free) * free
        regions = np.reshape([c.regions for c in bare], (-1, 2)).astype(np.intp)
        return build_gates(labels, grid_ends([c.line for c in bare], self.frame), regions)

    @cached_property
    def router(self) -> Router:
        from pipeline.navigation.hpa.router import Router

        return Router(self.terrain, self.state.passable, self.gates)

    @cached_property
    def chokepoint_distances(self) -> NDArray[np.float64]:
        """The estimated ground distance between each two chokepoints' centres, by id - 1."""
        return self.router.between_all([c.center for c in self.chokepoints])

    @cached_property
    def base_distances(self) -> NDArray[np.float64]:
        """The ground distance between each two bases, by id - 1. From a start it is exact."""
        steps = self.base_steps
        return np.where(steps < NO_WAY, steps * self.frame.cell_size / STEP, np.inf)

    @cached_property
    def base_air_distances(self) -> NDArray[np.float64]:
        """The straight distance between each two bases, by id - 1."""
        positions = np.reshape([base.position for base in self.bases], (-1, 2))
        return np.linalg.norm(positions[:, None] - positions, axis=2)

    @cached_property
    def base_steps(self) -> NDArray[np.int32]:
        table = self.router.between_all([base.position for base in self.bases])
        for index, exact in self.state.exact_distances.items():
            table[index] = table[:, index] = exact
        return np.minimum(table * STEP / self.frame.cell_size, NO_WAY).round().astype(np.int32)
