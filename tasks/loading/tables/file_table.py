"""Files of any format but Parquet as one table.

The rows are counted in a first pass and the chosen ones parsed in a second, so memory holds only
the sample, and the same rows give the same sample in every format.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain, islice
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from ....symmetry.errors import InputError
from ..errors import BadRowError, brief, is_verdict_on_data, reading
from ..files import DataFile, ahead
from ..formats import Format, Pending
from ..formats.piece import HeadEnded, Piece
from ..limits import LimitError
from ..records import Column, ColumnKind, Row
from ..records.names import is_geometry
from .folders import folder_columns
from .pieces import plan_pieces
from .table import (
    Draw,
    Request,
    budget_caveat,
    few_blocks_caveats,
    head_caveat,
    no_rows,
    over_budget,
)

_ROWS_THAT_SHOW_THE_COLUMNS = 64
# A column is of the richest kind that one of its values has.
_RICHNESS: dict[ColumnKind, int] = {"other": 0, "number": 1, "text": 2, "array": 3, "image": 4}


class _Part(NamedTuple):
    """The rows chosen from one piece, which holds `rows` of them, numbered from `start`."""

    cluster: int
    piece: Piece
    start: int
    numbers: list[int]
    rows: int


class FileTable:
    def __init__(
        self,
        files: Sequence[DataFile],
        form: Format,
        sidecars: Sequence[DataFile],
        request: Request,
    ) -> None:
        self._format = form
        self._threads = 8 if files[0].remote else 1
        self._parts, self._draw = self._plan(files, request)
        # The folders of a table's shards mean nothing, unless each file is just one row.
        classes = form.classes or self._draw.total == len(files)
        self._describe = folder_columns(files, sidecars, classes)
        self.columns: dict[str, Column] = {}
        rows, first = self._all_rows(), []
        for row in rows:
            first.append(row)
            if len(first) >= _ROWS_THAT_SHOW_THE_COLUMNS and self._shows_its_columns():
                break
        if all(row.problem for row in first):
            raise InputError(f"No row can be read: {first[0].where} {first[0].problem}.")
        self._begun: Iterator[Row] | None = chain(first, rows)

    def draw(self, essential: Collection[str], extra: Collection[str]) -> Draw:
        rows, self._begun = self._begun or self._all_rows(), None
        return replace(self._draw, rows=rows)

    def _shows_its_columns(self) -> bool:
        kinds = {column.kind for name, column in self.columns.items() if is_geometry(name)}
        return bool(self.columns) and kinds != {"other"}

    def _all_rows(self) -> Iterator[Row]:
        parts: Iterator[Iterable[Row]] = (self._rows(*part) for part in self._parts)
        if self._format.access == "single":
            parts = ahead(lambda part: list(self._rows(*part)), self._parts, self._threads)
        for row in chain.from_iterable(parts):
            for name, value in row.values.items():
                kind, known = _kind(value), self.columns.get(name)
                if known is None or _RICHNESS[kind] > _RICHNESS[known.kind]:
                    self.columns[name] = Column(kind)
            yield row

    def _plan(self, files: Sequence[DataFile], request: Request) -> tuple[list[_Part], Draw]:
        plan = plan_pieces(files, self._format, request, self._count)
        pieces = list(plan.pieces.values())
        counts = np.array(list(ahead(self._count, pieces, self._threads)))
        if not counts.any() and plan.extent in ("heads", "lines"):
            raise over_budget(files[0].path, sum(file.size for file in files), request.budget)
        one_row_each = plan.extent == "files" and (counts == 1).all()
        starts, total = np.array(list(plan.pieces)), None
        if plan.extent == "all":
            starts, total = counts.cumsum() - counts, int(counts.sum())
        elif one_row_each:
            starts, total = starts >> 32, len(files)
        numbers = np.concatenate([np.arange(a, a + n) for a, n in zip(starts, counts, strict=True)])
        chosen = request.choose(numbers, request.rows, request.generator())
        if not len(chosen):
            raise no_rows(files[0].path, request)
        caveats = []
        if plan.extent == "heads":
            caveats.append(
                head_caveat(f"{len(pieces)} {self._format.name} file(s)", request.budget)
            )
        elif plan.extent == "files" and plan.held_by_budget:
            caveats += few_blocks_caveats(len(pieces), "files", request)
        if plan.held_by_budget and len(numbers) < request.rows and plan.extent != "all":
            caveats.append(budget_caveat(len(chosen), request.budget))
        parts = np.split(chosen, np.searchsorted(chosen, starts[1:]))
        work = [
            _Part(
                cluster, pieces[cluster], int(starts[cluster]), part.tolist(), int(counts[cluster])
            )
            for cluster, part in enumerate(parts)
            if len(part)
        ]
        clustered = plan.extent != "all" and not one_row_each
        return work, Draw(iter(()), len(chosen), total, clustered, caveats)

    def _count(self, piece: Piece) -> int:
        if self._format.access == "single":
            return 1
        return sum(1 for _ in self._pending(piece))

    def _pending(self, piece: Piece) -> Iterator[Pending]:
        try:
            with reading(piece.file, self._format.name), suppress(HeadEnded):
                yield from self._format.records(piece)
        except LimitError as error:
            raise error.about(piece.file.path) from None

    def _rows(
        self, cluster: int, piece: Piece, start: int, numbers: list[int], count: int
    ) -> Iterator[Row]:
        wanted, path = set(numbers), piece.file.path
        with closing(self._pending(piece)) as records:  # type: ignore[type-var]
            for place, pending in enumerate(islice(records, numbers[-1] - start + 1)):
                if start + place not in wanted:
                    continue
                where = f"row {place} of {path}" if count > 1 else path
                where = where if piece.content is None else f"a row of {path}"
                values, problem = {}, None
                try:
                    if not piece.file.size:
                        raise BadRowError("is empty")
                    values = pending()
                    values |= {k: v for k, v in self._describe(path).items() if k not in values}
                except LimitError as error:
                    raise error.about(where) from None
                except BadRowError as error:
                    problem = str(error)
                except Exception as error:
                    if not is_verdict_on_data(error):
                        raise
                    problem = f"is cut off or is not valid {self._format.name} ({brief(error)})"
                yield Row(start + place, cluster, where, values, problem)


def _kind(value: Any) -> ColumnKind:
    if isinstance(value, list | tuple | np.ndarray):
        return "array"
    if isinstance(value, Number | np.bool_):
        return "number"
    if isinstance(value, bytes | dict):
        return "image"
    return "text" if isinstance(value, str) else "other"
