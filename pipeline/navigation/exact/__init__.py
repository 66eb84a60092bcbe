"""Exact shortest paths, from an index of the corners of obstacles."""
