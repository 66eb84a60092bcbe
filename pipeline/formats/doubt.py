"""Whether "light is ground" is the one sensible reading of a picture.

It is if the ground looks like a floor, and nothing that is blocked does.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.formats.colours import NOISE, Found, census, rgb_at, sample
from pipeline.formats.raster import Raster
from pipeline.grid.masks import grown

#: Plans shade furniture and the unknown with greys up to the first level. White is the second.
_SHADE, _WHITE = 220, 238
#: Colours this far apart are plainly two.
_DISTINCT = 4 * NOISE
#: A colour with less of the picture than this is a mark or a label, and no room.
_ROOM_SHARE = 0.004
#: Faint lines are at most this many cells wide.
_LINE_WIDTH = 4
#: Sharpening draws a light line beside each edge, which is at most twice this many cells wide.
HALO = 2


def unclear(raster: Raster, known: NDArray[Any], low: float, high: float, invert: bool) -> str:
    """Return why the values do not part into dark and light, or nothing."""
    is_byte = known.dtype == np.uint8
    if is_byte and high - low < NOISE and raster.colours is not None:
        spread = max(np.ptp(band[raster.valid]) for band in raster.colours)
        if spread > 4 * NOISE:
            return "its colours are about equally light"
    is_dark = low == high == 0 or (is_byte and 1 < high < 128)
    if is_dark and not invert and known.size < raster.valid.size:
        way = "--invert" if high == 0 else "--threshold -1"
        return f"all is dark, transparent or nodata. Give {way} if the dark cells are ground"
    if low >= 0 and high > 127 and ((known > low) & (known < NOISE)).any():
        second = known.max(where=known < high, initial=low).item()
        if 1 <= second < NOISE and fills_areas((raster.values == second) & raster.valid):
            return (
                f"{low:g} and {second:g} may be two classes or one black, beside {high:g}. Give "
                f"--threshold {low:g} if {second:g} is walkable too, or else --threshold {second:g}"
            )
    return ""


def fills_areas(cells: NDArray[np.bool_]) -> bool:
    """Say whether a tenth of the cells lie deeper among their like than any of a halo does."""
    return bool(10 * np.count_nonzero(~grown(~cells, HALO)) > np.count_nonzero(cells))


def doubt(raster: Raster, ground: NDArray[np.bool_], invert: bool) -> str:
    """Return why a picture may mean something other than `ground`, or nothing."""
    rows, columns = sample(raster)
    opaque, is_ground = raster.valid[rows, columns], ground[rows, columns]
    if not is_ground.any():
        return ""
    rgb = rgb_at(raster, rows, columns)
    light = _lightness(rgb, invert)
    ink, paper = np.sort(light[opaque])[opaque.sum() // 500], np.median(light[is_ground])
    share, clear = is_ground.mean(), 1 - opaque.mean()
    # Light ground among darker greys raises no question of colour, and is spared the census.
    is_odd = opaque & ((np.ptp(rgb, axis=0) > 2 * NOISE) | (is_ground != (light > _SHADE)))
    areas = census(raster, areas_only=True) if is_odd.mean() > _ROOM_SHARE else []
    areas = [area for area in areas if area.share > _ROOM_SHARE]
    areas.sort(key=lambda area: float(_lightness(area.rgb, invert)))
    floors = [area for area in areas if ground[area.cell]]
    walls = [area for area in areas if not ground[area.cell]]

    if paper < _WHITE and clear > 0.01 and (clear > share or paper - ink < _DISTINCT):
        return "what is drawn on the transparent background may be the ground or the walls"
    for area in walls:
        level = _lightness(area.rgb, invert)
        if level < ink + _DISTINCT and not _differ(area, walls[0]):
            continue  # The darkest colour is the walls'.
        counts = level > (ink + paper) / 2 or area.share > share / 4
        if counts and (_is_coloured(area) or level > _SHADE):
            return "a colour between the darkest and the lightest may be ground or not"
    for area in floors:
        is_water = _is_coloured(area) and area.rgb.argmax() == 2 and any(map(_is_coloured, walls))
        if (_differ(area, floors[-1]) or is_water) and _lightness(area.rgb, invert) < _SHADE:
            return "a light colour may be ground or not"

    shaded = opaque & ~is_ground & (light > (ink + paper) / 2)
    if shaded.any() and _is_margin(ground, shaded.mean()):
        return "the lightest colour may be the ground or a margin"
    if shaded.any() and _is_ruled(
        ground, _faint_lines(raster, ground, rows[shaded], columns[shaded]) / is_ground.sum()
    ):
        return "its faint lines may be walls or a ruling"
    # White on black is how masks are made, and on light grey scans, however thin the corridors.
    if not invert and share < 1 / 3:
        is_backdrop = clear > 1 / 3 or NOISE < np.median(light[opaque & ~is_ground]) < 160
        if is_backdrop and _is_lines(ground):
            return "its light lines may be corridors or walls"
    return ""


def _lightness(rgb: NDArray[np.int16], invert: bool) -> NDArray[np.float64]:
    luma = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]
    return 255 - luma if invert else luma


def _differ(one: Found, other: Found) -> bool:
    return bool(np.abs(one.rgb - other.rgb).max() > _DISTINCT)


def _is_coloured(area: Found) -> bool:
    return bool(np.ptp(area.rgb) > 2 * NOISE)


def _is_margin(ground: NDArray[np.bool_], shaded: float) -> bool:
    """Say whether the ground is most of the picture's edge, with more grey than ground within."""
    edge = np.concatenate([ground[0], ground[-1], ground[:, 0], ground[:, -1]])
    if edge.mean() < 0.25:
        return False
    inside = ground[~ground.all(axis=1)][:, ~ground.all(axis=0)]
    return bool(np.count_nonzero(inside) < shaded * ground.size)


