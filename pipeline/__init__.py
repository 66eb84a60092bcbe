"""Terrain analysis for strategy-game maps: regions, chokepoints, bases and paths, on PostGIS.

Each name is imported when it is first used, so a bot that only loads a snapshot never imports a
database driver or GDAL.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pipeline.errors import TerrainError as TerrainError
from pipeline.version import VERSION

if TYPE_CHECKING:
    from pipeline.adapter.sc2_map import Sc2Map as Sc2Map
    from pipeline.database import Database as Database
    from pipeline.database import connect as connect
    from pipeline.formats import read as read
    from pipeline.formats.sc2 import from_sc2 as from_sc2
    from pipeline.generation.maps import generate as generate
    from pipeline.map.map import Map as Map
    from pipeline.map.map import load as load
    from pipeline.map.unseen import find_map as find_map
    from pipeline.model.frame import Point as Point
    from pipeline.model.objects import MapObject as MapObject
    from pipeline.model.profiles import Profile as Profile
    from pipeline.model.profiles import get_profile as get_profile
    from pipeline.model.terrain import Terrain as Terrain

_HOMES = {
    "Database": "database",
    "Map": "map.map",
    "MapObject": "model.objects",
    "Point": "model.frame",
    "Profile": "model.profiles",
    "Sc2Map": "adapter.sc2_map",
    "Terrain": "model.terrain",
    "connect": "database",
    "find_map": "map.unseen",
    "from_sc2": "formats.sc2",
    "generate": "generation.maps",
    "get_profile": "model.profiles",
    "load": "map.map",
    "read": "formats",
}
__all__ = ["TerrainError", *(name for name in _HOMES if name != "Sc2Map")]  # it needs an extra
__version__ = VERSION


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pipeline' has no attribute {name!r}")
    return getattr(import_module(f"pipeline.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
