"""Every public function, given any wrong argument, answers or raises a TerrainError.

The suite runs with numba's bounds checks on, so a kernel that reads out of bounds fails here too.
"""

import inspect
import math
import traceback
from annotationlib import Format

import numpy as np
import pytest

import pipeline
from pipeline import TerrainError, decisions, movement, strategy, tactics
from pipeline.bases.sites import find_sites
from pipeline.export import export
from pipeline.formats import find_maps
from pipeline.formats.folder import write_folder
from pipeline.formats.movingai import read_scenarios
from pipeline.render import diamond, png_bytes, render
from pipeline.survey.areas import area_grid
from tests.strategy.scenes import base_objects, two_rooms

HOME, AWAY = (15.5, 20.5), (70.5, 20.5)
OTHERS = [find_sites, area_grid, export, render, png_bytes, write_folder, find_maps, read_scenarios]
OTHERS += [diamond.to_screen, diamond.from_screen, diamond.tile_at, diamond.walk]
#: These are for the product's own use, or would end the test's connection.
LEFT_OUT = {"Database", "Map", "Group", "TerrainError", "Database.close", "Group.lead"}


def wrong_values():
    random = np.random.default_rng(0)
    return [
        *(None, True, "x", "", "a\0b", b"x", object(), (), [], {}, {"x": None}, {1: 2}, 1j),
        *(-1, 0, 0.5, 1e-300, 1e14, 1e300, 10**400, math.nan, math.inf, -math.inf),
        *([None], ["x"], [1], (1, 2, 3), (10**400, 1), (math.nan, 1), (-5, 1e9), ("a", "b")),
        *([HOME], [HOME, (1,)], [[HOME]], [(10**400, 1)], [(math.inf, 1)], [(1e14, 1e14)]),
        *(np.array(3.0), np.zeros((0, 2)), random.normal(size=(3, 3)), np.array(["x", "y"])),
        *(random.normal(size=(40, 86)) * 1e300, np.full((40, 86), math.nan)),
    ]


@pytest.fixture(scope="module")
def m(db):
    starts = [{"kind": "start", "x": x, "y": y} for x, y in (HOME, AWAY)]
    rock = {"kind": "destructible", "x": 60, "y": 5, "width": 2, "height": 2}
    terrain = pipeline.Terrain(two_rooms(), objects=[rock, *base_objects(*HOME), *starts])
    return db.analyze(terrain, "wrong arguments")


def right_values(m, db, url):
    """Return what each parameter may be, by its name, or by `function.name` where they differ."""
    forces = decisions.Forces([HOME, AWAY], [30, -10])
    level, box = np.ones(m.labels.shape), (30, 30, 2, 2)
    m.save("saved.npz")
    np.save("ground.npy", two_rooms())
    open("none.scen", "w").write("version 1\n")  # noqa: PTH123, SIM115
    open("tech.toml", "w").write("[units.rider]\ncost = 1\n")  # noqa: PTH123, SIM115
    values = dict.fromkeys(("a", "point", "start", "eye", "asset", "last_position", "scout"), HOME)
    values |= dict.fromkeys(("near", "squad", "home", "place", "position"), HOME)
    values |= dict.fromkeys(("b", "goal", "target"), AWAY)
    values |= dict.fromkeys(("positions", "points", "targets", "sources", "tiles"), (HOME, AWAY))
    values |= dict.fromkeys(("region", "chokepoint", "base", "obstacle", "area", "map_object"), 1)
    values |= dict.fromkeys(("time", "half_life", "reach", "gap", "speed", "elapsed", "count"), 2)
    values |= dict.fromkeys(("value", "budget", "lesson", "gained", "lost", "every", "heading"), 2)
    values |= dict.fromkeys(("seconds", "radius", "share", "milliseconds"), 0.5)
    values |= dict.fromkeys(("leaf", "answer", "goals", "names", "have"), "rider")
    return values | {
        "m": m,
        "terrain": m.terrain,
        "bot": None,
        "before": m.name,
        "after": m.name,
        "ranges": 5,
        "flying": False,
        "danger": tactics.Danger(m).add([AWAY], 5, ground=1),
        "walkable": two_rooms(),
        "url": url,
        "name": m.name,
        "profile": "generic",
        "statement": "SELECT 1",
        "field": m.influence([HOME, AWAY], [3, -1], 8),
        "Database.field": "heat",
        "grid": level,
        "visible": level,
        "role": "main",
        "kind": "fortress",
        "area_grid.kind": "land",
        "strengths": [3, -1],
        "threats": [AWAY],
        "sizes": [(2, 2)] * 3,
        "boxes": [box],
        "without_buildings.boxes": [],
        "object_ids": [1],
        "units": [0, 1],
        "forces": forces,
        "plan": decisions.EmpireLevel(m).plan(forces, {HOME: 1}, {AWAY: 1}),
        "assets": {HOME: 1},
        "prizes": {AWAY: 1},
        "weights": {"rider": 1},
        "tables": {"units": {"rider": {"cost": 1}}},
        "AllocationTree.name": "rider",
        "DependencyGraph.name": "rider",
        "work": int,
        "distances": [1, 50],
        "thinking.near": 9,
        "tile": (1, 2),
        "direction": "N",
        "path": "picture.svg",
        "read.path": "ground.npy",
        "DependencyGraph.path": "tech.toml",
        "load.path": "saved.npz",
        "save.path": "saved.npz",
        "export.path": "map.geojson",
        "write_folder.path": "folder",
        "find_maps.path": "ground.npy",
        "read_scenarios.path": "none.scen",
    }


