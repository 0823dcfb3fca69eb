"""Files of any format as one table, unless Parquet's row groups can be drawn from instead.

The rows are counted in a first pass and the chosen ones parsed in a second, so memory holds only
the sample, and the same rows give the same sample in every format.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...runtime.threads import ahead
from ..containers.files import HeadEnded
from ..errors import BadRowError, NothingToReadError, brief, is_verdict_on_data, reading
from ..formats import Format, Pending, Stretch
from ..formats.mates import mate_columns
from ..formats.piece import Piece
from ..limits import ROWS_HELD, LimitError
from ..records import Column, Row
from ..records.columns import learn_columns
from ..records.names import is_geometry
from .folders import Describe
from .pieces import plan_pieces
from .table import Draw, Request, budget_caveat, no_rows, over_budget

# If none of this many can be parsed, the files are not what their names say.
_ROWS_TO_GIVE_UP_AFTER = 256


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
        pieces: Sequence[Piece],
        form: Format,
        describe: Describe,
        request: Request,
        declared: Mapping[str, Column],
        blocks: Mapping[str, int] | None = None,
    ) -> None:
        """blocks: the archive that each file is from, if only some archives were opened."""
        self._format, self._declared = form, declared
        self._threads = 8 if pieces[0].file.remote else 1
        self._parts, self._draw = self._plan(pieces, request)
        self._describe = partial(describe, one_row_each=self._draw.total == len(pieces))
        if blocks is not None:
            self._parts = [p._replace(cluster=blocks[p.piece.file.path]) for p in self._parts]
            self._draw = replace(self._draw, total=None, clustered=True)
            if self._draw.count < request.rows and not len(request.without):
                self._draw.caveats.append(budget_caveat(self._draw.count, request.budget))
        self.columns: dict[str, Column] = {}
        rows, first = self._all_rows(), []
        for row in rows:
            first.append(row)
            if len(first) >= ROWS_HELD and self._shows_its_columns():
                break
            if len(first) == _ROWS_TO_GIVE_UP_AFTER and not self.columns:
                break
        if all(row.problem for row in first):
            fault = f"{first[0].where} {first[0].problem}"
            remedy = "; mend it, or write it again" * (";" not in fault)
            raise NothingToReadError(f"No row can be read: {fault}{remedy}.")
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
            notes = learn_columns(self.columns, row.values, self._declared)
            self._draw.caveats.extend(set(notes).difference(self._draw.caveats))
            yield row

    def _plan(self, given: Sequence[Piece], request: Request) -> tuple[list[_Part], Draw]:
        plan = plan_pieces(given, self._format, request, self._count)
        pieces, first = list(plan.pieces.values()), given[0].file.path
        counts = np.array(list(ahead(self._count, pieces, self._threads)))
        if not counts.any() and plan.extent in ("heads", "lines"):
            cost = max(sum(piece.size for piece in given), request.budget + 1)
            raise over_budget(first, cost, request.budget)
        one_row_each = plan.extent == "files" and (counts == 1).all()
        starts, total = np.array(list(plan.pieces)), None
        if plan.extent == "all":
            starts, total = counts.cumsum() - counts, int(counts.sum())
        elif one_row_each:
            starts, total = starts >> 32, len(given)
        chosen = request.choose(starts, counts, request.rows, request.generator())
        if not len(chosen):
            raise no_rows(first, request)
        caveats = plan.caveats(self._format, request)
        if plan.held_by_budget and counts.sum() < request.rows and plan.extent != "all":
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
        return sum(each.rows if isinstance(each, Stretch) else 1 for each in self._records(piece))

    def _records(self, piece: Piece) -> Iterator[Pending | Stretch]:
        with reading(piece.file, self._format.name), suppress(HeadEnded):
            yield from self._format.records(piece)

    def _pending(self, piece: Piece, places: list[int]) -> Iterator[tuple[int, Pending]]:
        end = taken = 0
        with closing(self._records(piece)) as records:  # type: ignore[type-var]
            for each in records:
                start, end = end, end + (each.rows if isinstance(each, Stretch) else 1)
                if places[taken] < end:
                    for place in places[taken : (taken := bisect_left(places, end))]:
                        run = isinstance(each, Stretch)
                        yield place, partial(each.read, place - start) if run else each  # type: ignore[union-attr,misc]
                    if taken == len(places):
                        return

    def _rows(
        self, cluster: int, piece: Piece, start: int, numbers: list[int], count: int
    ) -> Iterator[Row]:
        path = piece.file.path
        described = self._describe(path)
        for place, pending in self._pending(piece, [number - start for number in numbers]):
            where = f"row {place} of {path}" if count > 1 else path
            where = where if piece.content is None else f"a row of {path}"
            values, problem = {}, None
            try:
                if not piece.file.size:
                    raise BadRowError("is empty")
                values = pending()
                beside = mate_columns(piece, self._format) if count == 1 and piece.mates else {}
                for name, value in (described | beside).items():
                    values.setdefault(name, value)
            except LimitError as error:
                raise error.about(where) from None
            except BadRowError as error:
                problem = str(error)
            except Exception as error:
                if not is_verdict_on_data(error):
                    raise
                problem = f"is cut off or is not valid {self._format.name} ({brief(error)})"
            yield Row(start + place, cluster, where, values, problem, path)
