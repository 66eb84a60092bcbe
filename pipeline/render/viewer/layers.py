"""The page's layers, each with its part of the legend."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pipeline.render import colours, features, grids, skeleton
from pipeline.render.picture import INK, Cells, Lines, Shape
from pipeline.render.stages import Layer
from pipeline.render.subject import Subject
from pipeline.render.viewer.packing import packed_shape

TIE = "#a86a00"


class Key(NamedTuple):
    """A line of the legend."""

    #: A class of `.symbol` in `page.css`.
    symbol: str
    #: A CSS background.
    colour: str
    meaning: str


WALL = Key("block", colours.WALL, "blocked")


def backgrounds(m: Subject) -> list[dict[str, Any]]:
    """The layers that cover the map, of which one is shown at a time."""
    patches = "conic-gradient({} 25%, {} 0 50%, {} 0 75%, {} 0)".format(*colours.AREAS)
    heights = m.terrain.height[m.terrain.walkable]
    low, high = (heights.min(), heights.max()) if heights.size else (0, 0)
    tint = _palette(grids.unbuildable(m))[0]
    return [
        _layer(
            m,
            "Regions",
            (grids.paper, features.regions, grids.relief, grids.walls),
            Key("block", patches, "region (R)" + ("; darker is lower" if high > low else "")),
            Key("block", colours.GROUND, "in no region"),
            WALL,
        ),
        _layer(
            m,
            "Buildable",
            (grids.paper, grids.unbuildable, grids.walls),
            Key("block", colours.GROUND, "to build on"),
            Key("block", f"linear-gradient({tint}, {tint}) {colours.GROUND}", "to walk on only"),
            WALL,
        ),
        _scale(m, "Height", grids.height, low, high),
        _scale(m, "Clearance", grids.clearance, 0, m.clearance.max()),
        *(
            _layer(
                m,
                f"Closest {kind}",
                (grids.paper, part, grids.walls),
                Key("block", patches, f"closest to one {kind}"),
                WALL,
            )
            for kind, part, found in (
                ("base", grids.closest_base, m.bases),
                ("chokepoint", grids.closest_chokepoint, m.chokepoints),
            )
            if found
        ),
    ]


def overlays(m: Subject) -> list[dict[str, Any]]:
    """The layers over the background, from back to front, less those that the map lacks."""
    blockers = features.blocker_ids(m)
    kinds = {o.kind for o in m.objects if o.id not in blockers}
    kinds |= {"building"} if m.state.buildings else set()
    things = [Key("block", colour, kind) for kind, colour in colours.OBJECTS.items()]
    things.append(Key("diamond", colours.MARKER, "marker"))
    found = []
    if keys := [key for key in things if key.meaning in kinds]:
        found.append(_layer(m, "Objects", (partial(features.objects, left_out=blockers),), *keys))
    if blockers:  # The page draws these itself, since they come and go.
        keys = [Key("block", colours.BLOCKER, "closes a chokepoint")]
        keys.append(Key("outline", colours.BLOCKER, "destroyed"))
        found.append(_layer(m, "Blockers", (), *keys))
    axis = Key("line", colours.AXIS, "midway between walls")
    found.append(_layer(m, "Medial axis", (skeleton.medial_axis,), axis) | {"isOff": True})
    if m.chokepoints:
        keys = [Key("line", colours.CHOKEPOINT, "chokepoint (C)")]
        if any(chokepoint.is_ramp for chokepoint in m.chokepoints):
            keys.append(Key("chevron", INK, "ramp, pointing uphill"))
        found.append(_layer(m, "Chokepoints", (features.chokepoints, features.ramps), *keys))
    if m.bases:
        keys = [Key("disc", colours.BASE, "base (B), tied to its resources")]
        if m.roles:
            keys.append(Key("star", colours.START, "start"))
            keys.append(Key("tie", TIE, "from a start to its natural or third"))
        found.append(_layer(m, "Bases", (_ties, features.bases), *keys))
    return found


def _ties(m: Subject) -> list[Shape]:
    """A line from each start to its naturals and thirds."""
    ends = [m.bases[number - 1].position for role in m.roles for number in (role.start, role.base)]
    return [Lines(features.places(m, ends).reshape(-1, 2, 2), TIE, 1.2)]


def _layer(m: Subject, name: str, parts: tuple[Layer, ...], *keys: Key) -> dict[str, Any]:
    shapes = [packed_shape(shape) for part in parts for shape in part(m)]
    return {"name": name, "shapes": shapes, "keys": [key._asdict() for key in keys]}


def _scale(m: Subject, name: str, part: Layer, low: Any, high: Any) -> dict[str, Any]:
    shades = part(m)
    scale = {"colours": _palette(shades), "low": float(low), "high": float(high)}
    return _layer(m, name, (lambda _: shades, grids.walls), WALL) | {"scale": scale}


def _palette(shapes: list[Shape]) -> list[str]:
    [cells] = (shape for shape in shapes if isinstance(shape, Cells))
    channels = np.array(cells.image.getpalette("RGBA"), np.uint8).reshape(-1, 4)
    return ["#" + colour.tobytes().hex() for colour in channels]
