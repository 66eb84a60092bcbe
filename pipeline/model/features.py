"""What the analysis finds. Lengths and areas are in map units; features name each other by id.

Ids count from 1 in each kind of feature, so the feature with id `n` is at index `n - 1`.
A new analysis may give other ids, but a `key` stays while its feature does: see `keys.py`.
Each field here is also a column: see `table.py`.
"""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, cast

from pipeline.model.frame import Point
from pipeline.model.objects import MapObject
from pipeline.model.shapes import LineString, Polygon, lazy_shapes
from pipeline.model.table import Kind


@lazy_shapes
@dataclass(frozen=True, slots=True)
class Obstacle:
    id: int
    polygon: Polygon
    key: str


@lazy_shapes
@dataclass(frozen=True, slots=True)
class Region:
    id: int
    polygon: Polygon
    #: The middle of the largest circle that fits; always inside the polygon.
    center: Point
    #: That circle's radius.
    openness: float
    area: float
    buildable_area: float
    #: The median of the height grid over the region's cells.
    height: float
    #: Whether it is long and narrow, and leads from one chokepoint to another.
    is_corridor: bool
    neighbors: tuple[int, ...]
    chokepoints: tuple[int, ...]
    bases: tuple[int, ...]
    #: Regions that a ground unit can now walk between share this number. 1 is the largest island.
    island: int
    key: str

    @property
    def is_scrap(self) -> bool:
        """Whether it is a scrap of ground, with no base and no neighbour."""
        return not self.bases and not self.neighbors

    @property
    def hull(self) -> Polygon:
        """The convex hull."""
        return cast(Polygon, self.polygon.convex_hull)


@lazy_shapes
@dataclass(frozen=True, slots=True)
class Chokepoint:
    id: int
    #: From one obstacle to the other, across bare ground.
    line: LineString
    center: Point
    #: The two regions that it joins, the lower id first.
    region_a: int
    region_b: int
    #: The line's length: the width once the passage is cleared.
    width: float
    #: A unit vector along the passage, from the first region into the second.
    direction: Annotated[Point, Kind.DIRECTION]
    #: How far the passage stays narrow, and the middles of its two mouths, in the same order.
    length: float
    mouth_a: Point
    mouth_b: Point
    #: For a ramp, the region at its top; else None.
    high_side: int | None
    #: The widest gap that objects now leave; 0 if no unit fits through it.
    open_width: float
    #: The objects that close it or narrow it, and can go away.
    obstructions: tuple[int, ...]
    key: str

    @property
    def regions(self) -> tuple[int, int]:
        return self.region_a, self.region_b

    @property
    def ends(self) -> tuple[Point, Point]:
        """The line's two points."""
        wkb = cast(Any, self).wkb
        x, y, other_x, other_y = struct.unpack("<4d" if wkb[0] else ">4d", wkb[-32:])
        return Point(x, y), Point(other_x, other_y)

    @property
    def mouths(self) -> tuple[Point, Point]:
        return self.mouth_a, self.mouth_b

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
    #: The sums of the amounts that the map gives; None if it leaves one of them out.
    minerals: Annotated[int, Kind.BIG_INTEGER] | None
    gas: Annotated[int, Kind.BIG_INTEGER] | None
    is_start: bool
    #: Whether no start, other than itself, can now be reached over ground.
    is_island: bool
    is_mineral_only: bool
    key: str


def total_amount(resources: Iterable[MapObject], kind: str) -> int | None:
    """Return what the resources of one kind hold, or None if that is not known of them all."""
    amounts = [o.amount for o in resources if o.kind == kind]
    return None if None in amounts else sum(filter(None, amounts))


@dataclass(frozen=True, slots=True)
class Role:
    """What one base is to the player at one start."""

    NAMES = ("main", "natural", "back_natural", "third")

    #: The id of the start's base.
    start: int
    role: str
    base: int
    #: Over ground, from the start.
    distance: float
    #: The regions that are held with it, and the chokepoints by which an enemy enters them.
    regions: tuple[int, ...]
    entrances: tuple[int, ...]


@lazy_shapes
@dataclass(frozen=True, slots=True)
class Area:
    #: From 1: by kind, in the order below, and then the largest first.
    id: int
    #: `land`, `water`, `hill` or `shore`.
    kind: str
    #: Of its cells, not of its hull, in square map units.
    area: float
    hull: Polygon
    #: The mean of its cells, which need not be one of them.
    center: Point
    #: The contour round a hill: all of it is at least this high. None for the other kinds.
    height: float | None
    key: str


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
