"""The kinds of field that the roles and the user's --label settle."""

from collections.abc import Iterable
from contextlib import suppress

from ...symmetry.errors import InputError
from ...symmetry.posing.field_kinds import FieldKind, field_kind
from ..loading.columns.reader import Reading
from ..loading.records.fields import Fields


def role_kinds(reading: Reading) -> dict[str, str]:
    """The data's own column comes first."""
    return {field.name: reading.kinds.get(role, role) for role, field in reading.fields.items()}


def asked_kinds(fields: Fields, labels: Iterable[str], *, lenient: bool) -> dict[str, str]:
    """From COL:KIND, with any kind of `RandomPose`. If `lenient`, COL may be another config's."""
    kinds: dict[str, str] = {}
    for text in labels:
        name, colon, spelled = text.rpartition(":")
        if not colon or text in fields.stored:
            name, spelled = text, ""
        kind = field_kind(spelled) if spelled else None
        with suppress(*[InputError] * lenient):
            inner = [leaf for leaf in fields.stored if leaf.startswith(f"{name}.")]
            found = [fields.named(each, "--label") for each in inner or [name.strip()]]
            # "dipole" may be the norm, beside the columns of its components.
            if kind != FieldKind.SCALAR and found[0].kind == "number":
                spread = [f for f in fields.all if f.joined == "components"]
                found = [f for f in spread if f.key == found[0].key][:1] or found
            kinds |= {each.name: kind for each in found if kind}
    return kinds
