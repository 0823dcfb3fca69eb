"""The column whose shared values mark rows that are not independent, such as conformers."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....symmetry.columns import names_no_unit
from ....symmetry.results import Caveat
from ..records.fields import Field, Fields
from .candidates import is_none
from .families import families

_ID = "(id|ids|uid|uuid|index|idx|key|number|no|code)"
_THINGS = (
    "(bulk|slab|molecule|mol|material|compound|protein|ligand|traj|trajectory|scene|video|patient)"
)
# Rows that share one of these are surely related, however few the values.
_IDENTIFIER = re.compile(rf"{_THINGS}({_ID}|name)|[sc]id|trajectory|molecule")
# With few values, one of these is a category: of model, of system, of shape.
_NUMBERED = re.compile(
    r"(mp|pdb|chembl|system|structure|crystal|relaxation|reaction|rxn|run|sim|simulation|episode"
    r"|sequence|clip|object|shape|model|mesh|scan|slide|lesion|study|series|case|subject|person"
    r"|writer|parent|group)(id|uid|uuid|index|idx|key)"
)
# These repeat by accident too, so a few repeats do not make them units.
_DESCRIPTION = re.compile(r"(canonical|isomeric)?smiles|inchi(key)?|(hdf5|json)group")
_SEQUENCE = re.compile(r"(protein|aa|aminoacid)?seq(uence)?")
_LEAST_REPEATED_SHARE = 0.05
# With fewer, the tests cannot hold units out, and a finer column serves better.
_ENOUGH_UNITS = 8

Codes = NDArray[np.int64]


def unit_candidates(fields: Fields, asked: str | None) -> list[Field]:
    if is_none(asked, fields):
        return []
    if asked:
        return [fields.named(asked, "--unit")]
    return [
        field
        for field in fields.all
        if field.classes is None
        and any(
            names.fullmatch(field.key)
            for names in (_IDENTIFIER, _NUMBERED, _DESCRIPTION, _SEQUENCE)
        )
        # Graph libraries wrap an id in a list of one.
        and (field.kind in ("number", "text") or re.search("(id|idx|index)$", field.key))
    ]


def unit_codes(values: Sequence[Any]) -> Codes:
    """Numbers by first appearance. A row without a value is a unit of its own."""
    codes: dict[Any, int] = {}
    keys = ((row,) if names_no_unit(v) else _hashable(v) for row, v in enumerate(values))
    return np.array([codes.setdefault(key, len(codes)) for key in keys])


def choose_unit(
    columns: Mapping[Field, Sequence[Any]], classes: Sequence[Sequence[Any]], *, asked: bool
) -> tuple[str | None, Codes | None, list[Caveat]]:
    """The column asked for, else the coarsest that still gives enough units."""
    class_codes = [unit_codes(values) for values in classes]
    found = []
    sequences = next((field for field in columns if _SEQUENCE.fullmatch(field.key)), None)
    for field, values in columns.items():
        codes = unit_codes(values)
        if asked:
            related = unit_codes(families(values, codes)) if field is sequences else codes
            return field.name, related, []
        is_class = any(np.array_equal(codes, labels) for labels in class_codes)
        if field is not sequences and _groups_rows(field, values, codes) and not is_class:
            found.append((int(codes.max()) + 1, field.name, codes))
    found.sort(key=lambda each: (each[0] < _ENOUGH_UNITS, abs(each[0] - _ENOUGH_UNITS)))
    count, name, best = found[0] if found else (0, None, None)
    shared = f"a value of {name!r}"
    if sequences:
        codes = unit_codes(families(columns[sequences], best))
        if 1 < codes.max() + 1 < (count or len(codes)):
            shared = f"a homologous chain in {sequences.name!r}" + f", or {shared}," * bool(name)
            count, name, best = int(codes.max()) + 1, sequences.name, codes
    if best is None:
        return None, None, []
    message = (
        f"Rows that share {shared} were kept together: {len(best):,} rows in {count:,} units. "
        "Choose another column with --unit."
    )
    return name, best, [Caveat("unit_found", message)]


def _groups_rows(field: Field, values: Sequence[Any], codes: Codes) -> bool:
    count = int(codes.max()) + 1
    if field.kind == "array" and any(value is not None and len(value) > 1 for value in values):
        return False
    if _NUMBERED.fullmatch(field.key) or field.key.endswith("group"):
        return _ENOUGH_UNITS <= count < len(codes)
    least = _LEAST_REPEATED_SHARE if _DESCRIPTION.fullmatch(field.key) else 0
    return count > 1 and 1 - count / len(codes) > least


def _hashable(value: Any) -> Hashable:
    return value if isinstance(value, Hashable) else repr(np.asarray(value, object).tolist())
