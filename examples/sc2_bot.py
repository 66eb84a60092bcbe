"""A python-sc2 bot that carries its maps as snapshots, and needs no database in a game.

At home, play each map once with `--learn`: the bot analyses it, stores it under its fingerprint,
and writes its snapshot into `snapshots`. For a ladder, put this file in a bundle of those maps:

    python examples/sc2_bot.py MAP_NAME --learn
    terrain bundle NAME... -o my-bot && cp examples/sc2_bot.py my-bot

On a map that it has not learnt, it still scouts and builds.
"""

import argparse
from pathlib import Path

from sc2 import maps
from sc2.bot_ai import BotAI
from sc2.data import Difficulty, Race
from sc2.ids.unit_typeid import UnitTypeId
from sc2.main import run_game
from sc2.player import Bot, Computer
from sc2.position import Point2
from sc2.unit import Unit

import pipeline
from pipeline import strategy, tactics

HERE = Path(__file__).parent
#: A bundle has its snapshots beside its `pipeline`.
SNAPSHOTS = HERE if (HERE / "pipeline").is_dir() else HERE / "snapshots"
WORKER_RADIUS = 0.375
WALL = ["SupplyDepot", "SupplyDepot", "Barracks", "BarracksReactor"]
PRODUCTION, SUPPLY = ["Barracks", "Barracks", "Factory", "Starport"], ["SupplyDepot"] * 16


class Scout(BotAI):
    """Scouts the enemy's natural, guards its own natural's entrance, and walls with depots."""

    def __init__(self, snapshots: Path = SNAPSHOTS, learn: bool = False) -> None:
        self.snapshots, self.learn = snapshots, learn

    async def on_start(self) -> None:
        terrain = pipeline.from_sc2(self)
        if self.learn and not pipeline.find_map(terrain, self.snapshots).has_regions:
            with pipeline.connect() as db:
                m = db.analyze(terrain, terrain.fingerprint, replace=True)
            self.snapshots.mkdir(exist_ok=True)
            m.save(self.snapshots / f"{m.fingerprint}.npz")
        self.map = pipeline.Sc2Map(self, self.snapshots)
        self.goal, _ = self.natural_of(self.enemy_start_locations[0])
        self.depots = self.plan_depots()
        self.scout, self.guard, self.builder = (worker.tag for worker in self.workers[:3])

    async def on_step(self, iteration: int) -> None:
        has_changed = self.map.update()
        if scout := self.workers.find_by_tag(self.scout):
            self.send_scout(scout, has_changed)
        if (builder := self.workers.find_by_tag(self.builder)) and self.minerals >= 100:
            self.build_depot(builder)
        if (guard := self.workers.find_by_tag(self.guard)) and not iteration:
            guard.move(self.natural_of(self.start_location)[1])

    def natural_of(self, start: Point2) -> tuple[Point2, Point2]:
        """Return the natural and its entrance. With no regions, the next base is both."""
        m = self.map
        if m.has_regions and (natural := m.role(start, "natural")) and natural.entrances:
            return m.base(natural.base).position, m.chokepoint(natural.entrances[0]).center
        return (next((base.position for base in m.expansions(start)), start),) * 2

    def plan_depots(self) -> list[Point2]:
        """Plan the main's walls and layout, and return the places of depots, the walls' first."""
        m, home = self.map, self.start_location
        ramps = m.role(home, "main").entrances if m.has_regions else ()
        walls = [m.wall(ramp, WALL, unit="Zergling") for ramp in ramps]
        plans = [*walls, m.layout(home, PRODUCTION, SUPPLY, wall=walls)]
        sites = [pair for plan in plans for pair in zip(plan.names, plan.buildings, strict=True)]
        return [site.position for name, site in sites if name == "SupplyDepot"]

    def send_scout(self, scout: Unit, has_changed: bool) -> None:
        """Follow the way to the enemy's natural, and get out of range of whatever can shoot."""
        m, danger = self.map, self.map.danger()
        if not danger.is_safe(scout):
            scout.move(m.Mover(WORKER_RADIUS).nearest_safe(scout, danger) or self.start_location)
        elif (has_changed or not scout.is_moving) and (
            path := m.path(scout, self.goal, WORKER_RADIUS, danger.cost(), smooth=True)
        ):
            for number, waypoint in enumerate(path.points[1:]):
                scout.move(waypoint, queue=number > 0)

    def build_depot(self, builder: Unit) -> None:
        if self.supply_left < 4 and not (builder.is_constructing_scv or self.placeholders):
            field = self.map.influence(self.workers, 1)
            if self.depots:
                builder.build(UnitTypeId.SUPPLYDEPOT, self.depots.pop(0))
            elif site := self.map.place(field, "asset", (2, 2), home=builder):
                builder.build(UnitTypeId.SUPPLYDEPOT, site.position)


def warm_up(snapshots: Path = SNAPSHOTS) -> None:
    """Outside a bundle, a call is compiled on its first use. Do that before the game starts."""
    for snapshot in sorted(snapshots.glob("*.npz"))[:1]:
        m = pipeline.load(snapshot)
        home, away = m.base(1).position, m.bases[-1].position
        danger = tactics.Danger(m).add(home, ranges=5, ground=1)
        tactics.Mover(m, WORKER_RADIUS).nearest_safe(home, danger)
        m.path(home, away, WORKER_RADIUS, danger.cost(), smooth=True)
        strategy.place(m, m.influence([home], 1), "asset", (2, 2))
        for ramp in m.roles[0].entrances:
            strategy.wall(m, ramp, WALL, unit="Zergling")
        strategy.layout(m, home, PRODUCTION, SUPPLY)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=Scout.__doc__)
    parser.add_argument("map")
    parser.add_argument("--learn", action="store_true", help="analyse the map if it is new")
    arguments = parser.parse_args()
    warm_up()
    players = [Bot(Race.Terran, Scout(learn=arguments.learn)), Computer(Race.Zerg, Difficulty.Easy)]
    run_game(maps.get(arguments.map), players, realtime=False)