def crowd(m):
    made = movement.Crowd(m)
    made.move(made.add([HOME, (17.5, 20.5)], 0.5, 2), AWAY)
    return made


#: How to make an object of each class that has methods. Each call gets a new one.
OWNERS = {
    pipeline.Database: lambda m, db: db,
    pipeline.Map: lambda m, db: m,
    pipeline.Terrain: lambda m, db: m.terrain,
    pipeline.Profile: lambda m, db: m.terrain.profile,
    strategy.Scouting: lambda m, db: strategy.Scouting(m),
    tactics.Danger: lambda m, db: tactics.Danger(m),
    tactics.Mover: lambda m, db: tactics.Mover(m, 0.4),
    movement.Crowd: lambda m, db: crowd(m),
    decisions.AllocationTree: lambda m, db: decisions.AllocationTree({"rider": 1}),
    decisions.DependencyGraph: lambda m, db: decisions.DependencyGraph.read("tech.toml"),
    decisions.FrameBudget: lambda m, db: decisions.FrameBudget(1),
    decisions.EmpireLevel: lambda m, db: decisions.EmpireLevel(m),
    decisions.SquadLevel: lambda m, db: decisions.SquadLevel(m),
    decisions.UnitLevel: lambda m, db: decisions.UnitLevel(m),
}


def is_method(member):
    return inspect.isfunction(member) or inspect.ismethod(member)


def public():
    """Yield each public function with None, and each method's name with its class."""
    modules = (pipeline, strategy, tactics, decisions, movement)
    for found in [*(getattr(x, name) for x in modules for name in x.__all__), *OTHERS]:
        is_plain_data = inspect.isclass(found) and issubclass(found, tuple)
        if callable(found) and not is_plain_data and found.__name__ not in LEFT_OUT:
            yield pytest.param(None, found, id=found.__name__)
    for owner in OWNERS:
        for name, _ in inspect.getmembers(owner, is_method):
            if name[0] != "_" and f"{owner.__name__}.{name}" not in LEFT_OUT:
                yield pytest.param(owner, name, id=f"{owner.__name__}.{name}")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("owner", "called"), list(public()))
def test_wrong_arguments(owner, called, m, db, url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = right_values(m, db, url)
    function = getattr(OWNERS[owner](m, db), called) if owner else called
    scopes = [f"{function.__name__}.", ""]
    scopes = [f"{owner.__name__}.", *scopes] if owner else scopes
    parameters = inspect.signature(function, annotation_format=Format.STRING).parameters.values()
    named = [p for p in parameters if p.kind is not p.VAR_KEYWORD]
    right = {
        p.name: next(values[s + p.name] for s in scopes if s + p.name in values)
        for p in named
        if p.default is p.empty
    }
    escaped = {}
    for name in [p.name for p in named]:
        for wrong in wrong_values():
            try:
                function = getattr(OWNERS[owner](m, db), called) if owner else called
                function(**right | {name: wrong})
            except TerrainError:
                pass
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                place = [f for f in frames if "pipeline" in f.filename or f is frames[0]][-1]
                where = f"{place.filename.split('pipeline/')[-1]}:{place.lineno}"
                escaped.setdefault(f"{name}: {where}", f"{type(error).__name__} for {wrong!r:.30}")
    assert not escaped, "\n".join(f"{where} {what}" for where, what in escaped.items())
