"""Volumes as they were stored, reduced to one small grid."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...errors import InputError
from ...sample import Data, shape_range
from .contents import VolumeContents, contents_of
from .resampling import resized
from .shapes import NoVolumeError, channels_first
from .slices import even_out, spacing_shows

# The share of masks that count their objects along an axis, if their numbers are no categories.
_IN_ORDER = 0.9
# Categories that follow an axis, as the two halves of an organ do, are about as many in each row.
_COUNTS = 3


@dataclass(frozen=True)
class Volumes(Data):
    """cubes: (rows, channels, side, side, side), the central cube of each volume.

    wholes: the same for all of each volume, stretched; None if the cubes are all of them.
    steps: (rows, 3) stored voxels per cell of the cubes. `spaced`: whether they follow the
    `spacings`. `masks`: whether the values were categories, and `objects`: or only told objects
    apart. The other fields hold those of each row's `VolumeContents`.
    """

    cubes: NDArray[np.float32]
    wholes: NDArray[np.float32] | None
    steps: NDArray[np.float64]
    frames: NDArray[np.int64]
    paddings: NDArray[np.int64]
    spacings: NDArray[np.float64]
    scales: NDArray[np.float64]
    spaced: bool = True
    masks: bool = False
    objects: bool = False
    kind = "volume"

    @classmethod
    def from_rows(cls, volumes: Iterable[ArrayLike], spacing: ArrayLike = (1, 1, 1)) -> Self:
        """Take (x, y, z) arrays of any size, one at a time, with any channels first or last."""
        rows: list[VolumeContents] = []
        try:
            rows.extend(contents_of(channels_first(volume), spacing) for volume in volumes)
        except NoVolumeError as error:
            raise InputError(f"Row {len(rows)} {error}; give one (x, y, z) array each.") from None
        return cls.from_contents(rows)

    @classmethod
    def from_contents(cls, rows: Sequence[VolumeContents]) -> Self:
        side = int(np.median([row.whole.shape[1] for row in rows]))
        masks = [row for row in rows if row.names is not None]
        are_masks = 2 * len(masks) > len(rows)
        objects = are_masks and _only_count_objects(masks)
        if are_masks:
            names = {name for row in masks for name in row.names or ()}
            channels = 1 if objects or len(names) < 2 else 1 + min(max(names), 3)
        else:
            channels = int(np.median([len(row.whole) for row in rows if row.names is None]))

        def joined(cubes: Iterable[NDArray[np.float32]]) -> NDArray[np.float32]:
            found = np.zeros((len(rows), channels, side, side, side), np.float32)
            for place, cube in zip(found, cubes, strict=True):
                place[: len(cube)] = resized(cube[:channels], side)
            return found

        spaced = spacing_shows(rows)
        central = [row.spaced if spaced else row.plain for row in rows]
        is_all = all(cube.voxels is row.whole for cube, row in zip(central, rows, strict=True))
        cubes = joined(cube.voxels for cube in central)
        steps = np.array([cube.steps * cube.voxels.shape[1] / side for cube in central])
        spacings = np.array([row.spacing for row in rows])
        if spaced:
            even_out(cubes, spacings, steps)
        return cls(
            cubes,
            None if is_all else joined(row.whole for row in rows),
            steps,
            np.array([row.frame for row in rows]),
            np.array([row.padding for row in rows]),
            spacings,
            np.array([np.resize(row.scales, (channels, 2)) for row in rows]),
            spaced,
            are_masks,
            objects,
        )

    def __len__(self) -> int:
        return len(self.cubes)

    def take(self, index: NDArray[np.int64]) -> Self:
        return replace(self, **{k: v[index] for k, v in vars(self).items() if np.ndim(v)})

    def joined(self, other: Self) -> Self:
        side, channels = min(self.side, other.side), min(len(self.cubes[0]), len(other.cubes[0]))
        return Data.joined(*(each._reduced(side, channels) for each in (self, other)))

    def _reduced(self, side: int, channels: int) -> Self:
        cubes, wholes = (
            np.array([resized(cube, side) for cube in voxels[:, :channels]], np.float32)
            for voxels in (self.cubes, self.cubes if self.wholes is None else self.wholes)
        )
        steps, scales = self.steps * self.side / side, self.scales[:, :channels]
        return replace(self, cubes=cubes, wholes=wholes, steps=steps, scales=scales)

    @property
    def side(self) -> int:
        return self.cubes.shape[2]

    @property
    def shapes(self) -> NDArray[np.int64]:
        """As stored, with any padding."""
        return self.frames + self.paddings.sum(2)

    def sizes_in_words(self) -> str:
        return f"{shape_range(self.shapes)} voxels" + ", as masks" * self.masks


def _only_count_objects(masks: Sequence[VolumeContents]) -> bool:
    """Such numbers tell in which order the voxels were searched, and nothing of the objects."""
    counts = {len(row.names) for row in masks if row.names}
    return len(counts) >= _COUNTS and np.mean([row.in_order for row in masks]).item() >= _IN_ORDER
