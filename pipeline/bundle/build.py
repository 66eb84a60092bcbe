"""Write a bundle's folder."""

import compileall
import hashlib
import re
import shutil
from collections.abc import Sequence
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from py_compile import PycInvalidationMode

from pipeline.bundle.calls import rehearse
from pipeline.bundle.compiler import new_compiler, recording, write_extension
from pipeline.errors import TerrainError, naming
from pipeline.generation.maps import generate
from pipeline.map.map import Map, load
from pipeline.map.unseen import find_map
from pipeline.output import PathLike, scratch_folder

SOURCE = Path(__file__).parents[1]
#: What no game needs. In a bundle, importing one of these says so.
AT_HOME = (
    "analyze",
    "batch",
    "bundle",
    "cli",
    "database",
    "export",
    "generation",
    "render",
    "store",
)
_ABSENT = """from pipeline.errors import TerrainError

raise TerrainError("a bundle has only a game's calls; this one needs terrain-pipeline installed")
"""
_NO_READERS = "def read(*arguments, **options):\n    import pipeline.database\n"
_LAZY_SHAPELY = r"\1from pipeline import _shapely as shapely"
_SHAPELY = """from pipeline.errors import TerrainError


def __getattr__(name):
    try:
        import shapely
    except ImportError:
        error = AttributeError if name.startswith("__") else TerrainError
        raise error("polygons and lines need shapely, which is not installed") from None
    return getattr(shapely, name)
"""
#: It comes first, and any Python 3 can read it.
_GUARD = """from importlib.machinery import EXTENSION_SUFFIXES as _SUFFIXES

if _SUFFIXES[0] != {suffix!r}:

    class WrongPython(SystemExit, RuntimeError):
        "Unless it is caught, it ends the program with one line."

    _message = "this bundle is for {suffix} and this Python is %s: run terrain bundle with it"
    raise WrongPython(_message % _SUFFIXES[0])
"""


def write_bundle(maps: Sequence[Map], folder: PathLike, replace: bool = False) -> None:
    """Write `pipeline` and a snapshot of each map into a folder, which may hold a bot already."""
    compiler, folder = new_compiler(), Path(folder)
    named: dict[str, Map] = {}
    for m in maps:
        if (first := named.setdefault(f"{m.fingerprint}.npz", m)).name != m.name:
            raise TerrainError(f"{first.name!r} and {m.name!r} are the same map; leave one out")
    package = folder / SOURCE.name
    with naming(package):
        if package.exists() and package.samefile(SOURCE):
            raise TerrainError("is this program itself; give another folder")
        if package.exists() and not (replace or (package / _seal(package)).exists()):
            raise TerrainError("exists, and is no bundle, or an edited one; see --replace")
    with naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with naming(folder), scratch_folder(folder) as scratch:
        with recording() as signatures:
            for name, m in named.items():
                m.save(scratch / name)
                rehearse(load(scratch / name))
            rehearse(find_map(generate(profile="broodwar")))  # whose rules run kernels of their own
        _write_source(scratch / "new")
        write_extension(compiler, signatures, scratch / "new" / "grid")
        (scratch / "new" / _seal(scratch / "new")).touch()
        for name, m in named.items():
            m.save(folder / name, replace)
        if package.exists():
            package.rename(scratch / "old")
        (scratch / "new").rename(package)


def _seal(package: Path) -> str:
    """Return the name of the empty file which shows that nothing here was changed or added."""
    digest = hashlib.sha256()
    for path in sorted(package.rglob("*")):
        if path.is_file() and path.suffix not in (".pyc", ".seal"):
            digest.update(path.relative_to(package).as_posix().encode() + path.read_bytes())
    return f"{digest.hexdigest()[:16]}.seal"


def _write_source(package: Path) -> None:
    shutil.copytree(SOURCE, package, ignore=_left_out)
    for name in AT_HOME:
        (package / f"{name}.py").write_text(_ABSENT)
    (package / "formats/__init__.py").write_text(_NO_READERS)
    (package / "grid/precompiled.py").replace(package / "grid/jit.py")
    for path in package.rglob("*.py"):
        text = re.sub(r"(?m)^( *)import shapely\b", _LAZY_SHAPELY, path.read_text("utf-8"))
        text = text.replace("from shapely import", "from pipeline._shapely import")
        if path == package / "__init__.py":
            text = _GUARD.format(suffix=EXTENSION_SUFFIXES[0]) + text
        path.write_text(text, "utf-8")
    (package / "_shapely.py").write_text(_SHAPELY)
    # A ladder's folder may be read-only, and unpacking changes the files' times.
    by_hash = PycInvalidationMode.CHECKED_HASH
    compileall.compile_dir(package, ddir=SOURCE.name, quiet=1, invalidation_mode=by_hash)


def _left_out(folder: str, names: list[str]) -> list[str]:
    if Path(folder) == SOURCE / "formats":
        return [name for name in names if name != "sc2.py"]
    unused = {*AT_HOME, "__main__", "_migrations", "_sql"} if Path(folder) == SOURCE else set()
    return [name for name in names if Path(name).stem in unused | {"__pycache__"}]
