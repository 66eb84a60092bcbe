"""Points of a plan, and how one player's are turned or mirrored into another's.

A point is a complex number, from the middle of the map. numpy's complex product and modulus differ
in the last bit between processors, and a seed must give one map, so `turned` and `length` use real
arithmetic, which is the same everywhere.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Points = NDArray[np.complex128]


def length(points: Any) -> Any:
    return np.sqrt(points.real * points.real + points.imag * points.imag)


def dot(points: Any, other: Any) -> Any:
    return points.real * other.real + points.imag * other.imag


def turned(points: Any, turn: complex) -> Any:
    return dot(points, turn.conjugate()) + 1j * dot(points, 1j * turn.conjugate())


def heading(way: complex) -> complex:
    """Return a direction as a number of length 1."""
    return way / float(length(way))


class Seat(NamedTuple):
    """How the drawn share is moved to one player: flipped about the x axis or not, then turned."""

    turn: complex
    flipped: bool

    def place(self, points: Any) -> Any:
        return turned(points.conjugate() if self.flipped else points, self.turn)

    def undo(self, points: Any) -> Any:
        back = turned(points, self.turn.conjugate())
        return back.conjugate() if self.flipped else back


def seat_players(players: int, mirror: bool) -> list[Seat]:
    """Return the seats. Mirrored ones pair up about lines, of which one is the y axis."""
    seats = []
    for player in range(players):
        flipped = mirror and player % 2 == 1
        angle = math.tau * (player + flipped) / players
        # Rounded, a quarter turn is exact.
        turn = complex(round(-math.sin(angle), 12), round(math.cos(angle), 12))
        seats.append(Seat(turn, flipped))
    return seats


def shores(seats: list[Seat]) -> list[complex]:
    """Return the outward direction of each side of the map, as any player's share meets it."""
    return list(dict.fromkeys(seat.undo(side) for seat in seats for side in (1, 1j, -1, -1j)))
