"""Resource clusters, hall sites, and the distances and roles of bases."""
