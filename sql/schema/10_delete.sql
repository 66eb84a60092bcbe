-- Deletes a map's rows from every table of ours that has a map_id. Its own row stays.
CREATE OR REPLACE FUNCTION terrain_data.clear_map(own_map integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM terrain_data.grids WHERE map_id = own_map;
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

CREATE OR REPLACE FUNCTION terrain_data.delete_rows() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM terrain_data.clear_map(OLD.id);
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER delete_rows AFTER DELETE ON terrain_data.maps
FOR EACH ROW EXECUTE FUNCTION terrain_data.delete_rows();

-- Users' fields stay if, by the commit, a map that they fit has taken the name.
CREATE OR REPLACE FUNCTION terrain_data.delete_fields() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM terrain_data.fields
    WHERE map = OLD.name AND NOT EXISTS (
        SELECT FROM terrain_data.maps m
        WHERE m.name = OLD.name AND (m.width, m.height, m.transform, m.srid)
            = (OLD.width, OLD.height, OLD.transform, OLD.srid)
    );
    RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS delete_fields ON terrain_data.maps;
CREATE CONSTRAINT TRIGGER delete_fields AFTER DELETE ON terrain_data.maps INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION terrain_data.delete_fields();
