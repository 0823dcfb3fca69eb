"""Structures from a column of text, such as CIF or SDF."""

from functools import partial

from ....symmetry.posing.field_kinds import FieldKind
from ..columns.candidates import NAMED, UNKNOWN
from ..columns.probe import Probe
from ..columns.reader import Reader, Reading
from ..formats.structure_text import parse_structure, parser_for
from ..records import Row, names
from ..records.fields import Field
from ..records.structure import Structure
from .positions.assembly import CloudAssembly, atoms_column


class TextReader(Reader):
    holds = "structure text"

    @staticmethod
    def rank_of(field: Field) -> int | None:
        if field.kind != "text":
            return None
        return NAMED if field.words & names.STRUCTURE_WORDS else UNKNOWN

    def needed(self) -> list[Field]:
        return [self.field, *atoms_column(self)]

    def read(self, row: Row, probe: Probe) -> Structure:
        return parse_structure(self.field.value(row.values), self.field.name)

    def fits(self, probe: Probe) -> bool:
        return any(parser_for(self.field.value(row.values)) for row in probe.rows)

    def start(self, probe: Probe) -> Reading:
        assembly = CloudAssembly(self, partial(self.read, probe=probe))
        return Reading(assembly, {self.role: self.field}, kinds={self.role: FieldKind.UNTURNABLE})


READER = TextReader
