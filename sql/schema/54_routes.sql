-- Estimates and routes between points. pipeline/navigation/hpa/router.py gives the same answers.

-- Returns the map's row, the places between which the way is shortest, the gates that are too
-- narrow for the unit, and the way's steps: NO_WAY if there is none, and NULL off the map.
CREATE OR REPLACE FUNCTION terrain_data.best_way(
    map text, x1 float8, y1 float8, x2 float8, y2 float8, radius float8,
    OUT m terrain_data.maps, OUT start integer[], OUT goal integer[], OUT shut integer[],
    OUT steps integer
)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    one record := terrain_data.exits(map, x1, y1);
    other record := terrain_data.exits(map, x2, y2);
    a integer[];
    b integer[];
    length integer;
BEGIN
    SELECT * INTO m FROM terrain_data.maps WHERE id = one.map_id;
    shut := '{}';
    IF terrain_data.unit_size(m, radius) > 1 THEN
        IF NOT terrain.connected(map, x1, y1, x2, y2, radius) THEN
            steps := :NO_WAY;
            RETURN;
        END IF;
        shut := ARRAY(
            SELECT g.id FROM terrain_data.gates g
            JOIN terrain_data.chokepoints c ON (c.map_id, c.id) = (g.map_id, g.chokepoint)
            WHERE g.map_id = m.id AND c.open_width < 2 * radius
        );
    END IF;
    IF one.places IS NULL OR other.places IS NULL THEN
        RETURN;
    END IF;
    steps := :NO_WAY;
    WHILE one.places <> '{}' AND other.places <> '{}' LOOP
        FOREACH a SLICE 1 IN ARRAY one.places LOOP
            FOREACH b SLICE 1 IN ARRAY other.places LOOP
                CONTINUE WHEN terrain_data.octile(a[2] - b[2], a[3] - b[3]) > steps;
                length := terrain_data.estimate(m, a, b, shut);
                IF (length, a[2:], b[2:]) < (steps, start[2:], goal[2:]) THEN
                    steps := length;
                    start := a;
                    goal := b;
                END IF;
            END LOOP;
        END LOOP;
        -- The unit fits, so if the chokepoints' widths leave it no way, they are passed over.
        EXIT WHEN steps < :NO_WAY OR shut = '{}';
        shut := '{}';
    END LOOP;
END $$;

-- Returns the cells of a way's start, gates and goal, each as its row and column, and the
-- chokepoints that it passes; NULL if there is no way. `way` is what `best_way` returns.
CREATE OR REPLACE FUNCTION terrain_data.follow(
    way record, OUT cells integer[], OUT passed integer[]
)
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    map integer := (way.m).id;
    patch integer := way.start[1];
    onward integer;
    ways bigint[];
    own bigint;
    gate terrain_data.gates;
    next_gate terrain_data.gates;
BEGIN
    IF (way.steps < :NO_WAY) IS NOT TRUE THEN
        RETURN;
    END IF;
    cells := ARRAY[way.start[2:]];
    passed := '{}';
    IF patch <> way.goal[1] THEN
        SELECT * INTO ways, own FROM terrain_data.search(map, way.start, way.goal, way.shut);
        SELECT * INTO gate FROM terrain_data.gates
        WHERE map_id = map AND id = own::bit(32)::integer;
    END IF;
    WHILE gate.id IS NOT NULL LOOP
        own := ways[gate.id + 1];
        SELECT * INTO next_gate FROM terrain_data.gates
        WHERE map_id = map AND id = (own::bit(32)::integer >> 1) - 1;
        onward := CASE
            WHEN next_gate.id IS NULL THEN way.goal[1]
            WHEN own & 1 = 0 THEN next_gate.patch_a
            ELSE next_gate.patch_b
        END;
        IF onward <> patch AND gate.chokepoint > 0 THEN
            passed := CASE
                WHEN passed[cardinality(passed)] = gate.chokepoint THEN trim_array(passed, 1)
                ELSE passed || gate.chokepoint
            END;
        END IF;
        cells := cells || ARRAY[[gate.cell_row, gate.cell_column]];
        patch := onward;
        gate := next_gate;
    END LOOP;
    cells := cells || ARRAY[way.goal[2:]];
END $$;

