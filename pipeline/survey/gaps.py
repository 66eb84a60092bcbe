"""Each chokepoint's open width: that of the widest disc that now gets through its passage."""

import math
from collections.abc import Collection
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.clearance import stepped
from pipeline.grid.components import label_components
from pipeline.grid.jit import kernel
from pipeline.grid.ragged import Ragged
from pipeline.model.objects import REMOVABLE
from pipeline.model.terrain import Terrain
from pipeline.survey.passage import WALL_DEPTH, Passage, Rooms

#: The most cells that a passage reaches on account of its width alone.
DOORSTEP = 8


class Gaps(NamedTuple):
    """These two columns of the chokepoints."""

    open_width: NDArray[np.float64]
    obstructions: Ragged


def measure_gaps(
    terrain: Terrain,
    ends: NDArray[np.float64],
    mouths: NDArray[np.float64],
    ground: NDArray[np.bool_],
    passable: NDArray[np.bool_],
) -> Gaps:
    """Return what specks and objects leave of the chokepoints. `ground` is `Contours.ground`."""
    objects, depths = _Objects(terrain, (), passable), _depths(terrain, ends, mouths)
    is_cluttered = _in_passages(ground[1:-1, 1:-1] > objects.free, ends, depths)
    return _measure(terrain, ends, depths, is_cluttered, objects)


def measure_some_gaps(
    terrain: Terrain,
    ends: NDArray[np.float64],
    mouths: NDArray[np.float64],
    may_be_narrowed: NDArray[np.bool_],
    passable: NDArray[np.bool_],
    gone: Collection[int] = (),
) -> Gaps:
    """Like `measure_gaps`, with the objects in `gone` gone. Only some chokepoints are looked at."""
    objects = _Objects(terrain, gone, passable)
    return _measure(terrain, ends, _depths(terrain, ends, mouths), may_be_narrowed, objects)


def _measure(
    terrain: Terrain,
    ends: NDArray[np.float64],
    depths: NDArray[np.float64],
    may_be_narrowed: NDArray[np.bool_],
    objects: _Objects,
) -> Gaps:
    """A passage is followed farther if an object stands in it, to hold all of a crooked barrier."""
    profile = terrain.profile
    sizes = ((ends[:, 1] - ends[:, 0]) ** 2).sum(axis=1).round().astype(np.int64)
    sizes[sizes < profile.min_gap**2] = 0
    obstructions: list[list[int]] = [[]] * len(ends)
    for index in np.flatnonzero(may_be_narrowed & (sizes > 0)).tolist():
        one, other = depths[index].tolist()
        passage, size = Passage(terrain, ends[index], (one, other)), sizes.item(index)
        free = passage.cut(objects.free)
        sizes[index] = left = passage.widest(free, size)
        if (passage.zone > free).any():
            reach = 2.0 * profile.hall_height
            found = None
            if min(one, other) < reach:
                deep = Passage(terrain, ends[index], (max(one, reach), max(other, reach)))
                found = objects.narrow(deep, size)
            if not found and left < size:
                found = objects.narrow(passage, size)
            if found:
                sizes[index], obstructions[index] = min(found[0], left), found[1]
    return Gaps(map_widths(terrain, sizes), Ragged.of(obstructions))


def gaps_between_buildings(
    terrain: Terrain,
    gaps: Gaps,
    ends: NDArray[np.float64],
    rooms: list[Rooms],
    building_cells: NDArray[np.intp],
    passable: NDArray[np.bool_],
    gone: Collection[int],
) -> Gaps:
    """Return `gaps` once buildings stand on these cells, and leave `passable`."""
    objects, depth = _Objects(terrain, gone, passable), float(WALL_DEPTH * terrain.profile.tile)
    built = np.zeros_like(passable)
    built.ravel()[building_cells] = True
    places = np.column_stack(np.divmod(building_cells, terrain.frame.columns)[::-1])
    widths = gaps.open_width.copy()
    obstructions = [gaps.obstructions[n : n + 1].values.tolist() for n in range(len(ends))]
    for index in np.flatnonzero(widths):
        low, high = ends[index].min(axis=0) - depth - 2, ends[index].max(axis=0) + depth + 2
        if ((places >= low) & (places <= high)).all(axis=1).any():
            passage = Passage(terrain, ends[index], (depth, depth), rooms[index])
            size = round((widths[index] / terrain.cell_size) ** 2)
            if found := objects.narrow(passage, size, built):
                widths[index], obstructions[index] = map_widths(terrain, found[0]), found[1]
    return Gaps(widths, Ragged.of(obstructions))


