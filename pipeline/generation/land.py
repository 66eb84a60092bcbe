"""The ground of a plan: land grown out of water, cut into plateaus by cliffs, joined by ramps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pipeline.generation.canvas import Canvas, Lane, lay_lane
from pipeline.generation.plan import Blueprint, Link
from pipeline.generation.seats import Points, dot, length, shores
from pipeline.generation.zones import FRONT, SHORE
from pipeline.grid.flood import flood

WATER = -1
#: In the plan's units: how far land grows past its zone, and how far noise moves its edge.
GROWTH, RAGGEDNESS = 3.5, 1.0
#: How far ground stays from the edge of its zone: at least, as a rule and at most.
CLIFF, USUAL, CRAG = 1.0, 2.8, 4.0
#: The radius of the sharpest corner of a plateau.
ROUNDING = 2.4
RAMP_LENGTH, ROCK_DEPTH = 4.6, 3.6
#: The relief, in deviations, below which a field is too rough to build on.
ROUGH = -1.6
#: The side of the square of noise, in the plan's units and in samples.
NOISE_SPAN, NOISE_SAMPLES = 192, 384
#: No cell that a zone can reach is this far from its centre.
MARGIN = 40


class Land(NamedTuple):
    walkable: NDArray[np.bool_]
    #: Ground that is neither rough nor a ramp.
    flat: NDArray[np.bool_]
    #: In levels: water is at 0, and the lowest ground at 1.
    height: NDArray[np.float32]
    rocks: NDArray[np.bool_]


def grow_land(
    random: np.random.Generator,
    plan: Blueprint,
    canvas: Canvas,
    pads: dict[int, tuple[complex, float]],
    alike: bool,
) -> Land:
    """Return the ground. `pads` has, by zone, the centre and radius of a disc to keep clear.

    With `alike`, the copies of a zone get the same relief. Those up to the front always do.
    """
    zones, players = plan.zones, len(plan.seats)
    owner, relief = _grow(random, plan, canvas, alike)
    lanes = {
        k: lay_lane(canvas, zones[k.one], zones[k.other], k.width, players) for k in plan.links
    }
    # The ways out of mains and naturals are laid last, so that nothing narrows them.
    home = {link: lane for link, lane in lanes.items() if zones[link.one].number < FRONT}
    _straighten(owner, lanes)
    cliff = np.clip(USUAL + relief, CLIFF, CRAG)
    for index, (centre, radius) in pads.items():
        window, offsets = canvas.around(centre, radius + CRAG)
        beyond = length(offsets) - radius
        owner[window][beyond < 0] = index
        cliff[window] = np.minimum(cliff[window], CLIFF + np.maximum(beyond, 0))
    _straighten(owner, home)

    # Each list ends with the water's entry, which index -1 takes.
    height = np.array([zone.level + 1 for zone in zones] + [0], np.float32)[owner]
    is_field = np.array([zone.role == "field" for zone in zones] + [False])[owner]
    edge = _edges(plan, owner)
    walkable = _inside(edge, cliff, canvas.unit)
    land = Land(walkable, ~is_field | (relief > ROUGH), height, np.zeros_like(edge))
    for some in (lanes, home):
        for link, (window, along, aside, reach) in some.items():
            is_own = (owner[window] == link.one) | (owner[window] == link.other)
            walkable[window] |= (aside < 0) & (abs(along) < reach) & is_own & ~edge[window]
        _cut_gates(land, plan, {link: lane for link, lane in some.items() if link.kind != "open"})
    peaks = is_field & ~walkable
    height[peaks] += np.maximum(relief[peaks], 0)
    return land


def _straighten(owner: NDArray[np.int16], lanes: dict[Link, Lane]) -> None:
    """Make the zones of each link meet in a straight line across its lane."""
    for link, (window, along, aside, reach) in lanes.items():
        strip = (aside < 2) & (abs(along) < reach - 3)
        owner[window][strip] = np.where(along < 0, link.one, link.other)[strip]


def _grow(
    random: np.random.Generator, plan: Blueprint, canvas: Canvas, alike: bool
) -> tuple[NDArray[np.int16], NDArray[np.float32]]:
    """Return the zone of each cell, and its fractal relief.

    All zones grow as octagons at one pace, which noise speeds or slows, until they reach their
    size. A cell goes to the first to arrive: the result of growing in turn, without the turns.
    """
    shape = (canvas.size, canvas.size)
    owner, relief = np.full(shape, WATER, np.int16), np.zeros(shape, np.float32)
    arrival = np.full(shape, GROWTH, np.float32)
    noise, sides = _fractal(random), shores(plan.seats)
    shifts = random.uniform(MARGIN, NOISE_SPAN - MARGIN, (len(plan.zones), 4))
    paces, hills = shifts.view(np.complex128).T
    coast = canvas.size / canvas.unit / 2 - SHORE
    for index, zone in enumerate(plan.zones):
        if zone.role == "water":
            continue
        seat, reach = plan.seats[zone.player], zone.radius + GROWTH + 2 * RAGGEDNESS
        window, offsets = canvas.around(zone.centre, 1.2 * reach)
        own, centre = seat.undo(offsets), seat.undo(zone.centre)
        x, y = abs(own.real), abs(own.imag)
        pace = _sample(noise, own + paces[zone.number]).clip(-2, 2)
        time = (
            np.maximum(np.maximum(x, y), (x + y) * (0.7 if zone.number else 0.6))
            + RAGGEDNESS * pace
        )
        time = (time - zone.radius).astype(np.float32)
        first = time < arrival[window]
        # Every copy stops at the sides of the map that any copy meets, on a ragged line.
        for side in sides:
            if (room := coast - dot(centre, side)) < 1.2 * reach + 2:
                first &= dot(own, side) < room - np.maximum(pace, 0)
        arrival[window][first] = time[first]
        owner[window][first] = index if zone.centre else zone.number
        hill = hills[zone.number if alike or zone.number <= FRONT else index]
        relief[window][first] = _sample(noise, own[first] + hill)
    return owner, relief


def _fractal(random: np.random.Generator) -> NDArray[np.float32]:
    """Return a square of noise with a deviation near 1. Each octave is weaker than the last."""
    total = np.zeros((NOISE_SAMPLES, NOISE_SAMPLES), np.float32)
    for side, strength in ((15, 1), (30, 0.5), (60, 0.15)):
        coarse = Image.fromarray(random.standard_normal((side, side), np.float32))
        total += strength * np.asarray(coarse.resize(total.shape, Image.Resampling.BICUBIC))
    return total


def _sample(noise: NDArray[np.float32], points: Points) -> NDArray[np.float32]:
    """Return the noise at points, which must be within its square."""
    scale = NOISE_SAMPLES / NOISE_SPAN
    return noise[(points.imag * scale).astype(np.intp), (points.real * scale).astype(np.intp)]


def _edges(plan: Blueprint, owner: NDArray[np.int16]) -> NDArray[np.bool_]:
    """Return the water, and the cells on both sides of each border that has a cliff."""
    is_cliff = ~np.eye(len(plan.zones) + 1, dtype=np.bool_)
    for one, other, _, kind in plan.links:
        is_cliff[one, other] = is_cliff[other, one] = kind != "open"
    edge = owner == WATER
    for grid, marks in ((owner, edge), (owner.T, edge.T)):
        parted = grid[1:] != grid[:-1]
        parted[parted] = is_cliff[grid[1:][parted], grid[:-1][parted]]
        marks[1:] |= parted
        marks[:-1] |= parted
    return edge


def _inside(edge: NDArray[np.bool_], cliff: NDArray[np.float32], unit: float) -> NDArray[np.bool_]:
    """Return the plateaus less their thin tips, and less a cliff of the given widths round each."""
    everywhere = np.ones_like(edge)
    depth = (cliff + ROUNDING) * unit - 0.5
    core = flood(everywhere, np.flatnonzero(edge), limit=depth.max() + 1).distance > depth
    return (flood(everywhere, np.flatnonzero(core), limit=ROUNDING * unit).owner >= 0) & ~edge


def _cut_gates(land: Land, plan: Blueprint, lanes: dict[Link, Lane]) -> None:
    """Cut a gate through the cliff on each link. Between levels it is a ramp."""
    for link, (window, along, aside, _) in lanes.items():
        gate = (abs(along) < RAMP_LENGTH / 2) & (aside < 0)
        low, high = plan.zones[link.one].level + 1, plan.zones[link.other].level + 1
        land.walkable[window] |= gate
        land.height[window][gate] = low + (high - low) * (along[gate] / RAMP_LENGTH + 0.5)
        if low != high:
            land.flat[window] &= ~gate
        if link.kind == "rocks":
            land.rocks[window] |= gate & (abs(along) < ROCK_DEPTH / 2)
    # Where two gates overlap, the walls at their sides stay.
    for window, along, aside, _ in lanes.values():
        land.walkable[window] &= (abs(along) >= RAMP_LENGTH / 2) | (aside < 0) | (aside >= 1.5)
