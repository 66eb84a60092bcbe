-- How tiles, strips and lists of distances are packed.
-- In these files a name after a colon is a constant of pipeline/grid/units.py.

-- Returns tiles that come as raster WKB in reading order, `across` to a row.
CREATE OR REPLACE FUNCTION terrain_data.tiles(tiles bytea[], across integer)
RETURNS TABLE (tile_row bigint, tile_column bigint, rast raster)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT (n - 1) / across, (n - 1) % across, ST_RastFromWKB(tile)
    FROM unnest(tiles) WITH ORDINALITY given (tile, n);
END;

-- Returns entry n, from 0, of a list of 32-bit integers that has the low byte first.
CREATE OR REPLACE FUNCTION terrain_data.entry(list bytea, n integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN get_byte(list, 4 * n) | (get_byte(list, 4 * n + 1) << 8)
    | (get_byte(list, 4 * n + 2) << 16) | (get_byte(list, 4 * n + 3) << 24);

-- The grids that are kept in strips, in the order of their ids: see pipeline/store/strips.py.
CREATE OR REPLACE FUNCTION terrain_data.strip_grids() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{labels,islands,closest_base,closest_chokepoint,patches}'::text[];

CREATE OR REPLACE FUNCTION terrain_data.strip_grid(name text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN array_position(terrain_data.strip_grids(), name);

-- Returns a grid's id in one of a strip's runs. Both count from 1.
CREATE OR REPLACE FUNCTION terrain_data.run_id(
    ids bytea, id_size integer, grid integer, run integer
) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE id_size
    WHEN 1 THEN get_byte(ids, 5 * run + (grid - 6))
    WHEN 2 THEN get_byte(ids, 10 * run + 2 * grid - 12)
        | (get_byte(ids, 10 * run + 2 * grid - 11) << 8)
    ELSE terrain_data.entry(ids, 5 * run + (grid - 6))
END;

-- Returns a grid's runs from one cell to another, both included, cut to fit.
-- A cell's number is `row * columns + column`.
CREATE OR REPLACE FUNCTION terrain_data.runs_between(
    own_map integer, grid integer, first_cell integer, last_cell integer
) RETURNS TABLE (start integer, stop integer, value integer)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT greatest(starts[run], first_cell), least(starts[run + 1], strip_end, last_cell + 1),
        terrain_data.run_id(ids, id_size, grid, run)
    FROM (
        -- Unpacked once, and not for each run.
        SELECT s.starts[:] AS starts, s.ids || '' AS ids, s.id_size,
            (s.id + 1) * :STRIP AS strip_end
        FROM terrain_data.strips s
        WHERE s.map_id = own_map AND s.id BETWEEN first_cell / :STRIP AND last_cell / :STRIP
        OFFSET 0
    ) own,
    generate_series(
        greatest(width_bucket(first_cell, starts), 1), width_bucket(last_cell, starts)
    ) run;
END;

-- Returns one tile of a grid that is kept in strips, by way of raster WKB with the high byte first.
CREATE OR REPLACE FUNCTION terrain_data.strips_as_tile(
    m terrain_data.maps, grid integer, tile_row integer, tile_column integer
) RETURNS raster
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10000
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    t float8[] := m.transform;
    top integer := tile_row * :RASTER_TILE;
    first_column integer := tile_column * :RASTER_TILE;
    width integer := least(:RASTER_TILE, m.width - first_column);
    height integer := least(:RASTER_TILE, m.height - top);
    cells bytea := (
        SELECT decode(
            string_agg(repeat(lpad(to_hex(value), 8, '0'), stop - start), '' ORDER BY start), 'hex'
        )
        FROM generate_series(top, top + height - 1) r, terrain_data.runs_between(
            m.id, grid, r * m.width + first_column, r * m.width + first_column + width - 1
        )
    );
BEGIN
    IF length(cells) IS DISTINCT FROM 4 * width * height THEN
        RETURN NULL; -- strips have been deleted by hand
    END IF;
    -- Byte order, version and one band; scale, origin, skew, SRID and size; a 32BUI band.
    RETURN ST_RastFromWKB(
        '\x0000000001'::bytea || float8send(t[1]) || float8send(t[5])
        || float8send(t[1] * first_column + t[2] * top + t[3])
        || float8send(t[4] * first_column + t[5] * top + t[6])
        || float8send(t[2]) || float8send(t[4])
        || int4send(m.srid) || int2send(width::smallint) || int2send(height::smallint)
        || '\x0800000000'::bytea || cells
    );
END $$;

-- Returns a stored distance on a map with the transform `t`.
CREATE OR REPLACE FUNCTION terrain_data.map_units(steps integer, t float8[]) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN steps < :NO_WAY THEN steps * sqrt(t[1] ^ 2 + t[4] ^ 2) / :STEP ELSE 'Infinity'
END;
