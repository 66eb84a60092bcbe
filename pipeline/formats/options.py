"""What a user can ask of a reader."""

from dataclasses import dataclass

from pipeline.errors import TerrainError
from pipeline.model import checks
from pipeline.model.profiles import Profile

_NUMBERS = ("threshold", "cell_size", "max_slope", "water_level")


@dataclass(frozen=True)
class Options:
    """The arguments of `read`, checked against each other."""

    profile: Profile | None = None
    invert: bool = False
    threshold: float | None = None
    cell_size: float | None = None
    max_slope: float | None = None
    water_level: float | None = None

    def __post_init__(self) -> None:
        for name in _NUMBERS:
            if (value := getattr(self, name)) is not None:
                checks.number(_flag(name), value)
        if self.cell_size is not None and self.cell_size <= 0:
            raise TerrainError(f"--cell-size must be more than 0, not {self.cell_size}")
        if self.max_slope is None:
            if self.water_level is not None:
                raise TerrainError("--water-level needs --max-slope; 90 allows any slope")
        elif not 0 <= self.max_slope <= 90:
            raise TerrainError(f"--max-slope is in degrees, from 0 to 90, not {self.max_slope}")
        else:
            self.allow("heights (--max-slope)", "cell_size", "max_slope", "water_level")

    def allow(self, what: str, *allowed: str) -> None:
        """Refuse any option but these, so that none is ignored in silence."""
        given = ["invert"] if self.invert else []
        given += [name for name in _NUMBERS if getattr(self, name) is not None]
        for name in given:
            if name not in allowed:
                raise TerrainError(f"{_flag(name)} does not apply to {what}")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
