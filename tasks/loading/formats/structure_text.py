"""Structures written as text: CIF, SDF, XYZ, pymatgen's JSON and language models' lines."""

import json
import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ....symmetry.kinds.clouds.elements import SYMBOLS
from ..errors import BadRowError, brief, is_verdict_on_data
from ..limits import MAX_STRUCTURE_CHARACTERS, check_limit
from ..records.structure import Structure, cell_from_parameters
from ..records.values import as_species
from . import Record
from .xyz import split_frames

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_TRIPLE = rf"{_NUMBER}[ \t]+{_NUMBER}[ \t]+{_NUMBER}"
_LINE_FORMAT = re.compile(rf"^[ \t]*{_TRIPLE}\s*\n\s*{_TRIPLE}\s*\n\s*[A-Z][a-z]?\s", re.MULTILINE)
_COUNTS_LINE = re.compile(r"^[ \d]{6}.*V[23]000[ \t]*$", re.MULTILINE | re.IGNORECASE)
_CIF = re.compile(r"^[ \t]*_(?:cell|atom_site)[_.]", re.MULTILINE | re.IGNORECASE)
_XYZ = re.compile(rf"\s*\d+[ \t]*\n.*\n[ \t]*\w+[ \t]+{_NUMBER}")
_PYMATGEN = re.compile(r'\s*\{(?=.*"matrix")(?=.*"xyz")', re.DOTALL)
_CELL_TAGS = ("length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma")


def parser_for(text: object) -> Callable[[str], Structure] | None:
    if not isinstance(text, str):
        return None
    start = _unix(text[:200_000])
    for pattern, parser in (
        (_PYMATGEN.match, _parse_pymatgen),
        (_CIF.search, parse_cif),
        (_COUNTS_LINE.search, _parse_sdf),
        (_XYZ.match, _parse_xyz),
        (_LINE_FORMAT.search, _parse_lines),
    ):
        if pattern(start):
            return parser
    return None


def parse_structure(text: object, column: str) -> Structure:
    if isinstance(text, str):
        check_length(len(text))
    parser = parser_for(text)
    if parser is None:
        raise BadRowError(f"has no CIF, SDF, XYZ or crystal lines in {column!r}")
    try:
        return parser(_unix(str(text)))
    except BadRowError:
        raise
    except Exception as error:
        if not is_verdict_on_data(error):
            raise
        raise BadRowError(f"has text that is cut off or not valid ({brief(error)})") from error


def check_length(characters: int) -> None:
    check_limit(
        characters, MAX_STRUCTURE_CHARACTERS, "characters of text", "store the atoms as arrays"
    )


def parse_cif(text: str) -> Structure:
    """The sites as listed: no symmetry operation is applied, and nothing is sorted or wrapped."""
    import gemmi

    named = text if re.search(r"(?im)^\s*data_", text) else f"data_row\n{text}"
    for block in gemmi.cif.read_string(named):
        sites = block.find(
            "_atom_site_", ["fract_x", "fract_y", "fract_z", "?type_symbol", "?label"]
        )
        if len(sites):
            break
    else:
        raise BadRowError("has a CIF without fractional atom sites")
    number, string = gemmi.cif.as_number, gemmi.cif.as_string
    parameters = [number(block.find_value(f"_cell_{tag}") or "?") for tag in _CELL_TAGS]
    fractions = np.array([[number(value) for value in sites.column(i)] for i in range(3)]).T
    symbols = [_element(string(name)) for name in sites.column(3 if sites.has_column(3) else 4)]
    return _crystal(parameters, fractions, symbols)


def parse_molfile(text: str) -> Record:
    """The atoms of one SDF record, and its data items."""
    from rdkit import Chem, rdBase

    # The header is three lines, of which writers and CSV round trips drop the blank ones.
    counts = _COUNTS_LINE.search(text)
    header, body = (text[: counts.start()], text[counts.start() :]) if counts else ("", text)
    supplier = Chem.SDMolSupplier()
    with rdBase.BlockLogs():
        supplier.SetData("\n\n\n" * bool(counts) + body + "\n", False, False, False)
        molecule = next(iter(supplier), None)
    if molecule is None:
        raise ValueError("RDKit cannot read the record")
    if not molecule.GetNumAtoms():
        raise BadRowError("has no atoms")
    positions = molecule.GetConformer().GetPositions()
    if re.search(r"(?m)2D\s*$|^.{20}2D", header) and not positions[:, 2].any():
        raise BadRowError("is a 2D drawing, not a 3D structure")
    numbers = np.array([atom.GetAtomicNum() for atom in molecule.GetAtoms()])
    items = {name: molecule.GetProp(name) for name in molecule.GetPropNames()}
    return items | {"positions": positions, "atomic_numbers": numbers}


def _unix(text: str) -> str:
    return text.replace("\r\n", "\n")


def _element(label: str) -> str:
    """Labels such as 'Fe2+', 'FE1a' and 'Ow' start with their element."""
    return label[:2] if label[:2].capitalize() in SYMBOLS else label[:1]


def _crystal(
    parameters: list[float], fractions: NDArray[np.float64], symbols: list[str]
) -> Structure:
    cell = cell_from_parameters(parameters)
    species = as_species(symbols, "the text")
    return Structure(fractions @ cell, species, cell, np.ones(3, bool), oriented=False)


def _parse_lines(text: str) -> Structure:
    """Three lengths, three angles, then a symbol and three fractions per atom."""
    start = _LINE_FORMAT.search(text)
    assert start is not None
    tokens = text[start.start() :].split()
    if (len(tokens) - 6) % 4:
        raise ValueError("the last atom is not complete")
    sites = np.array(tokens[6:]).reshape(-1, 4)
    return _crystal(list(map(float, tokens[:6])), sites[:, 1:].astype(float), sites[:, 0].tolist())


def _parse_pymatgen(text: str) -> Structure:
    stored = json.loads(text)
    stored = stored.get("structure", stored)
    sites, lattice = stored["sites"], stored["lattice"]
    return Structure(
        np.array([site["xyz"] for site in sites], float),
        as_species([site["species"][0]["element"] for site in sites], "the text"),
        np.array(lattice["matrix"], float).reshape(3, 3),
        np.array(lattice.get("pbc", [True] * 3), bool).reshape(3),
    )


def _parse_xyz(text: str) -> Structure:
    first, *others = split_frames(iter(text.splitlines(keepends=True)))
    return _structure(first(), 1 + len(others))


def _parse_sdf(text: str) -> Structure:
    return _structure(parse_molfile(text), len(_COUNTS_LINE.findall(text)))


def _structure(record: Record, frames: int) -> Structure:
    positions, species = record["positions"], record["atomic_numbers"]
    return Structure(positions, species, record.get("cell"), record.get("pbc"), frames=frames)
