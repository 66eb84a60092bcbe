"""Where a plan falls on the grid."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.generation.seats import Points, dot, heading, length
from pipeline.generation.zones import FRONT, Zone, neck

COMPASS = [complex(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]

type Window = tuple[slice, slice]


class Canvas(NamedTuple):
    """A square grid, with the plan's origin at its middle."""

    size: int
    #: The cells in one of the plan's units.
    unit: float

    def to_cells(self, point: complex) -> complex:
        return point * self.unit + self.size / 2 * (1 + 1j)

    def around(self, centre: complex, radius: float) -> tuple[Window, Points]:
        """Return the window that holds a disc, and each of its cells' offsets from the centre."""
        spans, offsets = [], []
        for middle in (centre.imag, centre.real):
            first = max(math.floor((middle - radius) * self.unit + self.size / 2), 0)
            end = min(math.ceil((middle + radius) * self.unit + self.size / 2), self.size)
            spans.append(slice(first, end))
            offsets.append((np.arange(first, end) + 0.5 - self.size / 2) / self.unit - middle)
        return (spans[0], spans[1]), offsets[0][:, None] * 1j + offsets[1]


class Lane(NamedTuple):
    """The cells round the neck between two zones. Lengths are in the plan's units."""

    window: Window
    #: How far each cell is past the neck, and how far it is outside the lane: negative within.
    along: NDArray[np.float32]
    aside: NDArray[np.float32]
    #: How far the lane runs each way from the neck.
    reach: float


def lay_lane(canvas: Canvas, one: Zone, other: Zone, width: float, players: int) -> Lane:
    """Return a lane that runs along the grid or at 45° to it, as the ramps of games do.

    Its sides run through two corners of cells, and every cell that reaches between them is in it.
    So the gap between the walls is exactly that between the corners, wherever the lane falls.
    """
    way, cells = other.centre - one.centre, width * canvas.unit
    if one.number < FRONT and players not in (2, 4):
        # Homes meet the grid at different angles, and three cells are nearly two diagonals.
        cells = 3 * round(cells / 3)
    step = max(COMPASS, key=lambda step: dot(heading(step), way))
    ahead, across = heading(step), heading(1j * step)
    span = 1j * step * round(cells / length(step))
    corner = canvas.to_cells(neck(one, other)) - span / 2
    middle = complex(round(corner.real), round(corner.imag)) + span / 2
    reach = (float(length(way)) - one.radius - other.radius) / 2 + 6
    centre = (middle - canvas.to_cells(0j)) / canvas.unit
    window, offsets = canvas.around(centre, float(length(complex(reach, width / 2 + 3))))
    side = (length(span) + length(step)) / 2 / canvas.unit
    # A cell that only touches a side is outside, and one on the neck is past it.
    along, aside = dot(offsets, ahead) + 1e-6, abs(dot(offsets, across)) - side + 1e-6
    return Lane(window, along.astype(np.float32), aside.astype(np.float32), reach)
