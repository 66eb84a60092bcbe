"""How arrays and shapes travel to the page, where `data.js` unpacks them."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.render.picture import Cells, Lines, Marks, data_url

#: Lines are sent in whole steps of this many to a cell.
STEPS = 8


def deflated(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content, 3)).decode()


def packed(array: NDArray[Any]) -> dict[str, str]:
    array = array.view(np.uint8) if array.dtype == np.bool_ else array
    return {"type": f"{array.dtype.name.capitalize()}Array", "bytes": deflated(array.tobytes())}


def packed_shape(shape: Any) -> dict[str, Any]:
    match shape:
        case Cells():
            return {"kind": "cells", "image": data_url(shape.image)}
        case Lines(segments, colour, width, room):
            # Differences between neighbours are small and repeat, so they compress well.
            ends = np.round(segments * STEPS).astype(np.int32)
            ends = ends[(ends[:, 0] != ends[:, 1]).any(axis=1)].reshape(-1, 2)
            steps = packed(np.diff(ends, axis=0, prepend=np.int32(0)))
            look = {"colour": colour, "width": width, "room": room}
            return {"kind": "lines", "steps": steps, "unit": 1 / STEPS} | look
        case Marks(points, outline, colour, room):
            look = {"outline": outline.tolist(), "colour": colour, "room": room}
            return {"kind": "marks", "points": points.tolist()} | look
    raise TypeError(f"the page has no painter for {type(shape).__name__}")
