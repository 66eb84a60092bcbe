"""Walls of buildings across a chokepoint, proved closed by a path search."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import islice, product
from typing import Any, cast

from pipeline.arguments import typed
from pipeline.errors import TerrainError
from pipeline.games import game_of
from pipeline.grid.walkway import grid_radius
from pipeline.influence.tiling import tile_length
from pipeline.map.map import Map
from pipeline.model import checks
from pipeline.model.features import Chokepoint
from pipeline.strategy.walls.chains import KIND, Problem, search
from pipeline.strategy.walls.passage import SnugGround, WallGround
from pipeline.strategy.walls.pieces import Link, Piece, Stock, take_stock
from pipeline.strategy.walls.pixels import PixelGround
from pipeline.strategy.walls.problem import clear_of_bases, pose
from pipeline.strategy.walls.proof import Wall, flaws, proved
from pipeline.survey.passage import WALL_DEPTH

#: A wall is looked for within this many build tiles of the chokepoint, the nearer first.
DEPTHS = (7, WALL_DEPTH)
#: The largest unit's radius in tiles.
MAX_RADIUS = 8
#: How many chains are put to the proof, for each depth and side.
TRIES = 24


@typed
def wall(
    m: Map,
    chokepoint: Chokepoint | int,
    sizes: Iterable[Any],
    radius: float = 0,
    *,
    unit: Any = None,
    door: Any = False,
    inside: int | None = None,
    add_ons: bool = True,
) -> Wall:
    """Close a chokepoint to a `unit` by name, or to a `radius`, with the fewest of some buildings.

    Each of `sizes` is a building's name or a `(width, height)`, and is used at most once. `door`
    leaves one gap that the unit can pass: for a building of that name, of that width, or if true
    the least. The wall stands in the region `inside` if it can. It leaves the sites of bases
    free, and room for `add_ons`.
    """
    gate, profile = _chokepoint(m, chokepoint), m.terrain.profile
    cells = checks.number("radius", radius, 0, MAX_RADIUS * tile_length(m)) / m.frame.cell_size
    if unit is not None:
        if cells:
            raise TerrainError("give a unit or a radius, not both")
        unit = game_of(profile).ground_unit(unit)
        cells = unit.radius * profile.tile
    on_grid = grid_radius(cells, profile.width_step)
    stock = take_stock(m, sizes, door, on_grid, add_ons)
    has_names = any(piece.type for piece in stock.pieces)
    inside = None if inside is None else checks.whole("inside", checks.id_of("region", inside))
    if inside is None:
        inside = _held_side(m, gate) if has_names else gate.high_side
    elif inside not in gate.regions:
        raise TerrainError(f"inside must be one of the regions {gate.regions}, not {inside!r:.60}")

    game, box = game_of(profile) if unit or has_names else None, None
    if game and game.pixels:
        side = math.ceil((2 * cells or profile.min_gap) * game.pixels / profile.tile - 1e-6)
        box = unit.box if unit else (max(side, 1),) * 2
    squeezes = game is not None and cells < game.squeeze_radius * profile.tile

    @cache
    def ground(depth: int) -> WallGround:
        if box:
            return PixelGround(m, gate, box, depth, stock.pieces)
        return (SnugGround if squeezes else WallGround)(m, gate, on_grid, depth)

    is_too_wide = gate.blocked or gate.open_width < 2 * cells * m.frame.cell_size * (1 - 1e-9)
    if (is_too_wide and not box) or ground(DEPTHS[0]).is_closed([]):
        return Wall(reason="it is closed already, so it can have no door") if door else Wall()
    search_with = partial(_search, m, gate, ground, gate.regions.index(inside) if inside else None)
    # An add-on is late and weak, so it is part of the wall only if it must be.
    plain = stock._replace(pieces=[piece._replace(attached=None) for piece in stock.pieces])
    found = search_with(plain)
    if not found and plain != stock:
        found = search_with(stock)
    if not found and squeezes:
        for depth in DEPTHS:
            cast(SnugGround, ground(depth)).trusts_corners = True
        found = search_with(plain) or found
    return found


def _chokepoint(m: Map, given: Any) -> Chokepoint:
    number = given.id if isinstance(given, Chokepoint) else given
    found = m.chokepoints[checks.feature_id("chokepoint", number, len(m.chokepoints)) - 1]
    if isinstance(given, Chokepoint) and given.center != found.center:
        raise TerrainError(f"that chokepoint is not one of {m.name}")
    return found


def _held_side(m: Map, gate: Chokepoint) -> int:
    """Return the side of the main or natural that it leads into, or else a ramp's top."""
    for role in sorted(m.original.roles, key=lambda role: role.distance):
        if gate.id in role.entrances and role.role != "third":
            return next(region for region in gate.regions if region in role.regions)
    return gate.high_side or gate.region_a


