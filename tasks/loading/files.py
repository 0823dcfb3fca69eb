"""A data file, wherever it lies: on disk, on the Hub or in a zip archive."""

import hashlib
import zipfile
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_CHUNK_BYTES = 32 << 20


@dataclass(frozen=True)
class DataFile(ABC):
    """path: within the dataset, with forward slashes."""

    path: str
    size: int
    remote: ClassVar[bool] = False

    @abstractmethod
    def fetch(self, stop: int | None = None) -> Path:
        """A file on disk that holds the content, at least up to byte `stop`."""

    def read(self, start: int = 0, stop: int | None = None) -> bytes:
        with self.fetch().open("rb") as stream:
            stream.seek(start)
            return stream.read(-1 if stop is None else stop - start)


@dataclass(frozen=True)
class LocalFile(DataFile):
    root: Path

    def fetch(self, stop: int | None = None) -> Path:
        return self.root / self.path


@dataclass(frozen=True)
class HubFile(DataFile):
    """Downloads go to `scratch`, not to the Hub's cache, which a schedule would fill up."""

    repo_id: str
    revision: str
    content_id: str
    scratch: Path
    remote = True

    def fetch(self, stop: int | None = None) -> Path:
        stop = self.size if stop is None else min(stop, self.size)
        copy = _scratch_name(self.scratch, self.path)
        with copy.open("ab") as stream:
            for start in range(stream.tell(), stop, _CHUNK_BYTES):
                stream.write(self.read(start, min(stop, start + _CHUNK_BYTES)))
        return copy

    def read(self, start: int = 0, stop: int | None = None) -> bytes:
        from huggingface_hub import constants, get_session, hf_hub_url
        from huggingface_hub.utils import build_hf_headers, hf_raise_for_status

        from ..runtime import hub

        end = self.size if stop is None else min(stop, self.size)
        url = hf_hub_url(self.repo_id, self.path, repo_type="dataset", revision=self.revision)

        def get() -> bytes:
            headers = {**build_hf_headers(), "Range": f"bytes={start}-{end - 1}"}
            reply = get_session().get(
                url, headers=headers, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT
            )
            hf_raise_for_status(reply)
            return reply.content if reply.status_code == 206 else reply.content[start:end]

        return hub.call(get, self.repo_id) if start < end else b""


@dataclass(frozen=True)
class ZipMember(DataFile):
    archive: zipfile.ZipFile
    member: zipfile.ZipInfo
    scratch: Path

    def fetch(self, stop: int | None = None) -> Path:
        stop = self.size if stop is None else min(stop, self.size)
        copy = _scratch_name(self.scratch, self.path)
        if not copy.exists() or copy.stat().st_size < stop:
            with self.archive.open(self.member) as source, copy.open("wb") as stream:
                while chunk := source.read(min(_CHUNK_BYTES, stop - stream.tell())):
                    stream.write(chunk)
        return copy


def ahead(work: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Map in order, at most `threads` items ahead of the consumer, so that memory is bounded.

    The first item goes alone: a consumer that refuses the data has then paid for one.
    """
    remaining = iter(items)
    for item in remaining:
        yield work(item)
        if threads > 1:
            break
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[R]] = deque()
        for item in remaining:
            pending.append(pool.submit(work, item))
            if len(pending) == threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _scratch_name(scratch: Path, path: str) -> Path:
    # A hash, so that no name in a dataset decides where we write.
    return scratch / hashlib.sha256(path.encode()).hexdigest()
