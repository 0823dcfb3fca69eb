"""Structures for a model: no cloud is thinned, and a molecule keeps the box around it."""

from dataclasses import replace
from typing import Any

import numpy as np

from ....symmetry.kinds.clouds.model_inputs import StoredClouds
from ....symmetry.results import Caveat
from ..columns.probe import Probe
from ..columns.reader import Assembly, Reading
from ..errors import BadRowError
from ..limits import MAX_SAMPLE_POINTS, check_limit
from ..records import Row
from .positions import PositionsReader
from .positions.assembly import CloudAssembly, check_structure

# It advises an audit to take another group, while a model can be turned from any pose.
_FOR_AN_AUDIT = "planar"


class WholePositionsReader(PositionsReader):
    def start(self, probe: Probe) -> Reading:
        return with_whole_clouds(super().start(probe))


def with_whole_clouds(reading: Reading) -> Reading:
    return reading._replace(assembly=_WholeClouds(reading.assembly))


class _WholeClouds(CloudAssembly):
    def __init__(self, unused: Assembly) -> None:
        vars(self).update(vars(unused))

    def add(self, row: Row) -> None:
        check_structure(structure := replace(self._read(row), oriented=True))
        if self.structures and (structure.species is None) != (self.structures[0].species is None):
            raise BadRowError("has elements where the rows before it have none, or the reverse")
        if self._wanted:
            structure = self._subset(structure, row)
        self._points += len(structure.positions)
        remedy = f"give --rows {len(self.structures)} or fewer"
        check_limit(self._points, MAX_SAMPLE_POINTS, "points with the rows before it", remedy)
        self.structures.append(structure)

    def finish(self) -> tuple[Any, list[Caveat]]:
        clouds, caveats = super().finish()
        cells = [np.zeros((3, 3)) if row.cell is None else row.cell for row in self.structures]
        return StoredClouds.of(clouds, cells), [c for c in caveats if c.code != _FOR_AN_AUDIT]


READER = WholePositionsReader
