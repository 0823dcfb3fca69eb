"""Molecules, crystals and point clouds, from a column of positions and those that go with it."""

from typing import Any

from numpy.typing import NDArray

from .....symmetry.posing.field_kinds import FieldKind
from .....symmetry.results import Caveat
from ...columns.candidates import GENERIC, NAMED, QUALIFIED, UNKNOWN
from ...columns.probe import Probe
from ...columns.reader import Reader, Reading
from ...errors import listed
from ...records import BESIDE, Row, names
from ...records.fields import Field, Fields
from .assembly import CloudAssembly, atoms_column
from .cells import CellReader
from .companions import Companions, find_companions
from .layout import PointLayout, is_fractional

_PREVIEWED = Caveat(
    "picture_beside",
    "Each row has a picture as well as points, and the points were read. For the pictures, give "
    "--column image=image.",
)


class PositionsReader(Reader):
    holds = "positions"

    @staticmethod
    def rank_of(field: Field) -> int | None:
        if field.kind not in ("array", "text"):
            return None
        if is_fractional(field):
            return QUALIFIED if field.words & {*names.PLACES, "abc"} else None
        if field.core in names.POSITIONS:
            return NAMED
        if field.words & names.NOT_POSITIONS or field.key in names.SPECIES | names.MAYBE_SPECIES:
            return None
        if field.words & names.PLACES:
            return QUALIFIED
        if field.core in names.VAGUE:
            return GENERIC
        return UNKNOWN if field.kind == "array" else None

    @staticmethod
    def hint(fields: Fields) -> str:
        points = [f for f in fields.all if f.joined == "components" and f.core in names.POSITIONS]
        hint = "If each row is one atom, add a molecule_id column and drop the lists. "
        return hint if any(field.kind == "number" for field in points) else ""

    def needed(self) -> list[Field]:
        return [self.field, *self._companions.fields(), *atoms_column(self)]

    def makes_needless(self, other: Reader) -> bool:
        is_stored_array = self.field.kind == "array" and self.field.joined == "no"
        return (
            is_stored_array
            and other.field.role != BESIDE
            and (other.rank > QUALIFIED or self.outranks(other))
        )

    def outranks(self, other: Reader) -> bool:
        return other.field.role == BESIDE or (self.rank < GENERIC and other.role == "text")

    def read(self, row: Row, probe: Probe) -> NDArray[Any]:
        return self._layout(probe).bare.frames(row)

    def fits(self, probe: Probe) -> bool:
        if self.rank < GENERIC:
            return bool(probe.tried(self._layout(probe).bare.frames))
        return bool(arrays := probe.arrays(self.field)) and all(map(_looks_like_points, arrays))

    def doubt(self, probe: Probe) -> str:
        if (layout := self._layout(probe)).is_evident():
            return ""
        if self.rank == UNKNOWN:
            return f"Only the shape fits in {listed([self.field.name])}"
        return f"{self.field.name!r} {layout.doubt()}"

    def start(self, probe: Probe) -> Reading:
        read, chosen, caveats = self._layout(probe).settle()
        caveats += [_PREVIEWED] * any(field.role == BESIDE for field in self.fields.all)
        assembly = CloudAssembly(self, read, chosen.get("species"))
        return Reading(assembly, chosen, caveats, kinds=_kinds(read.cell, probe))

    @property
    def _companions(self) -> Companions:
        return find_companions(self.fields, self.options)

    def _layout(self, probe: Probe) -> PointLayout:
        return PointLayout(self, self._companions, probe, self.options)


def _kinds(cell: CellReader | None, probe: Probe) -> dict[str, str]:
    kinds: dict[str, str] = {"species": FieldKind.ATOM_SCALAR}
    if cell is None:
        return kinds
    if cell.fractional:
        kinds["positions"] = FieldKind.FRACTIONAL
    if not any(has_vectors for _, has_vectors in probe.tried(cell.lattice)):
        # The lengths of a box become its vectors, for which only a list has room.
        if cell.fractional or cell.cartesian:
            kinds["cell"] = FieldKind.SCALAR
        elif cell.field.joined != "no":
            kinds["cell"] = FieldKind.UNTURNABLE
    return kinds


def _looks_like_points(array: NDArray[Any]) -> bool:
    if array.ndim != 2 or array.dtype.kind != "f":
        return False
    lines, width = array.shape
    return width == 3 or (lines >= 64 and width == 6) or (lines == 3 and width >= 64)


READER = PositionsReader
