"""SDF and CIF files."""

from collections.abc import Iterator
from functools import partial

from ..records import Record
from . import Pending
from .delimited import typed
from .piece import Piece
from .structure_text import check_length, parse_cif, parse_molfile


def sdf(piece: Piece) -> Iterator[Pending]:
    record: list[str] = []
    with piece.lines("replace") as lines:
        for line in lines:
            if line.startswith("$$$$"):
                yield partial(_molecule, record)
                record = []
            else:
                record.append(line)
    if any(line.startswith("M  END") for line in record):
        yield partial(_molecule, record)
    elif "".join(record).strip():
        raise EOFError("the last record has no 'M  END' line in UTF-8 text")


def cif(piece: Piece) -> Iterator[Pending]:
    """One row per data block that lists atoms; journals put their own block first."""
    block: list[str] = []
    has_sites, count = False, 0
    with piece.lines("replace") as lines:
        for line in lines:
            start = line.lstrip()[:16].lower()
            if start.startswith("data_") and has_sites:
                yield partial(_crystal, block)
                block, has_sites, count = [], False, count + 1
            has_sites |= start == "_atom_site_fract"
            block.append(line)
    if not count:
        yield partial(_crystal, block)
    elif has_sites or any(line.startswith("_cell") for line in block):
        parse_cif("".join(block))  # a file that was cut off is refused, not sampled
        yield partial(_crystal, block)


def _molecule(lines: list[str]) -> Record:
    check_length(sum(map(len, lines)))
    record = parse_molfile("".join(lines))
    return {name: typed(v) if isinstance(v, str) else v for name, v in record.items()}


def _crystal(lines: list[str]) -> Record:
    return {"cif": "".join(lines)}
