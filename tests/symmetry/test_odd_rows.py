"""Odd rows: those that were turned are listed, their turn undoes it, and no other set lists any."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from benchmarks.odd_rows import planted
from benchmarks.rows import Rows, made_up_images, made_up_molecules
from symaudit.symmetry.audits.global_ import global_experiment
from symaudit.symmetry.audits.odd import folds
from symaudit.symmetry.audits.odd.mixture import UsualStrays
from symaudit.symmetry.audits.odd.search import find_odd_rows
from symaudit.symmetry.audits.odd.turns import usual_turns
from symaudit.symmetry.groups.spatial import SPATIAL
from symaudit.symmetry.options import Options
from symaudit.symmetry.stats.seeds import Seed

QUICK = Options(effort="quick", device="cpu")


def chairs(count):
    """A seat, a back and one arm, each chair in proportions of its own."""
    rng = np.random.default_rng(0)
    points = rng.uniform(size=(count, 3, 24, 3)) * [[[1, 1, 0]], [[0, 1, 1.5]], [[0.7, 0, 0.5]]]
    points = points.reshape(count, -1, 3) * rng.uniform(0.7, 1.4, (count, 1, 3))
    return Rows(list(points), None, np.zeros(count), "scalar")


def listed_in(rows, options=QUICK):
    return find_odd_rows(rows.sample(), options, range(1000, 1000 + len(rows)))


def test_turned_clouds_are_listed_with_the_turn_that_undoes_it():
    turns = np.tile(np.eye(3), (300, 1, 1))
    turns[:3] = Rotation.from_euler("xzy", 90 * np.eye(3), degrees=True).as_matrix()
    turns[3:8] = Rotation.random(5, np.random.default_rng(0)).as_matrix()
    found = listed_in(chairs(300).rotated(turns))

    errors = {
        odd.row - 1000: Rotation.from_matrix(odd.turn @ turns[odd.row - 1000]).magnitude()
        for odd in found.listed
    }
    assert set(errors) <= set(range(8))
    assert max(errors[row] for row in range(3)) < 1e-6
    # A search may miss now and then.
    assert sum(errors.get(row, np.pi) < np.radians(10) for row in range(3, 8)) >= 4
    assert [shown.row for shown in found.shown if shown.sketch] == [o.row for o in found.listed]


@pytest.mark.parametrize("how", ["axes", "one"])
def test_turned_images_are_listed_even_if_all_got_one_turn(how):
    ramp = np.linspace(3, -3, 8)[:, None]
    rows, turns = planted(made_up_images(200, side=8).changed(lambda row: row + ramp), how, 0.03, 0)
    listed = listed_in(rows).listed

    assert {odd.row - 1000 for odd in listed} == set(np.flatnonzero(turns[:, 0, 0] < 1))
    assert all(np.allclose(odd.turn @ turns[odd.row - 1000], np.eye(2)) for odd in listed)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (chairs(150).turned(0), QUICK),
        # These lean along y, as a tendency.
        (made_up_molecules(300), QUICK),
        (planted(chairs(40), "axes", 0.1, 0)[0], QUICK),
        (made_up_molecules(60), replace(QUICK, group="permutation")),
    ],
    ids=["random poses", "a leaning", "too few", "orders"],
)
def test_none_is_listed_without_a_common_pose(rows, options):
    assert listed_in(rows, options).listed == []


def test_every_row_is_scored_once_by_a_scorer_that_did_not_meet_its_unit(monkeypatch):
    experiment = global_experiment(made_up_images(120, side=8).sample(), QUICK)
    units, group, met, fit = np.arange(120) // 2, experiment.rows.group, [], folds.fit

    def watched(problem, train, check, *rest):
        met.append(set(units[torch.cat([train, check])]))
        return fit(problem, train, check, *rest)

    monkeypatch.setattr(folds, "fit", watched)
    given = (experiment.learner, group, group.members, units, Seed(0))
    scored = [fold.index for fold in folds.CrossFitting(*given).folds(lambda _: None)]
    assert sorted(np.concatenate(scored)) == list(range(120))
    assert all(seen.isdisjoint(units[index]) for seen, index in zip(met, scored, strict=True))


def test_a_symmetry_of_the_data_makes_no_row_odd():
    # Turn 1 is as good as none, and the scorer's choice between the two is noise.
    logits = np.random.default_rng(0).normal(size=(2000, 4)) * 3 - [0, 0, 20, 20]
    logits[:40] = logits[:40, ::-1]
    in_line = UsualStrays.fitted(logits, np.ones(2000)).in_line(logits)
    assert np.flatnonzero(in_line < 0.5).tolist() == list(range(40))


@pytest.mark.parametrize("share", [0, 0.03])
def test_strays_are_told_from_the_mistakes_of_a_scorer_that_is_too_sure(share):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(5000, 4)) * 4
    fitting = (truth + rng.gumbel(size=truth.shape)).argmax(1)
    stored = fitting + (rng.uniform(size=5000) < share) * rng.integers(1, 4, 5000)
    logits = 2 * np.take_along_axis(truth, (stored[:, None] + np.arange(4)) % 4, 1)
    fit = UsualStrays.fitted(logits, np.ones(5000))

    assert (logits.argmax(1) > 0).mean() > 0.1
    assert 1 - fit.shares[0] == pytest.approx(share, abs=0.01)


def test_the_usual_turns_are_those_of_the_group():
    turns = {group.name: usual_turns(group, torch.device("cpu")) for group in SPATIAL}
    assert [len(turns[name]) for name in ("so3", "o3", "so2-y", "mirror-z")] == [24, 48, 4, 2]
    assert all(torch.equal(each[0], torch.eye(3)) for each in turns.values())
    assert (turns["so2-y"][:, 1, 1] == 1).all()
