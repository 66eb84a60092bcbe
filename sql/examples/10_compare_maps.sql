-- Every stored map side by side, in build tiles: how open, how far to the enemy, and how fair.
SELECT map, walkable_share, openness, rush_distance, is_balanced, unequal
FROM terrain.metrics LEFT JOIN terrain.balance_summary USING (map)
ORDER BY map;
