"""The ground on which a wall is planned for one size of unit, and the proof that it is closed."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.clearance import unit_size
from pipeline.grid.components import label_components
from pipeline.grid.masks import grown
from pipeline.grid.walkway import walkway
from pipeline.map.map import Map
from pipeline.model.features import Chokepoint
from pipeline.strategy.footprints import Footprint
from pipeline.survey.chokepoints import grid_ends
from pipeline.survey.passage import Passage, Rooms

#: The bits of the two banks. The higher bits are for obstacles that stand between them.
LEFT, RIGHT = 1, 2
MAX_ISLETS = 60


class WallGround(Passage):
    """A passage that reaches `depth` tiles from the line, for a unit of `radius` cells."""

    def __init__(self, m: Map, chokepoint: Chokepoint, radius: float, depth: int) -> None:
        profile, ends = m.terrain.profile, grid_ends([chokepoint], m.frame)[0]
        self.tile, self._radius = profile.tile, radius
        rooms = Rooms(m.labels, chokepoint.regions, m.state.hall_cells)
        super().__init__(m.terrain, ends, (float(depth * self.tile),) * 2, rooms)
        self.tiles = Footprint(*(cells // self.tile for cells in self.box))
        self.passable, self._cracked = self.cut(m.state.passable), self.cut(m.state.cracked)

    def is_closed(self, walls: Iterable[Footprint]) -> bool:
        """Search for a way through, with these footprints built. They are in the window's tiles."""
        free, size = self._cracked.copy(), max(unit_size(self._radius), self.least)
        for site in walls:
            free[site.cells(self.tile)] = False
        return self.widest(free, size) < size

    def banks(self) -> NDArray[np.int64]:
        """Return, on each blocked cell at the zone's edge, its obstacle's bit.

        Obstacles that the unit cannot pass between count as one.
        """
        room = walkway(self.passable, self._radius, self._cracked)
        labels, count = label_components(grown(self.zone) & ~room, diagonal=True)
        bits = np.zeros(count + 1, np.int64)
        distance = np.full(count + 1, np.inf)
        edge = labels > 0
        np.minimum.at(distance, labels[edge], np.minimum(self.distance[edge], 1e6))
        islets = np.argsort(distance[1:], kind="stable")[:MAX_ISLETS] + 1
        bits[islets] = 4 << np.arange(len(islets))
        for bit, (x, y) in zip((LEFT, RIGHT), self.ends.astype(int), strict=True):
            corner = np.s_[y - 1 : y + 1, x - 1 : x + 1]
            bits[labels[corner].max()] = bit
        bits[0] = 0
        return bits[labels] * ~self._cracked
