"""The part of a file that a reader is given: all of it, its head, or a run of its lines."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from ..files import DataFile
from ..limits import MAX_LINE_CHARACTERS, LimitError
from . import COMPRESSIONS, suffixes


class HeadEnded(BaseException):
    """The reader has come to the end of what it may read. No parser may mistake it for a fault."""


@dataclass(frozen=True)
class Piece:
    """`stop` cuts the file short. `content` stands in for it."""

    file: DataFile
    stop: int | None = None
    content: bytes | None = field(default=None, repr=False)

    @property
    def suffix(self) -> str:
        return suffixes(self.file.path)[0]

    @contextmanager
    def binary(self) -> Iterator[Any]:
        """A buffered stream of the bytes, decompressed."""
        with ExitStack() as stack:
            stream: Any
            if self.content is not None:
                stream = io.BytesIO(self.content)
            else:
                stream = stack.enter_context(self.file.fetch(self.stop).open("rb"))
            if self.stop is not None:
                stream = io.BufferedReader(_HeadStream(stream, self.stop))
            if compression := suffixes(self.file.path)[1]:
                stream = stack.enter_context(import_module(COMPRESSIONS[compression]).open(stream))
            yield stream

    @contextmanager
    def lines(self, errors: str = "strict") -> Iterator[Iterator[str]]:
        with self.binary() as stream:
            yield _bounded(io.TextIOWrapper(stream, "utf-8-sig", errors))

    def whole(self) -> bytes:
        if not suffixes(self.file.path)[1]:
            return self.file.read()
        with self.binary() as stream:
            return stream.read()

    def on_disk(self) -> Path:
        if suffixes(self.file.path)[1]:
            raise ValueError("this format is read only uncompressed")
        return self.file.fetch()


def _bounded(text: TextIO) -> Iterator[str]:
    while line := text.readline(MAX_LINE_CHARACTERS):
        if len(line) == MAX_LINE_CHARACTERS:
            raise LimitError(
                f"has a line past the limit of {MAX_LINE_CHARACTERS:,} characters; "
                "store the data as Parquet."
            )
        yield line


class _HeadStream(io.RawIOBase):
    def __init__(self, stream: BinaryIO, length: int) -> None:
        self._stream, self._left = stream, length

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._left:
            raise HeadEnded
        data = self._stream.read(min(len(buffer), self._left))
        buffer[: len(data)] = data
        self._left -= len(data)
        return len(data)
