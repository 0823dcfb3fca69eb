"""How much an output changes for reasons other than the pose."""

from dataclasses import dataclass

import numpy as np

from ...results import TURNING_KINDS
from .orbits import Changes
from .outputs import Values

# The largest step of float32, as a share of the number.
_STEP = 2.0**-23
# Pixels move exactly, but a network then sums them in another order. In float32 that changes an
# output by some steps, and on a GPU's shorter floats by this much of the outputs' spread.
_REORDERED_STEPS, _REORDERED_SPREAD = 8, 1e-4
# Sums in no fixed order, as on a GPU, give far less noise than this share of the spread.
_RANDOM = 1e-3


@dataclass(frozen=True)
class Floors:
    """`noise`, `rounding` and `spread` as in `OutputResult`. `rows` is each row's own floor."""

    noise: float
    rounding: float
    spread: float
    is_random: bool
    rows: Values


def floors_of(changes: Changes, *, nudged: bool) -> Floors:
    noise, spread = changes.pooled(changes.repeated), _spread(changes)
    least = _allowance(changes, spread, nudged=nudged)
    rounded = np.sqrt(changes.rounded)
    is_random = noise > _RANDOM * spread
    # Nudged copies have the noise as well, in which the rounding of a random model is mostly lost.
    is_lost = is_random and changes.pooled(changes.rounded) < 2 * noise
    shown = least if is_lost else np.maximum(least, rounded)
    # Two nudges may by chance change little.
    rows = np.maximum(np.maximum(least, rounded), max(noise, np.median(rounded)))
    return Floors(noise, changes.pooled(shown**2), spread, is_random, rows)


def _allowance(changes: Changes, spread: float, *, nudged: bool) -> Values:
    """Per row, the rounding that no nudge would show.

    An energy with a large offset in float32 has steps so wide that a nudge seldom crosses one.
    """
    if changes.output.named:
        return np.zeros(len(changes.stored))
    steps = _STEP * np.sqrt([np.mean(values**2) for values in changes.stored])
    with np.errstate(over="ignore"):
        is_single = all((values.astype(np.float32) == values).all() for values in changes.stored)
    if nudged:
        return steps * is_single
    # Where a sum cancels, its rounding is still that of the other rows.
    steps = np.maximum(steps, np.median(steps))
    return np.maximum(_REORDERED_STEPS * steps, _REORDERED_SPREAD * spread)


def _spread(changes: Changes) -> float:
    if changes.output.named:
        return 1.0
    if changes.output.kind in TURNING_KINDS:
        return changes.pooled([values**2 for values in changes.stored])
    if len({values.shape for values in changes.stored}) > 1:
        return float(np.concatenate(changes.stored).std())
    return float(np.var(changes.stored, axis=0).mean() ** 0.5)
