"""How a report holds the dataclass of a result: as a model derived from it, field by field.

So a new field reaches the report by itself. Keys that a later release wrote are kept as well.
"""

import math
from dataclasses import MISSING, fields, is_dataclass
from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import Annotated, Any, cast, get_args, get_origin, get_type_hints

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat, create_model

_Figure = Annotated[
    float | None,
    AfterValidator(lambda value: value if value is not None and math.isfinite(value) else None),
]


class Stored(BaseModel):
    model_config = ConfigDict(
        extra="allow",
        from_attributes=True,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )


def stored(annotation: Any) -> Any:
    """The type that stands for this one in a report."""
    if annotation in (float, float | None):
        return FiniteFloat if annotation is float else _Figure
    if is_dataclass(annotation):
        return _model(cast(Any, annotation))
    if get_origin(annotation) is UnionType:
        return reduce(or_, map(stored, get_args(annotation)))
    if arguments := get_args(annotation):
        return get_origin(annotation)[tuple(map(stored, arguments))]
    return annotation


@cache
def _model(result: Any) -> type[Stored]:
    hints, held = get_type_hints(result), {}
    for each in fields(result):
        rules, annotation = dict(each.metadata.get("report", {})), hints[each.name]
        if rules.pop("omit", False):
            continue
        if rules.pop("optional", False):
            annotation |= None
        if each.default is not MISSING:
            rules["default"] = each.default
        elif get_origin(annotation) is list and "min_length" not in rules:
            rules["default"] = []
        elif type(None) in get_args(annotation):
            rules["default"] = None
        held[each.name] = (stored(annotation), Field(**rules))
    check = {"model_post_init": lambda self, _: result.__post_init__(self)}
    base = type("Checked", (Stored,), check) if hasattr(result, "__post_init__") else Stored
    model: type[Stored] = create_model(result.__name__, __base__=base, **cast(Any, held))
    # Dask and users pickle reports, and pickle finds a class by its module and name.
    globals()[result.__name__] = model
    return model
