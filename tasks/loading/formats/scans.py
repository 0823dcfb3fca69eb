"""NIfTI files."""

from collections.abc import Iterator

from ..containers.compression import is_compressed
from ..records import DECLARED, Declaration, Record
from ..records.names import VOLUME
from . import Pending
from .piece import Piece


def nifti(piece: Piece) -> Iterator[Pending]:
    """Left packed, and on disk if it is there: the first rows are held, and a scan is large."""

    def read() -> Record:
        file = piece.file
        value = {"path": file.path, "bytes": None}
        if is_compressed(file.path) and not file.path.lower().endswith(".gz"):
            value["bytes"] = piece.whole()
        elif file.remote:
            value["bytes"] = file.read()
        return {VOLUME: value, DECLARED: Declaration({VOLUME: VOLUME})}

    yield read
