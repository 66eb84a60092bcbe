-- HPA* over the stored gates. pipeline/navigation/hpa/ gives the same answers, and
-- pipeline/model/gates.py says what patches, gates, slots and detours are.

CREATE OR REPLACE FUNCTION terrain_data.octile(down integer, across integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN :STEP * greatest(abs(down), abs(across)) + :SLANT_EXTRA * least(abs(down), abs(across));

-- Returns the cell where a way from the point starts, and its patch: 0 if no ground is near.
-- A blocked cell gives way to the nearest passable one on its level, the first of equals.
CREATE OR REPLACE FUNCTION terrain_data.foothold(
    map text, x float8, y float8,
    OUT map_id integer, OUT patch integer, OUT cell_row integer, OUT cell_column integer
)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    place record := terrain_data.locate(map, x, y);
    r0 integer := place.cell_row;
    c0 integer := place.cell_column;
    level float8;
    step float8;
    width integer;
    height integer;
    farthest integer;
    reach integer;
BEGIN
    map_id := place.map_id;
    cell_row := r0;
    cell_column := c0;
    patch := terrain_data.cell_value(map_id, 'patches', r0, c0);
    IF patch IS DISTINCT FROM 0 THEN
        RETURN;
    END IF;
    level := terrain_data.cell_value(map_id, 'height', r0, c0);
    SELECT m.width, m.height, settings -> 'level_step',
        greatest(8, (settings -> 'hall_width')::integer, (settings -> 'hall_height')::integer)
    INTO width, height, step, farthest FROM terrain_data.maps m WHERE id = place.map_id;

    -- Most points are beside the ground, so look near before far.
    FOREACH reach IN ARRAY ARRAY[3, 8, farthest] LOOP
        WITH tiles AS MATERIALIZED (
            -- ST_Band unpacks a tile once, where ST_Value would for each cell.
            SELECT tile_row, tile_column, ST_Band(g.rast, ARRAY[1]) AS heights
            FROM terrain_data.grids g
            WHERE g.map_id = place.map_id AND g.name = 'height'
                AND tile_row BETWEEN (r0 - reach) / :RASTER_TILE AND (r0 + reach) / :RASTER_TILE
                AND tile_column BETWEEN (c0 - reach) / :RASTER_TILE AND (c0 + reach) / :RASTER_TILE
        )
        SELECT run.value, r, c INTO patch, cell_row, cell_column
        FROM generate_series(greatest(r0 - reach, 0), least(r0 + reach, height - 1)) r,
            LATERAL (SELECT floor(sqrt(reach ^ 2 - (r - r0) ^ 2))::integer) chord (half),
            terrain_data.runs_between(
                place.map_id, array_position(terrain_data.strip_grids(), 'patches'),
                r * width + greatest(c0 - half, 0), r * width + least(c0 + half, width - 1)
            ) run,
            generate_series(run.start - r * width, run.stop - 1 - r * width) c
        WHERE run.value > 0 AND step > (
            SELECT abs(
                ST_Value(heights, 1, c % :RASTER_TILE + 1, r % :RASTER_TILE + 1, false) - level
            )
            FROM tiles WHERE (tile_row, tile_column) = (r / :RASTER_TILE, c / :RASTER_TILE)
        )
        ORDER BY (r - r0) ^ 2 + (c - c0) ^ 2, r, c LIMIT 1;
        EXIT WHEN FOUND OR reach = farthest;
    END LOOP;
    patch := coalesce(patch, 0);
END $$;

-- Whether a unit can walk between two footholds; NULL if one is off the map.
CREATE OR REPLACE FUNCTION terrain_data.joined(a record, b record) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF a.patch IS NULL OR b.patch IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN a.patch > 0 AND b.patch > 0
        AND terrain_data.cell_value(a.map_id, 'islands', a.cell_row, a.cell_column)
            = terrain_data.cell_value(b.map_id, 'islands', b.cell_row, b.cell_column);
END $$;

-- Returns the way from a cell to each of a patch's gates, with the gate's cell.
CREATE OR REPLACE FUNCTION terrain_data.gate_legs(
    map integer, patch integer, from_row integer, from_column integer
) RETURNS TABLE (gate integer, cell_row integer, cell_column integer, length integer, block integer)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT slots[n][1], slots[n][2], slots[n][3],
        terrain_data.octile(from_row - slots[n][2], from_column - slots[n][3])
            + get_byte(detours, n - 1) * block * :STEP / 2,
        block
    FROM (
        -- Unpacked once, and not for each gate.
        SELECT slots[:] AS slots, block, substring(detours FROM 1 + array_length(slots, 1) * (
            least(greatest(from_row - top_row, 0) / block, block_rows - 1) * block_columns
            + least(greatest(from_column - left_column, 0) / block, block_columns - 1)
        ) FOR array_length(slots, 1)) AS detours
        FROM terrain_data.patches WHERE map_id = map AND id = patch
        OFFSET 0
    ) own, generate_series(1, length(detours)) n;
END;

-- A* from the foothold `goal` to `start`. Returns, by gate + 1, each gate's way to the goal: its
-- length in the high 32 bits, then 1 + the next gate, then that gate's side in the last bit. Also
-- returns the best way from `start`: its length in the high 32 bits, then its first gate.
--
-- Each statement takes a batch of the most promising gates, since its own cost is that of several.
-- A gate that is taken too soon is taken again, so the answer does not depend on the batches.
CREATE OR REPLACE FUNCTION terrain_data.search(
    start record, goal record, OUT ways bigint[], OUT best bigint
)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    -- Each is the least that a whole way through a gate can be, in the high 32 bits, and the gate.
    waiting bigint[] := '{}';
    batch bigint[];
    gains bigint[];
    exits integer[];
    lengths integer[];
BEGIN
    SELECT array_agg(gate), array_agg(length) INTO exits, lengths
    FROM terrain_data.gate_legs(start.map_id, start.patch, start.cell_row, start.cell_column);
    best := 1::bigint << 61;
    ways := array_fill(best, ARRAY[
        (SELECT coalesce(max(id), 0) + 1 FROM terrain_data.gates WHERE map_id = goal.map_id)
    ]);
    LOOP
        WITH origins (patch, cell_row, cell_column, way) AS (
            SELECT goal.patch, goal.cell_row, goal.cell_column, 0 WHERE batch IS NULL
            UNION ALL
            SELECT CASE side WHEN 0 THEN g.patch_a ELSE g.patch_b END, g.cell_row, g.cell_column,
                (((ways[g.id + 1] >> 32) + 1) << 32) | ((g.id + 1) << 1) | side
            FROM unnest(batch) entry, LATERAL (
                SELECT * FROM terrain_data.gates
                WHERE map_id = goal.map_id AND id = entry::bit(32)::integer
                    -- If the gate has found a shorter way since, it has a newer entry.
                    AND entry >> 32 = (ways[id + 1] >> 32) + terrain_data.octile(
                        cell_row - start.cell_row, cell_column - start.cell_column
                    )
                OFFSET 0
            ) g, (VALUES (0), (1)) sides (side)
        ),
        offers AS (
            SELECT leg.gate, min(o.way + (leg.length::bigint << 32)) AS way,
                min(terrain_data.octile(
                    leg.cell_row - start.cell_row, leg.cell_column - start.cell_column
                )) AS rest
            FROM origins o,
                terrain_data.gate_legs(goal.map_id, o.patch, o.cell_row, o.cell_column) leg
            WHERE o.way + (leg.length::bigint << 32) < ways[leg.gate + 1]
            GROUP BY leg.gate
        )
        SELECT coalesce(array_agg(ARRAY[gate, way]), '{}'), waiting || array_agg(
            (((way >> 32) + rest) << 32) | gate
        ) FILTER (WHERE way >> 32 < ways[gate + 1] >> 32)
        INTO gains, waiting FROM offers;

        FOR n IN 1..cardinality(gains) / 2 LOOP
            ways[gains[n][1] + 1] := gains[n][2];
        END LOOP;
        SELECT least(best, min((((ways[gate + 1] >> 32) + length) << 32) | gate)) INTO best
        FROM unnest(exits, lengths) leg (gate, length);
        waiting := ARRAY(SELECT e FROM unnest(waiting) e WHERE e >> 32 <= best >> 32 ORDER BY e);
        EXIT WHEN cardinality(waiting) = 0;
        batch := waiting[:4 + cardinality(waiting) / 8];
        waiting := waiting[cardinality(batch) + 1:];
    END LOOP;
END $$;

-- Infinity if there is no way; NULL if a point is off the map.
CREATE OR REPLACE FUNCTION terrain.ground_distance(
    map text, x1 float8, y1 float8, x2 float8, y2 float8
) RETURNS float8
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    a record := terrain_data.foothold(map, x1, y1);
    b record := terrain_data.foothold(map, x2, y2);
    best integer;
BEGIN
    IF a.patch IS NULL OR b.patch IS NULL THEN
        RETURN NULL;
    ELSIF a.patch = b.patch AND a.patch > 0 THEN
        SELECT greatest(
            terrain_data.octile(a.cell_row - b.cell_row, a.cell_column - b.cell_column),
            max(abs(away.length - home.length) - away.block * :STEP)
        )
        INTO best
        FROM terrain_data.gate_legs(a.map_id, a.patch, a.cell_row, a.cell_column) away
        JOIN terrain_data.gate_legs(b.map_id, b.patch, b.cell_row, b.cell_column) home USING (gate);
    ELSE
        WITH away AS MATERIALIZED (
            SELECT * FROM terrain_data.gate_legs(a.map_id, a.patch, a.cell_row, a.cell_column)
        ),
        home AS MATERIALIZED (
            SELECT leg.length, (
                SELECT g.distances || '' FROM terrain_data.gates g
                WHERE g.map_id = a.map_id AND g.id = leg.gate
            ) AS distances
            FROM terrain_data.gate_legs(b.map_id, b.patch, b.cell_row, b.cell_column) leg
        )
        SELECT min(away.length + terrain_data.entry(home.distances, away.gate) + home.length)
        INTO best FROM away, home;
        -- With no cache, search.
        IF best IS NULL AND terrain_data.joined(a, b) THEN
            best := (terrain_data.search(a, b)).best >> 32;
        END IF;
    END IF;
    RETURN (
        SELECT terrain_data.map_units(best, m.transform) FROM terrain_data.maps m
        WHERE m.id = a.map_id
    );
END $$;

CREATE OR REPLACE FUNCTION terrain.connected(map text, x1 float8, y1 float8, x2 float8, y2 float8)
RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN terrain_data.joined(
        terrain_data.foothold(map, x1, y1), terrain_data.foothold(map, x2, y2)
    );
END $$;

-- The ids of the chokepoints on the way, in order; NULL if there is no way.
CREATE OR REPLACE FUNCTION terrain.route(map text, x1 float8, y1 float8, x2 float8, y2 float8)
RETURNS integer[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    a record := terrain_data.foothold(map, x1, y1);
    b record := terrain_data.foothold(map, x2, y2);
    patch integer := a.patch;
    onward integer;
    passed integer[] := '{}';
    ways bigint[];
    way bigint;
    gate terrain_data.gates;
    next_gate terrain_data.gates;
BEGIN
    IF terrain_data.joined(a, b) IS NOT TRUE THEN
        RETURN NULL;
    ELSIF a.patch = b.patch THEN
        RETURN passed;
    END IF;
    SELECT * INTO ways, way FROM terrain_data.search(a, b);
    SELECT * INTO gate FROM terrain_data.gates
    WHERE map_id = a.map_id AND id = way::bit(32)::integer;
    WHILE gate.id IS NOT NULL LOOP
        way := ways[gate.id + 1];
        SELECT * INTO next_gate FROM terrain_data.gates
        WHERE map_id = a.map_id AND id = (way::bit(32)::integer >> 1) - 1;
        onward := CASE
            WHEN next_gate.id IS NULL THEN b.patch
            WHEN way & 1 = 0 THEN next_gate.patch_a
            ELSE next_gate.patch_b
        END;
        IF onward <> patch AND gate.chokepoint > 0 THEN
            passed := CASE
                WHEN passed[cardinality(passed)] = gate.chokepoint THEN trim_array(passed, 1)
                ELSE passed || gate.chokepoint
            END;
        END IF;
        patch := onward;
        gate := next_gate;
    END LOOP;
    RETURN passed;
END $$;

CREATE OR REPLACE VIEW terrain.chokepoint_distances AS
SELECT a.map, a.id AS chokepoint_a, b.id AS chokepoint_b,
    terrain.ground_distance(
        a.map, ST_X(a.center), ST_Y(a.center), ST_X(b.center), ST_Y(b.center)
    ) AS ground
FROM terrain.chokepoints a JOIN terrain.chokepoints b ON b.map = a.map AND b.id <> a.id;
