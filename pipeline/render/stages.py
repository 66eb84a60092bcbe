"""Which layers make up each picture."""

from collections.abc import Callable
from functools import partial

from pipeline.errors import TerrainError
from pipeline.render import colours, features, grids, skeleton
from pipeline.render.picture import Shape
from pipeline.render.subject import Subject

type Layer = Callable[[Subject], list[Shape]]

_OUTLINES = (partial(grids.walls, colour=colours.OBSTACLE), features.obstacles)
FAINT_WALLS = partial(grids.walls, colour=colours.WALL + "a0")
_OBJECTS = (features.objects, features.blockers)
_CHOKEPOINTS = (features.chokepoints, features.ramps)
_REGIONS = (features.regions, grids.relief, grids.walls)

OVERVIEW: tuple[Layer, ...] = (
    *_REGIONS,
    *_OBJECTS,
    *_CHOKEPOINTS,
    features.bases,
    features.roles,
    features.region_ids,
)
#: What lies under a heat grid: no colours but its own.
PLAIN: tuple[Layer, ...] = (grids.walls, features.objects, features.chokepoints, features.bases)
#: The paper's figures in order, then the rest.
STAGES: dict[str, tuple[Layer, ...]] = {
    "map": (grids.unbuildable, grids.relief, grids.walls, features.objects),
    "obstacles": _OUTLINES,
    "voronoi": (*_OUTLINES, skeleton.voronoi),
    "medial-axis": (*_OUTLINES, skeleton.medial_axis),
    "nodes": (*_OUTLINES, skeleton.medial_axis, features.nodes),
    "regions": (features.regions, grids.walls, features.chokepoints, features.region_ids),
    "closest-base": (grids.closest_base, FAINT_WALLS, features.objects, features.bases),
    "chokepoints": (grids.relief, *_OUTLINES, features.blockers, *_CHOKEPOINTS),
    "closest-chokepoint": (grids.closest_chokepoint, FAINT_WALLS, features.chokepoints),
    "bases": (grids.unbuildable, grids.walls, *_OBJECTS, features.bases, features.roles),
    "height": (grids.height, FAINT_WALLS, *_CHOKEPOINTS),
    "clearance": (grids.clearance, grids.walls, features.objects),
    "islands": (grids.islands, grids.walls, *_OBJECTS),
}


def layers_of(stage: str) -> tuple[Layer, ...]:
    if stage not in STAGES:
        raise TerrainError(f"unknown stage {stage!r:.60}; the stages are {', '.join(STAGES)}")
    return STAGES[stage]
