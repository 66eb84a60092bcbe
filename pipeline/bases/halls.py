"""Where a hall may stand, and how well it serves the resources there. Lengths are in tiles."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.jit import inline, kernel
from pipeline.model.profiles import Profile


class Rules(NamedTuple):
    """A profile's building rules, in tiles."""

    width: int
    height: int
    gap: float
    corner: float
    reach: float
    level_step: float
    fewest: int
    first_of_equals: bool

    @classmethod
    def of(cls, profile: Profile, is_symmetric: bool) -> Rules:
        sizes = (profile.hall_width, profile.hall_height)
        lengths = (profile.resource_gap, profile.gap_corner, profile.mining_distance)
        width, height = (math.ceil(size / profile.tile) for size in sizes)
        gap, corner, reach = (length / profile.tile for length in lengths)
        first = bool(profile.first_of_equal_sites) and not is_symmetric
        fewest = profile.cluster_size
        return cls(width, height, gap, corner, reach, profile.level_step, fewest, first)


class Hall(NamedTuple):
    """A hall's centre, and the side of the yard that it stands on."""

    x: float
    y: float
    side: int


#: A resource as it is mined from one side. A patch in a line that closes a passage has two faces.
FACE = np.dtype(
    [(name, np.float64) for name in ("left", "top", "right", "bottom", "low", "high", "weight")]
    + [(name, np.int64) for name in ("side", "run", "resource", "is_open")]
)


@kernel
def legal_sites(
    buildable: NDArray[np.bool_], yard: NDArray[np.int32], boxes: NDArray[np.float64], rules: Rules
) -> NDArray[np.int32]:
    """Return, at the first tile of each legal site that reaches into the yard, its side.

    Every other tile is 0, or -1 where it was looked at and refused.
    """
    rows, columns = buildable.shape
    sites = np.zeros((rows, columns), np.int32)
    for margin, keeping_clear in ((rules.gap, True), (rules.reach, False)):
        for box in range(len(boxes)):
            left, top, right, bottom = boxes[box, 0], boxes[box, 1], boxes[box, 2], boxes[box, 3]
            for row in _near(top, bottom, margin, rules.height, rows):
                for column in _near(left, right, margin, rules.width, columns):
                    if sites[row, column]:
                        continue
                    if not keeping_clear:
                        sites[row, column] = _side(buildable, yard, row, column, rules)
                        continue
                    across = rules.gap - max(left - column - rules.width, column - right)
                    down = rules.gap - max(top - row - rules.height, row - bottom)
                    if min(across, down) > 0 and max(across, down) > rules.corner:
                        sites[row, column] = -1
    return sites


@inline
def _near(first: float, end: float, margin: float, size: int, limit: int) -> range:
    """Return the places on one axis at which a hall is on the map and near a span."""
    return range(max(int(first - margin) - size, 0), min(int(end + margin), limit - size) + 1)


@inline
def _side(
    buildable: NDArray[np.bool_], yard: NDArray[np.int32], row: int, column: int, rules: Rules
) -> int:
    side = -1
    for y in range(row, row + rules.height):
        for x in range(column, column + rules.width):
            if not buildable[y, x]:
                return -1
            if yard[y, x]:
                side = yard[y, x]
    return side


@kernel
def _space(face: np.void, hall: Hall, height: NDArray[np.float32], rules: Rules) -> float:
    """Return the space between a face and a hall; inf if they differ in side or in level."""
    x, y, side = hall
    level = height[min(int(y), height.shape[0] - 1), min(int(x), height.shape[1] - 1)]
    if face["side"] != side or max(face["low"] - level, level - face["high"]) >= rules.level_step:
        return math.inf
    across = max(face["left"] - x, x - face["right"]) - rules.width / 2
    return _length(across, max(face["top"] - y, y - face["bottom"]) - rules.height / 2)


@kernel
def _length(across: float, down: float) -> float:
    """Return the distance between two boxes from their gaps on each axis, negative if none."""
    return math.sqrt(max(across, 0.0) ** 2 + max(down, 0.0) ** 2)


@kernel
def _open_near(faces: NDArray[np.void], y: float, margin: float) -> list[int]:
    return [
        index
        for index in range(len(faces))
        if faces[index]["is_open"]
        and faces[index]["top"] - margin <= y <= faces[index]["bottom"] + margin
    ]


@kernel
def best_site(
    sites: NDArray[np.int32],
    height: NDArray[np.float32],
    faces: NDArray[np.void],
    place: Hall,
    middle: tuple[float, float],
    rules: Rules,
) -> tuple[float, float, int]:
    """Return the centre and side of the best site within reach of `place`, on its side.

    The side is 0 if no site there serves enough open faces. A face is worth more the shorter the
    trip from its centre to the hall's wall. Sums are exact, so twin places tie exactly; the tie
    goes to the site that is more central to its resources, then to the one nearer `middle`.
    """
    (x, y, side), (middle_x, middle_y) = place, middle
    near = _open_near(faces, y, 2 * (rules.reach + rules.height))
    best, found = (0.0, 0.0, 0.0), Hall(x, y, 0)
    for row in _near(y, y, rules.reach, rules.height, sites.shape[0]):
        for column in _near(x, x, rules.reach, rules.width, sites.shape[1]):
            if sites[row, column] != side:
                continue
            hall = Hall(column + rules.width / 2, row + rules.height / 2, side)
            count, worth, spread = 0, 0.0, 0.0
            for index in near:
                face = faces[index]
                if _space(face, hall, height, rules) <= rules.reach:
                    across = abs((face["left"] + face["right"]) / 2 - hall.x)
                    down = abs((face["top"] + face["bottom"]) / 2 - hall.y)
                    trip = _length(across - rules.width / 2, down - rules.height / 2)
                    size = face["right"] - face["left"] + face["bottom"] - face["top"]
                    count += 1
                    worth += np.rint(face["weight"] * (rules.reach + size / 2 - trip) * 2**20)
                    spread += across * across + down * down
            outward = _length(abs(hall.x - middle_x), abs(hall.y - middle_y))
            score = (worth, 0.0, 0.0) if rules.first_of_equals else (worth, -spread, -outward)
            if count >= rules.fewest and score > best:
                best, found = score, hall
    return found.x, found.y, found.side  # a `Hall` is slow to hand to Python


@kernel
def claim(
    height: NDArray[np.float32],
    faces: NDArray[np.void],
    hall: Hall,
    rules: Rules,
) -> list[int]:
    """Close the open faces that a hall serves, and return their resources.

    It serves those in reach, and the rest of their runs up to twice as far: the back of a pile
    of minerals is no reason for a second hall. Clutter, which has no weight, is left out where it
    must go before the hall can be built.
    """
    near = _open_near(faces, hall.y, 2 * (rules.reach + rules.height))
    reached = [i for i in near if _space(faces[i], hall, height, rules) <= rules.reach]
    served = []
    for index in near:
        face = faces[index]
        space = _space(face, hall, height, rules)
        if space <= 2 * rules.reach:
            for other in reached:
                if face["is_open"] and faces[other]["run"] == face["run"]:
                    face["is_open"] = 0
                    if face["weight"] or space >= rules.gap:
                        served.append(face["resource"])
    return served
