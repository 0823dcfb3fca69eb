"""The content of files, in git or in LFS."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from .wire import HubError, Json

LFS_SUFFIXES = (".parquet", ".arrow", ".png", ".jpg", ".jpeg", ".npy", ".npz", ".h5", ".gz", ".zip")


def git_oid(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def needs_lfs(path: str, size: int, sample: bytes) -> bool:
    return size > 0 and (path.lower().endswith(LFS_SUFFIXES) or size > 10 << 20 or b"\0" in sample)


def stamp_of(path: Path) -> tuple[int, int]:
    stat = path.stat()
    return stat.st_mtime_ns, stat.st_size


def _pointer(sha256: str, size: int) -> bytes:
    spec = "version https://git-lfs.github.com/spec/v1"
    return f"{spec}\noid sha256:{sha256}\nsize {size}\n".encode()


@dataclass(frozen=True)
class Blob:
    """One version of a file. Equal blobs have equal content."""

    oid: str
    size: int
    sha256: str | None  # set for LFS files, whose git oid is that of their pointer
    source: bytes | Path = field(compare=False)
    stamp: tuple[int, int] | None = field(default=None, compare=False)

    @classmethod
    def of(cls, data: bytes, lfs: bool) -> Blob:
        if not lfs:
            return cls(git_oid(data), len(data), None, data)
        sha256 = hashlib.sha256(data).hexdigest()
        return cls(git_oid(_pointer(sha256, len(data))), len(data), sha256, data)

    @classmethod
    def from_disk(cls, path: Path) -> Blob:
        stamp = stamp_of(path)
        size = stamp[1]
        with path.open("rb") as file:
            lfs = needs_lfs(path.name, size, file.read(512))
            file.seek(0)
            if not lfs:
                data = file.read()
                return cls(git_oid(data), len(data), None, data, stamp)
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        return cls(git_oid(_pointer(sha256, size)), size, sha256, path, stamp)

    def read(self, start: int, stop: int) -> bytes:
        if isinstance(self.source, bytes):
            return self.source[start:stop]
        if not self.source.is_file() or self._stale(self.source):
            raise HubError(410, "This version of the file is no longer on disk")
        with self.source.open("rb") as file:
            file.seek(start)
            return file.read(stop - start)

    def _stale(self, path: Path) -> bool:
        return stamp_of(path) != self.stamp and Blob.from_disk(path) != self

    def lfs(self, hash_key: str) -> Json:
        if self.sha256 is None:
            return {}
        pointer_size = len(_pointer(self.sha256, self.size))
        return {"lfs": {hash_key: self.sha256, "size": self.size, "pointerSize": pointer_size}}
