"""Objects as upright sprites that face the viewer, each with its base on the object's place."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from pipeline.render import colours, features
from pipeline.render.picture import Marks, Shape
from pipeline.render.subject import Subject

#: Each outline is 2 wide. (0, 0) is the middle of its base, and y grows upwards.
SPRITES = {
    "mineral": [(-0.7, 0), (-1, 1.3), (-0.4, 0.9), (0, 2.4), (0.4, 1), (1, 1.6), (0.7, 0)],
    "geyser": [(-1, 0), (-0.3, 0.7), (-0.5, 1.5), (0, 1.9), (0.5, 1.5), (0.3, 0.7), (1, 0)],
    "destructible": [(-1, 0), (-0.9, 0.7), (-0.3, 1.3), (0.2, 1), (0.6, 1.1), (1, 0.5), (0.9, 0)],
    "building": [(-0.9, 0), (-0.9, 1.3), (0, 2), (0.9, 1.3), (0.9, 0)],
    "start": [(-0.1, 0), (-0.1, 3), (1.5, 2.5), (0.1, 1.9), (0.1, 0)],
}


def stand(
    m: Subject, to_pixels: Callable[[NDArray[np.float64]], NDArray[np.float64]], scale: float
) -> list[Shape]:
    """Return the sprites from back to front. A cell is `scale` pixels across."""
    things = [thing for thing in m.objects if thing.kind in SPRITES]
    feet = to_pixels(features.places(m, [thing.position for thing in things]))
    blockers = features.blocker_ids(m)
    sprites: list[Shape] = []
    for index in np.argsort(feet[:, 1], kind="stable"):
        thing = things[index]
        side = len(m.terrain.footprints.of(thing.id)) ** 0.5 * scale
        reach = 10 if thing.kind == "start" else np.clip(0.6 * side, 4, 18)
        colour = colours.OBJECTS.get(thing.kind, colours.START)
        colour = colours.BLOCKER if thing.id in blockers else colour
        outline = np.array(SPRITES[thing.kind]) * (reach, -reach)
        sprites.append(Marks(feet[index, None], outline, colour, titles=[features.title(thing)]))
    return sprites
