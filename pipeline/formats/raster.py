"""Decoding an image or an array into one value a cell."""

import warnings
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.formats.files import NETPBM
from pipeline.model.terrain import MAX_SIDE, check_size

#: None of these formats can stand for another file or a URL, as a VRT can.
_DRIVERS = ["PNG", "JPEG", "GTiff", "GIF"]
_GDAL_SETTINGS = {
    # No side files: .aux.xml, .ovr, .msk and world files.
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_PAM_ENABLED": "NO",
    "GDAL_GEOREF_SOURCES": "INTERNAL",
    # Otherwise a truncated file is filled up in silence.
    "GDAL_ERROR_ON_LIBJPEG_WARNING": "YES",
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": "NO",
}


class Raster(NamedTuple):
    """A grid of values, and what its file says about them. A colour's value is its luma."""

    values: NDArray[Any]
    #: False where a cell is transparent, nodata or not finite.
    valid: NDArray[np.bool_]
    #: Whether compression has left noise around edges.
    lossy: bool = False
    transform: tuple[float, ...] | None = None
    #: A rasterio CRS.
    crs: Any = None
    #: The unit of the values, where the file names one.
    unit: str | None = None
    #: The bands that the values come from: grey, or red, green and blue.
    colours: NDArray[Any] | None = None
    #: EXIF's code for how the grid must be turned to be seen upright.
    orientation: str | None = None


def read_raster(path: Path, heights: bool = False) -> Raster:
    """Decode a file. Its size is checked before its cells are unpacked.

    White has the greatest value whichever way the file counts, unless the values are `heights`.
    """
    if not path.stat().st_size:
        raise TerrainError("the file is empty")
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return _read_array(path)
    with path.open("rb") as file:
        is_bmp = file.read(2) == b"BM"
    return _read_pillow(path, is_bmp) if is_bmp or suffix in NETPBM else _read_gdal(path, heights)


def _read_array(path: Path) -> Raster:
    try:
        values = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, SyntaxError, TypeError, OverflowError, TokenError) as error:
        raise TerrainError(f"not a whole .npy array of numbers: {error!s:.100}") from error
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        raise TerrainError(f"expected a 2-D array of numbers, not {values.ndim}-D {values.dtype}")
    check_size(*values.shape)
    kind = np.uint8 if values.dtype == np.bool_ else values.dtype.newbyteorder("=")
    return Raster(np.array(values, kind, order="C"), np.isfinite(np.asarray(values)))


def _read_pillow(path: Path, is_bmp: bool) -> Raster:
    # GDAL lacks BMP's alpha and later headers, and Netpbm's text, bitmaps and greatest value.
    from PIL.BmpImagePlugin import BmpImageFile
    from PIL.PpmImagePlugin import PpmImageFile

    with path.open("rb") as file:
        try:
            image = BmpImageFile(file) if is_bmp else PpmImageFile(file)
            check_size(image.height, image.width)
            values = np.asarray(image.convert({"1": "L", "P": "RGB"}.get(image.mode)))
        except (SyntaxError, ValueError, OSError) as error:
            kind = "BMP" if is_bmp else "PBM, PGM or PPM"
            raise TerrainError(f"not a whole {kind} image: {error}") from error
    if values.ndim == 3:
        bands = np.moveaxis(values, 2, 0)
        valid = bands[3:].min(axis=0, initial=255) > 127
        return Raster(_grey(bands[:3]), valid, colours=bands[:3])
    return Raster(values.astype(np.uint16) if image.mode == "I" else values, np.isfinite(values))


def _read_gdal(path: Path, heights: bool) -> Raster:
    import rasterio
    from rasterio._err import CPLE_BaseError
    from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError

    with rasterio.Env(**_GDAL_SETTINGS), warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        try:
            # An absolute path cannot be taken for a URL or for a driver's prefix.
            with rasterio.DatasetReader(str(path.absolute()), driver=_DRIVERS) as dataset:
                return _decode(dataset, heights)
        except (RasterioError, CPLE_BaseError, CRSError) as error:
            cause: BaseException = error
            while cause.__cause__:
                cause = cause.__cause__
            detail = "" if "not recognized" in str(cause) else f" ({cause})"
            raise TerrainError(f"not a whole PNG, JPEG, TIFF, BMP or GIF image{detail}") from error


def _decode(dataset: Any, heights: bool) -> Raster:
    check_size(dataset.height, dataset.width)
    rows, columns = dataset.block_shapes[0]
    if rows * columns > MAX_SIDE**2:
        raise TerrainError(f"it claims tiles of {columns} x {rows} cells")
    bands = [band.name for band in dataset.colorinterp]
    if "complex" in dataset.dtypes[0] or len(bands) > 4 or "cyan" in bands:
        raise TerrainError(
            f"expected grey, a palette or RGB, not {len(bands)} bands of {dataset.dtypes[0]}"
        )
    pixels = dataset.read()
    colours = pixels[:3] if len(bands) > 2 else pixels[:1]
    valid = np.isfinite(colours[0])
    if len(bands) == 2 and bands[1] != "alpha":
        raise TerrainError("it has two bands of values; save the one that is the map")
    if bands[-1] == "alpha":
        valid &= pixels[-1] > (np.iinfo(pixels.dtype).max // 2 if pixels.dtype.kind == "u" else 0)
    if any(flag.name in ("nodata", "per_dataset") for flag in dataset.mask_flag_enums[0]):
        valid &= dataset.read_masks().any(axis=0)
    structure = dataset.tags(ns="IMAGE_STRUCTURE") | dataset.tags(1, "IMAGE_STRUCTURE")
    if bands[0] == "palette":
        palette = np.array(list(dataset.colormap(1).values()), np.uint8)
        valid &= (palette[:, 3] > 127).take(pixels[0], mode="clip")
        colours = palette.T[:3].take(pixels[0], axis=1, mode="clip")
    elif pixels.dtype.kind == "u":
        white = 2 ** int(structure.get("NBITS", 8 * pixels.itemsize)) - 1
        # A mask of 0 and 1 holds numbers, not two shades of white.
        if "MINISWHITE" in structure and not heights and colours.max(where=valid, initial=0) != 1:
            colours = white - colours
        if white < 255:
            colours = colours * np.uint8(255 // white)
    values = _grey(colours)
    if (dataset.scales[0], dataset.offsets[0]) != (1, 0):
        values = values.astype(np.float32) * dataset.scales[0] + dataset.offsets[0]
    lossy = dataset.driver == "JPEG" or "JPEG" in structure.get("COMPRESSION", "")
    raster = Raster(values, valid, lossy, colours=colours)
    if dataset.transform.is_identity and not dataset.crs:
        if dataset.gcps[0]:
            raise TerrainError("it is placed by control points; warp it first, with gdalwarp")
        return raster._replace(orientation=dataset.get_tag_item("EXIF_Orientation"))
    transform = tuple(dataset.transform)[:6]
    return raster._replace(transform=transform, crs=dataset.crs, unit=dataset.units[0])


def _grey(colours: NDArray[Any]) -> NDArray[Any]:
    if len(colours) == 1:
        return colours[0]
    red, green, blue = colours
    # Rec. 601's weights, arranged so that a grey keeps its value exactly.
    level = green.astype(np.float32)
    luma = (level + 0.299 * (red - level) + 0.114 * (blue - level)).astype(np.float32, copy=False)
    return np.rint(luma).astype(np.uint8) if colours.dtype == np.uint8 else luma
