"""The places for town halls: each start, and the best legal site for each resource cluster."""

import math
from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from pipeline.arguments import typed
from pipeline.bases.clusters import Clusters, find_clusters
from pipeline.bases.halls import FACE, Hall, Rules, best_site, claim, legal_sites
from pipeline.bases.mirrors import Mirror, is_symmetric, lines_on_axes
from pipeline.bases.tiles import Resources, Tiles, is_resource, list_resources, to_tiles
from pipeline.errors import TerrainError
from pipeline.model.features import Site, Sites, Unserved
from pipeline.model.frame import Point
from pipeline.model.profiles import Profile
from pipeline.model.terrain import Terrain

#: The table of distances between bases grows with their square.
MAX_BASES = 4096
#: A hall across an axis may stand this many tiles from the exact image of its twin.
TWIN_SLACK = 1.5
A_WALL = "these minerals are a wall across a passage"
NO_ROOM = "no legal site for a hall is within mining distance, on the same ground and level"


@typed
def find_sites(terrain: Terrain) -> Sites:
    """Return a site at each start and for each cluster of resources, and the clusters with none."""
    found = _find_sites(terrain)
    if len(found.sites) > MAX_BASES:
        raise TerrainError(f"the map has {len(found.sites)} bases; the limit is {MAX_BASES}")
    return found


def _find_sites(terrain: Terrain) -> Sites:
    starts = sorted({o.position for o in terrain.objects if o.kind == "start"})
    worth = [o for o in terrain.objects if is_resource(o, terrain.profile)]
    if not worth:
        return Sites(tuple(Site(start, (), True) for start in starts), ())
    tiles = to_tiles(terrain)
    resources = list_resources(terrain, tiles, worth)
    clusters = find_clusters(tiles, resources, terrain.profile)
    faces = _faces(resources, clusters, terrain.profile.geyser_weight)
    builder = _Builder(tiles, resources, clusters, faces, terrain.profile)

    side, frame = terrain.profile.tile, terrain.frame
    places = (frame.to_grid(np.array(starts).reshape(-1, 2)) / side).tolist()
    sites = [Site(s, builder.start(x, y), True) for s, (x, y) in zip(starts, places, strict=True)]
    halls = builder.expand(np.flatnonzero(clusters.cluster[faces["resource"]] >= 0).tolist())
    positions = frame.to_map(np.array(list(halls)).reshape(-1, 3)[:, :2] * side).tolist()
    sites += [Site(Point(*p), ids, False) for p, ids in zip(positions, halls.values(), strict=True)]
    unserved = _unserved(resources, clusters, faces, terrain.profile.cluster_size)
    return Sites(tuple(sorted(sites)), unserved)


def _faces(resources: Resources, clusters: Clusters, geyser_weight: float) -> NDArray[np.void]:
    """Return each resource once for each side that it can be mined from, from left to right."""
    one, other = clusters.sides.T
    index, which = (np.array([one > 0, other != one]) & ~clusters.is_wall).T.nonzero()
    weight = np.where(resources.is_geyser[index], geyser_weight, 1) * ~clusters.is_clutter[index]
    columns = (*resources.boxes[index].T, *resources.levels[index].T, weight)
    labels = (clusters.sides[index, which], clusters.run[index], index, 1)
    faces = np.empty(len(index), FACE)
    for name, values in zip(FACE.names or (), columns + labels, strict=True):
        faces[name] = values
    return faces


