import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps

from pipeline.errors import TerrainError
from pipeline.formats import read
from tests.formats.samples import refusal, two_rooms, write_raster
from tests.shared import real_maps

MASK = two_rooms(3)
GREY = MASK * np.uint8(255)


def saved(path, pixels, **settings):
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **settings)
    return path


def paletted():
    image = Image.fromarray(np.uint8(~MASK))
    image.putpalette([255, 255, 240, 20, 0, 60])
    return image


PICTURES = {
    "1-bit": MASK,
    "0 or 1": np.uint8(MASK),
    "0 or 255": GREY,
    "two dark greys": np.uint8(20 + 60 * MASK),
    "16-bit": MASK * np.uint16(65535),
    "16-bit 0 or 1": np.uint16(MASK),
    "palette": paletted(),
    "RGB": np.dstack([GREY] * 3),
    "green on black": np.dstack([0 * GREY, GREY, 0 * GREY]),
    "grey and alpha": np.dstack([GREY | 255, GREY]),
    "RGBA": np.dstack([GREY | 255] * 3 + [GREY]),
}


@pytest.mark.parametrize("suffix", [".png", ".TIF"])
@pytest.mark.parametrize("kind", PICTURES)
def test_every_kind_of_picture(tmp_path, kind, suffix):
    terrain = read(saved(tmp_path / f"맵 [1] #2 !?%20{suffix}", PICTURES[kind]))
    assert np.array_equal(terrain.walkable, MASK)
    assert (terrain.name, terrain.profile.name) == ("맵 [1] #2 !?%20", "generic")
    assert (terrain.frame.transform, terrain.frame.y_up) == ((1, 0, 0, 0, 1, 0), False)


@pytest.mark.parametrize("name", ["a.bmp", "a.gif", "a.pnm", "a.webp", "a.tga", "a.jfif"])
@pytest.mark.parametrize("kind", ["1-bit", "0 or 255", "RGB"])
def test_other_containers(tmp_path, name, kind):
    assert np.array_equal(read(saved(tmp_path / name, PICTURES[kind])).walkable, MASK)


def test_a_tga_whose_alpha_is_all_zero_is_opaque(tmp_path):
    path = saved(tmp_path / "a.tga", np.dstack([GREY] * 3 + [0 * GREY]))
    assert np.array_equal(read(path).walkable, MASK)


def test_text_pgm_and_white_is_zero_tiff(tmp_path):
    (tmp_path / "a.pgm").write_text("P2\r\n# by hand\r\n3 1\r\n15\r\n0 15 15\r\n")
    assert read(tmp_path / "a.pgm").walkable.tolist() == [[False, True, True]]
    fax = write_raster(tmp_path / "a.tif", np.uint8(~MASK), nbits=1, photometric="MINISWHITE")
    assert np.array_equal(read(fax).walkable, MASK)


@pytest.mark.parametrize(("kind", "bits"), [(np.uint8, 4), (np.uint8, 8), (np.uint16, 16)])
def test_white_is_zero_turns_shades_but_not_numbers(tmp_path, kind, bits):
    grid, settings = ~MASK * kind(2**bits - 1), {"nbits": bits, "photometric": "MINISWHITE"}
    path = write_raster(tmp_path / "a.tif", grid, **settings)
    assert np.array_equal(read(path).walkable, MASK)
    assert np.array_equal(read(path, max_slope=90).height > 0, ~MASK)
    assert np.array_equal(read(write_raster(path, kind(MASK), **settings)).walkable, MASK)


@pytest.mark.parametrize("header", [56, 108, 124])
def test_bmp_with_alpha_and_a_later_header(tmp_path, header):
    pixels = PICTURES["RGBA"][::-1].tobytes()
    info = struct.pack("<IiiHHII16x", header, *MASK.shape[::-1], 1, 32, 3, len(pixels))
    info += struct.pack("<4I", 0xFF0000, 0xFF00, 0xFF, 0xFF000000)
    start = struct.pack("<2sI4xI", b"BM", 14 + header + len(pixels), 14 + header)
    (tmp_path / "a.bmp").write_bytes(start + info.ljust(header, b"\0") + pixels)
    assert np.array_equal(read(tmp_path / "a.bmp").walkable, MASK)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(10))
