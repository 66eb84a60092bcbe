"""Describe each hall site as a base: its region, its resources, and who can walk to it."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.closest import closest_map
from pipeline.model.features import Base, Sites, Unserved, total_amount
from pipeline.model.frame import Point
from pipeline.model.keys import place_keys
from pipeline.model.table import Table
from pipeline.model.terrain import Terrain


def describe_bases(
    terrain: Terrain,
    found: Sites,
    labels: NDArray[Any],
    island_grid: NDArray[Any],
    gone: Collection[int] = (),
) -> Table[Base]:
    sites, objects = found.sites, terrain.objects
    islands = [_under(terrain, site.position, island_grid) for site in sites]
    starts = Counter(island for site, island in zip(sites, islands, strict=True) if site.is_start)
    keys = place_keys("base", [site.position for site in sites], terrain.cell_size)
    bases = []
    for number, (site, island) in enumerate(zip(sites, islands, strict=True), 1):
        resources = [objects[n - 1] for n in site.resources if n not in gone]
        has_rivals = starts.total() > site.is_start
        is_reached = island and starts[island] > site.is_start
        bases.append(
            Base(
                number,
                site.position,
                region=_under(terrain, site.position, labels) or None,
                resources=tuple(o.id for o in resources),
                minerals=total_amount(resources, "mineral"),
                gas=total_amount(resources, "geyser"),
                is_start=site.is_start,
                is_island=not is_reached if has_rivals else not site.is_start and island != 1,
                is_mineral_only={o.kind for o in resources} == {"mineral"},
                key=keys[number - 1],
            )
        )
    return Table.of(Base, bases)


def list_unserved(found: Sites) -> Table[Unserved]:
    return Table.of(Unserved, found.unserved)


def closest_bases(terrain: Terrain, passable: NDArray[np.bool_], found: Sites) -> NDArray[Any]:
    """Return, for every cell, the id of the base that is nearest for a ground unit."""
    cells: list[int] = []
    ids: list[int] = []
    for number, site in enumerate(found.sites, 1):
        seeds = _hall_cells(terrain, site.position, passable)
        cells += seeds
        ids += [number] * len(seeds)
    return closest_map(passable, cells, ids)


def _under(terrain: Terrain, position: Point, grid: NDArray[Any]) -> int:
    """Return the grid's value at a hall: at its centre, else the commonest round it, else 0."""
    cells = _hall_cells(terrain, position, grid)
    if len(cells) == 1:
        return int(grid.item(cells[0]))
    values = grid.take(cells)
    return int(np.bincount(values, values > 0).argmax())


def _hall_cells(terrain: Terrain, position: Point, grid: NDArray[Any]) -> list[int]:
    """Return the cell at a hall's centre; or, if `grid` is 0 there, those in and round it."""
    frame, profile = terrain.frame, terrain.profile
    row, column = frame.cell(position)
    if grid[row, column]:
        return [row * frame.columns + column]
    down, across = profile.hall_height // 2 + 1, profile.hall_width // 2 + 1
    rows = range(max(row - down, 0), min(row + down + 1, frame.rows))
    columns = range(max(column - across, 0), min(column + across + 1, frame.columns))
    return [row * frame.columns + column for row in rows for column in columns]
