"""Walls of buildings across a chokepoint, proved closed by a path search."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.grid.masks import window
from pipeline.grid.walkway import grid_radius
from pipeline.influence.tiling import tile_length
from pipeline.map.map import Map
from pipeline.model import checks
from pipeline.model.features import Chokepoint
from pipeline.strategy.chains import KIND, Problem, closing_gaps, gap_reach, search, touching
from pipeline.strategy.footprints import (
    Building,
    Footprint,
    fits,
    free_tiles,
    in_tiles,
    tiles_under,
)
from pipeline.strategy.passage import WallGround
from pipeline.survey.passage import WALL_DEPTH

#: A wall is looked for within this many build tiles of the chokepoint, the nearer first.
DEPTHS = (7, WALL_DEPTH)
#: The limits of the search: buildings, ways to choose among them, and a unit's radius in tiles.
MAX_BUILDINGS, MAX_STATES, MAX_RADIUS = 32, 1024, 8
#: How many chains are put to the proof, for each depth and side.
TRIES = 24


@dataclass(frozen=True, slots=True)
class Wall:
    """A wall is true if it is closed, and false if there is none."""

    #: From bank to bank. Empty if the chokepoint is closed to the unit already.
    buildings: tuple[Building, ...] = ()
    #: The square that is left open. The wall is closed when something stands on it.
    door: Building | None = None
    #: Why there is no wall.
    reason: str | None = None

    def __bool__(self) -> bool:
        return self.reason is None


class _Piece(NamedTuple):
    rows: int
    columns: int
    stock: int
    is_door: bool = False


def wall(
    m: Map,
    chokepoint: Chokepoint | int,
    sizes: Iterable[Any],
    radius: float = 0,
    *,
    door: bool | float = False,
    inside: int | None = None,
) -> Wall:
    """Close a chokepoint to units of `radius`, with the fewest of some `(width, height)` buildings.

    Each size is used at most once. `door` leaves one gap that those units can pass: of that
    width, or if true the least that fits. The wall stands in the region `inside`, by default a
    ramp's top, if it can. It leaves the sites of bases free.
    """
    gate = _chokepoint(m, chokepoint)
    cells = checks.number("radius", radius, 0, MAX_RADIUS * tile_length(m)) / m.frame.cell_size
    is_too_wide = gate.blocked or gate.open_width < 2 * cells * m.frame.cell_size * (1 - 1e-9)
    cells = grid_radius(cells, m.terrain.profile.width_step)
    inside = gate.high_side if inside is None else checks.id_of("region", inside)
    if inside is not None and inside not in gate.regions:
        raise TerrainError(f"inside must be one of the regions {gate.regions}, not {inside!r:.60}")
    pieces = _pieces(m, sizes, door, cells)

    passages = [WallGround(m, gate, cells, DEPTHS[0])]
    if is_too_wide or passages[0].is_closed([]):
        return Wall(reason="it is closed already, so it can have no door") if door else Wall()
    free, tried, sites = _clear_of_bases(m), 0, 0
    width = max(2 * cells, m.terrain.profile.min_gap)
    for side in (None,) if inside is None else (gate.regions.index(inside), None):
        for level, depth in enumerate(DEPTHS):
            if level == len(passages):
                passages.append(WallGround(m, gate, cells, depth))
            passage = passages[level]
            problem = _pose(passage, pieces, window(free, *passage.tiles), side, width)
            sites = int((problem.sites[:, KIND] < len(pieces) - bool(door)).sum())
            for chain in islice(search(problem, bool(door)), TRIES):
                tried += 1
                if found := _proved(m, passage, pieces, chain):
                    return found
    return Wall(reason=_reason(m, gate, pieces, sites, tried))


def _chokepoint(m: Map, given: Any) -> Chokepoint:
    number = given.id if isinstance(given, Chokepoint) else given
    found = m.chokepoints[checks.feature_id("chokepoint", number, len(m.chokepoints)) - 1]
    if isinstance(given, Chokepoint) and given.center != found.center:
        raise TerrainError(f"that chokepoint is not one of {m.name}")
    return found


def _pieces(m: Map, sizes: Iterable[Any], door: bool | float, radius: float) -> list[_Piece]:
    """Return the kinds of building, and last the door."""
    if not isinstance(sizes, Iterable):
        raise TerrainError(f"sizes must be a list of (width, height), not {sizes!r:.60}")
    stock = Counter(in_tiles(m.state, size) for size in sizes)
    pieces = [_Piece(*shape, count) for shape, count in sorted(stock.items())]
    if stock.total() > MAX_BUILDINGS or math.prod(p.stock + 1 for p in pieces) > MAX_STATES:
        raise TerrainError(
            f"too many buildings to choose from: at most {MAX_BUILDINGS}, with {MAX_STATES} choices"
        )
    if door:
        profile = m.terrain.profile
        least = math.ceil(max(2 * radius - 1e-6, profile.min_gap) / profile.tile)
        side = least if door is True else in_tiles(m.state, checks.number("door", door, 0))[0]
        if side < least:
            raise TerrainError(f"a door for this unit is at least {least * tile_length(m):g} wide")
        pieces.append(_Piece(side, side, 1, is_door=True))
    return pieces


def _clear_of_bases(m: Map) -> NDArray[np.bool_]:
    free, profile = free_tiles(m.state).copy(), m.terrain.profile
    width, height = (side * m.frame.cell_size for side in (profile.hall_width, profile.hall_height))
    for base in m.bases:
        free[tiles_under(m.state, Building(*base.position, width, height))] = False
    return free


def _pose(
    passage: WallGround,
    pieces: list[_Piece],
    free: NDArray[np.bool_],
    side: int | None,
    width: float,
) -> Problem:
    """List the sites in the zone, on one side of the line if that is given."""
    tile = passage.tile
    middle = np.s_[tile // 2 :: tile, tile // 2 :: tile]
    distance = passage.distance[middle] / tile
    zone = passage.zone[middle]
    if side is not None:
        zone = zone & ((passage.side[middle] == side) | (distance <= 2))
    index = np.full((len(pieces), *zone.shape), -1, np.int32)
    sites, costs = [np.empty((0, 5), np.int64)], [np.empty(0)]
    for kind, (rows, columns, _, is_door) in enumerate(pieces):
        row, column = np.nonzero(fits(zone if is_door else zone & free, rows, columns))
        index[kind, row, column] = np.arange(len(row)) + sum(map(len, sites))
        sites.append(np.stack(np.broadcast_arrays(row, column, rows, columns, kind), axis=1))
        corners = distance[row, column] + distance[row + rows - 1, column + columns - 1]
        costs.append(corners + rows * columns / 4)
    table = np.concatenate(sites)
    touches = touching(table, passage.banks(), gap_reach(width), tile)
    values = np.cumprod([1] + [piece.stock + 1 for piece in pieces])
    kinds = np.array([(*p[:3], value) for p, value in zip(pieces, values, strict=False)], np.int64)
    closes = closing_gaps(width, tile)
    return Problem(table, np.concatenate(costs), touches, index, kinds.reshape(-1, 4), closes)


def _proved(
    m: Map, passage: WallGround, pieces: list[_Piece], chain: list[list[int]]
) -> Wall | None:
    """Return the chain as a wall if it is closed, and open by its door if it has one."""
    solid = [Footprint(*link[:KIND]) for link in chain if not pieces[link[KIND]].is_door]
    doors = [Footprint(*link[:KIND]) for link in chain if pieces[link[KIND]].is_door]
    if not passage.is_closed(solid + doors) or (doors and passage.is_closed(solid)):
        return None
    top, left = passage.tiles[:2]
    placed = [
        site._replace(row=site.row + top, column=site.column + left).building(m.state)
        for site in solid + doors
    ]
    return Wall(tuple(placed[: len(solid)]), placed[-1] if doors else None)


def _reason(m: Map, gate: Chokepoint, pieces: list[_Piece], sites: int, tried: int) -> str:
    within = f"within {DEPTHS[-1] * tile_length(m):g} of the chokepoint"
    span = sum(max(p.rows, p.columns) * p.stock for p in pieces) * tile_length(m)
    if all(piece.is_door for piece in pieces):
        return "no buildings were given"
    if not sites:
        return f"none of the buildings can be built {within}"
    if tried:
        return f"every wall {within} leaves a way round it, or has a door that does not open"
    if span < gate.open_width:
        return f"the buildings span {span:g}, and the chokepoint is {gate.open_width:.4g} wide"
    return f"the buildings cannot span the buildable ground anywhere {within}"
