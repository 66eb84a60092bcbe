"""What a unit could run into, and the part of a move that is left by it.

Discs and cells are convex, so a move that keeps to each one's tangent cannot enter it.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import kernel
from pipeline.movement.plane import dot, norm

#: So that a unit finds its way through a gap that it only just fits, its rim gives by this many
#: cells when it is pinched.
SQUEEZE = 0.02
#: A margin that keeps rounding from stopping a unit that slides along something.
HAIR = 1e-3


class Contacts(NamedTuple):
    """What is near one unit: the way to each thing, and the free gap before it."""

    normals: NDArray[np.complex128]
    gaps: NDArray[np.float64]
    #: How much of each gap the unit tries to leave.
    margins: NDArray[np.float64]
    #: The units come first; these are their ids.
    units: NDArray[np.intp]


@kernel
def bin_of(point: complex, side: float, size: int) -> int:
    """Bins wrap round a table as long as the crowd is large, so the map's size costs nothing."""
    return (int(point.imag / side) * int(math.sqrt(size)) + int(point.real / side)) % size


@kernel
def find_units(
    units: NDArray[Any],
    index: int,
    first: NDArray[np.intp],
    following: NDArray[np.intp],
    side: float,
    near: Contacts,
) -> int:
    """List the units in sight, and return their number.

    They are in the nine bins round this one, or in the last, which holds what is too wide for any.
    """
    unit, count, size = units[index], 0, first.size - 1
    home, across = bin_of(unit["position"], side, size), int(math.sqrt(size))
    for place in range(10):
        down, right = place // 3 - 1, place % 3 - 1
        other = first[(home + down * across + right) % size if place < 9 else size]
        while other >= 0:
            offset = units[other]["position"] - unit["position"]
            sight = side if place < 9 else side + units[other]["radius"]
            if other != index and dot(offset, offset) < sight * sight:
                distance = norm(offset)
                if distance == 0:  # any direction will do, if the two get opposite ones
                    turn = float(index + other)
                    offset = complex(math.cos(turn), math.sin(turn)) * (other - index)
                near.normals[count] = offset * (1 / norm(offset))
                near.gaps[count] = distance - unit["radius"] - units[other]["radius"]
                near.units[count] = other
                count += 1
            other = following[other]
    return count


@kernel
def find_walls(
    clearance: NDArray[np.float32], unit: Any, seconds: float, near: Contacts, count: int
) -> int:
    """Add the blocked cells that the unit could touch. Beyond the map all are blocked."""
    rows, columns = clearance.shape
    point, radius = unit["position"], unit["radius"]
    reach, squeeze = radius + unit["speed"] * seconds, unit["squeeze"]
    if clearance[int(point.imag), int(point.real)] > reach + 0.71:
        return count
    for row in range(math.floor(point.imag - reach), int(point.imag + reach) + 1):
        for column in range(math.floor(point.real - reach), int(point.real + reach) + 1):
            if not (0 <= row < rows and 0 <= column < columns and clearance[row, column] > 0):
                x = min(max(point.real, column), column + 1)
                offset = complex(x, min(max(point.imag, row), row + 1)) - point
                near.normals[count] = offset * (1 / max(norm(offset), 1e-12))
                near.gaps[count] = norm(offset) - radius + squeeze
                near.margins[count] = max(squeeze, HAIR)
                count += 1
    return count


@kernel
def squeeze_past(near: Contacts, units: int, count: int, is_blocked: bool) -> None:
    """Give up the margin of each wall that pinches the unit.

    Against another wall that is at once. Against a unit it must be blocked, and not just queueing.
    """
    for other in range(units):
        if near.margins[other] > HAIR and near.gaps[other] < 1.1 * near.margins[other]:
            is_blocked = False
    for wall in range(units, count):
        for other in range(0 if is_blocked else units, count):
            spare = near.gaps[wall] + near.gaps[other] - 2 * near.margins[wall]
            if spare < 0.02 and dot(near.normals[wall], near.normals[other]) < 0.3:
                near.margins[wall] = HAIR


@kernel
def slide(move: complex, near: Contacts, units: int, count: int) -> complex:
    """Return the move bent to keep its margins, as well as a few rounds can."""
    for sweep in range(5):
        for contact in range(count):
            # The margins may not all be possible, so the last rounds ask only that the move fits.
            room = near.gaps[contact] - near.margins[contact]
            if sweep >= 2:
                room = max(near.gaps[contact] - HAIR if contact < units else room, 0.0)
                room = min(room, near.gaps[contact] - HAIR / 1000)
            excess = dot(move, near.normals[contact]) - room
            if excess > 0:
                move -= near.normals[contact] * excess
    return move


@kernel
def cut(move: complex, near: Contacts, units: int, count: int) -> complex:
    """Return as much of the move as fits in every gap."""
    for contact in range(count):
        closing, gap = dot(move, near.normals[contact]), max(near.gaps[contact], 0.0)
        # Units that were put on top of each other must be free to move, or a pile would lock.
        was_stacked = contact < units and near.gaps[contact] < -1e-7
        if closing > gap + 1e-13 and not was_stacked:
            move *= gap / closing
    return move
