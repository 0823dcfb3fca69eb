"""What a model is given, what it may give back, and the scores."""

import numpy as np
import pytest
import torch
from ase.build import bulk, molecule
from ase.calculators.emt import EMT
from scipy.spatial.distance import pdist

from benchmarks.small_models import each
from symaudit.symmetry import InputError, model_test

RNG = np.random.default_rng(0)
POINTS = [RNG.normal(size=(count, 3)) + 5 for count in (4, 5, 6, 7, 5)]
# Bright at the top for "up" and at the bottom for "down".
CLASSES = ["up", "down", "up", "up"]
IMAGES = [np.uint8(RNG.integers(0, 9, (12, 10)) + 20 * np.arange(12)[:, None]) for _ in CLASSES]
IMAGES = [it[::-1] if name == "up" else it for it, name in zip(IMAGES, CLASSES, strict=True)]


def centred(row):
    return row["positions"] - row["positions"].mean(0)


def lean(row):
    return float(row["image"][0].mean() - row["image"][-1].mean())


def test_the_model_sees_the_rows_as_stored_in_bounded_batches_and_may_change_them():
    rows, calls = [np.vstack([it] * 200) + np.arange(200 * len(it))[:, None] for it in POINTS], []
    before = [row.copy() for row in rows]

    def model(batch):
        calls.append([row["positions"].copy() for row in batch])
        assert all(row["species"] is None and row["cell"] is None for row in batch)
        for row in batch:
            row["positions"] -= row["positions"].mean(0)
        return [np.linalg.norm(row["positions"]) for row in batch]

    assert model_test(model, rows).verdict == "equivariant"
    seen = [points for call in calls for points in call]
    assert all(map(np.array_equal, rows, before))
    assert all(map(np.array_equal, seen, before))
    assert max(sum(map(len, call)) for call in calls) <= 2048


def test_images_keep_their_size_and_type():
    seen = set()
    model = each(lambda row: seen.add((row["image"].shape, row["image"].dtype.name)) or 0)
    model_test(model, [np.zeros((3, 90, 70), np.uint8)], batch_size=1)
    assert seen == {((3, 90, 70), "uint8"), ((3, 70, 90), "uint8")}


def test_a_calculator_gets_the_cell_and_the_charge_and_leaves_the_atoms_alone():
    class Charged(EMT):
        def calculate(self, atoms, *arguments):
            assert atoms.info == {"charge": 1}
            super().calculate(atoms, *arguments)

    atoms = bulk("Cu")
    atoms.set_cell(atoms.cell @ [[1, 0.05, 0], [0, 1, 0], [0, 0, 0.97]], scale_atoms=True)
    atoms.info, atoms.calc = {"charge": 1}, EMT()
    before, stress = atoms.copy(), atoms.get_stress()
    result = model_test(Charged(), [atoms], [stress])
    assert (result.output, result.verdict) == ("stress", "equivariant")
    assert result.turned < 1e-12 < 1e-2 < np.abs(stress).max()
    assert atoms == before


def test_a_module_is_tested_in_evaluation_mode_and_put_back():
    class Network(torch.nn.Sequential):
        def forward(self, rows):
            return super().forward(torch.tensor([[pdist(r["positions"]).sum()] for r in rows]))

    network = Network(torch.nn.BatchNorm1d(1), torch.nn.Dropout(), torch.nn.Identity().eval())
    result = model_test(network.double(), POINTS)
    assert (result.verdict, result.noise) == ("equivariant", 0)
    assert [part.training for part in network.modules()] == [True, True, True, False]
    assert network[0].num_batches_tracked == 0


@pytest.mark.parametrize(
    "form",
    [
        lambda forces: forces,
        lambda forces: [it.tolist() for it in forces],
        lambda forces: [torch.tensor(it, requires_grad=True) for it in forces],
        np.concatenate,
        lambda forces: ({"forces": it} for it in forces),
        lambda forces: {"energy": torch.ones(len(forces)), "forces": np.concatenate(forces)},
    ],
)
def test_vectors_per_atom_in_any_form(form):
    labels = [2 * centred({"positions": points}) for points in POINTS]
    result = model_test(
        lambda rows: form([*map(centred, rows)]), POINTS, labels, kind="atom-vector"
    )
    assert result.verdict == "equivariant"
    expected = np.abs(np.concatenate(labels)).mean() / 2
    assert [result.stored, result.turned, result.averaged] == pytest.approx([expected] * 3)


