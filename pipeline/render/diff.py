"""A picture of what changed from one map to another."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import shapely

from pipeline.output import PathLike, replacing, suffix_of
from pipeline.render import describe, features
from pipeline.render.colours import CLEAR
from pipeline.render.picture import (
    AMPLE,
    FONT_SIZE,
    Cells,
    Labels,
    Lines,
    Marks,
    Picture,
    Shape,
    indexed,
    star,
)
from pipeline.render.png import to_png
from pipeline.render.subject import Subject
from pipeline.render.svg import to_svg

CHANGES = {"appeared": "#00a651", "went": "#e0001b", "changed": "#ff9500", "distance": "#0b3dff"}
GROUND = {"now blocked": "#c41fd6", "now open": "#19d3da", "other ground changed": "#ffe14d"}
#: The height of the band under the map that holds the key, in pixels.
KEY_HEIGHT = 28


def render_diff(
    before: Subject,
    after: Subject,
    changes: Sequence[Mapping[str, Any]],
    path: PathLike,
    *,
    size: int | None = None,
    replace: bool = False,
) -> None:
    """Write a .png or .svg of `after`, with the rows of `Database.diff` numbered from 1."""
    write = to_png if suffix_of(path, (".png", ".svg")) == ".png" else to_svg
    picture = describe(after, "map", size=size)
    shapes = [*picture.shapes, *_ground(before, after)]
    shapes.append(Lines(features.chokepoint_lines(after), "#7d8696", 1))
    shapes += [*features.bases(after), *_changes(after, changes), *_key(picture)]
    content = write(picture._replace(height=picture.height + KEY_HEIGHT, shapes=shapes))
    with replacing(path, replace) as draft:
        draft.write_bytes(content)


def _ground(before: Subject, after: Subject) -> list[Shape]:
    """The cells that differ, if the two maps have the same cells."""
    if before.frame != after.frame:
        return []
    old, new = before.terrain, after.terrain
    other = (old.buildable != new.buildable) | (old.height != new.height)
    kinds = np.select([old.walkable > new.walkable, old.walkable < new.walkable, other], [1, 2, 3])
    return [Cells(indexed(kinds, [CLEAR, *GROUND.values()]))]


def _changes(m: Subject, changes: Sequence[Mapping[str, Any]]) -> list[Shape]:
    lines: dict[str, list[Any]] = {name: [] for name in CHANGES}
    points: dict[str, list[Any]] = {name: [] for name in CHANGES}
    numbers: dict[tuple[float, float], list[str]] = {}
    for number, change in enumerate(changes, 1):
        if change["shape"]:
            look = next((v for v in (change["kind"], change["change"]) if v in CHANGES), "changed")
            ends = shapely.get_coordinates(shapely.from_wkt(change["shape"])).tolist()
            (lines if len(ends) > 1 else points)[look].extend(ends)
            numbers.setdefault((change["x"], change["y"]), []).append(str(number))
    shapes: list[Shape] = []
    for name, colour in reversed(CHANGES.items()):
        segments = features.places(m, lines[name]).reshape(-1, 2, 2)
        shapes.append(Lines(segments, colour, 1.5 if name == "distance" else 5))
        shapes.append(Marks(features.places(m, points[name]), star(7), colour))
    texts = [", ".join(together) for together in numbers.values()]
    return [*shapes, _labels(features.places(m, list(numbers)), texts, rise=16)]


def _key(picture: Picture) -> list[Shape]:
    colours, left, middle = CHANGES | GROUND, 12.0, picture.height + KEY_HEIGHT / 2
    shapes: list[Shape] = []
    for name, colour in colours.items():
        width = len(name) * FONT_SIZE * 0.55
        if left + width + 10 > picture.width:
            break
        mark, text = picture.frame.to_grid([(left, middle), (left + 8 + width / 2, middle)])
        shapes += [Marks(mark[None], star(6), colour), _labels(text[None], [name], rise=0)]
        left += width + 28
    return shapes


def _labels(places: Any, texts: Sequence[str], rise: float) -> Labels:
    return Labels(places, texts, np.full(len(texts), AMPLE), np.full(len(texts), rise))
