"""The colours of a picture, and reading it by those that a user names."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.formats.options import TRANSPARENT, Colour
from pipeline.formats.raster import Raster

#: Levels, out of 256, that are this close are one colour with noise on it.
NOISE = 12
#: A census looks at this many cells, and counts a colour that has this share of them.
_SAMPLE, _LEAST_SHARE = 4096, 0.002
#: A picture with no more colours than this has neither soft edges nor noise.
_CRISP = 8
#: A colour this far from every blend of two others is no soft edge between them.
_APART = 64
#: A colour that is named may be this far from the picture's own.
_NEAR = 36
#: The most colours that are told apart, besides those named.
_MOST = 16
#: Where a census looks, as shares of the height and width. The steps match no pattern's period.
_SPOTS = (np.arange(_SAMPLE) * np.array([[0.7548776662], [0.5698402910]]) + 0.5) % 1


class Found(NamedTuple):
    """One of a picture's colours."""

    rgb: NDArray[np.int16]
    share: float
    #: The row and column of a cell that has it.
    cell: tuple[int, int]


def is_picture(raster: Raster) -> bool:
    return raster.colours is not None and raster.colours.dtype in (np.uint8, np.uint16)


def sample(raster: Raster) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the rows and columns of cells spread evenly over a picture."""
    rows, columns = (_SPOTS * np.array(raster.valid.shape)[:, None]).astype(np.intp)
    return rows, columns


def rgb_at(raster: Raster, rows: Any, columns: Any) -> NDArray[np.int16]:
    """Return the red, green and blue of cells, out of 255, along the first axis."""
    assert raster.colours is not None
    bands = raster.colours[:, rows, columns]
    bands = bands >> 8 if bands.dtype == np.uint16 else bands
    return np.broadcast_to(bands.astype(np.int16), (3, *bands.shape[1:]))


def census(raster: Raster, areas_only: bool = False) -> list[Found]:
    """Return the opaque colours, commonest first. `areas_only` leaves out lines and soft edges."""
    rows, columns = sample(raster)
    rgb, counted = rgb_at(raster, rows, columns), raster.valid[rows, columns]
    height, width = raster.valid.shape
    for down, right in ((-1, -1), (1, 1), (-1, 1), (1, -1)) if areas_only else ():
        beside = (rows + down).clip(0, height - 1), (columns + right).clip(0, width - 1)
        counted &= np.abs(rgb_at(raster, *beside) - rgb).max(axis=0) <= NOISE
    left = np.flatnonzero(counted)
    left = left[_by_frequency(_packed(rgb[:, left]))]
    found = []
    for _ in range(2 * _MOST):
        if len(left) < _LEAST_SHARE * _SAMPLE:
            break
        first = left[0]
        alike = np.abs(rgb[:, left] - rgb[:, [first]]).max(axis=0) <= NOISE
        found.append(Found(rgb[:, first], alike.sum() / _SAMPLE, (rows[first], columns[first])))
        left = left[~alike]
    return sorted((f for f in found if f.share >= _LEAST_SHARE), key=lambda f: -f.share)


def listing(raster: Raster) -> str:
    """Return a picture's main colours and their shares, for a message."""
    shares = {_name(found.rgb): found.share for found in census(raster)}
    shares[TRANSPARENT] = 1 - float(raster.valid.mean())
    main = sorted(filter(shares.get, shares), key=lambda name: -shares[name])[:8]
    return ", ".join(f"{name} {100 * shares[name]:.2g}%".replace("1e+02", "100") for name in main)


def by_colours(
    raster: Raster, walkable: Sequence[Colour], blocked: Sequence[Colour]
) -> NDArray[np.bool_]:
    """Return the cells that have a `walkable` colour or, if none is named, no `blocked` one."""
    if not is_picture(raster):
        raise TerrainError("it holds numbers, not colours; give --threshold or --max-slope")
    packed = _packed(rgb_at(raster, slice(None), slice(None)))
    codes = np.unique(packed[raster.valid])
    present = np.stack([codes >> 16, codes >> 8 & 255, codes & 255], axis=1).astype(np.float32)
    is_crisp = len(present) <= _CRISP
    # Compression leaves patches of colours that nobody drew.
    areas = [f.rgb for f in census(raster, True) if f.share > 0.01 or not raster.lossy]
    others = list(present) if is_crisp else areas

    anchors, is_ground = [], []
    for colours, side in ((walkable, True), (blocked, False)):
        for colour in (np.array(each) for each in colours if each != TRANSPARENT):
            if np.abs(present - colour).max(axis=1).min(initial=255) > _NEAR:
                raise TerrainError(f"it has no {_name(colour)}; its colours are {listing(raster)}")
            # A name such as "white" stands for the picture's nearest colour, if no cell has it.
            gaps = [np.abs(other - colour).max() for other in others]
            reach = NOISE if (present == colour).all(axis=1).any() and not raster.lossy else _NEAR
            anchors.append(others[np.argmin(gaps)] if min(gaps, default=255) <= reach else colour)
            is_ground.append(side)
    others = [other for other in others if not any((other == each).all() for each in anchors)]
    if walkable and blocked and others:
        raise TerrainError(
            f"{_name(others[0])} is neither --walkable nor --blocked; name it, or give only one "
            f"of them. Its colours are {listing(raster)}"
        )
    anchors += others
    # Thin walls fill no area, and show as colours that no blend of the others explains.
    while len(present) and len(anchors) < _MOST + len(is_ground) and not (walkable and blocked):
        away = _nearest(present, anchors)[1] if anchors else np.full(1, np.inf)
        if away.max() < _APART * (1.5 if raster.lossy else 1):
            break
        anchors.append(present[away.argmax()])
    is_ground += [not walkable] * (len(anchors) - len(is_ground))

    table = np.zeros(2**24, np.bool_)
    if len(present):
        table[codes] = np.array(is_ground)[_nearest(present, anchors)[0]]
    # A survey's nodata is unknown, not a background.
    is_clear_ground = TRANSPARENT in walkable or not (walkable or raster.transform)
    return np.where(raster.valid, table[packed], is_clear_ground and TRANSPARENT not in blocked)


def _nearest(colours: NDArray[np.float32], anchors: list[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the anchor that each colour has most of, as a blend of two, and how far off it is."""
    nearest, away = np.zeros(len(colours), np.intp), np.full(len(colours), np.inf)
    for one, other in itertools.combinations_with_replacement(range(len(anchors)), 2):
        start = np.asarray(anchors[one], np.float32)
        offset, line = colours - start, np.asarray(anchors[other], np.float32) - start
        part = (offset @ line / (line @ line or 1)).clip(0, 1)
        # A blend can pass through a third colour, which then has the better claim.
        gap = np.linalg.norm(offset - part[:, None] * line, axis=1) + NOISE * (one != other)
        nearest = np.where(gap < away, np.where(part > 0.5, other, one), nearest)
        away = np.minimum(away, gap)
    return nearest, away


def _by_frequency(codes: NDArray[np.int32]) -> NDArray[np.intp]:
    _, kind, counts = np.unique(codes, return_inverse=True, return_counts=True)
    return np.argsort(-counts[kind], kind="stable")


def _packed(rgb: NDArray[np.int16]) -> NDArray[np.int32]:
    return (rgb[0].astype(np.int32) << 8 | rgb[1]) << 8 | rgb[2]


def _name(rgb: Any) -> str:
    return "#" + bytes(map(int, rgb)).hex()
