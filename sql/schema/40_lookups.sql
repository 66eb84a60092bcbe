-- Look-ups by a map's name and a point in map units. Off the map they give NULL.

CREATE OR REPLACE FUNCTION terrain_data.no_such_map(map text) RETURNS integer
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RAISE no_data_found USING MESSAGE = format('no map is named %L', map);
END $$;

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
    across float8;
    down float8;
BEGIN
    SELECT m.id, m.srid, m.transform, m.width, m.height INTO map_id, srid, t, width, height
    FROM terrain_data.maps m WHERE m.name = map;
    map_id := coalesce(map_id, terrain_data.no_such_map(map));
    IF t[2] = 0 AND t[4] = 0 THEN
        across := (x - t[3]) / t[1];
        down := (y - t[6]) / t[5];
    ELSE
        across := (t[5] * (x - t[3]) - t[2] * (y - t[6])) / (t[1] * t[5] - t[2] * t[4]);
        down := (t[1] * (y - t[6]) - t[4] * (x - t[3])) / (t[1] * t[5] - t[2] * t[4]);
    END IF;
    IF across >= 0 AND across < width AND down >= 0 AND down < height THEN
        cell_row := floor(down);
        cell_column := floor(across);
    END IF;
END $$;

-- Returns a grid's value in one cell.
CREATE OR REPLACE FUNCTION terrain_data.cell_value(
    map integer, grid text, cell_row integer, cell_column integer
) RETURNS float8
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    in_strips integer := array_position(terrain_data.strip_grids(), grid);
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
RETURN nullif(terrain.value_at(map, 'labels', x, y)::integer, 0);

CREATE OR REPLACE FUNCTION terrain.nearest_base(map text, x float8, y float8) RETURNS integer
LANGUAGE sql STABLE PARALLEL SAFE
RETURN nullif(terrain.value_at(map, 'closest_base', x, y)::integer, 0);

CREATE OR REPLACE FUNCTION terrain.nearest_chokepoint(map text, x float8, y float8) RETURNS integer
LANGUAGE sql STABLE PARALLEL SAFE
RETURN nullif(terrain.value_at(map, 'closest_chokepoint', x, y)::integer, 0);

-- The obstacle with the nearest wall; for a point inside an obstacle, that is the one.
CREATE OR REPLACE FUNCTION terrain.nearest_obstacle(map text, x float8, y float8) RETURNS integer
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET enable_sort = off AS $$
DECLARE
    place record := terrain_data.locate(map, x, y);
    point geometry := ST_Point(x, y, place.srid);
    found_id integer;
BEGIN
    IF place.cell_row IS NULL THEN
        RETURN NULL;
    END IF;
    SELECT w.obstacle INTO found_id FROM terrain_data.walls w
    WHERE w.map_id = place.map_id AND w.obstacle > 0
    ORDER BY w.geom <-> point
    LIMIT 1;
    IF found_id IS NULL THEN -- a map with no ground has one obstacle and no wall
        SELECT o.id INTO found_id FROM terrain_data.obstacles o WHERE o.map_id = place.map_id;
    END IF;
    RETURN found_id;
END $$;
