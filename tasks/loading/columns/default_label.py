"""The label to test when none is asked for."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ....symmetry.errors import InputError
from ....symmetry.results import Caveat
from ....symmetry.sample import Label
from ..errors import listed
from .label_values import NotANumberError, Structures, build_label, is_number_text
from .labels import LabelSpec
from .units import unit_codes


def default_label(
    tiers: Sequence[Sequence[LabelSpec]],
    values: Mapping[LabelSpec, Sequence[Any]],
    structures: Structures,
) -> tuple[list[Label], list[Caveat]]:
    """The one usable label of the best tier that has any."""
    caveats = []
    for tier in tiers:
        usable: list[Label] = []
        for spec in tier:
            try:
                label = build_label(spec, values[spec], structures)
            except NotANumberError as error:
                caveats += [Caveat("label_unread", str(error))] * (spec.field.kind != "array")
            except InputError:
                continue
            else:
                if _is_target(spec, label) and not any(_same_classes(label, o) for o in usable):
                    usable.append(label)
        if len(usable) > 1:
            found = listed((repr(label.name) for label in usable), 6)
            message = f"No label was tested, as several could be the target ({found}); use --label."
            return [], [Caveat("several_labels", message)]
        if usable:
            return usable, caveats[:1]
    return [], caveats[:1]


def _is_target(spec: LabelSpec, label: Label) -> bool:
    if label.kind != "class":
        return bool(np.isfinite(label.values).mean() >= 0.5)
    if spec.field.kind == "array" and not all(map(is_number_text, label.classes)):
        return False  # a list of words holds tags, even when it has only one
    captions = spec.field.kind == "text" and len(label.classes) > max(20, len(label.values) / 2)
    return not captions and len(label.classes) > 1 and bool((label.values >= 0).mean() >= 0.5)


def _same_classes(label: Label, other: Label) -> bool:
    """`label` and `label_name` are one label."""
    return label.kind == other.kind == "class" and np.array_equal(
        unit_codes(label.values.tolist()), unit_codes(other.values.tolist())
    )
