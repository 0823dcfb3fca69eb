"""The column that `--by` names, whose values tell where each row is from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....symmetry.columns import single_values, source_names
from ....symmetry.errors import InputError
from ..records.fields import Field


def build_sources(field: Field, values: Sequence[Any]) -> NDArray[np.str_]:
    what = f"--by {field.name!r}"
    values = single_values(values, what)
    if all(value is None for value in values):
        raise InputError(f"{what} has no single value in any sampled row; choose another column.")
    if field.classes:
        # `datasets` stores a class as its number, and an unlabelled row as -1.
        names: dict[Any, str | None] = {-1: None, **dict(enumerate(field.classes))}
        values = [names.get(value, value) for value in values]
    return source_names(values, what)
