"""Time a frame of danger and waypoints: python -m benchmarks.frame MAP..."""

import sys
import time

import numpy as np

import pipeline
from pipeline.state import State
from pipeline.tactics import Danger, Mover


def frame_time(state: State, goal_count: int, seed: int) -> float:
    """Return the time for danger from 100 enemies and waypoints for 45 walkers and 15 flyers."""
    random, frame = np.random.default_rng(seed), state.terrain.frame
    tile = state.terrain.profile.tile * frame.cell_size
    places = frame.centres(random.choice(np.flatnonzero(state.islands == 1), 220))
    enemies, units, goals = places[:100], places[100:160], places[160:][np.arange(60) % goal_count]
    ranges, ground, air = random.uniform(1, 9, (3, 100))
    times = []
    for _ in range(7):
        start = time.process_time()
        danger = Danger(state, margin=tile).add(enemies, ranges * tile, ground, air)
        Mover(state, 0.375 * tile).next_waypoint(units[:45], goals[:45], danger)
        Mover(state, flying=True).next_waypoint(units[45:], goals[45:], danger)
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    states = [State(pipeline.read(path)) for path in sys.argv[1:]]
    for count in (1, 4, 60):
        found = [1000 * frame_time(state, count, seed) for seed, state in enumerate(states)]
        print(f"{count} goals: median {np.median(found):.1f} ms, most {max(found):.1f} ms")
