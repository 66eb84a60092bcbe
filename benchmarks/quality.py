"""The quality scores, on the real maps."""

from itertools import count
from pathlib import Path

import pipeline
from benchmarks import base_scores, scores


def run(maps: Path) -> list[tuple[str, str]]:
    rows, numbers = [], count()
    with pipeline.connect() as db:

        def analyze(terrain: pipeline.Terrain) -> pipeline.Map:
            return db.analyze(terrain, f"scored-{next(numbers)}")

        for family in ("broodwar/standard/*", "broodwar/hard/*", "sc2/*", "movingai/sc1/*.map"):
            found = {path: analyze(pipeline.read(path)) for path in sorted(maps.glob(family))}
            shares = {"symmetry": scores.symmetry(found.values(), analyze)}
            if family.startswith("broodwar"):
                paired = {p: m for p, m in found.items() if len(scores.peer_chokepoints(p)[0])}
                shares["recall"], shares["support"] = scores.recall_and_support(paired)
                steady = scores.steadiness(found.values(), analyze)
                shares["rough walls, chokepoints"], shares["rough walls, homes"] = steady
            if family.startswith("sc2"):
                rows.append((f"{family}: ramps", "{} of {}".format(*scores.ramps_found(found))))
            errors = scores.estimate_error(found.values())
            shares["estimate, mean error"], shares["estimate, 95th percentile"] = errors
            rows += [(f"{family}: {name}", f"{share:.1%}") for name, share in shares.items()]
            if not family.startswith("movingai"):
                each = [
                    base_scores.score(p, [b.position for b in m.bases]) for p, m in found.items()
                ]
                exact, agreed = map(sum, zip(*each, strict=True))
                rows.append((f"{family}: bases exact", f"{exact} of {agreed}"))
        for name, score in ("", scores.floor_plan_scores), (", held out", scores.held_out_scores):
            means = score(maps / "floorplans", analyze).mean(axis=0).reshape(2, 2)
            for kind, pair in zip(("empty", "furnished"), means, strict=True):
                shown = "{:.3f}, {:.3f}".format(*pair)
                rows.append((f"{kind} floor plans{name}: recall, precision", shown))
    return rows
