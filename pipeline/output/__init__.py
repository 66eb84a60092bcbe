"""Writing a file so that it appears whole or not at all, and never in place of a user's."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from pipeline.errors import TerrainError, naming

type PathLike = str | os.PathLike[str]


def suffix_of(path: PathLike, known: Collection[str]) -> str:
    """Return the path's extension in lower case, which must be one of `known`."""
    suffix = Path(path).suffix.lower()
    if suffix not in known:
        raise TerrainError(f"{path}: the file's name must end in one of {', '.join(known)}")
    return suffix


@contextmanager
def replacing(path: PathLike, replace: bool = False) -> Iterator[Path]:
    """Yield a path to write to. The file takes the place of `path` if the block succeeds.

    Without `replace`, a file that is there must be our own output, unchanged since.
    """
    from pipeline.output import seals

    with naming(path):
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise TerrainError("exists, and is not a file")
        with scratch_folder(target.parent) as scratch:
            draft = scratch / ("draft" + Path(path).suffix.lower())
            yield draft
            seals.seal(draft)
            if target.exists():
                # Asked last, so that what a user saves in the meantime is safe too.
                if not (replace or seals.is_ours(target)):
                    raise TerrainError(
                        "exists, and is not this program's own unchanged output; "
                        "give another name, or --replace (replace=True) to overwrite it"
                    )
                shutil.copymode(target, draft)
            draft.replace(target)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a new folder in `parent` for drafts, and delete it afterwards."""
    folder = parent / f".terrain-{os.urandom(6).hex()}"
    # On Windows a file takes its folder's permissions with it, so that cannot be private.
    folder.mkdir(0o777 if os.name == "nt" else 0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
