"""Telling ground from obstacles in a raster: light is walkable."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.formats.colours import NOISE, by_colours, is_picture, listing
from pipeline.formats.doubt import HALO, doubt, fills_areas, unclear
from pipeline.formats.options import Options
from pipeline.formats.raster import Raster
from pipeline.grid.masks import grown

#: A tone fills at least this share of a picture with flat colour.
_TONE_SHARE = 0.0005
#: With more tones than this, or more than this share of gentle slopes, a picture is a gradient.
_MOST_TONES, _SLOPE_SHARE = 24, 0.02
#: On a shaded plan, free space is above this level.
_PAPER = 250


def to_mask(raster: Raster, options: Options) -> NDArray[np.bool_]:
    """Return the cells that the options name, or else the light ones if there is no doubt."""
    if options.walkable or options.blocked:
        return by_colours(raster, options.walkable, options.blocked)
    if options.threshold is not None:
        return ((raster.values > options.threshold) ^ bool(options.invert)) & raster.valid
    try:
        return _light(raster, bool(options.invert))
    except TerrainError as error:
        if not is_picture(raster) or (raster.transform and raster.values.dtype != np.uint8):
            raise
        raise TerrainError(
            f"{error}. Its colours are {listing(raster)}; --walkable COLOR,... names those of the "
            "ground, or --blocked those of the walls"
        ) from None


def _light(raster: Raster, invert: bool) -> NDArray[np.bool_]:
    values, valid = raster.values, raster.valid
    known = values if valid.all() else values[valid]
    if not known.size:
        return valid
    low, high = known.min().item(), known.max().item()
    is_byte = values.dtype == np.uint8
    white = 1 if high <= 1 else 255 if high <= 255 else 65535
    is_plain = low == high or (is_byte and high - low < NOISE and low > 127)
    reason, is_mask = unclear(raster, known, low, high, invert), False
    if reason:
        raise TerrainError(f"ambiguous as a mask: {reason}")
    if is_plain:
        ground = valid & ((high > 0 and not (is_byte and NOISE < high < 128)) ^ invert)
    elif ((known == low) | (known == high)).all():
        ground = (values == (low if invert else high)) & valid
        is_mask = low == 0 and known is values
    else:
        cut = None
        if low >= 0 and white / 2 < high <= white:
            if not is_byte:
                values = np.rint(np.where(valid, values, 0) * np.float32(255 / white))
            levels = (255 - values if invert else values).astype(np.uint8, copy=False)
            cut = _cut(levels, raster)
        if cut is None:
            raise TerrainError(
                f"not a mask: it has many values, from {low:g} to {high:g}. If they are heights, "
                "give --max-slope; otherwise give --threshold, above which a cell is walkable"
            )
        ground = (levels > cut) & valid
    is_drawn = is_picture(raster) and not raster.transform and high > (NOISE if is_byte else 255)
    if is_drawn and not is_mask and (reason := doubt(raster, ground, invert)):
        raise TerrainError(f"ambiguous as a mask: {reason}")
    return ground


def _cut(levels: NDArray[np.uint8], raster: Raster) -> int | None:
    """Return the level above which a picture is free, or None if it is no picture of a mask.

    A tone is a level that fills areas, unlike the greys of a soft edge. With none between ink and
    paper, an edge lies half way. With one, the picture is a shaded plan: grey is furniture or the
    unknown, walls may be faint, and only the paper is free.
    """
    counts = _histogram(levels, raster.valid)
    present = np.flatnonzero(counts)
    if len(present) < 2:
        return None
    # The contrast at each cell: how far its neighbours to the right and below are from it.
    contrast = np.zeros(levels.shape, np.uint8)
    for here, there in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        gap = np.maximum(levels[here], levels[there]) - np.minimum(levels[here], levels[there])
        contrast[here] += np.minimum(gap, ~contrast[here])  # up to 255
    flat = _histogram(levels, (contrast == 0) & raster.valid)
    tones = present if len(present) <= 3 else np.flatnonzero(flat > _TONE_SHARE * counts.sum())
    if len(tones) > _MOST_TONES:
        tones = tones[:0]

    middle = (present[0] + present[-1]) // 2
    ink, paper = _median(counts, 0, middle), _median(counts, middle + 1, 255)
    # The halo of a sharpened picture is flat too, but only in lines.
    if len(tones) and tones[-1] > paper + NOISE and fills_areas(levels >= tones[-1] - NOISE):
        paper = int(tones[-1])
    shades = tones[(tones > min(ink, 64) + 2 * NOISE) & (tones < paper - NOISE)]

    span, level = paper - ink, np.arange(256)
    between = (level > ink + span / 4) & (level < paper - span / 4)
    between &= (np.abs(level[:, None] - shades) > NOISE).all(axis=1)
    is_between = (levels > ink + span // 4) & (levels < paper - span // 4)
    gentle = between[levels[(contrast <= span // 8) & is_between & raster.valid]]
    if np.count_nonzero(gentle) > _SLOPE_SHARE * counts.sum():
        return None
    if counts[between].sum() > counts[level >= paper - span / 4].sum() * 0.6:
        return None
    # Only a halo or grain outshines paper. This is level ground in a hillshade.
    halo = grown(levels <= middle, HALO) & (span > 6 * NOISE)
    glare = np.count_nonzero((levels > paper + span // 4) & ~halo & raster.valid)
    if glare > max(counts[: middle + 1].sum() / 4, _SLOPE_SHARE * counts.sum()):
        return None
    if not len(shades):
        return (ink + paper + 1) // 2
    if raster.transform or paper < _PAPER - NOISE:
        return None  # These are classes or terraces, and no plan.
    return (int(shades[-1]) + paper) // 2 if raster.lossy or paper <= _PAPER else _PAPER


def _histogram(levels: NDArray[np.uint8], counted: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Count each level, a run at a time, since a drawing's runs are long."""
    cells = levels[counted]
    starts = np.flatnonzero(np.r_[True, cells[1:] != cells[:-1]][: len(cells)])
    return np.bincount(cells[starts], np.diff(starts, append=len(cells)), 256).astype(np.intp)


def _median(counts: NDArray[Any], first: int, last: int) -> int:
    """Return the median of the levels from `first` to `last`, given how often each comes."""
    total = np.cumsum(counts[first : last + 1])
    return int(first + np.searchsorted(total, total[-1] / 2))
