SELECT measure, start, value, spread, is_unequal, ST_X(geom) AS x, ST_Y(geom) AS y,
    tolerance, ST_AsText(shape) AS shape
FROM terrain.balance WHERE map = %(name)s ORDER BY rank, start
