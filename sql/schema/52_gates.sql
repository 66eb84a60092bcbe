-- HPA* over the stored gates. pipeline/navigation/hpa/ gives the same answers, and
-- pipeline/model/gates.py says what patches, gates, slots and detours are.

CREATE OR REPLACE FUNCTION terrain_data.octile(down integer, across integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN :STEP * greatest(abs(down), abs(across)) + :SLANT_EXTRA * least(abs(down), abs(across));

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

-- Returns the way from a place to each hub of its patch's gates. A gate with none is its own.
CREATE OR REPLACE FUNCTION terrain_data.hub_legs(map integer, place integer[])
RETURNS TABLE (hub integer, length integer)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT coalesce(onward.hub, leg.gate), min(leg.length + coalesce(onward.length, 0))
    FROM terrain_data.gate_legs(map, place[1], place[2], place[3]) leg LEFT JOIN LATERAL (
        SELECT unnest(hubs[:][1:1]), unnest(hubs[:][2:2])
        FROM terrain_data.gates WHERE map_id = map AND id = leg.gate
    ) onward (hub, length) ON true
    GROUP BY 1;
END;

-- Whether two places are on one island.
CREATE OR REPLACE FUNCTION terrain_data.on_one_island(map integer, a integer[], b integer[])
RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN terrain_data.cell_value(map, 'islands', a[2], a[3])
    = terrain_data.cell_value(map, 'islands', b[2], b[3]);

-- A* from the place `goal` to `start`, past none of the `shut` gates. Returns, by gate + 1, each
-- gate's way to the goal: its length in the high 32 bits, then 1 + the next gate, then that gate's
-- side in the last bit. Also returns the best way from `start`: its length in the high 32 bits,
-- which is NO_WAY if there is none, then its first gate.
--
-- Each statement takes a batch of the most promising gates, since its own cost is that of several.
-- A gate that is taken too soon is taken again, so the answer does not depend on the batches.
CREATE OR REPLACE FUNCTION terrain_data.search(
    map integer, start integer[], goal integer[], shut integer[],
    OUT ways bigint[], OUT best bigint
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
    FROM terrain_data.gate_legs(map, start[1], start[2], start[3]);
    best := :NO_WAY::bigint << 32;
    ways := array_fill(best, ARRAY[
        (SELECT coalesce(max(id), 0) + 1 FROM terrain_data.gates WHERE map_id = map)
    ]);
    FOR n IN 1..cardinality(shut) LOOP
        ways[shut[n] + 1] := -1; -- which no way can better
    END LOOP;
    LOOP
        WITH origins (patch, cell_row, cell_column, way) AS (
            SELECT goal[1], goal[2], goal[3], 0 WHERE batch IS NULL
            UNION ALL
            SELECT CASE side WHEN 0 THEN g.patch_a ELSE g.patch_b END, g.cell_row, g.cell_column,
                (((ways[g.id + 1] >> 32) + 1) << 32) | ((g.id + 1) << 1) | side
            FROM unnest(batch) entry, LATERAL (
                SELECT * FROM terrain_data.gates
                WHERE map_id = map AND id = entry::bit(32)::integer
                    -- If the gate has found a shorter way since, it has a newer entry.
                    AND entry >> 32 = (ways[id + 1] >> 32) + terrain_data.octile(
                        cell_row - start[2], cell_column - start[3]
                    )
                OFFSET 0
            ) g, (VALUES (0), (1)) sides (side)
        ),
        offers AS (
            SELECT leg.gate, min(o.way + (leg.length::bigint << 32)) AS way,
                min(terrain_data.octile(
                    leg.cell_row - start[2], leg.cell_column - start[3]
                )) AS rest
            FROM origins o,
                terrain_data.gate_legs(map, o.patch, o.cell_row, o.cell_column) leg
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
        FROM unnest(exits, lengths) leg (gate, length) WHERE ways[gate + 1] >= 0;
        waiting := ARRAY(SELECT e FROM unnest(waiting) e WHERE e >> 32 <= best >> 32 ORDER BY e);
        EXIT WHEN cardinality(waiting) = 0;
        batch := waiting[:4 + cardinality(waiting) / 8];
        waiting := waiting[cardinality(batch) + 1:];
    END LOOP;
END $$;

-- Returns the estimate between two places, past none of the `shut` gates: NO_WAY if there is none.
CREATE OR REPLACE FUNCTION terrain_data.estimate(
    m terrain_data.maps, a integer[], b integer[], shut integer[]
) RETURNS integer
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    best integer;
    cached integer;
    unhindered integer;
    near integer;
BEGIN
    IF a[1] = b[1] THEN
        SELECT greatest(
            terrain_data.octile(a[2] - b[2], a[3] - b[3]),
            max(abs(away.length - home.length) - away.block * :STEP)
        )
        INTO best
        FROM terrain_data.gate_legs(m.id, a[1], a[2], a[3]) away
        JOIN terrain_data.gate_legs(m.id, b[1], b[2], b[3]) home USING (gate);
    ELSE
        -- The ways from cached hub n are kept in the row of gate n.
        SELECT length(distances) / 4 INTO cached FROM terrain_data.gates
        WHERE map_id = m.id AND id = 0;
        IF cached > 0 THEN
            WITH away AS MATERIALIZED (SELECT * FROM terrain_data.hub_legs(m.id, a)),
            home AS MATERIALIZED (SELECT * FROM terrain_data.hub_legs(m.id, b)),
            exits AS MATERIALIZED (SELECT * FROM away WHERE hub < cached)
            SELECT least(
                (
                    SELECT min(away.length + home.length) FROM away JOIN home USING (hub)
                    WHERE hub >= cached
                ), (
                    SELECT min(home.length + (
                        SELECT min(exits.length + terrain_data.entry(distances, exits.hub))
                        FROM exits
                    ))
                    FROM home, LATERAL (
                        SELECT g.distances || '' AS distances FROM terrain_data.gates g
                        WHERE g.map_id = m.id AND g.id = home.hub OFFSET 0
                    ) own
                    WHERE home.hub < cached
                )
            ) INTO best;
        ELSIF terrain_data.on_one_island(m.id, a, b) THEN
            best := (terrain_data.search(m.id, a, b, '{}')).best >> 32;
        END IF;
        IF coalesce(best, :NO_WAY) >= :NO_WAY THEN
            RETURN :NO_WAY;
        ELSIF shut <> '{}' THEN
            unhindered := best;
            best := (terrain_data.search(m.id, a, b, shut)).best >> 32;
            -- The cells would lead through what is shut.
            IF best - unhindered > unhindered / 8 THEN
                RETURN best;
            END IF;
        END IF;
    END IF;
    SELECT :STEP * max(greatest(:NEAR_BLOCKS * block, :NEAR_CELLS)) INTO near
    FROM terrain_data.patches WHERE map_id = m.id AND id IN (a[1], b[1]);
    IF a[1] <> b[1] THEN
        IF best > near THEN
            RETURN best;
        END IF;
        near := greatest(near / 2, :NEAR_CELLS * :STEP);
    END IF;
    IF best > near AND 5 * best::bigint <= 6 * terrain_data.octile(a[2] - b[2], a[3] - b[3])
        AND terrain_data.cell_value(m.id, 'patches', (a[2] + b[2]) / 2, (a[3] + b[3]) / 2) > 0
    THEN
        RETURN best; -- it looks straight
    END IF;
    RETURN terrain_data.measure_near(m, a, b, best);
END $$;
