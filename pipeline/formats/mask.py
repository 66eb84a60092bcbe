"""Telling ground from obstacles in a raster: light is walkable."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.formats.raster import Raster
from pipeline.grid.masks import grown

#: Levels of grey, out of 256, that are this close are one colour with noise on it.
_NOISE = 12
#: A tone fills at least this share of a picture with flat colour.
_TONE_SHARE = 0.0005
#: With more tones than this, or more than this share of gentle slopes, a picture is a gradient.
_MOST_TONES, _SLOPE_SHARE = 24, 0.02
#: On a shaded plan, free space is above this level.
_PAPER = 250
#: Sharpening draws a light line beside each edge, which is at most twice this many cells wide.
_HALO = 2


def to_mask(
    raster: Raster, invert: bool = False, threshold: float | None = None
) -> NDArray[np.bool_]:
    """Return the valid cells that are light, or with `invert` those that are dark."""
    values, valid = raster.values, raster.valid
    if threshold is not None:
        return ((values > threshold) ^ bool(invert)) & valid
    known = values if valid.all() else values[valid]
    if not known.size:
        return valid
    low, high = known.min().item(), known.max().item()
    is_byte = values.dtype == np.uint8
    if doubt := _doubt(raster, known, low, high, invert):
        raise TerrainError(f"ambiguous as a mask: {doubt}")
    if low == high or (is_byte and high - low < _NOISE and low > 127):
        dim = is_byte and _NOISE < high < 128
        return valid & ((high > 0 and not dim) ^ bool(invert))
    if ((known == low) | (known == high)).all():
        return (values == (low if invert else high)) & valid
    white = 1 if high <= 1 else 255 if high <= 255 else 65535
    if low >= 0 and white / 2 < high <= white:
        if not is_byte:
            values = np.rint(np.where(valid, values, 0) * np.float32(255 / white)).astype(np.uint8)
        levels = 255 - values if invert else values
        cut = _cut(levels, raster)
        if cut is not None:
            return (levels > cut) & valid
    raise TerrainError(
        f"not a mask: it has many values, from {low:g} to {high:g}. If they are heights, give "
        "--max-slope; otherwise give --threshold, above which a cell is walkable"
    )


def _doubt(raster: Raster, known: NDArray[Any], low: float, high: float, invert: bool) -> str:
    """Return why lightness cannot tell what is ground, and what would settle it; or nothing."""
    is_byte = known.dtype == np.uint8
    if is_byte and high - low < _NOISE and raster.colours is not None:
        spread = max(np.ptp(band[raster.valid]) for band in raster.colours)
        if spread > 4 * _NOISE:
            way = f"give --threshold {low}, above which a cell is walkable, or " * (low < high)
            return f"its colours are about equally light; {way}repaint it in black and white"
    is_dark = low == high == 0 or (is_byte and 1 < high < 128)
    if is_dark and not invert and known.size < raster.valid.size:
        way = "--invert" if high == 0 else "--threshold -1"
        return (
            f"every cell is dark, or else transparent or nodata, which is always blocked. Give "
            f"{way} if the dark cells are ground; if they are walls, put them on white, or give "
            f"--threshold {high:g} to block all"
        )
    second = known.max(where=known < high, initial=low).item()
    is_near_black = 0 <= low < second and 1 <= second < _NOISE and high > 127
    if is_near_black and _fills_areas((raster.values == second) & raster.valid):
        return (
            f"{low:g} and {second:g} may be two classes or one black, beside {high:g}. Give "
            f"--threshold {low:g} if {second:g} is walkable too, or else --threshold {second:g}"
        )
    return ""


def _cut(levels: NDArray[np.uint8], raster: Raster) -> int | None:
    """Return the level above which a picture is free, or None if it is no picture of a mask.

    A tone is a level that fills areas, unlike the greys of a soft edge. With none between ink and
    paper, an edge lies half way. With one, the picture is a shaded plan: grey is furniture or the
    unknown, walls may be faint, and only the paper is free.
    """
    counts = np.bincount(levels[raster.valid], minlength=256)
    present = np.flatnonzero(counts)
    if len(present) < 2:
        return None
    # The contrast at each cell: how far its neighbours to the right and below are from it.
    padded = np.pad(levels, (0, 1), "edge").astype(np.int16)
    contrast = np.abs(padded[1:, :-1] - levels) + np.abs(padded[:-1, 1:] - levels)
    flat = np.bincount(levels[(contrast == 0) & raster.valid], minlength=256)
    tones = present if len(present) <= 3 else np.flatnonzero(flat > _TONE_SHARE * counts.sum())
    if len(tones) > _MOST_TONES:
        tones = tones[:0]

    middle = (present[0] + present[-1]) // 2
    ink, paper = _median(counts, 0, middle), _median(counts, middle + 1, 255)
    # The halo of a sharpened picture is flat too, but only in lines.
    if len(tones) and tones[-1] > paper + _NOISE and _fills_areas(levels >= tones[-1] - _NOISE):
        paper = int(tones[-1])
    shades = tones[(tones > min(ink, 64) + 2 * _NOISE) & (tones < paper - _NOISE)]

    span, level = paper - ink, np.arange(256)
    between = (level > ink + span / 4) & (level < paper - span / 4)
    between &= (np.abs(level[:, None] - shades) > _NOISE).all(axis=1)
    gentle = np.bincount(levels[(contrast <= span / 8) & raster.valid], minlength=256)
    if gentle[between].sum() > _SLOPE_SHARE * counts.sum():
        return None
    if counts[between].sum() > counts[level >= paper - span / 4].sum() * 0.6:
        return None
    # Only a halo or grain outshines paper. This is level ground in a hillshade.
    halo = grown(levels <= middle, _HALO) & (span > 6 * _NOISE)
    glare = np.count_nonzero((levels > paper + span / 4) & ~halo & raster.valid)
    if glare > max(counts[: middle + 1].sum() / 4, _SLOPE_SHARE * counts.sum()):
        return None
    if not len(shades):
        return (ink + paper + 1) // 2
    if raster.transform or paper < _PAPER - _NOISE:
        return None  # These are classes or terraces, and no plan.
    return (int(shades[-1]) + paper) // 2 if raster.lossy or paper <= _PAPER else _PAPER


def _fills_areas(cells: NDArray[np.bool_]) -> bool:
    """Say whether a tenth of the cells lie deeper among their like than any of a halo does."""
    return bool(10 * np.count_nonzero(~grown(~cells, _HALO)) > np.count_nonzero(cells))


def _median(counts: NDArray[Any], first: int, last: int) -> int:
    """Return the median of the levels from `first` to `last`, given how often each comes."""
    total = np.cumsum(counts[first : last + 1])
    return int(first + np.searchsorted(total, total[-1] / 2))
