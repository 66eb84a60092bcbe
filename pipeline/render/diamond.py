"""The diamond tile map of isometric games: tiles to the screen and back, and walking on them.

Tile x runs down to the right and tile y down to the left. Screen y grows downwards. `origin` is
where the centre of tile (0, 0) is on the screen, which is where a sprite on it has its base.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline.arguments import typed
from pipeline.errors import TerrainError
from pipeline.model import checks

TILE = (64.0, 32.0)
#: The step in tiles for each direction on the screen.
DIRECTIONS = {
    "N": (-1, -1),
    "NE": (0, -1),
    "E": (1, -1),
    "SE": (1, 0),
    "S": (1, 1),
    "SW": (0, 1),
    "W": (-1, 1),
    "NW": (-1, 0),
}

type Pair = tuple[float, float]


def to_screen(tiles: ArrayLike, size: Pair = TILE, origin: Pair = (0, 0)) -> NDArray[np.float64]:
    """Return the screen position of an `(x, y)` in tiles, or of each in an array."""
    x, y = _coordinates(tiles)
    return np.stack([x - y, x + y], axis=-1) * _halved(size) + checks.each("origin", origin, 2)


def from_screen(points: ArrayLike, size: Pair = TILE, origin: Pair = (0, 0)) -> NDArray[np.float64]:
    """Undo `to_screen`: return fractional tiles."""
    (x, y), (across, down) = _coordinates(points), _halved(size)
    left, top = checks.each("origin", origin, 2)
    x, y = (x - left) / across, (y - top) / down
    return np.stack([y + x, y - x], axis=-1) / 2


def tile_at(points: ArrayLike, size: Pair = TILE, origin: Pair = (0, 0)) -> NDArray[np.intp]:
    """Return the tile whose diamond holds each screen position."""
    return np.floor(from_screen(points, size, origin) + 0.5).astype(np.intp)


@typed
def walk(tile: tuple[int, int], direction: str, steps: int = 1) -> tuple[int, int]:
    """Return the tile that is `steps` away in a direction of the screen, such as `"NE"`."""
    if direction not in DIRECTIONS:
        raise TerrainError(f"a direction is one of {', '.join(DIRECTIONS)}, not {direction!r:.60}")
    across, down = DIRECTIONS[direction]
    x, y = (checks.whole("a tile", n, -checks.HUGE) for n in checks.each("a tile", tile, 2))
    steps = checks.whole("steps", steps, -checks.HUGE)
    return x + across * steps, y + down * steps


def _coordinates(points: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    try:
        x, y = np.moveaxis(np.asarray(points, np.float64), -1, 0)
    except (TypeError, ValueError, OverflowError) as error:
        raise TerrainError(f"expected (x, y) pairs, not {points!r:.60}") from error
    return x, y


def _halved(size: Pair) -> Pair:
    sides = checks.each("a tile's size", size, 2).tolist()
    width, height = (checks.positive("a tile's side", side) for side in sides)
    return width / 2, height / 2
