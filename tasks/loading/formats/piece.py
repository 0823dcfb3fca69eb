"""What a reader is given: a file, or its head or a run of its lines, and what belongs with it."""

import io
import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO, TypeVar

from ....symmetry.errors import InputError, unknown_name
from ..containers.compression import inflated, is_compressed, unpacked
from ..containers.files import DataFile
from ..errors import listed
from ..limits import MAX_LINE_CHARACTERS, LimitError
from . import suffix_of

T = TypeVar("T")
# With this many files or groups, each may hold a single picture.
MANY = 8


@dataclass
class InnerSplits:
    """The splits that show only once an archive, a file or a table of files is open.

    required: nothing outside has the name `wanted`, so it must be found here.
    exploring: any split will do, since only their names are wanted.
    """

    wanted: str = "train"
    required: bool = False
    exploring: bool = False
    found: dict[str, None] = field(default_factory=dict)
    chosen: str | None = None

    def choose(self, splits: Iterable[str]) -> str | None:
        """The first answer holds for all later files."""
        names = list(dict.fromkeys(splits))
        self.found |= dict.fromkeys(names)
        if names and self.chosen is None:
            usual = [] if self.required else ["train", *names[: self.exploring or len(names) == 1]]
            self.chosen = next((name for name in (self.wanted, *usual) if name in names), None)
            if self.chosen is None and self.required:
                raise unknown_name("split", self.wanted, names)
            if self.chosen is None:
                raise InputError(f"There is no train split; choose {listed(names)} with --split.")
        return self.chosen if names else None

    def keep(self, items: Sequence[T], split_of: Callable[[T], str | None]) -> list[T]:
        """Those of the chosen split, or all if they have no splits."""
        splits = list(map(split_of, items))
        named = list(filter(None, splits))
        # A group called "val" among thousands holds valine.
        if len(named) < len(items) * (0.1 if "train" in named else 1):
            return list(items)
        chosen = self.choose(named)
        return [item for item, split in zip(items, splits, strict=True) if split == chosen]


@dataclass(frozen=True)
class SplitContext:
    """What the files of a split share. card: its config's entry. many: files, not a few shards.

    verbatim: for a copy. Nested objects stay nested, a number remembers how it was spelled, and
    bonds and faces are read too. unread: what the files were seen to hold that no record has.
    """

    scratch: Path
    files: Mapping[str, DataFile] = field(default_factory=dict)
    card: Mapping[str, Any] = field(default_factory=dict)
    splits: InnerSplits = field(default_factory=InnerSplits)
    many: bool = False
    copies: dict[str, Path] = field(default_factory=dict)
    verbatim: bool = False
    unread: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Piece:
    """`mates` hold more of its rows, by name. `stop` cuts it short. `content` stands in for it."""

    file: DataFile
    around: SplitContext = field(repr=False)
    mates: Mapping[str, DataFile] = field(default_factory=dict)
    stop: int | None = None
    content: bytes | None = field(default=None, repr=False)

    @property
    def suffix(self) -> str:
        return suffix_of(self.file.path)

    @property
    def size(self) -> int:
        return sum(file.size for file in {self.file, *self.mates.values()})

    def mate(self, name: str) -> "Piece":
        return Piece(self.mates[name], self.around)

    def beside(self, relative: str) -> bytes | None:
        """Another file of the dataset, which the format's `needs` must cover."""
        path = posixpath.normpath(posixpath.join(posixpath.dirname(self.file.path), relative))
        return file.read() if (file := self.around.files.get(path)) else None

    @contextmanager
    def binary(self) -> Iterator[Any]:
        """A buffered stream of the bytes, decompressed."""
        with self.file.open(self.stop) if self.content is None else io.BytesIO(self.content) as raw:
            if not is_compressed(self.file.path):
                yield raw
                return
            with inflated(raw) as stream:
                yield stream

    @contextmanager
    def lines(self, errors: str = "strict") -> Iterator[Iterator[str]]:
        encoding = str(self.around.card.get("encoding") or "utf-8").lower().replace("_", "-")
        with self.binary() as stream:
            codec = "utf-8-sig" if encoding in ("utf-8", "utf8") else encoding
            yield _bounded(io.TextIOWrapper(stream, codec, errors))

    def whole(self) -> bytes:
        if not is_compressed(self.file.path):
            return self.file.read()
        with self.binary() as stream:
            return stream.read()

    def text(self) -> str:
        """For the formats whose comments may be in any encoding."""
        return io.TextIOWrapper(io.BytesIO(self.whole()), "utf-8-sig", "replace").read()

    def on_disk(self) -> Path:
        if not is_compressed(self.file.path):
            return self.file.fetch()
        copies = self.around.copies
        if self.file.path not in copies:
            copies[self.file.path] = unpacked(self.file, self.around.scratch).fetch()
        return copies[self.file.path]


def _bounded(text: TextIO) -> Iterator[str]:
    while line := text.readline(MAX_LINE_CHARACTERS):
        if len(line) == MAX_LINE_CHARACTERS:
            raise LimitError(
                f"has a line past the limit of {MAX_LINE_CHARACTERS:,} characters; "
                "store the data as Parquet or JSON Lines."
            )
        yield line
