"""Random numbers for an object that is copied into other processes, where no two may agree."""

import itertools
import os
import sys
from types import FrameType
from typing import Any

import numpy as np

from ..errors import InputError

_copies = itertools.count()


class Stream:
    """A copy in a worker branches off by what the worker is. Elsewhere it goes on as it was."""

    def __init__(self, seed: int | None) -> None:
        if seed is not None and (not isinstance(seed, int | np.integer) or seed < 0):
            raise InputError(f"The seed is {seed!r}; give a whole number from 0 up, or None.")
        self._generator = np.random.default_rng(seed)
        self._process: int | None = os.getpid()

    def __getstate__(self) -> dict[str, Any]:
        # Without the process, so that `Dataset.map` finds its cache again in the next run.
        return {"_generator": self._generator, "_process": None}

    def generator(self) -> np.random.Generator:
        if self._process != os.getpid():
            if branch := _worker(forked=self._process is not None):
                self._generator = np.random.default_rng(
                    [int(self._generator.integers(2**63)), *branch]
                )
            self._process = os.getpid()
        return self._generator


def _worker(forked: bool) -> tuple[int, ...]:
    loading = sys.modules.get("torch.utils.data")
    if loading and (info := loading.get_worker_info()):
        # Torch draws this seed anew for each epoch, and adds the worker's number.
        return (1, info.seed)
    pools = filter(None, map(sys.modules.get, ("multiprocessing", "multiprocess")))
    if not forked and not any(pool.parent_process() for pool in pools):
        return ()
    if (shard := _shard()) is not None:
        return (2, shard)
    return (3, os.getpid(), next(_copies))


def _shard() -> int | None:
    """The rank of the shard that `Dataset.map` is on, which it tells only functions that ask.

    Which process takes which shard is chance, so nothing else would give the same draws again.
    """
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_code.co_name == "_map_single":
            return rank if isinstance(rank := frame.f_locals.get("rank"), int) else None
        frame = frame.f_back
    return None
