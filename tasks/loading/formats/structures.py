"""SDF and CIF files, cut into their records."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from ..errors import BadRowError
from ..limits import MAX_STRUCTURE_CHARACTERS, check_limit
from ..records import DECLARED, Declaration, Record
from . import Pending
from .crystals import cif_blocks, parse_cif
from .delimited import typed
from .piece import Piece

COUNTS_LINE = re.compile(r"^[ \d]{6}.*V[23]000[ \t]*$", re.MULTILINE | re.IGNORECASE)
UNREAD_OF_PROTEINS = "headers, waters, residue numbers, B-factors, alternate sites and later models"
_MMCIF = re.compile(r"_(?i:atom_site\.cartn_x)")
_MOLECULE = Declaration({"positions": "positions", "species": "atomic_numbers"})
_CRYSTAL = Declaration({"text": "cif"})


def check_length(characters: int) -> None:
    check_limit(
        characters, MAX_STRUCTURE_CHARACTERS, "characters of text", "store the atoms as arrays"
    )


def sdf(piece: Piece) -> Iterator[Pending]:
    record: list[str] = []
    with piece.lines("replace") as lines:
        for line in lines:
            if line.startswith("$$$$"):
                yield partial(_molecule, record, piece.around.verbatim)
                record = []
            else:
                record.append(line)
    if any(line.startswith("M  END") for line in record):
        yield partial(_molecule, record, piece.around.verbatim)
    elif "".join(record).strip():
        raise EOFError("the last record has no 'M  END' line in UTF-8 text")


def parse_molfile(text: str, verbatim: bool = False) -> Record:
    """The atoms of one SDF record, and its data items."""
    from rdkit import Chem, rdBase

    # The header is three lines, of which writers and CSV round trips drop the blank ones.
    counts = COUNTS_LINE.search(text)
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
    items = {name: typed(molecule.GetProp(name), ",", verbatim) for name in molecule.GetPropNames()}
    if verbatim:
        bonds = list(molecule.GetBonds())
        ends = [(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in bonds]
        items = {
            "title": header.partition("\n")[0].strip() if header.count("\n") == 3 else "",
            "bond_index": np.array(ends, np.int32).reshape(-1, 2).T,
            "bond_orders": np.array([bond.GetBondTypeAsDouble() for bond in bonds]),
            "formal_charges": np.array([atom.GetFormalCharge() for atom in molecule.GetAtoms()]),
        } | items
    return items | {"positions": positions, "atomic_numbers": numbers, DECLARED: _MOLECULE}


def cif(piece: Piece) -> Iterator[Pending]:
    """One row per data block that lists atoms; journals put their own block first."""
    block: list[str] = []
    has_sites, in_text, count = False, False, 0
    with piece.lines("replace") as lines:
        for line in lines:
            in_text ^= line[0] == ";"
            start = "" if in_text else line.lstrip()[:16].lower()
            if start.startswith("data_") and has_sites:
                yield partial(_block, block, piece)
                block, has_sites, count = [], False, count + 1
            has_sites |= start in ("_atom_site_fract", "_atom_site.fract", "_atom_site.cartn")
            block.append(line)
    if not count:
        yield partial(_block, block, piece)
    elif has_sites or any(line.startswith("_cell") for line in block):
        if "cif" in (last := _block(block, piece)):
            parse_cif(last["cif"])  # a file that was cut off is refused, not sampled
        yield last.copy


def _molecule(lines: list[str], verbatim: bool) -> Record:
    check_length(sum(map(len, lines)))
    return parse_molfile("".join(lines), verbatim)


def _block(lines: list[str], piece: Piece) -> Record:
    text = "".join(lines)
    if protein := macromolecule_in(text):
        piece.around.unread.add(UNREAD_OF_PROTEINS)
    return protein or {"cif": text, DECLARED: _CRYSTAL}


def macromolecule_in(text: str) -> Record | None:
    """None for the CIF of a crystal."""
    if not _MMCIF.search(text):
        return None
    from .proteins import parse_mmcif

    return parse_mmcif(cif_blocks(text))
