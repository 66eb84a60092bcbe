"""The layers that show regions, chokepoints, bases and objects."""

import math
from collections.abc import Container, Iterator, Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from pipeline.model.frame import as_points
from pipeline.model.objects import MapObject
from pipeline.render import colours
from pipeline.render.picture import (
    INK,
    Cells,
    Filled,
    Labels,
    Lines,
    Marks,
    Shape,
    indexed,
    joined,
    star,
)
from pipeline.render.subject import Subject


def places(m: Subject, points: Any) -> NDArray[np.float64]:
    """Turn points in map units into places in a picture."""
    return m.frame.to_grid(as_points(points))


def regions(m: Subject) -> list[Shape]:
    palette = [colours.CLEAR, *colours.AREAS]
    colour = colours.tell_apart([region.neighbors for region in m.regions])

    def areas() -> Iterator[Filled]:
        polygons = shapely.transform([region.polygon for region in m.regions], m.frame.to_grid)
        for number, polygon in enumerate(polygons, 1):
            yield Filled(polygon, palette[colour[number]], f"region {number}")

    return [Cells(indexed(colour[m.labels], palette), areas)]


def region_ids(m: Subject) -> list[Shape]:
    room = np.array([region.openness for region in m.regions]) / m.frame.cell_size
    centres = places(m, [region.center for region in m.regions])
    rise = np.zeros(len(room))
    for base in m.bases:  # A number that a hall's mark would cover goes under the mark.
        hall = places(m, [base.position])[0]
        if base.region and math.dist(hall, centres[base.region - 1]) < max(m.labels.shape) / 40:
            centres[base.region - 1], rise[base.region - 1] = hall, -20
    return [Labels(centres, [str(region.id) for region in m.regions], room, rise)]


def obstacles(m: Subject) -> list[Shape]:
    rings = shapely.get_rings(np.array([obstacle.polygon for obstacle in m.obstacles], object))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    return [Lines(joined(places(m, points))[ring[1:] == ring[:-1]], INK, 1)]


def chokepoints(m: Subject) -> list[Shape]:
    return [Lines(chokepoint_lines(m), colours.CHOKEPOINT, 3.5, typical_room(m) / 2)]


def chokepoint_lines(m: Subject) -> NDArray[np.float64]:
    return places(m, shapely.get_coordinates([c.line for c in m.chokepoints])).reshape(-1, 2, 2)


def ramps(m: Subject) -> list[Shape]:
    """A chevron on the high side of each ramp, pointing up it."""
    found = [c for c in m.chokepoints if c.is_ramp]
    centre = as_points([c.center for c in found])
    sign = np.array([1 if c.high_side == c.regions[1] else -1 for c in found])
    size = np.array([c.width for c in found]).clip(0, m.frame.cell_size * max(m.labels.shape) / 50)
    up = as_points([c.direction for c in found]) * (sign * size / 3)[:, None]
    aside = up[:, ::-1] * (1, -1)
    arms = [np.stack([centre + up + side, centre + 2 * up], 1) for side in (aside, -aside)]
    return [Lines(m.frame.to_grid(np.concatenate(arms)), INK, 1.5, typical_room(m) / 2)]


def nodes(m: Subject) -> list[Shape]:
    return [
        Marks(places(m, [feature.center for feature in found]), star(5), colour, typical_room(m))
        for found, colour in ((m.regions, colours.CENTRE), (m.chokepoints, colours.CHOKEPOINT))
    ]


def bases(m: Subject) -> list[Shape]:
    """Each hall, with a line to each of its resources. A start has a star."""
    things, profile = m.terrain.objects, m.terrain.profile
    ties = [p for b in m.bases for r in b.resources for p in (b.position, things[r - 1].position)]
    shapes: list[Shape] = [Lines(places(m, ties).reshape(-1, 2, 2), "#7d8696", 0.6)]
    for is_start, outline, colour in (
        (False, star(8), colours.BASE),
        (True, star(14, 6.5, corners=10), colours.START),
    ):
        found = [base for base in m.bases if base.is_start == is_start]
        halls = places(m, [base.position for base in found])
        titles = [f"base {base.id}" for base in found]
        shapes.append(Marks(halls, outline, colour, max(profile.hall_width, 16), titles))
    return shapes


def roles(m: Subject) -> list[Shape]:
    """Over each base: its id, and the first in rank of what it is to the starts."""
    by_rank = sorted(m.roles, key=lambda role: role.NAMES.index(role.role), reverse=True)
    names = {role.base: " " + role.role.replace("_", " ") for role in by_rank}
    texts = [f"B{base.id}{names.get(base.id, '')}" for base in m.bases]
    room = np.full(len(texts), max(m.terrain.profile.hall_width * 4.0, 20))
    halls = places(m, [base.position for base in m.bases])
    return [Labels(halls, texts, room, np.full(len(texts), 20.0))]


def objects(m: Subject, left_out: Container[int] = ()) -> list[Shape]:
    solid = [o for o in m.objects if o.kind in colours.OBJECTS and o.id not in left_out]
    # A marker as large as this is an extent, such as the playable area, and no place.
    large = m.labels.size * m.frame.cell_size**2 / 4
    markers = [o for o in m.objects if o.kind == "marker" and o.width * o.height < large]
    points, titles = places(m, [o.position for o in markers]), [title(o) for o in markers]
    return [
        *_built(m),
        *_footprints(m, solid, [colours.OBJECTS[o.kind] for o in solid]),
        Marks(points, star(4, corners=4), colours.MARKER, titles=titles),
    ]


def blockers(m: Subject) -> list[Shape]:
    found = [m.terrain.objects[number - 1] for number in sorted(blocker_ids(m))]
    return _footprints(m, found, [colours.BLOCKER] * len(found))


def blocker_ids(m: Subject) -> set[int]:
    return {number for chokepoint in m.chokepoints for number in chokepoint.blockers}


def title(thing: MapObject) -> str:
    return f"{thing.kind} {thing.id}" + (f": {thing.name}" if thing.name else "")


def _built(m: Subject) -> list[Shape]:
    """The ground that `Map.with_buildings` has taken."""
    if not m.state.buildings:
        return []
    taken = np.zeros(m.labels.shape, np.bool_)
    taken.ravel()[m.state.building_cells] = True
    return [Cells(indexed(taken, [colours.CLEAR, colours.OBJECTS["building"]]))]


def _footprints(m: Subject, things: Sequence[MapObject], fills: Sequence[str]) -> list[Shape]:
    if not things:
        return []
    footprints, palette = m.terrain.footprints, [colours.CLEAR, *sorted(set(fills))]
    colour = np.zeros(len(m.terrain.objects) + 1, np.uint8)
    colour[[o.id for o in things]] = [palette.index(fill) for fill in fills]
    grid, shown = np.zeros(m.labels.shape, np.uint8), colour[footprints.owners] > 0
    grid.ravel()[footprints.cells[shown]] = colour[footprints.owners[shown]]

    def areas() -> Iterator[Filled]:
        for thing, fill in zip(things, fills, strict=True):
            y, x = np.divmod(footprints.of(thing.id), m.frame.columns)
            if thing.cells:
                polygon = shapely.union_all(shapely.box(x, y, x + 1, y + 1)).simplify(0)
            else:
                polygon = shapely.box(x[0], y[0], x[-1] + 1, y[-1] + 1)
            yield Filled(polygon, fill, title(thing))

    return [Cells(indexed(grid, palette), areas)]


def typical_room(m: Subject) -> float:
    """Return the median radius of the regions, in cells."""
    return float(np.median([region.openness for region in m.regions] or 0)) / m.frame.cell_size
