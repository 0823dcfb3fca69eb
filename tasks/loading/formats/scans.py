"""NIfTI files."""

from collections.abc import Iterator

from ..containers.compression import is_compressed
from ..records import DECLARED, Declaration, Record
from ..records.names import VOLUME
from . import Pending
from .piece import Piece


def nifti(piece: Piece) -> Iterator[Pending]:
    def read() -> Record:
        value = path_or_bytes(piece)
        # Fetched here, since several files are read at once.
        if piece.file.remote and isinstance(value, str):
            value = piece.file.read()
        content = value if isinstance(value, bytes) else None
        stored = {"path": piece.file.path, "bytes": content}
        return {VOLUME: stored, DECLARED: Declaration({VOLUME: VOLUME})}

    yield read


def path_or_bytes(piece: Piece) -> str | bytes:
    """Left unread, since the first rows are held and a scan is large. Its reader knows gzip."""
    path = piece.file.path
    return piece.whole() if is_compressed(path) and not path.lower().endswith(".gz") else path
