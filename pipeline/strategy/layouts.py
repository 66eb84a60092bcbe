"""A base's layout: a site for each of a list of buildings, with add-ons, power and lanes."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.arguments import typed
from pipeline.errors import TerrainError
from pipeline.games import UnitType, game_of, games
from pipeline.games.plans import plans_of
from pipeline.grid.masks import grown, window
from pipeline.influence.tiling import tile_length
from pipeline.map.map import Map
from pipeline.model import checks
from pipeline.model.features import Base
from pipeline.model.frame import PointLike, as_points
from pipeline.strategy.footprints import Building, Footprint, box_sums, fits, in_tiles
from pipeline.strategy.walls import Wall
from pipeline.strategy.yard import Yard, base_at

#: The limits: buildings of each use, and the unit's radius in tiles.
MAX_BUILDINGS, MAX_RADIUS = 200, 4
#: The tiles' walk that it is worth to have no free tile round a site, and to have buildings there.
SNUG, TIDY = 6, 12
#: A site with power may be this many tiles worse than one that needs a new pylon.
THRIFT = 6
#: How many sites are tried with a new pylon.
PYLON_TRIES = 4


@dataclass(frozen=True, slots=True)
class Layout:
    """A layout is true if every building has a site."""

    #: Each pylon comes before the buildings that it powers.
    buildings: tuple[Building, ...] = ()
    #: Each building's name, or None if it was given as a size.
    names: tuple[str | None, ...] = ()
    #: Each building's use: `production`, `supply` or `defense`.
    uses: tuple[str, ...] = ()
    #: The room that is left for add-ons, in the order of their buildings.
    add_ons: tuple[Building, ...] = ()
    #: The buildings for which there is no room, as they were given.
    unplaced: tuple[Any, ...] = ()

    def __bool__(self) -> bool:
        return not self.unplaced

    def sites(self, kind: Any) -> list[Building]:
        """Return the sites for one use, or one name, the best first."""
        key = str(getattr(kind, "name", kind)).lower()
        entries = zip(self.buildings, self.names, self.uses, strict=True)
        return [site for site, name, use in entries if key in (use, (name or "").lower())]


class _Order(NamedTuple):
    """A building to be placed. Its parts count from its own first tile."""

    given: Any
    use: str
    type: UnitType | None
    #: Its footprint, and then any add-on's.
    parts: tuple[Footprint, ...]

    def has(self, trait: str) -> bool:
        return self.type is not None and trait in self.type.traits

    @property
    def is_supply_pylon(self) -> bool:
        return self.use == "supply" and self.has("gives_power")


@typed
def layout(
    m: Map,
    base: Base | int | PointLike,
    production: Iterable[Any] = (),
    supply: Iterable[Any] = (),
    defense: Iterable[Any] = (),
    *,
    wall: Wall | Iterable[Wall] = (),
    unit: Any = None,
    radius: float | None = None,
    guard: ArrayLike = (),
    pylons: ArrayLike = (),
) -> Layout:
    """Find sites round a base for buildings, each given as its name or a `(width, height)`.

    A `unit` by name, or of `radius`, and by default the game's largest, gets out from each of
    `production`. `supply` is for all that needs no way out. `defense` stands by the points of
    `guard` in turn, or else by the entrances. `pylons` are those that stand already.
    `wall` is a wall, or several, to keep clear of.
    """
    guard, pylons = as_points(guard), as_points(pylons)
    m.frame.cells(np.concatenate([guard, pylons]))  # refuses a point that is off the map
    home, cells = base_at(m, base), _radius(m, unit, radius)
    uses = {"defense": defense, "production": production, "supply": supply}
    orders = [order for use, given in uses.items() for order in _orders(m, use, given)]
    walls: list[Any] = list(wall) if np.iterable(wall) else [Wall() if wall is None else wall]
    if not all(isinstance(each, Wall) for each in walls):
        raise TerrainError(f"wall must come from strategy.wall, not be {wall!r:.60}")
    pylon, doors = [w.pylon for w in walls if w.pylon], [w.door for w in walls if w.door]
    planned = [*pylon, *(site for w in walls for site in (*w.buildings, *w.add_ons))]
    yard = Yard(m, home, cells, planned, doors, _hall_add_on(m, orders))
    powered_by = [*pylons, *(site[:2] for site in pylon)]
    planner = _Planner(yard, list(yard.place_of(as_points(powered_by))))

    exits = yard.exits or [yard.hall]
    posts = cycle(list(yard.place_of(guard)) or exits[:1] + exits)
    from_hall, from_exit = planner.distances(yard.hall), planner.distances(exits[0])
    costs = {"production": from_hall + from_exit / 3, "supply": from_hall / 2 - from_exit / 2}
    # Listed pylons wait, since the other buildings may call for them.
    listed = [order for order in orders if order.is_supply_pylon]
    orders.sort(key=lambda order: not order.has("needs_creep"))  # which is scarce
    unplaced = []
    for order in (order for order in orders if not order.is_supply_pylon):
        cost = 3 * planner.distances(next(posts)) if order.use == "defense" else costs[order.use]
        if not planner.add(order, cost):
            unplaced.append(order.given)
    for order in listed[planner.called_for :]:
        if not planner.add(order, costs["supply"]):
            unplaced.append(order.given)

    placed = planner.placed
    return Layout(
        tuple(planner.yard.building(parts[0]) for _, parts in placed),
        tuple(order.type.name if order.type else None for order, _ in placed),
        tuple(order.use for order, _ in placed),
        tuple(planner.yard.building(part) for _, parts in placed for part in parts[1:]),
        tuple(unplaced),
    )


def _radius(m: Map, unit: Any, radius: float | None) -> float:
    """Return the radius, in cells, of the unit that must get out."""
    profile = m.terrain.profile
    if radius is not None:
        if unit is not None:
            raise TerrainError("give a unit or a radius, not both")
        return checks.number("radius", radius, 0, MAX_RADIUS * tile_length(m)) / m.frame.cell_size
    if unit is None and all(game.tile != profile.tile for game in games().values()):
        return profile.tile
    game = game_of(profile)
    return game.ground_unit(plans_of(game).largest if unit is None else unit).radius * profile.tile


def _orders(m: Map, use: str, given: Iterable[Any]) -> list[_Order]:
    if isinstance(given, str) or not np.iterable(given):
        raise TerrainError(f"{use} must be a list of names or (width, height), not {given!r:.60}")
    orders = [_order(m, use, each) for each in islice(given, MAX_BUILDINGS + 1)]
    if len(orders) > MAX_BUILDINGS:
        raise TerrainError(f"{use} has over {MAX_BUILDINGS} buildings")
    return orders


def _order(m: Map, use: str, given: Any) -> _Order:
    if not isinstance(getattr(given, "name", given), str):
        return _Order(given, use, None, (Footprint(0, 0, *in_tiles(m.state, given)),))
    game = game_of(m.terrain.profile)
    found = game.building(given)
    if found.traits & {"needs_geyser", "add_on"}:
        raise TerrainError(f"{found.name} stands on a geyser or by its building; leave it out")
    add_on = [Footprint(*game.add_on_tiles(found))] * ("takes_add_on" in found.traits)
    return _Order(given, use, found, (Footprint(0, 0, found.rows, found.columns), *add_on))


def _hall_add_on(m: Map, orders: list[_Order]) -> Footprint | None:
    """Return the room for a hall's add-on, unless the buildings are of a race that has none."""
    if any(order.has("needs_creep") or order.has("needs_power") for order in orders):
        return None
    for game in games().values():
        for found in game.types.values() if game.tile == m.terrain.profile.tile else ():
            if {"hall", "takes_add_on"} <= found.traits:
                return Footprint(*game.add_on_tiles(found))
    return None


