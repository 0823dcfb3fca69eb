"""What `symaudit inspect` says of a sample: what was read, why, and how to have it otherwise."""

import re
import reprlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np

from ...symmetry.errors import InputError
from ...symmetry.kinds.clouds.elements import SYMBOLS
from .errors import listed
from .target import Loaded, Target

_FILES_SHOWN = 10
_COLUMNS_SHOWN = 12
_VALUE_WIDTH = 70


def facts(target: Target, loaded: Loaded) -> dict[str, Any]:
    sample, origin = loaded.sample, loaded.origin
    points, elements = None, []
    with suppress(InputError):
        sizes, species = sample.data.atoms()
        points = [int(sizes.min()), int(sizes.max())]
        elements = (
            [] if species is None else [SYMBOLS[n] for n in np.flatnonzero(np.bincount(species))]
        )
    return {
        "source": target.source,
        "config": target.config,
        "split": target.split,
        "other_configs": list(target.other_configs),
        "other_splits": list(dict.fromkeys([*target.other_splits, *origin.other_splits])),
        "format": origin.format,
        "file_count": len(origin.files),
        "files": origin.files[:_FILES_SHOWN],
        "kind": sample.data.kind,
        "columns": loaded.columns,
        "labels": [label.name for label in sample.labels],
        "unit": loaded.unit,
        "rows_total": loaded.rows_total,
        "rows_used": loaded.rows_used,
        "rows_skipped": loaded.rows_skipped,
        "points": points,
        "elements": elements,
        "first_row": {name: _short(value) for name, value in origin.first_row.values.items()},
        "guesses": [asdict(caveat) for caveat in loaded.warnings],
    }


def in_words(found: dict[str, Any], loaded: Loaded) -> Iterator[tuple[str, str]]:
    """A heading and a text for each line. found: the `facts` of what was loaded."""
    sample, origin = loaded.sample, loaded.origin
    yield "files", f"{len(origin.files):,} of format {origin.format}: {listed(origin.files, 3)}"
    for name in ("config", "split"):
        others = found[f"other_{name}s"]
        yield name, found[name] + f"; --{name} also takes {listed(others, 8)}" * bool(others)
    total = "" if loaded.rows_total is None else f" of {loaded.rows_total:,}"
    yield "rows", f"{loaded.rows_used:,}{total} drawn, {loaded.rows_skipped:,} skipped"
    yield "kind", ", ".join(filter(None, [sample.data.kind, sample.data.sizes_in_words()]))
    if found["elements"]:
        yield "elements", " ".join(found["elements"])
    for role, column in loaded.columns.items():
        yield role, f"{column!r}, {origin.reasons[role]}; --column {role}=NAME"
    for label in sample.labels:
        classes = f" ({listed(label.classes, 5)})" * bool(label.classes)
        yield "label", f"{label.name!r}, {label.kind}{classes}; --label COL[:KIND]"
    if not sample.labels:
        yield (
            "label",
            f"none is evident; --label takes any of {listed(origin.unused, 20) or '(none)'}",
        )
    count = 0 if sample.units is None else len(np.unique(sample.units))
    yield (
        "unit",
        f"{loaded.unit!r}, {count:,} units; --unit COL" if count else "each row; --unit COL",
    )
    yield "first row", origin.first_row.where
    shown = dict.fromkeys([*loaded.columns.values(), *found["labels"], *found["first_row"]])
    for name in [name for name in shown if name in found["first_row"]][:_COLUMNS_SHOWN]:
        yield "", f"{listed([name])} = {found['first_row'][name]}"
    yield from (("guess", f"{each.message} [{each.code}]") for each in loaded.warnings)


def _short(value: Any) -> str:
    value = (value.get("bytes") or value.get("path")) if isinstance(value, dict) else value
    if isinstance(value, bytes):
        return f"{len(value):,} bytes"
    shape = ""
    if isinstance(value, list | np.ndarray):
        with suppress(ValueError):
            shape, first = (
                f"{np.shape(value)} ",
                np.asarray(value)[tuple([slice(7)] * np.ndim(value))],
            )
            value = (first.astype(float).round(4) if first.dtype.kind == "f" else first).tolist()
    text = repr(value[:_VALUE_WIDTH]) if isinstance(value, str) else reprlib.repr(value)
    text = re.sub(r"\s+", " ", shape + text)
    return text if len(text) <= _VALUE_WIDTH else f"{text[: _VALUE_WIDTH - 3]}..."
