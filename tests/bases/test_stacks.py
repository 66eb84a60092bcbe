import numpy as np

import pipeline
from pipeline.bases.sites import find_sites
from tests.grids import box


def test_a_stack_of_minerals_on_one_place_is_no_base():
    def sites(rows):
        minerals = [box("mineral", 10, row, 2, 1, amount=1500) for row in rows]
        return find_sites(pipeline.Terrain(np.ones((30, 30), bool), objects=minerals)).sites

    assert not sites([10] * 5) and len(sites(range(10, 15))) == 1
