"""Where the server's files are."""

import hashlib
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from pipeline.errors import TerrainError

SOCKET = ".s.PGSQL.5432"
LONGEST_SOCKET_PATH = 103  # bytes, on macOS; Linux takes 107
_MADE_WITHOUT_A_CLIENT = re.compile(r"(control|running|install)\.lock|postgresql-.*-postgis-.*")


def default_home() -> Path:
    """The user's data folder. Root's is outside its home, which the server may not enter."""
    if os.geteuid() == 0:
        return Path("/var/lib/terrain")
    import platformdirs

    return platformdirs.user_data_path("terrain")


def home() -> Path:
    """The folder that TERRAIN_HOME names, or the default."""
    if sys.platform == "win32":
        raise TerrainError(
            "the embedded PostGIS server does not run on Windows: "
            "set TERRAIN_DATABASE_URL to a PostGIS server, such as the one in docker/"
        )
    if sys.platform != "linux" and os.geteuid() == 0:
        raise TerrainError("the embedded PostGIS server runs for root on Linux only")
    return Path(
        os.path.realpath(Path(os.environ.get("TERRAIN_HOME") or default_home()).expanduser())
    )


def server_folder(home: Path) -> Path:
    """Make the server's folder, in which we overwrite and delete. Refuse one that is not ours."""
    folder = home / "server"
    names = {path.name for path in folder.iterdir()} if folder.exists() else set()
    # A client leaves leases.lock before anything else. Stopping and installing need no client.
    if "leases.lock" not in names and not all(map(_MADE_WITHOUT_A_CLIENT.fullmatch, names)):
        raise TerrainError(
            f"{folder} holds files that are not the embedded server's: "
            "set TERRAIN_HOME to another folder"
        )
    return private_folder(folder)


def private_folder(path: Path) -> Path:
    """Make a folder that only this user can enter. Refuse one that is someone else's."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = path.lstat()
    if status.st_uid != os.geteuid():
        raise TerrainError(f"{path} belongs to another user: set TERRAIN_HOME to your own folder")
    if status.st_mode & 0o077:
        path.chmod(0o700)
    return path


def socket_folder(data: Path) -> Path:
    """A path by which clients reach the socket in the data folder.

    A socket's path must be short, and libpq splits it at commas. Any other gets a link in /tmp,
    which is made again if the system removes it.
    """
    text = str(data / SOCKET)
    if len(os.fsencode(text)) <= LONGEST_SOCKET_PATH and "," not in text and text.isprintable():
        return data
    links = private_folder(Path(f"/tmp/terrain-{os.geteuid()}"))
    link = links / hashlib.sha256(os.fsencode(data)).hexdigest()[:16]
    with suppress(FileExistsError):
        link.symlink_to(data)
    return link
