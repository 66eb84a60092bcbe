"""A group on its way: where its formation has got to, when it waits, and when it has arrived."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pipeline.movement.formation import Formation, aim, fill_ranks, halt
from pipeline.movement.plane import from_plane, to_plane
from pipeline.movement.routes import Crossing, crossings
from pipeline.movement.track import lay_track, locate
from pipeline.navigation.navigator import Path

if TYPE_CHECKING:
    from pipeline.map.map import Map

#: A formation moves at this share of its slowest unit's speed, so that all can catch up.
MARCH = 0.9
#: It slows to no less than this share for stragglers, so none can hold it up for ever.
CRAWL = 0.3
#: At the goal, units that cannot reach their slots try for as long as this many spacings take.
PATIENCE = 8

#: By a chokepoint's id and a direction: the groups that cross it so, each with its crossing.
type Traffic = dict[tuple[int, bool], list[tuple["Group", Crossing]]]


class Group:
    """Units that follow one path in formation. `Crowd.move` makes it."""

    def __init__(
        self,
        m: Map,
        clearance: NDArray[np.float32],
        units: NDArray[np.intp],
        path: Path,
        formation: Formation,
        priority: float,
    ) -> None:
        #: The ids of its units, the foremost first.
        self.units = units
        self.path, self.priority = path, priority
        self.arrived = False
        #: Whether it is standing before a chokepoint that an oncoming group has reserved.
        self.waiting = False
        self._clearance, self._formation, self._cell_size = clearance, formation, m.frame.cell_size
        size = formation.radius, formation.width, formation.depth
        self._track = lay_track(to_plane(m.frame, path.points), clearance, *size)
        self._gates = crossings(m, from_plane(m.frame, self._track.points))
        self._end = halt(self._track, formation, len(units))
        # Distances along the track: of the first rank, and of the last unit.
        self._head = self._tail = math.nan
        self._least_error, self._stalled = math.inf, 0.0

    def lead(self, units: NDArray[Any], ahead: Traffic, seconds: float) -> None:
        """Advance the formation and set its wishes. It gives way to `ahead`, and then joins it."""
        track, formation, end = self._track, self._formation, self._end
        points, speeds = units["position"][self.units], units["speed"][self.units]
        places, progress = locate(track, points, int(formation.radius) + 2)
        order = np.argsort(-progress, kind="stable")
        if math.isnan(self._head):
            self._head = min(places[order[len(order) // 2]].real + formation.depth / 2, end)
        self._tail = places[order[-1]].real
        slots = fill_ranks(track, formation, self._head, places, order)
        is_there = self._head == end
        wishes = aim(track, formation, self._clearance, points, places, slots, is_there)
        # A unit slows down over its last radius, and never overshoots in one step.
        brake = np.maximum(speeds * seconds, formation.radius)
        units["wish"][self.units] = wishes * (speeds / np.maximum(np.abs(wishes), brake))
        self.units = self.units[order]

        stride, errors = speeds.min() * seconds, slots - places
        if is_there:
            self._settle(np.abs(wishes), errors.real.max() - (end - slots.real.min()) / 2, stride)
        else:
            lag = errors.real.sum() / len(errors) / formation.spacing
            stop = self._stop(ahead)
            head = min(self._head + stride * min(max(2 - lag / 2, CRAWL), MARCH), end)
            self.waiting = head > stop
            self._head = min(head, stop)
        for gate in self._gates:
            ahead[gate.chokepoint.id, gate.is_forward].append((self, gate))

    def _settle(self, errors: NDArray[np.float64], worst_lag: float, stride: float) -> None:
        spacing, error = self._formation.spacing, errors.sum() + worst_lag
        self._stalled += stride
        if error < self._least_error - spacing / 4:
            self._least_error, self._stalled = error, 0.0
        is_close = worst_lag < spacing * (2 + math.sqrt(len(errors)))
        is_stalled = is_close and self._stalled > PATIENCE * spacing
        self.arrived = bool(is_stalled or errors.max() < spacing / 20)

    def _stop(self, ahead: Traffic) -> float:
        """Return how far the first rank may go: up to the first chokepoint reserved against it.

        A group waits only for those of higher rank, so no two can wait for each other.
        """
        for gate in self._gates:
            entry, leave = self._stretch(gate)
            if entry - 2 * self._formation.spacing < self._head <= entry:
                needs = leave - self._tail
                oncoming = ahead[gate.chokepoint.id, not gate.is_forward]
                if any(group._reserves(its, self, needs) for group, its in oncoming):
                    return entry
        return math.inf

    def _reserves(self, gate: Crossing, other: Group, needs: float) -> bool:
        """Whether this group comes to its crossing too soon for `other` to walk `needs` first."""
        widths = self._formation.width + other._formation.width
        entry, leave = self._stretch(gate)
        is_narrow = gate.chokepoint.open_width / self._cell_size < widths
        return is_narrow and entry - self._head < needs and self._tail < leave

    def _stretch(self, gate: Crossing) -> tuple[float, float]:
        """Return the part of the track that a chokepoint takes, with room to pass at its mouths."""
        middle = gate.along / self._cell_size
        half = gate.chokepoint.length / self._cell_size / 2 + 3 * self._formation.spacing
        return middle - half, middle + half
