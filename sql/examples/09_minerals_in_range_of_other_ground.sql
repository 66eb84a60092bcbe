-- For each base, the nearest other region from which its resources can be shot.
SELECT DISTINCT ON (b.id) b.id AS base, r.id AS from_region, ST_Distance(r.geom, o.geom) AS range
FROM terrain.bases b
CROSS JOIN LATERAL ( -- OFFSET 0 keeps the search within this map's objects
    SELECT * FROM terrain.objects o WHERE o.map = b.map AND o.id = ANY (b.resources) OFFSET 0
) o
JOIN terrain.regions r ON r.map = b.map AND r.id <> b.region AND ST_DWithin(r.geom, o.geom, 13)
WHERE b.map = 'twin-valleys'
ORDER BY b.id, range;
