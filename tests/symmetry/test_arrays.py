"""The public functions, called as a notebook would."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from benchmarks.power import SO4
from benchmarks.rows import made_up_images, made_up_molecules
from symaudit.symmetry import InputError, global_test, local_test, task_test

RNG = np.random.default_rng(0)
CLOUDS = RNG.normal(size=(60, 20, 3)) * [4, 1, 0.3]
IMAGES = np.array(made_up_images(60).data)


@pytest.mark.parametrize(
    ("data", "group"),
    [
        (CLOUDS, "so3"),
        (CLOUDS.tolist(), "so3"),
        (torch.tensor(CLOUDS, requires_grad=True), "so3"),
        (list(torch.tensor(CLOUDS).bfloat16()), "so3"),
        (CLOUDS[:, 0], "so3"),
        (IMAGES, "c4"),
        (torch.tensor(IMAGES)[:, None], "c4"),
        ((40 * IMAGES + 128).clip(0, 255).astype("u1")[..., None].repeat(3, 3), "c4"),
    ],
    ids=["array", "lists", "tensor", "bfloat16", "vectors", "grey", "channels first", "rgb"],
)
def test_the_kind_follows_from_the_shape(data, group):
    result = global_test(data, effort="quick")
    assert result.group == group
    assert result.p_value <= 0.01


def test_species_as_symbols_or_numbers():
    rows = made_up_molecules(40)
    symbols = [[{1: "H", 6: "C", 7: "n", 8: "O"}[z] for z in row] for row in rows.species]
    by_symbol, by_number = (
        local_test(rows.data, species=species, effort="quick", device="cpu")
        for species in (symbols, rows.species)
    )
    assert by_symbol == by_number


@pytest.mark.parametrize(
    ("labels", "kind"),
    [(["a", "b"] * 30, "class"), ([0, 1] * 30, "class"), (RNG.random(60), "scalar")],
)
def test_the_evident_kind_of_a_label(labels, kind):
    assert task_test(CLOUDS, labels).kind == kind


def test_a_padded_row_of_nothing_but_nan_is_named_for_its_values():
    padded = np.random.default_rng(0).normal(size=(40, 9, 3))
    padded[::2, 6:] = padded[7] = np.nan
    with pytest.raises(InputError, match="Row 7 has a position that is not finite"):
        global_test(padded)


@pytest.mark.parametrize("with_species", [False, True])
def test_zero_padding_is_dropped(with_species):
    rows = made_up_molecules(60)
    data = np.array([np.pad(row, ((0, 23 - len(row)), (0, 0))) for row in rows.data])
    species = np.array([np.pad(row, (0, 23 - len(row))) for row in rows.species])
    padded, plain = (
        task_test(each, each, kind="atom-vector", species=z if with_species else None, device="cpu")
        for each, z in ((data, species), (rows.data, rows.species))
    )
    assert padded == plain


def test_labels_that_pandas_marks_as_missing():
    pandas = pytest.importorskip("pandas")
    labels = ["a", "b", None] * 20
    series = pandas.Series(labels, dtype="string")
    assert task_test(CLOUDS, series, device="cpu") == task_test(CLOUDS, labels, device="cpu")


def test_a_group_of_the_users_own():
    vectors = RNG.normal(size=(400, 4))
    assert global_test(vectors, group=SO4).p_value > 0.01
    assert global_test(vectors + np.array([0.6, 0, 0, 0]), group=SO4).p_value <= 0.01


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: global_test([]), "no rows"),
        (lambda: global_test(CLOUDS[:5]), "at least 8 rows"),
        (lambda: global_test(CLOUDS * [1, 1, np.nan]), "Row 0 .* not finite"),
        (lambda: global_test(CLOUDS[..., :2]), "three each"),
        (lambda: global_test(CLOUDS, group="so4"), "Did you mean 'so3'"),
        (lambda: global_test(IMAGES, group="so3"), "three each"),
        (lambda: global_test(CLOUDS, group=SO4), "acts in 4 dimensions"),
        (lambda: global_test(CLOUDS, effort="fast"), "Choose from: quick"),
        (lambda: global_test(CLOUDS, device="cuda:99"), "no device"),
        (lambda: global_test(CLOUDS, units=[1, 2]), "2 units for 60 rows"),
        (lambda: global_test(CLOUDS, species=[[6]] * 60), "20 positions but 1 species"),
        (lambda: task_test(CLOUDS, CLOUDS[:, 0]), "give kind="),
        (lambda: task_test(CLOUDS, [1, 2]), "2 values for 60 rows"),
        (lambda: task_test(IMAGES, CLOUDS[:, 0], kind="vector"), "c4 acts on 2"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_a_bare_clone_needs_none_of_the_other_libraries():
    program = """
import sys
sys.modules.update(dict.fromkeys(["prefect", "mlflow", "datasets", "pydantic", "pyarrow", "PIL"]))
sys.meta_path[:] = [f for f in sys.meta_path if "editable" not in repr(f)]
sys.path_hooks[:] = [f for f in sys.path_hooks if "Editable" not in repr(f)]
sys.path[:] = [entry for entry in sys.path if "editable" not in entry]
from benchmarks import gpu, rows
from symaudit.symmetry import task_test
assert not hasattr(sys.modules["symaudit"].__spec__, "name"), "the installed package was found"
molecules = rows.made_up_molecules(50)
print(task_test(molecules.data, molecules.label).kind)
"""
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", program], cwd=root) == b"scalar\n"


def test_verdicts_reach_the_caller_as_plain_text():
    result = task_test(CLOUDS, np.arange(60.0))
    assert (type(result.verdict), type(result.advice)) == (str, str)