def _depths(
    terrain: Terrain, ends: NDArray[np.float64], mouths: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return how far each passage reaches on its two sides: a little past its mouths.

    It also reaches as far as it is wide, since a speck before a door narrows the way in.
    """
    tile, widths = terrain.profile.tile, np.linalg.norm(ends[:, 1:] - ends[:, :1], axis=2)
    to_mouths = np.linalg.norm(mouths - ends.mean(axis=1)[:, None], axis=2)
    past_mouths = np.minimum(to_mouths, WALL_DEPTH * tile) + 1.5 * tile + 1
    return np.maximum(past_mouths, np.minimum(widths, DOORSTEP))


@kernel
def _in_passages(
    mask: NDArray[np.bool_], ends: NDArray[np.float64], depths: NDArray[np.float64]
) -> NDArray[np.bool_]:
    """Say for each line whether a cell of the mask is within these depths behind or before it."""
    found = np.zeros(len(ends), np.bool_)
    for line in range(len(ends)):
        x, y = ends[line, 0, 0], ends[line, 0, 1]
        dx, dy = ends[line, 1, 0] - x, ends[line, 1, 1] - y
        length, reach = math.hypot(dx, dy), max(depths[line, 0], depths[line, 1])
        wide, tall = reach * abs(dy) / length + 1, reach * abs(dx) / length + 1
        left, right = max(int(min(x, x + dx) - wide), 0), int(max(x, x + dx) + wide)
        top, bottom = max(int(min(y, y + dy) - tall), 0), int(max(y, y + dy) + tall)
        for row in range(top, min(bottom + 1, len(mask))):
            cells, is_any = mask[row, left : right + 1], False
            for index in range(len(cells)):
                is_any |= cells[index]
            for index in range(len(cells) if is_any else 0):
                if cells[index]:
                    right_of, below = left + index + 0.5 - x, row + 0.5 - y
                    along, ahead = right_of * dx + below * dy, (right_of * dy - below * dx) / length
                    is_near = -depths[line, 0] <= ahead <= depths[line, 1]
                    found[line] |= is_near and 0 <= along <= length * length
    return found


def map_widths(terrain: Terrain, sizes: Any) -> NDArray[np.float64]:
    """Return squared widths on the grid as widths in map units."""
    return stepped(np.sqrt(sizes), terrain.profile.width_step) * terrain.cell_size


class _Objects:
    """The objects that stand on a terrain, and what they do to a passage."""

    def __init__(
        self, terrain: Terrain, gone: Collection[int], passable: NDArray[np.bool_]
    ) -> None:
        self._terrain, self._gone, self._passable = terrain, gone, passable
        #: The ground that they leave, with its cracks.
        self.free = terrain.passable(without=gone)

    @cached_property
    def _removable(self) -> tuple[NDArray[np.intp], ...]:
        """The row, the column and the object of each cell of those that can go away."""
        terrain = self._terrain
        can_go = np.array([False] + [o.kind in REMOVABLE for o in terrain.objects])
        can_go[list(self._gone)] = False
        cells, owners = terrain.footprints
        chosen = can_go.take(owners)
        rows = cells[chosen] // terrain.frame.columns
        return rows, cells[chosen] - rows * terrain.frame.columns, owners[chosen]

    def narrow(
        self, passage: Passage, size: int, built: NDArray[np.bool_] | None = None
    ) -> tuple[int, list[int]] | None:
        """Return the squared width that is left, and the objects to blame that can go away.

        None if it is `size`, or as wide as on bare ground. With the cells that are `built` on,
        None if it is as wide as without buildings.
        """
        unbuilt = passage.cut(self.free)
        free = unbuilt if built is None else unbuilt > passage.cut(built)
        left = passage.widest(free, size)
        if left == size:
            return None
        whole = passage.widest(passage.bare if built is None else unbuilt, size)
        if left >= whole:
            return None
        top, first, rows, columns = passage.box
        row, column, owners = self._removable
        row, column = row - top, column - first
        inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
        piles = label_components(passage.bare > passage.cut(self._passable), diagonal=True)[0]
        row, column, owners = row[inside], column[inside], owners[inside]
        pile_of = piles[row, column]
        blamed = sorted({*pile_of[passage.zone[row, column]].tolist()} - {0})
        if len(blamed) > 1 or built is not None:
            # Of two barriers in a row, neither's loss opens the way, but each narrows it alone.
            blamed = [n for n in blamed if passage.widest(free | (piles == n), whole) > left] or [
                n for n in blamed if passage.widest(passage.bare & (piles != n), whole) < whole
            ]
        return left, sorted({owner for n in blamed for owner in owners[pile_of == n].tolist()})
