"""The test of a model: its outputs in several poses, the verdict on each, and the scores."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np

from ...errors import InputError
from ...groups.base import MatrixGroup, check_dimension
from ...kinds.model_inputs import ModelInputs
from ...kinds.preparing import find_kind
from ...learning.progress import Progress, silent
from ...results import TURNING_KINDS, Caveat
from ...sample import Label, Sample
from ...stats.seeds import Seed
from . import caveats
from .calling import ONLY_OUTPUT, Caller, ModelError, Outputs, evaluating
from .floors import Floors, floors_of
from .options import ModelOptions
from .orbits import Changes, Orbits, PosedModel, measure, stored_outputs
from .outputs import GIVE_KIND
from .poses import DetourPoser, Poser
from .results import ModelResult, ModelVerdict, OutputResult, WorstRow
from .understanding import understand
from .verdict import depends, depends_despite_detours

_WORST_ROWS = 8
# The rows on which an output is tried as another kind, and a model of images without interpolation.
_FEW_ROWS, _SOME_ROWS = 8, 128


def run_model_test(
    caller: Caller,
    sample: Sample,
    options: ModelOptions,
    numbers: Sequence[int],
    progress: Progress = silent,
) -> ModelResult:
    """The sample's data are `ModelInputs`, whose rows have these `numbers` for the user."""
    inputs = cast(ModelInputs, sample.data)
    poser = Poser(inputs, group_for(inputs, options.group), Seed(options.seed) / "model")
    label = sample.labels[0] if sample.labels else None
    with evaluating(caller.model) as was_training:
        first = 1 / (poser.count + 4)  # the stored pose's share of the work
        stored = stored_outputs(
            caller, poser, range(len(inputs)), options.batch_rows, lambda x: progress(first * x)
        )
        task = understand(caller, poser, stored, label, options)
        plain = measure(task.model, stored, lambda x: progress(first + (1 - first) * x), task.add)
        judged, dependent = _judged(plain)
        notes = _about_the_kind(plain, stored, options, label, is_dependent=bool(dependent))
    results = [
        _result_of(judged, changes, floors_of(own, nudged=inputs.rounds), dependent, numbers)
        for changes, own in zip(judged.changes, plain.changes, strict=True)
    ]
    scores, score_notes = task.scores(sample.units)
    main = next((each for each in results if each.output in dependent), results[0])
    return ModelResult(
        **vars(main),
        **vars(scores),
        group=poser.group.name,
        rows=len(inputs),
        poses=poser.count + (poser.others is not None),
        outputs=results,
        warnings=[*notes, *score_notes, *caveats.about(main, plain, was_training=was_training)],
    )


def _about_the_kind(
    orbits: Orbits,
    stored: Mapping[int, Outputs],
    options: ModelOptions,
    label: Label | None,
    *,
    is_dependent: bool,
) -> list[Caveat]:
    """A kind that nobody gave must not be the reason for a verdict."""
    output = orbits.model.outputs[0]
    if output.name != ONLY_OUTPUT:
        return []
    is_known = options.kind or (label and label.kind == output.kind)
    if is_dependent and (other := _fitting_kind(orbits.model, stored)):
        # Three numbers beside an evident class or scalar may be another model's vector.
        if is_known and (options.kind or not options.evident or output.kind in TURNING_KINDS):
            return [caveats.other_kind(output.kind, other)]
        raise ModelError(
            f"The model's output turns as a {other} does, which neither its shape nor a label "
            f"told; {GIVE_KIND} as {other}, or as {output.kind} if it is meant to be one."
        )
    return [] if is_known else caveats.guessed_kind(orbits.changes[0])


def group_for(inputs: ModelInputs, asked: str | MatrixGroup | None) -> MatrixGroup:
    _, group = find_kind(inputs, asked.lower() if isinstance(asked, str) else asked)
    if not isinstance(group, MatrixGroup):
        raise InputError(f"A model is tested under turns and flips, not under {group.name}.")
    check_dimension(group, cast(MatrixGroup, find_kind(inputs, None)[1]).dimension)
    if group.size == 1:
        raise InputError(f"The group {group.name!r} moves no row; give it two members or more.")
    return group


def _judged(orbits: Orbits) -> tuple[Orbits, set[str]]:
    """The orbits whose errors can be compared with their floors, and the dependent outputs."""
    model, poser = orbits.model, orbits.model.poser
    if (exact := poser.inputs.exact_part(poser.group.name)) is None:
        return orbits, {each.output.name for each in orbits.changes if depends(orbits, each)}
    # Interpolation changes the output of any model, so the verdict rests on two other comparisons.
    detoured = _again(
        model, DetourPoser(poser.inputs, poser.group, poser.seed / "by"), orbits.index
    )
    found = {each.output.name for each in detoured.changes if depends_despite_detours(each)}
    # A model of oblong images need not take them on their side, as a quarter turn leaves them.
    with suppress(ModelError):
        on_grid = Poser(poser.inputs, group_for(poser.inputs, exact), poser.seed)
        found = found or _judged(_again(model, on_grid, _spaced(orbits.index, _SOME_ROWS)))[1]
    return detoured, found


def _again(model: PosedModel, poser: Poser, index: Sequence[int]) -> Orbits:
    stored = stored_outputs(model.caller, poser, index, model.batch_rows)
    return measure(replace(model, poser=poser), stored)


def _spaced(index: Sequence[int], most: int) -> Sequence[int]:
    return index[:: -(-len(index) // most)]


def _fitting_kind(model: PosedModel, stored: Mapping[int, Outputs]) -> str | None:
    """Another kind as which the output is equivariant, unless only by being the same for all."""
    poser, few = model.poser, _spaced(list(stored), _FEW_ROWS)
    raws = {index: stored[index][ONLY_OUTPUT] for index in few}
    points = {index: poser.inputs.points(index) for index in few}
    for output in [] if poser.interpolates else model.outputs[0].alternatives(raws, points):
        # Read both ways, since these few rows may be ones on which the model is right.
        own, other = (
            _again(replace(model, outputs=[each]), poser, few)
            for each in (model.outputs[0], output)
        )
        floors = floors_of(changes := other.changes[0], nudged=poser.inputs.rounds)
        is_telling = floors.spread > changes.pooled(changes.turned)
        if is_telling and not depends(other, changes) and depends(own, own.changes[0]):
            return output.kind
    return None


def _result_of(
    orbits: Orbits, changes: Changes, floors: Floors, dependent: set[str], numbers: Sequence[int]
) -> OutputResult:
    model, output = orbits.model, changes.output
    is_dependent = output.name in dependent
    if model.poser.interpolates:
        detoured = floors_of(changes, nudged=False)
        rounding = max(detoured.noise, detoured.rounding)
        floors = replace(floors, rounding=rounding, spread=detoured.spread)
    errors = np.sqrt(np.mean(changes.turned, axis=1))
    worst = [
        WorstRow(
            row=int(numbers[index]),
            where=model.caller.places[index],
            error=float(errors[index]),
            turn=orbits.elements[index][changes.turned[index].argmax()].tolist(),
        )
        for index in np.argsort(-errors, kind="stable")[:_WORST_ROWS]
    ]
    flipped = changes.turned if output.named else changes.flipped
    return OutputResult(
        output=output.name,
        kind=output.kind,
        verdict=ModelVerdict.POSE_DEPENDENT if is_dependent else ModelVerdict.EQUIVARIANT,
        error=changes.pooled(changes.turned),
        noise=floors.noise,
        rounding=floors.rounding,
        spread=floors.spread,
        changed=float(np.mean(flipped)) if flipped else None,
        worst=worst,
    )
