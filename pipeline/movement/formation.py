"""Formations: ranks across a track, each with as many files as there is room for."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.grid.jit import kernel
from pipeline.model import checks
from pipeline.movement.plane import free_run, norm
from pipeline.movement.track import Track, spot, way_down

#: The distance between neighbours in a formation, in radii.
SPACING = 2.8
#: How far ahead along the track a unit aims, in spacings, while its place is farther than that.
LOOK_AHEAD = 3.0


class Formation(NamedTuple):
    #: The files in the first rank, and how many more each further rank has.
    files: int
    widening: int
    radius: float
    spacing: float
    #: Its size on open ground.
    width: float
    depth: float


def form(shape: str | int, count: int, radius: float) -> Formation:
    """Return the formation with this name, or with this number of files."""
    side, spacing = math.ceil(math.sqrt(count)), SPACING * radius
    if isinstance(shape, str) and shape == "wedge":
        return Formation(1, 2, radius, spacing, (2 * side - 1) * spacing, (side - 1) * spacing)
    files = (
        {"box": side, "line": count, "column": 2}.get(shape) if isinstance(shape, str) else shape
    )
    if files is None:
        raise TerrainError(
            f"a formation is box, line, column, wedge or a number of files, not {shape!r:.60}"
        )
    files = checks.whole("a formation's number of files", files, 1)
    files = min(int(files), count)
    return Formation(files, 0, radius, spacing, files * spacing, (count - 1) // files * spacing)


def halt(track: Track, formation: Formation, count: int) -> float:
    """Return where the first rank stops, for the formation to be centred on the goal.

    Where the ground narrows it, it goes farther, so that its rear is not left behind.
    """
    places, order, last = np.zeros(count, np.complex128), np.arange(count), len(track.points) - 1.0
    rear = track.goal - formation.depth / 2 - formation.spacing / 2
    for head in np.arange(track.goal + formation.depth / 2, last, formation.spacing):
        if fill_ranks(track, formation, head, places, order)[-1].real >= rear:
            return float(head)
    return last


@kernel
def fill_ranks(
    track: Track,
    formation: Formation,
    head: float,
    places: NDArray[np.complex128],
    order: NDArray[np.intp],
) -> NDArray[np.complex128]:
    """Return the place on the track that each unit is due at, with the first rank at `head`.

    `order` lists the units from the front. They fill the ranks in that order, and each rank from
    side to side as they stand, so nobody ever has to pass another to reach its place.
    """
    slots = np.empty(places.size, np.complex128)
    first, rank, spacing = 0, 0, formation.spacing
    while first < order.size:
        along = max(head - rank * spacing, 0.0)
        low, high = track.low[int(along)], track.high[int(along)]
        wanted = formation.files + rank * formation.widening
        files = min(wanted, int((high - low) / spacing) + 1, order.size - first)
        span = (files - 1) * spacing
        edge = min(max(-span / 2, low), high - span)
        for one in range(first, first + files):
            aside, file = places[order[one]].imag, 0
            for other in range(first, first + files):
                beside = places[order[other]].imag
                file += beside < aside or (beside == aside and other < one)
            slots[order[one]] = complex(along, edge + file * spacing)
        first, rank = first + files, rank + 1
    return slots


@kernel
def aim(
    track: Track,
    formation: Formation,
    clearance: NDArray[np.float32],
    points: NDArray[np.complex128],
    places: NDArray[np.complex128],
    slots: NDArray[np.complex128],
    may_go_back: bool,
) -> NDArray[np.complex128]:
    """Return the vector that each unit wants to walk.

    It takes the first that it has a clear line to: its slot, or a point ahead in its file; the
    middle of the track; the next cell downhill, which always leads on.
    """
    wishes = np.empty(points.size, np.complex128)
    radius, ahead = formation.radius, max(LOOK_AHEAD * formation.spacing, 2.0)
    for index in range(points.size):
        point, here, slot = points[index], places[index].real, slots[index]
        along = min(max(slot.real, here - ahead if may_go_back else here), here + ahead)
        target = spot(track, along, slot.imag)
        if free_run(clearance, radius, point, target) < 1:
            target = spot(track, along, 0.0)
            if free_run(clearance, radius, point, target) < 1:
                is_early = along <= here and norm(target - point) < formation.width
                target = point if is_early else way_down(track, point, int(radius) + 2)
        wishes[index] = target - point
    return wishes
