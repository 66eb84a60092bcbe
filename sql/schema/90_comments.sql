-- What users' views and functions mean. docs/sql-reference.md is made from these comments.

-- Comments on a view of `terrain`, and on its columns: each name is followed by its comment.
-- The columns that many views have need not be listed.
CREATE OR REPLACE FUNCTION terrain_data.describe(view text, about text, VARIADIC columns text[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    comments jsonb := jsonb_build_object(
        'map', 'The map''s name',
        'fid', 'A number that no other row of the view has, on any map',
        'id', 'Its number on the map, from 1. A new analysis may change it',
        'key', 'Its name on the map, which stays while the feature does',
        'tile_row', 'The tile''s row, from 0. A tile has ' || :RASTER_TILE || ' rows of cells',
        'tile_column', 'The tile''s column, from 0',
        'rast', 'The tile, as a raster placed in map units'
    ) || jsonb_object(columns);
    name text;
BEGIN
    EXECUTE format('COMMENT ON VIEW terrain.%I IS %L', view, about);
    FOR name IN
        SELECT attname FROM pg_attribute
        WHERE attrelid = format('terrain.%I', view)::regclass AND attnum > 0
    LOOP
        EXECUTE format('COMMENT ON COLUMN terrain.%I.%I IS %L', view, name, comments ->> name);
    END LOOP;
END $$;

SELECT terrain_data.describe('maps', 'The stored maps.',
    'width', 'In cells',
    'height', 'In cells',
    'profile', 'The name of the profile that it was analysed with',
    'cell_size', 'The side of a cell, in map units',
    'geom', 'Its outline, in map units',
    'srid', 'The EPSG code of all its geometry, or 0',
    'crs', 'Its coordinate system, as EPSG:n or WKT; NULL for a game',
    'fingerprint', 'A hash of its terrain, which is the same from every spawn',
    'settings', 'The profile''s settings, with lengths in cells, and any map_hash',
    'version', 'The release that analysed it',
    'analyzed_at', 'When that was'
);

SELECT terrain_data.describe('regions', 'The pieces into which chokepoints cut the ground.',
    'geom', 'Its polygon, in map units',
    'center', 'The middle of the largest circle that fits, in map units',
    'area', 'In square map units',
    'island', 'A number shared by regions that a unit can walk between. 1 is the largest island, '
        'and 0 is a region wholly under objects',
    'height', 'The median over its cells, in the height grid''s unit',
    'openness', 'The radius of the largest circle that fits, in map units',
    'buildable_area', 'In square map units',
    'is_corridor', 'Whether it is long and narrow, and leads from one chokepoint to another',
    'neighbors', 'The ids of the regions beyond its chokepoints',
    'hull', 'Its convex hull, in map units',
    'chokepoints', 'The ids of its chokepoints',
    'bases', 'The ids of its bases',
    'is_scrap', 'Whether it has no base and no neighbour. Leave these out of means'
);

SELECT terrain_data.describe('chokepoints', 'The narrow places between regions.',
    'geom', 'The line across it, from obstacle to obstacle, in map units',
    'center', 'The middle of that line, in map units',
    'width', 'The length of that line, in map units',
    'region_a', 'The lower id of the two regions that it joins',
    'region_b', 'The higher id',
    'blocked', 'Whether objects close it',
    'open_width', 'The widest gap that objects leave, in map units; 0 if it is blocked',
    'obstructions', 'The ids of the objects that close or narrow it, and can go away',
    'blockers', 'The same ids if it is blocked; else none',
    'direction_x', 'The x of the unit vector from region_a into region_b',
    'direction_y', 'The y of that unit vector',
    'length', 'How far the passage stays narrow, in map units',
    'mouth_a', 'The middle of the passage''s end in region_a, in map units',
    'mouth_b', 'The middle of its end in region_b, in map units',
    'is_ramp', 'Whether its sides differ by a level',
    'high_side', 'The id of the region at a ramp''s top; else NULL'
);

SELECT terrain_data.describe('bases', 'The places for a town hall.',
    'geom', 'The hall''s centre, in map units',
    'region', 'Its region''s id; NULL for a start on blocked ground',
    'is_start', 'Whether a player can start there',
    'is_island', 'Whether no other start can reach it over ground',
    'minerals', 'The sum of its patches'' amounts, in the game''s unit; NULL if one is unknown',
    'gas', 'The sum of its geysers'' amounts, in the game''s unit; NULL if one is unknown',
    'is_mineral_only', 'Whether it has minerals and no geyser',
    'resources', 'The ids of its patches and geysers, in objects'
);

SELECT terrain_data.describe('roles', 'What bases are to the player at each start.',
    'start', 'The id of the start''s base',
    'role', 'main, natural, back_natural or third',
    'base', 'The id of the base that has the role',
    'geom', 'That base''s centre, in map units',
    'distance', 'Over ground from the start, in map units',
    'regions', 'The ids of the regions that are held with it',
    'entrances', 'The ids of the chokepoints by which an enemy enters them'
);

SELECT terrain_data.describe('unserved', 'The clusters of resources that have no base.',
    'resources', 'The ids of its patches and geysers, in objects',
    'reason', 'Why it has no base'
);

SELECT terrain_data.describe('objects', 'The things that stand on the ground.',
    'geom', 'Its centre, in map units',
    'kind', 'mineral, geyser, destructible, building, start or marker',
    'name', 'The game''s name for it, or NULL',
    'amount', 'What a resource holds, in the game''s unit; NULL if that is unknown',
    'width', 'In map units',
    'height', 'In map units'
);

SELECT terrain_data.describe('obstacles', 'The ground that cannot be walked on.',
    'geom', 'Its polygon, in map units',
    'area', 'In square map units'
);

SELECT terrain_data.describe('areas', 'Land, water, hills and shores.',
    'geom', 'Its convex hull, in map units',
    'kind', 'land, water, hill or shore',
    'area', 'Of its cells, in square map units',
    'center', 'The mean of its cells, in map units',
    'height', 'The contour round a hill, in the height grid''s unit; else NULL'
);

SELECT terrain_data.describe('base_distances', 'The distances between each two bases, both ways.',
    'base_a', 'One base''s id',
    'base_b', 'The other''s id',
    'ground', 'In map units: exact from a start, else an estimate; Infinity if there is no way',
    'air', 'In a straight line, in map units'
);

SELECT terrain_data.describe('chokepoint_distances',
    'The distances between each two chokepoints'' centres, both ways.',
    'chokepoint_a', 'One chokepoint''s id',
    'chokepoint_b', 'The other''s id',
    'ground', 'An estimate, in map units; Infinity if there is no way'
);

SELECT terrain_data.describe('enemy_distances', 'The distances between each two starts, both ways.',
    'start', 'The id of one start''s base',
    'enemy', 'The id of the other''s',
    'ground', 'In map units; Infinity if there is no way',
    'air', 'In a straight line, in map units'
);

SELECT terrain_data.describe('balance', 'Each measure of each start.',
    'measure', 'What is measured',
    'start', 'The id of the start''s base',
    'value', 'A count, an amount, or a length or area in map units; NULL if the start lacks it',
    'spread', 'How far the least value falls short of the greatest, as a share of that',
    'is_unequal', 'Whether the spread is more than the tolerance',
    'geom', 'The place to look at, in map units',
    'rank', 'A number to sort the measures by',
    'tolerance', 'The spread that is allowed, as a share',
    'shape', 'The thing measured, in map units'
);

SELECT terrain_data.describe('balance_summary', 'How fair each map with starts is.',
    'starts', 'The number of starts',
    'is_balanced', 'Whether no measure is unequal',
    'worst_spread', 'The greatest spread, as a share',
    'unequal', 'The names of the unequal measures'
);

SELECT terrain_data.describe('metrics',
    'One row of figures for each map, in build tiles, so that games can be compared.',
    'profile', 'The name of the profile that it was analysed with',
    'tile_size', 'The side of a build tile, in map units',
    'width', 'In tiles',
    'height', 'In tiles',
    'regions', 'The number of regions, without scraps',
    'scraps', 'The number of regions with no base and no neighbour',
    'dead_ends', 'The number of regions with one neighbour',
    'chokepoints', 'The number of chokepoints',
    'ramps', 'The number of those that are ramps',
    'bases', 'The number of bases',
    'starts', 'The number of those that are starts',
    'island_bases', 'The number of bases that no other start can reach over ground',
    'walkable_share', 'The share of the box round the regions that they fill',
    'buildable_share', 'The share of that box that can be built on',
    'region_area', 'The mean over regions, without scraps, in square tiles',
    'openness', 'The mean over regions, without scraps, of the largest circle''s radius, in tiles',
    'max_openness', 'The greatest such radius, in tiles',
    'chokepoint_width', 'The mean, in tiles',
    'rush_distance', 'The shortest way over ground between two starts, in tiles; Infinity if '
        'there is none, and NULL with fewer than two starts',
    'start_distance', 'The mean way over ground between two starts, in tiles',
    'start_air_distance', 'The mean straight line between two starts, in tiles',
    'natural_distance', 'The mean way from a start to its natural, in tiles',
    'main_area', 'The mean area that is held with a main, in square tiles',
    'main_entrance_width', 'The mean over mains of their entrances'' total open width, in tiles',
    'natural_entrance_width', 'The same for naturals, in tiles'
);

SELECT terrain_data.describe('grids', 'Each map''s grids, in tiles.',
    'grid', 'The grid''s name, such as height or labels'
);

SELECT terrain_data.describe('fields', 'Users'' own grids, in tiles.',
    'field', 'The field''s name'
);

SELECT terrain_data.describe('field_by_region',
    'Each field over each region''s cells, without those that hold NaN or infinity.',
    'field', 'The field''s name',
    'region', 'The region''s id',
    'sum', 'In the field''s unit',
    'mean', 'In the field''s unit',
    'min', 'In the field''s unit',
    'max', 'In the field''s unit'
);

COMMENT ON FUNCTION terrain.lookup(text, float8, float8) IS
'For joining to a table of points in map units: the ids of the region, and of the base and '
'chokepoint that are nearest over ground, and the island''s number. The region is NULL on blocked '
'ground, and the island under objects too. There is no row off the map, or for an unknown map.';
COMMENT ON FUNCTION terrain.region_at(text, float8, float8) IS
'The id of the region at a point in map units; NULL on blocked ground and off the map.';
COMMENT ON FUNCTION terrain.nearest_base(text, float8, float8) IS
'The id of the base that is nearest over ground to a point in map units; NULL if there is none.';
COMMENT ON FUNCTION terrain.nearest_chokepoint(text, float8, float8) IS
'The id of the chokepoint that is nearest over ground to a point in map units; NULL if there is '
'none.';
COMMENT ON FUNCTION terrain.nearest_obstacle(text, float8, float8) IS
'The id of the obstacle that holds a point in map units, or is nearest to it in a straight line. '
'Of equals it is the lowest.';
COMMENT ON FUNCTION terrain.value_at(text, text, float8, float8) IS
'A grid''s value at a point in map units, in the grid''s unit.';

COMMENT ON FUNCTION terrain.lookup(text, geometry) IS 'The same for a point, in map units.';
COMMENT ON FUNCTION terrain.region_at(text, geometry) IS 'The same for a point, in map units.';
COMMENT ON FUNCTION terrain.nearest_base(text, geometry) IS 'The same for a point, in map units.';
COMMENT ON FUNCTION terrain.nearest_chokepoint(text, geometry) IS
'The same for a point, in map units.';
COMMENT ON FUNCTION terrain.nearest_obstacle(text, geometry) IS
'The same for a point, in map units.';
COMMENT ON FUNCTION terrain.value_at(text, text, geometry) IS 'The same for a point, in map units.';

COMMENT ON FUNCTION terrain.crossings(text, geometry) IS
'Each crossing of a chokepoint''s line by a LineString, numbered in order by n. The direction is 1 '
'from region_a into region_b, and -1 back. The distance is along the trajectory, in map units. The '
'geom is the place, with the trajectory''s M, such as a time. To touch a line is not to cross it.';
COMMENT ON FUNCTION terrain.make_layers(text) IS
'Makes a map''s layers for QGIS and GDAL, in map units, and returns the name of their schema.';
