import numpy as np
import pytest
from rasterio.crs import CRS
from rasterio.transform import Affine

from pipeline import Terrain, TerrainError, get_profile
from tests.grids import box

OPEN = np.ones((8, 12), bool)


def test_smaller_grids_are_enlarged_and_the_input_is_copied():
    given = OPEN.copy()
    terrain = Terrain(given, buildable=[[255, 0, 0], [0, 0, 0]], height=np.full((4, 6), 2.5))
    given[:] = False
    assert terrain.walkable.all() and terrain.buildable.sum() == 16 and terrain.height.mean() == 2.5


@pytest.mark.parametrize("listed", [[[9, 5]], np.array([[9, 5]])])
def test_an_object_covers_the_centres_in_its_box_or_the_cells_it_lists(listed):
    objects = [
        box("mineral", 16, 8, 16, 8),
        box("building", 0, 0, 96, 64, cells=listed),
    ]
    objects += [
        box("start", 0, 0, 32, 32),
        {"kind": "geyser", "x": 3, "y": 60, "width": 1, "height": 1},
    ]
    blocked = ~Terrain(OPEN, objects=objects, cell_size=8).passable()
    assert np.argwhere(blocked).tolist() == [[1, 2], [1, 3], [5, 9], [7, 0]]


def test_the_fingerprint_ignores_amounts_and_order_but_the_digest_has_the_amounts():
    objects = [box("mineral", 2, 2, 2, 1, amount=5), box("geyser", 5, 5, 3, 3)]
    one = Terrain(OPEN, objects=objects)
    other = Terrain(OPEN * 255, objects=[objects[1], {**objects[0], "amount": 6}])
    assert one.fingerprint == other.fingerprint and one.digest != other.digest
    assert one.fingerprint != Terrain(OPEN, objects=objects[:1]).fingerprint


@pytest.mark.parametrize("added", [16, 250, -40, 0.3, 1000.7])
def test_the_fingerprint_has_the_relief_and_not_the_heights(added):
    ground = OPEN.copy()
    ground[0] = False
    height = np.arange(96).reshape(8, 12) * ground
    one, raised = Terrain(ground, height=height), Terrain(ground, height=height + added * ground)
    assert one.fingerprint == raised.fingerprint and one.digest != raised.digest
    assert one.fingerprint == Terrain(ground, height=height + added).fingerprint
    assert one.fingerprint != Terrain(ground, height=height * 2).fingerprint


def test_the_fingerprint_has_what_a_blocker_covers_and_not_what_it_is_called():
    def with_blocker(kind, **more):
        return Terrain(OPEN, objects=[box(kind, 1, 2, 2, 1, **more), box("geyser", 5, 5, 3, 3)])

    mineral, rock = with_blocker("mineral"), with_blocker("destructible", cells=[[1, 2], [2, 2]])
    assert mineral.fingerprint == rock.fingerprint and mineral.digest != rock.digest
    assert mineral.fingerprint != with_blocker("building").fingerprint
    assert mineral.fingerprint != with_blocker("mineral", cells=[[1, 2]]).fingerprint


def test_a_plate_is_walked_over_but_not_built_on():
    markers = [box("marker", 2, 2, 2, 2, name="UnbuildablePlates"), box("marker", 8, 3, 2, 2)]
    terrain = Terrain(OPEN, objects=markers)
    assert terrain.walkable.all() and terrain.passable().all()
    assert np.argwhere(~terrain.buildable).tolist() == [[2, 2], [2, 3], [3, 2], [3, 3]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"walkable": np.broadcast_to(True, (8193, 8193))}, "the limit is 8192 x 8192"),
        ({"walkable": np.ones((0, 4))}, "empty"),
        ({"walkable": np.ones((4, 4, 3))}, "2-D"),
        ({"walkable": [[1, 0], [1]]}, "rows of one length"),
        ({"walkable": [[0.2, 0.9]]}, "threshold it first"),
        ({"height": np.ones((3, 5))}, "whole factor"),
        ({"height": np.full((8, 12), np.nan)}, "finite"),
        ({"cell_size": 0}, "positive"),
        ({"transform": (1, 0, 0, 0, 2, 0)}, "square"),
        ({"transform": (1, 0, 0)}, "six numbers"),
        ({"transform": 1}, "six numbers"),
        ({"transform": (1, 0, 0, 0, 1, None)}, "transform must be a number"),
        ({"crs": "garbage"}, "EPSG:n or WKT"),
        ({"crs": ["EPSG", 32632]}, "EPSG:n or WKT"),
        ({"crs": "epsg:4326"}, "must be projected"),
        ({"crs": CRS.from_epsg(6318).to_wkt()}, "must be projected"),
        ({"crs": CRS.from_epsg(6318).to_wkt(version="WKT2_2019")}, "must be projected"),
        ({"objects": [box("dragon", 1, 1, 1, 1)]}, "object 1: unknown kind 'dragon'"),
        ({"objects": [box("mineral", 40, 1, 1, 1)]}, "object 1: .* off the map"),
        ({"objects": [{"kind": "mineral", "x": 1, "y": 1}]}, "width must be a number"),
        ({"objects": [box("mineral", 1, 1, 1, 1, ammount=5)]}, "object 1: .* did you mean amount"),
        ({"profile": "quake"}, "unknown profile"),
        ({"profile": {"neck": 1}}, "unknown setting 'neck'"),
        ({"profile": {"neck_ratio": 2}}, "from 0.01 to 1"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(TerrainError, match=message):
        Terrain(**{"walkable": OPEN} | arguments)


@pytest.mark.parametrize("crs", ["epsg:32632", 32632, np.int32(32632), CRS.from_epsg(32632)])
def test_a_crs_has_one_spelling(crs):
    frame = Terrain(OPEN, transform=Affine(2, 0, 5, 0, -2, 9), crs=crs).frame
    assert (frame.crs, frame.srid, frame.transform) == ("EPSG:32632", 32632, (2, 0, 5, 0, -2, 9))


def test_a_crs_with_no_code_becomes_one_line_of_wkt():
    crs = CRS.from_dict(proj="aeqd", lon_0=170, datum="WGS84")
    for given in (crs, crs.to_wkt(version="WKT2_2019"), crs.to_wkt().replace("],", "],\n  ")):
        name = Terrain(OPEN, crs=given).frame.crs
        assert name.isprintable() and CRS.from_wkt(name) == crs


def test_an_object_may_have_keys_of_another_program():
    assert Terrain(OPEN, objects=[box("start", 1, 1, 1, 1, owner=2) | {7: 0}]).objects


def test_a_profile_file_extends_a_built_in_one(tmp_path):
    path = tmp_path / "mine.TOML"
    path.write_bytes(b'\xef\xbb\xbfextends = "sc2"\r\nmin_radius = 7\r\n')
    assert get_profile(path) == get_profile("sc2").replace(name="mine", min_radius=7)
    path.write_text("min_radius = ")
    with pytest.raises(TerrainError, match=r"mine\.TOML: "):
        get_profile(path)
