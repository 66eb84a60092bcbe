"""The layers that give each cell a colour."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.render import colours
from pipeline.render.picture import Cells, Shape, indexed
from pipeline.render.subject import Subject

SHADES = 64


def paper(m: Subject) -> list[Shape]:
    return [Cells(indexed(np.zeros(m.labels.shape, np.uint8), [colours.GROUND]))]


def walls(m: Subject, colour: str = colours.WALL) -> list[Shape]:
    return [Cells(indexed(m.terrain.walkable, [colour, colours.CLEAR]))]


def unbuildable(m: Subject) -> list[Shape]:
    return [Cells(indexed(m.terrain.buildable, ["#6b5a2a38", colours.CLEAR]))]


def levels(m: Subject) -> NDArray[np.float32]:
    """Return heights from 0, at the lowest walkable cell, to 1 at the highest."""
    height, walkable = m.terrain.height, m.terrain.walkable
    heights = height[walkable] if walkable.any() else height
    low, high = float(heights.min()), float(heights.max())
    return ((height - np.float32(low)) / np.float32(high - low or np.inf)).clip(0, 1)


def relief(m: Subject) -> list[Shape]:
    """A shade over low ground, faint enough to leave the colours under it."""
    level = levels(m)
    return [_scale(level, "#10203828", "#10203800")] if level.any() else []


def height(m: Subject) -> list[Shape]:
    return [_scale(levels(m), "#4f8f6b", "#a9c47f", "#e6d596", "#fbf6ec")]


def clearance(m: Subject) -> list[Shape]:
    room = m.clearance
    return [_scale(room / (room.max() or 1), "#3d5a98", "#3fa7a3", "#a8dc7c", "#fdf6b2")]


def closest_base(m: Subject) -> list[Shape]:
    return _territories(m.closest_base)


def closest_chokepoint(m: Subject) -> list[Shape]:
    return _territories(m.closest_chokepoint)


def islands(m: Subject) -> list[Shape]:
    ids = m.state.islands
    colour = np.where(ids, (ids - 1) % len(colours.AREAS) + 1, 0)
    return [Cells(indexed(colour, [colours.CLEAR, *colours.AREAS]))]


def _scale(share: NDArray[Any], *stops: str) -> Cells:
    return Cells(indexed(share * (SHADES - 1) + 0.5, colours.blend(stops, SHADES)))


def _territories(ids: NDArray[Any]) -> list[Shape]:
    colour = colours.tell_apart(colours.touching(ids))
    return [Cells(indexed(colour[ids], [colours.CLEAR, *colours.AREAS]))]
