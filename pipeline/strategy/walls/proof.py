"""What makes a chain a wall: it is closed, its door opens, and a pylon powers it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipeline.games import game_of
from pipeline.grid.masks import window
from pipeline.map.map import Map
from pipeline.strategy.footprints import Building, Footprint, fits
from pipeline.strategy.walls.passage import WallGround
from pipeline.strategy.walls.pieces import Link, Piece
from pipeline.strategy.walls.problem import off_resources

#: How many sites are tried for a chain's pylon.
PYLON_TRIES = 3


@dataclass(frozen=True, slots=True)
class Wall:
    """A wall is true if it is closed, and false if there is none."""

    #: From bank to bank, and then `pylon` if one was given. Empty if the way is closed already.
    buildings: tuple[Building, ...] = ()
    #: The site that is left open. The wall is closed when `plug` stands on it, or it is filled.
    door: Building | None = None
    #: Why there is no wall.
    reason: str | None = None
    #: Each building's name, or None if it was given as a size.
    names: tuple[str | None, ...] = ()
    #: The name of the building that plugs the door, if it has one.
    plug: str | None = None
    #: The site behind the wall from which a pylon powers it, if it needs that.
    pylon: Building | None = None
    #: The room that is left for add-ons, in the order of their buildings.
    add_ons: tuple[Building, ...] = ()

    def __bool__(self) -> bool:
        return self.reason is None


def proved(
    m: Map,
    passage: WallGround,
    chain: list[Link],
    free: NDArray[np.bool_],
    inside: int,
    has_pylon: bool,
) -> Wall | None:
    """Return the chain as a wall if it is closed, powered, and open by its door if it has one."""
    solid = _solids(link for link in chain if not link.piece.is_door)
    door = next((link for link in chain if link.piece.is_door), None)
    add_ons = [Link(Piece(*part[2:]), *part[:2]) for link in chain for part in link.parts[1:]]
    if not passage.is_closed(_solids(chain)) or (door and not passage.is_open(solid + add_ons)):
        return None
    pylon = None
    if any(link.piece.has("needs_power") for link in chain):
        for pylon in _pylons(m, passage, chain, free, inside):
            whole = pylon._replace(piece=Piece(*pylon.piece[:2]))
            if not door or passage.is_open([*solid, *add_ons, whole]):
                break
        else:
            return None
        solid += [pylon] * has_pylon

    def built(link: Link) -> Building:
        top, left = passage.tiles[:2]
        return Footprint(link.row + top, link.column + left, *link.piece[:2]).building(m.state)

    return Wall(
        tuple(map(built, solid)),
        built(door) if door else None,
        names=tuple(link.piece.name for link in solid),
        plug=door.piece.name if door else None,
        pylon=built(pylon) if pylon else None,
        add_ons=tuple(map(built, add_ons)),
    )


def _solids(links: Iterable[Link]) -> list[Link]:
    return [solid for link in links for solid in link.solids]


def _pylons(
    m: Map, passage: WallGround, chain: list[Link], free: NDArray[np.bool_], inside: int
) -> list[Link]:
    """Return the sites behind a chain from which a pylon powers all of it, the farthest first."""
    game = game_of(m.terrain.profile)
    piece = Piece(game.pylon.rows, game.pylon.columns, game.pylon)
    room = window(free, *passage.tiles) & off_resources(m, passage)
    room &= passage.behind(_solids(chain), inside)
    for part in (part for link in chain for part in link.parts):
        room[part.cells(1)] = False
    row, column = np.nonzero(fits(room, piece.rows, piece.columns))
    nearest = np.full(len(row), np.inf)
    for link in chain:
        x = link.column - column + (link.piece.columns - piece.columns) / 2
        y = link.row - row + (link.piece.rows - piece.rows) / 2
        is_good = game.is_powered(x, y) | (not link.piece.has("needs_power"))
        nearest = np.minimum(nearest, np.hypot(x, y) * is_good)
    order = np.argsort(-nearest, kind="stable")[:PYLON_TRIES]
    return [Link(piece, int(row[site]), int(column[site])) for site in order if nearest[site]]


def flaws(passage: WallGround, chain: list[Link], inside: int) -> float:
    """Count the add-ons that are outside, and the tiles by which a door is wider than one."""
    flaw = 0.0
    if add_ons := [part for link in chain if not link.piece.attached for part in link.parts[1:]]:
        behind = passage.behind(_solids(chain), inside)
        flaw += sum(not behind[part.cells(1)].any() for part in add_ons)
    if any(link.piece.is_door and link.piece.type for link in chain):
        flaw += max(
            passage.opening(_solids(link for link in chain if not link.piece.is_door)) - 1, 0
        )
    return flaw
