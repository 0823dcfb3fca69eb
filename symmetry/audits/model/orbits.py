"""Running the model on every row in several poses, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...kinds.model_inputs import ModelInputs, Row
from ...learning.progress import Progress, silent
from .calling import Caller, ModelError, Outputs
from .outputs import Output, Values
from .poses import Element, Poser

# The floor is mostly the median over the rows, so each row needs few.
_NUDGES = 2

Answer = dict[str, Values]


@dataclass(frozen=True)
class RowBatch:
    index: list[int]
    rows: list[Row]


def batches(
    inputs: ModelInputs, index: Sequence[int], most: int, progress: Progress = silent
) -> Iterator[RowBatch]:
    """A row is always with the same others, since a model may normalize over its batch."""
    batch, size, main = RowBatch([], []), 0, next(iter(inputs.fields))
    for done, number in enumerate(index):
        row = inputs[number]
        size += row[main].size
        if batch.rows and (len(batch.rows) == most or size > inputs.batch_values):
            yield batch
            progress(done / len(index))
            batch, size = RowBatch([], []), row[main].size
        batch.index.append(number)
        batch.rows.append(row)
    yield batch


def stored_outputs(
    caller: Caller, poser: Poser, index: Sequence[int], most: int, progress: Progress = silent
) -> dict[int, Outputs]:
    found: dict[int, Outputs] = {}
    for batch in batches(poser.inputs, index, most, progress):
        rows = [poser.posed(row, None) for row in batch.rows]
        found.update(zip(batch.index, caller(rows, batch.index, "as stored"), strict=True))
    return found


@dataclass(frozen=True)
class PosedModel:
    """A model whose outputs are known, so that they can be checked and turned back."""

    caller: Caller
    poser: Poser
    outputs: Sequence[Output]
    batch_rows: int

    def batches(self, index: Sequence[int], progress: Progress = silent) -> Iterator[RowBatch]:
        return batches(self.poser.inputs, index, self.batch_rows, progress)

    def read(self, raw: Outputs, index: int, how: str) -> Answer:
        where, points = f"{self.caller.places[index]}, {how},", self.poser.inputs.points(index)
        if lacking := [output.name for output in self.outputs if output.name not in raw]:
            raise ModelError(f"The model gives no {lacking[0]} for {where} as it does for others.")
        return {each.name: each.read(raw[each.name], points, where) for each in self.outputs}

    def answers(
        self,
        batch: RowBatch,
        elements: Iterable[Element | None] | None = None,
        *,
        nudged: bool = False,
    ) -> list[Answer]:
        """For each row in its own pose, by default the stored one, and turned back."""
        how = "as stored" if elements is None else "once turned"
        poses = [None] * len(batch.rows) if elements is None else list(elements)
        place = self.poser.nudged if nudged else self.poser.posed
        raws = self.caller(list(map(place, batch.rows, poses)), batch.index, how)
        found = [self.read(raw, index, how) for raw, index in zip(raws, batch.index, strict=True)]
        return [
            {each.name: self.poser.back(each, answer[each.name], pose) for each in self.outputs}
            for answer, pose in zip(found, poses, strict=True)
        ]

    def gaps(self, output: Output, index: int, first: Answer, others: Iterable[Answer]) -> Values:
        one, rest = first[output.name], [other[output.name] for other in others]
        if shape := next((each.shape for each in rest if each.shape != one.shape), None):
            raise ModelError(
                f"The model's {output.name} for {self.caller.places[index]} has shape {one.shape} "
                f"once and {shape} another time; return the same numbers in every pose."
            )
        return np.array([output.gap(one, each) for each in rest])


@dataclass
class Changes:
    """The gaps between the values of one output, with a line for each row.

    turned, repeated: from the stored row's value. rounded: the mean that nudges make.
    still: from the stored row's value to those of nudged copies; only for a model with noise.
    flipped: for scores of classes, the share of poses with another highest one.
    """

    output: Output
    stored: list[Values] = field(default_factory=list)
    turned: list[Values] = field(default_factory=list)
    repeated: list[Values] = field(default_factory=list)
    rounded: list[float] = field(default_factory=list)
    still: list[Values] = field(default_factory=list)
    flipped: list[float] = field(default_factory=list)

    def pooled(self, gaps: Iterable[Values | float]) -> float:
        """The root of the mean over all numbers, so that every atom counts alike."""
        weights = [values.size for values in self.stored]
        return float(np.average([np.mean(each) for each in gaps], weights=weights) ** 0.5)


@dataclass(frozen=True)
class Orbits:
    """`elements` are (poses, dimension, dimension) for each row of `index`."""

    model: PosedModel
    index: Sequence[int]
    elements: list[Element]
    changes: list[Changes]


def measure(
    model: PosedModel,
    stored: Mapping[int, Outputs],
    progress: Progress = silent,
    score: Callable[[int, Answer, list[Answer]], None] | None = None,
) -> Orbits:
    """`score` gets each row's number, its stored answer, and those in the other poses."""
    first = {index: model.read(raw, index, "as stored") for index, raw in stored.items()}
    orbits = Orbits(model, list(stored), [], [Changes(output) for output in model.outputs])
    for batch in model.batches(orbits.index, progress):
        elements = np.array([model.poser.elements() for _ in batch.rows])
        orbits.elements.extend(elements)
        turned = [model.answers(batch, poses) for poses in elements.swapaxes(0, 1)]
        again = model.answers(batch)
        # In a turned pose, since the stored one may lie on an edge of the model's, as of a voxel.
        nudges = _NUDGES * model.poser.inputs.rounds
        rounded = [model.answers(batch, elements[:, 0], nudged=True) for _ in range(nudges)]
        for place, index in enumerate(batch.index):
            answers = [each[place] for each in turned]
            for changes in orbits.changes:
                output = changes.output
                changes.stored.append(first[index][output.name])
                changes.turned.append(model.gaps(output, index, first[index], answers))
                changes.repeated.append(model.gaps(output, index, first[index], [again[place]]))
                gaps = model.gaps(output, index, answers[0], [each[place] for each in rounded])
                changes.rounded.append(gaps.mean() if rounded else 0.0)
                if output.kind == "class" and changes.stored[-1].size > 1:
                    best = np.array([answer[output.name].argmax() for answer in answers])
                    changes.flipped.append(np.mean(best != changes.stored[-1].argmax()))
            if score:
                score(index, first[index], answers)
    if any(np.any(changes.repeated) for changes in orbits.changes):
        _measure_noise(orbits, first)
    return orbits


def _measure_noise(orbits: Orbits, first: Mapping[int, Answer]) -> None:
    """As many repeats as there were poses, so that the two can be compared."""
    model, places = orbits.model, {index: place for place, index in enumerate(orbits.index)}
    for batch in model.batches(orbits.index):
        repeats = still = [model.answers(batch) for _ in range(model.poser.count)]
        if model.poser.inputs.rounds:
            still = [model.answers(batch, nudged=True) for _ in range(model.poser.count)]
        for place, index in enumerate(batch.index):
            for changes in orbits.changes:
                same, nudged = (
                    model.gaps(changes.output, index, first[index], [each[place] for each in runs])
                    for runs in (repeats, still)
                )
                changes.repeated[places[index]] = np.append(changes.repeated[places[index]], same)
                changes.still.append(nudged)
