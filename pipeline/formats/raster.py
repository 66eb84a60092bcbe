"""Decoding an image or an array into one value a cell."""

import mmap
import struct
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO, NamedTuple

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
#: By EXIF orientation, the quarter turns anticlockwise that follow any mirroring.
_TURNS = {"2": 0, "3": 2, "4": 2, "5": 1, "6": 3, "7": 3, "8": 1}
_MIRRORED = ("2", "4", "5", "7")
_ORIENTATION_TAG = 0x0112
_ORIENTATION_SIGNS = {
    b"\x89P": (b"eXIf", b"profile type exif"),
    b"II": (b"\x12\x01\x03\x00",),
    b"MM": (b"\x01\x12\x00\x03",),
}
_PILLOW_ERRORS = (SyntaxError, ValueError, OSError, EOFError, struct.error)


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
    #: False where a cell is at all transparent, if any can be partly so.
    opaque: NDArray[np.bool_] | None = None


def read_raster(path: Path, heights: bool = False, upright: bool = True) -> Raster:
    """Decode a file. Its size is checked before its cells are unpacked.

    White has the greatest value whichever way the file counts, unless the values are `heights`.
    An `upright` picture is turned as its EXIF says.
    """
    if not path.stat().st_size:
        raise TerrainError("the file is empty")
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return _read_array(path)
    with path.open("rb") as file:
        start = file.read(4)
        if kind := _pillow_kind(start, suffix):
            raster = _read_pillow(file, kind)
        else:
            raster = _read_gdal(path, heights)
        if not upright or raster.transform:
            return raster
        code = raster.orientation or _orientation(file, start)
    if code not in _TURNS:
        return raster

    def turned(grid: Any) -> Any:
        grid = grid[..., ::-1] if code in _MIRRORED else grid
        return np.rot90(grid, _TURNS[code], (-2, -1)).copy()

    return Raster(
        turned(raster.values), turned(raster.valid), raster.lossy, colours=turned(raster.colours)
    )


def _orientation(file: BinaryIO, start: bytes) -> str:
    """Return the EXIF orientation of a PNG or a TIFF, which GDAL does not tell."""
    # Few have one, and looking for its bytes spares the rest Pillow's import and a second decoding.
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if all(data.find(sign) < 0 for sign in _ORIENTATION_SIGNS.get(start[:2], ())):
            return ""
    from PIL import Image, PngImagePlugin

    file.seek(0)
    with suppress(*_PILLOW_ERRORS), warnings.catch_warnings(action="ignore"):
        if start == b"\x89PNG":
            exif = PngImagePlugin.PngImageFile(file).getexif()
        else:
            (exif := Image.Exif()).load_from_fp(file)
        return str(exif.get(_ORIENTATION_TAG))
    return ""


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


def _pillow_kind(start: bytes, suffix: str) -> str | None:
    """Return the name of Pillow's plugin, for a format that GDAL reads in part or not at all."""
    # GDAL lacks BMP's alpha and later headers, and Netpbm's text, bitmaps and greatest value.
    if start == b"RIFF":
        return "WebP"
    if start.startswith(b"BM"):
        return "Bmp"
    return "Ppm" if suffix in NETPBM else "Tga" if suffix == ".tga" else None


def _read_pillow(file: BinaryIO, kind: str) -> Raster:
    # Not `Image.open`, whose limit on sizes is not ours.
    decoder = getattr(import_module(f"PIL.{kind}ImagePlugin"), f"{kind}ImageFile")
    file.seek(0)
    lossy = kind == "WebP" and b"VP8L" not in file.read(2**16)
    file.seek(0)
    try:
        image = decoder(file)
        check_size(image.height, image.width)
        values = np.asarray(image.convert({"1": "L", "P": "RGBA"}.get(image.mode)))
    except _PILLOW_ERRORS as error:
        name = {"Ppm": "PBM, PGM or PPM", "WebP": kind}.get(kind, kind.upper())
        raise TerrainError(f"not a whole {name} image: {error}") from error
    bands = np.moveaxis(
        np.atleast_3d(values.astype(np.uint16) if image.mode == "I" else values), 2, 0
    )
    colours = bands[:3] if len(bands) > 2 else bands[:1]
    raster = Raster(_grey(colours), np.isfinite(bands[0]), lossy, colours=colours)
    if kind == "WebP":
        with suppress(*_PILLOW_ERRORS), warnings.catch_warnings(action="ignore"):
            raster = raster._replace(orientation=str(image.getexif().get(_ORIENTATION_TAG)))
    # Many programs fill a TGA's fourth byte with zeros, and mean no transparency by it.
    if len(bands) > len(colours) and (kind != "Tga" or bands[-1].any()):
        return raster._replace(valid=bands[-1] > 127, opaque=bands[-1] == 255)
    return raster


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
            raise TerrainError(
                f"not a whole PNG, JPEG, TIFF, BMP, WebP or GIF image{detail}"
            ) from error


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
    valid, opaque = np.isfinite(colours[0]), None
    if len(bands) == 2 and bands[1] != "alpha":
        raise TerrainError("it has two bands of values; save the one that is the map")
    if bands[-1] == "alpha":
        full = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 0
        valid &= pixels[-1] > full // 2
        opaque = pixels[-1] >= full
    if any(flag.name in ("nodata", "per_dataset") for flag in dataset.mask_flag_enums[0]):
        valid &= dataset.read_masks().any(axis=0)
    structure = dataset.tags(ns="IMAGE_STRUCTURE") | dataset.tags(1, "IMAGE_STRUCTURE")
    if bands[0] == "palette":
        palette = np.array(list(dataset.colormap(1).values()), np.uint8)
        if palette[:, 3].min() < 255:
            alpha = palette[:, 3].take(pixels[0], mode="clip")
            valid, opaque = valid & (alpha > 127), alpha == 255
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
    raster = Raster(values, valid, lossy, colours=colours, opaque=opaque)
    raster = raster._replace(crs=dataset.crs, unit=dataset.units[0])
    if dataset.transform.is_identity:
        if dataset.gcps[0]:
            raise TerrainError("it is placed by control points; warp it first, with gdalwarp")
        return raster._replace(orientation=dataset.get_tag_item("EXIF_Orientation"))
    return raster._replace(transform=tuple(dataset.transform)[:6])


def _grey(colours: NDArray[Any]) -> NDArray[Any]:
    if len(colours) == 1:
        return colours[0]
    red, green, blue = colours
    if np.array_equal(red, green) and np.array_equal(green, blue):
        return green
    # Rec. 601's weights, arranged so that a grey keeps its value exactly.
    level = green.astype(np.float32)
    luma = (level + 0.299 * (red - level) + 0.114 * (blue - level)).astype(np.float32, copy=False)
    return np.rint(luma).astype(np.uint8) if colours.dtype == np.uint8 else luma
