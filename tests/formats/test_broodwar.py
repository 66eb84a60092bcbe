import struct
import tracemalloc

import numpy as np
import pytest
from chklib.mpq import SCENARIO_PATH

from pipeline.formats import read
from tests.formats.samples import (
    PACKERS,
    TILES,
    archive,
    map_archive,
    refusal,
    scenario,
    section,
    sprite,
    tileset_tables,
    unit,
    write_tilesets,
)
from tests.shared import MAPS, real_maps

SCENARIO = scenario(units=unit(176, 64, 48, amount=1500) + unit(214, 256, 144, owner=0))


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setenv("TERRAIN_TILESETS", str(write_tilesets(tmp_path / "tables")))

    def save(data, name="map.chk"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@pytest.mark.parametrize("path", real_maps("broodwar-files/*.sc[mx]"))
def test_a_real_file_gives_its_map_folder(path):
    terrain = read(path, tilesets=path.parent / "tilesets")
    folder = read(next(MAPS.glob(f"broodwar/*/{path.stem}")))
    assert terrain.fingerprint == folder.fingerprint
    # Medusa's folder has the 0 that its stacked minerals hold but do not mark as valid.
    unmarked = {0: 1500} if path.stem == "medusa-2-2" else {}
    assert [(o.name, o.amount) for o in terrain.objects if o.kind != "marker"] == [
        (o.name, unmarked.get(o.amount, o.amount)) for o in folder.objects if o.kind != "marker"
    ]


@pytest.mark.parametrize(
    ("tile", "cells", "buildable", "height"),
    [
        ("water", 0, False, 0),
        ("dirt", 16, True, 0),
        ("rough", 16, False, 0),
        ("high", 16, True, 4),
        ("mid", 16, True, 2),
        ("low", 16, True, 0),
        ("tree", 16, True, 1),
        ("13 open", 13, True, 0),
        ("12 open", 12, False, 0),
    ],
)
def test_what_a_tile_means(saved, tile, cells, buildable, height):
    tiles = np.zeros((12, 16), int)
    tiles[2, 3] = TILES[tile]
    terrain = read(saved(scenario(tiles)))
    assert terrain.walkable[8:12, 12:16].sum() == terrain.walkable.sum() == cells
    assert (terrain.buildable[8, 12], terrain.height[8, 12]) == (buildable, height)
    assert not (tile == "13 open" and terrain.walkable[8, 13:16].any())


def test_the_console_closes_the_bottom(saved):
    terrain = read(saved(SCENARIO))
    expected = np.ones((48, 64), bool)
    expected[-4:] = expected[-8:, :20] = expected[-8:, -20:] = False
    assert np.array_equal(terrain.walkable, expected)
    assert np.array_equal(terrain.buildable, expected)
    assert (terrain.profile.name, terrain.cell_size, terrain.name) == ("broodwar", 8, "map")


def test_objects(saved):
    units = unit(177, 64, 48, 3, 8) + unit(188, 128, 96, amount=5000) + unit(214, 256, 144, 0)
    units += unit(36, 300, 40) + unit(90, 340, 40) + unit(111, 400, 64, owner=0)
    units += unit(999, 30, 200) + b"\xff" * 36
    sprites = sprite(174, 240, 250) + sprite(174, 100, 250, flags=0x1000)
    terrain = read(saved(scenario(units=units, sprites=sprites)))
    assert [(*o[:5], o.amount) for o in terrain.objects] == [
        ("building", 30, 200, 32, 32, None),
        ("destructible", 240, 250, 224, 96, None),
        ("destructible", 300, 40, 32, 32, None),
        ("geyser", 128, 96, 128, 64, 5000),
        ("marker", 340, 40, 32, 32, None),
        ("mineral", 64, 48, 64, 32, 8),
        ("start", 256, 144, 128, 96, None),
    ]


def test_objects_are_those_that_the_game_makes(saved):
    units = unit(214, 999, 64, 0) + unit(214, 256, 144, 0) + unit(214, 400, 144, 1)
    units += unit(177, 64, 48, amount=8, valid=0) + unit(188, 128, 96, valid=0)
    sprites = sprite(174, 240, 250, owner=0) + sprite(205, 100, 250, owner=0)
    terrain = read(saved(scenario(units=units, sprites=sprites)))
    assert [(o.kind, o.x, o.amount) for o in terrain.objects] == [
        ("geyser", 128, 5000),
        ("marker", 100, None),
        ("mineral", 64, 1500),
        ("start", 256, None),
        ("start", 400, None),
    ]


def test_one_stray_tile_in_a_thousand_is_blocked(saved, caplog):
    tiles = np.full((40, 50), TILES["dirt"])
    tiles[3, 7:9] = 9999
    terrain = read(saved(scenario(tiles)))
    assert terrain.walkable[12, 27:37].tolist() == [True, *[False] * 8, True]
    assert not terrain.buildable[12, 28] and "at (7, 3), (8, 3)" in caplog.text
    tiles[9, 9] = 9999
    assert "newer version" in refusal(saved(scenario(tiles)))


def test_a_protected_scenario(saved):
    dirt = np.full(16 * 12, TILES["dirt"], "<u2").tobytes()
    hidden = section(b"UNIT", unit(214, 256, 144)) + section(b"SKIP", length=8)
    protected = (
        section(b"DIM ", struct.pack("<HH", 64, 64))
        + section(b"ERA ", struct.pack("<H", 0xFF04))
        + section(b"MTXM", b"\7\0" * 10 + dirt + b"odd")
        + section(b"MTXM", dirt[:19])
        + section(b"DIM ", struct.pack("<HH", 16, 12))
        + section(b"UNIT", unit(176, 64, 48, amount=1500) + b"odd")
        + section(b"JUNK", hidden)
        + section(b"BACK", length=-len(hidden) - 8)
        + section(b"THG2")
        + section(b"\0\1\2\3", b"end", length=2**30)
    )
    assert read(saved(protected)).digest == read(saved(SCENARIO)).digest


@pytest.mark.parametrize("single", [False, True])
@pytest.mark.parametrize("packer", PACKERS)
def test_archives(saved, packer, single):
    data = SCENARIO + section(b"STR ", bytes(1000))
    path = saved(map_archive(data, packer=packer, single=single), "[투혼] 1.3.SCX")
    assert read(path).digest == read(saved(SCENARIO)).digest
    assert read(path).name == "[투혼] 1.3"


def test_protected_archives(saved):
    expected = read(saved(SCENARIO)).digest
    lying = bytearray(map_archive(SCENARIO))
    struct.pack_into("<IIH", lying, 4, 0xDEAD, 0xFFFFFFF, 77)
    lying[27] = 0x10
    decoy = (SCENARIO_PATH, scenario(np.zeros((40, 40), int)))
    for data in (
        bytes(lying),
        bytes(512) + map_archive(SCENARIO),
        archive(decoy, (SCENARIO_PATH, SCENARIO, 0x409)),
        archive((SCENARIO_PATH, b"decoy"), (SCENARIO_PATH, SCENARIO)),
    ):
        assert read(saved(data, "map.scm")).digest == expected


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (SCENARIO + section(b"LOOP", length=-8), f"'LOOP' at byte {len(SCENARIO)} loops"),
        (SCENARIO[:100], "'MTXM' at byte 32 is cut short"),
        (SCENARIO[:-4], "no 'THG2' section"),
        (SCENARIO[:32], "no 'MTXM' section"),
        (SCENARIO + section(b"DIM ", b"\xff" * 4), "claims 65535 x 65535 tiles"),
        (SCENARIO + section(b"MTXM") * 1001, "over 1000 times"),
        (scenario(units=unit(176, 512, 9)), "entry 1: Resource_Mineral_Field at (512, 9) is off"),
        (scenario(np.full((12, 16), 99)), "tile 99 at (0, 0) is not in the jungle tileset"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_scenarios(saved, data, message):
    assert message in refusal(saved(data))


def test_bad_archives(saved):
    whole = archive((SCENARIO_PATH, SCENARIO), ("(listfile)", b"x"))
    for size in range(1, len(whole), 7):
        assert "not a whole MPQ archive" in refusal(saved(whole[:size], "map.scx"))
    assert "scenario.chk" in refusal(saved(archive(("war3map.j", b"x")), "map.scx"))
    assert "the limit" in refusal(saved(map_archive(SCENARIO, claim=2**31), "map.scx"))


@pytest.mark.parametrize("packer", ["zlib", "bzip2"])
def test_a_sector_is_not_unpacked_past_its_size(saved, packer):
    path = saved(map_archive(bytes(2**23), packer=packer, single=True, claim=20000), "bomb.scx")
    assert "does not unpack to the 20000 bytes" in refusal(path)
    tracemalloc.start()
    refusal(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**22


def test_tilesets_in_any_case_and_place(saved, tmp_path):
    path, tables = saved(SCENARIO), tileset_tables()
    expected = read(path).digest
    (loose := tmp_path / "loose" / "TileSet").mkdir(parents=True)
    for suffix, table in tables.items():
        (loose / f"Jungle{suffix.upper()}").write_bytes(table)
    (game := tmp_path / "game").mkdir()
    old = ("TileSet\\Jungle.cv5", bytes(104)), ("TileSet\\Jungle.vf4", tables[".vf4"])
    (game / "STARDAT.MPQ").write_bytes(archive(*old, packer="implode"))
    (game / "BrooDat.mpq").write_bytes(archive(("tileset\\jungle.cv5", tables[".cv5"])))
    (game / "patch_rt.mpq").write_bytes(archive(("rez\\other.bin", b"x")))
    for source in (loose, loose.parent, game):
        assert read(path, tilesets=source).digest == expected
    assert not read(path, tilesets=game / "STARDAT.MPQ").walkable.any()


def test_missing_tilesets(saved, tmp_path, monkeypatch):
    path = saved(SCENARIO)
    (tmp_path / "tables" / "jungle.vf4").write_bytes(b"short")
    assert "jungle.vf4 is cut short" in refusal(path)
    monkeypatch.delenv("TERRAIN_TILESETS")
    for source in (None, tmp_path, tmp_path / "nowhere"):
        message = refusal(path, tilesets=source)
        assert all(word in message for word in ("jungle.cv5", "--tilesets", "StarDat.mpq"))
    assert "--invert does not apply" in refusal(path, invert=True)
