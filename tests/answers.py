"""Any answer as plain data, to compare between processes. It imports only numpy."""

import dataclasses
from collections.abc import Sequence

import numpy as np


def plain(value):
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.str, value.tobytes()
    if isinstance(value, np.generic):
        return plain(value.item())
    if isinstance(value, str | bytes | int | float | None):
        return value if value == value else "nan"
    if isinstance(value, Exception):
        return str(value)
    if hasattr(value, "wkb"):
        return repr(value), value.wkb
    if dataclasses.is_dataclass(value):
        return [plain(getattr(value, field.name)) for field in dataclasses.fields(value)]
    if isinstance(value, dict):
        return plain(list(value.items()))
    assert isinstance(value, Sequence), f"{value!r} is no plain answer"
    return [plain(member) for member in value]
