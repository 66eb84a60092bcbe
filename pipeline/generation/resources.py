"""A base's hall, mineral line and geysers, laid out by a profile's building rules."""

import cmath
import math
from functools import cache
from itertools import product
from statistics import fmean

import numpy as np

from pipeline.bases.halls import Rules
from pipeline.generation.plan import Blueprint
from pipeline.generation.seats import dot, heading
from pipeline.model.objects import MapObject
from pipeline.model.profiles import Profile

#: The number of mineral patches at each kind of base.
PATCHES = {"main": 8, "natural": 7, "expansion": 6}
MINERALS, GAS = 1500, 2500
#: By profile, the size in tiles of each of a base's geysers. Any other has one of 3 x 3.
GEYSERS = {"broodwar": ((4, 2),), "sc2": ((3, 3), (3, 3))}

type Sizes = tuple[tuple[int, int], ...]


def facing(plan: Blueprint, index: int) -> complex:
    """Return the direction, as a unit number, that is farthest from a zone's entrances."""
    zone = plan.zones[index]
    others = [one + other - index for one, other, *_ in plan.links if index in (one, other)]
    ways = [plan.zones[other].centre - zone.centre for other in others]
    outermost = min(product(map(heading, ways), repeat=2), key=lambda pair: dot(*pair), default=())
    return heading(-sum(outermost) or zone.centre)


def lay_base(
    role: str, centre: complex, direction: complex, handed: int, profile: Profile
) -> list[MapObject]:
    """Return the objects of a base whose hall is near `centre`, in cells.

    The minerals lie in an arc in `direction`, with a geyser at the end that `handed` (1 or -1)
    picks, and any second at the other. A main has a start.
    """
    rules, tile = Rules.of(profile, True), profile.tile
    hall = _snapped("start", centre / tile, rules.width, rules.height)
    eighth = round(cmath.phase(direction) / (math.pi / 4)) % 8
    geysers = GEYSERS.get(profile.name, ((3, 3),))
    line = _fair_line(PATCHES[role], geysers, eighth, handed, rules)
    objects = [hall, *(o._replace(x=o.x + hall.x, y=o.y + hall.y) for o in line)]
    return [
        o._replace(x=o.x * tile, y=o.y * tile, width=o.width * tile, height=o.height * tile)
        for o in objects[role != "main" :]
    ]


@cache
def _fair_line(
    patches: int, geysers: Sizes, eighth: int, handed: int, rules: Rules
) -> list[MapObject]:
    """Return a line that is about as far from its hall as those that face other ways.

    Patches and halls are not round, so lines differ in how many patches stand a tile back.
    """
    usual = max(_mining_distance(_line(patches, 0, geysers, n, 1, rules)) for n in range(4))
    lines = (_line(patches, back, geysers, eighth, handed, rules) for back in range(patches + 1))
    return min(lines, key=lambda line: abs(_mining_distance(line) - usual))


@cache
def _line(
    patches: int, back: int, geysers: Sizes, eighth: int, handed: int, rules: Rules
) -> list[MapObject]:
    """Return geysers and patches, in tiles from the centre of their hall."""
    hall = _snapped("start", 0j, rules.width, rules.height)
    objects, stand_back = [hall], [*range(1, patches, 2), *range(0, patches, 2)][:back]
    spread = (np.linspace(-0.09, 0.09, patches) * patches).tolist()
    wanted = [
        ("geyser", size, turn, False) for size, turn in zip(geysers, (1.2, -1.2), strict=False)
    ]
    wanted += [("mineral", (2, 1), turn, n in stand_back) for n, turn in enumerate(spread)]
    for kind, (width, height), turn, is_back in wanted:
        ray, distance = cmath.exp(1j * (eighth * math.pi / 4 + handed * turn)), rules.gap
        while True:
            new = _snapped(kind, complex(hall.x, hall.y) + ray * distance, width, height)
            if _gap(new, hall) >= rules.gap + is_back and all(_gap(new, o) >= 0 for o in objects):
                break
            distance += 0.25
        objects.append(new._replace(amount=GAS if kind == "geyser" else MINERALS))
    return [o._replace(x=o.x - hall.x, y=o.y - hall.y) for o in objects[1:]]


def _mining_distance(line: list[MapObject]) -> float:
    return fmean(math.hypot(o.x, o.y) for o in line)


def _snapped(kind: str, centre: complex, width: int, height: int) -> MapObject:
    """Return an object on the whole tiles nearest to a centre."""
    x, y = round(centre.real - width / 2), round(centre.imag - height / 2)
    return MapObject(kind, x + width / 2, y + height / 2, width, height)


def _gap(one: MapObject, other: MapObject) -> float:
    across = abs(one.x - other.x) - (one.width + other.width) / 2
    return max(across, abs(one.y - other.y) - (one.height + other.height) / 2)
