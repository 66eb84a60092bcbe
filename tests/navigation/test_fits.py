"""One meaning of "fits", against shapely's buffers."""

import math

import numpy as np
import pytest
import shapely

from pipeline import Terrain
from pipeline.grid.clearance import room_for
from pipeline.grid.components import label_components
from pipeline.grid.cracks import without_cracks
from pipeline.grid.walkway import walkway
from tests.grids import box

#: In cells, of the radius.
TOLERANCE = 0.02


def cluttered(seed, radius):
    """Blocks and specks, about as far apart as the unit is wide."""
    random, side = np.random.default_rng(seed), round(14 + 10 * radius)
    ground = np.ones((side, side), bool)
    for _ in range(random.integers(15, 45)):
        (row, column), (rows, columns) = random.integers(side, size=2), random.geometric(0.5, 2)
        ground[row : row + rows, column : column + columns] = False
    return ground


def pieces(ground, radius, cells):
    """Return which piece of the space that a disc's centre can be in holds each of these cells."""
    row, column = np.nonzero(~np.pad(ground, 1))
    walls = shapely.union_all(shapely.box(column - 1, row - 1, column, row))
    space = shapely.box(0, 0, *ground.shape[::-1]) - walls.buffer(radius, quad_segs=16)
    row, column = np.nonzero(cells)
    return shapely.contains_xy(shapely.get_parts(space)[:, None], column + 0.5, row + 0.5).argmax(0)


def assert_joined_as_for_a_disc(room, ground, radius):
    ends = room_for(ground, radius + 2 * TOLERANCE) & room
    found = label_components(room, diagonal=False)[0][ends]
    must, may = (pieces(ground, radius + more, ends) for more in (TOLERANCE, -TOLERANCE))
    assert len(set(zip(must, found, strict=True))) == len(set(must)), "a way was missed"
    assert len(set(zip(found, may, strict=True))) == len(set(found)), "a gap was too narrow"


@pytest.mark.parametrize("radius", [0.6, 0.75, 0.95, 1.05, 1.25, 1.45, 1.55, 1.7, 2.2, 3.1])
def test_cells_are_joined_just_where_a_disc_passes(radius):
    for seed in range(8):
        ground = cluttered(seed, radius)
        assert_joined_as_for_a_disc(walkway(ground, radius), ground, radius)


@pytest.mark.parametrize("least", [2, 3, 4])
def test_closing_cracks_leaves_the_ways_of_the_smallest_unit(least):
    for seed in range(8):
        ground = cluttered(seed, least / 2)
        assert_joined_as_for_a_disc(without_cracks(ground, least), ground, least / 2 - 0.03)


@pytest.mark.parametrize(("least", "radius"), [(2, 1.05), (2, 1.45), (4, 2.2), (4, 3.1)])
def test_a_closed_crack_narrows_no_other_way(least, radius):
    for seed in range(12):
        ground = cluttered(seed, radius)
        room = walkway(without_cracks(ground, least), radius, ground)
        assert_joined_as_for_a_disc(room, ground, radius)


def slanted(across, down):
    ground = np.ones((40, 40), bool)
    ground[:17, :17] = ground[17 + down :, 17 + across :] = False
    return ground


@pytest.mark.parametrize("profile", ["generic", "sc2"])
@pytest.mark.parametrize("gap", [(1, 1), (0, 3), (1, 2), (3, 3), (2, 5), (4, 1)])
def test_a_unit_passes_just_if_it_is_no_wider_than_the_open_width(analyze, gap, profile):
    m = analyze(Terrain(slanted(*gap), profile=profile))
    width = math.ceil(math.hypot(*gap)) if profile == "sc2" else math.hypot(*gap)
    assert m.chokepoints[0].open_width == m.chokepoints[0].width == pytest.approx(width)
    assert m.distance((33, 7), (7, 33), width / 2) < math.inf
    assert m.distance((33, 7), (7, 33), width / 2 + 0.01) == math.inf


@pytest.mark.parametrize("seed", range(12))
def test_the_open_width_of_a_cluttered_door_is_that_of_the_widest_unit(analyze, seed):
    random, ground = np.random.default_rng(seed), np.ones((40, 64), bool)
    ground[:15, 29:35] = ground[25:, 29:35] = False
    clutter = random.integers((27, 15), (37, 25), (4, 2)).tolist()
    for x, y in clutter[:2]:
        ground[y, x] = False
    m = analyze(ground, objects=[box("destructible", x, y, 1, 1) for x, y in clutter[2:]])
    width = min(door.open_width for door in m.chokepoints)
    assert m.distance((10, 20), (54, 20), width / 2) < math.inf
    assert m.distance((10, 20), (54, 20), width / 2 + 0.01) == math.inf


def test_a_gap_in_bare_ground_that_no_unit_fits_is_closed(analyze):
    for gap, is_open in ((1, 1), False), ((0, 1), False), ((0, 2), True), ((1, 2), True):
        m = analyze(slanted(*gap), profile={"min_gap": 2})
        assert m.connected((33, 7), (7, 33)) == is_open == (not m.chokepoints[0].blocked)