def _is_ruled(ground: NDArray[np.bool_], faint: float) -> bool:
    """Say whether faint lines, `faint` to a cell of ground, are too many or too long for walls."""

    def crossings(axis: int) -> int:
        counts, step = np.count_nonzero(ground, axis=axis), _LINE_WIDTH
        return int(
            (4 * counts[step:-step] < np.minimum(counts[: -2 * step], counts[2 * step :])).sum()
        )

    return faint > 0.15 or (faint > 0.02 and min(crossings(0), crossings(1)) > _LINE_WIDTH)


def _faint_lines(
    raster: Raster, ground: NDArray[np.bool_], rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> int:
    """Count those of the cells that lie in a line across the ground, with nothing darker in it."""
    steps = np.arange(1, _LINE_WIDTH + 1)[:, None] * np.array([1, -1])[:, None, None]
    is_line = np.zeros(len(rows), np.bool_)
    for down, right in ((0, 1), (1, 0)):
        # By side, step and cell.
        y = (rows + down * steps).clip(0, ground.shape[0] - 1)
        x = (columns + right * steps).clip(0, ground.shape[1] - 1)
        is_ground = ground[y, x]
        width = is_ground.argmax(axis=1).sum(axis=0) + 1
        thin = np.flatnonzero(is_ground.any(axis=1).all(axis=0) & (width <= _LINE_WIDTH))
        own = rgb_at(raster, rows[thin], columns[thin])[:, None, None]
        is_plain = np.abs(rgb_at(raster, y[..., thin], x[..., thin]) - own).max(axis=0) < _DISTINCT
        is_past = np.logical_or.accumulate(is_ground[..., thin], axis=1)
        is_line[thin] |= (is_plain | is_past).all(axis=(0, 1))
    return int(is_line.sum())


def _is_lines(ground: NDArray[np.bool_]) -> bool:
    """Say whether the ground is of about one width throughout, and so has no rooms."""
    cells = np.pad(ground, 1)
    area = np.count_nonzero(cells)
    outline = np.count_nonzero(cells[1:] ^ cells[:-1]) + np.count_nonzero(np.diff(cells))
    depth = 1.5 * area / outline  # three quarters of the mean width
    stride = math.ceil(depth / 6)
    cells = np.pad(ground[::stride, ::stride], 1)
    return bool((~grown(~cells, math.ceil(depth / stride))).sum() < 0.01 * cells.sum())
