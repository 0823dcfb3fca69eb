"""How a command's own process manages its memory. A library call leaves that to its caller."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# By their numbers in glibc's malloc.h: M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX.
_MALLOC_SETTINGS = {-1: 256 << 20, -3: 32 << 20, -8: 1}


def reuse_memory() -> None:
    """Keep freed memory for the next tensor, in one heap for all threads.

    By default each thread grows a heap of its own, and freed pages are returned and fetched anew.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for setting in _MALLOC_SETTINGS.items():
            mallopt(*setting)


@contextmanager
def importing() -> Iterator[None]:
    """What the block creates lasts as long as the process, so it is never scanned, even at exit.

    A cached run is mostly imports, which the garbage collector slows.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
