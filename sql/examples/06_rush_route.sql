-- The chokepoints from one start to the next, in order.
SELECT step, c.id, c.width, c.is_ramp
FROM terrain.bases a
JOIN terrain.bases b ON b.map = a.map AND b.is_start AND b.id > a.id
CROSS JOIN unnest(terrain.route(a.map, ST_X(a.geom), ST_Y(a.geom), ST_X(b.geom), ST_Y(b.geom)))
    WITH ORDINALITY way (chokepoint, step)
CROSS JOIN LATERAL ( -- OFFSET 0 keeps the route from being found again for each chokepoint
    SELECT * FROM terrain.chokepoints c WHERE (c.map, c.id) = (a.map, way.chokepoint) OFFSET 0
) c
WHERE a.map = 'twin-valleys' AND a.is_start
ORDER BY a.id, b.id, step;
