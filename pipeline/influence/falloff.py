"""From distances to influence. Lengths are in tiles.

Units come as a single-precision table with a column for each unit, so that loops over units and
loops over nodes both become vector instructions.
"""

import math
from typing import Any

import numpy as np
from numpy import float32 as single
from numpy.typing import NDArray

from pipeline.grid.jit import inline, kernel, summing
from pipeline.influence.graph import TileNodes

#: A unit's influence ends after this many halvings, at a millionth of its strength.
HALVINGS = 20
#: The rows of the table of units. `DISC` is the squared radius inside which walls do not count.
#: `LOSS` is half of the share that a unit loses behind it, and the length of its heading `AHEAD`.
X, Y, STRENGTH, RANGE, DISC, LOSS, AHEAD_X, AHEAD_Y = range(8)


@summing
def add_walked(
    out: NDArray[single],
    table: NDArray[Any],
    fell: NDArray[np.uint32],
    nodes: TileNodes,
    units: NDArray[single],
    friends: int,
    half: float,
    limit: int,
) -> None:
    """Add a settled table's influence, outside its units' discs, and reset it and `fell`.

    The first `friends` lanes go to one side, and the rest to the other. Here `half` and the units'
    ranges are in the table's steps.
    """
    lanes = table.shape[1]
    terms = np.empty(lanes, single)
    per_step, far = single(1 / half), single(limit)
    has_disc = has_facing = False
    for lane in range(lanes):
        has_disc |= units[DISC, lane] > 0
        has_facing |= units[LOSS, lane] > 0
    for node in range(len(fell)):
        if not fell[node]:
            continue
        for lane in range(lanes):
            steps = single(table[node, lane])
            term = units[STRENGTH, lane] * _halved((steps - units[RANGE, lane]) * per_step)
            terms[lane] = term if steps < far else single(0)
        for lane in range(lanes):
            table[node, lane] = limit
        x, y = nodes.x[node], nodes.y[node]
        if has_disc:
            for lane in range(lanes):
                across, down = x - units[X, lane], y - units[Y, lane]
                terms[lane] *= single(across * across + down * down >= units[DISC, lane])
        if has_facing:
            for lane in range(lanes):
                across, down = x - units[X, lane], y - units[Y, lane]
                ahead = across * units[AHEAD_X, lane] + down * units[AHEAD_Y, lane]
                terms[lane] *= _faced(ahead, units[LOSS, lane], across * across + down * down)
        ours = theirs = single(0)
        for lane in range(lanes):
            ours += terms[lane] if lane < friends else single(0)
            theirs += single(0) if lane < friends else terms[lane]
        out[0, node] += ours
        out[1, node] += theirs
        fell[node] = 0


@kernel
def add_straight(
    out: NDArray[single], nodes: TileNodes, units: NDArray[single], half: float
) -> None:
    """Add each unit's influence inside its disc, along straight lines, on blocked nodes too."""
    _, rows, columns = nodes.first.shape
    per_tile = single(1 / half)
    for unit in range(units.shape[1]):
        x, y, disc, loss = units[X, unit], units[Y, unit], units[DISC, unit], units[LOSS, unit]
        strength, reach = units[STRENGTH, unit], units[RANGE, unit]
        ahead_x, ahead_y = units[AHEAD_X, unit], units[AHEAD_Y, unit]
        radius = int(min(math.sqrt(disc), rows + columns))
        left, right = max(int(x) - radius, 0), min(int(x) + radius + 1, columns - 1)
        for row in range(max(int(y) - radius, 0), min(int(y) + radius + 1, rows)):
            down = single(row) - y
            for kind in range(2):
                for node in range(nodes.first[kind, row, left], nodes.first[kind, row, right]):
                    across = nodes.x[node] - x
                    squared = across * across + down * down
                    term = strength * _halved((math.sqrt(squared) - reach) * per_tile)
                    if loss:
                        term *= _faced(across * ahead_x + down * ahead_y, loss, squared)
                    out[node] += term if squared < disc else single(0)


@inline
def _halved(times: Any) -> Any:
    """Return `0.5 ** times`, at most 1, to 2 parts in 10 million. `exp2` is not vectorized.

    Past 126 halvings the result is meaningless, and callers discard it.
    """
    times = times if times > single(0) else single(0)
    whole = np.int32(times)
    part = times - single(whole)
    curve = single(0.00922475) - single(0.000952586) * part
    curve = single(0.24018559) + part * (part * curve - single(0.05531352))
    curve = single(1) + part * (part * curve - single(0.69314429))
    return curve * np.int32(127 - whole << 23).view(single)


@inline
def _faced(ahead: Any, loss: Any, squared: Any) -> Any:
    """Return the share that a unit keeps at an offset: all ahead, falling as the cosine does."""
    share = single(1) - loss + ahead / math.sqrt(squared)
    return share if squared > 0 else single(1)
