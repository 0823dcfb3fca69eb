"""How each field of one row takes a turn: as the user says, else by its name and then its shape.

A shape alone never makes a label turn. It only stops one from being left alone unasked.
"""

from functools import cached_property

from .. import names
from .beside_grids import kind_beside_grid
from .beside_points import kind_beside_points
from .containers import is_file
from .doubts import Doubt, unturnable
from .field_kinds import FieldKind
from .fields import RowField
from .subject import NAMED, OF_A_MASK, RowSubject, grid_rank

_REFUSALS = {
    FieldKind.UNKNOWN: Doubt("may turn with the row, and is marked 'unknown'"),
    FieldKind.UNTURNABLE: Doubt("depends on the pose, and cannot be turned", False),
}


class RowReading(RowSubject):
    @cached_property
    def kinds(self) -> dict[str, FieldKind | Doubt]:
        found = {field.name: self._kind(field) for field in self.fields}
        # JARVIS says row by row whether its coordinates are fractions.
        flags = (it for it in self.fields if it.name.lower().endswith("cartesian") and not it.shape)
        flag = next((it for it in flags if names.key(it.alias) == "cartesian" and it.numbers), None)
        if flag and self.places and not isinstance(found[self.places.name], Doubt):
            found[self.places.name] = FieldKind.POSITIONS if flag.array else FieldKind.FRACTIONAL
        return found

    def _kind(self, field: RowField) -> FieldKind | Doubt:
        if field.given and field.given not in _REFUSALS:
            return field.given
        if field.given and not self.reorders:
            return _REFUSALS[field.given]
        if names.APPLIED_POSE.fullmatch(field.name):
            return FieldKind.SCALAR
        is_image = isinstance(field.value, bytes) and grid_rank(field.alias) in (NAMED, OF_A_MASK)
        if is_image or is_file(field.value):
            return FieldKind.SCALAR if self.reorders else unturnable("a file that is not decoded")
        if self.grid is not None and not self.reorders:
            return kind_beside_grid(field, self)
        if field.value is None or isinstance(field.value, int | float):
            return FieldKind.SCALAR
        return kind_beside_points(field, self)
