"""What the analysis finds. Lengths and areas are in map units; features name each other by id.

Ids count from 1 in each kind of feature, so the feature with id `n` is at index `n - 1`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
import shapely
from numpy.typing import NDArray

from pipeline.model.frame import Point
from pipeline.model.terrain import Terrain


@dataclass(frozen=True, slots=True)
class Obstacle:
    id: int
    polygon: shapely.Polygon


@dataclass(frozen=True, slots=True)
class Region:
    id: int
    polygon: shapely.Polygon
    #: The middle of the largest circle that fits; always inside the polygon.
    center: Point
    #: That circle's radius.
    openness: float
    area: float
    buildable_area: float
    #: The median of the height grid over the region's cells.
    height: float
    #: Whether it is the inside of a long corridor, between the chokepoints at its mouths.
    is_corridor: bool
    neighbors: tuple[int, ...]
    chokepoints: tuple[int, ...]
    bases: tuple[int, ...] = ()
    #: Regions that a ground unit can now walk between share this number. 1 is the largest island.
    island: int = 0

    @property
    def hull(self) -> shapely.Polygon:
        """The convex hull."""
        return cast(shapely.Polygon, self.polygon.convex_hull)


@dataclass(frozen=True, slots=True)
class Chokepoint:
    id: int
    #: From one obstacle to the other, across bare ground.
    line: shapely.LineString
    center: Point
    #: The two regions that it joins, the lower id first.
    regions: tuple[int, int]
    #: The line's length: the width once the passage is cleared.
    width: float
    #: A unit vector along the passage, from the first region into the second.
    direction: Point
    #: How far the passage stays narrow, and the middles of its two mouths, in `regions` order.
    length: float
    mouths: tuple[Point, Point]
    #: For a ramp, the region at its top; else None.
    high_side: int | None
    #: The widest gap that objects now leave; 0 if no unit fits through it.
    open_width: float
    #: The objects that close it or narrow it, and can go away.
    obstructions: tuple[int, ...] = ()

    @property
    def blocked(self) -> bool:
        return self.open_width == 0

    @property
    def blockers(self) -> tuple[int, ...]:
        """The objects that close it, and can go away."""
        return self.obstructions if self.blocked else ()

    @property
    def is_ramp(self) -> bool:
        return self.high_side is not None


@dataclass(frozen=True, slots=True)
class Base:
    id: int
    #: The centre of the town hall.
    position: Point
    #: None only for a start that the map puts on blocked ground.
    region: int | None
    resources: tuple[int, ...]
    #: The sums of the amounts that the map gives.
    minerals: int
    gas: int
    is_start: bool
    #: Whether no start, other than itself, can now be reached over ground.
    is_island: bool
    is_mineral_only: bool


@dataclass(frozen=True, slots=True)
class Role:
    """What one base is to the player at one start."""

    NAMES: ClassVar = ("main", "natural", "back_natural", "third")

    #: The id of the start's base.
    start: int
    role: str
    base: int
    #: Over ground, from the start.
    distance: float
    #: The regions that are held with it, and the chokepoints by which an enemy enters them.
    regions: tuple[int, ...]
    entrances: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Area:
    #: From 1: by kind, in the order below, and then the largest first.
    id: int
    #: `land`, `water`, `hill` or `shore`.
    kind: str
    #: Of its cells, not of its hull, in square map units.
    area: float
    hull: shapely.Polygon
    #: The mean of its cells, which need not be one of them.
    center: Point
    #: The contour round a hill: all of it is at least this high. None for the other kinds.
    height: float | None


class Unserved(NamedTuple):
    """A cluster of resources that has no base."""

    resources: tuple[int, ...]
    reason: str


class Site(NamedTuple):
    """A place for a town hall, before regions are known."""

    #: The centre of the hall.
    position: Point
    resources: tuple[int, ...]
    is_start: bool


class Sites(NamedTuple):
    #: By x, then y. A mineral line that closes a passage may be in one site on each side.
    sites: tuple[Site, ...]
    unserved: tuple[Unserved, ...]


class Gates(NamedTuple):
    """The graph that HPA* searches, in cells.

    A patch is a connected piece of one region's passable ground, or of a square of it in a maze.
    A gate is a cell from which a unit steps from one patch into another. Patches with gates have
    the lowest numbers, from 1.
    """

    #: Each passable cell's patch; 0 on blocked cells.
    grid: NDArray[Any]
    #: For patch 0, each patch with gates, and one more: its first slot and first detour; then the
    #: top, left, side, rows and columns of the square blocks that cover it.
    patches: NDArray[np.int64]
    #: Patch by patch, its gates in order: the gate's index, row and column.
    slots: NDArray[np.int32]
    #: By patch, block and slot: how much longer than straight the way is, in half blocks.
    detours: NDArray[np.uint8]
    #: For each gate: its chokepoint's id or 0, its two patches, its row and its column.
    gates: NDArray[np.int32]
    #: The way from each gate to each other; empty if there are too many.
    cache: NDArray[np.int32]

    @property
    def graph(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any]]:
        """What a search needs, as the plain tuple that a kernel takes soonest."""
        return self.patches, self.slots, self.detours, self.gates

    @classmethod
    def assemble(cls, grid: NDArray[Any], gates: NDArray[Any], blocks: NDArray[Any]) -> Gates:
        """Lay out the tables for these gates and their patches' blocks, with no detour or cache."""
        gates = gates.astype(np.int32).reshape(-1, 5)
        gate = cls.slot_order(gates) // 2
        slots = np.column_stack([gate, gates[gate, 3:]]).astype(np.int32)
        patches = np.zeros((len(blocks) + 2, 7), np.int64)
        patches[1:-1, 2:] = blocks.reshape(-1, 5)
        counts = np.bincount(gates[:, 1:3].ravel(), minlength=len(patches))
        patches[1:, 0] = counts.cumsum()[:-1]
        patches[1:, 1] = (counts * patches[:, 5] * patches[:, 6]).cumsum()[:-1]
        detours = np.zeros(patches[-1, 1], np.uint8)
        return cls(grid, patches, slots, detours, gates, np.empty((0, 0), np.int32))

    @staticmethod
    def slot_order(gates: NDArray[Any]) -> NDArray[np.intp]:
        """Return `2 * gate + side` for each slot."""
        return gates[:, 1:3].ravel().argsort(kind="stable")


@dataclass(frozen=True, slots=True)
class Layout:
    """A terrain split into regions: what the paper's five steps give."""

    terrain: Terrain
    obstacles: tuple[Obstacle, ...]
    regions: tuple[Region, ...]
    chokepoints: tuple[Chokepoint, ...]
    #: The region of each cell; 0 where the bare ground is blocked or in no region.
    labels: NDArray[Any]


def adjacency(
    count: int, joined: Iterable[Sequence[int]]
) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
    """Return each region's neighbours and chokepoints, from each chokepoint's two regions."""
    neighbors: list[set[int]] = [set() for _ in range(count)]
    chokepoints: list[list[int]] = [[] for _ in range(count)]
    for number, (one, other) in enumerate(joined, 1):
        for region, neighbor in ((one, other), (other, one)):
            neighbors[region - 1].add(neighbor)
            chokepoints[region - 1].append(number)
    return [tuple(sorted(ids)) for ids in neighbors], [tuple(ids) for ids in chokepoints]


def bases_by_region(bases: Iterable[Base]) -> dict[int | None, tuple[int, ...]]:
    held: dict[int | None, tuple[int, ...]] = {}
    for base in bases:
        held[base.region] = (*held.get(base.region, ()), base.id)
    return held
