"""A game's thresholds and building rules, as data. Lengths are in cells, areas in cells."""

import dataclasses
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipeline.errors import TerrainError, naming
from pipeline.model import checks

#: The height of a person's eye.
EYE_METRES = 1.7


def _setting(default: Any, low: float, high: float) -> Any:
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True)
class Profile:
    """Every setting of the analysis, with its range. The defaults are the `generic` profile."""

    name: str = "generic"

    # Regions and chokepoints
    #: An obstacle that stands free and is smaller than this is a speck: regions ignore it.
    min_obstacle_area: int = _setting(10, 0, 10**8)
    #: Obstacles less than this far apart are one, so that a chain of specks is a wall.
    obstacle_gap: int = _setting(1, 1, 16)
    #: A piece of ground smaller than this is a speck: it is in no region.
    min_island_area: int = _setting(16, 0, 10**8)
    #: A room needs this much clearance at its centre to be a region of its own.
    min_radius: float = _setting(2.0, 0, 10**4)
    #: A neck is a chokepoint if its clearance is at most this share of the smaller room's.
    neck_ratio: float = _setting(0.85, 0.01, 1)
    #: Its clearance must also be less by this much, which jagged walls alone do not give.
    neck_margin: float = _setting(1.0, 0, 10**4)
    #: A gap between the ends of two walls no thicker than this is a doorway. 0 finds none.
    wall_thickness: float = _setting(0.0, 0, 10**4)
    #: `neck_ratio` for a doorway. A gap at the end of just one such wall is halfway between.
    doorway_ratio: float = _setting(0.98, 0.01, 1)
    #: A hallway is parted from a room if its mouth's clearance is at most this share of the room's.
    hallway_ratio: float = _setting(0.0, 0, 1)
    #: In a passage eight times as wide as this, necks that differ by no more count as equal.
    width_slack: float = _setting(0.0, 0, 10**4)
    #: An opening wider than this is no chokepoint.
    max_width: float = _setting(1e5, 1, 1e5)
    #: A room smaller than this joins the neighbour that it is most open to.
    min_region_area: int = _setting(0, 0, 10**8)
    #: The smallest unit's width. A narrower gap is closed.
    min_gap: int = _setting(1, 1, 16)
    #: For a grid that is coarser than the game's collision: a width counts as the next multiple
    #: of this. 0 takes the grid as exact.
    width_step: int = _setting(0, 0, 16)
    #: A neck that stays narrow for this many of its widths is a corridor, with two chokepoints.
    corridor_ratio: float = _setting(3.0, 1, 10**6)
    #: The shortest corridor.
    min_corridor_length: float = _setting(12.0, 2, 10**6)

    # Levels
    #: The least difference in the height grid between two levels of ground.
    level_step: float = _setting(1.0, 1e-9, 10**6)
    #: 1 gives each ramp a chokepoint, however wide: unbuildable ground that slopes by a level.
    cut_ramps: int = _setting(0, 0, 1)

    # Sight
    #: The height of an eye over real ground, in the height grid's unit. 0 goes by levels instead.
    eye_height: float = _setting(0.0, 0, 10**6)
    #: 1 if strips of level ground that cannot be built on are vision blockers.
    unbuildable_hides: int = _setting(0, 0, 1)
    #: 1 if cells with an odd height are vision blockers.
    odd_height_hides: int = _setting(0, 0, 1)

    # Bases
    #: The side of a build tile. Buildings stand on whole tiles.
    tile: int = _setting(1, 1, 64)
    #: The town hall's footprint.
    hall_width: int = _setting(5, 1, 256)
    hall_height: int = _setting(5, 1, 256)
    #: The space that a hall keeps from any resource.
    resource_gap: float = _setting(3.0, 0, 256)
    #: How much is cut off each corner of that space.
    gap_corner: float = _setting(0.0, 0, 256)
    #: The widest space between a hall and a resource that it mines.
    mining_distance: float = _setting(7.0, 1, 512)
    #: A geyser draws a hall as strongly as this many mineral patches.
    geyser_weight: float = _setting(1.0, 0.01, 100)
    #: 1 takes the topmost, then leftmost, of equally good sites, unless the map is symmetric.
    first_of_equal_sites: int = _setting(0, 0, 1)
    #: A mineral patch that holds this much or less only blocks: it is no base's resource.
    blocker_amount: int = _setting(0, 0, 10**9)
    #: Resources this close over ground are neighbours in a cluster.
    cluster_distance: float = _setting(6.0, 0, 1024)
    #: The fewest resources in a cluster.
    cluster_size: int = _setting(3, 1, 1000)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.isprintable():
            raise TerrainError(f"a profile's name must be printable text, not {self.name!r}")
        for setting in dataclasses.fields(self)[1:]:
            value, (low, high) = getattr(self, setting.name), setting.metadata["range"]
            check = checks.whole if type(setting.default) is int else checks.number
            object.__setattr__(self, setting.name, check(setting.name, value, low, high))

    def replace(self, /, **settings: Any) -> Profile:
        """Return this profile with some settings changed."""
        known = self.settings()
        for name in settings.keys() - known.keys():
            raise TerrainError(f"unknown setting {name!r}; the settings are {', '.join(known)}")
        return dataclasses.replace(self, **settings)

    def settings(self) -> dict[str, Any]:
        """Return the name and every setting, as plain data."""
        return dict(vars(self))


