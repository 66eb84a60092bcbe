"""The grids of ids as runs of cells that are alike in all of them, strip by strip.

A strip lists where each of its runs starts, for SQL's binary search. Its bytes hold each run's id
in each grid in turn, `id_size` bytes to an id and the low byte first.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.ragged import Ragged
from pipeline.grid.units import STRIP
from pipeline.model.record import ID_GRIDS

#: The grids, in the order of their ids. `terrain_data.strip_grids` has the same.
STRIP_GRIDS = (*ID_GRIDS, "patches")


def to_strips(*grids: NDArray[Any]) -> dict[str, Any]:
    """Return the columns of the table `strips`."""
    size = grids[0].size
    is_first = np.zeros(size, np.bool_)
    is_first[::STRIP] = True
    for grid in grids:
        is_first[1:] |= grid.ravel()[1:] != grid.ravel()[:-1]
    firsts = np.flatnonzero(is_first)
    offsets = firsts.searchsorted(np.arange(0, size + STRIP, STRIP))
    ids = np.stack([grid.take(firsts) for grid in grids], axis=1)
    data, bounds = ids.tobytes(), (offsets * len(grids) * ids.itemsize).tolist()
    return {
        "starts": Ragged(firsts, offsets),
        "id_size": np.full(len(offsets) - 1, ids.itemsize),
        "ids": [data[start:end] for start, end in pairwise(bounds)],
    }


def from_strips(columns: dict[str, Any], shape: tuple[int, int]) -> dict[str, NDArray[Any]]:
    ids = np.frombuffer(b"".join(columns["ids"]), f"<u{columns['id_size'].max()}")
    lengths = np.diff(columns["starts"].values, append=shape[0] * shape[1])
    return {
        name: own.astype(np.min_scalar_type(own.max())).repeat(lengths).reshape(shape)
        for name, own in zip(STRIP_GRIDS, ids.reshape(-1, len(STRIP_GRIDS)).T, strict=True)
    }
