-- The release and the format that the schema is stamped with, and the digest of a map, if any.
SELECT split_part(stamp, ' ', 2), split_part(stamp, ' ', 3),
    (SELECT digest FROM terrain_data.maps WHERE name = %(name)s)
FROM coalesce((
    SELECT description FROM pg_description
    WHERE (objoid, classoid) = ('terrain'::regnamespace, 'pg_namespace'::regclass)
        AND description LIKE 'terrain-pipeline %%'
), '') stamp
