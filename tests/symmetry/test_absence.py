"""What must hold before a verdict says how little bias there is."""

import numpy as np
import pytest
import torch

from benchmarks.rows import made_up_images
from symaudit.symmetry import global_test
from symaudit.symmetry.audits.diagnosis.search import run_diagnosis
from symaudit.symmetry.audits.global_ import global_experiment
from symaudit.symmetry.audits.local import run_local
from symaudit.symmetry.audits.measures.verdicts import judge
from symaudit.symmetry.kinds.vectors.data import Vectors
from symaudit.symmetry.learning.progress import silent
from symaudit.symmetry.learning.scoring import Discrimination, Scorer
from symaudit.symmetry.options import Options
from symaudit.symmetry.sample import Sample
from symaudit.symmetry.stats.intervals import accuracy_interval
from symaudit.symmetry.stats.pvalues import sum_p_value
from symaudit.symmetry.stats.seeds import Seed

QUICK = Options(effort="quick", device="cpu")
RANDOM = made_up_images(400, side=6).turned(0)


def test_five_units_of_many_rows_show_no_absence():
    units = np.arange(400) % 5
    result = global_test(RANDOM.data, units=units, group="c4", effort="quick")
    assert (result.verdict, result.scope, result.units) == ("inconclusive", "rows", 5)
    assert "5 independent units" in result.warnings[-1].message
    assert {scale.verdict for scale in run_local(RANDOM.sample(units), QUICK)} == {"inconclusive"}


def test_five_units_of_many_rows_preserve_no_subgroup():
    assert run_diagnosis(RANDOM.sample(np.arange(400) % 5), QUICK).preserved == []


@pytest.mark.parametrize(
    ("m", "p_value", "verdict"),
    [
        (0.52, 1e-4, "weak"),
        (0.5, 1e-4, "detected"),
        (0.39, 1e-4, "detected"),
        (0.5, 0.5, "none"),
        (np.nan, 0.5, "inconclusive"),
        (0.5, np.nan, "inconclusive"),
    ],
)
def test_the_verdict_agrees_with_its_figures(m, p_value, verdict):
    experiment = global_experiment(RANDOM.sample(), QUICK)
    assert judge(experiment, m, p_value, Seed(0), silent).name == verdict


def test_a_scale_that_misses_only_its_share_of_the_level_shows_no_absence():
    experiment = global_experiment(RANDOM.sample(), QUICK)
    assert judge(experiment, 0.55, 0.013, Seed(0), silent, share=0.25).name == "inconclusive"


def test_no_figure_passes_the_ceiling():
    m, low, high = accuracy_interval(np.full(500, 0.997), [np.arange(500)], False, ceiling=0.99)
    assert low < m == high == 0.99


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_what_is_no_number_is_no_evidence(bad):
    table = np.random.default_rng(0).random((200, 8))
    spoiled = table.copy()
    spoiled[:100, 0] = bad
    assert sum_p_value(spoiled) == sum_p_value(table[100:])
    assert sum_p_value(spoiled[:100]) == 1

    experiment = global_experiment(Sample(Vectors(table[:, :3])), QUICK)
    scorer = Scorer(Discrimination(experiment.learner, experiment.rows.group), Seed(0))
    elements = experiment.rows.group.orbits(2, 3, torch.Generator())
    elements[0, 1:] = bad
    assert scorer.score(torch.arange(2), elements).any(1).tolist() == [False, True]
