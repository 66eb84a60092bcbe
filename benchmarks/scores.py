"""Score chokepoints against the peers', and regions against the rooms of floor plans."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage, optimize, spatial

from pipeline import Map, Terrain, read
from pipeline.model.features import Role

type Analyze = Callable[[Terrain], Map]

#: Each takes a grid, or the two coordinates of points with the map's width and height.
TURNS = {
    "mirrored": (np.fliplr, lambda x, y, width, height: (width - x, y)),
    "flipped": (np.flipud, lambda x, y, width, height: (x, height - y)),
    "transposed": (np.transpose, lambda x, y, width, height: (y, x)),
}


def centres(m: Map) -> NDArray[np.float64]:
    """Return the chokepoints' centres in cells."""
    return np.reshape([c.center for c in m.chokepoints], (-1, 2)) / m.frame.cell_size


def pair_up(some: NDArray[Any], others: NDArray[Any], reach: float) -> tuple[Any, Any]:
    """Return the indices of as many one-to-one pairs within reach as there can be."""
    distance = spatial.distance.cdist(some, others)
    rows, columns = optimize.linear_sum_assignment(np.where(distance <= reach, distance, 1e6))
    near = distance[rows, columns] <= reach
    return rows[near], columns[near]


def peer_chokepoints(folder: Path) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return, in cells, those that the peers agree on, and all of theirs."""
    peers = json.loads((folder / "peers.json").read_text())
    bwem, bwta2 = (
        np.reshape(
            [(c["x"], c["y"]) for c in (peers.get(name) or {}).get("chokepoints", [])], (-1, 2)
        )
        / 8
        for name in ("bwem", "bwta2")
    )
    rows, columns = pair_up(bwem, bwta2, 16)
    return (bwem[rows] + bwta2[columns]) / 2, np.concatenate([bwem, bwta2])


def recall_and_support(maps: dict[Path, Map]) -> tuple[float, float]:
    found = agreed = supported = ours = 0
    for folder, m in maps.items():
        both, either = peer_chokepoints(folder)
        found += len(pair_up(both, centres(m), 16)[0])
        agreed += len(both)
        supported += _count_near(centres(m), either, 16)
        ours += len(m.chokepoints)
    return found / agreed, supported / ours


def symmetry(maps: Iterable[Map], analyze: Analyze) -> float:
    """Return the share of chokepoints that return within 4 cells on the turned maps."""
    returned = total = 0
    for m in maps:
        for turn, (_, move) in TURNS.items():
            expected = np.transpose(move(*centres(m).T, m.frame.columns, m.frame.rows))
            returned += _count_near(expected, centres(analyze(turned(m.terrain, turn))), 4)
            total += len(expected)
    return returned / total


def turned(terrain: Terrain, turn: str) -> Terrain:
    turn_grid, move = TURNS[turn]
    columns, rows, size = terrain.frame.columns, terrain.frame.rows, terrain.cell_size
    objects = []
    for o in terrain.objects:
        width, height = (o.height, o.width) if turn == "transposed" else (o.width, o.height)
        x, y = move(o.x, o.y, columns * size, rows * size)
        cells = o.cells and tuple(move(*cell, columns - 1, rows - 1) for cell in o.cells)
        objects.append(o._replace(x=x, y=y, width=width, height=height, cells=cells))
    grids = {
        name: turn_grid(getattr(terrain, name)) for name in ("walkable", "buildable", "height")
    }
    return terrain.replace(objects=objects, **grids)


def estimate_error(maps: Iterable[Map]) -> tuple[float, float]:
    """Return the mean and the 95th percentile of the estimate's error, on random pairs."""
    rng, errors = np.random.default_rng(0), []
    for m in maps:
        ground = np.flatnonzero(m.state.passable)
        for start in m.frame.centres(rng.choice(ground, 10)):
            goals = rng.choice(ground, 50)
            exact = m.distance_field([start]).take(goals)
            estimate = m.estimate_distance(start, m.frame.centres(goals))
            has_way = np.isfinite(exact) & (exact > 0)
            errors += np.abs(estimate[has_way] / exact[has_way] - 1).tolist()
    return float(np.mean(errors)), float(np.percentile(errors, 95))


