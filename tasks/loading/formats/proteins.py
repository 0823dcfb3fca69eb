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
from .structures import UNREAD_OF_PROTEINS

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
_WATERS = ("HOH", "DOD", "WAT", "H2O", "SOL", "TIP", "TIP3", "TIP4", "SPC", "T3P")
_OF_LIFE = {"H": 1, "D": 1, "C": 6, "N": 7, "O": 8, "P": 15, "S": 16}
# gemmi numbers deuterium after the last element.
_SELENIUM, _DEUTERIUM = 34, 119


def pdb(piece: Piece) -> Iterator[Pending]:
    piece.around.unread.add(UNREAD_OF_PROTEINS)
    yield lambda: parse_pdb(piece.text())


def parse_pdb(text: str) -> Record:
    *_, before, last = ["", *text.rsplit("\n", 2)]
    if last[:4] == before[:4] in ("ATOM", "HETA") and len(last) < len(before.rstrip()):
        raise EOFError("its last line is not complete")
    first_model = text.partition("\nENDMDL")[0]
    with suppress(RuntimeError):
        structure = gemmi.read_pdb_string(first_model)
        if gemmi.FlatStructure(structure).elements.all():
            return _record(structure)
    return _record(gemmi.read_pdb_string(first_model, max_line_length=_OLD_LINE_LENGTH))


def parse_mmcif(blocks: Any) -> Record:
    block = next(block for block in blocks if len(block.find_values("_atom_site.Cartn_x")))
    # Only the atoms are needed, and gemmi refuses a file whose other tables disagree with them.
    for category in {*map(str.lower, block.get_mmcif_category_names())} - {"_atom_site."}:
        block.find_mmcif_category(category).erase()
    tags = (f"_atom_site.{tag}" for tag in ("label_alt_id", "type_symbol"))
    if missing := [tag for tag in tags if not len(block.find_values(tag))]:
        block.find_mmcif_category("_atom_site.").loop.add_columns(missing, ".")
    return _record(gemmi.make_structure_from_block(block))


def _record(structure: Any) -> Record:
    del structure[1:]
    if not len(structure) or not structure[0].count_atom_sites():
        raise BadRowError("has no atoms")
    atoms: Any = gemmi.FlatStructure(structure)
    atoms.strings_as_numbers = False
    chains, residues, names = (
        each.astype(str) for each in (atoms.chain_ids, atoms.residue_names, atoms.atom_names)
    )
    numbers, water = _elements(atoms.elements, residues, names), np.isin(residues, _WATERS)
    kept = _first_sites(atoms, chains) & (numbers > 0) & (~water | water.all())
    sequences = (gemmi.one_letter_code([each.name for each in chain]) for chain in structure[0])
    return {
        "positions": atoms.pos[kept],
        "atomic_numbers": numbers[kept],
        "chain": chains[kept],
        "residue": residues[kept],
        "atom_name": names[kept],
        "sequence": ":".join(sequences),
        DECLARED: _DECLARATION,
    }


def _first_sites(atoms: Any, chains: Any) -> Any:
    """gemmi's own method would also drop every atom whose name repeats, as in ASE's files."""
    sites, numbers, codes = atoms.altlocs, atoms.resnums, atoms.icodes
    kept, first = sites == 0, dict[Any, Any]()
    for atom in np.flatnonzero(~kept):
        residue = chains[atom], numbers[atom], codes[atom]
        kept[atom] = first.setdefault(residue, sites[atom]) == sites[atom]
    return kept


def _elements(stored: Any, residues: Any, names: Any) -> Any:
    """With no element column, a name that starts a column early reads CA as calcium."""
    numbers = np.where(stored == _DEUTERIUM, 1, stored).astype(np.int64)
    for atom in np.flatnonzero(~np.isin(numbers, [*_OF_LIFE.values(), _SELENIUM])):
        residue = gemmi.find_tabulated_residue(residues[atom])
        if not numbers[atom] or (residue and residue.is_standard()):
            numbers[atom] = _OF_LIFE.get(names[atom].lstrip("0123456789")[:1], 0)
    return numbers