PROFILES = {
    profile.name: profile
    for profile in (
        Profile(),
        Profile(
            "broodwar",
            min_obstacle_area=200,
            obstacle_gap=2,
            min_island_area=64,
            min_radius=10,
            neck_ratio=0.9,
            neck_margin=2,
            width_slack=1,
            min_gap=2,
            min_corridor_length=40,
            level_step=2,
            odd_height_hides=1,
            tile=4,
            hall_width=16,
            hall_height=12,
            resource_gap=12,
            mining_distance=28,
            geyser_weight=3,
            first_of_equal_sites=1,
            blocker_amount=64,
            cluster_distance=24,
        ),
        Profile(
            "sc2",
            min_obstacle_area=8,
            width_step=1,
            level_step=8,
            unbuildable_hides=1,
            cut_ramps=1,
            gap_corner=1,
            blocker_amount=64,
        ),
        Profile(
            "indoor",
            min_obstacle_area=200,
            min_island_area=100,
            min_radius=10,
            neck_ratio=0.5,
            neck_margin=3,
            wall_thickness=10,
            hallway_ratio=0.33,
            min_region_area=600,
            min_gap=4,
            corridor_ratio=1,
            min_corridor_length=40,
        ),
    )
}

type ProfileLike = Profile | str | os.PathLike[str] | Mapping[str, Any]


def get_profile(profile: ProfileLike) -> Profile:
    """Return a profile from its name, a TOML file, or a mapping of settings.

    In a file or a mapping, `extends` names the built-in profile that fills the gaps. A mapping
    without it, such as the settings that an older release stored, extends the one that it names.
    """
    if isinstance(profile, Profile):
        return profile
    if isinstance(profile, Mapping):
        settings = {str(key): value for key, value in profile.items()}
        named = str(settings.get("name"))
        base = settings.pop("extends", named if named in PROFILES else "generic")
        return _built_in(base).replace(**settings)
    if not str(profile).lower().endswith(".toml"):
        return _built_in(profile)
    path = Path(profile)
    with naming(path, ValueError):
        defaults = {"name": path.stem, "extends": "generic"}
        return get_profile(defaults | tomllib.loads(path.read_text("utf-8-sig")))


def _built_in(name: object) -> Profile:
    if not isinstance(name, str) or name not in PROFILES:
        raise TerrainError(f"unknown profile {name!r}; use {', '.join(PROFILES)} or a .toml file")
    return PROFILES[name]
