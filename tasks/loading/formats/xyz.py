"""XYZ files. ASE reads each frame; we only find where frames start, so that few are parsed."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice

import numpy as np

from ....symmetry.kinds.clouds.elements import SYMBOLS
from ..limits import MAX_ATOMS, MAX_POINTS, check_limit
from ..records import Record
from ..records.values import as_species
from . import Pending
from .atoms import atoms_record
from .piece import Piece

# QM9's own files: these numbers follow "gdb" on the comment line, and three lines end a frame.
_QM9_COMMENT = re.compile(r"\s*gdb\s+\d+\s")
_QM9_PROPERTIES = (
    *("gdb_index", "A", "B", "C", "mu", "alpha", "homo", "lumo", "gap", "r2", "zpve"),
    *("u0", "u", "h", "g", "cv"),
)
_QM9_EXTRA_LINES = 3
_BARE_POINT = re.compile(r"\s*(?:[-+.\deE]+[\s,;]+){2}[-+.\d]")
# Plain XYZ may give an atomic number, or a label such as C12, where ASE wants a symbol.
_NUMBERED_SPECIES = re.compile(r"(?m)^[ \t]*([A-Za-z]{0,2}\d+)(?=\s)")
_FORTRAN_EXPONENT = re.compile(r"(?<=[\d.])(?:\*\^|[dD](?=[-+]\d))")


def frames(piece: Piece) -> Iterator[Pending]:
    with piece.lines("replace") as lines:
        first = next((line for line in lines if _has_content(line)), None)
        if first is not None and _BARE_POINT.match(first):
            yield partial(_bare_points, list(islice(chain([first], lines), MAX_POINTS + 1)))
        elif first is not None:
            yield from split_frames(chain([first], lines))


def split_frames(lines: Iterator[str]) -> Iterator[Pending]:
    spare, number = 0, 0
    for line in lines:
        if not _has_content(line):
            continue
        if not line.strip().isdecimal():
            if not spare:
                found = line.strip()[:30]
                raise ValueError(
                    f"frame {number} starts with {found!r}, not an atom count in UTF-8"
                )
            spare -= 1
            continue
        count = int(line)
        check_limit(count, MAX_ATOMS, "atoms in a frame", "audit smaller parts of it")
        comment = next(lines, "")
        body = list(islice((line for line in lines if line.strip()), count))
        if len(body) < count:
            raise EOFError(f"frame {number} has {len(body)} of its {count} atoms")
        if body and not body[-1].endswith("\n") and len(body[-1].split()) < len(body[0].split()):
            raise EOFError(f"the last line of frame {number} is not complete")
        yield partial(_frame, comment, body)
        spare, number = _QM9_EXTRA_LINES * bool(_QM9_COMMENT.match(comment)), number + 1


def _has_content(line: str) -> bool:
    return bool(line.strip()) and not line.startswith("#")


def _frame(comment: str, body: list[str]) -> Record:
    from ase.io.extxyz import read_xyz

    def read(header: str) -> Record:
        atoms = _FORTRAN_EXPONENT.sub("e", "".join(body))
        if "Properties" not in header:
            atoms = _NUMBERED_SPECIES.sub(_symbol, atoms)
        text = io.StringIO(f"{len(body)}\n{header.strip()}\n{atoms}")
        return atoms_record(next(read_xyz(text, 0)))

    if _QM9_COMMENT.match(comment):
        numbers = map(float, _FORTRAN_EXPONENT.sub("e", comment).split()[1:])
        return dict(zip(_QM9_PROPERTIES, numbers, strict=False)) | read("")
    if re.search(r"(?i)\b(properties|lattice)\s*=", comment):
        return read(_standard_keys(comment))
    if "=" in comment:
        with suppress(Exception):  # the comment of a plain XYZ file may be anything
            return read(comment)
    return read("")


def _symbol(match: re.Match[str]) -> str:
    return SYMBOLS[as_species([match[1]], "the first column")[0]]


def _standard_keys(comment: str) -> str:
    """ASE knows these two keys only when they are capitalized."""
    return re.sub(r"(?i)(?<!\S)(properties|lattice)(?=\s*=)", lambda m: m[1].capitalize(), comment)


def _bare_points(lines: list[str]) -> Record:
    """Scanners also call a file of `x y z` lines XYZ."""
    check_limit(len(lines), MAX_POINTS, "points or more", "thin the cloud first")
    spaced = (line.replace(",", " ").replace(";", " ") for line in lines)
    return {"points": np.loadtxt(spaced, usecols=(0, 1, 2), ndmin=2)}
