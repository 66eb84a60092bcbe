-- A map that is stored already keeps its row and its id, and loses all else.
-- complete_map.sql gives the hashes. xmax is 0 in a row that was inserted.
INSERT INTO terrain_data.maps
    (name, width, height, srid, transform, crs, y_up, settings, fingerprint, digest, version)
VALUES (
    %(name)s, %(width)s, %(height)s, %(srid)s, %(transform)s::float8[], %(crs)s, %(y_up)s,
    %(settings)s::jsonb, '', '', %(version)s
)
ON CONFLICT (name) DO UPDATE SET
    (width, height, srid, transform, crs, y_up, settings, fingerprint, digest, version, analyzed_at)
    = (
        excluded.width, excluded.height, excluded.srid, excluded.transform, excluded.crs,
        excluded.y_up, excluded.settings, excluded.fingerprint, excluded.digest, excluded.version,
        excluded.analyzed_at
    )
RETURNING id, CASE WHEN xmax <> 0 THEN terrain_data.clear_map(id) END
