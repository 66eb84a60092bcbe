"""What a usual map for two must have, so that it plays like those of StarCraft II's ladder."""

from collections import defaultdict

from pipeline.generation.plan import Blueprint
from pipeline.generation.resources import PATCHES
from pipeline.generation.zones import FRONT

#: The least and the most of each. They lie within the range of 28 ladder maps.
BASES, RAMPS, LOOPS = (12, 18), (12, 26), (10, 22)
#: The share of the map that is ground, and the way between the starts in the plan's units.
GROUND, RUSH = (0.645, 0.73), (161, 196)
#: The fewest ways to attack.
WAYS = 3


def is_like_ladder(plan: Blueprint) -> bool:
    """Say whether a plan has enough bases, ramps, obstacles to go round, and ways to attack."""
    zones, links = plan.zones, plan.links
    bases = sum(zone.role in PATCHES for zone in zones)
    ramps = sum(zones[link.one].level != zones[link.other].level for link in links)
    loops = len(links) - len({end for link in links for end in link[:2]}) + 1
    counts = ((bases, BASES), (ramps, RAMPS), (loops, LOOPS))
    return all(low <= count <= high for count, (low, high) in counts) and _ways(plan) >= WAYS


def _ways(plan: Blueprint) -> int:
    """Count the ways between the two fronts that share no link: a greatest flow."""
    free = defaultdict(list)
    for one, other, *_ in plan.links:
        free[one].append(other)
        free[other].append(one)
    goal, ways = len(plan.zones) // 2 + FRONT, 0
    while True:
        queue, came_from = [FRONT], {FRONT: FRONT}
        for here in queue:
            new = [there for there in free[here] if there not in came_from]
            came_from |= dict.fromkeys(new, here)
            queue += new
        if goal not in came_from:
            return ways
        here, ways = goal, ways + 1
        while here != FRONT:
            free[came_from[here]].remove(here)
            free[here].append(came_from[here])
            here = came_from[here]
