"""Pictures of an analysed map: PNG, SVG, and a page to explore it in."""

import io
import math
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, cast

from numpy.typing import ArrayLike

from pipeline.arguments import typed
from pipeline.errors import TerrainError
from pipeline.model import checks
from pipeline.model.terrain import Terrain
from pipeline.output import PathLike, replacing, suffix_of
from pipeline.output.seals import seal_stream
from pipeline.render import features, grids, overlays, stages
from pipeline.render.isometric import isometric
from pipeline.render.picture import Picture, from_above
from pipeline.render.png import to_png
from pipeline.render.subject import Subject
from pipeline.render.svg import to_svg
from pipeline.render.viewer import to_html

MIN_SIZE, MAX_SIZE = 16, 8192


@typed
def render(
    m: Subject | Terrain,
    path: PathLike,
    stage: str | None = None,
    view: str = "top",
    *,
    balance: Sequence[Mapping[str, Any]] = (),
    radii: Sequence[float] = (),
    replace: bool = False,
    **options: Any,
) -> None:
    """Write a .png or .svg, with the options of `describe`; or an .html page.

    `balance` fills the page's balance table; it is what `Database.balance` returns. `radii` are
    more sizes of unit for its routes. Only with `replace` is a file overwritten that we did not
    write, or that was changed since.
    """
    suffix = suffix_of(path, (".png", ".svg", ".html"))
    radii = checks.listed("radii", radii)
    if suffix != ".html":
        if radii:
            raise TerrainError(f"{path}: a radius is for the routes of an .html page")
        picture = describe(m, stage, view, **options)
        content = to_png(picture) if suffix == ".png" else to_svg(picture)
    elif view == "top" and all(option is None for option in (stage, *options.values())):
        content = to_html(_subject(m, stage), balance, radii)
    else:
        raise TerrainError(f"{path}: a stage, view, size or overlay needs a .png or .svg file")
    with replacing(path, replace) as draft:
        draft.write_bytes(content)


@typed
def png_bytes(
    m: Subject | Terrain, stage: str | None = None, view: str = "top", **options: Any
) -> bytes:
    """Return the PNG that `render` would write."""
    file = io.BytesIO(to_png(describe(m, stage, view, **options)))
    seal_stream(file)
    return file.getvalue()


def describe(
    m: Subject | Terrain,
    stage: str | None = None,
    view: str = "top",
    *,
    size: int | None = None,
    route: ArrayLike | None = None,
    marks: ArrayLike | Mapping[str, Any] | None = None,
    heat: ArrayLike | None = None,
) -> Picture:
    """Return the overview or one of `stages.STAGES`, seen from the "top" or as "iso".

    `size` is the longer side in pixels. `route` is a line of points in map units; `marks` is
    points, or a mapping from labels to points; `heat` is a signed grid of the map's shape.
    """
    if view not in ("top", "iso"):
        raise TerrainError(f"the view is top or iso, not {view!r:.60}")
    m = _subject(m, stage)
    if size is None:
        size = _fitting_size(m, view)
    else:
        size = checks.whole("size", size, MIN_SIZE, MAX_SIZE)
    usual = stages.OVERVIEW if heat is None else stages.PLAIN
    layers = usual if stage is None else stages.layers_of(stage)
    shapes = [shape for layer in (grids.paper, *layers) for shape in layer(m)]
    shapes += [] if heat is None else overlays.heat(m, heat)
    shapes += [] if route is None else overlays.route(m, route)
    shapes += [] if marks is None else overlays.marks(m, marks)
    above = from_above(m.name, m.frame, shapes, size)
    return above if view == "top" else isometric(m, above, features.objects in layers)


def _subject(m: Subject | Terrain, stage: str | None) -> Subject:
    """A terrain stands in for a map with no regions, which is enough to show how it was read."""
    if not isinstance(m, Terrain):
        return m
    if stage != "map":
        raise TerrainError('a terrain that is not analysed has only the stage "map"')
    parts = {"name": m.name or "", "terrain": m, "frame": m.frame, "objects": m.objects}
    parts |= {"regions": (), "chokepoints": (), "state": SimpleNamespace(buildings=())}
    return cast(Subject, SimpleNamespace(**parts, labels=m.walkable))


def _fitting_size(m: Subject, view: str) -> int:
    """From above, a cell is a whole number of pixels, unless the map is too large for that."""
    side, is_crowded = max(m.labels.shape), len(m.regions) > 500
    if view == "iso":
        return 1800 if is_crowded or side > 1024 else 1440
    return min(side * math.ceil((1500 if is_crowded else 900) / side), 2048)
