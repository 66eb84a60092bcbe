import pytest
import shapely

import pipeline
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
