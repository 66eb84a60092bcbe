import numpy as np
import pytest

from pipeline import TerrainError


@pytest.mark.parametrize("kind", ["i2", ">f8", np.longdouble])
def test_masked_cells_count_for_nothing(db, analyze, kind):
    name, values = analyze(np.ones((10, 12))).name, np.full((10, 12), 3, kind)
    values[::2] = -9999
    db.store_field(name, "heat", np.ma.masked_less(values, 0))
    summed = "SELECT sum, min FROM terrain.field_by_region WHERE map = %s"
    assert db.sql(summed, [name]) == [{"sum": 180, "min": 3}]
    with pytest.raises(TerrainError, match="rows of one length"):
        db.store_field(name, "heat", [[1], [1, 2]])
