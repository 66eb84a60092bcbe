"""What must hold for the analysis of any map."""

import numpy as np
import shapely
from scipy import ndimage, sparse

from pipeline.grid.cracks import without_cracks


def check(m):
    _check_regions(m)
    _check_chokepoints(m)
    _check_cover(m)


def check_homes(m):
    """No main or natural shares its region with another base."""
    for base in (m.bases[role.base - 1] for role in m.roles if role.role != "third"):
        assert not base.resources or m.regions[base.region - 1].bases == (base.id,)


def _check_regions(m):
    polygons = np.array([r.polygon for r in m.regions] + [o.polygon for o in m.obstacles])
    assert [r.id for r in m.regions] == list(range(1, len(m.regions) + 1))
    assert (shapely.get_type_id(polygons) == shapely.GeometryType.POLYGON).all()
    assert shapely.is_valid(polygons).all()
    for region in m.regions:
        assert shapely.contains_xy(region.polygon, *region.center)
        assert m.region_at(region.center).id == region.id
    whole = m.labels.size * m.frame.cell_size**2
    assert np.isclose(shapely.area(polygons).sum(), whole)
    assert shapely.coverage_is_valid([r.polygon for r in m.regions])

    # The labels are the polygons' own.
    cells = np.flatnonzero(m.labels)
    cells = np.random.default_rng(0).choice(cells, min(len(cells), 2000))
    owners = polygons[m.labels.ravel()[cells].astype(int) - 1]
    shapely.prepare(owners)
    assert shapely.dwithin(owners, shapely.points(m.frame.centres(cells)), 1e-6).all()
    assert set(np.unique(m.labels)) - {0} == {r.id for r in m.regions}


def _check_chokepoints(m):
    corners = set(map(tuple, shapely.get_coordinates([o.polygon for o in m.obstacles]).tolist()))
    outlines = [set(map(tuple, shapely.get_coordinates(r.polygon).tolist())) for r in m.regions]
    for c in m.chokepoints:
        assert 0 < c.regions[0] < c.regions[1] <= len(m.regions)
        step = m.terrain.profile.width_step * m.frame.cell_size
        assert np.isclose(
            c.width, np.ceil(c.line.length / step - 1e-9) * step if step else c.line.length
        )
        assert 0 <= c.open_width <= c.width
        for end in c.line.coords:
            column, row = m.frame.to_grid(end).round()
            assert end in corners or column in (0, m.frame.columns) or row in (0, m.frame.rows)
            assert all(end in outlines[region - 1] for region in c.regions)
        step = np.multiply(c.direction, m.frame.cell_size / 1000)
        for region, point in zip(c.regions, (c.center - step, c.center + step), strict=True):
            assert shapely.contains_xy(m.regions[region - 1].polygon, *point)
            assert c.id in m.regions[region - 1].chokepoints


def _check_cover(m):
    """All ground but specks is in a region, and the region graph connects what the grid does."""
    ground = without_cracks(m.terrain.passable(kinds={"building"}), m.terrain.profile.obstacle_gap)
    patch, _ = ndimage.label(ground)
    assert not m.labels[~ground].any()
    sizes = np.bincount(patch.ravel())
    assert (sizes[patch[ground & (m.labels == 0)]] < m.terrain.profile.min_island_area).all()

    pairs = np.array([c.regions for c in m.chokepoints], int).reshape(-1, 2)
    graph = sparse.coo_matrix((np.ones(len(pairs)), pairs.T), (len(m.regions) + 1,) * 2)
    _, group = sparse.csgraph.connected_components(graph, directed=False)
    inside = m.labels > 0
    links = np.unique(patch[inside].astype(np.int64) << 32 | group[m.labels[inside]])
    assert len(links) == len(np.unique(links >> 32)) == len(np.unique(links & 0xFFFFFFFF))