CREATE OR REPLACE FUNCTION terrain.connected(
    map text, x1 float8, y1 float8, x2 float8, y2 float8, radius float8
) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    one record := terrain_data.exits(map, x1, y1);
    other record := terrain_data.exits(map, x2, y2);
    m terrain_data.maps := (SELECT own FROM terrain_data.maps own WHERE id = one.map_id);
    size integer := terrain_data.unit_size(m, radius);
    a integer[];
    b integer[];
BEGIN
    IF one.places IS NULL OR other.places IS NULL THEN
        RETURN NULL;
    ELSIF one.places = '{}' OR other.places = '{}' THEN
        RETURN false;
    END IF;
    FOREACH a SLICE 1 IN ARRAY one.places LOOP
        FOREACH b SLICE 1 IN ARRAY other.places LOOP
            IF terrain_data.on_one_island(m.id, a, b) THEN
                RETURN size = 1
                    OR terrain_data.fits_between(m, one.places, other.places, size, radius);
            END IF;
        END LOOP;
    END LOOP;
    RETURN false;
END $$;

CREATE OR REPLACE FUNCTION terrain.connected(map text, x1 float8, y1 float8, x2 float8, y2 float8)
RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE
RETURN terrain.connected(map, x1, y1, x2, y2, 0);

CREATE OR REPLACE FUNCTION terrain.connected(
    map text, a geometry, b geometry, radius float8 DEFAULT 0
) RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE
RETURN (
    SELECT terrain.connected(map, ST_X(one), ST_Y(one), ST_X(other), ST_Y(other), radius)
    FROM terrain_data.on_map(map, a) one, terrain_data.on_map(map, b) other
);

COMMENT ON FUNCTION terrain.connected(text, float8, float8, float8, float8, float8) IS
'Whether a unit of this radius can walk between two points; NULL if one is off the map. '
'The points and the radius are in map units.';
COMMENT ON FUNCTION terrain.connected(text, float8, float8, float8, float8) IS
'The same for a unit with no size. The points are in map units.';
COMMENT ON FUNCTION terrain.connected(text, geometry, geometry, float8) IS
'The same between two point geometries. The radius is in map units.';

CREATE OR REPLACE FUNCTION terrain.ground_distance(
    map text, x1 float8, y1 float8, x2 float8, y2 float8, radius float8
) RETURNS float8
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    way record := terrain_data.best_way(map, x1, y1, x2, y2, radius);
BEGIN
    RETURN CASE
        WHEN way.steps IS NOT NULL THEN terrain_data.map_units(way.steps, (way.m).transform)
    END;
END $$;

CREATE OR REPLACE FUNCTION terrain.ground_distance(
    map text, x1 float8, y1 float8, x2 float8, y2 float8
) RETURNS float8 LANGUAGE sql STABLE PARALLEL SAFE
RETURN terrain.ground_distance(map, x1, y1, x2, y2, 0);

CREATE OR REPLACE FUNCTION terrain.ground_distance(
    map text, a geometry, b geometry, radius float8 DEFAULT 0
) RETURNS float8 LANGUAGE sql STABLE PARALLEL SAFE
RETURN (
    SELECT terrain.ground_distance(map, ST_X(one), ST_Y(one), ST_X(other), ST_Y(other), radius)
    FROM terrain_data.on_map(map, a) one, terrain_data.on_map(map, b) other
);

COMMENT ON FUNCTION terrain.ground_distance(text, float8, float8, float8, float8, float8) IS
'An estimate of how far a unit of this radius walks between two points, all in map units. '
'It is Infinity if there is no way, and NULL if a point is off the map.';
COMMENT ON FUNCTION terrain.ground_distance(text, float8, float8, float8, float8) IS
'The same for a unit with no size. The points are in map units.';
COMMENT ON FUNCTION terrain.ground_distance(text, geometry, geometry, float8) IS
'The same between two point geometries. The radius is in map units.';

