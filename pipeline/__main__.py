"""The entry point of `terrain` and of `python -m pipeline`."""

import gc
import sys

from pipeline.cli import main


def run() -> None:
    # Imports make objects by the hundred thousand, and none is garbage: look for it seldom, and
    # not at all on the way out.
    gc.set_threshold(200_000)
    # If SciPy is installed, numba takes a tenth of a second to load its BLAS. No kernel uses it.
    sys.modules["scipy.linalg"] = None  # type: ignore[assignment]
    status = main()
    gc.freeze()
    raise SystemExit(status)


if __name__ == "__main__":
    run()
