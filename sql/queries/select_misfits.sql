-- The names of a map's fields, unless the map has this size and place.
SELECT DISTINCT f.name FROM terrain_data.fields f JOIN terrain_data.maps m ON m.name = f.map
WHERE m.name = %(name)s AND (m.width, m.height, m.transform, m.srid)
    <> (%(width)s, %(height)s, %(transform)s::float8[], %(srid)s)
ORDER BY 1
