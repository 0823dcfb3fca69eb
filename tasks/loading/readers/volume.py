"""One array of three like axes per row."""

import numpy as np

from ....symmetry.kinds.volumes.data import Volumes
from ....symmetry.results import Caveat
from ..columns.candidates import GENERIC, QUALIFIED
from ..columns.probe import Probe
from ..columns.reader import Reader, Reading, RowList
from ..errors import BadRowError
from ..records import Row, names
from ..records.fields import Field
from ..records.values import as_numbers

# Satellites have up to 13 bands, and spectral cameras far more bands than this times their side.
_FEWEST_SLICES, _MOST_OBLONG = 16, 4


class VolumeReader(Reader):
    holds = "volumes"

    @staticmethod
    def rank_of(field: Field) -> int | None:
        if field.kind != "array":
            return None
        if field.core in names.VOLUMES:
            return QUALIFIED
        return GENERIC if field.core in names.IMAGES | names.VAGUE else None

    def read(self, row: Row, probe: Probe) -> tuple[int, ...]:
        array = as_numbers(self.field.value(row.values), self.field.name)
        shape = tuple(side for side in array.shape if side > 4 or array.ndim == 3)
        if len(shape) != 3 or min(shape) <= 4:
            raise BadRowError(f"has shape {array.shape} in {self.field.name!r}, not a volume's")
        return shape

    def fits(self, probe: Probe) -> bool:
        shapes = probe.tried(lambda row: self.read(row, probe))
        return bool(shapes) and (self.rank < GENERIC or all(map(_is_no_image, shapes)))

    def outranks(self, other: Reader) -> bool:
        return other is not self and other.field == self.field

    def is_to_blame(self) -> bool:
        return self.rank < QUALIFIED

    def start(self, probe: Probe) -> Reading:
        name = self.field.name
        message = (
            f"The arrays in {name!r} have three axes of like size, so they are read as volumes. "
            f"For images with that many channels, give --column image={name}."
        )
        assembly = RowList(self, probe, lambda shapes: Volumes(np.array(shapes)))
        caveats = [Caveat("three_axes", message)] * (self.rank == GENERIC)
        return Reading(assembly, {self.role: self.field}, caveats)


def _is_no_image(shape: tuple[int, ...]) -> bool:
    least, most = min(shape), max(shape)
    return least == most or (least >= _FEWEST_SLICES and most <= _MOST_OBLONG * least)


READER = VolumeReader
