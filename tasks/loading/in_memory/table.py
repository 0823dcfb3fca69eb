"""Rows in memory as a table, of which a seeded sample is read."""

from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any

from ....symmetry.learning.progress import Progress
from ....symmetry.results import Caveat
from ..assembling import Whereabouts, read_sample
from ..limits import ROWS_HELD
from ..options import DataOptions
from ..records import Column, Row
from ..records.columns import learn_columns
from ..tables.table import Draw, Request
from ..target import Loaded
from .holders import Holder, holder_of

_HEAD = Caveat(
    "head_sample",
    "Only the first rows of the stream were read. If the rows are sorted, the sample does not "
    "represent them all; shuffle the stream for a fair one.",
)


class MemoryTable:
    def __init__(self, holder: Holder, request: Request) -> None:
        self._holder = holder
        self._numbers = request.choose(0, holder.count, request.rows, request.generator()).tolist()
        self._caveats = [] if holder.is_whole else [_HEAD]
        self.columns: dict[str, Column] = dict(holder.declared)
        rows = self._rows()
        self._begun: Iterator[Row] | None = chain(list(islice(rows, ROWS_HELD)), rows)

    def draw(self, essential: Collection[str], extra: Collection[str]) -> Draw:
        rows, self._begun = self._begun or self._rows(), None
        total = self._holder.count if self._holder.is_whole else None
        return Draw(rows, len(self._numbers), total, False, self._caveats)

    def _rows(self) -> Iterator[Row]:
        for number, values in zip(self._numbers, self._holder.read(self._numbers), strict=True):
            learn_columns(self.columns, values, self._holder.declared)
            yield Row(number, 0, f"row {number}", values)


def load_rows(data: Any, options: DataOptions, progress: Progress) -> Loaded:
    request = Request(options.rows, options.seed, options.max_download)
    table = MemoryTable(holder_of(data, options.rows), request)
    place = Whereabouts("the data", "memory", paths=[], other_splits=list, pictures={})
    return read_sample([table], place, options, progress)
