-- What each start has, and where the starts differ.

CREATE OR REPLACE VIEW terrain.enemy_distances AS
SELECT own.map, own.start, other.start AS enemy, d.ground, d.air
FROM terrain.roles own
JOIN terrain.roles other ON other.map = own.map AND other.role = 'main'
JOIN terrain.base_distances d ON (d.map, d.base_a, d.base_b) = (own.map, own.start, other.start)
WHERE own.role = 'main';

-- Returns the shortest line from a hall's edge, where workers unload, to each of its resources.
-- From its centre, an oblong hall would seem farther from the resources at its ends.
CREATE OR REPLACE FUNCTION terrain_data.mining_ways(map_name text, base integer)
RETURNS SETOF geometry
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT ST_ShortestLine(
        ST_Expand(b.geom, (m.settings ->> 'hall_width')::float8 * m.cell_size / 2,
            (m.settings ->> 'hall_height')::float8 * m.cell_size / 2),
        o.geom
    )
    FROM terrain.maps m
    JOIN terrain_data.bases b ON b.map_id = m.fid AND b.id = base
    JOIN terrain_data.objects o ON o.map_id = m.fid AND o.id = ANY (b.resources)
    WHERE m.map = map_name;
END;

-- Returns the room in a main: the regions held, and all behind its entrances that has no base.
-- So it does not matter whether a cut parts the main from a yard.
CREATE OR REPLACE FUNCTION terrain_data.room_behind(
    map_name text, held integer[], entrances integer[]
) RETURNS TABLE (area float8, polygons geometry)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH RECURSIVE inside (id) AS (
        SELECT unnest(held)
        UNION
        SELECT beyond.id
        FROM inside
        JOIN terrain.maps m ON m.map = map_name
        JOIN terrain_data.regions r ON (r.map_id, r.id) = (m.fid, inside.id)
        JOIN terrain_data.chokepoints c ON c.map_id = m.fid AND c.id = ANY (r.chokepoints)
        JOIN terrain_data.regions beyond
            ON (beyond.map_id, beyond.id) = (m.fid, c.region_a + c.region_b - r.id)
        WHERE c.id <> ALL (entrances) AND beyond.bases = '{}'
            AND c.open_width >= (m.settings ->> 'min_gap')::float8 * m.cell_size
    )
    SELECT sum(r.buildable_area), ST_Collect(r.geom)
    FROM terrain.regions r WHERE r.map = map_name AND r.id = ANY (ARRAY(SELECT id FROM inside));
END;

-- Returns the room round a base: the buildable tiles near its hall that have it as their nearest
-- base over ground. A natural often lies open, so that where its region ends says little.
CREATE OR REPLACE FUNCTION terrain_data.room_around(map_name text, base integer, hall geometry)
RETURNS TABLE (area float8, polygons geometry)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    m terrain_data.maps := (SELECT own FROM terrain_data.maps own WHERE name = map_name);
    t float8[] := m.transform;
    tile integer := m.settings ->> 'tile';
    -- The radius and the places are in cells.
    radius float8 := (m.settings ->> 'mining_distance')::float8
        + (m.settings ->> 'hall_width')::float8;
    cell_area float8 := t[1] * t[5] - t[2] * t[4];
    hall_x float8 := (t[5] * (ST_X(hall) - t[3]) - t[2] * (ST_Y(hall) - t[6])) / cell_area;
    hall_y float8 := (t[1] * (ST_Y(hall) - t[6]) - t[4] * (ST_X(hall) - t[3])) / cell_area;
    first_x integer := greatest(floor(hall_x - radius), 0);
    last_x integer := least(ceil(hall_x + radius), m.width - 1);
    first_y integer := greatest(floor(hall_y - radius), 0);
    last_y integer := least(ceil(hall_y + radius), m.height - 1);
