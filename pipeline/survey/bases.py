"""Describe each hall site as a base: its region, its resources, and who can walk to it."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.model.features import Base
from pipeline.model.frame import Point
from pipeline.state import State


def describe_bases(state: State, labels: NDArray[Any]) -> tuple[Base, ...]:
    sites, objects = state.sites.sites, state.terrain.objects
    islands = [_under(state, site.position, state.islands) for site in sites]
    starts = Counter(island for site, island in zip(sites, islands, strict=True) if site.is_start)
    bases = []
    for number, (site, island) in enumerate(zip(sites, islands, strict=True), 1):
        resources = [objects[n - 1] for n in site.resources if n not in state.gone]
        geysers = [o for o in resources if o.kind == "geyser"]
        gas = sum(o.amount or 0 for o in geysers)
        has_rivals = starts.total() > site.is_start
        is_reached = island and starts[island] > site.is_start
        bases.append(
            Base(
                number,
                site.position,
                region=_under(state, site.position, labels) or None,
                resources=tuple(o.id for o in resources),
                minerals=sum(o.amount or 0 for o in resources) - gas,
                gas=gas,
                is_start=site.is_start,
                is_island=not is_reached if has_rivals else not site.is_start and island != 1,
                is_mineral_only=bool(resources) and not geysers,
            )
        )
    return tuple(bases)


def _under(state: State, position: Point, grid: NDArray[Any]) -> int:
    """Return the grid's value at a hall: at its centre, else the commonest round it, else 0."""
    values = grid.take(state.hall_cells(position, grid))
    return int(values[0] if len(values) == 1 else np.bincount(values, values > 0).argmax())
