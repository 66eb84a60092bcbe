"""Every call that a bot makes in a game. A bundle holds the kernels that these reach.

A new call needs a line here for each branch that runs other kernels, or gives them other types.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

from pipeline import strategy, tactics
from pipeline.decisions import EmpireLevel, Forces, SquadLevel, UnitLevel
from pipeline.errors import TerrainError
from pipeline.games import game_of
from pipeline.games.plans import plans_of
from pipeline.map.map import Map
from pipeline.map.unseen import find_map
from pipeline.movement import Crowd, distinct_routes
from pipeline.navigation.hpa import gates, hubs

type Calls = Iterator[Callable[[], Any]]


def rehearse(m: Map) -> list[Any]:
    """Make the calls on a map as a game can leave it, and return their answers or refusals."""
    answers = []
    for each in _states(m):
        for call in _calls(each):
            try:
                answers.append(call())
            except TerrainError as refusal:  # such as a wall on a map with no chokepoint
                answers.append(refusal)
    return answers


def _states(m: Map) -> Iterator[Map]:
    frame, minerals = m.frame, [o for o in m.objects if o.kind == "mineral"]
    left, bottom, right, top = frame.bounds
    x, y, thick = (left + right) / 2, (bottom + top) / 2, frame.cell_size
    fences = [(at, y, thick, top - bottom) for at in np.linspace(left, right, 34)[1:-1]]
    fences += [(x, at, right - left, thick) for at in np.linspace(bottom, top, 34)[1:-1]]
    yield m
    yield m.without(minerals[:1]).with_buildings([(x, y, thick, thick)])
    yield m.with_buildings(fences)  # over 255 islands need a wider type
    yield find_map(m.terrain)
    yield find_map(m.terrain.replace(height=m.terrain.height + 0.5))


def _calls(m: Map) -> Calls:
    """`home` and `away` are far apart, and `crowded` has points on every kind of ground."""
    tile = float(m.terrain.profile.tile * m.frame.cell_size)
    ground = np.flatnonzero(m.state.islands == 1) if m.state.islands.any() else np.zeros(1, int)
    home, away = map(tuple, m.frame.centres(ground[[len(ground) // 8, -len(ground) // 8]]).tolist())
    crowded = m.frame.centres(np.linspace(0, m.labels.size - 1, 70).astype(int))
    for calls in (_features, _paths, _influence, _tactics, _building, _moving):
        yield from calls(m, tile, home, away, crowded)


def _features(m: Map, tile: float, home: Any, away: Any, crowded: Any) -> Calls:
    for name in ("bases", "regions", "chokepoints", "roles", "unserved", "clearance"):
        yield partial(getattr, m, name)
    yield lambda: (m.base_distances, m.nearest_base(crowded))
    yield lambda: (m.chokepoint_distances, m.nearest_chokepoint(crowded), m.region_at(crowded))
    yield lambda: (m.estimate_distance(home, away), m.estimate_distance(home, crowded))
    yield lambda: (m.route(home, away), m.route(home, away, 2 * tile))
    yield lambda: m.estimate_distance(home, crowded, 2 * tile)

    def as_if_vast() -> Any:
        with patch.object(gates, "MOST_CACHED", 8), patch.object(hubs, "CORE", 8):
            fresh = m.without([])
            return [fresh.estimate_distance(home, crowded, radius) for radius in (0, 2 * tile)]

    yield as_if_vast
    yield lambda: (m.nearest_obstacle(home), m.nearest_obstacle(crowded))
    yield lambda: strategy.rank_chokepoints(m)
    yield lambda: strategy.find_passes(m)
    yield lambda: strategy.hulls(crowded, gap=5 * tile)


def _paths(m: Map, tile: float, home: Any, away: Any, crowded: Any) -> Calls:
    cost = 1 + np.indices(m.labels.shape)[0] % 3

    def ask(radius: float) -> Any:
        return (
            [m.path(home, away, radius, smooth=smooth) for smooth in (False, True)],
            (m.distance(home, away, radius), m.path(home, away, radius, cost, smooth=True)),
            (m.distance(crowded[:9], crowded[-9:], radius), m.nearest(home, crowded, radius)),
            (m.distance_field([home], radius), m.distance_field([home], radius, 9 * tile, cost)),
            ([m.snap(point, radius) for point in crowded]),
        )

    yield lambda: (ask(0), ask(tile))
    yield m.prepare
    yield lambda: ask(0)
    yield lambda: (m.air_path(home, away), m.air_path(home, away, cost, smooth=True))
    yield lambda: (m.dead_space(3 * tile), m.safe_air_path(home, away, 3 * tile, [home]))
    yield lambda: m.drop_points(1, 3 * tile)


def _influence(m: Map, tile: float, home: Any, away: Any, crowded: Any) -> Calls:
    strengths, fog = np.resize([2.0, -1.0], len(crowded)), np.zeros(m.labels.shape)
    field = m.influence([home, away], [3, -2])
    spread = partial(m.influence, crowded, strengths)
    yield lambda: spread(ranges=3 * tile, facings=1, flying=strengths > 0, fog=fog).grid
    yield lambda: (spread(tile, tile_size=2 * tile).grid, spread(1000 * tile, cost=fog + 2).grid)
    yield lambda: (field.gradient.grid, field.frontier.grid, field.no_mans_land.at(crowded))
    yield lambda: strategy.dispositions(spread())
    yield lambda: strategy.desirability(m).offense.grid
    yield lambda: strategy.places_to_hold(m, home, [away])
    yield lambda: strategy.places_to_attack_from(m, away, 6 * tile, field=field)
    yield lambda: strategy.places_to_ambush(m, away, home)
    yield lambda: strategy.line_of_sight(m, home, away)
    scouting = strategy.Scouting(m)
    yield lambda: scouting.look([home], time=10, sight=9 * tile)
    yield lambda: scouting.next_look(home, 25)
    yield lambda: strategy.hunt(m, home, 0, tile, 10, scouting=scouting, time=25).places


def _tactics(m: Map, tile: float, home: Any, away: Any, crowded: Any) -> Calls:
    danger = tactics.Danger(m, tile).add([home, *crowded[::5]], 5 * tile, ground=9, air=4)
    yield lambda: (danger.ground, danger.air, danger.is_safe(crowded), danger.at(home))

    def move(**kind: Any) -> Any:
        mover = tactics.Mover(m, 0.4 * tile, **kind)
        waypoints = mover.next_waypoint(crowded, away, danger), mover.next_waypoint(home, away)
        return waypoints, mover.nearest_safe([home, away], danger), mover.path(home, away, danger)

    yield lambda: (move(), move(flying=True), move(jump=True, links=[[home, away]]))
    yield lambda: (tactics.hiding_spots(m), tactics.watchtowers(m))


def _building(m: Map, tile: float, home: Any, away: Any, crowded: Any) -> Calls:
    field, sizes = m.influence([home, away], [3, -2]), [(3 * tile, 3 * tile), (2 * tile, 2 * tile)]
    yield lambda: [strategy.place(m, field, kind) for kind in strategy.placement.KINDS]

    def walls(buildings: Any, **options: Any) -> Any:
        narrowest = sorted(m.chokepoints, key=lambda c: c.width + c.blocked * 1000 * tile)[:2]
        return [strategy.wall(m, c, buildings, **options) for c in narrowest]

    def by_name(door: bool) -> Any:
        types = game_of(m.terrain.profile).types.values()
        trait = "needs_power" if door else "opens"
        unit = next(found for found in types if found.name.endswith("Zergling"))
        buildings = [found for found in types if trait in found.traits][:3]
        return walls(buildings * 2, unit=unit, door=door)

    for door in (False, True):
        yield from (partial(walls, sizes * 3, radius=0.4 * tile, door=door), partial(by_name, door))

    def layout(race: str) -> Any:
        plans = plans_of(game_of(m.terrain.profile))
        lists = (plans.buildings(race, use) for use in ("production", "supply", "defense"))
        return strategy.layout(m, home, *lists)

    yield from (partial(layout, "Protoss"), partial(layout, "Zerg"))
    yield lambda: strategy.layout(m, home, sizes * 60, radius=0.4 * tile)  # more than fit
    yield lambda: strategy.expansions(m, home)


def _moving(m: Map, tile: float, home: Any, away: Any, crowded: Any) -> Calls:
    def march() -> Any:
        crowd = Crowd(m)
        army = crowd.spawn(home, 12, radius=0.5 * tile, speed=3 * tile)
        crowd.move(army[:6], away, "wedge")
        crowd.split(army[6:], away)
        for _ in range(5):
            crowd.step(0.1, army[:1], [(tile, 0)])
        crowd.place(army, crowd.positions[army])
        return crowd.positions

    def command() -> Any:
        plan = EmpireLevel(m).plan(forces, assets={home: 1}, prizes={away: 1})
        return plan, SquadLevel(m).position(forces, home, plan)

    forces = Forces([home, away], [30, -10])
    yield from (march, command, lambda: UnitLevel(m).headings(forces, [home], courage=-1))
    yield lambda: distinct_routes(m, home, away)
