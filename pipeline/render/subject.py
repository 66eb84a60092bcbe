"""What pictures need of a map. A `Map` has all of it, and so can draw itself in a notebook."""

from collections.abc import Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from pipeline.model.features import Base, Chokepoint, Obstacle, Region, Role
from pipeline.model.frame import Frame
from pipeline.model.layers import FeatureLayer
from pipeline.model.objects import MapObject
from pipeline.model.terrain import Terrain
from pipeline.state import State


class Subject(Protocol):
    name: str
    terrain: Terrain
    frame: Frame
    state: State
    labels: NDArray[Any]

    @property
    def obstacles(self) -> Sequence[Obstacle]: ...

    @property
    def regions(self) -> Sequence[Region]: ...

    @property
    def chokepoints(self) -> Sequence[Chokepoint]: ...

    @property
    def bases(self) -> Sequence[Base]: ...

    @property
    def roles(self) -> Sequence[Role]: ...

    @property
    def objects(self) -> Sequence[MapObject]: ...

    @property
    def clearance(self) -> NDArray[Any]: ...

    @property
    def closest_base(self) -> NDArray[Any]: ...

    @property
    def closest_chokepoint(self) -> NDArray[Any]: ...

    def layers(self) -> dict[str, FeatureLayer]: ...
