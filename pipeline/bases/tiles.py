"""A terrain at the grain of build tiles, on which halls and resources stand."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.model.objects import BLOCKING, Footprints, MapObject
from pipeline.model.profiles import Profile
from pipeline.model.terrain import Terrain

#: A patch is small if it holds at most this share of what the map's full patches do.
SMALL = 0.25
#: Patches that are small by their name, for a game that hides its amounts.
SMALL_NAMES = frozenset({"MineralField450"})


class Tiles(NamedTuple):
    #: Tiles that are more than three quarters walkable.
    ground: NDArray[np.bool_]
    #: Ground that is wholly buildable and has no building on it.
    buildable: NDArray[np.bool_]
    height: NDArray[np.float32]
    #: The tiles under each object that blocks.
    footprints: Footprints


class Resources(NamedTuple):
    """The resources that are worth mining, from left to right."""

    ids: NDArray[np.intp]
    #: The first column, first row, end column and end row of each one's tiles.
    boxes: NDArray[np.float64]
    #: The least and the greatest height under each.
    levels: NDArray[np.float32]
    is_geyser: NDArray[np.bool_]
    has_amount: NDArray[np.bool_]
    #: Whether each is a mineral patch that is soon mined out.
    is_small: NDArray[np.bool_]
    #: Their tiles, as `row * columns + column`, and the index of the resource on each.
    tiles: NDArray[np.intp]
    owners: NDArray[np.intp]


def to_tiles(terrain: Terrain) -> Tiles:
    """Return the terrain's grids by tile. A part of a tile at the far edges is not ground."""
    side = terrain.profile.tile
    ground = _count(terrain.walkable, side) > 3 * side * side // 4
    buildable = ground & (_count(terrain.buildable, side) == side * side)
    height = terrain.height[::side, ::side].astype(np.float32)

    cells, owners = terrain.footprints
    kinds = [o.kind for o in terrain.objects]
    blocks = np.array([False] + [kind in BLOCKING for kind in kinds])[owners]
    cells = cells[blocks]
    row = cells // terrain.frame.columns  # several times as fast as `divmod`
    column = cells - row * terrain.frame.columns
    keys = owners[blocks] * ground.size + row // side * ground.shape[1] + column // side
    keys.sort()
    owners, tiles = np.divmod(
        np.concatenate([keys[:1], keys[1:][keys[1:] > keys[:-1]]]), ground.size
    )
    if "building" in kinds:
        stays = np.array([False] + [kind == "building" for kind in kinds])
        buildable.ravel()[tiles[stays[owners]]] = False
    return Tiles(ground, buildable, height, Footprints(tiles, owners))


def is_resource(o: MapObject, profile: Profile) -> bool:
    """Say whether an object is a geyser, or a mineral patch that holds more than a blocker."""
    is_rich = o.amount is None or o.amount > profile.blocker_amount
    return o.kind == "geyser" or (o.kind == "mineral" and is_rich)


def list_resources(terrain: Terrain, tiles: Tiles, worth: list[MapObject]) -> Resources:
    """Return the terrain's objects that `is_resource` chose, of which there must be some."""
    ids = np.array([o.id for o in worth], np.intp)
    index = np.full(len(terrain.objects) + 1, -1)
    index[ids] = np.arange(len(ids))
    owners = index[tiles.footprints.owners]
    is_worth = owners >= 0
    cells, owners = tiles.footprints.cells[is_worth], owners[is_worth]
    row, column = np.divmod(cells, tiles.ground.shape[1])
    values = np.array([column, row, tiles.height.take(cells)]).T
    firsts = owners.searchsorted(index[ids])
    least, most = np.minimum.reduceat(values, firsts), np.maximum.reduceat(values, firsts)
    order = least[:, 0].argsort(kind="stable")
    return Resources(
        ids[order],
        np.concatenate([least[:, :2], most[:, :2] + 1], axis=1).take(order, axis=0),
        np.array([least[:, 2], most[:, 2]], np.float32).T.take(order, axis=0),
        np.array([o.kind == "geyser" for o in worth], np.bool_)[order],
        np.array([o.amount is not None for o in worth], np.bool_)[order],
        _are_small(worth)[order],
        cells,
        order.argsort()[owners],
    )


def _are_small(resources: list[MapObject]) -> NDArray[np.bool_]:
    """Compare each patch with the upper quartile of the amounts that are stated."""
    amounts = sorted(o.amount for o in resources if o.amount and o.kind == "mineral")
    most = SMALL * amounts[len(amounts) * 3 // 4] if amounts else 0
    return np.array(
        [
            o.kind == "mineral" and (o.name in SMALL_NAMES or (o.amount or np.inf) <= most)
            for o in resources
        ]
    )


def _count(mask: NDArray[np.bool_], side: int) -> NDArray[np.unsignedinteger]:
    """Return the number of true cells in each tile."""
    counts = mask.view(np.uint8)
    for _ in range(2 if side > 1 else 0):
        sums = counts[::side].astype(np.min_scalar_type(side * side))
        for offset in range(1, side):
            part = counts[offset::side]
            sums[: len(part)] += part
        counts = sums.T
    return counts
