"""The columns of the copy: those of the original with their features, and the applied element."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ...symmetry.errors import InputError
from ..loading.formats.arrow import ROLES_KEY, leaves, row_values
from ..loading.records import Record
from .arrow_values import column_of, grafted


@dataclass(frozen=True)
class CopyColumns:
    """types: of each changed leaf; None drops it. classes: for text that becomes a ClassLabel."""

    types: Mapping[str, pa.DataType | None]
    classes: Mapping[str, Sequence[str]]
    pose: pa.Field
    features: Mapping[str, Any]
    roles: Mapping[str, str]

    def batch(
        self, stored: pa.RecordBatch, changes: Sequence[Record], elements: Sequence[Any]
    ) -> pa.RecordBatch:
        columns = {}
        for name, values in zip(stored.schema.names, stored.columns, strict=True):
            changed = {
                leaf: self._leaf(leaf, old, changes)
                for leaf, old in leaves(name, values)
                if leaf in self.types
            }
            if name in self.classes:
                columns[name] = self._codes(name, values)
            elif (column := grafted(name, values, changed)) is not None:
                columns[name] = column
        columns[self.pose.name] = column_of(elements, self.pose.type)
        # `datasets` infers the features that are not stated, or that no longer fit their column.
        info = {"features": {n: feature for n, feature in self.features.items() if n in columns}}
        metadata = {b"huggingface": json.dumps({"info": info}), ROLES_KEY: json.dumps(self.roles)}
        return pa.record_batch(columns, metadata=metadata)

    def _leaf(self, name: str, old: pa.Array, changes: Sequence[Record]) -> pa.Array | None:
        if (stored := self.types[name]) is None:
            return None
        values = [change.get(name) for change in changes]
        new = column_of(values, stored)
        if new.null_count == old.null_count and new.is_null() == old.is_null():
            return new
        count = len(values)
        places = [at + count * (value is None) for at, value in enumerate(values)]
        return pa.concat_arrays([new, _as_type(old, stored)]).take(places)

    def _codes(self, name: str, values: pa.Array) -> pa.Array:
        codes = pc.index_in(values, pa.array(self.classes[name], pa.string()))
        if len(unknown := values.filter(codes.is_null()).drop_null()):
            raise InputError(
                f"{name!r} holds {unknown[0].as_py()[:40]!r}, which the card does not list among "
                "its classes; mend one of the two."
            )
        return codes.cast(pa.int64())


def _as_type(old: pa.Array, stored: pa.DataType) -> pa.Array:
    if old.type == stored:
        return old
    if pa.types.is_struct(stored):  # a path that was blank
        return pa.nulls(len(old), stored)
    if isinstance(old, pa.FixedShapeTensorArray):
        tensors = iter(row_values(old.drop_null()))
        return column_of(
            [next(tensors) if valid else None for valid in old.is_valid().to_pylist()], stored
        )
    return (old.storage if isinstance(old, pa.ExtensionArray) else old).cast(stored)
