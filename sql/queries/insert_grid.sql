-- Takes the map's id, the grid's name, its tiles, and how many of them make a row.
INSERT INTO terrain_data.grids (map_id, name, tile_row, tile_column, rast)
SELECT $1::integer, $2::text, tiles.* FROM terrain_data.tiles($3::bytea[], $4::integer) tiles
