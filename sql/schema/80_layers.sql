-- A map's layers for GIS programs: views of that map alone, in a schema of their own.

-- `twin-valleys` has `map_twin_valleys`. A hash tells other names apart, as GDAL needs plain ones.
CREATE OR REPLACE FUNCTION terrain_data.layer_schema(map text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 'map_' || CASE
    WHEN map COLLATE "C" ~ '^[a-z0-9-]{1,48}$' THEN replace(map, '-', '_')
    ELSE left(regexp_replace(lower(map COLLATE "C"), '[^a-z0-9]+', '_', 'g'), 48)
        || '_' || left(encode(sha256(convert_to(map, 'UTF8')), 'hex'), 8)
END;

CREATE OR REPLACE FUNCTION terrain_data.layer_comment(map text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN 'The layers of the map ' || map;

-- Its comment tells a schema of layers from a user's schema of the same name.
CREATE OR REPLACE FUNCTION terrain_data.has_layers(map text) RETURNS boolean
LANGUAGE sql STABLE
RETURN obj_description(to_regnamespace(terrain_data.layer_schema(map)), 'pg_namespace')
    IS NOT DISTINCT FROM terrain_data.layer_comment(map);

CREATE OR REPLACE FUNCTION terrain_data.layer_types() RETURNS TABLE (layer text, type text)
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    VALUES ('areas', 'Polygon'), ('obstacles', 'Polygon'), ('regions', 'Polygon'),
        ('chokepoints', 'LineString'), ('objects', 'Point'), ('bases', 'Point'), ('roles', 'Point');
END;

-- A layer has one geometry and no lists, since few formats hold more. GDAL takes a view's key from
-- the name `ogc_fid`, and QGIS from the first column.
CREATE OR REPLACE FUNCTION terrain.make_layers(map text) RETURNS text
LANGUAGE plpgsql STRICT AS $$
DECLARE
    schema text := terrain_data.layer_schema(map);
    srid integer := (terrain_data.locate(map, 0, 0)).srid;
    layer text;
    type text;
BEGIN
    IF NOT terrain_data.has_layers(map) THEN
        EXECUTE format('CREATE SCHEMA %I', schema);
        EXECUTE format('COMMENT ON SCHEMA %I IS %L', schema, terrain_data.layer_comment(map));
    END IF;
    FOR layer, type IN SELECT * FROM terrain_data.layer_types() LOOP
        EXECUTE format(
            'CREATE OR REPLACE VIEW %I.%I AS SELECT (fid %% 1000000000)::integer AS ogc_fid, '
            'geom::geometry(%s, %s), %s FROM terrain.%2$I WHERE map = %6$L',
            schema, layer, type, srid,
            (
                SELECT string_agg(format(CASE
                    WHEN atttypid = 'geometry'::regtype
                        THEN 'ST_X(%1$I) AS %1$s_x, ST_Y(%1$I) AS %1$s_y'
                    WHEN atttypid = 'integer[]'::regtype THEN 'to_jsonb(%1$I)::text AS %1$I'
                    ELSE '%I'
                END, attname), ', ' ORDER BY attnum)
                FROM pg_attribute
                WHERE attrelid = format('terrain.%I', layer)::regclass AND attnum > 0
                    AND attname NOT IN ('fid', 'geom', 'hull')
            ),
            map
        );
    END LOOP;
    RETURN schema;
END $$;

-- A view's SRID cannot change, so its layers are made anew when a map's does. They go with the map.
CREATE OR REPLACE FUNCTION terrain_data.follow_map() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    map text := coalesce(NEW.name, OLD.name);
    schema text := terrain_data.layer_schema(map);
BEGIN
    IF NOT terrain_data.has_layers(map) OR NEW.srid = (
        SELECT postgis_typmod_srid(atttypmod) FROM pg_attribute
        WHERE attrelid = to_regclass(format('%I.regions', schema)) AND attname = 'geom'
    ) THEN
        RETURN NULL;
    END IF;
    EXECUTE 'DROP VIEW IF EXISTS ' || (
        SELECT string_agg(format('%I.%I', schema, layer), ', ') FROM terrain_data.layer_types()
    );
    IF TG_OP <> 'DELETE' THEN
        PERFORM terrain.make_layers(NEW.name);
    ELSE
        EXECUTE format('DROP SCHEMA %I', schema);
    END IF;
    RETURN NULL;
EXCEPTION WHEN dependent_objects_still_exist OR insufficient_privilege THEN
    IF TG_OP = 'DELETE' THEN
        RETURN NULL; -- the layers stay, empty, with what users have built on them
    END IF;
    RAISE object_in_use USING MESSAGE = format(
        'the layers in %s cannot take the map''s new SRID (%s): drop that schema first',
        schema, SQLERRM
    );
END $$;

CREATE OR REPLACE TRIGGER remake_layers AFTER UPDATE OF srid ON terrain_data.maps
FOR EACH ROW WHEN (OLD.srid <> NEW.srid) EXECUTE FUNCTION terrain_data.follow_map();

-- Layers may be left from a deleted map of that name.
CREATE OR REPLACE TRIGGER adopt_layers AFTER INSERT ON terrain_data.maps
FOR EACH ROW WHEN (to_regnamespace(terrain_data.layer_schema(NEW.name)) IS NOT NULL)
EXECUTE FUNCTION terrain_data.follow_map();

CREATE OR REPLACE TRIGGER drop_layers AFTER DELETE ON terrain_data.maps
FOR EACH ROW EXECUTE FUNCTION terrain_data.follow_map();
