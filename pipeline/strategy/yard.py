"""The ground round a base as it fills with buildings, and the ways that must stay open on it."""

import math
from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.grid.components import find_runs, label_components
from pipeline.grid.jit import inline, kernel
from pipeline.grid.masks import grown, window
from pipeline.influence.cache import per_state
from pipeline.influence.tiling import tile_length
from pipeline.map.map import Map
from pipeline.model.features import Base
from pipeline.model.frame import PointLike
from pipeline.navigation.navigator import Navigator
from pipeline.state import State
from pipeline.strategy.footprints import Building, Footprint, fits, free_tiles, tiles_under
from pipeline.strategy.places import one_point

#: A base's buildings stand within this many build tiles of its hall, along each axis.
REACH = 36
#: How many sites are tried for a building that can only stand across a way.
DETOURS = 64


def base_at(m: Map, given: Base | int | PointLike) -> Base:
    """Return a base from itself, its id, or a point that it is the nearest to."""
    if isinstance(given, Base | int | np.integer):
        return m.base(given)
    if (found := m.nearest_base(tuple(one_point(given)[0]))) is None:
        raise TerrainError(f"{m.name} has no bases")
    return cast(Base, found)


class Yard:
    """A square of build tiles round a hall. Rows and columns count from its own corner.

    `ways[n]` has the cells at which a square unit of `sides[n]` cells has room for its first cell.
    Each of these grids is one piece, and a building is let in only if it stays so.
    """

    def __init__(
        self,
        m: Map,
        base: Base,
        radius: float,
        planned: Iterable[Building],
        doors: Iterable[Building],
        hall_add_on: Footprint | None,
    ) -> None:
        self.m, self.tile = m, m.terrain.profile.tile
        #: The width of a lane in tiles.
        self.lane = max(math.ceil(2 * radius / self.tile - 1e-6), 1)
        reach = REACH + self.lane + 2
        self.top, self.left = (side // self.tile - reach for side in m.frame.cell(base.position))
        self.shape = (2 * reach + 1,) * 2
        self.hall = self.place_of(base.position)

        halls, mining = self._bases(hall_add_on)
        built = np.zeros(m.labels.shape, np.bool_)
        built.ravel()[m.state.building_cells] = True
        wall = self._covered(planned)
        others = wall | self._covered(doors) | (self._by_tile(self._cells(built)) & ~halls)
        ground = self._cells(m.state.passable) & ~self._by_cell(halls | wall)
        least, most = m.terrain.profile.min_gap, self.lane * self.tile
        self.sides = np.unique(np.minimum([least, *range(self.tile, most + 1, self.tile)], most))

        own, goals = _own_ground(m, base)
        own = self._cells(own)
        self.ways = np.stack([_largest_piece(fits(ground, n, n), own) for n in self.sides])
        own = self._by_tile(own & self.ways[0])
        own &= np.pad(np.ones((2 * REACH + 1,) * 2, np.bool_), reach - REACH)
        #: Where each lane from the hall leaves the base.
        self.exits: list[NDArray[np.float64]] = []
        kept = grown(halls) | mining | grown(others, self.lane)
        kept |= grown(self._lanes(base, goals, radius, own), (self.lane + 1) // 2)
        #: The tiles on which a building may stand.
        self.free = window(free_tiles(m.state), self.top, self.left, *self.shape) & own & ~kept
        #: The tiles that this layout's buildings take.
        self.taken = np.zeros_like(self.free)
        self._harmful: set[tuple[Footprint, ...]] = set()
        self.height = self._cells(m.terrain.height)[:: self.tile, :: self.tile].astype(np.float32)

    @property
    def outlets(self) -> NDArray[np.bool_]:
        """The first tiles of the squares, a lane wide, from which the largest unit gets out."""
        return self.ways[-1, :: self.tile, :: self.tile]

    def copy(self) -> Yard:
        twin = copy(self)
        twin.free, twin.taken, twin.ways = self.free.copy(), self.taken.copy(), self.ways.copy()
        twin._harmful = self._harmful.copy()
        return twin

    def place_of(self, points: Any) -> NDArray[np.float64]:
        """Return points of the map as rows and columns, with their fractions."""
        cells = self.m.frame.to_grid(np.asarray(points, np.float64))
        return cells[..., ::-1] / self.tile - (self.top, self.left)

    def building(self, site: Footprint) -> Building:
        return Footprint(site.row + self.top, site.column + self.left, *site[2:]).building(
            self.m.state
        )

    def first_harmless(self, sites: NDArray[np.intp], parts: Sequence[Footprint]) -> int:
        """Return the index of the first row and column at which `parts` cut no way, or -1.

        A site that makes units go round by another way is the last resort.
        """
        in_cells = np.array(parts, np.intp) * self.tile
        if (found := _first_harmless(self.ways, self.sides, sites * self.tile, in_cells)) >= 0:
            return found
        for index, (row, column) in enumerate(sites[:DETOURS].tolist()):
            boxes = tuple(Footprint(row + r, column + c, *size) for r, c, *size in parts)
            if boxes not in self._harmful:
                if all(self._stays_joined(size, boxes) for size in range(len(self.sides))[::-1]):
                    return index
                self._harmful.add(boxes)
        return -1

    def _stays_joined(self, size: int, sites: Iterable[Footprint]) -> bool:
        way = self.ways[size].copy()
        for site in sites:
            way[self._barred(site, self.sides[size])] = False
        return find_runs(way, diagonal=False).label.max(initial=0) == 1

    def _barred(self, site: Footprint, side: int) -> tuple[slice, slice]:
        """Return the first cells of the squares that overlap a site."""
        rows, columns = site.cells(self.tile)
        return np.s_[rows.start - side + 1 : rows.stop, columns.start - side + 1 : columns.stop]

    def build(self, site: Footprint) -> None:
        self.free[site.cells(1)], self.taken[site.cells(1)] = False, True
        for way, side in zip(self.ways, self.sides, strict=True):
            way[self._barred(site, side)] = False

    def _bases(self, add_on: Footprint | None) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Return the tiles of halls, and those that workers cross. Set those of `resources`."""
        m, left = self.m, {o.id: o[1:5] for o in self.m.objects if o.kind in ("mineral", "geyser")}
        size = np.multiply(
            (m.terrain.profile.hall_width, m.terrain.profile.hall_height), m.frame.cell_size
        )
        self.resources = self._covered(Building(*box) for box in left.values())
        halls = np.zeros(self.shape, np.bool_)
        trips: list[Building] = []
        for site in m.state.sites.sites:
            if abs(self.place_of(site.position) - self.hall).max() > self.shape[0] / 2 + 8:
                continue
            hall = Building(*site.position, *size)
            halls[self._under(hall)] = True
            if add_on:
                rows, columns = tiles_under(m.state, hall)
                first = (
                    rows.start - self.top + add_on.row,
                    columns.start - self.left + add_on.column,
                )
                halls[_clipped(*first, *add_on[2:])] = True
            for box in (left[number] for number in site.resources if number in left):
                trips += map(Building._make, np.linspace(hall, box, 7).tolist())
        return halls, self._covered(trips) | grown(self.resources)

    def _lanes(
        self, base: Base, goals: list[Any], radius: float, own: NDArray[np.bool_]
    ) -> NDArray[np.bool_]:
        """Return the tiles along the shortest way to each goal, and add to `exits`."""
        lanes, navigator = np.zeros_like(own), _navigator(self.m.state.unbuilt)
        for goal in goals:
            path = navigator.path(base.position, goal, radius * self.m.frame.cell_size)
            if path := path or navigator.path(base.position, goal):
                places = self.place_of(path.points)
                places = places[((places >= 0) & (places < self.shape)).all(axis=1)]
                tiles = tuple(places.astype(np.intp).T)
                lanes[tiles] = True
                self.exits += list(places[own[tiles]][-1:])
        return lanes

    def _under(self, box: Building) -> tuple[slice, slice]:
        rows, columns = tiles_under(self.m.state, box)
        size = rows.stop - rows.start, columns.stop - columns.start
        return _clipped(rows.start - self.top, columns.start - self.left, *size)

    def _covered(self, boxes: Iterable[Building]) -> NDArray[np.bool_]:
        """Return the tiles that boxes overlap."""
        table = np.array(list(boxes), np.float64).reshape(-1, 4)
        middles, halves = self.place_of(table[:, :2]), table[:, :1:-1] / (2 * tile_length(self.m))
        corners = np.hstack([np.floor(middles - halves + 1e-6), np.ceil(middles + halves - 1e-6)])
        covered = np.zeros(self.shape, np.bool_)
        for top, left, bottom, right in corners.clip(0).astype(np.intp).tolist():
            covered[top:bottom, left:right] = True
        return covered

    def _cells(self, grid: NDArray[Any]) -> NDArray[Any]:
        return window(grid, *(n * self.tile for n in (self.top, self.left, *self.shape)))

    def _by_tile(self, cells: NDArray[np.bool_]) -> NDArray[np.bool_]:
        bands = cells.reshape(self.shape[0], self.tile, -1).any(axis=1)
        return cast(NDArray[np.bool_], bands.reshape(*self.shape, self.tile).any(axis=2))

    def _by_cell(self, tiles: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return tiles.repeat(self.tile, axis=1).repeat(self.tile, axis=0)


def _clipped(row: int, column: int, rows: int, columns: int) -> tuple[slice, slice]:
    return np.s_[max(row, 0) : max(row + rows, 0), max(column, 0) : max(column + columns, 0)]


@per_state
def _navigator(state: State) -> Navigator:
    """Return one with no index, which a few short paths would not repay."""
    return Navigator(state.terrain, state.passable, False, state.cracked)


def _own_ground(m: Map, base: Base) -> tuple[NDArray[np.bool_], list[Any]]:
    """Return the cells that go with a base, and points beyond its ways out, the chief first."""
    if m.has_regions and base.region:
        roles = (r for r in m.original.roles if r.base == base.id)
        role = min(roles, key=lambda r: r.distance, default=None)
        regions = role.regions if role and role.regions else (base.region,)
        numbers = sorted(
            {n for region in regions for n in m.original.regions[region - 1].chokepoints}
        )
        gates = [m.original.chokepoints[n - 1] for n in numbers]
        gates = [gate for gate in gates if not set(gate.regions) <= set(regions)]
        gates.sort(key=lambda gate: (not role or gate.id not in role.entrances, -gate.open_width))
        is_own = np.zeros(len(m.original.regions) + 1, np.bool_)
        is_own[list(regions)] = True
        return is_own.take(m.labels), [gate.center for gate in gates]
    # With no regions, it is the hall's own level, as far as no other base is nearer.
    height, cell = m.terrain.height, m.frame.cell(base.position)
    is_level = abs(height - np.float32(height[cell])) < 0.75 * m.terrain.profile.level_step
    others = sorted(m.state.sites.sites, key=lambda s: math.dist(s.position, base.position))[1:]
    goals = [site for site in others if site.is_start][:1] + others[:2]
    return is_level & (m.state.unbuilt.closest_base == base.id), [s.position for s in goals]


def _largest_piece(ground: NDArray[np.bool_], within: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return the joined piece of ground that has most cells within a mask."""
    labels, _ = label_components(ground, diagonal=False)
    return ground & (labels == np.bincount(labels[within & ground], minlength=1).argmax())


@kernel
def _first_harmless(
    ways: NDArray[np.bool_],
    sides: NDArray[np.intp],
    sites: NDArray[np.intp],
    parts: NDArray[np.intp],
) -> int:
    """A box cuts no way if the open cells round it are one arc: a way through can go round."""
    for index in range(len(sites)):
        arcs = 0
        for size in range(len(sides)):
            for last in range(len(parts)):
                if arcs < 2:
                    arcs = _arcs(ways[size], sides[size], sites[index], parts[: last + 1])
        if arcs < 2:
            return index
    return -1


@inline
def _arcs(
    way: NDArray[np.bool_], side: int, site: NDArray[np.intp], parts: NDArray[np.intp]
) -> int:
    """Count the arcs of open cells round the last of `parts`, once the others stand."""
    row, column = parts[-1, 0] - side, parts[-1, 1] - side
    down, across = parts[-1, 2] + side, parts[-1, 3] + side
    arcs, was_open = 0, True
    for step in range(2 * (down + across) + 1):
        is_open = way[site[0] + row, site[1] + column]
        for part in range(len(parts) - 1):
            if -side < row - parts[part, 0] < parts[part, 2]:
                is_open &= not -side < column - parts[part, 1] < parts[part, 3]
        arcs += is_open and not was_open
        was_open = is_open
        sign, along = (1, step) if step < down + across else (-1, step - down - across)
        row, column = row + sign * (along < down), column + sign * (along >= down)
    return arcs
