"""What a reader should know about the test of a model."""

import numpy as np

from ...results import Caveat
from .floors import floors_of
from .orbits import Changes, Orbits
from .outputs import GIVE_KIND
from .results import ModelVerdict, OutputResult
from .verdict import MARGIN

# A floor above this share of the outputs' spread hides a dependence that would matter.
_HIGH_FLOOR = 0.01
# The rounding of a smooth model does not differ this much between rows.
_JUMP = 100


def guessed_kind(changes: Changes) -> list[Caveat]:
    output = changes.output
    if all(values.size == 1 for values in changes.stored):
        return []
    taken = {"class": "scores, which no turn should change", "scalar": "numbers that do not turn"}
    message = (
        f"By its shape, the output was read as {taken.get(output.kind, f'one {output.kind}')}. "
        f"If it is something else, {GIVE_KIND}."
    )
    return [Caveat("kind_guessed", message)]


def other_kind(given: str, fitting: str) -> Caveat:
    message = (
        f"The output depends on the pose as a {given}, but would be equivariant as a {fitting}. "
        "Check which of them it is meant to be."
    )
    return Caveat("other_kind", message)


def about(main: OutputResult, orbits: Orbits, *, was_training: bool) -> list[Caveat]:
    poser = orbits.model.poser
    changes = next(each for each in orbits.changes if each.output.name == main.output)
    floors, stored = floors_of(changes, nudged=poser.inputs.rounds), changes.stored
    is_equivariant = main.verdict == ModelVerdict.EQUIVARIANT
    is_constant = len(stored) > 1 and all(np.array_equal(each, stored[0]) for each in stored)
    jump = max(_JUMP * np.median(floors.rows), _HIGH_FLOOR * floors.spread / MARGIN)
    jumps = int((floors.rows > jump).sum()) * poser.inputs.rounds
    is_coarse = MARGIN * main.rounding > _HIGH_FLOOR * main.spread and not poser.interpolates
    found = {
        "training_mode": was_training
        and "The module was in training mode. It was tested in evaluation mode, and put back.",
        "random_model": floors.is_random
        and "The model gives other outputs for the same input, and a dependence on the pose that "
        "is well below that noise is not seen. If dropout is the cause, call eval() on it.",
        "constant_output": is_constant
        and "The model gives the same output for every stored row; check that it reads them.",
        "interpolated": poser.interpolates
        and "A turn by any angle blurs an image and cuts its corners, and the scores include that. "
        "The error is between smoothed discs of the images, which were all resampled alike.",
        "high_floor": is_equivariant
        and is_coarse
        and not (is_constant or jumps)
        and f"Rounding changes the {main.output} by {main.rounding:.2g}, beside a spread of "
        f"{main.spread:.2g}, and a dependence under {MARGIN} times that rounding is not seen. Use "
        "float64, rows nearer the origin, or rows whose outputs differ more.",
        "jumps": jumps
        and f"In {jumps:,} rows the {main.output} can jump when the row moves by no more than "
        "rounding, as at a cut-off or a tie. That counts in the error, and not in the verdict.",
    }
    return [Caveat(code, message) for code, message in found.items() if message]
