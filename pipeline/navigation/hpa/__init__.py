"""Estimated distances and routes, by hierarchical pathfinding (HPA*)."""
