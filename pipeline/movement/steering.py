"""One step of every unit: flocking, giving way, and a move that overlaps nothing.

Units move one at a time, by rank. Each move is cut to what the others and the walls leave free
at that moment, so units that are apart stay apart, whatever the flocking asks for.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import kernel
from pipeline.movement.contacts import (
    HAIR,
    Contacts,
    bin_of,
    cut,
    find_units,
    find_walls,
    slide,
    squeeze_past,
)
from pipeline.movement.plane import capped, dot, norm

UNIT = np.dtype(
    [
        ("position", np.complex128),
        ("velocity", np.complex128),
        # The velocity that its group or its owner asks for.
        ("wish", np.complex128),
        # The least velocity that clears a path reserved over it, and the rank that reserved it.
        ("shove", np.complex128),
        ("claim", np.float64),
        # Its own rank, or the better one that it borrows while it gives way. Lower goes first.
        ("rank", np.float64),
        # Whether its last move came to next to nothing, and the phase of its tries to get free.
        ("is_blocked", np.bool_),
        ("fidget", np.float64),
        ("radius", np.float64),
        # How much its rim gives between walls.
        ("squeeze", np.float64),
        ("speed", np.float64),
        ("group", np.int64),
    ],
    align=True,
)
#: A unit notices those within this many of the widest radius.
SIGHT = 4.0
#: The longest move in one step, in the same measure. Any unit that a move could touch is in sight.
STRIDE = 1.0
#: Units push apart when they are nearer than this many times the sum of their radii.
ELBOW_ROOM = 1.25


class Flocking(NamedTuple):
    """The weight of each rule, beside 1 for where the unit wants to go."""

    separation: float = 0.5
    cohesion: float = 0.05
    alignment: float = 0.15
    avoidance: float = 0.6


@kernel
def step(
    units: NDArray[Any],
    order: NDArray[np.intp],
    clearance: NDArray[np.float32],
    flocking: Flocking,
    widest: float,
    seconds: float,
) -> None:
    """Move the units listed in `order`, which is by rank. None wider than `widest` can move."""
    # The bins hold the positions from before the step, which SIGHT allows for.
    side, size = SIGHT * widest, 4 * order.size + 16
    first, following = np.empty(size + 1, np.intp), np.empty(units.size, np.intp)
    for index in range(size + 1):
        first[index] = -1
    for rank in range(order.size):
        unit = units[order[rank]]
        unit["rank"] = rank
        home = bin_of(unit["position"], side, size) if unit["radius"] <= widest else size
        following[order[rank]], first[home] = first[home], order[rank]
    most = order.size + (2 * int((1 + STRIDE) * widest) + 4) ** 2
    near = Contacts(
        np.empty(most, np.complex128), np.empty(most), np.empty(most), np.empty(most, np.intp)
    )
    for index in order:
        unit = units[index]
        if unit["radius"] > widest:
            continue
        count = find_units(units, index, first, following, side, near)
        velocity = _give_way(unit, _flock(units, index, near, count, flocking))
        if unit["is_blocked"]:
            # It tries to one side, so that jams which balance exactly come loose.
            unit["fidget"] += 2.4
            turn = 2 * math.sin(unit["fidget"])
            velocity *= complex(math.cos(turn), math.sin(turn))
        _reserve(units, index, velocity, near, count, seconds)
        contacts = find_walls(clearance, unit, seconds, near, count)
        squeeze_past(near, count, contacts, unit["is_blocked"])
        move = capped(slide(velocity * seconds, near, count, contacts), unit["speed"] * seconds)
        move = cut(move, near, count, contacts)
        unit["position"] += move
        unit["velocity"] = move * (1 / seconds)
        unit["is_blocked"] = dot(unit["velocity"], velocity) < dot(velocity, velocity) / 10


@kernel
def _flock(
    units: NDArray[Any], index: int, near: Contacts, count: int, weights: Flocking
) -> complex:
    """Return the unit's wish, bent by the four rules. All but separation fade as it stops."""
    unit = units[index]
    wish, pace = unit["wish"], norm(unit["wish"])
    heading = wish * (1 / max(pace, 1e-12))
    apart = together = along = aside = 0j
    mates = 0
    for contact in range(count):
        other, normal, gap = units[near.units[contact]], near.normals[contact], near.gaps[contact]
        touching = unit["radius"] + other["radius"]
        apart -= normal * min(max(1 - gap / ((ELBOW_ROOM - 1) * touching), 0.0), 2.0)
        if other["group"] == unit["group"]:
            together, along, mates = together + normal, along + other["velocity"], mates + 1
        closing, miss = dot(wish - other["velocity"], normal), dot(normal, heading * 1j)
        is_in_the_way = dot(normal, heading) > 0 and abs(miss) * (gap + touching) < touching
        is_in_formation = other["group"] == unit["group"] >= 0
        if is_in_the_way and closing > pace / 2 and not is_in_formation:
            aside += heading * (-1j if miss > 0 else 1j)
    velocity = wish + capped(apart, 2.0) * (weights.separation * unit["speed"])
    velocity += capped(aside, 1.0) * (weights.avoidance * pace)
    if mates:
        velocity += together * (weights.cohesion * pace / mates)
        velocity += capped(along * (1 / mates) - wish, pace) * weights.alignment
    return velocity


@kernel
def _give_way(unit: Any, velocity: complex) -> complex:
    """Return the velocity that also clears a reserved path, whose rank the unit then borrows."""
    shove = unit["shove"]
    lacking = dot(shove - velocity, shove)
    if unit["claim"] < unit["rank"] and lacking > 0:
        unit["rank"] = unit["claim"]
        away = shove * (1 / max(norm(shove), 1e-150))  # a tinier one's square is 0
        velocity += away * (unit["speed"] - dot(velocity, away))
    unit["claim"] = np.inf
    return capped(velocity, unit["speed"])


@kernel
def _reserve(
    units: NDArray[Any], index: int, velocity: complex, near: Contacts, count: int, seconds: float
) -> None:
    """Reserve the ground of the unit's next two moves: lower ranks on it must step off.

    It keeps out of the elbow room of higher ranks. So a queue never packs into an arch, and there
    is always room to give way.
    """
    # A borrowed rank is a little worse at each hand, so a shove never comes back to its giver.
    rank = units[index]["rank"] + 1e-3
    for contact in range(count):
        other, normal = units[near.units[contact]], near.normals[contact]
        elbow = (ELBOW_ROOM - 1) * (units[index]["radius"] + other["radius"])
        near.margins[contact] = elbow if other["rank"] < rank else HAIR
        closing = dot(velocity, normal) - max(near.gaps[contact], 0.0) / (2 * seconds)
        if closing > 0 and rank < min(other["rank"], other["claim"]):
            other["shove"], other["claim"] = normal * closing, rank
            if other["group"] != units[index]["group"]:  # aside, or it would be swept along
                other["shove"] += velocity * (1.5j if dot(normal, velocity * 1j) > 0 else -1.5j)
