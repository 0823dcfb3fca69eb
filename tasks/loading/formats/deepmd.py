"""DeePMD's systems: a file for each quantity, with a flat line for each frame."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ....symmetry.results import Caveat
from ..records import DECLARED, Declaration, Record
from ..records.values import species_number
from . import Stretch
from .piece import Piece

_NO_MAP = Caveat(
    "atom_types",
    "No type_map.raw names the elements of the atom types, so the atoms are read as points; "
    "put one beside type.raw.",
)


def frames(piece: Piece) -> Iterator[Stretch]:
    mates = {name: piece.mate(name) for name in piece.mates}
    symbols = np.array(mates.pop("type_map").text().split()) if "type_map" in mates else None
    types = (
        np.array(mates.pop("type").text().split(), float).astype(int) if "type" in mates else None
    )
    if symbols is not None and np.isnan([*map(species_number, symbols)]).any():
        symbols = None  # dpdata writes Type_0 where it knows no element
    periodic = mates.pop("nopbc", None) is None and "box" in mates
    arrays = {name: _lines(mate) for name, mate in mates.items() if name != "box" or periodic}
    count = len(
        arrays["coord"].reshape(-1, 3 * len(types)) if types is not None else arrays["coord"]
    )
    for name, width in {"energy": 1, "box": 9, "force": arrays["coord"].size // count}.items():
        if name in arrays and arrays[name].size != count * width:
            raise ValueError(f"its {name} is not of {count} frames")
    arrays = {
        name: a.reshape(count, -1) for name, a in arrays.items() if a.size and not a.size % count
    }
    roles = {"positions": "coord"} | ({"cell": "box"} if periodic else {})
    as_points = Declaration(roles, (_NO_MAP,) * (symbols is None))
    as_atoms = Declaration(roles | {"species": "symbols"})
    system = piece.file.path.rsplit("/", 1 + (piece.suffix == "npy"))[0]

    def read(row: int) -> Record:
        record: Record = {name: np.array(array[row]) for name, array in arrays.items()}
        # Systems of mixed types give each frame its own, with -1 for no atom.
        own = record.pop("real_atom_types", types)
        real = slice(None) if own is None else own >= 0
        for name in record.keys() & {"coord", "force"}:
            record[name] = record[name].reshape(-1, 3)[real]
        if own is not None:
            record["type_index"] = own[real]
        if own is None or symbols is None:
            return record | {"system_id": system, DECLARED: as_points}
        return record | {
            "symbols": symbols[own[real].astype(int)],
            "system_id": system,
            DECLARED: as_atoms,
        }

    yield Stretch(count, read)


def _lines(piece: Piece) -> Any:
    if piece.suffix == "npy":
        return np.lib.format.open_memmap(piece.on_disk(), "r")
    return np.loadtxt(piece.on_disk(), ndmin=2)
