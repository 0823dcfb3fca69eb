"""The label's metric as stored, turned and averaged over the poses."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax, stdtrit

from ...results import Caveat
from ...sample import Label
from ...stats.intervals import LEVEL
from .classes import by_name, columns_of, some_of
from .orbits import Answer
from .outputs import Output, OutputShapeError, Values
from .results import LabelScores, SquaredErrors

# Scores on fewer of the labelled rows would not be those of the dataset.
_LEAST_MATCHED = 0.9
# Probabilities in half precision sum to 1 within this.
_SUM_TOLERANCE = 0.02


class UnscoredError(ValueError):
    """The verdict stands, but there can be no scores."""


class LabelTally:
    """Gathers the errors of each row. With `whole`, the stored pose is one of a small group's."""

    metric = "mae"

    def __init__(self, label: Label, output: Output, *, whole: bool) -> None:
        self.label, self.output, self.whole = label, output, whole
        self.caveats: list[Caveat] = []
        self.index: list[int] = []
        # Per row: the count of its numbers; three sums of losses; four of squares.
        self.lines: list[list[float]] = []

    def add(self, index: int, stored: Answer, turned: list[Answer]) -> None:
        values = [answer[self.output.name] for answer in (stored, *turned)]
        if (pair := self.compared(index, values)) is None:
            return
        predicted, target = pair
        first, orbit = predicted[:1], predicted if self.whole else predicted[1:]
        mean = orbit.mean(0, keepdims=True)
        losses = [self.loss(each, target).mean() for each in (first, orbit, mean)]
        offsets = (first - target, orbit - target, mean - target, orbit - mean)
        squares = [np.square(each).sum(1).mean() for each in offsets]
        self.index.append(index)
        self.lines.append([self.weight(target), *losses, *squares])

    def compared(self, index: int, values: list[Values]) -> tuple[Values, Values] | None:
        """(poses, numbers) predictions and their target, unless the row has none."""
        raise NotImplementedError

    def loss(self, predicted: Values, target: Values) -> Values:
        return np.abs(predicted - target).sum(1)

    def weight(self, target: Values) -> float:
        return target.size

    def scores(self, units: Values | None) -> LabelScores:
        """Rows that share one of `units` count as one in the interval."""
        if not self.lines:
            raise UnscoredError(f"The label {self.label.name!r} has no value in these rows.")
        weights, *sums = np.array(self.lines).T
        stored, turned, averaged, *squares = (float(each.sum() / weights.sum()) for each in sums)
        squared = SquaredErrors(**dict(zip(SquaredErrors.__annotations__, squares, strict=True)))
        cost = turned - stored
        ids = np.unique(self.index if units is None else units[self.index], return_inverse=True)[1]
        residuals = np.bincount(ids, sums[1] - sums[0] - cost * weights) / weights.sum()
        low = high = None
        if (count := len(residuals)) > 1:
            half = float(stdtrit(count - 1, 1 - LEVEL / 2) * count**0.5 * residuals.std(ddof=1))
            low, high = cost - half, cost + half
        return LabelScores(
            label=self.label.name,
            metric=self.metric,
            stored=self.shown(stored),
            turned=self.shown(turned),
            averaged=self.shown(averaged),
            cost=cost,
            cost_low=low,
            cost_high=high,
            share=squared.variance / squared.turned if squared.turned else 0.0,
            squared=squared,
        )

    def shown(self, loss: float) -> float:
        return loss


class NumberTally(LabelTally):
    def __init__(
        self, label: Label, output: Output, first: Sequence[Values], *, whole: bool
    ) -> None:
        """`first` are the outputs for the stored rows."""
        super().__init__(label, output, whole=whole)
        self.targets = list(label.values)
        if label.kind == "atom-vector":
            self.targets = np.split(label.values, np.cumsum([*map(len, first)])[:-1])
        for values, target in zip(first, self.targets, strict=True):
            if values.size != target.size:
                raise OutputShapeError(
                    f"The model's {output.name} has {values.size:,} numbers for a row, and the "
                    f"label {label.name!r} has {target.size:,}; give the label that it predicts."
                )

    def compared(self, index: int, values: list[Values]) -> tuple[Values, Values] | None:
        target = self.targets[index].ravel()
        return (
            (np.reshape(values, (len(values), -1)), target) if np.isfinite(target).all() else None
        )

    def scores(self, units: Values | None) -> LabelScores:
        scores = super().scores(units)
        known = np.concatenate([self.targets[index].ravel() for index in self.index])
        if scores.squared and scores.squared.stored > known.var() > 0:
            message = (
                f"As stored, the model predicts {self.label.name!r} worse than that label's mean "
                "does. Check that it is meant to, and in the same unit and with the same offset; "
                "the verdict does not depend on the label."
            )
            self.caveats.append(Caveat("poor_fit", message))
        return scores


