"""Writing a file so that it appears whole, or not at all."""

import os
import shutil
import tempfile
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
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a path to write to. The file takes the place of `path` if the block succeeds."""
    with naming(path):
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise TerrainError("exists, and is not a file")
        with tempfile.TemporaryDirectory(prefix=".terrain-", dir=target.parent) as scratch:
            draft = Path(scratch, "draft" + Path(path).suffix.lower())
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
