"""A structure written as text in one cell of a table, in any of the formats that we know."""

import ast
import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from ..errors import BadRowError, brief, is_verdict_on_data
from ..records import DECLARED, Record
from ..records.structure import MIXED_SITES, Structure, main_species
from ..records.values import as_species
from .atoms import parse_poscar
from .crystals import crystal, parse_cif
from .structures import COUNTS_LINE, check_length, macromolecule_in, parse_molfile
from .xyz import split_frames

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_TRIPLE = rf"{_NUMBER}[ \t]+{_NUMBER}[ \t]+{_NUMBER}"
LINE_FORMAT = re.compile(rf"^[ \t]*{_TRIPLE}\s*\n\s*{_TRIPLE}\s*\n\s*[A-Z][a-z]?\s", re.MULTILINE)
_CIF = re.compile(r"^[ \t]*_(?:cell|atom_site)[_.]", re.MULTILINE | re.IGNORECASE)
_XYZ = re.compile(rf"\s*\d+[ \t]*\n.*\n[ \t]*\w+[ \t]+{_NUMBER}")
_POSCAR = re.compile(rf".*\n[ \t]*{_NUMBER}.*\n(?:[ \t]*{_TRIPLE}[ \t]*\n){{3}}")
_PDB = re.compile(r"^(?:ATOM  |HETATM).{24}[ \d-]{4}\.\d{3}", re.MULTILINE)
_PYMATGEN = re.compile(r"""\s*\{(?=.*["']sites["'])(?=.*["']species["'])""", re.DOTALL)


def dialect_of(text: object) -> str | None:
    """The name of the text's format."""
    if not isinstance(text, str):
        return None
    start = _unix(text[:200_000])
    return next((name for name, (shows, _) in _DIALECTS.items() if shows(start)), None)


def parser_for(text: object) -> Callable[[str], Structure] | None:
    return _DIALECTS[name][1] if (name := dialect_of(text)) else None


def parse_structure(text: object, column: str) -> Structure:
    if isinstance(text, str):
        check_length(len(text))
    parser = parser_for(text)
    if parser is None:
        raise BadRowError(f"has no CIF, SDF, XYZ, PDB, POSCAR or crystal lines in {column!r}")
    try:
        return parser(_unix(str(text)))
    except BadRowError:
        raise
    except Exception as error:
        if not is_verdict_on_data(error):
            raise
        raise BadRowError(f"has text that is cut off or not valid ({brief(error)})") from error


def _unix(text: str) -> str:
    return text.replace("\r\n", "\n")


def _parse_cif(text: str) -> Structure:
    record = macromolecule_in(text)
    return _structure(record) if record else parse_cif(text)


def _parse_pdb(text: str) -> Structure:
    from .proteins import parse_pdb

    return _structure(parse_pdb(text))


def _parse_lines(text: str) -> Structure:
    """Three lengths, three angles, then a symbol and three fractions per atom."""
    start = LINE_FORMAT.search(text)
    assert start is not None
    tokens = text[start.start() :].split()
    if (len(tokens) - 6) % 4:
        raise ValueError("the last atom is not complete")
    sites = np.array(tokens[6:]).reshape(-1, 4)
    return crystal(list(map(float, tokens[:6])), sites[:, 1:].astype(float), sites[:, 0].tolist())


def printed_dict(text: str) -> Any:
    """As JSON, or as Python prints it."""
    with suppress(ValueError):
        return json.loads(text)
    bare = re.sub(r"\b(?:np\.\w+|array)\(", "(", re.sub(r"\bnp\.(True|False)_", r"\1", text))
    return ast.literal_eval(re.sub(r"\bnan\b", "None", bare.strip()))


def _parse_pymatgen(text: str) -> Structure:
    stored = printed_dict(text)
    stored = stored.get("structure", stored)
    sites, lattice = stored["sites"], stored.get("lattice")
    cell = np.array(lattice["matrix"], float).reshape(3, 3) if lattice else None
    elements, mixed = main_species(
        [[each["element"] for each in site["species"]] for site in sites],
        [[each.get("occu", 1) for each in site["species"]] for site in sites],
    )
    return Structure(
        np.array([site.get("xyz") or np.array(site["abc"]) @ cell for site in sites], float),
        as_species(elements, "the text"),
        cell,
        np.array(lattice.get("pbc", [True] * 3), bool).reshape(3) if lattice else None,
        notes=(MIXED_SITES,) * mixed,
    )


def _parse_xyz(text: str) -> Structure:
    first, *others = split_frames(iter(text.splitlines(keepends=True)))
    return _structure(first(), 1 + len(others))


def _parse_sdf(text: str) -> Structure:
    return _structure(parse_molfile(text), len(COUNTS_LINE.findall(text)))


def _structure(record: Record, frames: int = 1) -> Structure:
    return Structure(
        record["positions"],
        record.get("atomic_numbers"),
        record.get("cell"),
        record.get("pbc"),
        frames=frames,
        notes=record[DECLARED].notes,
        sequence=record.get("sequence"),
    )


# In the order in which they are tried: what shows each, and its parser.
_DIALECTS: dict[str, tuple[Callable[[str], object], Callable[[str], Structure]]] = {
    "pymatgen": (_PYMATGEN.match, _parse_pymatgen),
    "CIF": (_CIF.search, _parse_cif),
    "SDF": (COUNTS_LINE.search, _parse_sdf),
    "XYZ": (_XYZ.match, _parse_xyz),
    "POSCAR": (_POSCAR.match, lambda text: _structure(parse_poscar(text))),
    "PDB": (_PDB.search, _parse_pdb),
    "crystal lines": (LINE_FORMAT.search, _parse_lines),
}
