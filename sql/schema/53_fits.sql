-- Whether a unit with a size can walk between two points: it can unless a gap that is too narrow
-- parts them. pipeline/grid/gaps.py says what gaps are, and 51_near.sql what bits are.

-- Returns the least squared width, in cells, that a unit of this radius fits.
CREATE OR REPLACE FUNCTION terrain_data.unit_size(m terrain_data.maps, radius float8)
RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    width float8;
    -- Release 0.1 did not store this setting.
    step integer := coalesce(
        (m.settings -> 'width_step')::integer, (m.settings ->> 'name' = 'sc2')::integer
    );
BEGIN
    IF NOT (radius >= 0 AND radius <= 'Infinity') THEN
        RAISE invalid_parameter_value USING MESSAGE = 'radius must be 0 or more, not ' || radius;
    END IF;
    width := 2 * least(radius / terrain_data.map_units(:STEP, m.transform), m.width);
    IF width > 1 AND step > 0 THEN
        width := least(width, sqrt(((ceil(width / step - 1e-6) - 1) * step) ^ 2 + 1));
    END IF;
    RETURN greatest(ceil(width * width - 1e-6), 1);
END $$;

-- Returns the cells where a disc of this squared width fits: on the centre if `half` is 1, and on
-- the top left corner if it is 0.
CREATE OR REPLACE FUNCTION terrain_data.room(free varbit, width integer, size float8, half integer)
RETURNS varbit
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    room varbit := free;
    span varbit := free & (free >> (1 - half));
    across integer := 0;
    away integer;
BEGIN
    -- From the disc's outer rows to its middle, each is at least as wide as the last.
    FOR down IN REVERSE ceil(sqrt(size) / 2)..0 LOOP
        away := greatest(2 * down - half, 0);
        CONTINUE WHEN away ^ 2 >= size;
        WHILE away ^ 2 + (2 * across + 2 - half) ^ 2 < size LOOP
            across := across + 1;
            span := span & (free << across) & (free >> (across + 1 - half));
        END LOOP;
        room := room & (span << (down * width)) & (span >> ((down + 1 - half) * width));
    END LOOP;
    RETURN room;
END $$;

-- Returns the cells from which the step east, and the step south, meets no gap that is too narrow.
CREATE OR REPLACE FUNCTION terrain_data.open_steps(
    free varbit, width integer, size integer, OUT east varbit, OUT south varbit
)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    -- The unit is never in other cells than these, so that far narrower gaps need no look.
    nearly varbit := terrain_data.room(free, width, greatest(sqrt(size) - 1.42, 0) ^ 2, 1);
    narrowest float8 := greatest(sqrt(size) - 2.42, 0) ^ 2;
    -- The cells whose top left corner touches a wall.
    walls varbit := ~(terrain_data.squares(free, width) >> (width + 1));
    gaps varbit;
    wide integer;
    at float8;
BEGIN
    east := ~(nearly & (nearly << 1));
    south := ~(nearly & (nearly << width));
    FOR down IN 0..floor(sqrt(size)) LOOP
        FOR across IN -floor(sqrt(size))..floor(sqrt(size)) LOOP
            CONTINUE WHEN down ^ 2 + across ^ 2 NOT BETWEEN narrowest AND size - 1
                OR (down, across) <= (0, 0);
            gaps := walls & (walls << (down * width + across));
            wide := abs(across);
            -- A gap that runs through a cell's centre meets the steps on both sides of it.
            FOR r IN 0..down - 1 LOOP
                at := across * (2 * r + 1)::float8 / (2 * down) - 0.5;
                FOR c IN ceil(at) - 1..floor(at) LOOP
                    east := east | (gaps >> (r * width + c));
                END LOOP;
            END LOOP;
            FOR c IN least(across, 0)..greatest(across, 0) - 1 LOOP
                at := down * (2 * c + 1)::float8 / (2 * across) - 0.5;
                FOR r IN ceil(at) - 1..floor(at) LOOP
                    south := south | (gaps >> (r * width + c));
                END LOOP;
            END LOOP;
        END LOOP;
    END LOOP;
    east := ~east;
    south := ~south;
END $$;

-- Returns the cells with room that are nearest over ground to each place, within `reach`.
CREATE OR REPLACE FUNCTION terrain_data.step_out(
    places integer[], free varbit, room varbit, width integer, reach integer
) RETURNS varbit
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    nowhere varbit := free # free;
    squares varbit := terrain_data.squares(free, width);
    stood varbit := nowhere;
    place integer[];
    cells varbit;
BEGIN
    FOREACH place SLICE 1 IN ARRAY places LOOP
        cells := set_bit(nowhere, place[2] * width + place[3], 1);
        -- With a diagonal in two steps of five, the flood is about round.
        FOR steps IN 1..reach LOOP
            EXIT WHEN (cells & room) <> nowhere;
            cells := terrain_data.stepped_on(
                cells, free, CASE WHEN steps % 5 IN (2, 4) THEN squares END, width
            );
        END LOOP;
        stood := stood | (cells & room);
    END LOOP;
    RETURN stood;
END $$;

-- Whether a unit of this size and radius gets from one of these places to one of those.
CREATE OR REPLACE FUNCTION terrain_data.fits_between(
    m terrain_data.maps, starts integer[], goals integer[], size integer, radius float8
) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    width integer := m.width + 1;
    reach integer := terrain_data.snap_range(m.settings)
        + ceil(least(radius / terrain_data.map_units(:STEP, m.transform), m.height));
    -- One more row holds the last corners.
    free varbit := terrain_data.ground_bits(m, 0, m.height - 1, 0, m.width - 1)
        || repeat('0', width)::varbit;
    nowhere varbit := free # free;
    room varbit := terrain_data.room(free, width, size, 0);
    steps record;
    cells varbit;
    wanted varbit;
    before varbit;
    -- Jumps of 1, 2, 4 and more cells, and the cells from which each is open.
    jumps integer[] := '{}';
    open varbit[] := '{}';
BEGIN
    room := room | (room << 1);
    room := room | (room << width) | terrain_data.room(free, width, size, 1);
    IF room = nowhere THEN
        RETURN false;
    END IF;
    steps := terrain_data.open_steps(free, width, size);
    cells := terrain_data.step_out(starts, free, room, width, reach);
    wanted := terrain_data.step_out(goals, free, room, width, reach);
    FOR power IN 0..5 LOOP
        jumps := jumps || ARRAY[1 << power, width << power];
        open := open || ARRAY[steps.east, steps.south];
        steps.east := steps.east & (steps.east << (1 << power));
        steps.south := steps.south & (steps.south << (width << power));
    END LOOP;
    WHILE (cells & wanted) = nowhere AND wanted <> nowhere AND cells IS DISTINCT FROM before LOOP
        before := cells;
        FOR n IN 1..cardinality(jumps) LOOP
            cells := cells | ((cells & open[n]) >> jumps[n]) | ((cells << jumps[n]) & open[n]);
        END LOOP;
    END LOOP;
    RETURN (cells & wanted) <> nowhere;
END $$;
