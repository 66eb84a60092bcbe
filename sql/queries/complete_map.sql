UPDATE terrain_data.maps
SET (fingerprint, digest, row_counts) = (%(fingerprint)s, %(digest)s, %(counts)s::jsonb)
WHERE id = %(map)s::integer
