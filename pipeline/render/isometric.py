"""Turn a picture from above into an isometric one, with heights and upright objects."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pipeline.grid.ragged import ranges
from pipeline.model.frame import Frame
from pipeline.render import billboards, diamond, grids
from pipeline.render.picture import Cells, Labels, Lines, Marks, Picture, Shape
from pipeline.render.png import CORNERS, flatten, resampled
from pipeline.render.subject import Subject

#: As shares of the picture's width: the slab under the map, its highest ground, and a wall.
SLAB, HILL, WALL = 0.008, 0.026, 0.01
#: The light on a top, on a side that faces left, and on one that faces right; of 256.
LIGHT = np.array([256, 200, 150], np.uint16)
WALL_LIGHT = "#aab0bc70"


class _Camera(NamedTuple):
    """`above` turned into a diamond, with each cell `lift` pixels over its place in it."""

    above: Frame
    tile: diamond.Pair
    origin: diamond.Pair
    lift: NDArray[np.int32]

    def pixels(self, places: NDArray[np.float64], on: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the pixels of `places`, as high as the ground is at `on`."""
        pixels = diamond.to_screen(self.above.to_map(places), self.tile, self.origin)
        cell = on.astype(np.intp).clip(0, (self.above.columns - 1, self.above.rows - 1))
        pixels[..., 1] -= self.lift[cell[..., 1], cell[..., 0]]
        return pixels

    def places(self, pixels: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.above.to_grid(diamond.from_screen(pixels, self.tile, self.origin))


def isometric(m: Subject, above: Picture, standing: bool) -> Picture:
    """Return the view from the lower right corner. With `standing`, objects get billboards."""
    size = max(above.width, above.height)
    half = size / (above.width + above.height)
    scale = above.frame.cell_size * half
    lift = _lift(m, size, scale)
    headroom = int(lift.max()) + size // 40
    camera = _Camera(above.frame, (2 * half, half), (above.height * half, headroom), lift)
    height = headroom + math.ceil(size / 2)

    # Shadows do not show on the dark that walls have from above.
    cells = flatten([*above.shapes, *grids.walls(m, WALL_LIGHT)])
    shapes: list[Shape] = [Cells(_raised(camera, cells, (size, height), scale))]
    for shape in above.shapes:
        if isinstance(shape, Lines):
            ends = camera.pixels(*_pieces(shape.segments, max(6 / scale, 1)))
            shapes.append(shape._replace(segments=ends, room=shape.room * scale))
        elif isinstance(shape, Marks | Labels):
            points = camera.pixels(shape.points, shape.points)
            shapes.append(shape._replace(points=points, room=shape.room * scale))  # type: ignore[arg-type]
    if standing:
        shapes += billboards.stand(m, lambda places: camera.pixels(places, places), scale)
    return Picture(above.title, size, height, Frame(height, size), shapes)


def _lift(m: Subject, size: int, scale: float) -> NDArray[np.int32]:
    """Return heights in pixels. A level map has its walls raised, but too little to hide a room."""
    level = grids.levels(m)
    if level.any():
        return (size * (SLAB + HILL * level) + 0.5).astype(np.int32)
    widest = max((region.openness for region in m.regions), default=0) / m.frame.cell_size
    wall = min(size * WALL, scale * widest / 4)
    return (size * SLAB + 0.5 + wall * ~m.terrain.walkable).astype(np.int32)


def _raised(
    camera: _Camera, cells: Image.Image, size: tuple[int, int], scale: float
) -> Image.Image:
    """Draw the flat diamond, then stand each of its pixels on a pillar as high as its cell.

    In a column of the image, a pixel shows the nearest pillar whose top reaches up to it.
    """
    corners = camera.places(CORNERS)
    colour = np.asarray(resampled(cells, size, corners, scale))
    lift = np.asarray(resampled(Image.fromarray(camera.lift + 1), size, corners, 1)) - 1
    is_ground = lift >= 0
    row, column = np.nonzero(is_ground)
    pillar = np.zeros(lift.shape, np.intp)
    np.maximum.at(pillar, (row - lift[is_ground], column), row)
    pillar = np.maximum.accumulate(pillar)

    y, x = np.ogrid[: size[1], : size[0]]
    source = pillar * size[0] + x
    # A side faces right where the ground to the right of it is lower than that to the left.
    reach = max(min(round(scale / 2), 4), 2)
    faces_right = np.roll(lift, -reach, axis=1) < np.roll(lift, reach, axis=1)
    is_side = y > pillar - lift.take(source)
    light = LIGHT.take(is_side * (1 + faces_right.take(source)))
    image = colour.reshape(-1, 4).take(source, axis=0)
    image[..., :3] = image[..., :3] * light[..., None] >> 8
    image[..., 3] = np.where((y <= pillar) & is_ground.take(source), 255, 0)
    return Image.fromarray(image)


def _pieces(
    segments: NDArray[np.float64], longest: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Cut segments up, so that they follow the ground. Return the pieces, and where they rest.

    A segment's own ends rest a little way in, so that one that ends on a wall does not climb it.
    """
    start, step = segments[:, 0], segments[:, 1] - segments[:, 0]
    length = np.hypot(*step.T)
    counts = np.ceil(length / longest).astype(np.intp)
    owner = np.repeat(np.arange(len(counts)), counts)
    piece = ranges(counts)
    along = (piece[:, None] + (0, 1)) / counts[owner, None]
    inset = np.minimum(0.4 / length[owner, None], 0.5)
    ends, rests = (
        start[owner, None] + share[..., None] * step[owner, None]
        for share in (along, along.clip(inset, 1 - inset))
    )
    return ends, rests
