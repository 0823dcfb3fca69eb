"""ASE's own databases and trajectories."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from ..records import Record
from . import Pending
from .piece import Piece

if TYPE_CHECKING:
    from ase import Atoms


def atoms_record(atoms: Atoms) -> Record:
    """Per-frame and per-atom values and stored results, under the names that the file uses."""
    record: Record = {"positions": atoms.positions, "atomic_numbers": atoms.numbers}
    if atoms.cell.array.any():
        record |= {"cell": atoms.cell.array, "pbc": atoms.pbc}
    arrays = {name: values for name, values in atoms.arrays.items() if name != "numbers"}
    extra = atoms.info | arrays | getattr(atoms.calc, "results", {})
    return record | {
        name: value
        for name, value in extra.items()
        if name not in record and not isinstance(value, dict)
    }


def database(piece: Piece) -> Iterator[Pending]:
    import sqlite3
    from contextlib import closing

    from ase.db import connect

    path = piece.on_disk()
    # ASE would write its tables into a database that has none.
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as probe:
        ids = [row[0] for row in probe.execute("SELECT id FROM systems ORDER BY id")]
    with connect(path, type="db", use_lock_file=False) as rows:
        for number in ids:
            yield partial(_database_row, rows, number)


def trajectory(piece: Piece) -> Iterator[Pending]:
    from ase.io.trajectory import TrajectoryReader

    with TrajectoryReader(piece.on_disk()) as frames:
        if len(frames):
            frames[-1]  # a file that was cut off is refused, not sampled
        for index in range(len(frames)):
            yield partial(lambda index: atoms_record(frames[index]), index)


def _database_row(rows: Any, number: int) -> Record:
    row = rows.get(id=number)
    atoms = row.toatoms()
    atoms.info |= {**row.data, **row.key_value_pairs}
    return atoms_record(atoms)
