"""A split's rows, each in its new pose."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ...symmetry.errors import InputError
from ..loading.errors import BadRowError
from ..loading.formats.arrow import records_of
from ..loading.limits import LimitError
from ..loading.records import Record, Row
from .planning import CopyPlan
from .stored import BATCH_BYTES, StoredSplit, bytes_of

# A photo grows tenfold as PNG, and a row that only names one grows far more.
_MOST_HELD_BYTES = 2 * BATCH_BYTES


class SplitPosing:
    """A row that cannot take a pose as a whole stays as it was, and has no element."""

    def __init__(self, plan: CopyPlan, split: StoredSplit, names: Sequence[str]) -> None:
        self._plan, self._split = plan, split
        # Each split has its own draws. So has a copy of a copy: a flip twice would undo itself.
        key = ascii([plan.seed, *names, plan.output.pose.name]).encode()
        self._draw = plan.mover.drawing(int.from_bytes(hashlib.sha256(key).digest()[:7]))
        self.done = self._unposed = 0
        self._first_fault = ""

    def batches(self, progress: Callable[[float], None]) -> Iterator[pa.RecordBatch]:
        plan = self._plan
        for batch, files in self._split.batches(plan.schema, "last"):
            records = records_of(pa.Table.from_batches([batch.select(plan.needed)]))
            start, held, changes, elements = 0, 0, [], []
            for end, (values, file) in enumerate(zip(records, files, strict=True), 1):
                change, element = self._posed(
                    Row(self.done, 0, f"row {self.done}", values, file=file)
                )
                changes.append(change)
                elements.append(element)
                self.done, held = self.done + 1, held + bytes_of(change)
                if held >= _MOST_HELD_BYTES or end == len(records):
                    yield plan.output.batch(batch[start:end], changes, elements)
                    start, held, changes, elements = end, 0, [], []
                    progress(self.done / self._split.count)

    def notes(self) -> Iterator[str]:
        if self._unposed:
            yield (
                f"{self._unposed:,} row(s) keep their stored pose, and have nothing in "
                f"{self._plan.output.pose.name}; {self._first_fault}."
            )

    def _posed(self, row: Row) -> tuple[Record, np.ndarray[Any, Any] | None]:
        try:
            element = self._draw(row)
            return self._plan.mover.moved(row, element), element
        except LimitError as error:
            raise error.about(row.where) from None
        except BadRowError as error:
            self._unposed += 1
            self._first_fault = self._first_fault or f"{row.where} {error}"
        if self._unposed > self._split.count / 2:
            raise InputError(
                f"Most rows cannot take a pose: {self._first_fault}. Mend the data, or leave "
                "that column out with --drop."
            )
        return self._plan.media.as_stored(row), None
