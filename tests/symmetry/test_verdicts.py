"""A bias that is there is found, and no absence is claimed without the power to see it."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from benchmarks.rows import made_up_images, made_up_molecules
from symaudit.symmetry import global_test, local_test, task_test
from symaudit.symmetry.audits.advice import advise, correct_for_labels
from symaudit.symmetry.audits.global_ import run_global
from symaudit.symmetry.groups.phrases import SPATIAL_GROUPS
from symaudit.symmetry.options import Options

ALIGNED = made_up_molecules(1500)
TURNED = ALIGNED.turned(seed=0)
FRAMES = made_up_molecules(1).copied(1500, 0.03, seed=0)[0]


def audit(rows, **options):
    return global_test(rows.data, species=rows.species, effort="quick", **options)


def task(rows, **options):
    return task_test(rows.data, rows.label, kind=rows.kind, species=rows.species, **options)


def test_aligned_rows_are_strong_and_turned_ones_are_not():
    aligned, turned = audit(ALIGNED), audit(TURNED)
    assert aligned.verdict == "strong"
    assert aligned.low < aligned.m < aligned.high
    assert turned.verdict == "none"
    assert 0.5 < turned.detectable < 0.7


@pytest.mark.parametrize("group", SPATIAL_GROUPS)
def test_each_spatial_group_sees_one_pose(group):
    result = audit(FRAMES.some(300), group=group)
    assert result.ceiling == (0.75 if group.startswith("mirror") else 1)
    assert result.verdict == "strong"


@pytest.mark.parametrize(("group", "ceiling"), [("c4", 7 / 8), ("d4", 15 / 16), ("flip", 3 / 4)])
def test_each_image_group_sees_a_gradient(group, ceiling):
    result = audit(made_up_images(600), group=group)
    assert result.ceiling == ceiling
    assert result.verdict in ("strong", "moderate")
    assert result.m <= ceiling


def test_atom_order_under_all_three_tests():
    rng = np.random.default_rng(0)
    rows = ALIGNED.some(600)
    orders = [rng.permutation(len(row)) for row in rows.data]
    data, species = (
        [row[order] for row, order in zip(part, orders, strict=True)]
        for part in (rows.data, rows.species)
    )
    shuffled = replace(rows, data=data, species=species)
    assert audit(rows, group="permutation").verdict == "strong"
    assert audit(shuffled, group="permutation").verdict == "none"
    for each, biased in ((rows, True), (shuffled, False)):
        scales = local_test(each.data, species=each.species, group="permutation", effort="quick")
        assert [scale.p_value <= 0.01 for scale in scales] == [biased] * 3
    mixed = replace(
        rows,
        data=rows.data[:300] + data[300:],
        species=rows.species[:300] + species[300:],
        label=np.arange(600) // 300,
        kind="class",
    )
    assert task(mixed, group="permutation").verdict == "informative"
    assert task(replace(shuffled, label=mixed.label, kind="class"), group="permutation").t < 1.2


def test_a_liquid_has_an_aligned_cell_and_free_contents():
    rng = np.random.default_rng(0)
    sides = rng.uniform(8, 12, 500)
    points = [side * rng.random((30, 3)) for side in sides]
    cells = sides[:, None, None] * np.eye(3)
    result = global_test(points, species=[[18] * 30] * 500, cell=cells, effort="quick")
    assert result.verdict == "strong"
    assert {part.part: part.p_value <= 0.01 for part in result.parts} == {
        "cell": True,
        "contents": False,
    }


@pytest.mark.parametrize("species", [[[8, 1, 1]] * 300, None], ids=["atoms", "points"])
def test_the_contents_of_a_box_are_not_aligned_by_their_own_images(species):
    water = np.array([[0, 0, 0], [0.96, 0, 0], [-0.24, 0.93, 0]])
    frames = water + np.random.default_rng(0).normal(0, 0.05, (300, 3, 3))
    points = frames @ Rotation.random(300, 0).as_matrix()
    result = global_test(list(points), species=species, cell=np.diag([10, 12, 20]), effort="quick")
    assert [part.p_value <= 0.01 for part in result.parts] == [True, False]


def test_per_class_tells_an_aligned_class_from_a_turned_one():
    rows = replace(ALIGNED, data=ALIGNED.data[:750] + TURNED.data[750:])
    found = [audit(rows, classes=["a"] * 750 + ["b"] * 750, seed=n).per_class for n in range(5)]
    for aligned, turned in found:
        assert (aligned.name, turned.name) == ("a", "b")
        assert aligned.low > 0.7
        assert turned.m == pytest.approx(0.5, abs=0.06)
    # Each interval misses by chance 1 time in 40.
    assert sum(turned.low < 0.5 < turned.high for _, turned in found) >= 4


def test_m_follows_the_share_of_turned_rows():
    assert audit(FRAMES.partly_turned(0.5, seed=0)).m == pytest.approx(0.75, abs=0.04)


@pytest.mark.parametrize("rate", [0, 1e6], ids=["frozen", "diverging"])
@pytest.mark.parametrize("rows", [ALIGNED, TURNED], ids=["aligned", "turned"])
def test_a_crippled_scorer_never_gives_none_or_weak(rows, rate):
    def crippled(prepared):
        learner = prepared.learner("quick")
        return replace(learner, recipe=replace(learner.recipe, learning_rate=rate))

    result = run_global(rows.sample(), Options(), scorer=crippled)
    assert result.verdict == ("detected" if rows is ALIGNED else "inconclusive")
    assert "low_power" in [warning.code for warning in result.warnings]


def test_a_crippled_predictor_never_gives_uninformative(monkeypatch):
    assert task(TURNED).verdict == "uninformative"
    monkeypatch.setattr("symaudit.symmetry.learning.regression.PENALTIES", (1e30,))
    assert task(TURNED).verdict == "inconclusive"


@pytest.mark.parametrize("count", [8, 25])
def test_too_few_rows_are_inconclusive(count):
    rows = TURNED.some(count)
    assert audit(rows).verdict == "inconclusive"
    assert task(rows).verdict == "inconclusive"
    scales = local_test(rows.data, species=rows.species, effort="quick")
    assert {scale.verdict for scale in scales} == {"inconclusive"}


@pytest.mark.parametrize(
    ("label", "kind"), [(1.5, "scalar"), ("a", "class"), ([0, 0, 0], "vector")]
)
def test_a_constant_label_has_no_t(label, kind):
    result = task(replace(TURNED.some(50), label=np.array([label] * 50), kind=kind))
    assert (result.t, result.verdict) == (None, "inconclusive")
    assert result.reason == "the label is constant"


@pytest.mark.parametrize("share", [0.5, 0.1])
def test_uniform_poses_that_decide_the_label(share):
    rows = FRAMES.swiss_roll(share, seed=0)
    found, by_pose = audit(rows), task(rows)
    assert found.p_value > 0.01
    assert by_pose.verdict == "informative"
    assert advise(found, [by_pose]).same_poses == "careful"


def test_a_label_of_the_first_bond_is_never_uninformative():
    assert task(TURNED.labelled_by_first_bond()).verdict != "uninformative"


@pytest.mark.parametrize("kind", ["vector", "pseudovector", "tensor", "atom-vector"])
def test_a_label_that_turns_with_its_row(kind):
    def labelled(rows, pointers):
        label = pointers
        if kind == "tensor":
            label = pointers[:, :, None] * pointers[:, None]
        elif kind == "atom-vector":
            label = [np.tile(p, (len(row), 1)) for p, row in zip(pointers, rows.data, strict=True)]
        return replace(rows, label=label, kind=kind)

    def first_bonds(rows):
        return np.array([row[1] - row[0] for row in rows.data])

    assert task(labelled(ALIGNED, first_bonds(ALIGNED))).verdict == "informative"
    turned = task(labelled(TURNED, first_bonds(TURNED)))
    assert turned.low < 1 < turned.high


@pytest.mark.parametrize(
    "relabel",
    [
        lambda z, rng: np.exp(8 * z),
        lambda z, rng: z + 0.1 * rng.standard_cauchy(len(z)),
        lambda z, rng: (z > 0.94).astype(float),
        lambda z, rng: (z > 0.9) * rng.random(len(z)),
        lambda z, rng: np.c_[z, 100 * rng.normal(size=len(z))],
        lambda z, rng: rng.permutation(150)[(75 * (z + 1)).astype(int)],
    ],
    ids=["skewed", "heavy tails", "rare ones", "mostly zero", "large column", "many classes"],
)
def test_a_signal_that_the_mean_error_hides(relabel):
    first_bonds = np.array([row[1] - row[0] for row in TURNED.data]) / 1.5
    label = relabel(first_bonds[:, 2], np.random.default_rng(1))
    assert task(replace(TURNED, label=label)).advice != "augment"


def test_several_labels_share_the_level():
    borderline = replace(task(FRAMES.swiss_roll(0.5, seed=0)), p_value=0.004, whole_row=None)
    assert correct_for_labels([borderline])[0].verdict == "informative"
    for result in correct_for_labels([borderline] * 2):
        assert (result.p_value, result.verdict, result.advice) == (0.008, "inconclusive", "unknown")


def test_the_seed_alone_decides_the_result():
    rows = ALIGNED.some(200)
    state = torch.get_rng_state()
    first = audit(rows, device="cpu"), task(rows, device="cpu")
    torch.manual_seed(123)
    assert (audit(rows, device="cpu"), task(rows, device="cpu")) == first
    assert audit(rows, device="cpu", seed=1).m != first[0].m
    torch.set_rng_state(state)


@pytest.mark.parametrize("options", [{"protocol": "paper"}, {"scorer": "transformer"}], ids=str)
def test_the_papers_reference_finds_one_pose(options):
    rows = FRAMES.some(420)
    assert global_test([row[:4] for row in rows.data], **options).m > 0.85


def test_the_papers_protocol_on_images():
    assert audit(made_up_images(500), protocol="paper").m > 0.65
