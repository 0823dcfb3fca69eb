"""One volume per row, as NIfTI or as an array, reduced as soon as it is decoded."""

from .....symmetry.errors import InputError
from .....symmetry.kinds.volumes.contents import VolumeContents, contents_of
from .....symmetry.kinds.volumes.data import Volumes
from .....symmetry.kinds.volumes.shapes import (
    NoVolumeError,
    channels_first,
    grid_shape,
    is_no_image,
)
from .....symmetry.results import Caveat
from .....symmetry.sample import Data
from ...columns.candidates import GENERIC, NAMED, QUALIFIED, UNKNOWN
from ...columns.probe import Probe, path_or_value
from ...columns.reader import Reader, Reading, RowList
from ...errors import BadRowError, listed
from ...limits import MAX_SAMPLE_VOXELS, MAX_VOXELS, check_limit
from ...records import Row, names
from ...records.fields import Field
from ...records.values import as_numbers, is_missing
from .axes import axes_caveats
from .nifti import REMEDY, Header, is_nifti, read_nifti

_HEAD_BYTES = 4096


class VolumeReader(Reader):
    holds = "volumes"

    @staticmethod
    def rank_of(field: Field) -> int | None:
        is_mask = bool(field.words & names.MASKS)
        if field.kind == "image":  # any file; its first bytes tell
            is_named = field.core in names.VOLUMES | names.IMAGES
            return NAMED if is_named else GENERIC if is_mask else QUALIFIED
        if field.kind != "array":
            return None
        if field.core in names.VOLUMES:
            return QUALIFIED
        if field.core in names.IMAGES | names.VAGUE | names.SCANS:
            return GENERIC
        # Text has arrays of labels too, which are not worth a download.
        return UNKNOWN if field.core in names.MASKS - {"label", "labels"} else None

    def fits(self, probe: Probe) -> bool:
        if self.field.kind != "array":
            return any(is_nifti(self.file_bytes(row, probe, _HEAD_BYTES)) for row in probe.rows)
        shapes = [grid for array in probe.arrays(self.field) if (grid := grid_shape(array.shape))]
        return bool(shapes) and (self.rank < GENERIC or all(map(is_no_image, shapes)))

    def outranks(self, other: Reader) -> bool:
        return other.role != self.role and other.field == self.field

    def is_to_blame(self) -> bool:
        return self.rank < NAMED or (self.rank == NAMED and self.field.core in names.VOLUMES)

    def start(self, probe: Probe) -> Reading:
        # The files of one case were counted when it was drawn, but not those that a table names.
        named = any(probe.file_in(self.field, r) and r.file not in probe.files for r in probe.rows)
        cost = (lambda row: getattr(probe.file_in(self.field, row), "size", 0)) if named else None
        return Reading(
            _VolumeList(self, probe), {self.role: self.field}, self._guesses(probe), cost
        )

    def _guesses(self, probe: Probe) -> list[Caveat]:
        name, row = self.field.name, probe.rows[0]
        if self.field.kind == "array" and self.rank == GENERIC:
            message = (
                f"The arrays in {name!r} have three axes of like size, so they are read as "
                f"volumes. For images with that many channels, give --column image={name}."
            )
            return [Caveat("three_axes", message)]
        others = [
            column
            for column, value in row.values.items()
            if isinstance(value, str) and value != row.file and _names_nifti(value, probe)
        ]
        if not others or self.role in self.options.roles():
            return []
        message = (
            f"Each case has several files, and those like {row.file} were read. Choose another "
            f"with --column {self.role}=NAME: {listed(others, 8)}."
        )
        return [Caveat("one_scan", message)]

    def file_bytes(self, row: Row, probe: Probe, most: int | None = None) -> bytes:
        if file := probe.file_in(self.field, row):
            return file.read(0, most and min(most, file.size))
        return value[:most] if isinstance(value := path_or_value(self.field, row), bytes) else b""

    def read(self, row: Row, probe: Probe) -> tuple[VolumeContents, Header | None]:
        if is_missing(value := path_or_value(self.field, row)):
            raise BadRowError(f"has nothing in {self.field.name!r}")
        try:
            if content := self.file_bytes(row, probe):
                voxels, header = read_nifti(content)
                return contents_of(voxels, header.spacing, self.options.side), header
            if isinstance(value, str) and not value.startswith("["):
                raise BadRowError(f"names no NIfTI file of the dataset, {value[:60]!r}")
            array = as_numbers(value, self.field.name)
            check_limit(array.size, MAX_VOXELS, "voxels", REMEDY)
            return contents_of(channels_first(array), side=self.options.side), None
        except NoVolumeError as error:
            raise BadRowError(str(error)) from None


def _names_nifti(path: str, probe: Probe) -> bool:
    return path in probe.files and ".nii" in path[-9:].lower()


class _VolumeList(RowList):
    def __init__(self, reader: VolumeReader, probe: Probe) -> None:
        super().__init__(reader, probe, lambda rows: Volumes.from_contents([r for r, _ in rows]))
        self._held = 0

    def add(self, row: Row) -> None:
        super().add(row)
        self._held += self._rows[-1][0].size
        if self._held > MAX_SAMPLE_VOXELS:
            raise InputError(
                f"Even reduced, the volumes pass the limit of {MAX_SAMPLE_VOXELS:,} voxels in a "
                f"sample; give --rows {len(self._rows) * 9 // 10}, or a smaller --side."
            )

    def finish(self) -> tuple[Data, list[Caveat]]:
        return super().finish()[0], [*axes_caveats([h for _, h in self._rows if h is not None])]


READER = VolumeReader
