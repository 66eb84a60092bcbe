-- Short ways, measured on the cells. pipeline/navigation/hpa/near.py gives the same answers.
--
-- A window of the map is one string of bits, so that a shift moves every cell of a flood at once:
-- `>> 1` is east, and `>> width` south. A blocked column after each row keeps the rows apart.

-- Returns the passable cells of these rows and columns. Each row has one more bit, which is 0.
CREATE OR REPLACE FUNCTION terrain_data.ground_bits(
    m terrain_data.maps, top integer, bottom integer, west integer, east integer
) RETURNS varbit
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    RETURN array_to_string(ARRAY(
        SELECT array_to_string(ARRAY(
            SELECT repeat(CASE value WHEN 0 THEN '0' ELSE '1' END, stop - start)
            FROM terrain_data.runs_between(
                m.id, terrain_data.strip_grid('patches'),
                r * m.width + west, r * m.width + east
            ) ORDER BY start
        ), '') || '0'
        FROM generate_series(top, bottom) r
    ), '')::varbit;
END $$;

-- Returns the cells, and those that one step from them reaches. Diagonal steps cross `squares`,
-- which is NULL for straight steps alone.
CREATE OR REPLACE FUNCTION terrain_data.stepped_on(
    cells varbit, free varbit, squares varbit, width integer
) RETURNS varbit
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    straight varbit := free
        & (cells | (cells << 1) | (cells >> 1) | (cells << width) | (cells >> width));
BEGIN
    IF squares IS NULL THEN
        RETURN straight;
    END IF;
    cells := cells | (cells << 1);
    cells := (cells | (cells << width)) & squares;
    cells := cells | (cells >> 1);
    RETURN straight | cells | (cells >> width);
END $$;

-- Returns the fewest steps from one bit to another; NULL if that is over `most`.
CREATE OR REPLACE FUNCTION terrain_data.fewest_steps(
    free varbit, squares varbit, width integer, start integer, goal integer, most integer
) RETURNS integer
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    cells varbit := set_bit(free # free, start, 1);
BEGIN
    FOR steps IN 0..most LOOP
        IF get_bit(cells, goal) = 1 THEN
            RETURN steps;
        END IF;
        cells := terrain_data.stepped_on(cells, free, squares, width);
    END LOOP;
    RETURN NULL;
END $$;

-- Returns the top left cell of each free square of four.
CREATE OR REPLACE FUNCTION terrain_data.squares(free varbit, width integer) RETURNS varbit
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN free & (free << 1) & (free << width) & (free << (width + 1));

-- Returns the length of the way between two places that is estimated at `guess`. It stays that if
-- the way takes too many steps.
CREATE OR REPLACE FUNCTION terrain_data.measure_near(
    m terrain_data.maps, a integer[], b integer[], guess integer
) RETURNS integer
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    down integer := abs(b[2] - a[2]);
    across integer := b[3] - a[3];
    widest integer := (:MOST_STEPS - down - abs(across)) / 2;
    margin integer := 4 + (guess / 8 + guess - terrain_data.octile(down, across)) / :STEP;
    top integer;
    west integer;
    east integer;
    width integer;
    free varbit;
    start integer;
    goal integer;
    straight integer;
BEGIN
    IF down + abs(across) > :MOST_STEPS THEN
        RETURN guess;
    END IF;
    -- Most are in sight of each other: each row is free from the line's last column to its next.
    IF NOT EXISTS (
        SELECT FROM generate_series(0, down) n, LATERAL (
            SELECT (a[2] + n * sign(b[2] - a[2])::integer) * m.width + a[3],
                CASE n WHEN 0 THEN 0 ELSE (n - 1) * across / down END,
                CASE n WHEN down THEN across ELSE (n + 1) * across / down END
        ) line (cell, before, after), LATERAL (
            SELECT FROM terrain_data.runs_between(
                m.id, terrain_data.strip_grid('patches'),
                cell + least(before, after), cell + greatest(before, after)
            ) WHERE value = 0 OFFSET 0
        ) blocked
    ) THEN
        RETURN terrain_data.octile(down, across);
    END IF;
    LOOP
        margin := least(margin, widest);
        top := greatest(least(a[2], b[2]) - margin, 0);
        west := greatest(least(a[3], b[3]) - margin, 0);
        east := least(greatest(a[3], b[3]) + margin, m.width - 1);
        width := east - west + 2;
        free := terrain_data.ground_bits(
            m, top, least(greatest(a[2], b[2]) + margin, m.height - 1), west, east
        );
        start := (a[2] - top) * width + a[3] - west;
        goal := (b[2] - top) * width + b[3] - west;
        straight := terrain_data.fewest_steps(
            free, NULL, width, start, goal, down + abs(across) + 2 * margin
        );
        EXIT WHEN straight IS NOT NULL OR margin = widest;
        margin := 3 * margin;
    END LOOP;
    RETURN CASE WHEN straight IS NULL THEN guess ELSE :SLANT_EXTRA * straight
        + (:STEP - :SLANT_EXTRA) * terrain_data.fewest_steps(
            free, terrain_data.squares(free, width), width, start, goal, straight
        )
    END;
END $$;
