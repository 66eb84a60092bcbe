"""An analysed map in memory, which answers a bot's questions with no database."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.arguments import check_argument, typed
from pipeline.errors import TerrainError
from pipeline.grid.units import CLEARANCE_SCALE
from pipeline.map.changes import Changes
from pipeline.model import checks
from pipeline.model.features import Area, Base, Chokepoint, Obstacle, Region, Role, Unserved
from pipeline.model.frame import Point, PointLike, is_many
from pipeline.model.layers import FeatureLayer, feature_layers
from pipeline.model.objects import MapObject
from pipeline.model.record import Record, in_map_units
from pipeline.model.table import Table
from pipeline.state import State

if TYPE_CHECKING:
    from shapely import LineString

    from pipeline.influence.field import Field
    from pipeline.map.nearest import ObstacleFinder
    from pipeline.navigation.drops import Drop
    from pipeline.navigation.hpa.router import Router
    from pipeline.navigation.navigator import Navigator, Nearest, Path


class Map:
    """A record, in one state of the game, and the questions that users ask of it.

    It never changes, and threads may share it. A look-up takes one `(x, y)` point and returns the
    feature or None; or it takes an array of points and returns an array of ids, with 0 for none.
    """

    #: False for a map that `find_map` found no snapshot of.
    has_regions = True

    def __init__(self, record: Record, state: State | None = None) -> None:
        self.name, self.terrain, self.frame = record.name, record.terrain, record.terrain.frame
        self.state = state or State(record.terrain, record.gone, record.buildings, record)
        #: The record as it was made. Its regions' shapes and all its ids hold in any state.
        self.original = record
        self.obstacles, self.areas, self.labels = record.obstacles, record.areas, record.labels
        self._changes = Changes(record, self.state)
        self._now: Record | Changes = self.state.recorded or self._changes

    # Features and grids

    @property
    def fingerprint(self) -> str:
        return self.terrain.fingerprint

    @property
    def objects(self) -> tuple[MapObject, ...]:
        return self.state.objects

    @property
    def regions(self) -> Table[Region]:
        return self._now.regions

    @property
    def chokepoints(self) -> Table[Chokepoint]:
        return self._now.chokepoints

    @property
    def bases(self) -> Table[Base]:
        return self._now.bases

    @property
    def roles(self) -> Table[Role]:
        """For each start in turn: its main, its naturals and its thirds."""
        return self._now.roles

    @property
    def unserved(self) -> tuple[Unserved, ...]:
        """The clusters of resources that have no base, each with the reason."""
        return tuple(self.original.unserved)

    @property
    def closest_base(self) -> NDArray[Any]:
        """For every cell, the id of the base that is nearest for a ground unit."""
        return self.state.closest_base

    @property
    def closest_chokepoint(self) -> NDArray[Any]:
        """For every cell, the id of the chokepoint whose line is nearest for a ground unit."""
        return self._now.closest_chokepoint

    @cached_property
    def clearance(self) -> NDArray[np.float32]:
        """For every cell, the radius of the largest unit that can stand on its centre."""
        return self.state.clearance * np.float32(self.frame.cell_size / CLEARANCE_SCALE)

    @cached_property
    def base_distances(self) -> NDArray[np.float64]:
        """The ground distance between each two bases, by id - 1. From a start it is exact."""
        return in_map_units(self._now.base_steps, self.frame.cell_size)

    @cached_property
    def base_air_distances(self) -> NDArray[np.float64]:
        """The straight distance between each two bases, by id - 1."""
        positions = self.bases["position"]
        return np.linalg.norm(positions[:, None] - positions, axis=2)

    @cached_property
    def chokepoint_distances(self) -> NDArray[np.float64]:
        """The estimated ground distance between each two chokepoints' centres, by id - 1."""
        return self.router.between_all(self.original.chokepoints["center"])

    # Features by id. Given a feature, each returns it as it is in this state of the game.

    def region(self, region: Region | int) -> Region:
        return _by_id("region", region, self.regions)

    def chokepoint(self, chokepoint: Chokepoint | int) -> Chokepoint:
        return _by_id("chokepoint", chokepoint, self.chokepoints)

    def base(self, base: Base | int) -> Base:
        return _by_id("base", base, self.bases)

    def obstacle(self, obstacle: Obstacle | int) -> Obstacle:
        return _by_id("obstacle", obstacle, self.obstacles)

    def area(self, area: Area | int) -> Area:
        return _by_id("area", area, self.areas)

    def object(self, map_object: MapObject | int) -> MapObject:
        return _by_id("object", map_object, self.terrain.objects)

    # Look-ups

    def region_at(self, point: Any) -> Any:
        """Return the region that holds the point; None on blocked ground."""
        return self._look_up(self.labels, self.regions, point)

    def nearest_base(self, point: Any) -> Any:
        """Return the base that is nearest over ground, from any point on the map."""
        return self._look_up(self.state.closest_base, self.bases, point)

    def nearest_chokepoint(self, point: Any) -> Any:
        """Return the chokepoint that is nearest over ground, from any point on the map."""
        return self._look_up(self.closest_chokepoint, self.chokepoints, point)

    def nearest_obstacle(self, point: Any) -> Any:
        """Return the obstacle that is nearest in a straight line, or that holds the point."""
        if is_many(point):
            return self._obstacle_finder.each(point)
        found = self._obstacle_finder.one(point)
        return self.obstacles[found - 1] if found else None

    @typed
    def role(self, start: Base | int | PointLike, role: str) -> Role | None:
        """Return a start's `main`, `natural`, `back_natural` or nearest `third`, if it has one."""
        if role not in Role.NAMES:
            raise TerrainError(f"unknown role {role!r}; the roles are {', '.join(Role.NAMES)}")
        is_base = isinstance(start, Base | int | np.integer)
        base = self.base(cast(Any, start)) if is_base else self.nearest_base(start)
        if not (isinstance(base, Base) and base.is_start):
            raise TerrainError(f"{start!r:.80} is not at a start")
        return next((r for r in self.roles if (r.start, r.role) == (base.id, role)), None)

    # Estimates, through the cached distances between chokepoints

    @cached_property
    def router(self) -> Router:
        from pipeline.navigation.hpa.router import Router

        return Router(self.terrain, self.state.passable, self._now.gates or self._changes.gates)

    def estimate_distance(self, a: Any, b: Any, radius: float = 0) -> Any:
        """Estimate the ground distance, for points or arrays; infinite if there is no way."""
        return self._router(radius).estimate(a, b)

    def route(self, a: PointLike, b: PointLike, radius: float = 0) -> list[Chokepoint] | None:
        """Return the chokepoints on the way, in order; None if there is no way."""
        found = self._router(radius).route(a, b)
        return None if found is None else [self.chokepoints[n - 1] for n in found.chokepoints]

    def route_line(self, a: PointLike, b: PointLike, radius: float = 0) -> LineString | None:
        """Return the route as a line to draw, straight from each chokepoint to the next."""
        from shapely import LineString

        found = self._router(radius).route(a, b)
        return None if found is None else LineString(self.router.line(found))

    def connected(self, a: Any, b: Any, radius: float = 0) -> Any:
        """Return whether a ground unit can now walk from one point to the other."""
        return self.estimate_distance(a, b, radius) < np.inf

    def _router(self, radius: float) -> Router:
        if type(radius) is int and radius == 0:
            return self.router
        return self._sized_routers(checks.number("radius", radius, 0, np.inf))

    @cached_property
    def _sized_routers(self) -> Callable[[float], Router]:
        from pipeline.navigation.hpa.sized import sized_routers

        return sized_routers(self.router, self.navigator, self.chokepoints["open_width"])

    # Exact paths

    @cached_property
    def navigator(self) -> Navigator:
        return self.state.navigator

    def distance(self, a: ArrayLike, b: ArrayLike, radius: float = 0) -> Any:
        """Return the exact ground distance, for points or arrays; infinite if there is no way."""
        return self.navigator.distance(a, b, radius)

    def path(
        self,
        a: PointLike,
        b: PointLike,
        radius: float = 0,
        cost: ArrayLike | None = None,
        *,
        smooth: bool = False,
    ) -> Path | None:
        """Return the shortest path, or with a cost grid the cheapest; None if there is no way."""
        if smooth is not False:  # `typed` would add a tenth to a path's time
            check_argument("smooth", smooth, ["bool"])
        return self.navigator.path(a, b, radius, cost, smooth=smooth)

    def nearest(self, point: PointLike, targets: ArrayLike, radius: float = 0) -> Nearest | None:
        """Return the index of the target that is nearest over ground, and its distance."""
        return self.navigator.nearest(point, targets, radius)

    def distance_field(
        self,
        sources: ArrayLike,
        radius: float = 0,
        limit: float = np.inf,
        cost: ArrayLike | None = None,
    ) -> NDArray[np.float64]:
        """Return each cell's ground distance, or least cost, to a source; infinite past `limit`."""
        return self.navigator.distance_field(sources, radius, limit, cost)

    def snap(self, point: PointLike, radius: float = 0) -> Point | None:
        """Return where a path from this point starts, or None if no ground is near enough."""
        return self.navigator.snap(point, radius)

    def prepare(self, radius: float = 0) -> None:
        """Build the path index for units of this radius now, so that no question waits for it."""
        self.navigator.prepare(radius)

    # Air

    @property
    def airspace(self) -> NDArray[np.bool_]:
        """The playable area, as a grid."""
        return self.navigator.airspace

    @typed
    def air_path(
        self, a: PointLike, b: PointLike, cost: ArrayLike | None = None, *, smooth: bool = False
    ) -> Path | None:
        """Return a flight inside the playable area: straight, or with a cost grid the cheapest."""
        return self.navigator.air_path(a, b, cost, smooth=smooth)

    def dead_space(self, reach: float, origins: ArrayLike | None = None) -> NDArray[np.bool_]:
        """Return the cells that ground units with this range cannot hit."""
        from pipeline.navigation.air import dead_space

        return dead_space(self.navigator, reach, origins)

    def safe_air_path(
        self, a: PointLike, b: PointLike, reach: float, origins: ArrayLike | None = None
    ) -> Path:
        """Return the waypoints of a flight that keeps to dead space as far as is worth while."""
        from pipeline.navigation.air import safe_air_path

        return safe_air_path(self.navigator, a, b, reach, origins)

    def drop_points(
        self,
        chokepoint: Chokepoint | int,
        reach: float,
        into: Region | int | None = None,
        count: int = 3,
    ) -> list[Drop]:
        """Return where a transport can lift units past a chokepoint, out of `reach` of it."""
        from pipeline.navigation.drops import drop_points

        side = None if into is None else self.region(into).id
        return drop_points(self.navigator, self.chokepoint(chokepoint), reach, side, count)

    # Influence

    def influence(
        self,
        positions: ArrayLike,
        strengths: ArrayLike,
        half_distance: float | None = None,
        **options: Any,
    ) -> Field:
        """Return the field of units whose strengths are positive for friends, else negative."""
        from pipeline.influence.field import influence

        return influence(self.state, positions, strengths, half_distance, **options)

    # A changing game. Regions and all ids stay as they are.

    def without(self, object_ids: Iterable[Any]) -> Map:
        """Return the map once these minerals or destructible objects are gone."""
        return self._with(self.state.without(object_ids))

    def with_buildings(self, boxes: ArrayLike) -> Map:
        """Return the map with buildings added, each as its centre and size: `(x, y, w, h)`."""
        return self._with(self.state.with_buildings(boxes))

    def without_buildings(self, boxes: ArrayLike) -> Map:
        """Return the map less these boxes of `with_buildings`."""
        return self._with(self.state.without_buildings(boxes))

    @typed
    def save(self, path: str | os.PathLike[str], replace: bool = False) -> None:
        """Write a snapshot, which `pipeline.load` opens with no database.

        Only with `replace` is a file overwritten that is no snapshot.
        """
        from pipeline.map.snapshot import write_snapshot

        write_snapshot(path, self.record(), replace)

    def record(self) -> Record:
        """Return the record of the map as it is now."""
        return self.state.recorded or self._changes.record()

    def layers(self) -> dict[str, FeatureLayer]:
        """Return the features as exports and the viewer show them."""
        return feature_layers(self.record())

    def __repr__(self) -> str:
        kinds = ("regions", "chokepoints", "bases")
        counts = ", ".join(f"{len(getattr(self, kind))} {kind}" for kind in kinds)
        return f"<Map {self.name!r}: {counts}>"

    def _repr_png_(self) -> bytes:
        from pipeline.render import png_bytes

        return png_bytes(self)

    def _with(self, state: State) -> Map:
        return Map(self.original, state)

    def _look_up(self, grid: NDArray[Any], features: Sequence[Any], point: Any) -> Any:
        if is_many(point):
            return grid.take(self.frame.cells(point)).astype(np.intp)
        found = grid.item(self.frame.cell(point))
        return features[found - 1] if found else None

    @cached_property
    def _obstacle_finder(self) -> ObstacleFinder:
        from pipeline.map.nearest import ObstacleFinder

        return ObstacleFinder(self.obstacles.values("polygon"), self.frame)


def _by_id[Feature](kind: str, given: Any, features: Sequence[Feature]) -> Feature:
    return features[checks.feature_id(kind, given, len(features)) - 1]


@typed
def load(path: str | os.PathLike[str]) -> Map:
    """Open a snapshot that `Map.save` or `terrain export` wrote."""
    from pipeline.map.snapshot import read_snapshot

    return Map(read_snapshot(path))
