"""One label of one sample, split by unit and ready to be learned."""

from weakref import WeakKeyDictionary

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..errors import InputError
from ..kinds.clouds.rows import CloudRows
from ..kinds.clouds.trial.sites import Sites
from ..kinds.images.rows import ImageRows
from ..kinds.images.trial import Pictures
from ..kinds.preparing import Prepared, check_options, prepare
from ..kinds.trial_inputs import Examples
from ..learning.targets import class_target, make_target
from ..options import Options
from ..sample import Clouds, Label, Sample
from ..stats.ids import numbered
from ..stats.seeds import Seed
from ..stats.splits import make_splits
from ..stats.units import MIN_UNITS
from .goal import Goal

MIN_ROWS = 50

_examples: WeakKeyDictionary[object, Examples] = WeakKeyDictionary()


def check_trial(sample: Sample, label: Label, options: Options) -> None:
    """Refuse what a trial cannot do, before anything is trained."""
    if check_options(sample, options).group == "permutation" or sample.data.kind == "vector":
        raise InputError(
            "A trial turns or mirrors clouds, molecules, crystals and images; it has no model "
            "for atom order or plain vectors. `symaudit run` can audit those."
        )
    if options.ordered or options.origin != "centroid":
        raise InputError("A trial centres each row and ignores order; drop `ordered` and `origin`.")
    target = make_target(sample, label, torch.device("cpu"), Seed(options.seed))
    if isinstance(target, str):
        raise InputError(f"No model can learn {label.name!r}: {target}. Choose another label.")
    if (count := int(target.weights.any(1).sum())) < MIN_ROWS:
        raise InputError(
            f"A trial needs {MIN_ROWS} rows with a usable {label.name!r}; there are {count}."
        )


class Problem:
    """`train`, `check` and `test` are labelled rows. The same seed gives every model the same."""

    def __init__(self, sample: Sample, label: Label, options: Options) -> None:
        check_trial(sample, label, options)
        prepared, seed = prepare(sample, options), Seed(options.seed) / "trial"
        self.group, self.device = prepared.rows.group, prepared.rows.device
        self.examples = _examples_of(prepared, seed / "sites")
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
        assert isinstance(self.examples, Sites)
        return self.examples.of_rows(index)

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
        assert isinstance(self.examples, Sites) and isinstance(sample.data, Clouds)
        sites, sizes = self.examples.densities, sample.data.sizes
        owners, place = sites.owners.cpu().numpy(), sites.place.cpu().numpy()
        return label.values[(sizes.cumsum() - sizes)[owners] + place], owners


def _examples_of(prepared: Prepared, seed: Seed) -> Examples:
    rows = prepared.rows
    if isinstance(rows, ImageRows):
        return Pictures(rows)
    assert isinstance(rows, CloudRows)
    if rows not in _examples:
        _examples[rows] = Sites(rows, seed)
    return _examples[rows]
