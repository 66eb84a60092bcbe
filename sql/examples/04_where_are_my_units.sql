-- Join your own positions against the map.
SELECT unit, l.*, terrain.nearest_obstacle('twin-valleys', x, y)
FROM (VALUES ('worker', 18.0, 22.0), ('scout', 64.0, 64.0)) units (unit, x, y),
    terrain.lookup('twin-valleys', x, y) l;
