"""Keys outlive changes elsewhere on a map; unknown amounts stay unknown; scraps are marked."""

import numpy as np
import pytest

import pipeline
from pipeline.model.keys import place_keys
from pipeline.model.objects import MapObject
from tests.grids import EXAMPLE
from tests.stored import rooms

KINDS = ("obstacles", "regions", "chokepoints", "bases", "areas")


def test_a_wall_elsewhere_changes_ids_but_no_key(analyze):
    before = analyze(rooms(0))
    walkable = before.terrain.walkable.copy()
    walkable[:, 12:15] = False
    walkable[18:22, 12:15] = True
    after = analyze(walkable)
    for kind, shape in (("regions", "polygon"), ("chokepoints", "line"), ("obstacles", "polygon")):
        pairs = [
            (old, new)
            for old in getattr(before, kind)
            for new in getattr(after, kind)
            if getattr(old, shape).equals(getattr(new, shape))
        ]
        assert len(pairs) >= 4 and any(old.id != new.id for old, new in pairs)
        assert all(old.key == new.key for old, new in pairs)


@pytest.mark.parametrize("kind", KINDS)
def test_keys_are_the_same_everywhere(db, tmp_path, kind):
    m = db.analyze(pipeline.read(EXAMPLE))
    keys = [feature.key for feature in getattr(m, kind)]
    assert len(set(keys)) == len(keys) > 0
    stored = db.sql(f"SELECT key FROM terrain.{kind} WHERE map = %s ORDER BY id", [m.name])
    assert [row["key"] for row in stored] == m.layers()[kind].columns["key"].values == keys
    m.save(tmp_path / "m.npz")
    for other in (pipeline.load(tmp_path / "m.npz"), m.with_buildings([(64, 64, 2, 2)])):
        assert [feature.key for feature in getattr(other, kind)] == keys


def test_features_in_one_place_get_different_keys():
    places = [(3, -1), (8 - 1e-12, 0), (3.5, -0.5)]
    assert place_keys("base", places, 2) == ["base_1_-1", "base_4_0", "base_1_-1_2"]


def test_an_unknown_amount_is_not_zero(db, analyze):
    def line(x, amounts):
        return [MapObject("mineral", x, 14 + 2 * n, 2, 2, amount=a) for n, a in enumerate(amounts)]

    objects = [*line(4, [100] * 5), *line(76, [100, 100, None, 100, 100])]
    m = analyze(np.ones((40, 80), bool), objects=objects)
    stored = db.table(
        "SELECT minerals, gas FROM terrain.bases WHERE map = %s ORDER BY id", [m.name]
    )
    assert stored[1] == [(500, 0), (None, 0)]
    assert [(base.minerals, base.gas) for base in db.map(m.name).bases] == stored[1]
    assert m.layers()["bases"].columns["minerals"].values == [500, None]


def test_metrics_are_in_tiles_and_leave_scraps_out(db, analyze):
    walkable = rooms(0).walkable.copy()
    walkable[:, 126:129] = False
    names = [analyze(walkable, transform=(size, 0, 0, 0, size, 0)).name for size in (1, 8)]
    assert [region.is_scrap for region in db.map(names[0]).regions].count(True) == 1
    small, large = (db.sql("SELECT * FROM terrain.metrics WHERE map = %s", [n])[0] for n in names)
    assert small | {"map": "", "tile_size": 8} == pytest.approx(large | {"map": ""})
    wanted = {"width": 160, "regions": 4, "scraps": 1, "dead_ends": 2, "chokepoint_width": 4}
    assert {name: small[name] for name in wanted} == wanted and small["rush_distance"] is None

    m = db.analyze(pipeline.read(EXAMPLE))
    [row] = db.sql("SELECT * FROM terrain.metrics WHERE map = %s", [m.name])
    a, b = (base for base in m.bases if base.is_start)
    assert row["rush_distance"] * row["tile_size"] == m.base_distances[a.id - 1, b.id - 1]
    naturals = [role.distance for role in m.roles if role.role == "natural"]
    assert row["natural_distance"] * row["tile_size"] == pytest.approx(np.mean(naturals))
