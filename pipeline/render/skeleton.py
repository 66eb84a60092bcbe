"""The layers of steps 2 and 3. Their results are not stored, so they are worked out again."""

from pipeline.render import colours
from pipeline.render.picture import Lines, Shape
from pipeline.render.subject import Subject


def voronoi(m: Subject, pruned: bool = False) -> list[Shape]:
    # Imported here, since no other picture needs numba.
    from pipeline.geometry import contours, prune
    from pipeline.geometry.voronoi import voronoi as find_diagram

    diagram = find_diagram(contours.trace_obstacles(m.terrain))
    ends = diagram.ends
    if pruned:
        ends = ends[prune.medial_axis(diagram, m.terrain.profile.min_radius)]
    return [Lines(diagram.position.take(ends, axis=0), colours.AXIS, 1.5 if pruned else 0.5, 0.5)]


def medial_axis(m: Subject) -> list[Shape]:
    return voronoi(m, pruned=True)
