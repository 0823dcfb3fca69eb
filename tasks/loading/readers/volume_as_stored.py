"""Volumes for a model: on their own grid, and unpacked only when needed."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ....symmetry.kinds.volumes.model_inputs import StoredVolumes
from ....symmetry.results import Caveat
from ..columns.probe import Probe, path_or_value
from ..columns.reader import Assembly, Reading
from ..records import Row
from ..records.values import as_numbers
from .volume import VolumeReader
from .volume.nifti import read_nifti


class WholeVolumeReader(VolumeReader):
    def start(self, probe: Probe) -> Reading:
        return super().start(probe)._replace(assembly=_WholeVolumes(self, probe))


class _WholeVolumes(Assembly):
    def __init__(self, reader: VolumeReader, probe: Probe) -> None:
        self.reader, self.probe = reader, probe
        self.rows: list[Callable[[], dict[str, Any]] | dict[str, Any]] = []

    def add(self, row: Row) -> None:
        if content := self.reader.file_bytes(row, self.probe):
            _from_file(content)  # refuses a file that is broken or too large
            self.rows.append(partial(_from_file, content))
        else:
            self.reader.read(row, self.probe)
            field = self.reader.field
            self.rows.append({"volume": as_numbers(path_or_value(field, row), field.name)})

    def finish(self) -> tuple[StoredVolumes, list[Caveat]]:
        return StoredVolumes(self.rows), []


def _from_file(content: bytes) -> dict[str, Any]:
    voxels, _ = read_nifti(content)
    return {"volume": voxels[0] if len(voxels) == 1 else voxels}


READER = WholeVolumeReader
