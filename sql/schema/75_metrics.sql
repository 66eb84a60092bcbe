-- One row of figures for each map, in build tiles, so that maps of different games compare.

CREATE OR REPLACE VIEW terrain.metrics AS
SELECT m.map, m.profile, tile AS tile_size,
    m.width * m.cell_size / tile AS width, m.height * m.cell_size / tile AS height,
    r.regions, r.scraps, r.dead_ends, c.chokepoints, c.ramps, b.bases, b.starts, b.island_bases,
    r.walkable / r.extent AS walkable_share,
    r.buildable / r.extent AS buildable_share,
    r.area / tile ^ 2 AS region_area, r.openness / tile AS openness,
    r.max_openness / tile AS max_openness, c.width / tile AS chokepoint_width,
    e.rush / tile AS rush_distance, e.ground / tile AS start_distance,
    e.air / tile AS start_air_distance,
    h.natural_distance / tile AS natural_distance, h.main_area / tile ^ 2 AS main_area,
    h.main_width / tile AS main_entrance_width, h.natural_width / tile AS natural_entrance_width
FROM terrain.maps m,
    LATERAL (SELECT m.cell_size * (m.settings ->> 'tile')::integer) unit (tile),
    LATERAL (
        SELECT count(*) FILTER (WHERE NOT is_scrap) AS regions,
            count(*) FILTER (WHERE is_scrap) AS scraps,
            count(*) FILTER (WHERE cardinality(neighbors) = 1) AS dead_ends,
            coalesce(sum(area), 0) AS walkable, coalesce(sum(buildable_area), 0) AS buildable,
            -- Not the whole grid, which in StarCraft II has a wide margin that is out of play.
            coalesce(ST_Area(ST_Extent(geom)), 1) AS extent,
            avg(area) FILTER (WHERE NOT is_scrap) AS area,
            avg(openness) FILTER (WHERE NOT is_scrap) AS openness, max(openness) AS max_openness
        FROM terrain.regions WHERE map = m.map
    ) r,
    LATERAL (
        SELECT count(*) AS chokepoints, count(*) FILTER (WHERE is_ramp) AS ramps,
            avg(width) AS width
        FROM terrain.chokepoints WHERE map = m.map
    ) c,
    LATERAL (
        SELECT count(*) AS bases, count(*) FILTER (WHERE is_start) AS starts,
            count(*) FILTER (WHERE is_island) AS island_bases
        FROM terrain.bases WHERE map = m.map
    ) b,
    LATERAL (
        SELECT min(ground) AS rush, avg(ground) AS ground, avg(air) AS air
        FROM terrain.enemy_distances WHERE map = m.map
    ) e,
    LATERAL (
        SELECT avg(distance) FILTER (WHERE role = 'natural') AS natural_distance,
            avg(area) FILTER (WHERE role = 'main') AS main_area,
            avg(width) FILTER (WHERE role = 'main') AS main_width,
            avg(width) FILTER (WHERE role = 'natural') AS natural_width
        FROM terrain.roles held,
            LATERAL (
                SELECT sum(area) FROM terrain.regions WHERE map = m.map AND id = ANY (held.regions)
            ) room (area),
            LATERAL (
                SELECT coalesce(sum(open_width), 0) FROM terrain.chokepoints
                WHERE map = m.map AND id = ANY (held.entrances)
            ) doors (width)
        WHERE held.map = m.map
    ) h;
