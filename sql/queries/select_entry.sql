SELECT digest, version, settings - 'map_hash', settings ->> 'map_hash',
    ARRAY[row_counts -> 'regions', row_counts -> 'chokepoints', row_counts -> 'bases'],
    row_counts = terrain_data.count_rows(id)
FROM terrain_data.maps WHERE name = %s
