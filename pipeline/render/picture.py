"""What a picture is made of, whatever it is then drawn to.

Places are fractional `(column, row)` pairs and sizes are pixels. A shape's `room` is the space, in
cells, that it has to itself: where that is less than its size, it is drawn smaller or left out.
"""

import base64
import io
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageColor

from pipeline.model.frame import Frame

INK, PAPER = "#1b1f27", "#ffffff"
FONT_SIZE = 12
#: More labels than this hide the map, so only those with most room are drawn.
MAX_LABELS = 250
#: More room than any shape needs.
AMPLE = 1e9


class Filled(NamedTuple):
    polygon: shapely.Geometry
    colour: str
    title: str


class Cells(NamedTuple):
    """A pixel for each cell. `areas` gives the same as polygons, for formats that hold them."""

    image: Image.Image
    areas: Callable[[], Iterable[Filled]] | None = None


class Lines(NamedTuple):
    #: n x 2 x 2: the two ends of each segment.
    segments: NDArray[np.float64]
    colour: str
    width: float
    room: float = AMPLE

    def width_at(self, scale: float) -> float:
        return min(self.width, max(self.room * scale, 1))


class Marks(NamedTuple):
    """The same small polygon at each point."""

    points: NDArray[np.float64]
    #: Its corners, as pixels from the point.
    outline: NDArray[np.float64]
    colour: str
    room: float = AMPLE
    titles: Sequence[str] = ()

    def look_at(self, scale: float) -> tuple[NDArray[np.float64], str]:
        """Return the corners, and the colour of the rim, which a tiny mark has no room for."""
        full = np.abs(self.outline).max()
        size = min(full, max(self.room * scale, 1))
        return self.outline * (size / full), INK if size >= 3 else self.colour


class Labels(NamedTuple):
    points: NDArray[np.float64]
    texts: Sequence[str]
    room: NDArray[np.float64]
    #: How far above its point the middle of each text is.
    rise: NDArray[np.float64]


type Shape = Cells | Lines | Marks | Labels


class Picture(NamedTuple):
    title: str
    width: int
    height: int
    #: Where the cells lie among the pixels.
    frame: Frame
    #: From back to front within each kind. Cells are behind all others, and labels in front.
    shapes: Sequence[Shape]

    def legible(self, labels: Labels) -> list[tuple[float, float, str]]:
        """Return the pixel and the text of each label that fits, moved in from the edges."""
        half = np.array([(len(text) * 0.3, 0.6) for text in labels.texts]).reshape(-1, 2)
        half *= FONT_SIZE
        fits = np.flatnonzero(labels.room * self.frame.cell_size >= half.max(initial=0) + 2)
        if len(fits) > MAX_LABELS:
            fits = fits[labels.room[fits] > np.sort(labels.room[fits])[-MAX_LABELS]]
        pixels = self.frame.to_map(labels.points) - labels.rise[:, None] * (0, 1)
        pixels = pixels.clip(half, np.subtract((self.width, self.height), half))
        return [(pixels.item(i, 0), pixels.item(i, 1), labels.texts[i]) for i in fits.tolist()]

    def strokes(self, lines: Lines) -> NDArray[np.float64]:
        """Return the segments to the nearest half pixel. A thin one with no length is left out."""
        ends = np.round(self.frame.to_map(lines.segments) * 2) / 2
        return ends if lines.width > 2 else ends[(ends[:, 0] != ends[:, 1]).any(axis=1)]


def from_above(title: str, frame: Frame, shapes: Sequence[Shape], size: int) -> Picture:
    """Fit the map to `size` pixels on its longer side, with x to the right and y as it asks."""
    x_min, y_min, x_max, y_max = frame.bounds
    scale = size / max(x_max - x_min, y_max - y_min)
    down, top = (-scale, y_max) if frame.y_up else (scale, y_min)
    a, b, c, d, e, f = frame.transform
    placed = (a * scale, b * scale, (c - x_min) * scale, d * down, e * down, (f - top) * down)
    width, height = (max(round(span * scale), 1) for span in (x_max - x_min, y_max - y_min))
    return Picture(title, width, height, Frame(frame.rows, frame.columns, placed), shapes)


def indexed(grid: NDArray[Any], colours: Sequence[str]) -> Image.Image:
    """Return the image of a grid of indices into `colours`, which may be `#rrggbbaa`."""
    image = Image.fromarray(grid.astype(np.uint8, copy=False))
    channels = [ImageColor.getcolor(colour, "RGBA") for colour in colours]
    image.putpalette(np.array(channels, np.uint8).tobytes(), "RGBA")
    return image


def encoded(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=4)
    return file.getvalue()


def data_url(image: Image.Image) -> str:
    return "data:image/png;base64," + base64.b64encode(encoded(image)).decode()


def star(*radii: float, corners: int = 16) -> NDArray[np.float64]:
    """Return a polygon, point upwards, whose corners take these radii in turn."""
    angle = np.arange(corners) * (2 * math.pi / corners)
    return np.stack([np.sin(angle), -np.cos(angle)], 1) * np.resize(radii, corners)[:, None]


def joined(points: ArrayLike) -> NDArray[np.float64]:
    """Return the segments from each point to the next."""
    line = np.asarray(points, np.float64)
    return np.stack([line[:-1], line[1:]], axis=1)
