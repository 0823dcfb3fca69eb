"""Matching a model's classes to those of a label."""

import re
from collections.abc import Sequence

from ...errors import cut_short

_UNNAMED = re.compile(r"label[ _]?\d+", re.IGNORECASE)


def columns_of(classes: Sequence[str], names: Sequence[str] | None, width: int) -> list[int]:
    """For each of a label's `classes`, the place of its score among `width`; -1 if it has none.

    `names` are the model's own, if it has any.
    """
    if names and len(names) == width and not all(map(_UNNAMED.fullmatch, names)):
        return by_name(classes, names)
    if width == len(classes):
        return list(range(width))
    if names is None and all(name.isdecimal() and int(name) < width for name in classes):
        return [int(name) for name in classes]
    return [-1] * len(classes)


def by_name(classes: Sequence[str], names: Sequence[str]) -> list[int]:
    """A name may list synonyms, as ImageNet's "jersey, T-shirt" does. A whole name comes first."""
    places: dict[str, int] = {}
    for spellings in (lambda name: [name], lambda name: [*map(spelled, (name, *name.split(",")))]):
        for place, name in enumerate(names):
            for spelling in spellings(name):
                places.setdefault(spelling, place)
    return [places.get(name, places.get(spelled(name), -1)) for name in classes]


def spelled(name: str) -> str:
    """One spelling for "T-shirt", "t_shirt" and "t shirt", and for "True" and "1"."""
    name = " ".join(re.sub(r"_|(?<=\w)-", " ", name).casefold().split())
    return {"true": "1", "false": "0"}.get(name, name)


def some_of(names: Sequence[str]) -> str:
    shown = ", ".join(repr(cut_short(name.partition(",")[0])) for name in names[:3])
    return shown + f" and {len(names) - 3:,} more" * (len(names) > 3)
