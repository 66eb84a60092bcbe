"""The ground that the page's routes run on.

The page has no rule of its own for where a unit fits. It gets the navigator's grids for a few
radii, once as the map is and once with every blocker destroyed. The two differ only round the
blockers, in separate zones, so the page can take each zone from either.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.grid.units import DIAGONAL
from pipeline.model import checks
from pipeline.render import features
from pipeline.render.subject import Subject
from pipeline.render.viewer.packing import packed
from pipeline.state import State

#: The radii on offer, in cells; or in radii of the smallest unit, where that is more.
USUAL_RADII = (0, 1, 1.5, 2, 2.5, 3)
#: A grid has a bit for each radius.
MAX_RADII = 32


def rules(m: Subject, more_radii: Sequence[float]) -> dict[str, Any]:
    # Imported here, as in `_zones`, since pictures do not need numba.
    from pipeline.navigation.snap import snap_range

    profile, blockers = m.terrain.profile, sorted(features.blocker_ids(m))
    radii = _radii(m, more_radii)
    # A copy of the state, since its own navigator would drop the indices that it has for others.
    standing = _walkways(m.state.without([]), radii)
    found = {
        "radii": radii,
        "diagonal": DIAGONAL,
        "reach": snap_range(profile),
        "levelStep": profile.level_step,
        "bare": packed(m.terrain.walkable),
        "standing": packed(standing),
        "blockers": [],
    }
    if blockers:
        cleared = _walkways(m.state.without(blockers), radii)
        zones = _zones(m, blockers, standing != cleared)
        owned = [(number, zones.item(m.terrain.footprints.of(number)[0])) for number in blockers]
        found |= {"cleared": packed(cleared), "zones": packed(zones), "blockers": owned}
    return found


def _radii(m: Subject, more: Sequence[float]) -> list[float]:
    step = m.frame.cell_size * max(m.terrain.profile.min_gap / 2, 1)
    usual = {float(f"{radius * step:.3g}") for radius in USUAL_RADII}
    radii = usual | {checks.number("radius", radius, 0) for radius in more}
    if len(radii) > MAX_RADII:
        raise TerrainError(f"a page takes at most {MAX_RADII - len(usual)} more radii")
    return sorted(radii)


def _walkways(state: State, radii: Sequence[float]) -> NDArray[Any]:
    """Return a grid with bit `n` set where a unit of the `n`th radius may walk."""
    bits = np.zeros(state.passable.shape, np.min_scalar_type(2 ** len(radii) - 1))
    for bit, radius in enumerate(radii):
        bits |= state.navigator.walkway(radius) * bits.dtype.type(1 << bit)
    return bits


def _zones(m: Subject, blockers: Sequence[int], changed: NDArray[np.bool_]) -> NDArray[Any]:
    """Number the separate places that blockers change. Those of one zone go together."""
    from pipeline.grid.components import label_components
    from pipeline.grid.masks import grown

    for number in blockers:
        rows, columns = np.divmod(m.terrain.footprints.of(number), m.frame.columns)
        changed[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1] = True
    zones, count = label_components(grown(changed), diagonal=True)
    return zones.astype(np.min_scalar_type(count))
