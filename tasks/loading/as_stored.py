"""The rows that an audit would draw, but as a model is to see them: whole, and at their own size.

A reader takes part by a module `ROLE_as_stored` beside it, whose `READER` gives `ModelInputs`.
"""

from collections.abc import Callable
from dataclasses import fields, replace
from importlib import import_module
from importlib.util import find_spec

import numpy as np

from ...symmetry.errors import InputError
from ...symmetry.sample import Label
from .columns.reader import Reader
from .loader import load_target
from .options import DataOptions
from .target import Loaded, Target


def load_as_stored(
    target: Target, options: DataOptions, progress: Callable[[float], None]
) -> Loaded:
    loaded = load_target(target, options, progress, adapted=_keeping_all)
    declared = loaded.origin.classes
    labels = (_with_all_classes(each, declared.get(each.name)) for each in loaded.sample.labels)
    return replace(loaded, sample=replace(loaded.sample, labels=tuple(labels)))


def _keeping_all(reader: Reader) -> Reader:
    if not find_spec(module := f".readers.{reader.role}_as_stored", __package__):
        raise InputError(f"No model can be tested on {reader.holds}; choose others with --column.")
    keeping = import_module(module, __package__).READER
    return keeping(**{each.name: getattr(reader, each.name) for each in fields(reader)})


def _with_all_classes(label: Label, declared: tuple[str, ...] | None) -> Label:
    """A model has a score for each class that is declared, also for those that were not drawn."""
    if label.kind != "class" or not declared or not set(label.classes) <= set(declared):
        return label
    codes = np.array([*map(declared.index, label.classes), -1])
    return replace(label, values=codes[label.values], classes=tuple(declared))
