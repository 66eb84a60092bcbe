SELECT kind, name, change, measure, before, after, ST_X(ST_Centroid(geom)) AS x,
    ST_Y(ST_Centroid(geom)) AS y, key_a, key_b, ST_AsText(geom) AS shape
FROM terrain_data.compare(%(before)s::jsonb, terrain_data.facts(%(name)s))
