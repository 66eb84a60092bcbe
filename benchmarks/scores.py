"""Score chokepoints against BWEM's and BWTA2's, and regions against the rooms of floor plans."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage, optimize, spatial

from pipeline import Map, Terrain, read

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


def floor_plan_scores(folder: Path, suffix: str, analyze: Analyze) -> tuple[float, float]:
    """Return the mean room recall and precision over the plans whose names end in `suffix`."""
    found = []
    for truth in sorted(folder.glob("*_gt_segmentation.png")):
        plan = truth.with_name(truth.name.replace("_gt_segmentation", suffix))
        found.append(room_scores(analyze(read(plan, "indoor")).labels, truth))
    return tuple(np.mean(found, axis=0))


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
