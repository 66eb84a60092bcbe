"""Write this release's backup and snapshot: python -m tests.durability.make_fixtures

Run it when a release changes either format, and keep the older files: they must still open.
"""

import json
from pathlib import Path

import numpy as np

import pipeline
from benchmarks.timing import scratch_database
from pipeline.model.objects import MapObject
from pipeline.store import backup
from tests.stored import ROOT, rooms

FORMATS = Path(__file__).with_name("formats")


def facts(m):
    """What a map must still say, however it was kept. None of it is worked out anew."""
    grids = ("walkable", "buildable", "height")
    found = {
        "name": m.name,
        "place": [m.frame.transform, m.frame.crs, m.terrain.profile.name],
        "input": [float(getattr(m.terrain, grid).sum(dtype=np.float64)) for grid in grids],
        "objects": [[o.kind, o.position, o.amount] for o in m.objects],
        "obstacles": [o.polygon.wkt for o in m.obstacles],
        "regions": [[r.polygon.wkt, r.center, r.area, r.chokepoints] for r in m.regions],
        "chokepoints": [[c.line.wkt, c.width, c.regions, c.blockers] for c in m.chokepoints],
        "bases": [[b.position, b.region, b.is_start, b.resources] for b in m.bases],
        "unserved": m.unserved,
        "roles": [[r.start, r.role, r.base] for r in m.roles],
        "areas": len(m.areas),
        "base_distances": m.base_distances.round(3).tolist(),
        "cells": [np.bincount(g.ravel()).tolist() for g in (m.labels, m.closest_base)],
    }
    return json.loads(json.dumps(found))


def main():
    folder = FORMATS / pipeline.__version__
    folder.mkdir(parents=True, exist_ok=True)
    # What the example lacks: a CRS, fractional heights, and resources with no room for a hall.
    plain = rooms(0)
    placed = plain.replace(
        buildable=np.zeros_like(plain.walkable),
        height=np.indices(plain.walkable.shape)[1] / 7,
        objects=[MapObject("mineral", 500011, 4e6 - 21 - 2 * n, 2, 2) for n in range(4)],
        transform=(2, 0, 5e5, 0, -2, 4e6),
        crs="EPSG:32632",
    )
    with scratch_database() as url, pipeline.connect(url) as db:
        example = db.analyze(pipeline.read(ROOT / "examples/maps/twin-valleys"))
        maps = [example, db.analyze(placed, "지도's")]
        db.store_field("지도's", "threat", np.full(plain.walkable.shape, 0.25))
        example.save(folder / "snapshot.npz")
        backup.write(db.server, folder / "backup.zip", replace=True)
    (folder / "facts.json").write_text(json.dumps([facts(m) for m in maps]) + "\n")


if __name__ == "__main__":
    main()
