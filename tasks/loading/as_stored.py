"""The rows that an audit would draw, but as a model is to see them: whole, and at their own size.

A reader takes part by a module `ROLE_as_stored` beside it, whose `READER` gives `ModelInputs`.
"""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import fields, replace
from importlib import import_module
from importlib.util import find_spec

import numpy as np

from ...symmetry.errors import InputError
from ...symmetry.sample import Label
from .columns.reader import Reader
from .columns.selection import Selection, select
from .loader import _draw, _read
from .options import DataOptions
from .peek import refuse_text
from .readers import find_readers
from .records.fields import Fields
from .sources.address import Address
from .sources.layout import Layout
from .sources.listing import list_files
from .tables.opening import open_split
from .tables.table import Request
from .target import Loaded, Target


def load_as_stored(
    target: Target, options: DataOptions, progress: Callable[[float], None]
) -> Loaded:
    with ExitStack() as stack:
        address = Address(target.source, target.location, target.revision)
        listing = stack.enter_context(list_files(address))
        split = (listing, Layout(listing), target.config, target.split)
        refuse_text(*split, options)
        request = Request(options.rows, options.seed, options.max_download)
        opened = stack.enter_context(open_split(*split, request))
        table = opened.table(request)
        opened.other_splits()  # refuses a split that the files turned out not to have

        def selected() -> Selection:
            readers = find_readers(Fields(table.columns), options, listing.source)
            return select(list(map(_keeping_all, readers)))

        first = selected()
        loaded = _read(*_draw([table], first), table, opened, listing, progress)
        # Without a schema, a column such as the cell may first show in a late row.
        if (final := selected()) != first:
            loaded = _read(*_draw([table], final), table, opened, listing, progress)
    declared = {spec.field.name: spec.field.classes for spec in final.specs()}
    labels = (_with_all_classes(each, declared.get(each.name)) for each in loaded.sample.labels)
    sample = replace(loaded.sample, labels=tuple(labels))
    return replace(loaded, sample=sample, warnings=opened.caveats + loaded.warnings)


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