def test_a_picture_is_turned_as_a_viewer_shows_it(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = saved(tmp_path / f"a{suffix}", GREY, exif=exif)
    with Image.open(saved(tmp_path / "b.png", GREY, exif=exif)) as image:
        shown = np.asarray(ImageOps.exif_transpose(image))
    assert np.array_equal(read(path).walkable, shown > 127)
    assert np.array_equal(read(path, max_slope=90).height > 127, shown > 127)


@pytest.mark.parametrize("suffix", [".png", ".gif", ".bmp", ".ppm", ".jpg"])
def test_green_is_lighter_than_red(tmp_path, suffix):
    path = saved(tmp_path / f"a{suffix}", np.dstack([~GREY, GREY, 0 * GREY]))
    assert np.array_equal(read(path).walkable, MASK)


def test_equally_light_colours_are_refused(tmp_path):
    path = saved(tmp_path / "a.png", np.dstack([~GREY, GREY & 128, 0 * GREY]))
    assert "equally light. Its colours are #008000 53%, #ff0000 47%" in refusal(path)
    assert np.array_equal(read(path, threshold=75, invert=True).walkable, MASK)


@pytest.mark.parametrize("ink", [0, 5, 60])
def test_ink_on_nothing_is_refused(tmp_path, ink):
    for path in (
        saved(tmp_path / "a.png", np.dstack([np.full_like(GREY, ink), ~GREY])),
        write_raster(tmp_path / "a.tif", GREY | ink, nodata=255),
    ):
        flag, option = ("--threshold -1", {"threshold": -1}) if ink else ("--invert", {"invert": 1})
        assert f"{flag} if the dark cells are ground" in refusal(path)
        assert not read(path, threshold=ink).walkable.any()
        assert np.array_equal(read(path, **option).walkable, ~MASK)
    for alpha in (0, 255):
        blocked = saved(tmp_path / "a.png", np.full((4, 4, 2), (0, alpha), np.uint8))
        assert not read(blocked).walkable.any()


@pytest.mark.parametrize("kind", [np.uint8, np.int64, np.float32])
def test_zero_one_and_a_third_value_are_refused(tmp_path, kind):
    grid = kind(MASK)
    grid[0] = 255
    np.save(tmp_path / "a.npy", grid)
    assert "--threshold 0 if 1 is walkable" in refusal(tmp_path / "a.npy")
    assert np.array_equal(read(tmp_path / "a.npy", threshold=0).walkable, grid > 0)


def test_a_hillshade_is_no_mask(tmp_path):
    shade = np.random.default_rng(0).laplace(180, 15, MASK.shape).clip(1, 255)
    assert "not a mask" in refusal(write_raster(tmp_path / "a.tif", np.uint8(shade)))


@pytest.mark.parametrize("quality", [20, 50, 75, 95])
@pytest.mark.parametrize(("dark", "light"), [(0, 255), (40, 220)])
def test_jpeg_noise_makes_no_specks(tmp_path, quality, dark, light):
    path = saved(tmp_path / "a.jpg", np.uint8(np.where(MASK, light, dark)), quality=quality)
    assert np.array_equal(read(path).walkable, MASK)
    with Image.open(path) as image:
        assert np.array_equal(read(saved(tmp_path / "again.png", image)).walkable, MASK)


@pytest.mark.parametrize(("ink", "paper"), [(20, 240), (0, 200)])
def test_the_halo_of_sharpening_is_not_the_paper(tmp_path, ink, paper):
    plain = Image.fromarray(np.uint8(np.where(MASK, paper, ink)))
    sharp = saved(tmp_path / "a.png", plain.filter(ImageFilter.SHARPEN))
    assert np.array_equal(read(sharp).walkable, MASK)


def test_grain_in_the_ink_is_no_class(tmp_path):
    ink = np.random.default_rng(0).integers(0, 3, MASK.shape)
    path = saved(tmp_path / "a.png", np.uint8(np.where(MASK, 255, ink)))
    assert np.array_equal(read(path).walkable, MASK)


def test_soft_edges_and_grain(tmp_path):
    soft = Image.fromarray(GREY).filter(ImageFilter.GaussianBlur(1))
    assert (read(saved(tmp_path / "soft.png", soft)).walkable != MASK).mean() < 0.003
    grain = np.random.default_rng(0).normal(np.where(MASK, 225, 40), 9).clip(0, 255)
    assert np.array_equal(read(saved(tmp_path / "scan.png", np.uint8(grain))).walkable, MASK)


def test_on_a_shaded_plan_only_the_paper_is_free(tmp_path):
    plan = np.where(MASK, 254, 205).astype(np.uint8)
    plan[5], plan[20:30, 20:30], plan[40, 6:48] = 0, 211, 245
    assert np.array_equal(read(saved(tmp_path / "a.png", plan)).walkable, plan > 250)
    jpeg = read(saved(tmp_path / "a.jpg", plan, quality=90))
    assert (jpeg.walkable != (plan > 230)).mean() < 0.005


@pytest.mark.parametrize("path", real_maps("floorplans/*furnitures.png", "floorplans/*scan.png"))
def test_real_floor_plans(path):
    with Image.open(path) as image:
        assert np.array_equal(read(path).walkable, np.asarray(image.convert("L")) > 250)


@pytest.mark.parametrize(("value", "free"), [(0, False), (1, True), (40, False), (255, True)])
def test_a_picture_of_one_colour(tmp_path, value, free):
    path = saved(tmp_path / "a.png", np.full((1, 1), value, np.uint8))
    assert read(path).walkable.tolist() == [[free]]
    assert read(path, invert=True).walkable.tolist() == [[not free]]


def test_transparent_and_nodata_stay_blocked(tmp_path):
    grid = GREY.copy()
    grid[:3] = 200
    for path in (
        saved(tmp_path / "key.png", grid, transparency=200),
        saved(tmp_path / "palette.png", Image.fromarray(grid).convert("P"), transparency=200),
        saved(tmp_path / "rgb.png", np.dstack([grid] * 3), transparency=(200, 200, 200)),
        write_raster(tmp_path / "nodata.tif", grid, nodata=200),
        write_raster(tmp_path / "nan.tif", np.where(grid == 200, np.nan, MASK)),
    ):
        assert np.array_equal(read(path).walkable, grid == 255)
        assert np.array_equal(read(path, threshold=0).walkable, grid == 255)
        assert np.array_equal(read(path, invert=True).walkable, grid == 0)


def test_options(tmp_path):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (9, 1))
    path = saved(tmp_path / "ramp.png", ramp)
    assert "--max-slope" in refusal(path)
    assert np.array_equal(read(path, threshold=99).walkable, ramp > 99)
    terrain = read(path, "indoor", threshold=99, invert=True, cell_size=0.5)
    assert np.array_equal(terrain.walkable, ramp <= 99)
    assert (terrain.profile.name, terrain.frame.bounds) == ("indoor", (0, 0, 128, 4.5))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cell_size": 0}, "more than 0"),
        ({"threshold": float("nan")}, "must be a number"),
        ({"max_slope": 100}, "degrees"),
        ({"water_level": 3}, "needs --max-slope"),
        ({"max_slope": 10, "invert": True}, "--invert does not apply"),
    ],
)
def test_bad_options(tmp_path, options, message):
    with pytest.raises(TerrainError, match=message):
        read(saved(tmp_path / "a.png", GREY), **options)