BEGIN
    RETURN QUERY
    WITH rasters AS MATERIALIZED (
        SELECT g.tile_row, g.tile_column, ST_DumpValues(g.rast, 1, false) AS is_buildable
        FROM terrain_data.grids g
        WHERE g.map_id = m.id AND g.name = 'buildable'
            AND g.tile_row BETWEEN first_y / :RASTER_TILE AND last_y / :RASTER_TILE
            AND g.tile_column BETWEEN first_x / :RASTER_TILE AND last_x / :RASTER_TILE
    ),
    -- A tile's middle cell stands for it. That must be the base's, and in a region.
    near AS MATERIALIZED (
        SELECT x, y
        FROM generate_series(first_y / tile * tile + tile / 2, last_y, tile) y,
            unnest('{closest_base,labels}'::text[]) grid,
            terrain_data.runs_between(
                m.id, terrain_data.strip_grid(grid), y * m.width + first_x, y * m.width + last_x
            ) run,
            generate_series(run.start - y * m.width, run.stop - y * m.width - 1) x
        WHERE CASE grid WHEN 'labels' THEN run.value > 0 ELSE run.value = base END
            AND x % tile = tile / 2
            AND (x - tile / 2 + tile / 2.0 - hall_x) ^ 2 + (y - tile / 2 + tile / 2.0 - hall_y) ^ 2
                <= radius ^ 2 + 1e-6
        GROUP BY x, y HAVING count(*) = 2
    ),
    free AS (
        SELECT x - tile / 2 AS x, y - tile / 2 AS y,
            x - tile * row_number() OVER (PARTITION BY y ORDER BY x) AS stretch
        FROM rasters r, LATERAL (
            SELECT * FROM near
            WHERE (y / :RASTER_TILE, x / :RASTER_TILE) = (r.tile_row, r.tile_column)
                AND r.is_buildable[y % :RASTER_TILE + 1][x % :RASTER_TILE + 1] > 0 OFFSET 0
        ) found
    )
    SELECT coalesce(sum(ST_Area(box)), 0) * abs(cell_area),
        ST_Affine(ST_Simplify(ST_Union(box), 0), t[1], t[2], t[4], t[5], t[3], t[6])
    FROM (
        SELECT ST_MakeEnvelope(min(x), y, max(x) + tile, y + tile, m.srid)
        FROM free GROUP BY y, stretch
    ) stretches (box);
END $$;

-- Returns one start's measures, each with the place to look and the share by which starts may
-- differ in it. A measure that does not apply, such as the way to a missing third, is NULL.
-- `shape` is the thing measured. For a distance it is the straight line between the ends, and the
-- viewer draws the way over ground instead if the measure's name has "ground distance" in it.
CREATE OR REPLACE FUNCTION terrain_data.measures_of_start(map_name text, own integer)
RETURNS TABLE (
    rank bigint, measure text, value float8, tolerance float8, geom geometry, shape geometry
)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH held AS (
        SELECT wanted.role, wanted.n, r.base, r.regions, r.entrances, r.distance, b.resources,
            coalesce(b.geom, home.geom) AS geom, ST_Distance(b.geom, home.geom) AS air,
            ST_MakeLine(home.geom, b.geom) AS line
        FROM unnest('{main,natural,third}'::text[]) WITH ORDINALITY wanted (role, n)
        JOIN terrain.bases home ON home.map = map_name AND home.id = own
        LEFT JOIN LATERAL (
            SELECT * FROM terrain.roles r
            WHERE r.map = map_name AND r.start = own AND r.role = wanted.role
            -- Of two thirds that are about as near, rounding must not choose.
            ORDER BY r.distance + ST_Distance(r.geom, home.geom) LIMIT 1
        ) r ON true
        LEFT JOIN terrain.bases b ON b.map = map_name AND b.id = r.base
    ),
    starts AS MATERIALIZED (
        SELECT s.id, s.geom, s.distances || '' AS distances, m.transform
        FROM terrain_data.maps m
        JOIN terrain_data.roles r ON r.map_id = m.id AND r.role = 'main'
        JOIN terrain_data.bases s ON (s.map_id, s.id) = (m.id, r.start)
        WHERE m.name = map_name
    ),
    -- The way to each base from this start, and from the nearest other.
    reach AS MATERIALIZED (
        SELECT n AS id, terrain_data.map_units(mine, t) AS mine,
            terrain_data.map_units(theirs, t) AS theirs
        FROM (
            SELECT n, min(terrain_data.entry(s.distances, n - 1)) FILTER (WHERE s.id = own),
                min(terrain_data.entry(s.distances, n - 1)) FILTER (WHERE s.id <> own)
            FROM starts s, generate_series(1, length(s.distances) / 4) n GROUP BY n
        ) steps (n, mine, theirs), (SELECT transform FROM starts LIMIT 1) _ (t)
    ),
    -- A base counts wholly for a start from twice as near as any other, and half if as near.
    -- A steeper rule would turn a few steps' lead into a large share of a base.
    claims AS (
        SELECT b.geom, b.resources, b.minerals, b.gas, CASE
            WHEN b.id = own THEN 1
            WHEN mine = 'Infinity' OR b.is_start THEN 0
            WHEN theirs = 'Infinity' THEN 1
            ELSE greatest(0, least(1, 0.5 + 1.5 * (theirs - mine) / nullif(theirs + mine, 0)))
        END AS share
        FROM reach, LATERAL (
            SELECT * FROM terrain.bases b WHERE b.map = map_name AND b.id = reach.id OFFSET 0
        ) b
    )
    SELECT 10 * h.n + m.n, h.role || ' ' || m.name, m.value::float8, m.tolerance::float8, m.geom,
        m.shape
    FROM held h,
        LATERAL (
            SELECT count(*), sum(c.open_width) AS width, ST_Collect(c.geom) AS lines,
                (array_agg(c.center ORDER BY c.open_width DESC, c.id))[1] AS center
            FROM terrain.chokepoints c WHERE c.map = map_name AND c.id = ANY (h.entrances)
        ) doors,
        LATERAL (
            SELECT count(*), ST_Centroid(ST_Collect(o.geom)) AS center, ST_Collect(o.geom) AS points
            FROM terrain.objects o WHERE o.map = map_name AND o.id = ANY (h.resources)
        ) mined,
        LATERAL (
            SELECT avg(ST_Length(way)) AS distance, ST_Collect(way) AS lines
            FROM terrain_data.mining_ways(map_name, h.base) way
        ) ways,
        LATERAL (
            SELECT max(area) AS area, (array_agg(polygons))[1] AS polygons FROM (
                SELECT * FROM terrain_data.room_behind(map_name, h.regions, h.entrances)
                WHERE h.role = 'main'
                UNION ALL
                SELECT * FROM terrain_data.room_around(map_name, h.base, h.geom)
                WHERE h.role = 'natural'
            ) either
        ) room,
        LATERAL (
            VALUES
                (1, 'ground distance', h.distance, 0.1, h.geom, h.line),
                (2, 'air distance', h.air, 0.1, h.geom, h.line),
                (3, 'room to build', room.area, 0.15, h.geom, room.polygons),
                (4, 'entrances', doors.count, 0, coalesce(doors.center, h.geom), doors.lines),
                (5, 'entrance width', doors.width, 0.1, coalesce(doors.center, h.geom),
                    doors.lines),
                (6, 'resources', mined.count, 0, coalesce(mined.center, h.geom), mined.points),
                (7, 'mining distance', ways.distance, 0.08, coalesce(mined.center, h.geom),
                    ways.lines)
        ) m (n, name, value, tolerance, geom, shape)
    WHERE CASE h.role WHEN 'main' THEN m.n > 2 WHEN 'third' THEN m.n <= 2 ELSE true END
    UNION ALL
    SELECT 40 + m.n, m.name, m.value::float8, m.tolerance::float8, h.geom, m.shape
    FROM held h,
        (
            SELECT min(reach.mine) AS ground, min(ST_Length(line)) AS air, avg(reach.mine) AS mean,
                (array_agg(line ORDER BY reach.mine, s.id))[1] AS by_ground,
                (array_agg(line ORDER BY ST_Length(line), s.id))[1] AS by_air,
                ST_Collect(line) AS lines
            FROM starts s JOIN reach USING (id), starts home, ST_MakeLine(home.geom, s.geom) line
            WHERE home.id = own AND s.id <> own
        ) enemies,
        (
            SELECT sum(share * cardinality(resources)) AS count,
                sum(share * minerals) FILTER (WHERE is_known) AS minerals,
                sum(share * gas) FILTER (WHERE is_known) AS gas,
                ST_Collect(claims.geom) FILTER (WHERE share > 0) AS bases
            -- A game may tell the amounts only near home.
            FROM claims, (
                SELECT bool_and(o.amount IS NOT NULL) AS is_known FROM terrain.objects o
                WHERE o.map = map_name AND o.kind IN ('mineral', 'geyser')
            ) amounts
        ) near,
        LATERAL (
            VALUES
                (1, 'nearest enemy ground distance', enemies.ground, 0.1, enemies.by_ground),
                (2, 'nearest enemy air distance', enemies.air, 0.1, enemies.by_air),
                (3, 'mean enemy ground distance', enemies.mean, 0.1, enemies.lines),
                (4, 'nearest resources', near.count, 0.1, near.bases),
                (5, 'nearest minerals', near.minerals, 0.1, near.bases),
                (6, 'nearest gas', near.gas, 0.1, near.bases)
        ) m (n, name, value, tolerance, shape)
    WHERE h.role = 'main';
