"""XYZ files. ASE reads each frame; we only find where frames start, so that few are parsed."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice

import numpy as np

from ....symmetry.kinds.clouds.elements import SYMBOLS
from ....symmetry.results import Caveat
from ..limits import MAX_ATOMS, MAX_POINTS, check_limit
from ..records import DECLARED, NUMBERED, Declaration, Record
from ..records.values import as_species, species_number
from . import Pending
from .atoms import atoms_record
from .meshes import POINT, point_lines
from .piece import Piece

# QM9's own files: these numbers follow "gdb" on the comment line, and three lines end a frame.
_QM9_COMMENT = re.compile(r"\s*gdb\s+\d+\s")
_QM9_PROPERTIES = (
    *("gdb_index", "A", "B", "C", "mu", "alpha", "homo", "lumo", "gap", "r2", "zpve"),
    *("u0", "u", "h", "g", "cv"),
)
_QM9_EXTRA_LINES = 3
_LAMMPS_COMMENT = re.compile(r"\s*Atoms\. Timestep")
# Plain XYZ may give an atomic number, or a label such as C12, where ASE wants a symbol.
_NUMBERED_SPECIES = re.compile(r"(?m)^[ \t]*([A-Za-z]{0,2}\d+)(?=\s)")
_WITH_CHARGE = re.compile(r"\s*([A-Za-z]{1,2})\s+(\d+)(?:\.0?)?(?:\s+\S+){3}\s*$")
_STANDARD_KEYS = {"properties": "Properties", "lattice": "Lattice", "pbc": "pbc"}
_TYPES = Caveat(
    "atom_types",
    "The first column holds LAMMPS's atom types, so the atoms are read as points. If the numbers "
    "are elements, give --column species=atom_kind.",
)
_FORTRAN_EXPONENT = re.compile(r"(?<=[\d.])(?:\*\^|[dD](?=[-+]\d))")


def frames(piece: Piece) -> Iterator[Pending]:
    with piece.lines("replace") as lines:
        first = next(filter(_has_content, filter(str.strip, lines)), "")
        start = [first, *islice(lines, 3)]
        # Scanners also call a file of `x y z` lines XYZ, and may put the count or names above.
        if POINT.match(first) or (len(start) == 4 and _are_bare_points(start)):
            points = list(islice(chain(start, lines), MAX_POINTS + 2))
            yield lambda: {"points": point_lines(points)}
        else:
            if any(map(_QM9_COMMENT.match, start)):
                piece.around.unread.add("QM9's partial charges, frequencies, SMILES and InChI")
            yield from split_frames(chain(start, lines), piece.around.verbatim)


def _are_bare_points(start: list[str]) -> bool:
    widths = {len(line.split()) for line in start[1:]}
    return all(map(POINT.match, start[1:])) and (widths == {3} or not start[0].strip().isdecimal())


def split_frames(lines: Iterator[str], verbatim: bool = False) -> Iterator[Pending]:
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
        yield partial(_commented_frame if verbatim else _frame, comment, body)
        spare, number = _QM9_EXTRA_LINES * bool(_QM9_COMMENT.match(comment)), number + 1


def _has_content(line: str) -> bool:
    return bool(line.strip()) and not line.startswith("#")


def _commented_frame(comment: str, body: list[str]) -> Record:
    """The comment of a plain XYZ file may be its energy or its name."""
    is_free = comment.strip() and "=" not in comment and not _QM9_COMMENT.match(comment)
    return _frame(comment, body) | ({"comment": comment.strip()} if is_free else {})


def _frame(comment: str, body: list[str]) -> Record:
    if _QM9_COMMENT.match(comment):
        numbers = map(float, _FORTRAN_EXPONENT.sub("e", comment).split()[1:])
        return dict(zip(_QM9_PROPERTIES, numbers, strict=False)) | _read("", body)
    if _LAMMPS_COMMENT.match(comment) and body[0].split()[0].isdecimal():
        table = np.loadtxt(body, usecols=range(4), ndmin=2)
        declaration = Declaration({"positions": "positions"}, (_TYPES,))
        return {"positions": table[:, 1:], "atom_kind": table[:, 0], DECLARED: declaration}
    if body and len(body[0].split()) == 3 and POINT.match(body[0]):
        return {"points": point_lines(body)}
    if re.search(r"(?i)\b(properties|lattice)\s*=", comment):
        return _read(_standard_keys(comment), body)
    if "=" in comment:
        with suppress(Exception):  # the comment of a plain XYZ file may be anything
            return _read(comment, body)
    return _read("", body)


def _read(comment: str, body: list[str]) -> Record:
    from ase.io.extxyz import read_xyz

    atoms = _FORTRAN_EXPONENT.sub("e", "".join(body))
    widths = re.findall(r":[RISL]:(\d+)", comment)
    if body and sum(map(int, widths)) > len(cells := body[0].split()):
        raise ValueError(f"its lines have {len(cells)} values, fewer than its Properties name")
    if not widths and all(map(_repeats_its_element, body[:2])):
        atoms = re.sub(r"(?m)^(\s*\S+)\s+\S+", r"\1", atoms)
    numbered = bool(body) and body[0].split()[0].isdecimal()
    if "Properties" not in comment or (numbered and "=species:S:1" in comment):
        atoms = _NUMBERED_SPECIES.sub(_symbol, atoms)
    record = atoms_record(
        next(read_xyz(io.StringIO(f"{len(body)}\n{comment.strip()}\n{atoms}"), 0))
    )
    if numbered and "Z:I:1" not in comment:
        roles = {"positions": "positions", NUMBERED: "atomic_numbers", "cell": "cell"}
        record[DECLARED] = Declaration(roles)
    return record


def _repeats_its_element(line: str) -> bool:
    """GAMESS writes the nuclear charge after the symbol."""
    match = _WITH_CHARGE.match(line)
    return bool(match and species_number(match[1]) == int(match[2]))


def _symbol(match: re.Match[str]) -> str:
    return SYMBOLS[as_species([match[1]], "the first column")[0]]


def _standard_keys(comment: str) -> str:
    """ASE knows these in one letter case, and other programs in any. Some put "::" in names."""
    comment = re.sub(r"(?i)\bproperties\s*=\s*\S+", lambda m: m[0].replace("::", "__"), comment)
    comment = re.sub(
        r"(?i)\b(species:S:1|pos:R:3)", lambda m: m[1][:-4].lower() + m[1][-4:].upper(), comment
    )
    if "species:S" not in comment:
        comment = re.sub(r"(?i)\b(element|symbol)s?:S:1", "species:S:1", comment)
    nested = r"(?i)(?<=lattice=)\[\s*\[[^=]*?\]\s*\]"
    comment = re.sub(nested, lambda m: '"' + re.sub(r"[][,]", " ", m[0]) + '"', comment)
    keys = rf"(?i)(?<!\S)({'|'.join(_STANDARD_KEYS)})(?=\s*=)"
    return re.sub(keys, lambda match: _STANDARD_KEYS[match[1].lower()], comment)
