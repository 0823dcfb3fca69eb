"""From a model's outputs for the stored rows: what they are, and how the label scores them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ...results import Caveat
from ...sample import Label
from .calling import ONLY_OUTPUT, PROPERTIES, Caller, Outputs
from .options import ModelOptions
from .orbits import Answer, PosedModel
from .outputs import Output, OutputShapeError, Values, output_of
from .poses import Poser
from .results import LabelScores
from .scores import ClassTally, LabelTally, NumberTally, UnscoredError


@dataclass(frozen=True)
class ModelTask:
    """The label's output is the model's first. `unscored` says why a label has no `tally`."""

    model: PosedModel
    tally: LabelTally | None = None
    unscored: str = ""

    def add(self, index: int, stored: Answer, turned: list[Answer]) -> None:
        if self.tally:
            self.tally.add(index, stored, turned)

    def scores(self, units: Values | None) -> tuple[LabelScores, list[Caveat]]:
        reason = self.unscored
        try:
            if self.tally:
                return self.tally.scores(units), self.tally.caveats
        except UnscoredError as error:
            reason = str(error)
        return LabelScores(), [Caveat("not_scored", reason)] * bool(reason)


def understand(
    caller: Caller,
    poser: Poser,
    stored: Mapping[int, Outputs],
    label: Label | None,
    options: ModelOptions,
) -> ModelTask:
    kind = options.kind or (label.kind if label else None)
    try:
        model = PosedModel(caller, poser, _outputs(poser, stored, kind), options.batch_rows)
        return _scored(model, stored, label)
    except OutputShapeError:
        if not (label and options.evident):
            raise
    reason = f"The model does not predict {label.name!r}; name its label with --label."
    return replace(understand(caller, poser, stored, None, options), unscored=reason)


def _scored(model: PosedModel, stored: Mapping[int, Outputs], label: Label | None) -> ModelTask:
    output, whole = model.outputs[0], model.poser.others is not None
    first = [model.read(raw, index, "as stored")[output.name] for index, raw in stored.items()]
    if label is None:
        return ModelTask(model)
    if label.kind != output.kind:
        raise OutputShapeError(
            f"The label {label.name!r} is a {label.kind}, and the output a {output.kind}; give "
            "them one kind."
        )
    if label.kind != "class":
        return ModelTask(model, NumberTally(label, output, first, whole=whole))
    try:
        return ModelTask(model, ClassTally(label, output, first, model.caller.classes, whole=whole))
    except UnscoredError as error:
        return ModelTask(model, unscored=str(error))


def _outputs(poser: Poser, stored: Mapping[int, Outputs], kind: str | None) -> list[Output]:
    dimension = poser.group.dimension
    if all(ONLY_OUTPUT in raw for raw in stored.values()):
        raws = {index: raw[ONLY_OUTPUT] for index, raw in stored.items()}
        points = {index: poser.inputs.points(index) for index in stored}
        return [output_of(ONLY_OUTPUT, kind, dimension, raws, points)]
    # Only the periodic rows may have a stress.
    names = [name for name in PROPERTIES if all(name in raw for raw in stored.values())]
    if not names or (kind and kind not in map(PROPERTIES.get, names)):
        raise OutputShapeError(
            f"For every row the model gives {', '.join(names) or 'nothing'}, and so no "
            f"{kind or 'output'}; give a label and a kind that it predicts."
        )
    names.sort(key=lambda name: PROPERTIES[name] != kind)
    return [Output(name, PROPERTIES[name], dimension) for name in names]
