"""Why a field can be neither turned nor left alone, and the error that says what to do."""

from dataclasses import dataclass

from ..errors import InputError, cut_short
from .field_kinds import USABLE


@dataclass(frozen=True)
class Doubt:
    """`reason` completes "The field 'a'". It is `nameable` if one of the kinds may be its own."""

    reason: str
    nameable: bool = True

    def error(self, name: str) -> InputError:
        shown = cut_short(name)
        remedy = f"Remove it first, or leave it as it is with fields={ {shown: 'scalar'} }."
        if self.nameable:
            remedy = (
                f"Say how it turns, as in fields={ {shown: 'vector'} }, or give 'scalar' to leave "
                f"it alone. The kinds: {', '.join(USABLE)}."
            )
        return InputError(f"The field {shown!r} {self.reason}. {remedy}")


def unturnable(what: str) -> Doubt:
    return Doubt(f"holds {what}, which cannot be turned", False)


def by_shape(shape: tuple[int, ...]) -> Doubt:
    return Doubt(f"has the shape {shape}, so it may turn with the row")


STRUCTURE_TEXT = unturnable("a structure as text or as an object")
IMAGE_OR_MASK = Doubt("may be an image, which is blended, or a mask, which must not be")
OTHER_MEDIUM = Doubt("holds an image or a scan, on which this group does not act", False)
