"""A GeoTIFF with a band for each grid."""

import warnings
from pathlib import Path

import numpy as np
import rasterio
from rasterio.errors import CRSError, NotGeoreferencedWarning

from pipeline.export.grids import grids
from pipeline.map.map import Map
from pipeline.model.layers import LOCAL_CRS


def write_geotiff(m: Map, path: Path) -> None:
    """The bands share one type. float32 holds heights and clearance, and every id exactly."""
    bands, frame = grids(m), m.frame
    # In memory first: on disk, GDAL only logs a write that fails as it closes the file.
    with warnings.catch_warnings(), rasterio.MemoryFile() as memory:
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        try:
            crs = rasterio.CRS.from_user_input(frame.crs or LOCAL_CRS)
        except CRSError as error:
            raise OSError(f"the map's CRS is unknown: {error}") from error
        with memory.open(
            driver="GTiff",
            width=frame.columns,
            height=frame.rows,
            count=len(bands),
            dtype="float32",
            crs=crs,
            transform=rasterio.Affine(*frame.transform),
            # The standard keys cannot name every projection; Equal Earth is one that they lack.
            geotiff_keys_flavor="ESRI_PE" if crs.is_projected and not crs.to_epsg() else "STANDARD",
            interleave="band",
            tiled=True,
            compress="deflate",
            zlevel=1,
        ) as file:
            file.update_tags(map=m.name)
            for number, (name, grid) in enumerate(bands.items(), 1):
                file.write(grid.astype(np.float32), number)
                file.set_band_description(number, name)
        path.write_bytes(memory.read())
