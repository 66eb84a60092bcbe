"""The server's programs: installed once for each user, and never changed afterwards."""

import os
import platform
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from pipeline.errors import TerrainError
from pipeline.store.embedded import places
from pipeline.store.embedded.locks import lock

# A data folder belongs to its PostgreSQL major version.
PACKAGES = ("postgresql 18.*", "postgis 3.6.*")
FOLDER = "postgresql-18-postgis-3.6"
COMPLETE = "complete"


def installed(own: Path) -> Path:
    """The prefix that holds the programs, installing them if need be.

    All of a user's homes share the copy in the default one. Where that cannot be written, the
    server's `own` folder gets a copy.
    """
    shared = places.default_home()
    for folder in (shared, own):
        if os.access(folder / FOLDER / COMPLETE, os.F_OK):
            return folder / FOLDER
    if os.geteuid() == 0:
        shared.mkdir(parents=True, exist_ok=True)
        shared.chmod(0o755)  # whatever the umask, the server's user must reach its programs
    else:
        with suppress(OSError):
            shared.mkdir(parents=True, exist_ok=True)
    prefix = (shared if os.access(shared, os.W_OK) else own) / FOLDER
    install(prefix)
    return prefix


def install(prefix: Path) -> None:
    """Install into `prefix`. It cannot be moved, so a mark written last says that it is whole."""
    if sys.platform == "linux" and platform.machine() != "x86_64":
        raise TerrainError(
            "there is no embedded server for Linux on ARM or any processor but x86-64 (this is "
            f"{platform.machine()}): install your system's PostGIS, and set TERRAIN_DATABASE_URL"
        )
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with lock(prefix.with_name("install.lock")) as held:
        if (prefix / COMPLETE).exists():
            return
        shutil.rmtree(prefix, ignore_errors=True)
        print(f"Installing PostgreSQL and PostGIS in {prefix} (once, 400 MB)", file=sys.stderr)
        # A process of its own takes the installer's threads and memory away with it.
        script = Path(__file__).with_name("download.py")
        result = subprocess.run(
            [sys.executable, "-P", script, prefix, prefix / COMPLETE, *PACKAGES],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            umask=0o022,
            pass_fds=[held.fileno()],
        )
        if result.returncode:
            shutil.rmtree(prefix, ignore_errors=True)
            cause = result.stdout.strip() or "the installer was stopped"
            raise TerrainError(
                f"cannot install PostGIS from conda-forge in {prefix}: {cause}. "
                "Try again, or set TERRAIN_DATABASE_URL to a server of your own"
            )


def environment(prefix: Path) -> dict[str, str]:
    """All that the programs see, so that a user's PG*, PROJ and locale settings do no harm."""
    return {
        "PATH": os.defpath,
        "LC_ALL": "C",
        "PROJ_DATA": str(prefix / "share/proj"),
        "GDAL_DATA": str(prefix / "share/gdal"),
    }
