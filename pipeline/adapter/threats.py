"""What a bot's enemies and the game's effects can hit, as `Danger.add` takes it."""

from typing import Any, NamedTuple

import numpy as np

from pipeline.tactics.danger import Danger


class Threat(NamedTuple):
    """Damage is for each second at the game's normal speed, or that of one blast."""

    ground: float = 0
    air: float = 0
    ground_range: float = 0
    air_range: float = 0
    min_range: float = 0


#: Units whose weapons the game's data leaves out, in some builds or all.
UNLISTED = {
    "Baneling": Threat(35, 0, 2.2),
    "BanelingBurrowed": Threat(35, 0, 2.2),
    "Battlecruiser": Threat(36, 22, 6, 6),
    "Bunker": Threat(28, 28, 6, 6),  # with four marines
    "Carrier": Threat(27, 27, 8, 8),
    "DisruptorPhased": Threat(145, 0, 1.5),
    "LiberatorAG": Threat(),  # it hits only its zone, which is an effect
    "Oracle": Threat(17, 0, 4),
    "Sentry": Threat(6, 6, 5, 5),
    "VoidRay": Threat(12, 12, 6, 6),
    "WidowMineBurrowed": Threat(125, 125, 5, 5),
}
MIN_RANGES = {"SiegeTankSieged": 2}
#: Effects that harm both sides, and those that harm only the other, by python-sc2's names.
HARM_ALL = {
    "KD8CHARGE": Threat(5, 0, 2),
    "NUKEPERSISTENT": Threat(300, 300, 8, 8),
    "PARASITICBOMB": Threat(0, 12, 0, 3),
    "PSISTORMPERSISTENT": Threat(20, 20, 1.5, 1.5),
    "RAVAGERCORROSIVEBILECP": Threat(60, 60, 0.5, 0.5),
}
HARM_FOES = {
    "LIBERATORTARGETMORPHDELAYPERSISTENT": Threat(47, 0, 5),
    "LIBERATORTARGETMORPHPERSISTENT": Threat(47, 0, 5),
    "LURKERMP": Threat(20, 0, 0.5),
    "THERMALLANCESFORWARD": Threat(20, 0, 0.5),
}


def add_threats(danger: Danger, units: Any, effects: Any, known: dict[int, Threat]) -> Danger:
    """Add units and effects. `known` keeps each kind of unit's threat from frame to frame."""
    rows = []
    for unit in units:
        reply = unit._proto  # which is quicker than the unit's properties
        if (threat := known.get(reply.unit_type)) is None:
            threat = known[reply.unit_type] = _threat(unit)
        if not 0 < reply.build_progress < 1:
            place = reply.pos
            rows.append((place.x, place.y, reply.radius, *threat))
    for effect in effects:
        name = getattr(effect.id, "name", effect.id)
        if threat := HARM_ALL.get(name) or (HARM_FOES.get(name) if effect.is_enemy else None):
            rows += [(x, y, 0, *threat) for x, y in effect.positions]
    table = np.array(rows, np.float64).reshape(-1, 3 + len(Threat._fields))
    radius, ground, air, ground_range, air_range, min_range = table.T[2:]
    # A line of spines can run off the map.
    places = table[:, :2].clip(0, (danger.frame.columns - 1e-3, danger.frame.rows - 1e-3))
    ranges = {"air_ranges": air_range + radius, "min_ranges": min_range}
    return danger.add(places, ground_range + radius, ground, air, **ranges)


def _threat(unit: Any) -> Threat:
    if unit.name in UNLISTED:
        return UNLISTED[unit.name]
    ranges = unit.ground_range, unit.air_range, MIN_RANGES.get(unit.name, 0)
    return Threat(unit.ground_dps, unit.air_dps, *ranges)
