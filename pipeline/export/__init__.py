"""An analysed map in files that other programs read."""

from collections.abc import Callable
from pathlib import Path

from pipeline.arguments import typed
from pipeline.map.map import Map
from pipeline.output import PathLike, replacing, suffix_of

SUFFIXES = (".geojson", ".gpkg", ".tif", ".tiff", ".json", ".graphml", ".npz")


@typed
def export(m: Map, path: PathLike, *, replace: bool = False, compact: bool = False) -> None:
    """Write the map in the format that the path's extension names.

    `compact` writes a small `.json` for bots, with walls and layouts.
    Only with `replace` is a file overwritten that we did not write, or that was changed since.
    """
    # Some writers bring a GDAL with them, so each is imported when it is needed.
    write: Callable[[Map, Path], None]
    match suffix_of(path, [".json"] if compact else SUFFIXES):
        case ".npz":
            write = Map.save
        case ".geojson":
            from pipeline.export.text import write_geojson as write
        case ".json" if compact:
            from pipeline.export.compact import write_compact as write
        case ".json":
            from pipeline.export.text import write_json as write
        case ".graphml":
            from pipeline.export.graphml import write_graphml as write
        case ".gpkg":
            from pipeline.export.geopackage import write_geopackage as write
        case _:
            from pipeline.export.geotiff import write_geotiff as write
    with replacing(path, replace) as draft:
        write(m, draft)
