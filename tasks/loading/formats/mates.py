"""The columns that a row gets from its other files, such as 7.cls and 7.json beside 7.png."""

import json
from contextlib import ExitStack

from ..records import BESIDE, DECLARED, Declaration, Record
from . import DEEPMD, IMAGE, NIFTI, NUMPY, Format, format_of
from .piece import Piece
from .scans import path_or_bytes


def mate_columns(piece: Piece, form: Format) -> Record:
    record: Record = {}
    for name in piece.mates if form is not DEEPMD else ():
        mate = piece.mate(name)
        known = format_of(mate.file.path)
        if mate.suffix == "cls":
            record[name] = mate.text().strip()
        elif mate.suffix == "json" and isinstance(stored := json.loads(mate.text()), dict):
            from .objects import flatten

            record |= flatten(stored)
        elif known is IMAGE:
            record[name] = mate.file.path  # fetched only if this column is the one to audit
        elif known is NIFTI:
            record[name] = path_or_bytes(mate)
        elif known is NUMPY is not form:
            from .array_rows import rows_of
            from .arrays import opened

            with ExitStack() as stack:
                arrays = {
                    n: a for n, a in opened(mate, name, stack).items() if not a.dtype.hasobject
                }
                record |= rows_of(arrays, mate.size, many=True, one_row=True).read(0)
            record[DECLARED] = Declaration({BESIDE: "image"})
    return record
