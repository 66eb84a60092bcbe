-- What changed from one map to another.

-- Returns all that a diff compares. It is a value, so it outlives the replacing of its map.
-- A feature pairs with one that is within its `reach`. A move or a change of a measure counts if it
-- is more than its `slack`. A feature's first measure stands for it when it appears or goes.
CREATE OR REPLACE FUNCTION terrain_data.facts(map_name text) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SET jit = off AS $$
DECLARE
    m terrain.maps;
BEGIN
    SELECT * INTO m FROM terrain.maps WHERE map = map_name;
    IF NOT FOUND THEN
        RAISE 'no map is named %', quote_literal(map_name) USING ERRCODE = 'no_data_found';
    END IF;
    RETURN jsonb_build_object(
        'srid', m.srid, 'cell', m.cell_size,
        'ground', (
            SELECT jsonb_agg(g) FROM (
                SELECT CASE grid WHEN 'height' THEN 'mean height' ELSE grid || ' area' END AS name,
                    sum((ST_SummaryStats(rast, 1, false)).sum) * CASE grid
                        WHEN 'height' THEN 1.0 / m.width / m.height ELSE m.cell_size ^ 2
                    END AS value,
                    sum(hashtextextended(encode(ST_AsBinary(rast), 'base64'), 0))::text AS hash
                FROM (
                    SELECT name AS grid, rast FROM terrain_data.grids
                    WHERE map_id = m.fid AND name IN ('walkable', 'buildable', 'height')
                ) tiles GROUP BY grid
            ) g
        ),
        'features', (
            SELECT jsonb_agg(f) FROM (
                SELECT 'chokepoint' AS kind, id, key, ST_X(center) AS x, ST_Y(center) AS y,
                    geom::text AS shape, greatest(width, length) / 2 + 2 * m.cell_size AS reach,
                    width / 2 + m.cell_size AS slack,
                    '{width,open width,is ramp}'::text[] AS names,
                    ARRAY[width, open_width, is_ramp::integer] AS measures,
                    ARRAY[m.cell_size / 4, m.cell_size / 4, 0] AS slacks
                FROM terrain.chokepoints WHERE map = map_name
                UNION ALL
                SELECT 'base', id, key, ST_X(geom), ST_Y(geom), geom::text,
                    (m.settings ->> 'mining_distance')::float8 * 2 * m.cell_size, m.cell_size / 4,
                    '{resources,minerals,gas,mining distance,is start,is island}',
                    ARRAY[cardinality(resources), minerals, gas, (
                        SELECT avg(ST_Length(way))
                        FROM terrain_data.mining_ways(map_name, b.id) way
                    ), is_start::integer, is_island::integer],
                    ARRAY[0, 0, 0, m.cell_size / 100, 0, 0]
                FROM terrain.bases b WHERE map = map_name
            ) f
        ),
        -- Those from a start are exact, so no cut moves them.
        'distances', (
            SELECT jsonb_agg(d) FROM (
                SELECT d.base_a, d.base_b, d.ground, a.is_start AND b.is_start AS is_rush
                FROM terrain.base_distances d
                JOIN terrain.bases a ON (a.map, a.id) = (d.map, d.base_a)
                JOIN terrain.bases b ON (b.map, b.id) = (d.map, d.base_b)
                WHERE d.map = map_name AND (a.is_start OR NOT EXISTS (
                    SELECT FROM terrain.bases WHERE map = map_name AND is_start
                ))
            ) d
        ),
        'balance', (
            SELECT jsonb_agg(b) FROM (
                SELECT DISTINCT ON (rank) rank, measure, spread, tolerance, is_unequal,
                    geom::text AS shape,
                    -- If a start has no natural or third, the ground distance alone need say so.
                    rank % 10 > 1 AND bool_or(value IS NULL AND rank IN (21, 31))
                        OVER (PARTITION BY rank / 10) AS is_implied
                FROM terrain.balance WHERE map = map_name ORDER BY rank, value NULLS FIRST, start
            ) b
        )
    );
END $$;

