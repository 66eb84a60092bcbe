"""A path widened into a track: its heading and the room at its sides, and the way back onto it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import TerrainError
from pipeline.grid.flood import flood
from pipeline.grid.jit import kernel
from pipeline.movement.plane import dot, free_run, norm, under

#: How far each side of a track may widen for each cell of its length: the funnel before a gap.
FUNNEL = 1.0
#: How much `Track.downhill` falls along the track; too little to make a short cut worth taking.
FALL = 1 / 64


class Track(NamedTuple):
    """Stations one cell apart. A place on it is a distance along, and one to the side."""

    points: NDArray[np.complex128]
    headings: NDArray[np.complex128]
    #: The least and the greatest distance to the side that has room, at each station.
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    #: A grid that falls towards the track, and then along it.
    downhill: NDArray[np.float64]
    #: For each cell the station that is nearest over ground, or -1.
    station: NDArray[np.int32]
    #: The distance along of the path's end.
    goal: float


def lay_track(
    path: NDArray[np.complex128],
    clearance: NDArray[np.float32],
    radius: float,
    width: float,
    depth: float,
) -> Track:
    """Return the track of a formation of this size. It runs on past both ends, to hold it all."""
    points = _stations(path)
    room = clearance >= radius
    if not under(room, points).all():
        raise TerrainError("the path has no room for these units; find it with their radius")
    ends = _headings(points, width)[[0, -1]] * (-depth, 2 * depth)
    ends *= _free_runs(clearance, radius, points[[0, -1]], ends)
    points = _stations(np.concatenate([path[:1] + ends[0], path, path[-1:] + ends[1]]))
    headings = _headings(points, width)
    low, high = (
        side
        * _funnelled(width * _free_runs(clearance, radius, points, headings * 1j * side * width))
        for side in (-1, 1)
    )
    cells = points.imag.astype(np.intp) * room.shape[1] + points.real.astype(np.intp)
    distance, owner = flood(room, cells, -FALL * np.arange(len(cells)))
    goal = float(abs(ends[0]) + np.abs(np.diff(path)).sum())
    return Track(points, headings, low, high, distance, owner, goal)


def _stations(path: NDArray[np.complex128]) -> NDArray[np.complex128]:
    along = np.concatenate([[0], np.abs(np.diff(path)).cumsum()])
    return np.interp(np.arange(max(math.ceil(along[-1]), 1) + 1), along, path)


def _headings(points: NDArray[np.complex128], width: float) -> NDArray[np.complex128]:
    """A wide formation wheels slowly, so its heading is taken over a longer stretch."""
    index, reach = np.arange(len(points)), int(min(max(width / 2, 2), 8))
    chords = points.take(index + reach, mode="clip") - points.take(index - reach, mode="clip")
    # Not by way of the angle, whose last bit depends on the processor: a seeded game would too.
    return np.where(chords == 0, 1, np.sign(chords))


def _funnelled(room: NDArray[np.float64]) -> NDArray[np.float64]:
    slope = FUNNEL * np.arange(len(room))
    widening = np.minimum.accumulate(room - slope) + slope
    return np.minimum(widening, np.minimum.accumulate((room + slope)[::-1])[::-1] - slope)


@kernel
def _free_runs(
    clearance: NDArray[np.float32],
    radius: float,
    starts: NDArray[np.complex128],
    lines: NDArray[np.complex128],
) -> NDArray[np.float64]:
    runs = np.empty(starts.size)
    for index in range(starts.size):
        runs[index] = free_run(clearance, radius, starts[index], starts[index] + lines[index])
    return runs


@kernel
def foothold(station: NDArray[np.int32], point: complex, reach: int) -> tuple[int, int]:
    """Return the point's cell if the track's grids cover it, else the nearest that they cover.

    A wide unit that touches a wall stands on a cell whose centre has no room for it.
    """
    rows, columns = station.shape
    best_row, best_column, least = int(point.imag), int(point.real), np.inf
    if station[best_row, best_column] < 0:
        for row in range(max(best_row - reach, 0), min(best_row + reach + 1, rows)):
            first = int(point.real) - reach
            for column in range(max(first, 0), min(first + 2 * reach + 1, columns)):
                distance = norm(complex(column + 0.5, row + 0.5) - point)
                if station[row, column] >= 0 and distance < least:
                    best_row, best_column, least = row, column, distance
    return best_row, best_column


@kernel
def locate(
    track: Track, points: NDArray[np.complex128], reach: int
) -> tuple[NDArray[np.complex128], NDArray[np.float64]]:
    """Return each point's place on the track, as `along + aside * 1j`, and its progress.

    From the nearest station it walks to the one that the point is abreast of. A point beside
    a gap is abreast of it but has yet to walk there, so it has made less progress.
    """
    places, progress = np.empty(points.size, np.complex128), np.empty(points.size)
    centres, headings, last = track.points, track.headings, track.points.size - 2
    for index in range(points.size):
        point = points[index]
        cell = foothold(track.station, point, reach)
        at = min(max(track.station[cell], 0), last)
        walk = min(track.downhill[cell] + FALL * at, 1e9)
        past = short = 0.0
        for _ in range(int(min(norm(point - centres[at]), 8)) + 2):
            past = dot(point - centres[at], headings[at])
            short = dot(centres[at + 1] - point, headings[at + 1])
            if past < 0 and at > 0:
                at -= 1
            elif short < 0 and at < last:
                at += 1
            else:
                break
        along = at + min(max(past / max(past + short, 1e-9), 0.0), 1.0)
        aside = dot(point - centres[at], headings[at] * 1j)
        low, high = track.low[at], track.high[at]
        outside = max(low - aside, aside - high, walk - 1.1 * max(-low, high) - 1, 0.0)
        places[index], progress[index] = complex(along, aside), along - 2 * outside
    return places, progress


@kernel
def spot(track: Track, along: float, aside: float) -> complex:
    """Return the point at a place on the track, drawn in to where there is room."""
    at = min(int(along), track.points.size - 2)
    aside = min(max(aside, track.low[at]), track.high[at])
    one = track.points[at] + track.headings[at] * complex(0, aside)
    other = track.points[at + 1] + track.headings[at + 1] * complex(0, aside)
    return one + (other - one) * min(along - at, 1.0)


@kernel
def way_down(track: Track, point: complex, reach: int) -> complex:
    """Return the centre of the next cell on the way onto the track and along it."""
    downhill = track.downhill
    rows, columns = downhill.shape
    row, column = foothold(track.station, point, reach)
    best_row, best_column = row, column
    if row == int(point.imag) and column == int(point.real):
        for near_row in range(max(row - 1, 0), min(row + 2, rows)):
            for near in range(max(column - 1, 0), min(column + 2, columns)):
                is_open = max(downhill[row, near], downhill[near_row, column]) < np.inf
                if is_open and downhill[near_row, near] < downhill[best_row, best_column]:
                    best_row, best_column = near_row, near
        if best_row == row and best_column == column:  # the next station is round a corner
            return track.points[min(track.station[row, column] + 1, track.points.size - 1)]
    return complex(best_column + 0.5, best_row + 0.5)
