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
