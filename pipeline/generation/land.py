"""The ground of a plan: land grown out of water, cut into plateaus by cliffs, joined by ramps."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pipeline.generation.plan import SHORE, Blueprint, Link, Points, Zone
from pipeline.grid.flood import flood

WATER = -1
#: In the plan's units: how far land grows past its zone, and how far noise moves its edge.
GROWTH, RAGGEDNESS = 4.0, 1.9
RAMP_LENGTH = 5.0
#: The steps in a slanted gate's sides take some of its width. Each side moves out by this many
#: cells for each unit that |cos| + |sin| of its heading passes 1, which evens the widths best.
STEPS = 1.3
#: The relief, in deviations, above which a field is too rough to build on, and is a peak.
ROUGH, PEAK = 0.45, 1.45
#: The side of the square of noise, in the plan's units and in samples.
NOISE_SPAN, NOISE_SAMPLES = 128, 512


class Canvas(NamedTuple):
    """A square grid, with the plan's origin at its middle."""

    size: int
    #: The cells in one of the plan's units.
    unit: float

    def around(self, centre: complex, radius: float) -> tuple[tuple[slice, slice], Points]:
        """Return the window that holds a disc, and each of its cells' offsets from the centre."""
        spans, offsets = [], []
        for middle in (centre.imag, centre.real):
            first = max(math.floor((middle - radius) * self.unit + self.size / 2), 0)
            end = min(math.ceil((middle + radius) * self.unit + self.size / 2), self.size)
            spans.append(slice(first, end))
            offsets.append((np.arange(first, end) + 0.5 - self.size / 2) / self.unit - middle)
        return (spans[0], spans[1]), offsets[0][:, None] * 1j + offsets[1]


class Land(NamedTuple):
    walkable: NDArray[np.bool_]
    #: Ground that is neither rough nor a ramp.
    flat: NDArray[np.bool_]
    #: In levels: water is at 0, and the lowest ground at 1.
    height: NDArray[np.float32]


def grow_land(
    random: np.random.Generator,
    plan: Blueprint,
    canvas: Canvas,
    pads: dict[int, tuple[complex, float]],
    islands: bool,
    alike: bool,
) -> Land:
    """Return the ground. `pads` has, by zone, the centre and radius that its base needs flat.

    With `alike`, the copies of a zone get the same noise.
    """
    owner, relief = _grow(random, plan, canvas, alike)
    for link in plan.links:
        window, along, across = _strip(plan, link, canvas)
        strip = across < link.width / 2 + 2
        owner[window][strip] = np.where(along < 0, link.one, link.other)[strip]
        relief[window][strip] = np.minimum(relief[window][strip], 1)
    for index, (centre, radius) in pads.items():
        window, offsets = canvas.around(centre, radius)
        pad = abs(offsets) < radius
        owner[window][pad], relief[window][pad] = index, 0

    # Each list ends with the water's entry, which index -1 takes.
    plateaus = [_plateau(index, zone, islands) for index, zone in enumerate(plan.zones)]
    plateau = np.array([*plateaus, WATER], np.int16)[owner]
    height = np.array([zone.level + 1 for zone in plan.zones] + [0], np.float32)[owner]
    is_field = np.array([zone.role == "field" for zone in plan.zones] + [False])[owner]
    # A peak would crowd a hill, or the field that a natural opens onto.
    roomy = [zone.role == "field" and zone.level == 0 and zone.number > 2 for zone in plan.zones]
    peaks = np.array([*roomy, False])[owner] & (relief > PEAK)
    height[peaks] += relief[peaks] - 1
    plateau[peaks] = WATER
    land = Land(_inside(plateau, canvas.unit), ~is_field | (relief < ROUGH), height)
    for link in plan.links:
        if plateaus[link.one] != plateaus[link.other]:
            _open(land, plan, link, canvas)
    return land


def _plateau(index: int, zone: Zone, islands: bool) -> int:
    """Return the number of a zone's plateau. No cliff parts two zones with the same one."""
    if zone.role == "field" and zone.level == 0:
        return -3 - zone.player * islands
    return index if zone.centre else -2


