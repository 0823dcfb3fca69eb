"""Which columns are labels, and of what kind. Shape alone never makes a label turn."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ....symmetry.errors import InputError, unknown_name
from ....symmetry.results import LABEL_KINDS
from ..records import names
from ..records.fields import Field, Fields

_CLASS = re.compile(
    r"(fine|coarse|class|object|true)?(label|labels|lbl|class|category|cls)(id|name|idx|index)?"
    r"|is(signal)\w*|digit"
)
# In order: a dataset's evident label is in the first of these that it has values for.
_TARGETS = (
    ("y", "target", "targets"),
    *((name,) for name in names.ENERGIES),
    ("formationenergy",),
    ("formationenergyperatom",),
    ("energyperatom",),
    ("dipole", "dipolemoment", "dipoles"),
)


@dataclass(frozen=True)
class LabelSpec:
    """kind: as the user gave it. flag: a column like has_energy that says if a value is valid."""

    field: Field
    kind: str | None = None
    flag: Field | None = None

    def columns(self) -> set[str]:
        return {*self.field.columns, *(self.flag.columns if self.flag else ())}


def asked_labels(fields: Fields, specs: Sequence[str]) -> list[LabelSpec]:
    found: dict[str, LabelSpec] = {}
    for text in specs:
        name, colon, kind = text.rpartition(":")
        if not colon or text in fields.stored:
            name, kind = text, ""
        kind = re.sub(r"[\s_]", "-", kind.strip().lower())
        if kind and kind not in LABEL_KINDS:
            raise unknown_name("label kind", kind, LABEL_KINDS)
        # DeePMD calls its forces "force".
        is_plural = name not in fields.stored and name.removesuffix("s") in fields.stored
        field = fields.named(name.removesuffix("s" * is_plural).strip(), "--label")
        if kind in ("vector", "pseudovector") and field.kind == "number":
            # "dipole" may be the norm, beside the columns of its components.
            parts = (f for f in fields.all if f.joined == "components" and f.key == field.key)
            field = next(parts, field)
        spec = _spec(fields, field, kind or None)
        if found.setdefault(field.name, spec) != spec:
            raise InputError(f"--label gives {field.name!r} two kinds; give one.")
    return list(found.values())


def class_columns(fields: Fields) -> list[Field]:
    single = [field for field in fields.all if field.joined == "no"]
    return [field for field in single if field.classes is not None] or [
        field
        for field in single
        # pymatgen writes the name of its own class into "@class".
        if _CLASS.fullmatch(field.core) and field.kind != "image" and "@" not in field.name
    ]


def evident_labels(fields: Fields) -> list[list[LabelSpec]]:
    """Tiers of labels that a reader would take to be the dataset's target, best first."""
    usable = [field for field in fields.all if field.kind != "image"]
    tiers = [class_columns(fields)]
    tiers += [[field for field in usable if {field.key, field.core} & set(t)] for t in _TARGETS]
    tiers += [[field for field in usable if "energy" in field.words and field.kind == "number"]]
    return [[_spec(fields, field, None) for field in tier] for tier in tiers if tier]


def names_a_class(field: Field) -> bool:
    words = names.words(field.alias)
    return bool(
        _CLASS.fullmatch(field.core)
        or field.core in _TARGETS[0]
        or words[:1] in (("is",), ("has",))
        or {"label", "class", "category", "type", "spacegroup", "group", "id"} & set(words)
    )


def _spec(fields: Fields, field: Field, kind: str | None) -> LabelSpec:
    flag = f"has{field.key}"
    return LabelSpec(field, kind, next((f for f in fields.all if f.key == flag), None))