def _search(
    m: Map, gate: Chokepoint, ground: Callable[[int], WallGround], inside: int | None, stock: Stock
) -> Wall:
    """Try each side and depth in turn. A wall that would shut its owner in is the last resort."""
    pieces, free, tried, sites = stock.pieces, clear_of_bases(m), 0, 0
    has_door = any(piece.is_door for piece in pieces)
    must_open = not has_door and any(piece.has("opens") for piece in pieces)
    shut_in: list[tuple[WallGround, list[list[Link]]]] = []

    def chains(problem: Problem) -> Iterator[list[Link]]:
        for rows in search(problem, has_door):
            chain = [Link(pieces[kind], row, column) for row, column, kind in rows]
            if must_open and not any(link.piece.has("opens") for link in chain):
                shut_in[-1][1].append(chain)
            else:
                yield chain

    def best(passage: WallGround, some: Iterable[list[Link]]) -> Wall | None:
        """Of the shortest chains that are proved, return the one with the least flaw."""
        nonlocal tried
        found, least, length = None, math.inf, math.inf
        for chain in islice(some, TRIES):
            if len(chain) > length:
                break
            tried += 1
            if built := proved(m, passage, chain, free, inside or 0, stock.has_pylon):
                length = len(chain)
                if (flaw := flaws(passage, chain, inside or 0)) < least:
                    found, least = built, flaw
                if not flaw:
                    break
        return found

    for side, depth in product(dict.fromkeys([inside, None]), DEPTHS):
        problem = pose(m, ground(depth), pieces, free, side)
        sites = int((problem.sites[:, KIND] < len(pieces) - has_door).sum())
        shut_in.append((ground(depth), []))
        if found := best(ground(depth), chains(problem)):
            return found
    for passage, spare in shut_in:
        if found := best(passage, spare):
            return found
    return Wall(reason=_reason(m, gate, pieces, sites, tried))


def _reason(m: Map, gate: Chokepoint, pieces: list[Piece], sites: int, tried: int) -> str:
    within = f"within {DEPTHS[-1] * tile_length(m):g} of the chokepoint"
    span = sum(max(p.rows, p.columns) * p.stock for p in pieces) * tile_length(m)
    if all(piece.is_door for piece in pieces):
        return "no buildings were given"
    if not sites:
        return f"none of the buildings can be built {within}"
    if tried:
        faults = ["leaves a way round it"]
        faults += ["has a door that does not open"] * pieces[-1].is_door
        faults += ["has no place for a pylon"] * any(p.has("needs_power") for p in pieces)
        return f"every wall {within} {', or '.join(faults)}"
    if span < gate.open_width:
        return f"the buildings span {span:g}, and the chokepoint is {gate.open_width:.4g} wide"
    room = " with room for add-ons; list one after its building to count it as wall"
    room *= any(piece.add_on and not piece.attached for piece in pieces)
    return f"the buildings cannot span the buildable ground anywhere {within}{room}"
