"""A small JSON file with all that a bot in C++ or Java wants of a map, walls and layouts too."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline import strategy
from pipeline.export.text import analysis_of, dumps
from pipeline.games import game_of, games
from pipeline.games.plans import Plans, plans_of
from pipeline.grid.components import find_changes
from pipeline.map.map import Map
from pipeline.strategy.footprints import Building, tiles_under
from pipeline.strategy.walls import Wall

#: A table of distances is left out past this many rows.
MAX_TABLE = 100
#: Walls and layouts are planned for maps with up to this many starts.
MAX_STARTS = 16


def write_compact(m: Map, path: Path) -> None:
    whole = analysis_of(m, MAX_TABLE)
    for key in ("obstacles", "areas", "base_air_distances"):
        del whole[key]
    # Measures keep a hundredth of a cell, and directions as many decimals.
    decimals = max(2 - math.floor(math.log10(m.frame.cell_size)), 2)
    exact = ("transform", "cell_size", "profile")
    whole = {key: v if key in exact else _rounded(v, decimals) for key, v in whole.items()}
    starts = [role.start for role in m.roles if role.role == "main"]
    whole["expansions"] = [
        {"start": start, "bases": [base.id for base in strategy.expansions(m, start)]}
        for start in starts
    ]
    whole["walls"], whole["layouts"] = _planned(m, starts)
    whole["grids"] = {"labels": _runs(m.labels), "closest_base": _runs(m.closest_base)}
    lines = ",\n".join(f'"{key}":{dumps(value)}' for key, value in whole.items())
    path.write_text("{\n" + lines + "}\n", "utf-8", newline="\n")


def _rounded(value: Any, decimals: int) -> Any:
    """Return plain data with short numbers, and None for infinity."""
    match value:
        case float():
            short = round(value, decimals)
            return int(short) if short.is_integer() else short if math.isfinite(short) else None
        case dict():
            return {key: _rounded(held, decimals) for key, held in value.items()}
        case np.ndarray():
            return _rounded(value.tolist(), decimals)
        case list() | tuple():
            return [_rounded(held, decimals) for held in value]
    return value


def _runs(grid: NDArray[Any]) -> list[int]:
    """Return a value and how many cells have it, and so on, row after row."""
    ends = np.append(find_changes(grid.ravel()), grid.size - 1)
    runs: list[int] = np.column_stack([grid.take(ends), np.diff(ends, prepend=-1)]).ravel().tolist()
    return runs


def _planned(m: Map, starts: list[int]) -> tuple[list[Any], list[Any]]:
    """Return each race's walls, and its layout of each main, which keeps clear of them."""
    walls: list[Any] = []
    layouts: list[Any] = []
    if len(starts) > MAX_STARTS or all(g.tile != m.terrain.profile.tile for g in games().values()):
        return walls, layouts
    plans = plans_of(game_of(m.terrain.profile))
    for start, race in ((start, race) for start in starts for race in plans.races):
        at_home: list[Building] = []
        for role, gate, unit, wall in _walls(m, plans, start, race):
            at_home += [*wall.buildings, *wall.add_ons, *filter(None, [wall.door, wall.pylon])]
            [door, pylon] = (site and _site(m, site) for site in (wall.door, wall.pylon))
            walls.append(
                {"start": start, "race": race, "role": role, "chokepoint": gate}
                | {"stops": unit if wall else None, "reason": wall.reason}
                | {"buildings": _named(m, wall.buildings, wall.names)}
                | {"add_ons": [_site(m, site) for site in wall.add_ons]}
                | {"door": door, "plug": wall.plug, "pylon": pylon}
            )
        lists = (plans.buildings(race, use) for use in ("production", "supply", "defense"))
        found = strategy.layout(m, start, *lists, wall=Wall(tuple(at_home)))
        named = _named(m, found.buildings, found.names)
        layouts.append(
            {"start": start, "race": race}
            | {"buildings": [b | {"use": use} for b, use in zip(named, found.uses, strict=True)]}
            | {"add_ons": [_site(m, site) for site in found.add_ons], "unplaced": found.unplaced}
        )
    return walls, layouts


def _walls(m: Map, plans: Plans, start: int, race: str) -> Iterator[tuple[str, int, str, Wall]]:
    """Yield the wall at each entrance of a main and its natural, and the unit that it stops."""
    names, door = plans.buildings(race, "wall"), plans.races[race].get("door", False)
    seen: set[int] = set()
    for role in filter(None, (m.role(start, role) for role in ("main", "natural") if names)):
        for gate in sorted(set(role.entrances) - seen):
            seen.add(gate)
            inside = next((r for r in m.chokepoint(gate).regions if r in role.regions), None)
            for unit in plans.attackers:
                if wall := strategy.wall(m, gate, names, unit=unit, door=door, inside=inside):
                    break
            yield role.role, gate, unit, wall


def _named(m: Map, sites: Iterable[Building], names: Iterable[str | None]) -> list[dict[str, Any]]:
    return [{"name": name} | _site(m, site) for site, name in zip(sites, names, strict=True)]


def _site(m: Map, site: Building) -> dict[str, Any]:
    rows, columns = tiles_under(m.state, site)
    size = columns.stop - columns.start, rows.stop - rows.start
    return {"tile": (columns.start, rows.start), "size": size}
