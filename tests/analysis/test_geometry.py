"""The steps before PostGIS, each against an independent answer."""

import numpy as np
import pytest
import shapely
from scipy import ndimage, spatial

import pipeline
from pipeline.geometry.contours import trace_obstacles
from pipeline.geometry.delaunay import triangulate
from pipeline.geometry.prune import medial_axis
from pipeline.geometry.simplify import simplify
from pipeline.geometry.voronoi import voronoi
from pipeline.grid.components import find_runs, label_components
from tests.grids import carve, random_terrain, two_rooms

NO_PINS = np.empty(0, np.intp)


def obstacles(contours):
    points, offsets, ids = simplify(contours, NO_PINS).rings
    first_rings = np.bincount(ids, minlength=1).cumsum()
    return shapely.from_ragged_array(shapely.GeometryType.POLYGON, points, (offsets, first_rings))


@pytest.mark.parametrize("diagonal", [False, True])
def test_components_and_their_holes_are_scipys(diagonal):
    rng = np.random.default_rng(0)
    own, other = (np.ones((3, 3)), None) if diagonal else (None, np.ones((3, 3)))
    for _ in range(60):
        mask = rng.random(rng.integers(1, 30, 2)) < rng.random()
        expected, count = ndimage.label(mask, own)
        assert np.array_equal(label_components(mask, diagonal)[0], expected)
        holes = ndimage.label(~np.pad(mask, 1), other)[1] - 1
        assert find_runs(mask, diagonal).holes[1 : count + 1].sum() == holes


@pytest.mark.parametrize("seed", range(12))
def test_obstacles_are_valid_and_hold_just_the_blocked_centres(seed):
    contours = trace_obstacles(random_terrain(seed))
    polygons = obstacles(contours)
    assert shapely.is_valid(polygons).all()
    ground = contours.ground[1:-1, 1:-1]
    rows, columns = np.indices(ground.shape) + 0.5
    covered = sum(shapely.intersects_xy(polygon, columns, rows) for polygon in polygons)
    assert np.array_equal(covered + ground, np.ones(ground.shape))


def test_a_staircase_becomes_one_edge_that_stays_on_the_border():
    rows, columns = np.indices((40, 40))
    [polygon] = obstacles(trace_obstacles(pipeline.Terrain(rows + columns >= 20)))
    assert len(polygon.exterior.coords) <= 6
    assert polygon.bounds == (0, 0, 20, 20)


def test_an_obstacle_keeps_its_hole():
    grid = ~carve(40, 40, (5, 5, 30, 30)) | carve(40, 40, (10, 10, 20, 20))
    [polygon] = obstacles(trace_obstacles(pipeline.Terrain(grid)))
    assert polygon.equals(shapely.box(5, 5, 35, 35) - shapely.box(10, 10, 30, 30))


def test_specks_are_left_out_but_not_a_thin_wall_of_the_same_area():
    grid = ~carve(40, 40, (5, 5, 3, 3), (20, 5, 1, 9))
    [polygon] = obstacles(trace_obstacles(pipeline.Terrain(grid)))
    assert polygon.bounds == (20, 5, 21, 14)


def test_triangulation_is_delaunay_on_a_lattice_full_of_ties():
    sites = np.random.default_rng(0).integers(0, 25, (400, 2)).astype(np.int32)
    points, origin, _ = triangulate(sites, 24, 24)
    origin = origin.reshape(-1, 4)[1:, :3]
    corners = points[origin]
    assert shapely.area(shapely.polygons(corners)).sum() == 26 * 26
    assert len(np.unique(origin)) == len(np.unique(sites, axis=0)) + 4
    offsets = corners[:, None] - points[None, :, None]
    lifted = np.concatenate([offsets, np.square(offsets).sum(axis=3, keepdims=True)], axis=3)
    assert np.linalg.det(lifted).max() < 0.5


@pytest.mark.parametrize("seed", range(8))
def test_voronoi_vertices_are_as_far_from_the_walls_as_they_say(seed):
    contours = trace_obstacles(random_terrain(seed))
    diagram = voronoi(contours)
    nearest, _ = spatial.KDTree(diagram.sites).query(diagram.position)
    assert np.allclose(diagram.radius, nearest)
    assert diagram.area.sum() == contours.ground.sum()


def test_the_medial_axis_of_two_rooms_is_the_line_between_their_centres():
    diagram = voronoi(trace_obstacles(pipeline.Terrain(two_rooms())))
    x, y = diagram.position[diagram.ends[medial_axis(diagram, 2)]].reshape(-1, 2).T
    assert np.abs(y - 11).max() <= 0.5
    assert (x.min(), x.max()) == pytest.approx((11, 33), abs=0.5)
