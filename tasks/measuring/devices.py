"""One step at a time uses a GPU."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from ..runtime.locks import locked


def device_name(device: str | None) -> str:
    """Raises SetupError if the device is not here."""
    from ...symmetry.learning.devices import describe, find_device

    return describe(find_device(device))


@contextmanager
def holding(device: str | None, home: Path | None) -> Iterator[str]:
    """Wait for the GPU if there is one, and a `home` for its lock. Yields the device's name."""
    name = device_name(device)
    lock = f"gpu {socket.gethostname()} {gpu_id(device)}"
    with nullcontext() if name == "cpu" or home is None else locked(home, lock, "the GPU"):
        yield name


def gpu_id(device: str | None) -> str:
    """Which of the machine's GPUs a device such as `cuda` or `cuda:1` means in this process."""
    index = int((device or "").partition(":")[2] or 0)
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[index].strip() if visible else str(index)
