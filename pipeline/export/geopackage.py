"""A GeoPackage with a layer for each kind of feature."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from pyogrio import errors, raw, read_info

from pipeline.map.map import Map
from pipeline.model.layers import LOCAL_CRS, Column


def write_geopackage(m: Map, path: Path) -> None:
    for layer, table in m.layers().items():
        columns = table.columns.values()
        try:
            raw.write(
                str(path),
                shapely.to_wkb(np.array(table.geometries, object)),
                [_field(column) for column in columns],
                list(table.columns),
                [np.array([value is None for value in c.values], bool) for c in columns],
                layer=layer,
                driver="GPKG",
                geometry_type=table.geometry_type,
                crs=m.frame.crs or LOCAL_CRS,
                dataset_metadata={"map": m.name},
                # Older GDALs warn about any later version, and it has all that is used here.
                dataset_options={"VERSION": "1.2"},
            )
            written = read_info(path, layer)
        except (errors.DataSourceError, errors.DataLayerError) as error:
            raise OSError(str(error)) from error
        # GDAL writes a layer's index as it closes the file, and a failure then raises nothing.
        if not written["capabilities"]["fast_spatial_filter"]:
            raise OSError(f"the layer {layer} could not be finished; is the disk full?")


def _field(column: Column) -> NDArray[Any]:
    if column.kind is tuple:  # The format has no lists.
        return np.array([json.dumps(ids) for ids in column.values], object)
    if column.kind is str:
        return np.array(column.values, object)
    return np.array([value or 0 for value in column.values], column.kind)
