"""Changed copies of the real sets, saved as files that the flows read like any other."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.parquet

from symaudit.tasks.runtime.environment import home

from .rows import Rows


def saved(name: str, rows: Rows, label: str = "label") -> Path:
    assert rows.species is not None
    columns = {
        "pos": [row.tolist() for row in rows.data],
        "species": [row.tolist() for row in rows.species],
        label: rows.label.tolist(),
    }
    path = home() / "derived" / f"{name}.parquet"
    path.parent.mkdir(exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.table(columns), path)
    return path


def canonicalized(rows: Rows) -> Rows:
    """Each row on its principal axes, the first two pointing to its heavier tail."""

    def frame(points: np.ndarray) -> np.ndarray:
        centred = points - points.mean(0)
        axes = np.linalg.svd(centred, full_matrices=False)[2][:2]
        axes *= np.where(((centred @ axes.T) ** 3).sum(0) < 0, -1, 1)[:, None]
        return np.vstack([axes, np.cross(*axes)])

    return rows.rotated(np.array([frame(points) for points in rows.data]))


def with_isotropic_polarizability(folder: Path, rows: Rows) -> Rows:
    """All of qm7b_dipole, labelled by a third of the trace of its polarizability."""
    column = pyarrow.parquet.read_table(folder / "qm7b_dipole" / "data")["polarizability"]
    tensors = np.array(column.to_pylist()).reshape(-1, 3, 3)
    return replace(rows, label=tensors.trace(axis1=1, axis2=2) / 3, kind="scalar")
