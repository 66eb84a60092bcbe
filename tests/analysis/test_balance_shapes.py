import numpy as np
import pytest
import shapely

import pipeline
from tests.analysis.test_roles import FRONT, MAIN, arena, unequal
from tests.grids import box
from tests.render.maps import EXAMPLE


def test_each_measure_has_its_tolerance_and_the_shape_that_was_measured(analyze, db):
    m = analyze(pipeline.read(EXAMPLE))
    for row in db.balance(m.name):
        assert row["is_unequal"] == (row["spread"] > row["tolerance"] + 1e-9)
        parts = shapely.get_parts(shapely.from_wkt(row["shape"]))
        assert len(parts) or not row["value"]
        if row["measure"].endswith("ground distance"):
            ways = [m.distance(*line.coords) for line in parts]
            assert row["value"] == pytest.approx(sum(ways) / len(ways), rel=1e-3)
        elif row["measure"].endswith("distance"):
            assert row["value"] == pytest.approx(shapely.length(parts).mean())
        elif row["measure"].endswith("entrances"):
            assert row["value"] == len(parts)
        elif row["measure"] == "natural room to build":
            assert row["value"] == pytest.approx(shapely.area(parts).sum())


def values(db, m, measure):
    return [row["value"] for row in db.balance(m.name) if row["measure"] == measure]


def test_room_to_build_does_not_depend_on_the_cuts(analyze, db):
    ground = arena((35, 27, 14, 2), (31, 29, 22, 22))  # each main has a yard
    cut, whole = analyze(ground), analyze(ground.replace(profile={"max_width": 6}))
    assert cut.region_at(MAIN).area < whole.region_at(MAIN).area
    assert cut.region_at(FRONT).area < whole.region_at(FRONT).area
    for measure in ("main room to build", "natural room to build"):
        assert values(db, cut, measure) == values(db, whole, measure)


def test_balance_names_ground_that_is_taken_from_a_natural(analyze, db):
    less = arena().walkable.copy()
    less[1:6, 60:80] = less[21:27, 62:76] = False
    for grid in ("buildable", "walkable"):
        assert unequal(db, analyze(arena().replace(**{grid: less}))) == {"natural room to build"}


def test_balance_names_a_base_that_one_start_lacks(analyze, db):
    kept = [o for o in arena().objects if o.position[0] > 25]
    assert "nearest resources" in unequal(db, analyze(arena().replace(objects=kept)))


def test_mining_distance_is_from_the_halls_edge(analyze, db):
    m = analyze(
        np.ones((30, 30), bool),
        objects=[box("start", 10, 10, 5, 5), *(box("mineral", 18, y, 2, 1) for y in range(10, 15))],
    )
    assert values(db, m, "main mining distance") == [4]
