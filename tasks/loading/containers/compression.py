"""A compressed file, as the file that it holds."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from ..limits import check_unpacked
from .files import DataFile, LocalFile

COMPRESSIONS = ("gz", "gzip", "bz2", "xz", "zst", "zstd", "lz4")
# Browsers unpack a file and keep its name, and pandas calls plain Parquet "x.parquet.gzip".
_CODECS = {
    b"\x1f\x8b": "gzip",
    b"BZh": "bz2",
    b"\xfd7zXZ": "lzma",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x04\x22\x4d\x18": "lz4",
}


def is_compressed(path: str) -> bool:
    return path.rpartition(".")[2].lower() in COMPRESSIONS


@contextmanager
def inflated(packed: Any) -> Iterator[Any]:
    """A buffered stream of the content, by the codec that the first bytes name, if any."""
    codec = next((c for magic, c in _CODECS.items() if packed.peek(6).startswith(magic)), None)
    if codec is None:
        yield packed
        return
    if codec in ("zstd", "lz4"):
        stream = import_module("pyarrow").CompressedInputStream(packed, codec)
    else:
        stream = import_module(codec).open(packed)
    with stream:
        yield io.BufferedReader(_Metered(stream, packed), 1 << 16)


def unpacked(file: DataFile, scratch: Path) -> DataFile:
    """For the formats that are read out of order."""
    if not is_compressed(file.path):
        return file
    with (
        file.open() as packed,
        inflated(packed) as stream,
        NamedTemporaryFile(dir=scratch, delete=False) as copy,
    ):
        shutil.copyfileobj(stream, copy)
        return LocalFile(file.path, copy.tell(), Path(copy.name))


class _Metered(io.RawIOBase):
    def __init__(self, stream: Any, packed: Any) -> None:
        self._stream, self._packed, self._count = stream, packed, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read1(min(len(buffer), 1 << 20))
        self._count += len(data)
        check_unpacked(self._count, self._packed.tell())
        buffer[: len(data)] = data
        return len(data)
