"""Lists of unequal length, laid end to end in one array."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True, eq=False)
class Ragged:
    """Lists of whole numbers, or of rows of them."""

    values: NDArray[Any]
    #: Where each list starts in `values`, and where the last one ends.
    offsets: NDArray[np.intp]

    @classmethod
    def of(cls, lists: Sequence[Sequence[Any]]) -> Self:
        offsets = np.array([0, *accumulate(map(len, lists))], np.intp)
        return cls(np.array([*chain.from_iterable(lists)], np.int64), offsets)

    @classmethod
    def of_lengths(cls, values: NDArray[Any], lengths: NDArray[Any]) -> Self:
        return cls(values, np.concatenate([[0], lengths.cumsum()]))

    @classmethod
    def grouped(cls, values: NDArray[Any], ids: NDArray[Any], count: int) -> Self:
        """Return, for each id from 1 to `count`, the values that have it, in their order."""
        order = ids.argsort(kind="stable")
        offsets = ids[order].searchsorted(np.arange(1, count + 2))
        return cls(values[order[offsets[0] :]], offsets - offsets[0])

    @property
    def lengths(self) -> NDArray[np.intp]:
        return self.offsets[1:] - self.offsets[:-1]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, part: slice) -> Ragged:
        start, stop, _ = part.indices(len(self))
        offsets = self.offsets[start : stop + 1]
        return Ragged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])

    def tuples(self) -> list[tuple[Any, ...]]:
        values = self.values.tolist()
        if self.values.ndim > 1:
            values = [tuple(row) for row in values]
        return [tuple(values[start:end]) for start, end in pairwise(self.offsets.tolist())]


def ranges(counts: NDArray[Any], starts: NDArray[Any] | int = 0) -> NDArray[np.intp]:
    """Return each count's `range(start, start + count)`, one after another."""
    return np.arange(counts.sum()) + np.repeat(starts + counts - counts.cumsum(), counts)
