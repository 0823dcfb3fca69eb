import numpy as np
import pytest
import torch

from symaudit.symmetry.trial.comparing import compare, half_width
from symaudit.symmetry.trial.goal import Goal
from symaudit.symmetry.trial.results import MODEL_OF_SETTING, MODELS, Run


def trial_of(kind, plain, augmented):
    """From the (seeds, rows) scores of the plain model, and those of the others."""
    runs = [
        Run(
            model,
            seed,
            len(scores),
            1,
            {},
            {name: list(scores) for name, owner in MODEL_OF_SETTING.items() if owner == model},
            [list(range(len(scores)))],
        )
        for model in MODELS
        for seed, scores in enumerate(plain if model == "plain" else augmented)
    ]
    return compare(runs, label="y", kind=kind, effort="quick")


@pytest.mark.parametrize(("of_units", "of_seeds"), [(0.2, 0), (0.01, 0.05), (0.2, 0.03)])
def test_the_interval_covers_both_the_test_units_and_the_seeds(of_units, of_seeds):
    rng, units = np.random.default_rng(0), np.arange(200) // 5
    covered = []
    for _ in range(300):
        values = 1 + of_units * rng.normal(size=40)[units] + of_seeds * rng.normal(size=(3, 1))
        covered.append(abs(values.mean() - 1) < half_width(values, [units], 1))
    assert 0.92 < np.mean(covered) < 0.999


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_a_small_steady_gain_shows_in_any_unit_although_the_intervals_overlap(unit):
    rng = np.random.default_rng(0)
    errors = unit * rng.exponential(size=300) * rng.normal(1, 0.01, (3, 300))
    found = trial_of("scalar", errors, 0.96 * errors)
    assert found.scores["TF"].high > found.scores["FF"].mean
    assert (found.augmentation, found.metric, found.higher_is_better) == ("helps", "mae", False)
    assert trial_of("scalar", 0.96 * errors, errors).augmentation == "hurts"


def test_a_higher_accuracy_helps_and_a_gain_of_one_seed_is_unclear():
    hits = np.tile(np.arange(400) % 2, (3, 1))
    perfect = trial_of("class", hits, np.ones_like(hits))
    assert (perfect.augmentation, perfect.scores["TF"].high) == ("helps", 1)
    assert perfect.scores["TF"].low < 1
    assert "100.0% with it, 50.0% without" in perfect.text
    assert trial_of("class", hits, np.vstack([hits[:2], np.ones(400)])).augmentation == "unclear"


def test_the_scores_are_the_balanced_accuracy_and_the_error_in_stored_units():
    lines, everywhere = torch.arange(10), np.ones(10, bool)
    classes = Goal.of("class", np.eye(2)[[0] * 8 + [1] * 2], everywhere, "cpu")
    guesses = torch.eye(2)[[0] * 9 + [1]][None]
    assert classes.scores(guesses, lines, lines).mean() == pytest.approx(0.75)

    # float32 could not tell these energies apart.
    energies = Goal.of("scalar", -4e8 + np.arange(10.0)[:, None], everywhere, "cpu")
    errors = energies.scores(torch.zeros(1, 10, 1), lines, lines)
    assert errors.tolist() == pytest.approx(np.abs(np.arange(10) - 4.5), rel=1e-5)
