"""One hash over the content of a split's files."""

import hashlib
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ....symmetry.errors import InputError
from ...runtime.environment import home
from ...runtime.files import write_atomically
from ..containers.files import DataFile
from ..containers.hub import HubFile
from .layout import Layout
from .listing import Listing

# A file written this recently could change again without a new time stamp.
_SETTLED_NS = 2 * 10**9


def fingerprint(listing: Listing, layout: Layout, config: str, split: str) -> str:
    """Of every file that a row may come from. The Hub knows their hashes, so nothing is fetched."""
    chosen = layout.files(config, split)
    paths = chosen.all_read().union(layout.named_files(chosen))
    source, files = listing.source, [listing.files[path] for path in paths]
    local = _hash_local(source, [file for file in files if not isinstance(file, HubFile)])
    ids = [(f.path, f.content_id if isinstance(f, HubFile) else local[f.path]) for f in files]
    return hashlib.sha256(json.dumps(sorted(ids)).encode()).hexdigest()


def _hash_local(source: str, files: Sequence[DataFile]) -> dict[str, str]:
    """Like git's index, remember each hash beside the file's size and time stamps."""
    if not files:
        return {}
    index = home() / "hashes" / f"{hashlib.sha256(ascii(source).encode()).hexdigest()}.json"
    known: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        known = json.loads(index.read_bytes())
    hashes, learned = {}, {}
    for file in files:
        try:
            stat = file.fetch().stat()
            stamp = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
            settled = time.time_ns() - stat.st_ctime_ns > _SETTLED_NS
            *old_stamp, old_hash = known.get(file.path, [None])
            hashes[file.path] = old_hash if old_stamp == stamp else _hash(file)
        except OSError as error:
            raise InputError(f"Cannot read {file.path}: {error.strerror}.") from error
        if settled and old_stamp != stamp:
            learned[file.path] = [*stamp, hashes[file.path]]
    if learned:
        with suppress(OSError):  # the index only saves time
            write_atomically(index, json.dumps(known | learned).encode())
    return hashes


def _hash(file: DataFile) -> str:
    with file.fetch().open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
