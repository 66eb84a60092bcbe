-- Where a trajectory crosses chokepoints.

-- For each chokepoint that it meets, the trajectory gets a Z that says how far it is on the side of
-- `region_b`, and an M that says how much of it is done. PostGIS cuts out the pieces on that side.
-- Each starts with a crossing one way, and ends with one the other way.
CREATE OR REPLACE FUNCTION terrain.crossings(map text, trajectory geometry)
RETURNS TABLE (
    n integer, chokepoint integer, key text, from_region integer, to_region integer,
    direction integer, distance float8, geom geometry
)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 5
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_column
DECLARE
    place record := terrain_data.locate(map, 0, 0);
    line geometry := ST_SetSRID(terrain_data.on_map(map, trajectory), place.srid);
    length float8 := ST_Length(line);
    measured geometry;
BEGIN
    IF ST_GeometryType(line) <> 'ST_LineString' THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'a trajectory is a LineString, as from ST_MakeLine, not %s', ST_GeometryType(line)
        );
    ELSIF length = 0 THEN
        RETURN;
    END IF;
    measured := ST_AddMeasure(ST_Force3DZ(line), 0, 1);
    RETURN QUERY
    SELECT (row_number() OVER (ORDER BY share, id))::integer, id, key,
        CASE way WHEN 1 THEN region_a ELSE region_b END,
        CASE way WHEN 1 THEN region_b ELSE region_a END,
        way, share * length, ST_LineInterpolatePoint(line, share)
    FROM (
        SELECT c.id, c.key, c.region_a, c.region_b, c.geom AS across, c.width,
            ST_X(ST_StartPoint(c.geom)) AS x, ST_Y(ST_StartPoint(c.geom)) AS y, c.direction,
            ST_X(ST_EndPoint(c.geom)) - ST_X(ST_StartPoint(c.geom)) AS dx,
            ST_Y(ST_EndPoint(c.geom)) - ST_Y(ST_StartPoint(c.geom)) AS dy
        FROM terrain_data.chokepoints c
        WHERE c.map_id = place.map_id AND ST_DWithin(c.geom, line, 1e-9 * length)
        OFFSET 0
    ) met,
        -- From the line's own ends, so that a point on it has a Z of just 0.
        sign(dy * direction[1] - dx * direction[2]) turn,
        ST_Dump(ST_LocateBetweenElevations(ST_Affine(
            ST_Translate(measured, -x, -y), 1, 0, 0, 0, 1, 0, turn * dy, -turn * dx, 0, x, y, 0
        ), 0, 1e30)) piece,
        LATERAL (
            SELECT way, point, ST_M(point)
            FROM (
                VALUES (1, ST_StartPoint(piece.geom)), (-1, ST_EndPoint(piece.geom))
            ) both_ends (way, point)
        ) ends (way, point, share)
    -- To touch a line, to start or stop on it, or to pass beyond its end is not to cross it.
    WHERE ST_ZMax(piece.geom) > 0 AND share > 0 AND share < 1 - 1e-12
        AND ST_Distance(point, across) <= 1e-6 * width
    ORDER BY share, id;
END $$;
