-- Deletes a map's rows from every table of ours that has a map_id. Its own row stays.
CREATE OR REPLACE FUNCTION terrain_data.clear_map(own_map integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM terrain_data.grids WHERE map_id = own_map;
    DELETE FROM terrain_data.strips WHERE map_id = own_map;
    DELETE FROM terrain_data.objects WHERE map_id = own_map;
    DELETE FROM terrain_data.obstacles WHERE map_id = own_map;
    DELETE FROM terrain_data.walls WHERE map_id = own_map;
    DELETE FROM terrain_data.regions WHERE map_id = own_map;
    DELETE FROM terrain_data.chokepoints WHERE map_id = own_map;
    DELETE FROM terrain_data.bases WHERE map_id = own_map;
    DELETE FROM terrain_data.unserved WHERE map_id = own_map;
    DELETE FROM terrain_data.areas WHERE map_id = own_map;
    DELETE FROM terrain_data.roles WHERE map_id = own_map;
    DELETE FROM terrain_data.gates WHERE map_id = own_map;
    DELETE FROM terrain_data.patches WHERE map_id = own_map;
END $$;

-- What `maps.row_counts` says, unless rows have been deleted by hand.
CREATE OR REPLACE FUNCTION terrain_data.count_rows(own_map integer) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RETURN jsonb_build_object(
        'grids', (SELECT count(*) FROM terrain_data.grids WHERE map_id = own_map),
        'strips', (SELECT count(*) FROM terrain_data.strips WHERE map_id = own_map),
        'objects', (SELECT count(*) FROM terrain_data.objects WHERE map_id = own_map),
        'obstacles', (SELECT count(*) FROM terrain_data.obstacles WHERE map_id = own_map),
        'walls', (SELECT count(*) FROM terrain_data.walls WHERE map_id = own_map),
        'regions', (SELECT count(*) FROM terrain_data.regions WHERE map_id = own_map),
        'chokepoints', (SELECT count(*) FROM terrain_data.chokepoints WHERE map_id = own_map),
        'bases', (SELECT count(*) FROM terrain_data.bases WHERE map_id = own_map),
        'unserved', (SELECT count(*) FROM terrain_data.unserved WHERE map_id = own_map),
        'areas', (SELECT count(*) FROM terrain_data.areas WHERE map_id = own_map),
        'roles', (SELECT count(*) FROM terrain_data.roles WHERE map_id = own_map),
        'gates', (SELECT count(*) FROM terrain_data.gates WHERE map_id = own_map),
        'patches', (SELECT count(*) FROM terrain_data.patches WHERE map_id = own_map)
    );
END $$;

CREATE OR REPLACE FUNCTION terrain_data.delete_rows() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM terrain_data.clear_map(OLD.id);
    DELETE FROM terrain_data.fields WHERE map = OLD.name;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER delete_rows AFTER DELETE ON terrain_data.maps
FOR EACH ROW EXECUTE FUNCTION terrain_data.delete_rows();

-- TRUNCATE fires no row's trigger, and rows that it left would clash with those of new maps.
CREATE OR REPLACE FUNCTION terrain_data.delete_all_rows() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    name text;
BEGIN
    FOR name IN SELECT jsonb_object_keys(terrain_data.count_rows(0)) UNION SELECT 'fields' LOOP
        EXECUTE format('DELETE FROM terrain_data.%I', name);
    END LOOP;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER delete_all_rows AFTER TRUNCATE ON terrain_data.maps
EXECUTE FUNCTION terrain_data.delete_all_rows();

-- A map's other rows and its fields repeat its name, and a new one would hide them.
CREATE OR REPLACE FUNCTION terrain_data.keep_name() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    RAISE feature_not_supported USING MESSAGE =
        'a map cannot be renamed: store it again, with `terrain analyze FILE --name NAME`';
END $$;

CREATE OR REPLACE TRIGGER keep_name BEFORE UPDATE OF name ON terrain_data.maps
FOR EACH ROW WHEN (OLD.name <> NEW.name) EXECUTE FUNCTION terrain_data.keep_name();
