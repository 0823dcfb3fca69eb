"""PDB and mmCIF, through gemmi. A row is the molecule, without its crystal."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import gemmi
import numpy as np

from ....symmetry.results import Caveat
from ..errors import BadRowError
from ..records import DECLARED, Declaration, Record
from . import Pending
from .piece import Piece

_DECLARATION = Declaration(
    {"positions": "positions", "species": "atomic_numbers"},
    (
        Caveat(
            "protein_parts",
            "Of each structure, the first model is read with all its chains and ligands, without "
            "waters, and with the first of any alternate sites. Choose atoms with --atoms, such "
            "as chain=A or atom_name=CA.",
        ),
    ),
)
# Older files, and some programs, put other things than element and charge after this column.
_OLD_LINE_LENGTH = 72
# What simulation programs call water, beside the names that gemmi knows.
_SOLVENT = ("SOL", "TIP", "TIP3", "TIP4", "SPC", "T3P")


def pdb(piece: Piece) -> Iterator[Pending]:
    yield lambda: parse_pdb(piece.text())


def parse_pdb(text: str) -> Record:
    first_model = text.partition("\nENDMDL")[0]
    with suppress(RuntimeError):
        record = _record(gemmi.read_pdb_string(first_model), known_only=False)
        if record["atomic_numbers"].all():
            return record
    return _record(gemmi.read_pdb_string(first_model, max_line_length=_OLD_LINE_LENGTH))


def parse_mmcif(blocks: Any) -> Record:
    block = next(block for block in blocks if len(block.find_values("_atom_site.Cartn_x")))
    # Only the atoms are needed, and gemmi refuses a file whose other tables disagree with them.
    for category in {*block.get_mmcif_category_names()} - {"_atom_site."}:
        block.find_mmcif_category(category).erase()
    return _record(gemmi.make_structure_from_block(block))


def _record(structure: Any, known_only: bool = True) -> Record:
    del structure[1:]
    structure.remove_alternative_conformations()
    structure.remove_waters()
    if not len(structure) or not structure[0].count_atom_sites():
        raise BadRowError("has no atoms")
    atoms: Any = gemmi.FlatStructure(structure)
    atoms.strings_as_numbers = False
    residues = atoms.residue_names.astype(str)
    # gemmi numbers deuterium after the last element.
    numbers = np.where(atoms.elements == 119, 1, atoms.elements).astype(np.int64)
    kept = ~np.isin(residues, _SOLVENT) & ((numbers > 0) | (not known_only))
    chains = (gemmi.one_letter_code([residue.name for residue in chain]) for chain in structure[0])
    return {
        "positions": atoms.pos[kept],
        "atomic_numbers": numbers[kept],
        "chain": atoms.chain_ids.astype(str)[kept],
        "residue": residues[kept],
        "atom_name": atoms.atom_names.astype(str)[kept],
        "sequence": ":".join(chains),
        DECLARED: _DECLARATION,
    }