def roughened(terrain: Terrain, seed: int) -> Terrain:
    """Return the terrain with three in ten of the cells along its walls blocked."""
    ground = terrain.walkable
    edge = ground & ~ndimage.binary_erosion(ground, border_value=1)
    chosen = np.random.default_rng(seed).random(ground.shape) < 0.3
    return terrain.replace(walkable=ground & ~(edge & chosen))


def steadiness(maps: Iterable[Map], analyze: Analyze, seed: int = 0) -> tuple[float, float]:
    """Return the shares of chokepoints, and of mains and naturals, that rough walls leave alone.

    A chokepoint stays within 16 cells; one of under 4 cells, which may really close, is left out.
    A main or natural keeps its number of entrances, and its area to a tenth.
    """
    kept, homes = [], []
    for m in maps:
        other = analyze(roughened(m.terrain, seed))
        wide = centres(m)[[c.width >= 4 * m.frame.cell_size for c in m.chokepoints]]
        kept += np.isin(np.arange(len(wide)), pair_up(wide, centres(other), 16)[0]).tolist()
        for role in (role for role in m.roles if role.role != "third"):
            again = other.role(m.bases[role.start - 1].position, role.role)
            homes.append(
                again is not None
                and len(again.entrances) == len(role.entrances)
                and abs(held_area(other, again) / held_area(m, role) - 1) < 0.1
            )
    return float(np.mean(kept)), float(np.mean(homes))


def held_area(m: Map, role: Role) -> float:
    return sum(m.regions[number - 1].area for number in role.regions)


def ramps_found(maps: dict[Path, Map]) -> tuple[int, int]:
    """Count python-sc2's ramps that have a ramp chokepoint within 3 cells, and all of them.

    Those whose top is not above their bottom are vision blockers or scraps beside rocks.
    """
    found = []
    for folder, m in maps.items():
        ours = [c.line for c in m.chokepoints if c.is_ramp]
        for ramp in json.loads((folder / "peers.json").read_text())["python-sc2"]["ramps"]:
            ends = [ramp["top"], ramp["bottom"]]
            top, bottom = m.terrain.height.take(m.frame.cells(ends)).tolist()
            if top - bottom >= m.terrain.profile.level_step / 2:
                found.append(shapely.dwithin(ours, shapely.LineString(ends), 3).any())
    return int(sum(found)), len(found)


def floor_plan_scores(folder: Path, analyze: Analyze, **settings: float) -> NDArray[np.float64]:
    """Return a row for each plan: room recall and precision when empty, then when furnished."""
    found, profile = [], {"extends": "indoor", **settings}
    for truth in sorted(folder.glob("*_gt_segmentation.png")):
        for suffix in ("", "_furnitures"):
            plan = truth.with_name(truth.name.replace("_gt_segmentation", suffix))
            found.append(room_scores(analyze(read(plan, profile)).labels, truth))
    return np.reshape(found, (-1, 4))


def held_out_scores(folder: Path, analyze: Analyze) -> NDArray[np.float64]:
    """Like `floor_plan_scores`, but each plan gets the settings that score most on the others."""
    tried = np.array(
        [
            floor_plan_scores(folder, analyze, neck_ratio=ratio, wall_thickness=thickness)
            for ratio in (0.4, 0.5, 0.6)
            for thickness in (8, 10, 12)
        ]
    )
    on_others = tried.sum(axis=(1, 2))[:, None] - tried.sum(axis=2)
    return tried[on_others.argmax(axis=0), np.arange(tried.shape[1])]


def room_scores(labels: NDArray[Any], truth: Path) -> tuple[float, float]:
    """Return one floor plan's recall and precision."""
    rooms, count = ndimage.label(np.array(Image.open(truth).convert("L")) > 250, np.ones((3, 3)))
    regions = int(labels.max()) + 1
    overlap = np.bincount((rooms * regions + labels).ravel(), minlength=(count + 1) * regions)
    overlap = overlap.reshape(-1, regions)
    room_area, region_area = overlap.sum(axis=1)[1:], overlap.sum(axis=0)[1:]
    overlap = overlap[1:, 1:][room_area > 100][:, region_area > 100]
    recall = overlap.max(axis=1) / room_area[room_area > 100]
    precision = overlap.max(axis=0) / region_area[region_area > 100]
    return recall.mean(), precision.mean()


def _count_near(points: NDArray[Any], others: NDArray[Any], reach: float) -> int:
    return int((spatial.distance.cdist(points, others) <= reach).any(axis=1).sum())
