"""An independent check of Brood War's walls: a flood of the unit's box, pixel by pixel."""

import numpy as np
from scipy import ndimage

from pipeline.games import games

BROODWAR = games()["broodwar"]


def passes(m, named, unit, a, b, reach=10**4, diagonal=True):
    """Say whether a unit gets from a to b past `(name, building)`s, within `reach` of them."""
    x0, y0 = (int(max(min(ends) - reach, 0)) // 8 for ends in zip(a, b, strict=True))
    x1, y1 = (int(max(ends) + reach) // 8 for ends in zip(a, b, strict=True))
    free = m.terrain.walkable[y0:y1, x0:x1].repeat(8, axis=0).repeat(8, axis=1)
    standing = [(o.name, o[1:5]) for o in m.objects if o.kind not in ("start", "marker")]
    for name, (x, y, width, height) in [*standing, *named]:
        whole = (width // 2, height // 2) * 2
        left, up, right, down = BROODWAR.find(name).extents if name else whole
        x, y = x - 8 * x0, y - 8 * y0
        top, bottom, west, east = (int(max(v, 0)) for v in (y - up, y + down, x - left, x + right))
        free[top:bottom, west:east] = False
    room = ndimage.minimum_filter(free, BROODWAR.find(unit).box[::-1], mode="constant")
    labels, _ = ndimage.label(room, np.ones((3, 3)) if diagonal else None)
    here, there = (labels[int(y) - 8 * y0, int(x) - 8 * x0] for x, y in (a, b))
    assert here and there, "the unit does not fit at an end"
    return here == there
