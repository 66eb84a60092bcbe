"""What a wall is made of: the caller's buildings, by name or by size, and a door."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from pipeline.errors import TerrainError
from pipeline.games import UnitType, game_of
from pipeline.influence.tiling import tile_length
from pipeline.map.map import Map
from pipeline.model import checks
from pipeline.strategy.footprints import Footprint, in_tiles

#: The limits of the search: buildings, and ways to choose among them.
MAX_BUILDINGS, MAX_STATES = 32, 1024


class Piece(NamedTuple):
    """A kind of building, in build tiles."""

    rows: int
    columns: int
    #: None for a bare size, which blocks its whole footprint.
    type: UnitType | None = None
    #: The room that it keeps for an add-on, from its own first tile.
    add_on: Footprint | None = None
    #: The add-on, if it counts as wall.
    attached: UnitType | None = None
    stock: int = 1
    is_door: bool = False

    @property
    def name(self) -> str | None:
        return self.type.name if self.type else None

    @property
    def parts(self) -> list[Footprint]:
        """All that it takes up, from its own first tile."""
        return [Footprint(0, 0, self.rows, self.columns), *filter(None, [self.add_on])]

    @property
    def solids(self) -> list[Link]:
        """The buildings that stop a unit, from its own first tile."""
        types = [self.type, *filter(None, [self.attached])]
        pairs = zip(self.parts, types, strict=False)
        return [Link(Piece(*part[2:], found), *part[:2]) for part, found in pairs]

    def has(self, trait: str) -> bool:
        return self.type is not None and trait in self.type.traits


class Link(NamedTuple):
    """A piece on a site."""

    piece: Piece
    row: int
    column: int

    @property
    def parts(self) -> list[Footprint]:
        """Its footprint, and then any add-on's."""
        return [Footprint(self.row + r, self.column + c, *size) for r, c, *size in self.piece.parts]

    @property
    def solids(self) -> list[Link]:
        return [Link(piece, self.row + r, self.column + c) for piece, r, c in self.piece.solids]


class Stock(NamedTuple):
    #: The kinds of building, and last the door.
    pieces: list[Piece]
    #: Whether one of the caller's pylons is kept out of `pieces`, to power the rest.
    has_pylon: bool


def take_stock(m: Map, given: Iterable[Any], door: Any, radius: float, add_ons: bool) -> Stock:
    """Sort the buildings into kinds. `radius` is the unit's, in cells."""
    if isinstance(given, str) or not np.iterable(given):
        raise TerrainError(f"sizes must be a list of names or (width, height), not {given!r:.60}")
    if np.ndim(np.array(door, object)):
        raise TerrainError(f"door must be a name, a width or True, not {door!r:.60}")
    listed: list[Piece] = []
    for piece in (_piece(m, each, add_ons) for each in given):
        if not piece.has("add_on"):
            listed.append(piece)
        elif listed and listed[-1].add_on and not listed[-1].attached:
            listed[-1] = listed[-1]._replace(attached=piece.type)
        else:
            raise TerrainError(f"{piece.name} must follow a building that keeps room for an add-on")
    counts = Counter(listed)
    if counts.total() > MAX_BUILDINGS or math.prod(n + 1 for n in counts.values()) > MAX_STATES:
        raise TerrainError(
            f"too many buildings to choose from: at most {MAX_BUILDINGS}, with {MAX_STATES} choices"
        )
    kinds = sorted(counts, key=lambda piece: (piece[:2], piece.name or ""))
    doors = [_door(m, kinds, door, radius)._replace(is_door=True)] if door else []
    is_powered = any(piece.has("needs_power") for piece in kinds + doors)
    pylons = [piece for piece in kinds if is_powered and piece.has("gives_power")]
    counts.subtract(pylons)
    pieces = [piece._replace(stock=counts[piece]) for piece in kinds if counts[piece]]
    return Stock(pieces + doors, bool(pylons))


def _is_name(given: Any) -> bool:
    return isinstance(getattr(given, "name", given), str)


def _piece(m: Map, given: Any, add_ons: bool) -> Piece:
    if not _is_name(given):
        return Piece(*in_tiles(m.state, given))
    game = game_of(m.terrain.profile)
    found = game.building(given)
    if "needs_geyser" in found.traits:
        raise TerrainError(f"{found.name} stands on a geyser, and not in a wall")
    has_add_on = add_ons and "takes_add_on" in found.traits
    add_on = Footprint(*game.add_on_tiles(found)) if has_add_on else None
    return Piece(found.rows, found.columns, found, add_on)


def _door(m: Map, kinds: list[Piece], door: Any, radius: float) -> Piece:
    """Return what plugs the door: among named buildings, a pylon or else the smallest."""
    profile, named = m.terrain.profile, [piece for piece in kinds if piece.type]
    if door is True and any(p.has("needs_power") or p.has("gives_power") for p in named):
        door = game_of(profile).pylon
    elif door is True and named:
        door = named[0].type
    if _is_name(door):
        return _piece(m, door, add_ons=False)
    least = math.ceil(max(2 * radius - 1e-6, profile.min_gap) / profile.tile)
    side = least if door is True else in_tiles(m.state, checks.number("door", door, 0))[0]
    if side < least:
        raise TerrainError(f"a door for this unit is at least {least * tile_length(m):g} wide")
    return Piece(side, side)