def test_the_squared_error_splits_exactly_even_beside_a_large_offset():
    def model(row):
        return 1e6 + row["positions"][0, 0]

    labels = np.array([1e6 + 1 + points[0, 0] for points in POINTS])
    result = model_test(each(model), POINTS, labels, group="mirror-x")
    squared, x = result.squared, labels - 1e6 - 1
    assert (result.stored, squared.stored) == pytest.approx((1, 1))
    assert (result.turned, result.averaged) == pytest.approx((np.mean(1 + x), np.mean(1 + x)))
    assert squared.variance == pytest.approx(np.mean(x**2))
    assert squared.turned == pytest.approx(squared.averaged + squared.variance, rel=1e-12)
    assert result.share == pytest.approx(np.mean(x**2) / np.mean(x**2 + (1 + x) ** 2))
    assert 0 < result.cost_low < result.cost < result.cost_high


@pytest.mark.parametrize(
    "model",
    [
        lambda row: "up" if lean(row) > 0 else "down",
        lambda row: int(lean(row) > 0),
        lambda row: [-lean(row), lean(row)],
        lambda row: torch.tensor([0, lean(row)]).softmax(0),
        lambda row: {"UP": lean(row), "sideways": -999, "down": 0.0},
        lambda row: lean(row) + 0.01,
    ],
)
def test_classes_in_any_form(model):
    result = model_test(each(model), IMAGES, CLASSES)
    assert (result.verdict, result.metric, result.stored) == ("pose-dependent", "accuracy", 1)
    # Of two poses half a turn apart, one is right.
    assert result.turned == pytest.approx(0.5, abs=0.07)


def test_classes_that_do_not_match_give_no_scores_and_say_why():
    result = model_test(each(lambda row: {"cat": lean(row), "dog": 0}), IMAGES, CLASSES)
    assert (result.verdict, result.stored, result.turned) == ("pose-dependent", None, None)
    assert "'cat', 'dog', which do not match the classes" in result.warnings[0].message


def test_rows_without_a_label_are_tested_and_not_scored():
    result = model_test(each(lambda row: 1.0), POINTS, [3.0, None, np.nan, 0.0, 1.0])
    assert (result.rows, result.stored) == (5, 1)


@pytest.mark.parametrize(
    ("model", "options", "told"),
    [
        (each(lambda row: centred(row)[0]), {}, "does not tell whether it turns"),
        (each(lambda row: 1.0), {"kind": "vektor"}, "Did you mean 'vector'"),
        (each(lambda row: 1.0), {"kind": "vector"}, "which is not one vector"),
        (each(lambda row: np.ones((2, 3))), {"kind": "atom-vector"}, "not one atom-vector"),
        (each(lambda row: [1.0, 2.0]), {"labels": np.arange(5.0)}, "has 2 numbers for a row"),
        (each(lambda row: 1.0), {"labels": [1.0]}, "1 labels for 5 rows"),
        (each(lambda row: None), {}, "is None"),
        (lambda rows: [1.0], {}, "1 outputs for 5 rows"),
        (each(lambda row: np.log(row["positions"][0, 0])), {}, "once turned, is not finite"),
        (each(lambda row: row["pos"]), {}, "failed on row 0 .*as stored: KeyError: 'pos'"),
        (each(lambda row: np.flatnonzero(centred(row) > 0)[:99]), {}, "same numbers in every pose"),
        (EMT(), {}, "give their species"),
        (EMT, {}, r"as in EMT\(\)"),
        ("model.pt", {}, "The model is a str"),
        (each(lambda row: 1.0), {"group": "c4"}, "does not act on point-cloud"),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_one_clear_error(model, options, told):
    with pytest.raises(InputError, match=told):
        model_test(model, POINTS, **options)


def test_a_vector_on_images_is_not_mistaken_for_two_logits():
    arrow = each(lambda row: [-lean({"image": row["image"].T}), lean(row)])
    with pytest.raises(InputError, match="turns as a vector does"):
        model_test(arrow, IMAGES)
    assert model_test(arrow, IMAGES, kind="vector", group="d4").verdict == "equivariant"


def test_a_mask_is_not_mistaken_for_numbers_that_do_not_turn():
    with pytest.raises(InputError, match="such as a mask"):
        model_test(each(lambda row: row["image"] > 99), IMAGES, kind="scalar")


def test_a_calculator_names_the_row_that_it_cannot_take():
    with pytest.raises(InputError, match=r"row 1, as stored: NotImplementedError: .*Si"):
        model_test(EMT(), [molecule("N2"), molecule("SiH4")])
