from dataclasses import replace

import numpy as np
import pytest
import torch

from symaudit.symmetry import InputError
from symaudit.symmetry.kinds.clouds.data import Clouds
from symaudit.symmetry.kinds.images.data import Images
from symaudit.symmetry.kinds.trial_inputs import Budget
from symaudit.symmetry.learning.progress import silent
from symaudit.symmetry.options import Options
from symaudit.symmetry.stats.seeds import Seed
from symaudit.symmetry.trial import fitting
from symaudit.symmetry.trial.problem import TrialProblem

from .samples import clouds, sample_of

QUICK = Options(effort="quick", device="cpu")
SHORT = Budget(width=16, steps=120, batch=16, learning_rate=1e-2)


def problem_of(sample, **options):
    return TrialProblem(sample, sample.labels[0], replace(QUICK, **options))


def scores_of(sample, model):
    run = fitting.run_model(sample, sample.labels[0], QUICK, model, 0)
    return {setting: np.mean(values) for setting, values in run.scores.items()}


def fitted(problem, model, budget=SHORT):
    network = fitting.build(problem, budget.width, Seed(0), equivariant=model == "equivariant")
    curve = fitting.fit(problem, network, budget, Seed(1), silent, augment=model == "augmented")
    return network, curve


def test_where_only_the_pose_tells_the_class_only_the_plain_model_on_stored_rows_knows_it():
    rng, classes = np.random.default_rng(0), np.arange(500) % 2
    pixels = rng.normal(size=(500, 6, 6))
    pixels[classes == 0, :2] += 2
    pixels[classes == 1, -2:] += 2
    sample = sample_of(Images.from_rows(pixels), "class", classes)
    scores = {}
    for model in ("plain", "augmented", "equivariant"):
        scores |= scores_of(sample, model)
    assert scores.pop("FF") > 0.97
    # With nothing to learn, the augmented model favours some poses by chance: TF is arbitrary.
    del scores["TF"]
    at_chance = dict.fromkeys(("TT", "FT", "averaged", "equivariant"), 0.5)
    assert scores == pytest.approx(at_chance, abs=0.15)


def aligned_pairs(kind):
    """Two unlike atoms along z and a third beside them. The label follows the first two."""
    rng, rows = np.random.default_rng(0), 150
    positions = 0.05 * rng.normal(size=(rows, 3, 3)) + [[0, 0, 0], [0, 0, 1.2], [1.5, 0, 0]]
    bond, side = positions[:, 1] - positions[:, 0], positions[:, 2] - positions[:, 0]
    values = {
        "vector": bond,
        "pseudovector": np.cross(bond, side),
        "tensor": 5 * np.eye(3) + bond[:, :, None] * side[:, None],
        "atom-vector": np.stack([bond, -bond, np.full_like(bond, np.nan)], 1),
    }
    return sample_of(Clouds.from_rows(positions, species=[[6, 8, 1]] * rows), kind, values[kind])


def test_augmentation_turns_the_label_too_and_the_plain_model_fails_on_turned_rows():
    sample = aligned_pairs("vector")
    scores = scores_of(sample, "plain") | scores_of(sample, "augmented")
    guessing_zero = np.abs(sample.labels[0].values).mean()
    assert max(scores["FF"], scores["TF"], scores["TT"]) < 0.2 * guessing_zero
    assert scores["FT"] > 0.8 * guessing_zero
    assert scores["averaged"] < scores["TT"]


@pytest.mark.parametrize("kind", ["pseudovector", "tensor", "atom-vector"])
def test_the_equivariant_model_learns_a_label_that_turns(kind):
    problem = problem_of(aligned_pairs(kind))
    _, curve = fitted(problem, "equivariant")
    assert min(curve.values()) < 0.2 * float(problem.goal.scale.mean())


def test_the_weights_are_chosen_on_the_validation_rows_and_the_test_labels_change_nothing():
    sample = clouds("molecule", "scalar")
    problem = problem_of(sample)
    network, curve = fitted(problem, "plain")
    stored = torch.eye(3).expand(1, len(problem.check), 3, 3)
    guesses = fitting.predict(problem, network, problem.check, stored)
    kept = problem.goal.scores(guesses, *problem.lines(problem.check)).mean()
    assert kept == pytest.approx(min(curve.values()))
    assert min(curve.values()) < curve[max(curve)], "the label is noise, so training overfits"

    values = sample.labels[0].values.copy()
    values[problem.test.numpy()] += 100
    assert fitted(problem_of(sample_of(sample.data, "scalar", values)), "plain")[1] == curve


def test_the_splits_keep_units_whole_and_hold_only_labelled_rows():
    data, units = clouds("molecule", "scalar", rows=120).data, np.arange(120) // 4
    values = np.where(np.arange(120) % 5, np.arange(120.0), np.nan)
    problem = problem_of(sample_of(data, "scalar", values, units))
    sides = [side.numpy() for side in (problem.train, problem.check, problem.test)]
    assert sorted(np.concatenate(sides)) == np.flatnonzero(np.isfinite(values)).tolist()
    assert sum(len(set(units[side])) for side in sides) == 30
    assert problem.rows == 96


def test_single_atoms_and_rows_too_large_to_read_whole_train_together():
    rng = np.random.default_rng(0)
    positions = [3 * rng.normal(size=(size, 3)) for size in [1, 2, 90] * 20]
    data = Clouds.from_rows(positions, species=[[6] * len(row) for row in positions])
    problem = problem_of(sample_of(data, "atom-vector", positions))
    _, curve = fitted(problem, "equivariant", replace(SHORT, steps=8))
    assert len(curve) == 8


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        (np.arange(60.0), {"group": "permutation"}, "atom order"),
        (np.arange(60.0), {"ordered": True}, "ignores order"),
        (np.ones(60), {}, "constant"),
        (np.where(np.arange(60) < 30, np.arange(60), np.nan), {}, "there are 30"),
    ],
)
def test_what_a_trial_cannot_do_is_refused(values, options, cause):
    sample = sample_of(clouds("molecule", "scalar").data, "scalar", values)
    with pytest.raises(InputError, match=cause):
        problem_of(sample, **options)
