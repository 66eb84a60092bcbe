"""A map's symmetries, and the mineral lines that lie on their axes. Lengths are in tiles."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

#: The unit vector across each axis: upright, level, and the two diagonals.
ACROSS = np.array([(1, 0), (0, 1), (0.5**0.5, 0.5**0.5), (0.5**0.5, -(0.5**0.5))])
#: A mineral patch is on an axis if its centre is this near.
ON_AXIS = 1.5
#: Ground is symmetric if this share of it has ground as its image.
ALIKE = 0.9


class Mirror(NamedTuple):
    """A reflection, or a half turn, that swaps the two sides of an axis."""

    middle: NDArray[np.float64]
    matrix: NDArray[np.float64]

    def image(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.middle + (points - self.middle) @ self.matrix

    def keeps(self, ground: NDArray[np.bool_]) -> bool:
        row, column = np.nonzero(ground)
        centres = np.column_stack([column, row]).astype(np.float64) + 0.5
        x, y = np.floor(self.image(centres)).astype(np.intp).T
        on_map = (x >= 0) & (x < ground.shape[1]) & (y >= 0) & (y < ground.shape[0])
        return bool(ground[y[on_map], x[on_map]].sum() >= ALIKE * len(row))


def is_symmetric(points: NDArray[np.float64]) -> bool:
    """Say whether points are the same when mirrored in an axis or turned by half."""
    places = np.sort(points[:, 0] + 1j * points[:, 1])
    images = np.sort([-places, places.conj(), -places.conj()])
    return bool((images == places).all(axis=1).any())


def lines_on_axes(
    minerals: NDArray[np.float64],
    cluster: NDArray[np.int64],
    middle: NDArray[np.float64],
    ground: NDArray[np.bool_],
) -> dict[int, Mirror]:
    """Return the mirror of each cluster that lies along an axis of the map's symmetry."""
    found = {}
    offsets = np.abs(ACROSS @ (minerals - middle).T)
    most = np.bincount(cluster) * 2 / 3
    axis, patch = (offsets <= ON_AXIS).nonzero()
    on_axes = np.bincount(cluster[patch] * len(ACROSS) + axis, minlength=len(most) * len(ACROSS))
    is_along = on_axes.reshape(-1, len(ACROSS)).max(axis=1) > most
    for number in is_along.nonzero()[0].tolist():
        across = ACROSS[offsets[:, cluster == number].sum(axis=1).argmin()]
        centre = minerals[cluster == number].mean(axis=0)
        reflection, half_turn = np.eye(2) - 2 * np.outer(across, across), -np.eye(2)
        for mirror in (Mirror(middle, reflection), Mirror(middle, half_turn)):
            if np.hypot(*(mirror.image(centre) - centre)) <= 2 * ON_AXIS and mirror.keeps(ground):
                found[number] = mirror
                break
    return found