class ClassTally(LabelTally):
    metric = "accuracy"

    def __init__(
        self,
        label: Label,
        output: Output,
        first: Sequence[Values],
        names: Sequence[str] | None,
        *,
        whole: bool,
    ) -> None:
        """`names` are the model's own for its classes."""
        super().__init__(label, output, whole=whole)
        self.names = names
        if output.named:
            self.columns = list(range(len(label.classes)))
            self._known: dict[str, int] = {}
            given = list(dict.fromkeys(values.item() for values in first))
            self._by_place = names is None and max(by_name(given, label.classes)) < 0
            if max(map(self._class_of, given)) < 0:
                raise self._unmatched(f"The model predicts {some_of(given)}", label.classes)
            return
        if len(widths := {values.size for values in first}) > 1:
            raise OutputShapeError(
                "The model's scores differ in number; return one for every class."
            )
        self.width, scores = max(widths), np.array(first)
        if self.width == 1 and len(label.classes) > 2:
            raise UnscoredError(
                f"The model gives one number for a row, and {label.name!r} has "
                f"{len(label.classes):,} classes. If it is a quantity, give its kind as scalar."
            )
        sums_to_one = self.width == 1 or np.allclose(scores.sum(1), 1, atol=_SUM_TOLERANCE)
        self.are_logits = not (sums_to_one and scores.min() >= 0 and scores.max() <= 1 + 1e-6)
        self.columns = columns_of(label.classes, names, max(self.width, 2))
        self._check_matches()

    def _check_matches(self) -> None:
        label, columns = self.label, np.array(self.columns)
        codes = label.values[label.values >= 0]
        if not len(lacking := codes[columns[codes] < 0]):
            return
        missed = [label.classes[code] for code in np.unique(lacking)]
        if len(lacking) > (1 - _LEAST_MATCHED) * len(codes):
            own = f"classes are {some_of(self.names)}" if self.names else "scores have no names"
            raise self._unmatched(f"The model's {self.width:,} {own}", missed)
        message = f"{len(lacking):,} rows were not scored: the model has no {some_of(missed)}."
        self.caveats.append(Caveat("classes_unmatched", message))

    def _unmatched(self, has: str, missed: Sequence[str]) -> UnscoredError:
        return UnscoredError(
            f"{has}, which do not match the classes of {self.label.name!r}: {some_of(missed)}. "
            "To have scores, wrap it in a function that returns the dataset's classes."
        )

    def _class_of(self, name: str) -> int:
        """A number that names no class is a place among the model's names, or else the label's."""
        if name not in self._known:
            classes, place = self.label.classes, int(name) if name.isdecimal() else -1
            listed = classes if self._by_place else self.names or ()
            meant = listed[place] if name not in listed and 0 <= place < len(listed) else name
            self._known[name] = next(
                (code for code, found in enumerate(by_name(classes, [meant])) if found == 0), -1
            )
        return self._known[name]

    def compared(self, index: int, values: list[Values]) -> tuple[Values, Values] | None:
        code = self.label.values[index]
        if code < 0 or self.columns[code] < 0:
            return None
        if self.output.named:
            # All classes that the label lacks share the last place.
            places = np.arange(len(self.columns) + 1)
            chosen = places[[self._class_of(each.item()) for each in values]]
            return (chosen[:, None] == places).astype(float), (places == code).astype(float)
        scores = np.array(values)
        if self.width == 1:
            second = expit(scores) if self.are_logits else scores
            scores = np.hstack([1 - second, second])
        elif self.are_logits:
            scores = softmax(scores, axis=1)
        return scores, (np.arange(scores.shape[1]) == self.columns[code]).astype(float)

    def loss(self, predicted: Values, target: Values) -> Values:
        """A tie, as of the votes of two poses, counts as a draw by lot."""
        best = predicted == predicted.max(1, keepdims=True)
        return 1 - best @ target / best.sum(1)

    def weight(self, target: Values) -> float:
        return 1

    def shown(self, loss: float) -> float:
        return 1 - loss
