"""A cached run is mostly the imports of Prefect and MLflow, which the garbage collector slows."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """What the block creates lasts as long as the process, so it is never scanned, even at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
