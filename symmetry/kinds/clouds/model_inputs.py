"""Molecules, crystals and point clouds for a user's model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ...stats.seeds import Seed
from ..model_inputs import ModelInputs, Row
from ..rows import Arrays
from .arrays import clouds_from
from .data import Clouds, check_coordinates
from .sketches import sketch

# In radians. It moves a coordinate by some ten steps of float32, so that all is rounded anew.
_TINY_TURN = 1e-6
# Of the row's extent. Constants that were once rounded to float32, as e3nn's are, break the
# symmetry by about this much even in float64, and smoothly, so that no tiny turn would show it.
_JITTER = 2.0**-24


@dataclass(frozen=True)
class StoredClouds(ModelInputs):
    fields: ClassVar[Mapping[str, str]] = {
        # The padding is gone, and as "positions" a last atom at (100, 100, 100) would pass for it.
        "positions": "vector",
        "species": "scalar",
        "cell": "cell",
        "pbc": "scalar",
    }
    # The gradients of a potential take about a megabyte for each atom.
    batch_values = 3 * 2048
    rounds = True

    @classmethod
    def of(cls, clouds: Clouds, cell: Any = None) -> Self:
        """`cell` has the cells as given, with the boxes around molecules that `Clouds` drops."""
        check_coordinates(clouds)
        count, ends = len(clouds), clouds.sizes.cumsum()[:-1]
        species = [None] * count if clouds.species is None else np.split(clouds.species, ends)
        cell = clouds.cell if cell is None else cell
        cells = np.broadcast_to(np.asarray(0 if cell is None else cell, np.float64), (count, 3, 3))
        flags = np.zeros((count, 3), bool) if clouds.pbc is None else clouds.pbc
        rows: list[Row] = [
            {"positions": points, "species": numbers, "cell": None}
            | ({"cell": box, "pbc": periodic} if box.any() else {})
            for points, numbers, box, periodic in zip(
                np.split(clouds.positions, ends), species, cells, flags, strict=True
            )
        ]
        return cls(rows)

    @classmethod
    def from_arrays(cls, given: Arrays) -> tuple[Self, Any]:
        if isinstance(given.cell, list) and any(each is None for each in given.cell):
            cells = [np.zeros((3, 3)) if each is None else each for each in given.cell]
            given = replace(given, cell=cells)
        clouds, vectors = clouds_from(given)
        return cls.of(clouds, given.cell), vectors

    @classmethod
    def from_records(cls, records: Sequence[Mapping[str, Any]], given: Arrays) -> tuple[Self, Any]:
        def column(name: str, read: Callable[[Any], Any] = lambda value: value) -> Any:
            values = [record.get(name) for record in records]
            is_given = any(value is not None for value in values)
            return list(map(read, values)) if is_given else getattr(given, name)

        points = column("positions", np.asarray)
        pbc = column("pbc", lambda flags: np.broadcast_to(True if flags is None else flags, 3))
        others = {"species": column("species"), "cell": column("cell"), "pbc": pbc}
        return cls.from_arrays(replace(given, data=points, **others))

    @property
    def kind(self) -> str:
        if any(np.any(self[index].get("pbc")) for index in range(len(self))):
            return "periodic"
        return "point-cloud" if self[0]["species"] is None else "molecule"

    def spoiled(self) -> NDArray[np.bool_]:
        return self._clouds(range(len(self))).spoiled()

    def atoms(self) -> tuple[NDArray[np.int64], NDArray[np.int64] | None]:
        clouds = self._clouds(range(len(self)))
        return clouds.sizes, clouds.species

    def points(self, index: int) -> int:
        return len(self[index]["positions"])

    def nudged(self, row: Row, rng: np.random.Generator) -> Row:
        """The turn grows with the distance from the origin, as float32's steps do."""
        turn = np.eye(3) + np.cross(np.eye(3), _TINY_TURN * rng.normal(size=3))
        points, cell = row["positions"], row["cell"]
        extent = max(np.ptp(points, axis=0).max(), 0 if cell is None else np.abs(cell).max())

        def moved(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
            return vectors @ turn + _JITTER * extent * rng.uniform(-1, 1, vectors.shape)

        if cell is not None:
            cell = moved(cell) * cell.any(1, keepdims=True)
        return row | {"positions": moved(points), "cell": cell}

    def example(self, index: int) -> dict[str, Any]:
        return {"sketch": sketch(self._clouds([index]), 0, Seed(0))}

    def _clouds(self, index: Sequence[int]) -> Clouds:
        rows = [self[number] for number in index]
        return Clouds.from_rows(
            [row["positions"] for row in rows],
            species=None if rows[0]["species"] is None else [row["species"] for row in rows],
            cell=[np.zeros((3, 3)) if row["cell"] is None else row["cell"] for row in rows],
            pbc=[row.get("pbc", np.zeros(3, bool)) for row in rows],
        )


INPUTS = StoredClouds
