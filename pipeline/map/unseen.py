"""A map that has not been analysed, which answers all that needs no regions."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.arguments import typed
from pipeline.errors import TerrainError
from pipeline.map.map import Map, load
from pipeline.map.snapshot import find_snapshot
from pipeline.model.features import Base, Unserved
from pipeline.model.table import Table
from pipeline.model.terrain import Terrain
from pipeline.output import PathLike
from pipeline.state import State

#: What a `Map` takes from its record, and the rest of its answers from.
_ANALYSED = frozenset({"original", "obstacles", "areas", "_now", "_changes"})


@typed
def find_map(terrain: Terrain, snapshots: PathLike | None = None) -> Map:
    """Return a terrain's map from a folder of snapshots; if none is there, one with no regions."""
    found = None if snapshots is None else find_snapshot(Path(snapshots), terrain.fingerprint)
    return load(found) if found else UnseenMap(State(terrain))


class UnseenMap(Map):
    """Its bases have no `region`, and its estimates are exact."""

    has_regions = False

    def __init__(self, state: State) -> None:
        self.state, self.terrain, self.frame = state, state.terrain, state.terrain.frame
        self.name = self.terrain.name or self.terrain.fingerprint
        self.labels = np.zeros(self.terrain.walkable.shape, np.uint8)

    def __getattr__(self, name: str) -> Any:
        if name not in _ANALYSED:
            raise AttributeError(f"a map has no attribute {name!r}")
        raise TerrainError(
            f"this needs the regions and chokepoints of {self.name!r}, which has no snapshot: "
            "make one with db.analyze and save, or ask has_regions first"
        )

    @cached_property
    def bases(self) -> Table[Base]:
        from pipeline.bases.describe import describe_bases

        state = self.state
        return describe_bases(self.terrain, state.sites, self.labels, state.islands, state.gone)

    @property
    def unserved(self) -> tuple[Unserved, ...]:
        return self.state.sites.unserved

    @cached_property
    def base_distances(self) -> NDArray[np.float64]:
        halls = self.bases["position"]
        return np.reshape([self.distance(hall, halls) for hall in halls], (len(halls),) * 2)

    def estimate_distance(self, a: Any, b: Any, radius: float = 0) -> Any:
        return self.distance(a, b, radius)

    def __repr__(self) -> str:
        return f"<Map {self.name!r}: no regions, {len(self.bases)} bases>"

    def _with(self, state: State) -> Map:
        state.sites = self.state.sites  # which no change moves
        return UnseenMap(state)
