"""One row of a program's data as a record: named numbers, texts, arrays and pictures."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from PIL import Image

from ....symmetry.columns import is_absent
from ....symmetry.names import of_items
from ....symmetry.posing.atoms import reads_as_atoms
from ..formats.atoms import atoms_record
from ..formats.objects import flatten
from ..records import Record


def record_of(row: Any) -> Record:
    if reads_as_atoms(row):
        return atoms_record(row)
    if hasattr(row, "_asdict"):
        row = row._asdict()
    elif hasattr(row, "to_dict"):  # as a graph of PyTorch Geometric has
        row = row.to_dict()
    elif is_dataclass(row):
        row = {each.name: getattr(row, each.name) for each in fields(row)}
    if isinstance(row, Mapping):
        return _by_name(row)
    # The items of a list that is one array are numbers or lists themselves.
    has_items = isinstance(row, list) and len(set(map(type, row))) > 1 and not np.isscalar(row[0])
    return _by_place(row if isinstance(row, tuple) or has_items else (row,))


def _by_place(parts: Sequence[Any]) -> Record:
    record: Record = {}
    for name, part in zip(of_items(len(parts)), parts, strict=True):
        name = "image" if name == "data" and isinstance(part, Image.Image) else name
        has_names = isinstance(part, Mapping) or hasattr(part, "to_dict")
        record |= record_of(part) if has_names else _by_name({name: part})
    return record


def _by_name(row: Mapping[Any, Any]) -> Record:
    record: Record = {}
    for key, value in row.items():
        if reads_as_atoms(value):
            record = atoms_record(value) | record
        elif isinstance(value, Mapping) and "bytes" in value:
            record[str(key)] = dict(value)
        else:
            record |= flatten({str(key): _plain(value)})
    return record


def _plain(value: Any) -> Any:
    if isinstance(value, Image.Image):
        # Uncompressed and in its own mode, so that the reader sees it as it would in a file.
        value.save(file := io.BytesIO(), "TIFF", compression="raw")
        return file.getvalue()
    if hasattr(value, "as_dict"):  # as a structure of pymatgen has
        return value.as_dict()
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items()}
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = (value.float() if "bfloat" in str(value.dtype) else value).numpy()
    if isinstance(value, np.ndarray) and (value.dtype == object or not value.ndim):
        value = value.tolist()  # pandas holds nested lists as arrays of arrays
    if isinstance(value, list | tuple):
        return value if not value or isinstance(value[0], int | float) else [*map(_plain, value)]
    if isinstance(value, np.ndarray | str | bytes | float):
        return value
    return None if is_absent(value) else value