-- Returns the rows of terrain.diff, from two maps' facts.
CREATE OR REPLACE FUNCTION terrain_data.compare(facts_a jsonb, facts_b jsonb)
RETURNS TABLE (
    kind text, name text, change text, measure text, before float8, after float8,
    key_a text, key_b text, geom geometry
)
LANGUAGE plpgsql STABLE STRICT SET jit = off SET enable_nestloop = off AS $$
#variable_conflict use_column
BEGIN
    IF facts_a -> 'srid' <> facts_b -> 'srid' THEN
        RAISE 'the maps are in different coordinate systems, so their places cannot be compared'
            USING ERRCODE = 'invalid_parameter_value';
    END IF;
    RETURN QUERY
    WITH sides (side, facts) AS (VALUES ('a', jsonb_strip_nulls(facts_a)),
        ('b', jsonb_strip_nulls(facts_b))
    ),
    features AS MATERIALIZED (
        SELECT side, f.*, count(*) OVER (PARTITION BY kind, key) = 2 AS has_twin,
            max(reach) OVER (PARTITION BY kind) AS square
        FROM sides, jsonb_to_recordset(facts -> 'features') f (
            kind text, id integer, key text, x float8, y float8, shape text, reach float8,
            slack float8, names text[], measures float8[], slacks float8[]
        )
    ),
    -- Features with one key are a pair. Of the others, so are two that are each other's nearest,
    -- which are looked for in the nine squares around.
    candidates AS (
        SELECT a.kind, a.id AS id_a, b.id AS id_b, gap
        FROM (
            SELECT *, floor(x / square) + dx AS i, floor(y / square) + dy AS j
            FROM features, unnest('{-1,0,1}'::integer[]) dx, unnest('{-1,0,1}'::integer[]) dy
            WHERE side = 'a' AND NOT has_twin OFFSET 0
        ) a
        JOIN features b ON b.side = 'b' AND NOT b.has_twin
            AND (b.kind, floor(b.x / b.square), floor(b.y / b.square)) = (a.kind, a.i, a.j),
        LATERAL (SELECT point(a.x, a.y) <-> point(b.x, b.y)) _ (gap)
        WHERE gap <= greatest(a.reach, b.reach)
    ),
    pairs AS MATERIALIZED (
        SELECT kind, min(id) FILTER (WHERE side = 'a') AS id_a,
            min(id) FILTER (WHERE side = 'b') AS id_b
        FROM features WHERE has_twin GROUP BY kind, key
        UNION ALL
        SELECT kind, id_a, id_b FROM (
            SELECT *, rank() OVER (PARTITION BY kind, id_a ORDER BY gap, id_b) AS for_a,
                rank() OVER (PARTITION BY kind, id_b ORDER BY gap, id_a) AS for_b
            FROM candidates
        ) ranked WHERE for_a = 1 AND for_b = 1
    ),
    paired AS MATERIALIZED (
        SELECT coalesce(b.kind, a.kind) AS kind, a.id AS id_a, b.id AS id_b, a.key AS key_a,
            b.key AS key_b, coalesce(b.shape, a.shape) AS shape,
            coalesce(b.names, a.names) AS names, a.measures AS olds, b.measures AS news,
            b.slacks, b.slack, point(a.x, a.y) <-> point(b.x, b.y) AS gap
        FROM (SELECT * FROM features WHERE side = 'a') a
        LEFT JOIN pairs p ON (p.kind, p.id_a) = (a.kind, a.id)
        FULL JOIN (SELECT * FROM features WHERE side = 'b') b ON (b.kind, b.id) = (p.kind, p.id_b)
    ),
    distances AS (
        SELECT side, d.* FROM sides, jsonb_to_recordset(facts -> 'distances')
            d (base_a integer, base_b integer, ground float8, is_rush boolean)
    ),
    ways AS (
        SELECT one.id_b AS one, other.id_b AS other, a.ground AS before, b.ground AS after,
            b.is_rush, ST_MakeLine(one.shape::geometry, other.shape::geometry) AS line,
            row_number() OVER (
                PARTITION BY b.is_rush ORDER BY abs(b.ground - a.ground) DESC, one.id_b, other.id_b
            ) AS place
        FROM distances a
        JOIN paired one ON one.kind = 'base' AND one.id_a = a.base_a
        JOIN paired other ON other.kind = 'base' AND other.id_a = a.base_b
        JOIN distances b ON b.side = 'b' AND (b.base_a, b.base_b) = (one.id_b, other.id_b)
        WHERE a.side = 'a' AND a.ground <> b.ground AND (NOT b.is_rush OR b.base_a < b.base_b)
            AND abs(b.ground - a.ground)
                > greatest(least(a.ground, b.ground) / 100, (facts_b -> 'cell')::float8)
    ),
    ground AS (
        SELECT side, g.*
        FROM sides, jsonb_to_recordset(facts -> 'ground') g (name text, value float8, hash text)
    ),
    balance AS (
        SELECT side, b.* FROM sides, jsonb_to_recordset(facts -> 'balance') b (
            rank integer, measure text, spread float8, tolerance float8, is_unequal boolean,
            shape text, is_implied boolean
        )
    ),
    changes (part, id, n, kind, name, change, measure, before, after, key_a, key_b, geom) AS (
        SELECT 1, 0, 0::bigint, 'ground', 'ground', 'changed', name, a.value, b.value, NULL, NULL,
            NULL::geometry
        FROM ground a JOIN ground b USING (name)
        WHERE a.side = 'a' AND b.side = 'b' AND a.hash <> b.hash
        UNION ALL
        SELECT CASE kind WHEN 'chokepoint' THEN 2 ELSE 3 END, coalesce(id_b, id_a), m.n, kind,
            coalesce(kind || ' ' || id_b, 'former ' || kind || ' ' || id_a), m.change, m.name,
            m.before, m.after, key_a, key_b, shape::geometry
        FROM paired, LATERAL (
            SELECT 0, CASE WHEN id_a IS NULL THEN 'appeared' ELSE 'went' END, names[1], olds[1],
                news[1]
            WHERE gap IS NULL
            UNION ALL
            SELECT 0, 'moved', 'distance moved', NULL, gap WHERE gap > slack
            UNION ALL
            SELECT n, 'changed', names[n], olds[n], news[n] FROM generate_subscripts(names, 1) n
            WHERE gap IS NOT NULL AND olds[n] IS DISTINCT FROM news[n]
                AND coalesce(abs(news[n] - olds[n]) > slacks[n], true)
                -- With nothing in the way, the open width would only repeat the width.
                AND NOT (names[n] = 'open width' AND olds[n] = olds[1] AND news[n] = news[1])
        ) m (n, change, name, before, after)
        UNION ALL
        -- One wall lengthens many ways, so of those not between starts, the most changed is enough.
        SELECT 4, one, other, 'distance', format('base %s to base %s', one, other), 'changed',
            'ground distance', before, after, NULL, NULL, line
        FROM ways WHERE is_rush OR place = 1
        UNION ALL
        SELECT 5, rank, 0, 'balance', measure, verdict, 'spread', a.spread, b.spread, NULL, NULL,
            coalesce(b.shape, a.shape)::geometry
        FROM (SELECT * FROM balance WHERE side = 'a') a
        FULL JOIN (SELECT * FROM balance WHERE side = 'b') b USING (rank, measure),
        LATERAL (
            SELECT CASE
                WHEN b.is_unequal AND a.is_unequal IS NOT TRUE THEN 'now unequal'
                WHEN a.is_unequal AND NOT b.is_unequal THEN 'now equal'
                WHEN a.is_unequal AND b.is_unequal IS NULL THEN 'went'
                WHEN abs(b.spread - a.spread) > b.tolerance / 2 + 1e-9 THEN 'changed'
            END
        ) _ (verdict)
        WHERE verdict IS NOT NULL AND (a.is_implied OR b.is_implied) IS NOT TRUE
    )
    SELECT kind, name, change, measure, before, after, key_a, key_b, geom
    FROM changes ORDER BY part, id, change = 'went' DESC, n, measure DESC;
END $$;

CREATE OR REPLACE FUNCTION terrain.diff(map_a text, map_b text)
RETURNS TABLE (
    kind text, name text, change text, measure text, before float8, after float8,
    key_a text, key_b text, geom geometry
)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM terrain_data.compare(terrain_data.facts(map_a), terrain_data.facts(map_b));
END;

COMMENT ON FUNCTION terrain.diff(text, text) IS
'What changed from one map to another. The kind is ground, chokepoint, base, distance or balance, '
'and the name says which, by its id on map_b, or on map_a if it went. The change is appeared, '
'went, moved, changed, now unequal or now equal. Before and after are the measure''s values: '
'lengths and areas in map units, a spread as a share, and 1 for yes. The keys are a chokepoint''s '
'or base''s on each map. The geom is the place to look at, in map units.';
