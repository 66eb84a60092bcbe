"""Finding a terrain's snapshot, and doing without one."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import pipeline
from pipeline import TerrainError, strategy
from pipeline.movement import Crowd
from tests.grids import EXAMPLE

OLD = next((Path(__file__).parent / "durability/formats/0.1.0").glob("*.npz"))


@pytest.fixture(scope="module")
def m(analyze):
    return analyze(pipeline.read(EXAMPLE))


@pytest.fixture
def unseen(m, tmp_path):
    return pipeline.find_map(m.terrain, tmp_path / "no such folder")


def test_a_snapshot_is_found_whatever_it_is_called(m, tmp_path):
    (tmp_path / "0 notes.npz").write_text("no snapshot")
    old = pipeline.load(shutil.copy(OLD, tmp_path / f"{'a' * 32}.npz"))
    m.without([o for o in m.objects if o.kind == "mineral"][:1]).save(tmp_path / "valleys.npz")
    for saved in (old, m):
        raised = saved.terrain.replace(height=saved.terrain.height + 16.0)
        assert pipeline.find_map(raised, tmp_path).name in (old.name, m.name)
        assert (
            pipeline.load(tmp_path / f"{raised.fingerprint}.npz").fingerprint == saved.fingerprint
        )
    assert not pipeline.find_map(m.terrain.replace(objects=[]), tmp_path).has_regions
    with pytest.raises(TerrainError, match="No such file"):
        pipeline.load(tmp_path / f"{'b' * 32}.npz")


def test_an_unseen_map_has_the_same_bases_paths_influence_and_sites(m, unseen):
    home, away = (base.position for base in m.bases if base.is_start)
    mineral, hall = m.object(m.base(1).resources[-1]), [(*home, 5, 5)]

    def answers(m):
        field = m.influence([home, away], [3, -2])
        return (
            [(b.position, b.resources, b.minerals, b.is_island) for b in m.bases],
            (m.unserved, m.nearest_base(away).id, m.connected(home, away)),
            (m.path(home, away, 1).length, m.base_air_distances.tolist(), field.grid.tolist()),
            [strategy.place(m, field, kind) for kind in ("town_center", "barracks", "asset")],
        )

    assert answers(unseen) == answers(m)
    changed = [each.without(mineral).with_buildings(hall) for each in (unseen, m)]
    assert answers(changed[0]) == answers(changed[1]) != answers(m)
    assert np.allclose(unseen.base_distances, m.base_distances, rtol=0.01)
    assert strategy.place(unseen, unseen.influence([home], [1]), "fortress")
    crowd = Crowd(unseen)
    assert crowd.move(crowd.spawn(home, 3, radius=0.5, speed=3), away)


@pytest.mark.parametrize(
    "ask",
    [
        lambda m: m.regions,
        lambda m: m.chokepoint(1),
        lambda m: m.region_at((50, 50)),
        lambda m: m.nearest_obstacle((50, 50)),
        lambda m: m.route((50, 50), (60, 60)),
        lambda m: m.role(next(b for b in m.bases if b.is_start), "natural"),
        lambda m: strategy.wall(m, 1, [(3, 3)]),
        lambda m: m.save("never-written.npz"),
    ],
)
def test_what_needs_regions_says_so(unseen, ask):
    with pytest.raises(TerrainError, match=r"needs the regions .* no snapshot"):
        ask(unseen)


def test_a_feature_serves_where_its_id_does(m):
    start = next(base for base in m.bases if base.is_start)
    ramp = m.chokepoint(m.role(start.id, "main").entrances[0])
    assert m.base(start) is m.base(start.id) is start and ramp.ends == tuple(ramp.line.coords)
    assert m.role(m.nearest_base([start.position])[0], "main") == m.role(start, "main")
    assert (m.terrain.passable(without=m.objects) == m.terrain.walkable).all()
    top, sizes = m.region(ramp.region_a), [(3, 3), (2, 2), (2, 2)]
    assert strategy.wall(m, ramp, sizes, inside=top) == strategy.wall(
        m, ramp.id, sizes, inside=top.id
    )
    drops = m.drop_points(ramp, 3, top), m.drop_points(ramp.id, 3, top.id)
    assert [drop.pickup for drop in drops[0]] == [drop.pickup for drop in drops[1]]
    for wrong in (0, len(m.bases) + 1, None, ramp):
        with pytest.raises(TerrainError, match="no base has the id"):
            m.base(wrong)
