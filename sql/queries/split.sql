WITH cut AS MATERIALIZED (
    SELECT terrain_data.chokepoint_lines(%(map)s::integer, %(probes)s::float8[]) AS lines
)
SELECT
    ARRAY(SELECT ST_AsBinary(line) FROM unnest(lines) line),
    ARRAY(
        SELECT ST_AsBinary(region)
        FROM unnest(terrain_data.split(
            %(map)s::integer, lines, %(centers)s::float8[], %(bucket)s, %(area)s, %(blocked)s
        )) region
    )
FROM cut
