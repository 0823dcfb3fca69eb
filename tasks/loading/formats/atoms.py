"""What ASE reads: its own databases and trajectories, and VASP's structures."""

from __future__ import annotations

import io
import json
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import numpy as np

from ....symmetry.errors import InputError
from ....symmetry.kinds.clouds.elements import SYMBOLS
from ..errors import BadRowError
from ..limits import MAX_STRUCTURE_CHARACTERS, ROWS_HELD, check_limit, check_unpacked
from ..records import DECLARED, Declaration, Record
from . import PICKLES, Pending, Stretch
from .piece import Piece

if TYPE_CHECKING:
    from ase import Atoms

_DECLARATION = Declaration({"positions": "positions", "species": "atomic_numbers", "cell": "cell"})
# A process may open an LMDB file only once at a time.
_stores: WeakValueDictionary[Path, Any] = WeakValueDictionary()
_opening = Lock()


def atoms_record(atoms: Atoms) -> Record:
    """Per-frame and per-atom values and stored results, under the names that the file uses."""
    record: Record = {"positions": atoms.positions, "atomic_numbers": atoms.numbers}
    if atoms.cell.array.any():
        record |= {"cell": atoms.cell.array, "pbc": atoms.pbc}
    arrays = {name: values for name, values in atoms.arrays.items() if name != "numbers"}
    extra = atoms.info | arrays | getattr(atoms.calc, "results", {})
    extra = {name: value for name, value in extra.items() if not isinstance(value, dict)}
    own = {name: value for name, value in extra.items() if name not in (*record, "cell")}
    return record | own | {DECLARED: _DECLARATION}


def decoded(stored: dict[str, Any]) -> Any:
    """One object of ASE's JSON. Its own decoder would allocate whatever shape a file claims."""
    if "__ndarray__" in stored:
        shape, _, values = stored["__ndarray__"]
        return np.reshape(values, shape) if len(values) == np.prod(shape) else None
    return stored["array"] if stored.get("__ase_objtype__") == "cell" else stored


def stored_row(stored: Mapping[str, Any]) -> Record:
    """A row as ASE's JSON and LMDB databases keep it."""
    from ase.db.row import AtomsRow

    plain = {"cell": np.zeros((3, 3)), "pbc": [False] * 3, **stored, "constraints": []}
    return _row_record(AtomsRow(plain))


def _row_record(row: Any) -> Record:
    atoms = row.toatoms()
    atoms.info |= {**(row.get("data") or {}), **row.key_value_pairs}
    return atoms_record(atoms)


def database(piece: Piece) -> Iterator[Stretch]:
    import sqlite3

    from ase.db import connect

    path = piece.on_disk()
    # ASE would write its tables into a database that has none.
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as probe:
        ids = [row[0] for row in probe.execute("SELECT id FROM systems ORDER BY id")]
    with connect(path, type="db", use_lock_file=False) as rows:
        yield Stretch(len(ids), lambda index: _row_record(rows.get(id=ids[index])))


def key_value_store(piece: Piece) -> Iterator[Stretch]:
    """Each row is deflated JSON under its number. ASE's backend would trust any size or count."""
    import lmdb

    path = piece.on_disk().resolve()
    with _opening:
        store: Any = _stores.get(path) or lmdb.open(
            str(path), subdir=False, readonly=True, lock=False
        )
        _stores[path] = store
    # A page past the end of the file would end the process.
    if (store.info()["last_pgno"] + 1) * store.stat()["psize"] > path.stat().st_size:
        raise EOFError("pages are missing")
    with store.begin() as rows:
        keys = sorted(filter(bytes.isdigit, rows.cursor().iternext(values=False)), key=int)
        if keys and rows.get(keys[0]).startswith(b"\x80"):
            raise InputError(f"{piece.file.path} holds {PICKLES}.")
        yield Stretch(len(keys), lambda index: _inflated_row(rows.get(keys[index])))


def _inflated_row(value: bytes) -> Record:
    text = zlib.decompressobj().decompress(value, MAX_STRUCTURE_CHARACTERS + 1)
    check_limit(len(text), MAX_STRUCTURE_CHARACTERS, "characters or more", "split it up")
    check_unpacked(ROWS_HELD * len(text), ROWS_HELD * len(value))
    return stored_row(json.loads(text, object_hook=decoded))


def trajectory(piece: Piece) -> Iterator[Stretch]:
    from ase.io.trajectory import TrajectoryReader

    with TrajectoryReader(piece.on_disk()) as frames:
        if len(frames):
            frames[-1]  # a file that was cut off is refused, not sampled
        yield Stretch(len(frames), lambda index: atoms_record(frames[index]))


def poscar(piece: Piece) -> Iterator[Pending]:
    yield lambda: parse_poscar(piece.text(), partial(piece.beside, "POTCAR"))


def parse_poscar(text: str, potcar: Callable[[], bytes | None] = bytes) -> Record:
    """Before VASP 5, only the POTCAR or, by custom, the comment named the elements."""
    from ase.io.vasp import read_vasp_configuration

    lines = [re.split("[!#]", line)[0] for line in text.split("\n")]
    if (counts := lines[5].split())[0].isdecimal():
        titles = re.findall(r"TITEL\s*=\s*\S+\s+(\w+)", (potcar() or b"").decode(errors="replace"))
        lines.insert(5, " ".join(titles or _elements_in(lines[0], len(counts))))
    lines[5] = re.sub(r"[_/]\S*", "", lines[5])  # the potential's name, as in Fe_pv/1a2b
    if sum(abs(int(count)) for count in lines[6].split()) > len(lines):
        raise EOFError("it has fewer atoms than it declares")
    return atoms_record(read_vasp_configuration(io.StringIO("\n".join(lines))))


def _elements_in(comment: str, count: int) -> list[str]:
    """ASE would take the comment "POSCAR" for phosphorus and oxygen."""
    formula = re.fullmatch(r"\s*(?:[A-Z][a-z]?[\d\s_-]*)+", comment)
    found = re.findall("[A-Z][a-z]?", comment) if formula else comment.split()[:count]
    if len(found) != count or not {*found} <= {*SYMBOLS}:
        raise BadRowError("names no elements; list them above the counts, as VASP 5 does")
    return found