def _grow(
    random: np.random.Generator, plan: Blueprint, canvas: Canvas, alike: bool
) -> tuple[NDArray[np.int16], NDArray[np.float32]]:
    """Return the zone of each cell, and its fractal relief.

    All zones grow at one pace, which noise speeds or slows, until they reach their size. A cell
    goes to the first to arrive: the result of growing in turn, without taking the turns.
    """
    shape = (canvas.size, canvas.size)
    owner, relief = np.full(shape, WATER, np.int16), np.zeros(shape, np.float32)
    arrival = np.full(shape, GROWTH, np.float32)
    noise = _fractal(random)
    shifts = random.uniform(0.25, 0.75, (len(plan.zones), 2, 2)) @ np.array([1, 1j]) * NOISE_SPAN
    for index, zone in enumerate(plan.zones):
        window, offsets = canvas.around(zone.centre, zone.radius + GROWTH + 3 * RAGGEDNESS)
        own = plan.seats[zone.player].undo(offsets)
        pace, hills = (_sample(noise, own + s) for s in shifts[zone.number if alike else index])
        # Growth slows near the edge of the map, so that the coast there is not a straight line.
        place = offsets + zone.centre
        to_edge = canvas.size / canvas.unit / 2 - np.maximum(abs(place.real), abs(place.imag))
        time = abs(offsets) - zone.radius + RAGGEDNESS * pace
        first = (time < arrival[window]) & (to_edge > SHORE / 2 + np.maximum(pace, 0))
        arrival[window][first], owner[window][first] = time[first], index
        relief[window][first] = hills[first]
    return owner, relief


def _fractal(random: np.random.Generator) -> NDArray[np.float32]:
    """Return a square of noise with deviation 1, in which each octave is weaker than the last."""
    total = np.zeros((NOISE_SAMPLES, NOISE_SAMPLES), np.float32)
    for side, strength in ((10, 1), (20, 0.5), (40, 0.2)):
        coarse = Image.fromarray(random.standard_normal((side, side), np.float32))
        total += strength * np.asarray(coarse.resize(total.shape, Image.Resampling.BICUBIC))
    return total / total.std()


def _sample(noise: NDArray[np.float32], points: Points) -> NDArray[np.float32]:
    """Return the noise at points. Past its edge it goes on as its mirror image, with no seam."""
    places = np.stack([points.imag, points.real]) * (NOISE_SAMPLES / NOISE_SPAN)
    last = NOISE_SAMPLES - 1
    row, column = abs(places.astype(np.int32) % (2 * last) - last)
    return noise[row, column]


def _inside(plateau: NDArray[np.int16], unit: float) -> NDArray[np.bool_]:
    """Return the plateaus less a cliff round each, and less their thin tips."""
    edge = plateau == WATER
    for grid, marks in ((plateau, edge), (plateau.T, edge.T)):
        differs = grid[1:] != grid[:-1]
        marks[1:] |= differs
        marks[:-1] |= differs
    everywhere = np.ones_like(edge)
    core = flood(everywhere, np.flatnonzero(edge), limit=3 * unit - 0.5).owner < 0
    return (flood(everywhere, np.flatnonzero(core), limit=2.3 * unit).owner >= 0) & ~edge


def _strip(
    plan: Blueprint, link: Link, canvas: Canvas
) -> tuple[tuple[slice, slice], NDArray[np.float64], NDArray[np.float64]]:
    """Return a link's window, how far each cell is past its neck, and how far from its line."""
    one, other = plan.zones[link.one], plan.zones[link.other]
    way = other.centre - one.centre
    gap = abs(way) - one.radius - other.radius
    heading, reach = way / abs(way), gap / 2 + 3
    neck = one.centre + heading * (one.radius + gap / 2)
    window, offsets = canvas.around(neck, reach + link.width / 2 + 2)
    turned = offsets / heading
    return window, turned.real, np.hypot(np.maximum(abs(turned.real) - reach, 0), turned.imag)


def _open(land: Land, plan: Blueprint, link: Link, canvas: Canvas) -> None:
    """Cut a gate through the cliff on a link. Between levels it is a ramp."""
    window, along, across = _strip(plan, link, canvas)
    way = plan.zones[link.other].centre - plan.zones[link.one].centre
    across = across - ((abs(way.real) + abs(way.imag)) / abs(way) - 1) * STEPS / canvas.unit
    gate = (abs(along) < RAMP_LENGTH / 2) & (across < link.width / 2)
    land.walkable[window] |= gate
    low, high = plan.zones[link.one].level + 1, plan.zones[link.other].level + 1
    if low != high:
        flanks = (abs(along) < RAMP_LENGTH / 2) & (across < link.width / 2 + 1.5) & ~gate
        land.walkable[window] &= ~flanks
        land.flat[window] &= ~gate
        land.height[window][gate] = low + (high - low) * (along[gate] / RAMP_LENGTH + 0.5)
