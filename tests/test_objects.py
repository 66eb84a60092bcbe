import math

import numpy as np
import pytest
import shapely

from pipeline import Terrain


@pytest.mark.parametrize("degrees", [0, 90, 180, 30, 45, 200])
@pytest.mark.parametrize("flip", [1, -1])
def test_a_box_lies_along_the_axes_of_the_map_on_any_grid(degrees, flip):
    cos, sin = (2 * round(f(math.radians(degrees)), 15) for f in (math.cos, math.sin))
    bare = Terrain(np.ones((40, 40), bool), transform=(cos, -sin * flip, 7, sin, cos * flip, 9))
    x, y = bare.frame.to_map((20.2, 19.7))
    shed = {"kind": "building", "x": x, "y": y, "width": 21, "height": 5}
    covered = ~bare.replace(objects=[shed]).passable()
    inside = shapely.box(x - 10.5, y - 2.5, x + 10.5, y + 2.5)
    assert (covered.ravel() == shapely.contains_xy(inside, bare.frame.centres(range(1600)))).all()

    post = bare.replace(objects=[shed | {"width": 0.1, "height": 0.1}])
    assert not post.passable()[19, 20]
