"""python-sc2's side of a map. No other package imports that library."""
