"""The errors that a user can cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class TerrainError(Exception):
    """Something that the user can put right. Its message is one line that says what."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(line.strip() for line in message.splitlines()))


@contextmanager
def naming(place: object, *malformed: type[Exception]) -> Iterator[None]:
    """Report an error in reading or writing a file as one line that starts with `place`.

    `malformed` is what the file's parser raises.
    """
    refusals: tuple[type[Exception], ...] = (TerrainError, *malformed)
    try:
        yield
    except OSError as error:
        raise TerrainError(f"{place}: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise TerrainError(f"{place}: not UTF-8 text, at byte {error.start}") from error
    except refusals as error:
        raise TerrainError(f"{place}: {error}") from error
