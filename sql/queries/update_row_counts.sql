UPDATE terrain_data.maps SET row_counts = %(counts)s::jsonb WHERE id = %(map)s::integer
