"""The paper's ridge model, in which augmentation can hurt although the label is invariant."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from ..errors import InputError
from ..stats.seeds import Seed

Array = NDArray[np.float64]
WEAK_VARIANCES = (0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)


@dataclass(frozen=True)
class Risk:
    """Excess risk = `bias` (squared) + `variance`. `error` is its Monte Carlo standard error."""

    risk: float
    bias: float
    variance: float
    error: float


@dataclass(frozen=True)
class RidgeResult:
    """The three estimators at one coupling strength, which is 1 - `weak_variance`.

    `m` is the held-out accuracy of a quadratic classifier fitted to the same rows, and `best_m`
    that of the best possible one. The group has two elements, so the ceiling is 0.75.
    """

    weak_variance: float
    plain: Risk
    augmented: Risk
    averaged: Risk
    m: float
    best_m: float


def ridge_model(
    weak_variances: Sequence[float] = WEAK_VARIANCES,
    *,
    rows: int = 100,
    dimensions: int = 500,
    invariant: int = 200,
    coupled: int = 50,
    noise: float = 0.5,
    penalty: float = 0.0,
    repeats: int = 150,
    seed: int = 0,
) -> list[RidgeResult]:
    """Simulate ridge regression of an invariant label on inputs that need not be invariant.

    The group changes the sign of every coordinate but the first `invariant`. The defaults are
    the paper's.

    Args:
        weak_variances: The paper's sigma_w, each above 0 and at most 1: the variance of all
            directions but the strong ones, which have variance 1. At 1 the inputs are invariant.
        rows: The size of each training set.
        dimensions: The length of an input.
        invariant: How many coordinates the group leaves alone. The label depends on only these.
        coupled: The number of strong directions. Each joins an invariant coordinate to another.
        noise: The standard deviation of the label's noise.
        penalty: The weight of the squared norm beside the mean squared error. With 0, the fit is
            the least-squares solution of the smallest norm.
        repeats: How many training sets, each with its own true coefficients, are averaged.
        seed: The same seed gives the same result.
    """
    if not len(weak_variances) or not all(0 < weak <= 1 for weak in weak_variances):
        raise InputError("Give weak variances above 0 and at most 1.")
    if not 1 <= coupled <= min(invariant, dimensions - invariant):
        raise InputError(
            f"{coupled} coupled directions do not fit {invariant} invariant coordinates of "
            f"{dimensions}; give at least 1, and at most as many as either side has."
        )
    if rows < 1 or repeats < 2 or not (noise >= 0 and penalty >= 0):
        raise InputError("Give at least 1 row and 2 repeats, and no negative noise or penalty.")
    results = []
    for weak in weak_variances:
        inputs, rng = _Inputs(dimensions, invariant, coupled, weak), (Seed(seed) / "ridge").numpy()
        parts, accuracies = [], []
        for _ in range(repeats):
            train, truth = inputs.draw(rows, rng), rng.normal(size=invariant)
            parts.append(_bias_and_variance(inputs, train, truth / np.linalg.norm(truth), penalty))
            accuracies.append(_held_out_m(inputs, train, inputs.draw(rows, rng)))
        plain, augmented, averaged = map(_risk, np.stack(parts, 1) * [1, noise**2])
        # The best classifier asks whether the coupled pairs of coordinates mostly share a sign.
        best_m = 0.25 + float(fdtrc(coupled, coupled, weak)) / 2
        m = float(np.mean(accuracies))
        results.append(RidgeResult(float(weak), plain, augmented, averaged, m, best_m))
    return results


@dataclass(frozen=True)
class _Inputs:
    dimensions: int
    invariant: int
    coupled: int
    weak: float

    def coloured(self, vectors: Array) -> Array:
        """(..., dimensions) vectors times the square root of the inputs' covariance."""
        ends = (slice(self.coupled), slice(self.invariant, self.invariant + self.coupled))
        strong = (1 - self.weak**0.5) * (vectors[..., ends[0]] + vectors[..., ends[1]]) / 2
        result = self.weak**0.5 * vectors
        for end in ends:
            result[..., end] += strong
        return result

    def draw(self, rows: int, rng: np.random.Generator) -> Array:
        return self.coloured(rng.normal(size=(rows, self.dimensions)))


def _bias_and_variance(inputs: _Inputs, train: Array, truth: Array, penalty: float) -> Array:
    """(3, 2) for plain, augmented and averaged: exact over label noise of variance 1."""
    kept = train[:, : inputs.invariant]
    padding = (0, inputs.dimensions - inputs.invariant)
    plain = _smoother(train, penalty)
    # Training on whole orbits is training on the invariant part; averaging keeps that of the fit.
    others = (_smoother(kept, penalty), plain[:, : inputs.invariant])
    found = []
    for smoother in (plain, *(np.pad(each, ((0, 0), padding)) for each in others)):
        miss = kept @ truth @ smoother - np.pad(truth, padding)
        found.append([np.square(inputs.coloured(part)).sum() for part in (miss, smoother)])
    return np.array(found)


def _smoother(train: Array, penalty: float) -> Array:
    """(rows, dimensions): the labels times this are the fitted coefficients."""
    rows, dimensions = train.shape
    if dimensions > rows:
        return np.linalg.solve(train @ train.T + rows * penalty * np.eye(rows), train)
    return np.linalg.solve(train.T @ train + rows * penalty * np.eye(dimensions), train.T).T


def _held_out_m(inputs: _Inputs, train: Array, test: Array) -> float:
    """Call a row stored if its two parts covary as they did in training."""
    fixed, moving = (part.T for part in np.hsplit(train, [inputs.invariant]))
    left, right = np.hsplit(test, [inputs.invariant])
    stored = ((left @ fixed) * (right @ moving)).sum(1) > 0
    # Half of the transformed rows drew the identity, so any rule gets half of them right.
    return (float(stored.mean()) + 0.5) / 2


def _risk(parts: Array) -> Risk:
    bias, variance = map(float, parts.mean(0))
    return Risk(
        bias + variance, bias, variance, float(parts.sum(1).std(ddof=1)) / len(parts) ** 0.5
    )
