"""How every column of a dataset takes a turn: what `RandomPose` makes of its first rows."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....symmetry.posing import field_kinds
from ....symmetry.posing.doubts import IMAGE_OR_MASK, STRUCTURE_TEXT, Doubt
from ....symmetry.posing.field_kinds import FieldKind, field_kind
from ....symmetry.posing.fields import RowField, fields_of
from ....symmetry.posing.reading import RowReading
from ..formats.structure_text import parser_for
from ..records import Column, Record, names
from ..records.pictures import open_picture
from ..records.values import is_missing

# Enough to see which lists change their length from row to row.
ROWS_JUDGED = 16
# A file that is not decoded stands for a scan of this shape.
_ANY_SCAN = np.broadcast_to(np.uint8(0), (8, 8, 8))
# Even without its values, a column of lists with one of these words holds nothing else.
_UNMISTAKABLE = {"force", "dipole", "stress", "virial"}


@dataclass(frozen=True)
class ColumnTurning:
    """One field: a column, or the `columns` that a vector is spread over.

    `reason` completes "The column 'a'", if the kind is unknown or unturnable. It is `evident` if
    `RandomPose` does right without being told.
    """

    name: str
    columns: tuple[str, ...]
    kind: FieldKind
    reason: str = ""
    evident: bool = False


def find_turning(
    records: Sequence[Record],
    columns: Mapping[str, Column],
    known: Mapping[str, str],
    *,
    on_grid: bool = True,
    file_named: Callable[[str], bool] = lambda path: False,
) -> list[ColumnTurning]:
    """Each of the `columns` is in one field. One that the `records` lack is judged by its name.

    known: the kinds that the roles and labels settle, or those of `Loaded.turning`.
    on_grid: whether the group moves pixels without blending them.
    file_named: whether a text is the path of an image or scan of the dataset.
    """
    given = {name: field_kind(kind) for name, kind in known.items()}
    dimension = 2 if FieldKind.IMAGE in given.values() else 3
    has_scans = FieldKind.VOLUME in given.values()
    seen: dict[str, list[tuple[RowField, FieldKind | Doubt]]] = defaultdict(list)
    for record in records[:ROWS_JUDGED]:
        values = {
            name: _as_given(record.get(name), column, has_scans, file_named)
            for name, column in columns.items()
        }
        reading = RowReading(fields_of(values, given), dimension, on_grid)
        for field in reading.fields:
            seen[field.name].append((field, reading.kinds[field.name]))
    unread = {it for it in columns if not any(it in record for record in records)}
    return [
        _by_name(name, columns[name]) if name in unread and name not in given else _agreed(found)
        for name, found in seen.items()
    ]


def as_fields(turning: Sequence[ColumnTurning]) -> dict[str, str]:
    """`RandomPose`'s `fields`: all that turns, and what it would otherwise have to ask about."""
    return {it.name: it.kind.value for it in turning if not it.evident}


def _as_given(
    value: Any, column: Column, has_scans: bool, file_named: Callable[[str], bool]
) -> Any:
    """The value as a training script would hold it, as far as its kind depends on that."""
    content = value.get("bytes") or value.get("path") if isinstance(value, dict) else value
    is_path = isinstance(content, str) and (content is not value or file_named(content))
    if column.kind == "other" or not (is_path or isinstance(content, bytes)):
        return None if isinstance(value, dict) else value
    if isinstance(content, bytes) and (picture := _opened(content)):
        return picture
    if has_scans and (not is_path or ".nii" in str(content).lower()):
        return _ANY_SCAN
    from PIL import Image

    return Image.new("L", (8, 8)) if is_path and column.kind == "image" else None


def _opened(content: bytes) -> Any:
    # Bytes may be anything, and Pillow has no one error for that.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        return open_picture(content)
    return None


def _by_name(name: str, column: Column) -> ColumnTurning:
    kinds = field_kinds.kinds_by_name(name)
    if column.kind == "array" and kinds and field_kinds.stems(name) & _UNMISTAKABLE:
        return ColumnTurning(name, (name,), kinds[-1])
    return ColumnTurning(name, (name,), FieldKind.SCALAR, evident=True)


def _agreed(found: Sequence[tuple[RowField, FieldKind | Doubt]]) -> ColumnTurning:
    """By the most rows, since in some a list has the length of a vector by chance."""
    filled = [(it, kind) for it, kind in found if it.spread or not _is_empty(it)] or found
    field = filled[0][0]
    name, columns = field.name, field.columns
    if any(isinstance(it.value, str) and parser_for(it.value) for it, _ in filled):
        is_beside = filled[0][1] is not STRUCTURE_TEXT and field.given is None
        return ColumnTurning(name, columns, FieldKind.UNTURNABLE, STRUCTURE_TEXT.reason, is_beside)
    doubts = [kind for _, kind in filled if isinstance(kind, Doubt)]
    certain = [doubt for doubt in doubts if not doubt.nameable]
    if certain or 2 * len(doubts) >= len(filled):
        doubt = [*certain, *doubts][0]
        kind = FieldKind.UNKNOWN if doubt.nameable else FieldKind.UNTURNABLE
        return ColumnTurning(name, columns, kind, doubt.reason, doubt is IMAGE_OR_MASK)
    [(kind, _)] = Counter(it for _, it in filled if isinstance(it, FieldKind)).most_common(1)
    if kind not in (FieldKind.SCALAR, FieldKind.ATOM_SCALAR):
        return ColumnTurning(name, columns, kind)
    is_named = field_kinds.names_scalars(name) or names.key(name) in names.MAYBE_SPECIES
    may_mislead = len({it.shape for it, _ in filled}) > 1 and not is_named
    is_asked = field.given is not None and bool(field.shape) and not is_named
    return ColumnTurning(name, columns, kind, evident=not (doubts or may_mislead or is_asked))


def _is_empty(field: RowField) -> bool:
    return (not field.shape and is_missing(field.value)) or 0 in field.shape
