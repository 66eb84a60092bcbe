"""Algorithms on grids of cells, which know nothing of maps. Importing this loads no numba."""