END $$;

-- `spread` is how far the least value falls short of the greatest, as a share of that.
CREATE OR REPLACE VIEW terrain.balance AS
SELECT map, measure, start, value, spread, spread > tolerance + 1e-9 AS is_unequal, geom, rank,
    tolerance, shape
FROM (
    SELECT r.map, r.start, m.*, CASE
        WHEN count(m.value) OVER starts NOT IN (0, count(*) OVER starts) THEN 1
        WHEN min(m.value) OVER starts IS NOT DISTINCT FROM max(m.value) OVER starts THEN 0
        ELSE 1 - min(m.value) OVER starts / max(m.value) OVER starts
    END AS spread
    FROM terrain.roles r, terrain_data.measures_of_start(r.map, r.start) m
    WHERE r.role = 'main'
    WINDOW starts AS (PARTITION BY r.map, m.measure)
) measured;

-- Release 0.1.2's view used this, so it can go only now.
DROP FUNCTION IF EXISTS terrain_data.start_measures;

CREATE OR REPLACE VIEW terrain.balance_summary AS
SELECT map, count(DISTINCT start) AS starts, NOT bool_or(is_unequal) AS is_balanced,
    max(spread) AS worst_spread,
    coalesce(array_agg(DISTINCT measure) FILTER (WHERE is_unequal), '{}') AS unequal
FROM terrain.balance
GROUP BY map;
