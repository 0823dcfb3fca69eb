"""Image files."""

from collections.abc import Iterator

from . import Pending
from .piece import Piece


def image(piece: Piece) -> Iterator[Pending]:
    yield lambda: {"image": piece.whole()}
