"""The ground distances between bases: exact from some of them, and estimated from the rest."""

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.flood import flood
from pipeline.grid.units import NO_WAY, STEP
from pipeline.model.features import Sites
from pipeline.model.gates import Gates
from pipeline.model.terrain import Terrain
from pipeline.navigation.hpa.router import Router
from pipeline.navigation.snap import Ground, snap

#: Exact distances from a base cost a flood of the whole map. All bases get them if that comes to
#: no more than so many cells; else up to so many starts do, and the rest get estimates.
EXACT_CELLS, EXACT_STARTS = 2**20, 8

#: For some sites, by index, the exact ground distance to each site.
type ExactRows = dict[int, NDArray[np.float64]]


def flood_from_starts(terrain: Terrain, passable: NDArray[np.bool_], found: Sites) -> ExactRows:
    sites, frame = found.sites, terrain.frame
    sources = [index for index, site in enumerate(sites) if site.is_start][:EXACT_STARTS]
    if len(sites) * passable.size <= EXACT_CELLS:
        sources = list(range(len(sites)))
    ground = Ground.of(terrain, passable)
    halls = frame.cells([site.position for site in sites]).tolist()
    cells = np.array([snap(ground, cell) for cell in halls], np.int64)
    rows = {}
    for index in sources:
        ways = flood(passable, [cells[index]] if cells[index] >= 0 else []).distance_at(cells)
        rows[index] = np.where(cells >= 0, ways * frame.cell_size, np.inf)
        rows[index][index] = 0
    return rows


def distances_between_bases(
    terrain: Terrain, passable: NDArray[np.bool_], gates: Gates, found: Sites, exact: ExactRows
) -> NDArray[np.int32]:
    """Return the square table, in steps."""
    table = Router(terrain, passable, gates).between_all([site.position for site in found.sites])
    for index, row in exact.items():
        table[index] = table[:, index] = row
    return np.minimum(table * STEP / terrain.cell_size, NO_WAY).round().astype(np.int32)