class _Planner:
    """Gives each building in turn its cheapest site. Grids go by a site's first tile."""

    def __init__(self, yard: Yard, pylons: list[NDArray[np.float64]]) -> None:
        self.yard, self.pylons, self.profile = yard, pylons, yard.m.terrain.profile
        self.placed: list[tuple[_Order, list[Footprint]]] = []
        #: How many pylons were placed because a building needed one.
        self.called_for = 0
        self._tiles = np.indices(yard.shape)

    def distances(self, place: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.hypot(*(self._tiles + 0.5 - place[:, None, None]))

    def add(self, order: _Order, cost: NDArray[np.float64]) -> bool:
        sites, costs = self._sites(order, cost)
        best = self.yard.first_harmless(sites, order.parts)
        if best >= 0 and order.has("needs_power"):
            middles = sites + np.divide(order.parts[0][2:], 2)
            lit = np.flatnonzero(self._powers(np.reshape(self.pylons, (-1, 1, 2)), middles).any(0))
            found = self.yard.first_harmless(sites[lit], order.parts)
            is_good = found >= 0 and costs[lit[found]] <= costs[best] + THRIFT
            if not is_good and self._add_with_pylon(order, sites[best:]):
                return True
            best = lit[found] if found >= 0 else -1
        if best >= 0:
            self._build(order, sites[best])
        return bool(best >= 0)

    def _add_with_pylon(self, order: _Order, sites: NDArray[np.intp]) -> bool:
        """Build on one of the first sites, with the pylon that has most free ground round it."""
        pylon = _order(self.yard.m, "supply", game_of(self.profile).pylon)
        for _ in range(PYLON_TRIES):
            if (best := self.yard.first_harmless(sites, order.parts)) < 0:
                break
            before, site = self.yard.copy(), sites[best]
            self._build(order, site)
            room = box_sums(np.pad(self.yard.free, 5), 11, 11)
            spots, _ = self._sites(pylon, -room / 8)
            middle = site + np.divide(order.parts[0][2:], 2)
            spots = spots[self._powers(spots + np.divide(pylon.parts[0][2:], 2), middle)]
            if (found := self.yard.first_harmless(spots, pylon.parts)) >= 0:
                self._build(pylon, spots[found])
                self.placed[-2:] = self.placed[:-3:-1]
                self.called_for += 1
                return True
            self.yard, sites = before, sites[abs(sites - site).max(axis=1) > 2]
            self.placed.pop()
        return False

    def _powers(self, pylons: NDArray[Any], middles: NDArray[Any]) -> NDArray[np.bool_]:
        """A field of one radius, as in StarCraft II, reaches no higher level."""
        game, (y, x) = game_of(self.profile), np.moveaxis(middles - pylons, -1, 0)
        low, high = (
            self.yard.height[
                tuple(np.moveaxis(at, -1, 0).astype(int).clip(0, len(self.yard.free) - 1))
            ]
            for at in (pylons, middles)
        )
        is_below = (high - low < self.profile.level_step / 2) | bool(game.power_rows)
        return game.is_powered(x, y) & is_below

    def _sites(self, order: _Order, cost: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[Any]]:
        """Return the rows and columns at which it has room, and their costs, the cheapest first."""
        yard, free, (rows, columns) = self.yard, self.yard.free, order.parts[0][2:]
        if max(rows, columns) > len(free) - 2:
            return np.empty((0, 2), np.intp), np.empty(0)
        if order.has("needs_creep"):
            across, down = plans_of(game_of(self.profile)).creep
            y, x = self._tiles + 0.5 - yard.hall[:, None, None]
            free = free & (np.hypot(x / across, y / down) <= 1)
        if order.has("hall"):
            free = free & ~grown(
                yard.resources, int(np.ceil(self.profile.resource_gap / yard.tile))
            )
        needs = [(free, part) for part in order.parts]
        if order.use == "production":
            door = self._door(order)
            needs.append(
                (yard.outlets, door._replace(rows=1, columns=door.columns - yard.lane + 1))
            )
        has_room = np.ones_like(free)
        for grid, part in needs:
            has_room &= window(fits(grid, *part[2:]), *part[:2], *free.shape)
        row, column = np.nonzero(has_room)
        # What is round a site, as a share of its rim.
        rim = box_sums(SNUG * ~yard.free + TIDY * yard.taken, rows + 2, columns + 2)
        costs = cost[row + rows // 2, column + columns // 2]
        costs = costs - rim[row - 1, column - 1] / (2 * (rows + columns) + 4)
        ranks = costs.argsort(kind="stable")
        return np.column_stack([row, column])[ranks], costs[ranks]

    def _door(self, order: _Order) -> Footprint:
        """Return the stretch of lane below a building, as the game shows it, where units appear."""
        lane, width = self.yard.lane, max(part.column + part.columns for part in order.parts)
        row = -lane if self.yard.m.frame.y_up else order.parts[0].rows
        return Footprint(row, 0, lane, max(width, lane))

    def _build(self, order: _Order, site: NDArray[np.intp]) -> None:
        row, column = site.tolist()
        door, *parts = (
            Footprint(row + part.row, column + part.column, *part[2:])
            for part in (self._door(order), *order.parts)
        )
        for part in parts:
            self.yard.build(part)
        if order.use == "production":
            self.yard.free[door.cells(1)] = False
        if order.has("gives_power"):
            self.pylons.append(site.astype(np.float64) + np.divide(parts[0][2:], 2))
        self.placed.append((order, parts))
