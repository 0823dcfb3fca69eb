"""One label of one sample, split by unit and ready to be learned."""

from weakref import WeakKeyDictionary

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..errors import InputError
from ..kinds.preparing import check_options, find_kind, prepare
from ..kinds.trial_inputs import TrialInputs
from ..learning.targets import class_target, make_target, without_fill_values
from ..options import Options
from ..sample import Label, Sample
from ..stats.ids import numbered
from ..stats.levels import MIN_UNITS
from ..stats.seeds import Seed
from ..stats.splits import make_splits
from .goal import Goal

# Fewer leave under 17 rows to score the models on.
MIN_ROWS = 50

# The models of one trial share their inputs, which take seconds to make.
_inputs: WeakKeyDictionary[object, TrialInputs] = WeakKeyDictionary()


def check_trial(sample: Sample, label: Label, options: Options) -> None:
    """Refuse what a trial cannot do, before anything is trained."""
    kind, _ = find_kind(sample.data, check_options(sample, options).group)
    if not kind.tried:
        raise InputError(f"A trial has no model for {kind.name}; `symaudit run` can audit that.")
    if options.ordered or options.origin != "centroid":
        raise InputError("A trial centres each row and ignores order; drop `ordered` and `origin`.")
    target = make_target(sample, label, torch.device("cpu"), Seed(options.seed))
    if isinstance(target, str):
        raise InputError(f"No model can learn {label.name!r}: {target}. Choose another label.")
    if (count := int(target.weights.any(1).sum())) < MIN_ROWS:
        raise InputError(
            f"A trial needs {MIN_ROWS} rows with a usable {label.name!r}; there are {count}."
        )


class TrialProblem:
    """`train`, `check` and `test` are labelled rows. The same seed gives every model the same."""

    def __init__(self, sample: Sample, label: Label, options: Options) -> None:
        label = without_fill_values(label)
        check_trial(sample, label, options)
        prepared, seed = prepare(sample, options), Seed(options.seed) / "trial"
        self.group, self.device = prepared.rows.group, prepared.rows.device
        if prepared.rows not in _inputs:
            _inputs[prepared.rows] = prepared.rows.trial_inputs(seed / "sites")
        self.inputs = _inputs[prepared.rows]
        values, owners = self._lines_of(sample, label)
        labelled = np.unique(owners[np.isfinite(values).all(1)])
        units = numbered(prepared.units.ids[labelled])
        if units.max() + 1 < MIN_UNITS:
            raise InputError(
                f"Only {units.max() + 1} independent units have a value of {label.name!r}, and a "
                f"trial needs {MIN_UNITS}; give more rows."
            )
        split = make_splits(units, seed / "split")[0]
        train, check, test = (labelled[part] for part in (split.train, split.check, split.test))
        self.goal = Goal.of(label.kind, values, np.isin(owners, train), self.device)
        self.groupings = [
            ids[test] for ids in (prepared.units.ids, prepared.clusters) if ids is not None
        ]
        self.rows = len(labelled)
        self.train, self.check, self.test = (
            torch.as_tensor(part, device=self.device) for part in (train, check, test)
        )

    def lines(self, index: Tensor) -> tuple[Tensor, Tensor]:
        """The goal's lines for the rows `index`, and for each the place of its row in `index`."""
        if self.goal.kind != "atom-vector":
            return index, torch.arange(len(index), device=self.device)
        return self.inputs.lines(index)

    def _lines_of(
        self, sample: Sample, label: Label
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """The label as (lines, components) with NaN where it is missing, and each line's row."""
        rows = np.arange(len(sample))
        if label.kind == "class":
            target = class_target(label.values, torch.device("cpu"))
            assert not isinstance(target, str)
            members = target.values[:, 0].double().numpy()
            return np.where(members.any(1, keepdims=True), members, np.nan), rows
        if label.kind != "atom-vector":
            return label.values.reshape(len(rows), -1), rows
        sizes, _ = sample.data.atoms()
        owners, place = (part.cpu().numpy() for part in self.inputs.atoms())
        return label.values[(sizes.cumsum() - sizes)[owners] + place], owners
