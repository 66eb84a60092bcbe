-- Step 5: find the chokepoints' ends on the walls, and split the ground into regions.

-- Returns the rows of x and y as points of a map, numbered from 1.
CREATE OR REPLACE FUNCTION terrain_data.points(own_map integer, pairs float8[])
RETURNS TABLE (id integer, geom geometry)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT n, ST_Point(
        pairs[n][1], pairs[n][2], (SELECT srid FROM terrain_data.maps m WHERE m.id = own_map)
    )
    FROM generate_subscripts(pairs, 1) n;
END;

-- Returns a line for each pair of probes, between the ends of the walls nearest to them. Each is
-- within a quarter of a cell of its wall, so the search need look no farther.
-- A map that is being stored has no statistics yet, and without enable_sort = off the planner
-- may sort all its walls for each probe.
CREATE OR REPLACE FUNCTION terrain_data.chokepoint_lines(own_map integer, probes float8[])
RETURNS geometry[]
LANGUAGE plpgsql STABLE
SET enable_sort = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    reach float8 := (
        SELECT sqrt(transform[1] ^ 2 + transform[4] ^ 2) / 4
        FROM terrain_data.maps WHERE id = own_map
    );
    ends geometry[] := ARRAY(
        SELECT (
            -- A stored point, to the bit, so that the lines meet without being noded.
            SELECT ST_ClosestPoint(
                ST_Collect(ST_StartPoint(w.geom), ST_EndPoint(w.geom)), probe.geom
            )
            FROM terrain_data.walls w
            WHERE w.map_id = own_map AND w.geom && ST_Expand(probe.geom, reach)
            ORDER BY w.geom <-> probe.geom
            LIMIT 1
        )
        FROM (SELECT * FROM terrain_data.points(own_map, probes) OFFSET 0) probe
    );
BEGIN
    RETURN ARRAY(
        SELECT ST_MakeLine(ends[n], ends[n + 1]) FROM generate_series(1, cardinality(ends), 2) n
    );
END $$;

-- Returns the face round each centre, in their order, once the cuts have split the ground.
-- The faces without a centre are obstacles.
--
-- Faces and centres meet by a hash of the squares, `bucket` wide, that they lie in. The work then
-- grows with their number, and not with its square.
CREATE OR REPLACE FUNCTION terrain_data.split(
    own_map integer, cuts geometry[], centers float8[], bucket float8, map_area float8,
    obstacle_area float8
) RETURNS geometry[]
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    faces geometry[] := ARRAY(
        SELECT face.geom
        FROM ST_Dump(ST_Polygonize(
            -- The order decides where each ring starts.
            cuts || ARRAY(SELECT geom FROM terrain_data.walls WHERE map_id = own_map ORDER BY id)
        )) face
    );
    regions geometry[];
    is_one_to_one boolean;
    area float8;
BEGIN
    WITH face_squares AS MATERIALIZED (
        SELECT face.n, x, y
        FROM unnest(faces) WITH ORDINALITY face (geom, n),
            generate_series(
                floor(ST_XMin(geom) / bucket)::bigint, floor(ST_XMax(geom) / bucket)::bigint
            ) x,
            generate_series(
                floor(ST_YMin(geom) / bucket)::bigint, floor(ST_YMax(geom) / bucket)::bigint
            ) y
    ),
    center_squares AS MATERIALIZED (
        SELECT c.id, c.geom,
            floor(ST_X(c.geom) / bucket)::bigint AS x, floor(ST_Y(c.geom) / bucket)::bigint AS y
        FROM terrain_data.points(own_map, centers) c
    ),
    candidates AS MATERIALIZED (
        SELECT n, array_agg(c.id) AS ids, array_agg(c.geom) AS points
        FROM face_squares JOIN center_squares c USING (x, y)
        GROUP BY n
    ),
    matches AS (
        SELECT c.id, n, faces[n] AS geom
        FROM candidates, unnest(ids, points) c (id, geom)
        WHERE ST_Contains(faces[n], c.geom)
    )
    SELECT coalesce(array_agg(geom ORDER BY id), '{}'), coalesce(sum(ST_Area(geom)), 0),
        count(*) = ALL (ARRAY[count(DISTINCT id), count(DISTINCT n), cardinality(centers) / 2])
    INTO regions, area, is_one_to_one
    FROM matches;

    IF NOT is_one_to_one THEN
        RAISE 'splitting did not give one region for each centre';
    END IF;
    area := area + obstacle_area;
    IF abs(area - map_area) > 1e-6 * map_area THEN
        RAISE 'regions and obstacles cover an area of %, not %', area, map_area;
    END IF;
    RETURN regions;
END $$;
