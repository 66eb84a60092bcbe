"""`terrain.crossings` against shapely, segment by segment."""

from itertools import pairwise

import numpy as np
import pytest
import shapely

import pipeline
from tests.grids import EXAMPLE
from tests.stored import rooms


def crossings(db, m, line):
    return db.sql("SELECT * FROM terrain.crossings(%s, %s::geometry)", [m.name, line.wkb_hex])


@pytest.mark.parametrize("transform", [None, (2, 0, 5e5, 0, -2, 4e6), (0.6, -0.8, 7, 0.8, 0.6, 0)])
def test_crossings_are_in_order_with_their_direction(db, analyze, transform):
    m = analyze(rooms(0).replace(transform=transform) if transform else pipeline.read(EXAMPLE))
    cells = np.random.default_rng(0).uniform(0, (m.frame.columns, m.frame.rows), (200, 2))
    points, expected = m.frame.to_map(cells), []
    for a, b in pairwise(points):
        step = shapely.LineString([a, b])
        met = [c for c in m.chokepoints if c.line.intersects(step)]
        for c in sorted(met, key=lambda c: step.project(c.line.intersection(step))):
            way = int(np.sign((b - a) @ c.direction))
            expected.append((c.id, c.key, *c.regions[::way], way))
    line = shapely.LineString(points)
    found = crossings(db, m, line)
    assert len(expected) > 10 and [tuple(row.values())[1:6] for row in found] == expected
    assert [row["n"] for row in found] == list(range(1, len(found) + 1))
    assert all(line.interpolate(row["distance"]).distance(row["geom"]) < 1e-6 for row in found)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(
    ("steps", "ways"),
    [
        ([-2, 0, 2], [1]),
        ([-2, 0, 0, 2, 2, 0, -2], [1, -1]),
        ([-2, 0, -2], []),
        ([0, 2], []),
        ([-2, 0], []),
        ([0, 0], []),
    ],
)
def test_a_point_on_the_line_counts_once_and_only_if_it_is_passed(db, steps, ways, side):
    m = db.analyze(rooms(0), "crossed")
    door = m.chokepoints[0]
    line = shapely.LineString(door.center + np.outer(steps, door.direction) * side)
    assert [row["direction"] * side for row in crossings(db, m, line)] == ways


def test_a_crossing_has_the_time_of_a_measured_line(db):
    m = db.analyze(rooms(0), "crossed")
    x, y = m.chokepoints[0].center
    line = f"LINESTRING M ({x - 1} {y} 10, {x + 3} {y} 50)"
    found = db.sql("SELECT ST_M(geom) FROM terrain.crossings(%s, %s::geometry)", [m.name, line])
    assert found == [{"st_m": 20}]
    lone = "SELECT * FROM terrain.crossings('crossed', ST_MakeLine(ARRAY[ST_Point(1, 1)]))"
    assert db.sql(lone) == []
    with pytest.raises(pipeline.TerrainError, match="a trajectory is a LineString"):
        crossings(db, m, shapely.Point(x, y))
