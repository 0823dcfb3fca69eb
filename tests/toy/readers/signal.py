import numpy as np

import tests.toy.signals.data as signals
from symaudit.tasks.loading.columns.candidates import NAMED
from symaudit.tasks.loading.columns.reader import Reader, Reading, RowList
from symaudit.tasks.loading.errors import BadRowError
from symaudit.tasks.loading.records.values import as_numbers


class SignalReader(Reader):
    holds = "signals"

    @staticmethod
    def rank_of(field):
        return NAMED if field.kind == "array" and "signal" in field.words else None

    def read(self, row, probe):
        values = as_numbers(self.field.value(row.values), self.field.name)
        if values.ndim != 1 or len(values) < 8:
            raise BadRowError(f"has shape {values.shape} in {self.field.name!r}, not a signal's")
        if not np.isfinite(values).all():
            raise BadRowError(f"has a value in {self.field.name!r} that is not finite")
        return values

    def start(self, probe):
        return Reading(RowList(self, probe, signals.Signals.from_rows), {self.role: self.field})


READER = SignalReader
