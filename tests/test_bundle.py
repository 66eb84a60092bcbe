"""One bundle, run where there is only numpy. It is slow to build: `pytest -m bundle`."""

import ast
import os
import pickle
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import pipeline
from pipeline.bundle import calls
from pipeline.bundle.build import _seal
from pipeline.cli import main
from pipeline.grid import precompiled
from tests import answers
from tests.grids import EXAMPLE

slow = pytest.mark.bundle
#: Kernels outside `geometry/` that no game runs.
ANALYSIS_ONLY = {"_hulls", "_in_passages", "_samples", "_scan"}


@pytest.fixture(scope="module")
def bundle(db, url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    (folder / "bot.py").write_text("mine")
    db.analyze(pipeline.read(EXAMPLE), "bundled")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TERRAIN_DATABASE_URL", url)
        assert main(["bundle", "bundled", "-o", str(folder)]) == 0
    return folder.rename(folder.with_name("on the ladder"))


def python(bundle, tmp_path, program, *packages):
    """Run a program that can import the standard library, the bundle, and these packages."""
    site = tmp_path / "-".join(packages)
    site.mkdir(exist_ok=True)
    for name in packages:
        home = Path(import_module(name).__file__).parent
        for path in home.parent.glob(f"{name}*"):
            if not (site / path.name).exists():
                (site / path.name).symlink_to(path)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [bundle, site]))}
    command = [sys.executable, "-S", "-c", program]
    return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)


@slow
def test_it_is_small_and_leaves_the_bot_alone(bundle):
    assert sum(path.stat().st_size for path in bundle.rglob("*") if path.is_file()) < 5e6
    assert (bundle / "bot.py").read_text() == "mine"
    assert (bundle / "pipeline" / _seal(bundle / "pipeline")).exists()  # so it can be built again
    assert sorted(path.suffix for path in bundle.iterdir()) == ["", ".npz", ".py"]


@slow
@pytest.mark.parametrize(
    ("profile", "packages"),
    [(None, ["numpy"]), (None, ["numpy", "shapely"]), ("sc2", ["numpy"]), ("broodwar", ["numpy"])],
)
def test_every_call_has_the_same_answer(bundle, tmp_path, analyze, profile, packages):
    """On the bundle's own map, and on others that it was not built with."""
    [snapshot] = bundle.glob("*.npz")
    if profile:
        analyze(pipeline.generate(seed=3, profile=profile)).save(snapshot := tmp_path / "other.npz")
    for module in (calls, answers):
        shutil.copy(module.__file__, tmp_path)
    program = f"""import answers, calls, pickle, pipeline
found = calls.rehearse(pipeline.load({str(snapshot)!r}))
open("found", "wb").write(pickle.dumps(answers.plain(found)))"""
    done = python(bundle, tmp_path, program, *packages)
    assert not done.stderr
    found = pickle.loads((tmp_path / "found").read_bytes())
    expected = answers.plain(calls.rehearse(pipeline.load(snapshot)))
    different = [ours for ours, theirs in zip(found, expected, strict=True) if ours != theirs]
    refusal = "polygons and lines need shapely, which is not installed"
    # Two calls are about polygons, in each of five states; an unseen map has no obstacles.
    assert different == [refusal] * (0 if "shapely" in packages else 2 * 5 - 2)


@slow
def test_it_has_every_kernel_that_python_calls_in_a_game(bundle):
    """One that is missing needs a line in `bundle/calls.py`."""
    called = set()
    for path in (bundle / "pipeline").glob("*/**/*.py"):
        parts = path.relative_to(bundle).with_suffix("").parts
        if parts[1] in ("geometry", "adapter") or path.stem == "__init__":
            continue
        names = vars(import_module(".".join(parts)))
        kernels = {name for name, value in names.items() if hasattr(value, "py_func")}
        for statement in ast.parse(path.read_text()).body:
            if getattr(statement, "name", None) not in kernels:
                used = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
                called |= {precompiled.name_of(names[name]) for name in used & kernels}
    compiled = pickle.loads((bundle / "pipeline/grid" / precompiled.TABLE).read_bytes())
    assert {name.rpartition(".")[2] for name in called - compiled.keys()} <= ANALYSIS_ONLY


@slow
def test_a_snapshot_of_the_last_release_opens_in_it(bundle, tmp_path):
    old = Path(__file__).parent / "durability/formats/0.1.0/snapshot.npz"
    program = f"import pipeline; print(pipeline.load({str(old)!r}).chokepoints)"
    done = python(bundle, tmp_path, program, "numpy")
    assert done.stdout == f"{pipeline.load(old).chokepoints}\n", done.stderr


@slow
def test_the_example_bot_plays_from_it(bundle, tmp_path):
    root = Path(__file__).parents[1]
    program = f"""import asyncio, pathlib, sys
import pipeline
sys.modules.update(numba=None, shapely=None, psycopg=None)
sys.path += {[str(root), *sys.path]!r}
from examples.sc2_bot import Scout
from tests.formats import bots
[snapshot] = pathlib.Path({str(bundle)!r}).glob("*.npz")
game = bots.replies_of(pipeline.load(snapshot).terrain)
game[2].observation.player_common.minerals = 100
bot = bots.prepare(*game, Scout(snapshot.parent))
asyncio.run(bot.on_start())
asyncio.run(bot.on_step(0))
print(len({{command.unit_tags[0] for command in bots.end_step(bot)}}))"""
    done = python(bundle, tmp_path, program, "numpy")
    assert done.stdout == "3\n", done.stderr


@slow
def test_another_python_and_a_call_for_home_each_get_one_line(bundle, tmp_path):
    another = "import importlib.machinery as m; m.EXTENSION_SUFFIXES[0] = '.cp39-win_amd64.pyd'"
    done = python(bundle, tmp_path, f"{another}; import pipeline", "numpy")
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and "this Python is .cp39-win_amd64.pyd" in line
    for call in ("connect()", "read('map.png')", "generate()"):
        done = python(bundle, tmp_path, f"import pipeline; pipeline.{call}", "numpy")
        assert "TerrainError: a bundle has only a game's calls" in done.stderr


def test_a_folder_that_is_no_bundle_is_kept(terrain, db, tmp_path):
    db.analyze(pipeline.read(EXAMPLE), "kept")
    (tmp_path / "pipeline").mkdir()
    (tmp_path / "pipeline/mine.py").touch()
    status, _, errors = terrain("bundle", "kept", "-o", tmp_path)
    assert status == 1 and "is no bundle" in errors
    assert [path.name for path in tmp_path.rglob("*")] == ["pipeline", "mine.py"]


def test_machine_code_gets_only_the_types_that_it_was_compiled_for(monkeypatch):
    def fill(grid, value=1.0):
        pass

    def machine_code(arguments):
        assert precompiled.type_of(arguments) == types
        grid, value = arguments
        grid[...] = value

    types = precompiled.type_of((np.zeros((2, 2)), 1.0))
    table = {precompiled.name_of(fill): {types: machine_code}}
    monkeypatch.setattr(precompiled, "_compiled", lambda: table)
    call, grid = precompiled.kernel(fill), np.zeros((2, 4))
    call(grid)
    call(grid[:, ::2], value=np.int32(3))
    call(grid.T[:1], 5)
    assert grid.tolist() == [[5, 1, 3, 1]] * 2
    for wrong in [(grid.astype(int), 1), (grid[0], 1), (grid, "1"), (grid, 2**53 + 1), ([[0]], 1)]:
        with pytest.raises(pipeline.TerrainError, match="for these arguments"):
            call(*wrong)
