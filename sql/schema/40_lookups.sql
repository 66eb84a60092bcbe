-- Look-ups by a map's name and a point in map units. Off the map they give NULL.

CREATE OR REPLACE FUNCTION terrain_data.no_such_map(map text) RETURNS integer
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RAISE no_data_found USING MESSAGE = format('no map is named %L', map);
END $$;

-- These two return a point's fractional column and row, with the arithmetic of `Frame`.
CREATE OR REPLACE FUNCTION terrain_data.across(t float8[], x float8, y float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE COST 10
RETURN CASE
    WHEN t[2] = 0 AND t[4] = 0 THEN (x - t[3]) / t[1]
    ELSE (t[5] * (x - t[3]) - t[2] * (y - t[6])) / (t[1] * t[5] - t[2] * t[4])
END;

CREATE OR REPLACE FUNCTION terrain_data.down(t float8[], x float8, y float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE COST 10
RETURN CASE
    WHEN t[2] = 0 AND t[4] = 0 THEN (y - t[6]) / t[5]
    ELSE (t[1] * (y - t[6]) - t[4] * (x - t[3])) / (t[1] * t[5] - t[2] * t[4])
END;

-- Returns the number of the cell at a fractional column and row; NULL off the map, and for NaN.
-- It names `across` and `down` once each, or PostgreSQL would not inline it.
CREATE OR REPLACE FUNCTION terrain_data.cell_number(
    across float8, down float8, width integer, height integer
) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN nullif(nullif(floor(least(greatest(down, -1), height))::integer, -1), height) * width
    + nullif(nullif(floor(least(greatest(across, -1), width))::integer, -1), width);

-- Returns the map's id and SRID, and the cell that holds the point; that is NULL off the map.
CREATE OR REPLACE FUNCTION terrain_data.locate(
    map text, x float8, y float8,
    OUT map_id integer, OUT srid integer, OUT cell_row integer, OUT cell_column integer
)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    t float8[];
    width integer;
    height integer;
    cell integer;
BEGIN
    SELECT m.id, m.srid, m.transform, m.width, m.height INTO map_id, srid, t, width, height
    FROM terrain_data.maps m WHERE m.name = map;
    map_id := coalesce(map_id, terrain_data.no_such_map(map));
    cell := terrain_data.cell_number(
        terrain_data.across(t, x, y), terrain_data.down(t, x, y), width, height
    );
    cell_row := cell / width;
    cell_column := cell % width;
END $$;

-- Returns a shape in a map's units. It is in them already unless both have a coordinate system.
CREATE OR REPLACE FUNCTION terrain_data.on_map(map text, shape geometry) RETURNS geometry
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 1 AS $$
DECLARE
    m record;
BEGIN
    IF ST_SRID(shape) = 0 THEN
        RETURN shape;
    END IF;
    SELECT srid, crs INTO m FROM terrain_data.maps WHERE name = map;
    IF m.crs IS NULL THEN
        RETURN shape;
    END IF;
    RETURN CASE m.srid WHEN 0 THEN ST_Transform(shape, m.crs) ELSE ST_Transform(shape, m.srid) END;
END $$;

-- PostgreSQL inlines this into the caller's query, as two joins. So it must not be STRICT, nor
-- have a SET clause.
CREATE OR REPLACE FUNCTION terrain.lookup(map text, x float8, y float8)
RETURNS TABLE (region integer, nearest_base integer, nearest_chokepoint integer, island integer)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 1
BEGIN ATOMIC
    SELECT
        nullif(terrain_data.run_id(ids, id_size, terrain_data.strip_grid('labels'), run), 0),
        nullif(terrain_data.run_id(ids, id_size, terrain_data.strip_grid('closest_base'), run), 0),
        nullif(
            terrain_data.run_id(ids, id_size, terrain_data.strip_grid('closest_chokepoint'), run), 0
        ),
        nullif(terrain_data.run_id(ids, id_size, terrain_data.strip_grid('islands'), run), 0)
    FROM terrain_data.maps m,
        -- OFFSET has the cell worked out once, and hides from the planner that points all differ.
        -- So among many maps it reads just the strips that it needs, and keeps them (Memoize).
        LATERAL (
            SELECT terrain_data.cell_number(
                coalesce((x - m.x_origin) / m.x_step, terrain_data.across(m.transform, x, y)),
                coalesce((y - m.y_origin) / m.y_step, terrain_data.down(m.transform, x, y)),
                m.width, m.height
            )
            OFFSET 0
        ) place (cell),
        terrain_data.strips s,
        LATERAL (SELECT width_bucket(cell, s.starts)) found (run)
    -- Without COALESCE, PostgreSQL 18 merges `m` with a joined view's, and then joins that first.
    WHERE m.name = coalesce(map, '') AND s.map_id = m.id AND s.id = cell / :STRIP;
END;

CREATE OR REPLACE FUNCTION terrain.lookup(map text, point geometry)
RETURNS TABLE (region integer, nearest_base integer, nearest_chokepoint integer, island integer)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 1
BEGIN ATOMIC
    SELECT found.*
    FROM terrain_data.maps m,
        LATERAL (
            SELECT CASE
                WHEN ST_SRID(point) IN (0, m.srid) THEN point ELSE terrain_data.on_map(map, point)
            END
        ) own (place),
        terrain.lookup(m.name, ST_X(place), ST_Y(place)) found
    WHERE m.name = map;
END;

-- One id of `lookup`, for one point. Two plain statements start in a third of the time of its join.
CREATE OR REPLACE FUNCTION terrain_data.id_at(map text, grid integer, x float8, y float8)
RETURNS integer
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    m record;
    s record;
    cell integer;
    strip integer;
BEGIN
    SELECT * INTO m FROM terrain_data.maps WHERE name = map;
    IF NOT FOUND THEN
        RETURN terrain_data.no_such_map(map);
    END IF;
    cell := terrain_data.cell_number(
        coalesce((x - m.x_origin) / m.x_step, terrain_data.across(m.transform, x, y)),
        coalesce((y - m.y_origin) / m.y_step, terrain_data.down(m.transform, x, y)),
        m.width, m.height
    );
    strip := cell / :STRIP;
    SELECT * INTO s FROM terrain_data.strips WHERE map_id = m.id AND id = strip;
    RETURN nullif(terrain_data.run_id(s.ids, s.id_size, grid, width_bucket(cell, s.starts)), 0);
END $$;

-- Returns a grid's value in one cell.
CREATE OR REPLACE FUNCTION terrain_data.cell_value(
    map integer, grid text, cell_row integer, cell_column integer
) RETURNS float8
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    in_strips integer := terrain_data.strip_grid(grid);
BEGIN
    IF in_strips IS NULL THEN
        RETURN (
            SELECT ST_Value(
                g.rast, 1, cell_column % :RASTER_TILE + 1, cell_row % :RASTER_TILE + 1, false
            )
            FROM terrain_data.grids g
            WHERE g.map_id = map AND g.name = grid COLLATE "C"
                AND g.tile_row = cell_row / :RASTER_TILE
                AND g.tile_column = cell_column / :RASTER_TILE
        );
    END IF;
    RETURN (
        SELECT terrain_data.run_id(s.ids, s.id_size, in_strips, width_bucket(cell, s.starts))
        FROM (
            SELECT cell_row * width + cell_column FROM terrain_data.maps WHERE id = map
        ) own (cell), terrain_data.strips s
        WHERE s.map_id = map AND s.id = cell / :STRIP
    );
END $$;

CREATE OR REPLACE FUNCTION terrain.value_at(map text, grid text, x float8, y float8)
RETURNS float8
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    place record := terrain_data.locate(map, x, y);
BEGIN
    RETURN terrain_data.cell_value(place.map_id, grid, place.cell_row, place.cell_column);
END $$;

CREATE OR REPLACE FUNCTION terrain.region_at(map text, x float8, y float8) RETURNS integer
LANGUAGE sql STABLE PARALLEL SAFE
RETURN terrain_data.id_at(map, terrain_data.strip_grid('labels'), x, y);

CREATE OR REPLACE FUNCTION terrain.nearest_base(map text, x float8, y float8) RETURNS integer
LANGUAGE sql STABLE PARALLEL SAFE
RETURN terrain_data.id_at(map, terrain_data.strip_grid('closest_base'), x, y);

CREATE OR REPLACE FUNCTION terrain.nearest_chokepoint(map text, x float8, y float8) RETURNS integer
LANGUAGE sql STABLE PARALLEL SAFE
RETURN terrain_data.id_at(map, terrain_data.strip_grid('closest_chokepoint'), x, y);

-- The obstacle with the nearest wall; for a point inside an obstacle, that is the one.
-- Of those that are as near, it is the lowest id, as in pipeline/map/nearest.py.
CREATE OR REPLACE FUNCTION terrain.nearest_obstacle(map text, x float8, y float8) RETURNS integer
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET enable_sort = off AS $$
DECLARE
    place record := terrain_data.locate(map, x, y);
    point geometry := ST_Point(x, y, place.srid);
    reach float8;
    found_id integer;
BEGIN
    IF place.cell_row IS NULL THEN
        RETURN NULL;
    END IF;
    SELECT w.geom <-> point INTO reach FROM terrain_data.walls w
    WHERE w.map_id = place.map_id AND w.obstacle > 0
    ORDER BY w.geom <-> point
    LIMIT 1;
    SELECT reach + :TIE * sqrt(transform[1] ^ 2 + transform[4] ^ 2) INTO reach
    FROM terrain_data.maps WHERE id = place.map_id;
    SELECT min(w.obstacle) INTO found_id FROM terrain_data.walls w
    WHERE w.map_id = place.map_id AND w.obstacle > 0 AND ST_DWithin(w.geom, point, reach);
    IF found_id IS NULL THEN -- a map with no ground has one obstacle and no wall
        SELECT o.id INTO found_id FROM terrain_data.obstacles o WHERE o.map_id = place.map_id;
    END IF;
    RETURN found_id;
END $$;

-- The same, for a point geometry.

CREATE OR REPLACE FUNCTION terrain.value_at(map text, grid text, point geometry) RETURNS float8
LANGUAGE sql STABLE PARALLEL SAFE
RETURN terrain.value_at(
    map, grid, ST_X(terrain_data.on_map(map, point)), ST_Y(terrain_data.on_map(map, point))
);

CREATE OR REPLACE FUNCTION terrain.region_at(map text, point geometry) RETURNS integer
LANGUAGE sql STABLE PARALLEL SAFE
RETURN terrain.region_at(
    map, ST_X(terrain_data.on_map(map, point)), ST_Y(terrain_data.on_map(map, point))
);

CREATE OR REPLACE FUNCTION terrain.nearest_base(map text, point geometry) RETURNS integer
LANGUAGE sql STABLE PARALLEL SAFE
RETURN terrain.nearest_base(
    map, ST_X(terrain_data.on_map(map, point)), ST_Y(terrain_data.on_map(map, point))
);

CREATE OR REPLACE FUNCTION terrain.nearest_chokepoint(map text, point geometry) RETURNS integer
LANGUAGE sql STABLE PARALLEL SAFE
RETURN terrain.nearest_chokepoint(
    map, ST_X(terrain_data.on_map(map, point)), ST_Y(terrain_data.on_map(map, point))
);

CREATE OR REPLACE FUNCTION terrain.nearest_obstacle(map text, point geometry) RETURNS integer
LANGUAGE sql STABLE PARALLEL SAFE
RETURN terrain.nearest_obstacle(
    map, ST_X(terrain_data.on_map(map, point)), ST_Y(terrain_data.on_map(map, point))
);