class _Builder:
    """Puts down halls one by one. Each closes the faces that it serves. Lengths are in tiles."""

    def __init__(
        self,
        tiles: Tiles,
        resources: Resources,
        clusters: Clusters,
        faces: NDArray[np.void],
        profile: Profile,
    ) -> None:
        low, high = resources.boxes[:, :2], resources.boxes[:, 2:]
        centres = (low + high) / 2
        # Any symmetry of the map leaves this point where it is.
        middle = (centres.min(axis=0) + centres.max(axis=0)) / 2
        self.middle, self.widest = tuple(middle.tolist()), float((high - low).max())
        rules = Rules.of(profile, is_symmetric(centres - middle))
        self.height, self.yard, self.faces, self.rules = tiles.height, clusters.yard, faces, rules
        lasting = resources.boxes[~clusters.is_clutter]
        self.sites = legal_sites(tiles.buildable, clusters.yard, lasting, rules)
        self.cluster = clusters.cluster.tolist()
        mined = ~(resources.is_geyser | clusters.is_wall | clusters.is_clutter)
        mined &= clusters.cluster >= 0
        self.mirrors = lines_on_axes(centres[mined], clusters.cluster[mined], middle, tiles.ground)
        self.ids, self.lefts = resources.ids.tolist(), faces["left"].tolist()

    def start(self, x: float, y: float) -> tuple[int, ...]:
        """Put a hall at a start, legal or not, and return the ids of its resources."""
        under = self.yard[_span(y, self.rules.height, 0), _span(x, self.rules.width, 0)]
        return self._build(Hall(x, y, int(under.max(initial=0))))

    def expand(self, clustered: list[int]) -> dict[Hall, tuple[int, ...]]:
        """Put down halls until none can serve these faces. Return each with its resources' ids."""
        halls: dict[Hall, tuple[int, ...]] = {}
        is_open = self.faces["is_open"]
        for index in clustered:
            while is_open[index]:
                left, top, right, bottom, *_, side, _run, resource, _ = self.faces[index].item()
                hall = self._climb(Hall((left + right) / 2, (top + bottom) / 2, side))
                if not hall.side:
                    break
                if mirror := self.mirrors.get(self.cluster[resource]):
                    halls |= self._build_twins(hall, mirror)
                else:
                    halls[hall] = self._build(hall)
        return halls

    def _build_twins(self, hall: Hall, mirror: Mirror) -> dict[Hall, tuple[int, ...]]:
        """Put down a hall, and one across the axis that shares its line, if there is room."""
        is_open = self.faces["is_open"]
        was_open = is_open.copy()
        halls = {hall: self._build(hall)}
        image = mirror.image(np.array([hall.x, hall.y]))
        # An image may fall between two sites, and a mineral patch keeps its shape in a mirror.
        half = np.array([self.rules.width, self.rules.height]) / 2
        sites = np.argwhere(hall.side == self.sites.T)
        offsets = np.hypot(*(sites + half - image).T)
        if offsets.min(initial=np.inf) <= TWIN_SLACK:
            x, y = (sites[offsets.argmin()] + half).tolist()
            twin = Hall(x, y, hall.side)
            still_open = is_open.copy()
            is_open[:] = was_open
            if len(served := self._build(twin)) >= self.rules.fewest:
                halls[twin] = served
            is_open[:] = is_open & still_open if twin in halls else still_open
        return halls

    def _climb(self, place: Hall) -> Hall:
        """Go from site to better site, until there is no better one within reach."""
        while True:
            faces = self._strip(place.x)
            best = Hall(*best_site(self.sites, self.height, faces, place, self.middle, self.rules))
            if best == place or not best.side:
                return best
            place = best

    def _build(self, hall: Hall) -> tuple[int, ...]:
        x, y, _ = hall
        width, height = self.rules.width, self.rules.height
        self.sites[_span(y, height, height - 1), _span(x, width, width - 1)] = -1
        served = claim(self.height, self._strip(x), hall, self.rules)
        return tuple(sorted([self.ids[index] for index in served]))

    def _strip(self, x: float) -> NDArray[np.void]:
        """Return a view of the faces that could matter to a hall near this x."""
        margin = 2 * (self.rules.reach + self.rules.width) + self.widest
        return self.faces[bisect_left(self.lefts, x - margin) : bisect_left(self.lefts, x + margin)]


def _span(centre: float, size: int, before: int) -> slice:
    """Return the tiles under a hall on one axis, and some before them."""
    first, end = math.floor(centre - size / 2), math.ceil(centre + size / 2)
    return slice(max(first - before, 0), end)


def _unserved(
    resources: Resources, clusters: Clusters, faces: NDArray[np.void], fewest: int
) -> tuple[Unserved, ...]:
    """Return the walls, and each cluster that has as many resources left as would make one."""
    left = (clusters.cluster >= 0) & ~clusters.is_clutter
    left[faces["resource"][faces["is_open"] == 0]] = False
    groups: dict[tuple[int, str], list[int]] = {}
    for index in np.flatnonzero(left):
        reason = A_WALL if clusters.is_wall[index] else NO_ROOM
        groups.setdefault((clusters.cluster[index], reason), []).append(int(resources.ids[index]))
    return tuple(
        sorted(
            Unserved(tuple(sorted(ids)), reason)
            for (_, reason), ids in groups.items()
            if len(ids) >= fewest
        )
    )
