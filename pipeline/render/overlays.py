"""What a caller adds to a picture: a route, marked points, and a signed field."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.errors import TerrainError
from pipeline.render import colours
from pipeline.render.features import places
from pipeline.render.picture import (
    AMPLE,
    INK,
    PAPER,
    Cells,
    Labels,
    Lines,
    Marks,
    Shape,
    indexed,
    joined,
    star,
)
from pipeline.render.subject import Subject

#: Shades on each side of zero.
STEPS = 48
_HEAT = ("#e06c00f0", "#f7b35cb0", "#f7f7f700", "#7db4e6b0", "#1559b8f0")


def route(m: Subject, points: ArrayLike) -> list[Shape]:
    line = _on_map(m, points)
    return [
        Lines(joined(line), PAPER, 5),
        Lines(joined(line), colours.PATH, 2.5),
        Marks(line[:1], star(6), PAPER),
        Marks(line[-1:], star(6), colours.PATH),
    ]


def marks(m: Subject, points: ArrayLike | Mapping[str, Any]) -> list[Shape]:
    named = points if isinstance(points, Mapping) else {}
    spots = _on_map(m, list(points.values()) if isinstance(points, Mapping) else points)
    texts = [str(name) for name in named]
    return [
        Marks(spots, star(7, corners=4), PAPER, titles=texts),
        Labels(spots[: len(texts)], texts, np.full(len(texts), AMPLE), np.full(len(texts), 15.0)),
    ]


def heat(m: Subject, grid: ArrayLike) -> list[Shape]:
    """Blue where the grid is positive, orange where negative, and a line where the two meet."""
    field = np.asarray(grid)
    if field.shape != m.labels.shape or field.dtype.kind not in "biuf":
        raise TerrainError(f"heat must be a grid of numbers with the map's shape, {m.labels.shape}")
    field = np.where(np.isfinite(field) & ~np.ma.getmask(grid) & m.terrain.walkable, field, 0.0)
    sign, strength = np.sign(field).astype(np.int8), np.abs(field)
    # The root keeps weak influence visible beside strong.
    shade = STEPS + sign * np.ceil(np.sqrt(strength / (strength.max() or 1)) * STEPS)
    free = m.state.passable
    frontier = np.concatenate([_frontier(sign, free)[..., ::-1], _frontier(sign.T, free.T)])
    return [Cells(indexed(shade, colours.blend(_HEAT, 2 * STEPS + 1))), Lines(frontier, INK, 2)]


def _frontier(sign: NDArray[np.int8], free: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Return, as `(row, column)` ends, the sides of cells where the sign changes along a row."""
    meet = sign[:, :-1] * sign[:, 1:] < 0
    # Equal forces can leave a cell of exactly zero between them.
    meet[:, :-1] |= (sign[:, :-2] * sign[:, 2:] < 0) & (sign[:, 1:-1] == 0) & free[:, 1:-1]
    return np.argwhere(meet)[:, None] + np.array([(0.0, 1.0), (1.0, 1.0)])


def _on_map(m: Subject, points: Any) -> NDArray[np.float64]:
    m.frame.cells(points)
    return places(m, points)
