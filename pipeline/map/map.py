"""An analysed map in memory, which answers a bot's questions with no database."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.analysis import Analysis
from pipeline.errors import TerrainError
from pipeline.model.features import Base, Chokepoint, Role
from pipeline.model.frame import Point, PointLike, is_many
from pipeline.model.layers import FeatureLayer, tables
from pipeline.state import State

if TYPE_CHECKING:
    from pipeline.influence.field import Field
    from pipeline.map.nearest import ObstacleFinder
    from pipeline.navigation.drops import Drop
    from pipeline.navigation.navigator import Navigator, Nearest, Path


class Map(Analysis):
    """The questions that users ask of an analysis. It never changes, and threads may share it.

    A look-up takes one `(x, y)` point and returns the feature or None; or it takes an array of
    points and returns an array of ids, with 0 for none.
    """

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

    def role(self, start: Base | PointLike, role: str) -> Role | None:
        """Return a start's `main`, `natural`, `back_natural` or nearest `third`, if it has one."""
        if role not in Role.NAMES:
            raise TerrainError(f"unknown role {role!r}; the roles are {', '.join(Role.NAMES)}")
        base = start if isinstance(start, Base) else self.nearest_base(start)
        if base is None or not base.is_start:
            raise TerrainError(f"{start!r:.80} is not at a start")
        return next((r for r in self.roles if (r.start, r.role) == (base.id, role)), None)

    # Estimates, through the cached distances between chokepoints

    def estimate_distance(self, a: Any, b: Any) -> Any:
        """Estimate the ground distance, for points or arrays; infinite if there is no way."""
        return self.router.estimate(a, b)

    def route(self, a: PointLike, b: PointLike) -> list[Chokepoint] | None:
        """Return the chokepoints on the way, in order; None if there is no way."""
        ids = self.router.route(a, b)
        return None if ids is None else [self.chokepoints[n - 1] for n in ids]

    def connected(self, a: Any, b: Any) -> Any:
        """Return whether a ground unit can now walk from one point to the other."""
        return self.router.estimate(a, b) < np.inf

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
        return self.navigator.path(a, b, radius, cost, smooth=smooth)

    def nearest(self, point: PointLike, targets: ArrayLike, radius: float = 0) -> Nearest | None:
        """Return the index of the target that is nearest over ground, and its distance."""
        return self.navigator.nearest(point, targets, radius)

    def distance_field(
        self, sources: ArrayLike, radius: float = 0, limit: float = np.inf
    ) -> NDArray[np.float64]:
        """Return each cell's ground distance to the nearest source; infinite past `limit`."""
        return self.navigator.distance_field(sources, radius, limit)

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
        self, chokepoint: Chokepoint, reach: float, into: int | None = None, count: int = 3
    ) -> list[Drop]:
        """Return where a transport can lift units past a chokepoint, out of `reach` of it."""
        from pipeline.navigation.drops import drop_points

        return drop_points(self.navigator, chokepoint, reach, into, count)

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

    def without(self, object_ids: Iterable[int]) -> Map:
        """Return the map once these minerals or destructible objects are gone."""
        return self._with(self.state.without(object_ids))

    def with_buildings(self, boxes: ArrayLike) -> Map:
        """Return the map with buildings added, each as its centre and size: `(x, y, w, h)`."""
        return self._with(self.state.with_buildings(boxes))

    def without_buildings(self, boxes: ArrayLike) -> Map:
        """Return the map less these boxes of `with_buildings`."""
        return self._with(self.state.without_buildings(boxes))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a snapshot, which `pipeline.load` opens with no database."""
        from pipeline.map.snapshot import write_snapshot

        write_snapshot(path, self.record(), self.state.gone, self.state.buildings)

    def layers(self) -> dict[str, FeatureLayer]:
        """Return the features as exports and the viewer show them."""
        return tables(self.record(), self.objects)

    def __repr__(self) -> str:
        kinds = ("regions", "chokepoints", "bases")
        counts = ", ".join(f"{len(getattr(self, kind))} {kind}" for kind in kinds)
        return f"<Map {self.name!r}: {counts}>"

    def _repr_png_(self) -> bytes:
        from pipeline.render import png_bytes

        return png_bytes(self)

    def _with(self, state: State) -> Map:
        return Map(self.name, self.layout, state)

    def _look_up(self, grid: NDArray[Any], features: Sequence[Any], point: Any) -> Any:
        if is_many(point):
            return grid.take(self.frame.cells(point)).astype(np.intp)
        found = grid.item(self.frame.cell(point))
        return features[found - 1] if found else None

    @cached_property
    def _obstacle_finder(self) -> ObstacleFinder:
        from pipeline.map.nearest import ObstacleFinder

        return ObstacleFinder([o.polygon for o in self.obstacles], self.frame)


def load(path: str | os.PathLike[str]) -> Map:
    """Open a snapshot that `Map.save` or `terrain export` wrote."""
    from pipeline.map.snapshot import read_snapshot

    return Map.restore(*read_snapshot(path))
