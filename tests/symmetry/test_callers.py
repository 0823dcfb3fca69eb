"""The array functions amid a caller's own torch settings, and with a caller's own containers."""

import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
import torch

from symaudit.symmetry import InputError, MatrixGroup, global_test, local_test, task_test
from symaudit.symmetry.columns import unit_ids
from symaudit.symmetry.kinds.clouds.data import Clouds
from symaudit.symmetry.torch_state import default_dtype

RNG = np.random.default_rng(0)
CLOUDS = RNG.normal(size=(40, 9, 3)) * [4, 1, 0.3]
VECTORS = RNG.normal(size=(40, 3)) + np.array([1, 0, 0])
SIGNS = np.stack([np.eye(3), -np.eye(3)])
QUICK = {"effort": "quick", "device": "cpu"}


def torch_state():
    modes = torch.is_grad_enabled(), torch.is_inference_mode_enabled()
    return *modes, torch.is_autocast_enabled("cpu"), torch.get_default_dtype()


def test_the_callers_torch_settings_change_nothing_and_are_left_as_they_were():
    def results():
        group = MatrixGroup(name="sign", dimension=3, members=torch.tensor(SIGNS))
        return (
            global_test(VECTORS, group=group, **QUICK),
            local_test(CLOUDS[:, :3], group="permutation", **QUICK),
            task_test(VECTORS, np.arange(40.0), **QUICK),
        )

    expected = results()
    with ExitStack() as stack:
        for mode in (torch.no_grad(), torch.inference_mode(), torch.autocast("cpu")):
            stack.enter_context(mode)
        stack.enter_context(default_dtype(torch.float64))
        before = torch_state()
        assert results() == expected
        with pytest.raises(InputError):
            global_test([])
        assert torch_state() == before


def test_the_settings_may_come_before_the_import():
    program = """
import torch
torch.set_default_dtype(torch.float64)
with torch.inference_mode():
    from symaudit.symmetry import global_test
    global_test(torch.rand(12, 3), group="so2-z", effort="quick")
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    "given",
    [
        {"members": SIGNS},
        {"members": SIGNS.astype(int).tolist()},
        {"members": list(torch.tensor(SIGNS))},
        {"sampler": lambda count, g: SIGNS[torch.randint(2, (count,), generator=g).numpy()]},
    ],
)
def test_a_groups_matrices_need_not_be_tensors(given):
    group = MatrixGroup(name="sign", dimension=3, **given)
    assert global_test(VECTORS, group=group, **QUICK).p_value <= 0.01


def test_a_sampler_is_called_under_the_default_that_it_was_written_for():
    with default_dtype(torch.float64):
        eye = torch.eye(3)
        group = MatrixGroup(
            name="signs",
            dimension=3,
            sampler=lambda count, g: torch.randn(count, 3, generator=g).sign().diag_embed() @ eye,
        )
    assert group.draw(2, torch.Generator()).dtype == torch.float32


@pytest.mark.parametrize("values", [np.arange(40) % 10, np.linspace(0, 1, 40)])
def test_a_column_may_come_in_any_container(values):
    column = values[:, None]
    expected = task_test(VECTORS, values, units=values, **QUICK)
    for given in (column, column.tolist(), list(torch.tensor(column)), pd.DataFrame(column)):
        assert task_test(VECTORS, given, units=given, by=given, **QUICK).t == expected.t


def test_classes_may_be_a_column():
    result = global_test(VECTORS, classes=torch.arange(40)[:, None] % 2, **QUICK)
    assert [found.name for found in result.per_class] == ["0", "1"]


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, pd.NaT, "", " ", "nan", [np.nan]])
def test_each_row_without_a_unit_is_its_own(missing):
    assert unit_ids(["b", missing, "b", missing, "a"]).tolist() == [1, 2, 1, 3, 0]


def test_rows_without_a_unit_count_as_independent():
    units = pd.Series([0, 0] + [None] * 38, dtype="Int64")
    assert global_test(VECTORS, units=units, **QUICK).units == 39


@pytest.mark.parametrize("shape", [(32, 6), (500, 4), (12, 9), (6, 200)])
def test_points_with_more_columns_are_not_taken_for_images(shape):
    with pytest.raises(InputError, match=r'only the positions.*group="c4"'):
        global_test(np.zeros((10, *shape)))


def test_small_square_rows_are_images_with_a_warning():
    with pytest.warns(UserWarning, match="read as images"):
        assert global_test(RNG.random((10, 8, 8)), **QUICK).group == "c4"


def test_rows_that_no_element_moves_are_refused():
    with pytest.raises(InputError, match="single atom"):
        global_test(CLOUDS[:, :1], species=[[6]] * 40, group="permutation")
    with pytest.raises(InputError, match="moves no row"):
        global_test(VECTORS, group=MatrixGroup(name="one", dimension=3, members=SIGNS[:1]))


def test_spoiled_rows_are_skipped_and_the_others_keep_their_numbers(monkeypatch):
    monkeypatch.setattr(Clouds, "spoiled", lambda data: (data.positions[::9] > 1e19).any(1))
    filled, kept = CLOUDS.copy(), np.delete(np.arange(40), [0, 7])
    filled[[0, 7], 0, 0] = 1e20
    units, classes = np.arange(40) // 2, np.arange(40) % 3
    found = global_test(filled, units=units, classes=classes, **QUICK)
    clean = global_test(CLOUDS[kept], units=units[kept], classes=classes[kept], **QUICK)
    assert (found.m, found.per_class) == (clean.m, clean.per_class)
    assert found.rows.index == kept[clean.rows.index].tolist()
    assert found.warnings[0].message.startswith("2 of 40 rows hold a fill value")
    found, clean = (
        task_test(rows, forces, kind="atom-vector", **QUICK)
        for rows, forces in ((filled, CLOUDS), (CLOUDS[kept], CLOUDS[kept]))
    )
    assert (found.t, found.warnings[0].code) == (clean.t, "rows_skipped")
