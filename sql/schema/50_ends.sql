-- Where ways start and end, as in pipeline/navigation/snap.py.
-- A place is an array of a passable cell's patch, row and column.

-- Returns how many cells a point may move to reach the ground.
CREATE OR REPLACE FUNCTION terrain_data.snap_range(settings jsonb) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(8, (settings -> 'hall_width')::integer, (settings -> 'hall_height')::integer);

-- Returns the place on a blocked cell's level that is nearest to it, the first of equals, or NULL.
CREATE OR REPLACE FUNCTION terrain_data.snap(m terrain_data.maps, r0 integer, c0 integer)
RETURNS integer[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    level float8 := terrain_data.cell_value(m.id, 'height', r0, c0);
    step float8 := m.settings -> 'level_step';
    farthest integer := terrain_data.snap_range(m.settings);
    reach integer;
    place integer[];
BEGIN
    -- Most points are beside the ground, so look near before far.
    FOREACH reach IN ARRAY ARRAY[3, 8, farthest] LOOP
        WITH tiles AS MATERIALIZED (
            -- ST_Band unpacks a tile once, where ST_Value would for each cell.
            SELECT tile_row, tile_column, ST_Band(g.rast, ARRAY[1]) AS heights
            FROM terrain_data.grids g
            WHERE g.map_id = m.id AND g.name = 'height'
                AND tile_row BETWEEN (r0 - reach) / :RASTER_TILE AND (r0 + reach) / :RASTER_TILE
                AND tile_column BETWEEN (c0 - reach) / :RASTER_TILE AND (c0 + reach) / :RASTER_TILE
        )
        SELECT ARRAY[run.value, r, c] INTO place
        FROM generate_series(greatest(r0 - reach, 0), least(r0 + reach, m.height - 1)) r,
            LATERAL (SELECT floor(sqrt(reach ^ 2 - (r - r0) ^ 2))::integer) chord (half),
            terrain_data.runs_between(
                m.id, terrain_data.strip_grid('patches'),
                r * m.width + greatest(c0 - half, 0), r * m.width + least(c0 + half, m.width - 1)
            ) run,
            generate_series(run.start - r * m.width, run.stop - 1 - r * m.width) c
        WHERE run.value > 0 AND step > (
            SELECT abs(
                ST_Value(heights, 1, c % :RASTER_TILE + 1, r % :RASTER_TILE + 1, false) - level
            )
            FROM tiles WHERE (tile_row, tile_column) = (r / :RASTER_TILE, c / :RASTER_TILE)
        )
        ORDER BY (r - r0) ^ 2 + (c - c0) ^ 2, r, c LIMIT 1;
        EXIT WHEN FOUND OR reach = farthest;
    END LOOP;
    RETURN place;
END $$;

-- Returns the map's id, and the places where a way from the point may start: NULL off the map.
-- A point inside an object may also leave it in each of the eight directions.
CREATE OR REPLACE FUNCTION terrain_data.exits(
    map text, x float8, y float8, OUT map_id integer, OUT places integer[]
)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    own record := terrain_data.locate(map, x, y);
    patch integer := terrain_data.cell_value(own.map_id, 'patches', own.cell_row, own.cell_column);
    m terrain_data.maps;
    reach integer;
    farthest float8;
    direction integer[];
    lengths float8[] := '{}';
    outside integer[] := '{}';
    stride float8;
    r integer;
    c integer;
BEGIN
    map_id := own.map_id;
    IF patch IS DISTINCT FROM 0 THEN
        places := CASE WHEN patch > 0 THEN ARRAY[[patch, own.cell_row, own.cell_column]] END;
        RETURN;
    END IF;
    SELECT * INTO m FROM terrain_data.maps WHERE id = own.map_id;
    places := ARRAY[terrain_data.snap(m, own.cell_row, own.cell_column)];
    IF terrain_data.cell_value(m.id, 'walkable', own.cell_row, own.cell_column) = 0 THEN
        RETURN;
    END IF;
    reach := terrain_data.snap_range(m.settings);
    farthest := reach;
    FOREACH direction SLICE 1 IN ARRAY ARRAY[
        [0, 1], [1, 0], [0, -1], [-1, 0], [1, 1], [1, -1], [-1, -1], [-1, 1]
    ] LOOP
        stride := sqrt(direction[1] ^ 2 + direction[2] ^ 2);
        FOR steps IN 1..floor(farthest / stride + 1e-6) LOOP
            r := own.cell_row + steps * direction[1];
            c := own.cell_column + steps * direction[2];
            EXIT WHEN r NOT BETWEEN 0 AND m.height - 1 OR c NOT BETWEEN 0 AND m.width - 1
                OR terrain_data.cell_value(m.id, 'walkable', r, c) = 0
                OR stride > 1 AND (
                    terrain_data.cell_value(m.id, 'walkable', r - direction[1], c) = 0
                    OR terrain_data.cell_value(m.id, 'walkable', r, c - direction[2]) = 0
                );
            patch := terrain_data.cell_value(m.id, 'patches', r, c);
            IF patch > 0 THEN
                outside := outside || ARRAY[[patch, r, c]];
                lengths := lengths || steps * stride;
                farthest := least(farthest, steps * stride + reach / 2.0);
                EXIT;
            END IF;
        END LOOP;
    END LOOP;
    FOR n IN 1..cardinality(lengths) LOOP
        IF lengths[n] <= farthest + 1e-6 THEN
            places := places || outside[n:n];
        END IF;
    END LOOP;
END $$;
