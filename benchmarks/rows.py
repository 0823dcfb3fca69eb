"""Rows for the benchmarks and the tests of the science: real ones, and made-up molecules."""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from symaudit.symmetry.kinds.clouds.data import Clouds
from symaudit.symmetry.kinds.images.data import Images
from symaudit.symmetry.sample import Label, Sample

DEFAULT_FOLDER = Path("../shared/data")
# Per set: its folder, the columns of its rows and species, and its label with the label's kind.
SETS = {
    "qm9": ("qm9/data", "pos", "atomic_symbols", "cv", "scalar"),
    "qm7b_dipole": ("qm7b_dipole/data", "pos", "z", "dipole", "vector"),
    "modelnet10": ("modelnet10/data", "inputs", None, "label", "class"),
    "mnist": ("mnist/data", "image", None, "label", "class"),
    "aspirin": ("rmd17/aspirin", "coords", "nuclear_charges", "forces", "atom-vector"),
}
# Per set of photos, its files. They are labelled by their folders.
PHOTOS = {
    "clothing": "wild/clothing/*/*/*.jpg",
    "blood_smears": "wild/blood_smears/JPEGImages/*.jpg",
    "aerial": "wild/aerial/images/*.tif",
}
PHOTO_SIDE = 72


@dataclass(frozen=True)
class Rows:
    data: list[NDArray[Any]]
    species: list[NDArray[Any]] | None
    label: NDArray[Any]
    kind: str
    images: bool = False
    cell: NDArray[np.float64] | None = None

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: NDArray[np.int64]) -> "Rows":
        species = self.species and [self.species[row] for row in index]
        data = [self.data[row] for row in index]
        cell = None if self.cell is None else self.cell[index]
        return replace(self, data=data, species=species, label=self.label[index], cell=cell)

    def sample(self, units: NDArray[np.int64] | None = None) -> Sample:
        labels = (Label.from_rows("label", self.kind, self.label),)
        if self.images:
            return Sample(Images.from_rows(self.data), labels, units)
        clouds = Clouds.from_rows(self.data, species=self.species, cell=self.cell)
        return Sample(clouds, labels, units)

    def changed(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> "Rows":
        return replace(self, data=[change(row) for row in self.data])

    def some(self, count: int | None, seed: int = 0) -> "Rows":
        return self[np.sort(np.random.default_rng(seed).permutation(len(self))[:count])]

    def turned(self, seed: int, units: NDArray[np.int64] | None = None) -> "Rows":
        """Each row, or each unit, in a uniformly random pose. SciPy draws it, not our groups."""
        units = np.arange(len(self)) if units is None else units
        rng = np.random.default_rng([seed, 1])
        if self.images:
            turns = rng.integers(4, size=units.max() + 1)[units]
            return replace(self, data=list(map(np.rot90, self.data, turns)))
        return self.rotated(Rotation.random(units.max() + 1, rng).as_matrix()[units])

    def partly_turned(self, share: float, seed: int) -> "Rows":
        moved = np.random.default_rng([seed, 3]).permutation(len(self)) < share * len(self)
        matrices = Rotation.random(len(self), np.random.default_rng([seed, 1])).as_matrix()
        return self.rotated(np.where(moved[:, None, None], matrices, np.eye(3)))

    def spun(self, axis: ArrayLike, seed: int) -> "Rows":
        angles = np.random.default_rng([seed, 4]).uniform(0, 2 * np.pi, (len(self), 1))
        return self.rotated(Rotation.from_rotvec(angles * axis / np.linalg.norm(axis)).as_matrix())

    def swiss_roll(self, share: float, seed: int) -> "Rows":
        """Uniform poses, and a class for the `share` of the rows whose old z points most up."""
        matrices = Rotation.random(len(self), np.random.default_rng([seed, 1])).as_matrix()
        upright = matrices[:, 2, 2] > 1 - 2 * share
        return replace(self.rotated(matrices), label=upright.astype(int), kind="class")

    def labelled_by_first_bond(self) -> "Rows":
        upward = [int(row[1, 2] > row[0, 2]) for row in self.data]
        return replace(self, label=np.array(upward), kind="class")

    def rotated(self, matrices: NDArray[np.float64]) -> "Rows":
        label = self.label
        if self.kind in ("vector", "atom-vector"):
            label = np.einsum("rij,r...j->r...i", matrices, label)
        data = [points @ matrix.T for points, matrix in zip(self.data, matrices, strict=True)]
        cell = None if self.cell is None else self.cell @ matrices.mT
        return replace(self, data=data, label=label, cell=cell)

    def copied(self, times: int, noise: float, seed: int) -> tuple["Rows", NDArray[np.int64]]:
        """Noisy copies of each row, and their units. `noise` is a share of the row's spread."""
        units = np.repeat(np.arange(len(self)), times)
        rng, rows = np.random.default_rng([seed, 2]), self[units]
        spreads = [(row if self.images else row - row.mean(0)).std() for row in rows.data]
        data = [
            row + noise * spread * rng.normal(size=row.shape)
            for row, spread in zip(rows.data, spreads, strict=True)
        ]
        return replace(rows, data=data), units

    def dipole_on_z(self) -> "Rows":
        turns = [Rotation.align_vectors([0, 0, 1], vector + 1e-12)[0] for vector in self.label]
        return self.rotated(Rotation.concatenate(turns).as_matrix())


def read(folder: Path, name: str, count: int | None = None, seed: int = 0) -> Rows:
    return _whole(folder, name).some(count, seed)


@cache
def _whole(folder: Path, name: str) -> Rows:
    if name in PHOTOS:
        return _photos(sorted(folder.glob(PHOTOS[name])))
    return _crystals(folder) if name == "mp20" else _table(folder, name)


def _photos(files: list[Path]) -> Rows:
    from PIL import Image

    def reduced(file: Path) -> NDArray[np.uint8]:
        with Image.open(file) as image:
            image.draft("RGB", (2 * PHOTO_SIDE,) * 2)
            small = image.convert("RGB")
        small.thumbnail((PHOTO_SIDE,) * 2)
        return np.asarray(small)

    labels = np.array([file.parent.name for file in files])
    return Rows(list(map(reduced, files)), None, labels, "class", images=True)


def _crystals(folder: Path) -> Rows:
    """mp20 as its CIF parser poses it, with the first cell vector along x."""
    from symaudit.tasks.loading import DataOptions, load, resolve

    options = DataOptions(labels=("formation_energy_per_atom",))
    sample = load(resolve(str(folder / "mp20"), options)[0], options).sample
    clouds = sample.data
    assert isinstance(clouds, Clouds) and clouds.species is not None
    points, species = (
        np.split(part, clouds.sizes.cumsum()[:-1]) for part in (clouds.positions, clouds.species)
    )
    return Rows(points, species, sample.labels[0].values, "scalar", cell=clouds.cell)


def _table(folder: Path, name: str) -> Rows:
    import pyarrow.parquet

    path, column, species, label, kind = SETS[name]
    table = pyarrow.parquet.read_table(folder / path)
    labels = np.array(table[label].to_pylist())
    if column == "image":
        from PIL import Image

        files = (io.BytesIO(cell["bytes"]) for cell in table[column].to_pylist())
        return Rows([np.array(Image.open(file)) for file in files], None, labels, kind, True)
    rows = table[column].combine_chunks()
    ends = rows.value_lengths().to_numpy().cumsum()[:-1]
    points = np.split(rows.flatten().flatten().to_numpy().reshape(-1, 3).astype(float), ends)
    if species is None:
        return Rows(points, None, labels, kind)
    atoms = np.array(table[species].combine_chunks().flatten().to_pylist())
    return Rows(points, np.split(atoms, ends), labels, kind)


def made_up_molecules(count: int, seed: int = 0) -> Rows:
    """Chains of nine heavy atoms and 4 to 14 hydrogens that start roughly along y, as in QM9."""
    rng = np.random.default_rng(seed)

    def unit(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)

    steps = np.zeros((count, 9, 3))
    steps[:, 1] = unit([0, 1, 0] + 0.1 * rng.normal(size=(count, 3)))
    for atom in range(2, 9):
        aside = unit(np.cross(steps[:, atom - 1], rng.normal(size=(count, 3))))
        steps[:, atom] = unit(0.4 * steps[:, atom - 1] + aside)
    heavy = 1.5 * steps.cumsum(1)
    hydrogen = heavy[:, np.arange(14) % 9] + 1.09 * unit(rng.normal(size=(count, 14, 3)))
    points = np.concatenate([heavy, hydrogen], 1)
    species = np.ones((count, 23), int)
    species[:, :9] = rng.choice([6, 6, 6, 6, 7, 8], (count, 9))
    sizes = rng.integers(13, 24, count)
    return Rows(
        [row[:size] for row, size in zip(points, sizes, strict=True)],
        [row[:size] for row, size in zip(species, sizes, strict=True)],
        sizes + rng.normal(size=count),
        "scalar",
    )


def made_up_images(count: int, seed: int = 0, side: int = 16) -> Rows:
    """Smooth random pictures that are brighter at the top, and in class 1 at the left too."""
    rng = np.random.default_rng(seed)
    label, ramp = rng.integers(2, size=count), np.linspace(1, -1, side)
    noise = gaussian_filter(
        rng.normal(size=(count, side, side)), side / 12, mode="wrap", axes=(1, 2)
    )
    pixels = noise / noise.std() + ramp[:, None] + label[:, None, None] * ramp
    return Rows(list(pixels), None, label, "class", images=True)
