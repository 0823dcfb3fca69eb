"""Models whose symmetry is known, and the traps that could give them the wrong verdict."""

import numpy as np
import pytest
import torch
from ase.build import bulk, fcc111, molecule
from ase.calculators.emt import EMT

from benchmarks import small_models as small
from benchmarks.rows import made_up_images, made_up_molecules
from benchmarks.small_models import each
from symaudit.symmetry import model_test

MOLECULES = made_up_molecules(12)
POINTS = MOLECULES.data
IMAGES = [np.uint8(np.clip(40 * image + 100, 0, 255)) for image in made_up_images(24, side=20).data]


def structures():
    made = [molecule("H2O"), molecule("C2H6"), fcc111("Cu", (1, 2, 2), vacuum=6)]
    for seed, atoms in enumerate(made):
        atoms.rattle(0.1, seed)
    return made


def radius(row):
    return np.linalg.norm(row["positions"] - row["positions"].mean(0))


def codes(result):
    return [warning.code for warning in result.warnings]


def test_emt_is_equivariant_with_an_error_of_rounding():
    result = model_test(EMT(), structures(), group="o3")
    assert (result.verdict, result.noise, result.stored) == ("equivariant", 0, None)
    assert [output.output for output in result.outputs] == ["forces", "energy"]
    assert result.error < 1e-10


def test_a_last_atom_far_out_on_the_diagonal_turns_with_the_others():
    atoms = molecule("N2")
    atoms.positions = [[100, 100, 101], [100, 100, 100]]
    assert model_test(EMT(), [atoms]).verdict == "equivariant"


def test_the_vanishing_forces_of_a_perfect_crystal_are_no_dependence():
    result = model_test(EMT(), [bulk("Cu")])
    assert [(it.output, it.verdict) for it in result.outputs] == [
        (name, "equivariant") for name in ("forces", "energy", "stress")
    ]


@pytest.mark.parametrize("labels", [None, [1.0, 2.0]])
def test_a_weak_field_shows_in_the_forces_even_if_the_label_is_the_energy(labels):
    rows, field = structures()[:2], np.array([0, 0, 1e-2])
    result = model_test(small.FieldEMT(field), rows, labels)
    assert (result.verdict, result.output) == ("pose-dependent", "forces")
    # Two uniform directions are root 2 apart, over three components.
    assert result.error == pytest.approx(1e-2 * (2 / 3) ** 0.5, rel=0.3)
    assert model_test(small.FieldEMT(field), rows, group="so2-z").verdict == "equivariant"


def test_a_calculator_with_noise_is_not_answered_from_its_cache():
    class Noisy(EMT):
        rng = np.random.default_rng(0)

        def calculate(self, *arguments):
            super().calculate(*arguments)
            self.results["energy"] += self.rng.normal()

    result = model_test(Noisy(), [molecule("N2")], kind="scalar")
    assert (result.verdict, result.output) == ("equivariant", "energy")
    assert result.noise > 0.5


@pytest.mark.parametrize(
    ("options", "shift"), [({}, 0), ({"dtype": torch.float64}, 0), ({"offset": -17_000}, 1000)]
)
def test_an_e3nn_network_is_equivariant_whatever_its_rounding(options, shift):
    with torch.no_grad():  # its forces need gradients all the same
        result = model_test(small.e3nn_potential(0, **options), [p + shift for p in POINTS[:4]])
    assert result.verdict == "equivariant"
    assert 0 < result.error < 3 * result.rounding


@pytest.mark.parametrize("seed", range(3))
def test_an_mlp_on_coordinates_is_pose_dependent(seed):
    assert model_test(small.coordinate_mlp(seed), POINTS, seed=seed).verdict == "pose-dependent"


def test_a_large_offset_hides_no_dependence_and_its_steps_are_none():
    tilted = each(lambda row: -1e8 + radius(row) + 1e-2 * row["positions"][0, 2])
    assert model_test(tilted, [points + 1e3 for points in POINTS]).verdict == "pose-dependent"
    stepped = each(
        lambda row: np.float32(-17_000) + radius({"positions": np.float32(row["positions"])})
    )
    result = model_test(stepped, [points + 1e4 for points in POINTS])
    assert (result.verdict, codes(result)) == ("equivariant", ["high_floor"])
    assert result.error > 0


