-- What users read. 90_comments.sql says what each column means.
-- CREATE OR REPLACE can only add a view's columns at the end.

CREATE OR REPLACE FUNCTION terrain_data.fid(map_id integer, id integer) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN map_id * 1000000000::bigint + id;

CREATE OR REPLACE VIEW terrain.maps AS
SELECT m.id AS fid, m.name AS map, m.width, m.height, m.settings ->> 'name' AS profile,
    sqrt(t[1] ^ 2 + t[4] ^ 2) AS cell_size,
    ST_Affine(
        ST_MakeEnvelope(0, 0, m.width, m.height, m.srid), t[1], t[2], t[4], t[5], t[3], t[6]
    ) AS geom,
    m.srid, m.crs, m.fingerprint, m.settings, m.version, m.analyzed_at
FROM terrain_data.maps m, LATERAL (SELECT m.transform) _ (t);

CREATE OR REPLACE VIEW terrain.grids AS
SELECT m.name AS map, g.name AS grid, g.tile_row, g.tile_column, g.rast
FROM terrain_data.grids g JOIN terrain_data.maps m ON m.id = g.map_id
UNION ALL
SELECT m.name, grid COLLATE "C", tile_row, tile_column, tile.rast
FROM terrain_data.maps m,
    unnest(terrain_data.strip_grids()) WITH ORDINALITY kept (grid, n),
    generate_series(0, (m.height - 1) / :RASTER_TILE) tile_row,
    generate_series(0, (m.width - 1) / :RASTER_TILE) tile_column,
    -- OFFSET has each tile built once, however often a query names it.
    LATERAL (
        SELECT terrain_data.strips_as_tile(m, n::integer, tile_row, tile_column) OFFSET 0
    ) tile (rast);

CREATE OR REPLACE VIEW terrain.objects AS
SELECT terrain_data.fid(m.id, o.id), m.name AS map, o.id, o.geom, o.kind, o.name, o.amount,
    o.width, o.height
FROM terrain_data.objects o JOIN terrain_data.maps m ON (m.id, m.name) = (o.map_id, o.map);

CREATE OR REPLACE VIEW terrain.obstacles AS
SELECT terrain_data.fid(m.id, o.id), m.name AS map, o.id, o.geom, ST_Area(o.geom) AS area,
    o.key
FROM terrain_data.obstacles o JOIN terrain_data.maps m ON (m.id, m.name) = (o.map_id, o.map);

-- Given two equalities, the planner expects one map's rows in all, and so would pair each of a
-- user's points with each region before it looks the point up. BETWEEN uses the same indices.
CREATE OR REPLACE VIEW terrain.regions AS
SELECT terrain_data.fid(m.id, r.id), m.name AS map, r.id, r.geom, r.center, r.area, r.island,
    r.height, r.openness, r.buildable_area, r.is_corridor,
    r.neighbors, ST_ConvexHull(r.geom) AS hull, r.key, r.chokepoints, r.bases,
    r.neighbors = '{}' AND r.bases = '{}' AS is_scrap
FROM terrain_data.regions r
JOIN terrain_data.maps m ON m.name = r.map AND r.map_id BETWEEN m.id AND m.id;

CREATE OR REPLACE VIEW terrain.chokepoints AS
SELECT terrain_data.fid(m.id, c.id), m.name AS map, c.id, c.geom,
    c.center, c.width, c.region_a, c.region_b,
    c.open_width = 0 AS blocked, c.open_width, c.obstructions,
    CASE WHEN c.open_width = 0 THEN c.obstructions ELSE '{}' END AS blockers,
    c.direction[1] AS direction_x, c.direction[2] AS direction_y, c.length, c.mouth_a, c.mouth_b,
    c.high_side IS NOT NULL AS is_ramp, c.high_side, c.key
FROM terrain_data.chokepoints c
JOIN terrain_data.maps m ON m.name = c.map AND c.map_id BETWEEN m.id AND m.id;

CREATE OR REPLACE VIEW terrain.bases AS
SELECT terrain_data.fid(m.id, b.id), m.name AS map, b.id, b.geom, b.region, b.is_start,
    b.is_island, b.minerals, b.gas, b.is_mineral_only, b.resources, b.key
FROM terrain_data.bases b
JOIN terrain_data.maps m ON m.name = b.map AND b.map_id BETWEEN m.id AND m.id;

CREATE OR REPLACE VIEW terrain.unserved AS
SELECT m.name AS map, u.id, u.resources, u.reason
FROM terrain_data.unserved u JOIN terrain_data.maps m ON m.id = u.map_id;

CREATE OR REPLACE VIEW terrain.base_distances AS
SELECT m.name AS map, a.id AS base_a, b.id AS base_b,
    terrain_data.map_units(terrain_data.entry(a.distances, b.id - 1), m.transform) AS ground,
    ST_Distance(a.geom, b.geom) AS air
FROM terrain_data.maps m
JOIN terrain_data.bases a ON a.map_id = m.id
JOIN terrain_data.bases b ON b.map_id = m.id AND b.id <> a.id;

CREATE OR REPLACE VIEW terrain.roles AS
SELECT terrain_data.fid(m.id, r.id), m.name AS map, r.start, r.role, r.base, b.geom, r.distance,
    r.regions, r.entrances
FROM terrain_data.roles r
JOIN terrain_data.maps m ON m.id = r.map_id
JOIN terrain_data.bases b ON (b.map_id, b.map, b.id) = (m.id, m.name, r.base);

CREATE OR REPLACE VIEW terrain.areas AS
SELECT terrain_data.fid(m.id, a.id), m.name AS map, a.id, a.geom, a.kind, a.area, a.center,
    a.height, a.key
FROM terrain_data.areas a JOIN terrain_data.maps m ON (m.id, m.name) = (a.map_id, a.map);
