"""What a bot asks in every frame: where it is dangerous, and where each unit goes next."""

from pipeline.tactics.danger import Danger
from pipeline.tactics.leaps import Jump
from pipeline.tactics.lookouts import hiding_spots, watchtowers
from pipeline.tactics.mover import Mover

__all__ = ["Danger", "Jump", "Mover", "hiding_spots", "watchtowers"]
