"""Small files of each format, made from nothing."""

import bz2
import struct
import warnings
import zlib

import numpy as np
import pytest
import rasterio
from chklib import mpq

from pipeline.errors import TerrainError
from pipeline.formats import read


def two_rooms(scale=1):
    """Return a lopsided mask, so that a flip or a transposition shows."""
    mask = np.zeros((24, 40), bool)
    mask[2:20, 2:16] = mask[6:22, 24:38] = mask[10:14, 16:24] = True
    return mask.repeat(scale, axis=0).repeat(scale, axis=1)


def refusal(path, **options):
    """Return the message that reading is refused with. It is one line and names the file."""
    with pytest.raises(TerrainError) as caught:
        read(path, **options)
    message = str(caught.value)
    assert message.startswith(f"{path}: ")
    assert "\n" not in message
    return message.removeprefix(f"{path}: ")


def write_raster(path, grid, driver="GTiff", **settings):
    bands = grid.reshape(-1, *grid.shape[-2:])
    count, height, width = bands.shape
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with rasterio.open(
            path, "w", driver, width, height, count, dtype=bands.dtype, **settings
        ) as dataset:
            dataset.write(bands)
    return path


def movingai_text(mask):
    rows = "".join("".join("@."[cell] for cell in row) + "\n" for row in mask.tolist())
    return f"type octile\nheight {mask.shape[0]}\nwidth {mask.shape[1]}\nmap\n{rows}"


def ros_text(**changes):
    fields = {"image": "floor.pgm", "resolution": 0.05, "origin": "[-1.0, 2.0, 0]", "negate": 0}
    fields |= {"occupied_thresh": 0.65, "free_thresh": 0.196} | changes
    return "".join(f"{key}: {value}\n" for key, value in fields.items() if value is not None)


#: The flags of the 16 cells of each tile in our tileset. A tile's number is its index.
MEGATILES = {
    "water": [0] * 16,
    "dirt": [1] * 16,
    "high": [5] * 12 + [1] * 4,
    "mid": [5] * 11 + [3] + [1] * 4,
    "low": [3] * 11 + [1] * 5,
    "tree": [9] + [1] * 15,
    "13 open": [1, 0, 0, 0] + [1] * 12,
    "12 open": [0] * 4 + [1] * 12,
}
TILES = {name: number for number, name in enumerate(MEGATILES)} | {"rough": 16 + 1}


def tileset_tables():
    groups = np.zeros((2, 26), "<u2")
    groups[:, 10 : 10 + len(MEGATILES)] = range(len(MEGATILES))
    groups[1, 1] = 0x80
    return {".cv5": groups.tobytes(), ".vf4": np.array([*MEGATILES.values()], "<u2").tobytes()}


def write_tilesets(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for suffix, table in tileset_tables().items():
        (folder / f"jungle{suffix}").write_bytes(table)
    return folder


def section(name, data=b"", length=None):
    return struct.pack("<4si", name, len(data) if length is None else length) + data


def unit(number, x, y, owner=11, amount=0, valid=0x10):
    return struct.pack("<4xHHH4xHB3xI12x", x, y, number, valid, owner, amount)


def sprite(number, x, y, flags=0, owner=11):
    return struct.pack("<HHHBxH", number, x, y, owner, flags)


def scenario(tiles=None, units=b"", sprites=b""):
    """Return a jungle scenario, by default 16 x 12 tiles of dirt."""
    tiles = np.full((12, 16), TILES["dirt"]) if tiles is None else tiles
    return (
        section(b"VER ", b"\xcd\0")
        + section(b"ERA ", struct.pack("<H", 4))
        + section(b"DIM ", struct.pack("<HH", *tiles.shape[::-1]))
        + section(b"MTXM", tiles.astype("<u2").tobytes())
        + section(b"UNIT", units)
        + section(b"THG2", sprites)
    )


def implode(data):
    """Return PKWARE's packing of `data`, with its simplest match: 3 repeats of the last byte."""
    bits, place = "", 0
    while place < len(data):
        if place and data[place : place + 3] == data[place - 1 : place] * 3:
            bits, place = bits + "1" + "11" + "11" + "0000", place + 3
        else:
            bits, place = bits + "0" + f"{data[place]:08b}"[::-1], place + 1
    return b"\0\4" + int(bits[::-1], 2).to_bytes(len(bits) // 8 + 1, "little")


PACKERS = {
    "plain": (0, None),
    "implode": (mpq.FLAG_IMPLODE, implode),
    "pkware": (mpq.FLAG_COMPRESS, lambda data: b"\x08" + implode(data)),
    "zlib": (mpq.FLAG_COMPRESS, lambda data: b"\x02" + zlib.compress(data)),
    "bzip2": (mpq.FLAG_COMPRESS, lambda data: b"\x10" + bz2.compress(data)),
}


def archive(*files, packer="zlib", claim=None, single=False):
    """Return an MPQ archive of encrypted `(name, data)` or `(name, data, locale)` files."""
    flags, pack = PACKERS[packer]
    flags |= mpq.FLAG_EXISTS | mpq.FLAG_ENCRYPTED | mpq.FLAG_SINGLE_UNIT * single
    body, blocks, slots = b"", b"", {}
    for index, (name, data, *locale) in enumerate(files):
        key = mpq._hash(name.split("\\")[-1], 3)
        sectors = [data] if single else [data[at : at + 512] for at in range(0, len(data), 512)]
        if pack:
            sectors = [min(sector, pack(sector), key=len) for sector in sectors]
        stored = b"".join(mpq._encrypt(sector, key + n) for n, sector in enumerate(sectors))
        if pack and not single:
            edges = np.cumsum([4 * len(sectors) + 4, *map(len, sectors)]).astype("<u4")
            stored = mpq._encrypt(edges.tobytes(), key - 1) + stored
        blocks += struct.pack("<4I", 32 + len(body), len(stored), claim or len(data), flags)
        body += stored
        home = mpq._hash(name, 0)
        slot = next(at % 8 for at in range(home, home + 8) if at % 8 not in slots)
        slots[slot] = struct.pack("<4I", mpq._hash(name, 1), mpq._hash(name, 2), sum(locale), index)
    hashes = b"".join(slots.get(slot, b"\xff" * 16) for slot in range(8))
    at = 32 + len(body)
    size = at + len(hashes) + len(blocks)
    return (
        struct.pack("<4sIIHH4I", b"MPQ\x1a", 32, size, 0, 0, at, at + len(hashes), 8, len(files))
        + body
        + mpq._encrypt(hashes, mpq._hash("(hash table)", 3))
        + mpq._encrypt(blocks, mpq._hash("(block table)", 3))
    )


def map_archive(data, **settings):
    return archive((mpq.SCENARIO_PATH, data), **settings)
