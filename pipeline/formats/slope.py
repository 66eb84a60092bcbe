"""Which cells of an elevation model are gentle enough to walk on."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: The steps to a cell's neighbours, as rows and columns. Their opposites are the other four.
STEPS = ((0, 1), (1, 0), (1, 1), (1, -1))


def gentle(
    height: NDArray[Any], runs: NDArray[np.float64], degrees: float
) -> tuple[NDArray[np.bool_], NDArray[np.float32]]:
    """Return the cells no steeper than `degrees`, and how much each cell rises.

    `runs` holds the length on the ground of each of `STEPS`, for blocks of cells that tile the map.
    """
    limit = math.tan(math.radians(degrees)) * 1.000001
    spread = _spreader(runs.shape[1:], height.shape)
    across, down = _rise(height.T).T, _rise(height)
    rise = np.hypot(across, down)
    across /= spread(runs[0])
    down /= spread(runs[1])
    # A projection may also shear, so that rows and columns do not meet square on the ground.
    cos = (runs[2] ** 2 - runs[3] ** 2) / (4 * runs[0] * runs[1])
    if cos.any():
        down = (down - across * spread(cos)) / spread(np.sqrt(np.maximum(1 - cos**2, 1e-3)))
    walkable = np.isfinite(height) & (np.hypot(across, down) <= limit)
    # A mean halves a cliff between two flats, so each step between those cells counts too.
    (rows, columns), candidates = height.shape, walkable.copy()
    for (south, east), run in zip(STEPS, runs, strict=True):
        start = np.s_[: rows - south, max(-east, 0) : columns - max(east, 0)]
        end = np.s_[south:, max(east, 0) : columns - max(-east, 0)]
        most = np.broadcast_to(spread(run * limit), height.shape)[start]
        is_gentle = (np.abs(height[end] - height[start]) <= most) | ~(
            candidates[start] & candidates[end]
        )
        walkable[start] &= is_gentle
        walkable[end] &= is_gentle
    return walkable, rise


def even_runs(side: float) -> NDArray[np.float64]:
    """Return the `runs` of square cells."""
    return side * np.hypot(*np.transpose(STEPS)).reshape(-1, 1, 1)


def _spreader(blocks: tuple[int, ...], shape: tuple[int, ...]) -> Callable[[NDArray[Any]], Any]:
    """Return a function that gives each cell the value of its block."""
    rows, columns = (np.arange(n) * count // n for n, count in zip(shape, blocks, strict=True))
    return lambda values: (
        values.item() if values.size == 1 else values.astype(np.float32)[rows][:, columns]
    )


def _rise(height: NDArray[Any]) -> NDArray[np.float32]:
    """Return the rise from row to row: the mean of the known steps on either side, or 0.

    It is the mean of their sizes, since on a crest the steps themselves would cancel.
    """
    steps = np.pad(np.diff(height, axis=0), ((1, 1), (0, 0)), constant_values=np.nan)
    known = np.isfinite(steps)
    steps[~known] = 0
    rise = np.copysign(np.abs(steps[:-1]) + np.abs(steps[1:]), steps[:-1] + steps[1:])
    rise[known[:-1] & known[1:]] /= 2
    return rise
