"""Whether the changes of an output are more than noise and rounding can explain."""

import numpy as np

from .floors import Floors, floors_of
from .orbits import Changes, Orbits

# A turn has its own errors of rounding, which a nudge matches only in their order of magnitude.
MARGIN = 10
# Rows over the margin that are looked at again, the nudges of each, and the margin over the
# largest change that these make, which is about twice the usual one.
_SUSPECTS, _CLOSE_NUDGES, _CLOSE_MARGIN = 8, 12, MARGIN / 2
# Fewer rows may all lie on a step of the output.
_FEWEST_WIDESPREAD = 3
# Chance passes this many standard errors in 3 of 100,000 tests.
_SIGNIFICANT = 4.0
# With very many rows, the rounding that a turn adds to the noise would be significant too.
_OVER_NOISE = 1.05
# A disc or a ring of pixels is not quite round, so even a model made of those has an error. Where
# it was over a tenth of the spread, such models passed the error of interpolation by under 20%.
_OVER_INTERPOLATION, _VISIBLE_SHARE = 1.5, 0.1


def depends(orbits: Orbits, changes: Changes) -> bool:
    """Under turns that do not interpolate."""
    floors = floors_of(changes, nudged=orbits.model.poser.inputs.rounds)
    if floors.is_random and _exceeds_noise(changes, _OVER_NOISE):
        return True
    return _has_a_dependent_row(orbits, changes, floors)


def depends_despite_detours(changes: Changes) -> bool:
    """For the changes under a `DetourPoser`, whose noise is that of interpolation."""
    spread = floors_of(changes, nudged=False).spread
    is_visible = changes.pooled(changes.turned) > _VISIBLE_SHARE * spread
    return is_visible and bool(changes.still) and _exceeds_noise(changes, _OVER_INTERPOLATION)


def _exceeds_noise(changes: Changes, factor: float) -> bool:
    """If the pose does not matter, a row's turned and still copies could swap their places."""
    if changes.pooled(changes.turned) <= factor * changes.pooled(changes.still):
        return False
    turned, still = np.sqrt(changes.turned), np.sqrt(changes.still)
    errors = np.hstack([turned, still]).std(1, ddof=1) * (2 / turned.shape[1]) ** 0.5
    scores = (turned.mean(1) - still.mean(1))[errors > 0] / errors[errors > 0]
    return bool(scores.sum() > _SIGNIFICANT * len(scores) ** 0.5)


def _has_a_dependent_row(orbits: Orbits, changes: Changes, floors: Floors) -> bool:
    """One is enough, if it holds up when looked at closely.

    Rounding may carry a row over a step of the model, such as a cut-off or a tie of neighbours,
    in one pose and not in a few nudges. But it would not do so again and again.
    """
    largest = np.sqrt(np.max(changes.turned, axis=1))
    over = np.flatnonzero(largest > MARGIN * floors.rows)
    if not len(over):
        return False
    # By rank over their floors, of which any may be zero.
    places = over[np.argsort(floors.rows[over] / largest[over], kind="stable")[:_SUSPECTS]]
    place_of = {orbits.index[place]: place for place in places}
    is_widespread = len(over) >= max(_FEWEST_WIDESPREAD, len(largest) / 2)
    model, output = orbits.model, changes.output
    # One repeat shows any noise in numbers, but seldom that of a class which is mostly the same.
    may_vary = model.poser.inputs.rounds or floors.noise or output.named
    tries = _CLOSE_NUDGES if may_vary else 1
    for batch in model.batches(list(place_of)):
        own = [place_of[index] for index in batch.index]
        poses = [orbits.elements[place][changes.turned[place].argmax()] for place in own]
        stored, turned = model.answers(batch), model.answers(batch, poses)
        near_stored, near_turned = (
            [model.answers(batch, elements, nudged=True) for _ in range(tries)]
            for elements in (None, poses)
        )
        for at, (index, place) in enumerate(zip(batch.index, own, strict=True)):
            exact, across, within = (
                np.sqrt(model.gaps(output, index, turned[at], [each[at] for each in runs]))
                for runs in ([stored], near_stored, near_turned)
            )
            bar = _CLOSE_MARGIN * max(within.max(), floors.rows[place])
            # A model that has learnt the stored rows by heart is different only exactly there.
            if across.min() > bar or (is_widespread and exact[0] > bar):
                return True
    return False