CREATE OR REPLACE FUNCTION terrain.route(
    map text, x1 float8, y1 float8, x2 float8, y2 float8, radius float8
) RETURNS integer[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN (terrain_data.follow(terrain_data.best_way(map, x1, y1, x2, y2, radius))).passed;
END $$;

CREATE OR REPLACE FUNCTION terrain.route(map text, x1 float8, y1 float8, x2 float8, y2 float8)
RETURNS integer[] LANGUAGE sql STABLE PARALLEL SAFE
RETURN terrain.route(map, x1, y1, x2, y2, 0);

CREATE OR REPLACE FUNCTION terrain.route(
    map text, a geometry, b geometry, radius float8 DEFAULT 0
) RETURNS integer[] LANGUAGE sql STABLE PARALLEL SAFE
RETURN (
    SELECT terrain.route(map, ST_X(one), ST_Y(one), ST_X(other), ST_Y(other), radius)
    FROM terrain_data.on_map(map, a) one, terrain_data.on_map(map, b) other
);

COMMENT ON FUNCTION terrain.route(text, float8, float8, float8, float8, float8) IS
'The ids of the chokepoints that a unit of this radius passes between two points, in order; '
'NULL if there is no way. The points and the radius are in map units.';
COMMENT ON FUNCTION terrain.route(text, float8, float8, float8, float8) IS
'The same for a unit with no size. The points are in map units.';
COMMENT ON FUNCTION terrain.route(text, geometry, geometry, float8) IS
'The same between two point geometries. The radius is in map units.';

CREATE OR REPLACE FUNCTION terrain.route_line(
    map text, x1 float8, y1 float8, x2 float8, y2 float8, radius float8
) RETURNS geometry
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    way record := terrain_data.best_way(map, x1, y1, x2, y2, radius);
    cells integer[] := (terrain_data.follow(way)).cells;
    t float8[] := (way.m).transform;
BEGIN
    RETURN (
        SELECT ST_MakeLine(ST_Point(
            t[1] * x + t[2] * y + t[3], t[4] * x + t[5] * y + t[6], (way.m).srid
        ) ORDER BY n)
        FROM generate_subscripts(cells, 1) n,
            LATERAL (SELECT cells[n][2] + 0.5::float8, cells[n][1] + 0.5::float8) centre (x, y)
    );
END $$;

CREATE OR REPLACE FUNCTION terrain.route_line(map text, x1 float8, y1 float8, x2 float8, y2 float8)
RETURNS geometry LANGUAGE sql STABLE PARALLEL SAFE
RETURN terrain.route_line(map, x1, y1, x2, y2, 0);

CREATE OR REPLACE FUNCTION terrain.route_line(
    map text, a geometry, b geometry, radius float8 DEFAULT 0
) RETURNS geometry LANGUAGE sql STABLE PARALLEL SAFE
RETURN (
    SELECT terrain.route_line(map, ST_X(one), ST_Y(one), ST_X(other), ST_Y(other), radius)
    FROM terrain_data.on_map(map, a) one, terrain_data.on_map(map, b) other
);

COMMENT ON FUNCTION terrain.route_line(text, float8, float8, float8, float8, float8) IS
'The route as a line to draw, straight from each chokepoint to the next; NULL if there is no '
'way. The points, the radius and the line are in map units.';
COMMENT ON FUNCTION terrain.route_line(text, float8, float8, float8, float8) IS
'The same for a unit with no size. The points are in map units.';
COMMENT ON FUNCTION terrain.route_line(text, geometry, geometry, float8) IS
'The same between two point geometries. The radius is in map units.';

CREATE OR REPLACE VIEW terrain.chokepoint_distances AS
SELECT a.map, a.id AS chokepoint_a, b.id AS chokepoint_b,
    terrain.ground_distance(
        a.map, ST_X(a.center), ST_Y(a.center), ST_X(b.center), ST_Y(b.center)
    ) AS ground
FROM terrain.chokepoints a JOIN terrain.chokepoints b ON b.map = a.map AND b.id <> a.id;

COMMENT ON VIEW terrain.chokepoint_distances IS
'The estimated ground distance between each two chokepoints of a map, worked out as it is read.';
COMMENT ON COLUMN terrain.chokepoint_distances.map IS 'The map''s name.';
COMMENT ON COLUMN terrain.chokepoint_distances.chokepoint_a IS 'The id of one chokepoint.';
COMMENT ON COLUMN terrain.chokepoint_distances.chokepoint_b IS 'The id of the other.';
COMMENT ON COLUMN terrain.chokepoint_distances.ground IS
'From centre to centre, in map units; Infinity if there is no way.';
