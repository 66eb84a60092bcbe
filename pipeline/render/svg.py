"""Draw a picture as SVG. Regions and objects are paths, which name themselves in a tooltip."""

import html
import re
from collections.abc import Iterator

import numpy as np
import shapely
from numpy.typing import NDArray

from pipeline.render.picture import (
    FONT_SIZE,
    INK,
    PAPER,
    Cells,
    Labels,
    Lines,
    Marks,
    Picture,
    data_url,
)

#: Segments in one path. XML parsers refuse an attribute of many megabytes.
PATH_SEGMENTS = 20_000


def to_svg(picture: Picture) -> bytes:
    width, height, shapes = picture.width, picture.height, picture.shapes
    a, b, c, d, e, f = picture.frame.transform
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" stroke-linecap="round" stroke-linejoin="round">',
        _title(picture.title),
        f'<g transform="matrix({a} {d} {b} {e} {c} {f})" fill-rule="evenodd">',
        *(part for shape in shapes if isinstance(shape, Cells) for part in _cells(picture, shape)),
        "</g>",
    ]
    for shape in shapes:
        if isinstance(shape, Lines):
            parts += _lines(picture, shape)
        elif isinstance(shape, Marks):
            parts += _marks(picture, shape)
    parts.append(
        f'<g font-family="sans-serif" font-size="{FONT_SIZE}" text-anchor="middle" '
        f'fill="{INK}" stroke="{PAPER}" stroke-width="2" paint-order="stroke">'
    )
    for shape in shapes:
        for x, y, text in picture.legible(shape) if isinstance(shape, Labels) else ():
            parts.append(f'<text x="{x:.1f}" y="{y + FONT_SIZE / 3:.1f}">{_text(text)}</text>')
    return "\n".join([*parts, "</g></svg>\n"]).encode()


def _cells(picture: Picture, cells: Cells) -> Iterator[str]:
    if cells.areas is None:
        yield (
            f'<image width="{cells.image.width}" height="{cells.image.height}" '
            'image-rendering="optimizeSpeed" style="image-rendering:pixelated" '
            f'pointer-events="none" href="{data_url(cells.image)}"/>'
        )
        return
    areas = list(cells.areas())
    polygons = np.array([area.polygon for area in areas], object)
    parts, area_of = shapely.get_parts(polygons, return_index=True)
    rings, part_of = shapely.get_rings(parts, return_index=True)
    points, ring_of = shapely.get_coordinates(rings, return_index=True)
    steps = _steps(points, np.diff(ring_of, prepend=-1) != 0)
    limits = np.searchsorted(area_of[part_of[ring_of]], np.arange(len(areas) + 1))
    # A rim of its own colour fills the corners of the cells that a polygon cuts off.
    yield f'<g stroke-width="{min(0.7, 3 / picture.frame.cell_size):.3g}">'
    for area, start, end in zip(areas, limits[:-1], limits[1:], strict=True):
        paint = f'fill="{area.colour}" stroke="{area.colour}"'
        yield f'<path {paint} d="{"".join(steps[start:end])}">{_title(area.title)}</path>'
    yield "</g>"


def _lines(picture: Picture, lines: Lines) -> Iterator[str]:
    ends, width = picture.strokes(lines), lines.width_at(picture.frame.cell_size)
    for start in range(0, len(ends), PATH_SEGMENTS):
        points = ends[start : start + PATH_SEGMENTS].reshape(-1, 2)
        is_start = np.arange(len(points)) % 2 == 0
        needed = ~is_start | np.diff(points, axis=0, prepend=np.nan).any(axis=1)
        path = "".join(_steps(points[needed], is_start[needed]))
        yield f'<path fill="none" stroke="{lines.colour}" stroke-width="{width:.2g}" d="{path}"/>'


def _marks(picture: Picture, marks: Marks) -> Iterator[str]:
    outline, rim = marks.look_at(picture.frame.cell_size)
    corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in outline.tolist())
    for number, (x, y) in enumerate(picture.frame.to_map(marks.points).tolist()):
        yield (
            f'<polygon transform="translate({x:.1f} {y:.1f})" points="{corners}" '
            f'fill="{marks.colour}" stroke="{rim}">'
            f"{_title(marks.titles[number]) if marks.titles else ''}</polygon>"
        )


def _steps(points: NDArray[np.float64], is_start: NDArray[np.bool_]) -> list[str]:
    x, y = points.round(2).T.tolist()
    return list(map("{}{:g} {:g}".format, np.where(is_start, "M", "L").tolist(), x, y, strict=True))


def _title(text: str) -> str:
    return f"<title>{_text(text)}</title>"


def _text(text: str) -> str:
    """Escape text. XML has no way to write a control character."""
    return html.escape(re.sub("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text))