@pytest.mark.parametrize("kind", [bool, np.uint8, ">i4", np.int64, np.float16, np.float64])
def test_arrays(tmp_path, kind):
    np.save(tmp_path / "a.npy", np.asfortranarray(MASK.astype(kind)))
    assert np.array_equal(read(tmp_path / "a.npy").walkable, MASK)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((2, 2, 2)), "2-D"),
        (np.zeros((0, 4)), "empty"),
        (np.array([[None]]), "not a whole .npy array"),
        (np.array([[-1, 0, 100]]), "not a mask"),
        (np.array([[1, 2, 3]], np.uint8), "not a mask"),
    ],
)
def test_bad_arrays(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    assert message in refusal(tmp_path / "a.npy")


@pytest.mark.parametrize(
    "suffix", [".png", ".jpg", ".tif", ".bmp", ".gif", ".pgm", ".npy", ".webp", ".tga"]
)
def test_missing_empty_truncated_and_foreign_files(tmp_path, suffix, capfd):
    path = tmp_path / f"a{suffix}"
    assert "No such file" in refusal(path)
    np.save(path, GREY) if suffix == ".npy" else saved(path, GREY)
    whole = path.read_bytes()
    for data in (b"", b"no image at all", *(whole[: len(whole) * n // 10] for n in range(1, 9))):
        path.write_bytes(data)
        assert ("not a whole" if data else "empty") in refusal(path)
    assert capfd.readouterr() == ("", "")


def test_a_huge_size_is_refused_from_the_header(tmp_path):
    png = bytearray(saved(tmp_path / "a.png", GREY).read_bytes())
    struct.pack_into(">II", png, 16, 90000, 90000)
    struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))
    npy = io.BytesIO()
    np.save(npy, np.zeros((1, 8193), bool))
    for name, data in {
        "a.png": png,
        "a.pgm": b"P5 90000 90000 255 0",
        "a.npy": npy.getvalue(),
    }.items():
        (tmp_path / name).write_bytes(data)
        assert "the limit is 8192 x 8192" in refusal(tmp_path / name)
    bmp = bytearray(saved(tmp_path / "a.bmp", paletted()).read_bytes())
    assert np.array_equal(read(tmp_path / "a.bmp").walkable, MASK)
    struct.pack_into("<ii", bmp, 18, 90000, 90000)
    (tmp_path / "a.bmp").write_bytes(bmp)
    assert "the limit is 8192 x 8192" in refusal(tmp_path / "a.bmp")
    cube = write_raster(tmp_path / "cube.tif", np.zeros((9, 2, 2), np.uint8))
    assert "9 bands" in refusal(cube)


def test_a_file_cannot_make_gdal_read_another(tmp_path):
    path = saved(tmp_path / "a.png", GREY)
    (tmp_path / "virtual.tif").write_text(
        '<VRTDataset rasterXSize="120" rasterYSize="72"><VRTRasterBand dataType="Byte" band="1">'
        f"<SimpleSource><SourceFilename>{path}</SourceFilename></SimpleSource>"
        "</VRTRasterBand></VRTDataset>"
    )
    assert "not a whole PNG" in refusal(tmp_path / "virtual.tif")
    alone = read(path).digest
    (tmp_path / "a.prj").write_text('LOCAL_CS["mine"]')
    (tmp_path / "a.png.aux.xml").write_text(
        '<PAMDataset><PAMRasterBand band="1"><NoDataValue>255</NoDataValue></PAMRasterBand>'
        "</PAMDataset>"
    )
    assert read(path).digest == alone
