"""The ground round a chokepoint as one size of unit meets it, and the proof that it is closed."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.clearance import walkway
from pipeline.grid.components import label_components
from pipeline.grid.cracks import without_cracks
from pipeline.grid.flood import flood
from pipeline.grid.masks import grown
from pipeline.model.features import Chokepoint
from pipeline.state import State
from pipeline.strategy.footprints import Footprint, window
from pipeline.survey.chokepoints import grid_ends

#: The bits of the two banks. The higher bits are for obstacles that stand between them.
LEFT, RIGHT = 1, 2
MAX_ISLETS = 60


class Passage:
    """A window of cells, aligned with the build tiles, that reaches `depth` tiles from the line.

    Side 0 is towards the chokepoint's first region. A wall stands in the `zone`: the ground within
    `depth` of the line, or less in a dead end. A unit has passed if it gets from beyond the zone
    on one side to beyond it on the other. A base counts as beyond, so no wall runs behind one.
    """

    def __init__(self, state: State, chokepoint: Chokepoint, radius: float, depth: int) -> None:
        terrain, self.radius = state.terrain, radius
        frame, self.tile = terrain.frame, terrain.profile.tile
        self._min_gap = terrain.profile.min_gap
        ends = grid_ends([chokepoint], frame)[0]
        limit = (depth + 3) * self.tile + 2 * radius
        margin = math.ceil(limit + radius) + 2
        first = (ends.min(axis=0) - margin).clip(-1) // self.tile
        last = np.minimum(ends.max(axis=0) + margin, (frame.columns, frame.rows)) // self.tile + 1
        #: The window, in tiles.
        self.box = Footprint(*map(int, first[::-1]), *map(int, (last - first)[::-1]))
        self.ends = ends - first * self.tile
        place = [tiles * self.tile for tiles in self.box]
        self.passable = window(state.passable, *place)

        forward = frame.to_grid(
            np.add(chokepoint.center, np.multiply(chokepoint.direction, frame.cell_size))
        )
        seeds, sides = self._seeds(window(terrain.walkable, *place), forward - first * self.tile)
        self.distance, owner = flood(self.passable, seeds, limit=limit)
        self.side = np.append(sides, -1)[owner]
        # Where the sides meet again, by another way round, that way is no part of this passage.
        seam = grown(self.side == 0) & grown(self.side == 1) & (self.distance > 2)
        self.near = (owner >= 0) & ~seam
        self.room = walkway(self.passable, radius)
        standing = self.near & self.room
        self.zone, self.beyond = np.zeros_like(standing), []
        halls = np.zeros(state.passable.shape, np.bool_)
        halls.ravel()[frame.cells([site.position for site in state.sites.sites])] = True
        halls = window(halls, *place) & (self.distance > 2 * self.tile)
        for side in (0, 1):
            here = self.side == side
            deepest = self.distance.max(initial=0, where=standing & here)
            most = min(depth * self.tile, 0.7 * deepest if deepest < limit - 2 else math.inf)
            self.zone |= self.near & here & (self.distance <= most)
            self.beyond.append(standing & here & (halls | (self.distance > most)))

    def _seeds(
        self, bare: NDArray[np.bool_], ahead: NDArray[np.float64]
    ) -> tuple[NDArray[np.intp], NDArray[np.int8]]:
        """Return the cells of bare ground that lie along the line, and the side of each."""
        start, along = self.ends[0], self.ends[1] - self.ends[0]
        length = math.hypot(*along)
        along = along / length
        normal = along[::-1] * (1, -1)
        normal *= np.sign(normal @ (ahead - start))
        rows, columns = (np.arange(size) + 0.5 for size in bare.shape)
        x, y = columns - start[0], rows[:, None] - start[1]
        out, on = x * normal[0] + y * normal[1], x * along[0] + y * along[1]
        seeds = np.flatnonzero(bare & (np.abs(out) <= 1) & (on >= 0) & (on <= length))
        return seeds, (out.take(seeds) > 0).astype(np.int8)

    def is_closed(self, walls: Iterable[Footprint]) -> bool:
        """Search for a way through, with these footprints built. They are in the window's tiles."""
        passable = self.passable.copy()
        for site in walls:
            passable[site.cells(self.tile)] = False
        passable = without_cracks(passable, self.passable, self._min_gap)
        room = walkway(passable, self.radius) & self.near
        reached = flood(room, np.flatnonzero(room & self.beyond[0])).owner >= 0
        return not (reached & self.beyond[1]).any()

    def banks(self) -> NDArray[np.int64]:
        """Return, on each blocked cell at the zone's edge, its obstacle's bit.

        Obstacles that the unit cannot pass between count as one.
        """
        labels, count = label_components(grown(self.zone) & ~self.room, diagonal=True)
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
        return bits[labels] * ~self.passable