def test_one_row_that_depends_on_its_pose_is_enough_and_is_listed_first():
    def model(row):
        return radius(row) + (len(row["positions"]) == 2) * row["positions"][0, 0]

    result = model_test(each(model), [*POINTS, np.array([[1.0, 0, 0], [0, 2, 1]])])
    assert (result.verdict, result.worst[0].row) == ("pose-dependent", len(POINTS))
    assert result.worst[0].error > 1e6 * result.worst[1].error


def test_ties_that_rounding_breaks_are_no_dependence():
    crystals = [bulk("NaCl", "rocksalt", a=a, cubic=True).repeat((2, 1, 1)) for a in (5, 5.5, 6)]
    for atoms in crystals:
        atoms.numbers[::3] = 19
    result = model_test(small.nearest_neighbours(0), crystals)
    assert result.verdict == "equivariant"
    assert result.error > 0.1


def test_a_model_that_knows_the_stored_rows_by_heart_is_pose_dependent():
    known = {points.tobytes() for points in POINTS}
    model = each(lambda row: float(row["positions"].tobytes() in known))
    assert model_test(model, POINTS).verdict == "pose-dependent"


def test_a_constant_is_equivariant_only_if_it_need_not_turn():
    result = model_test(each(lambda row: 1.5), POINTS)
    assert (result.verdict, result.error, codes(result)) == ("equivariant", 0, ["constant_output"])
    upwards = each(lambda row: [0, 0, 1])
    assert model_test(upwards, POINTS, kind="vector").verdict == "pose-dependent"


@pytest.mark.parametrize("seed", range(2))
def test_noise_is_no_dependence_and_hides_none_of_twice_its_size(seed):
    result = model_test(small.with_noise(each(radius), 0.1, seed), POINTS, seed=seed)
    assert (result.verdict, codes(result)) == ("equivariant", ["random_model"])
    assert result.noise == pytest.approx(0.1 * 2**0.5, rel=0.35)
    tilted = each(lambda row: 0.3 * row["positions"][1, 0] / np.linalg.norm(row["positions"][1]))
    result = model_test(small.with_noise(tilted, 0.1, seed), 3 * POINTS, seed=seed)
    assert result.verdict == "pose-dependent"


def test_a_pseudovector_is_told_from_a_vector_under_mirrors():
    normal = each(lambda row: np.cross(*(row["positions"][1:3] - row["positions"][0])))
    assert model_test(normal, POINTS, kind="pseudovector", group="o3").verdict == "equivariant"
    assert model_test(normal, POINTS, kind="vector").verdict == "equivariant"
    result = model_test(normal, POINTS, kind="vector", group="o3")
    assert (result.verdict, codes(result)) == ("pose-dependent", ["other_kind"])


def test_images_under_quarter_turns():
    plain, turned = (model_test(small.cnn(1, turns=turns), IMAGES[:6]) for turns in (1, 4))
    assert (plain.verdict, turned.verdict, turned.changed) == ("pose-dependent", "equivariant", 0)
    assert model_test(small.cnn(1, turns=4), IMAGES[:6], group="d4").verdict == "pose-dependent"


@pytest.mark.parametrize(
    ("model", "verdict"),
    [
        (lambda row: row["image"].mean(), "equivariant"),
        (small.ring_means, "equivariant"),
        (lambda row: row["image"][0, 0], "pose-dependent"),
        # The same after every quarter turn.
        (lambda row: row["image"][9:11].mean() + row["image"][:, 9:11].mean(), "pose-dependent"),
    ],
)
def test_interpolation_is_no_dependence_and_hides_none(model, verdict):
    assert model_test(each(model), IMAGES[:12], group="so2").verdict == verdict


def test_volumes():
    volumes = np.random.default_rng(0).random((3, 6, 6, 6), np.float32)
    assert model_test(each(lambda row: row["volume"].std()), volumes).verdict == "equivariant"
    assert model_test(each(lambda row: row["volume"][0].std()), volumes).verdict == "pose-dependent"
