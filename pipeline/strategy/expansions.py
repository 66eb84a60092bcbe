"""The order in which a player takes the bases."""

import numpy as np

from pipeline.arguments import typed
from pipeline.bases.roles import NO_GAS
from pipeline.map.map import Map
from pipeline.model.features import Base
from pipeline.model.frame import PointLike
from pipeline.strategy.yard import base_at

#: A step farther from the enemy is worth this much of a step nearer to home.
CAUTION = 0.5


@typed
def expansions(
    m: Map, start: Base | int | PointLike, enemy: Base | int | PointLike | None = None
) -> list[Base]:
    """Return every other base that has resources, in the order in which to take them.

    The naturals come first. Then come the bases near `start` and far from `enemy`, for whom the
    other starts stand in, and last those that cannot be walked to. Buildings change nothing.
    """
    bare = m.without_buildings(list(m.state.buildings)) if m.state.buildings else m
    home, left = base_at(bare, start), {o.id for o in m.objects}
    rivals = [b for b in bare.bases if b.is_start and b.resources and b.id != home.id]
    rivals = rivals if enemy is None else [base_at(bare, enemy)]
    ground, air = bare.base_distances, bare.base_air_distances
    lengths = np.where(np.isfinite(ground), ground, air)
    theirs = lengths[[b.id - 1 for b in rivals]].sum(axis=0) / max(len(rivals), 1)
    roles = [role for role in bare.roles if role.start == home.id] if m.has_regions else []
    # A third is chosen with no thought of where the enemy is.
    first = [r.base for r in roles if r.role != "third" or enemy is None]

    def rank(base: Base) -> tuple[int, bool, float]:
        way = home.id - 1, base.id - 1
        cost = lengths[way] * (NO_GAS if base.is_mineral_only else 1) - CAUTION * theirs[way[1]]
        return first.index(base.id) if base.id in first else len(first), ground[way] == np.inf, cost

    taken = {home.id, rivals[0].id} if len(rivals) == 1 else {home.id}
    free = [b for b in bare.bases if b.id not in taken and left.intersection(b.resources)]
    return [m.base(base) for base in sorted(free, key=rank)]
