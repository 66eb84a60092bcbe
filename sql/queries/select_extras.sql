-- The tables, views, sequences, functions and types that are not the system's or an extension's.
WITH objects (catalogue, id, namespace, name, owner, kind) AS (
    SELECT tableoid, oid, relnamespace, relname, relowner, CASE
        WHEN relkind = 'r' THEN 'table'
        WHEN relkind = 'S' AND EXISTS (
            SELECT FROM pg_depend
            WHERE (classid, objid, deptype) = (c.tableoid, c.oid, 'i')
                AND refobjid = to_regclass('terrain_data.maps')
        ) THEN 'identity'
        ELSE 'relation'
    END
    FROM pg_class c WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S')
    UNION ALL
    SELECT tableoid, oid, pronamespace, proname, proowner, 'function' FROM pg_proc
    UNION ALL
    SELECT tableoid, oid, typnamespace, typname, typowner, 'type' FROM pg_type
    WHERE typtype IN ('d', 'e', 'r') OR typrelid IN (SELECT oid FROM pg_class WHERE relkind = 'c')
)
SELECT catalogue, id, quote_ident(nspname), format('%I.%I', nspname, name), kind,
    pg_has_role(owner, 'USAGE'),
    ARRAY(
        SELECT quote_ident(attname) FROM pg_attribute
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
        ORDER BY attnum
    ),
    CASE WHEN relkind = 'S' AND pg_has_role(owner, 'USAGE') THEN pg_sequence_last_value(id) END,
    relkind = 'm' AND relispopulated
FROM objects
JOIN pg_namespace n ON n.oid = namespace
LEFT JOIN pg_class c ON (c.tableoid, c.oid) = (catalogue, id)
WHERE nspname !~ '^(pg_|information_schema$)' AND NOT EXISTS (
    SELECT FROM pg_depend WHERE (classid, objid, deptype) = (catalogue, id, 'e')
)
ORDER BY 4
