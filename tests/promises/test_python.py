"""A program written against the functions and classes of release 0.1.0 keeps working."""

import numpy as np
import pytest

from symaudit import flows, symmetry

from .compatibility import broken_calls, broken_uses, result_type
from .release import INTERFACE

PACKAGES = {"flows": flows, "symmetry": symmetry}
ROWS, ATOMS = 40, 4


def exported(path):
    """The function or class; of a flow, the function that it wraps."""
    package, name = path.split(".")
    assert name in PACKAGES[package].__all__
    found = getattr(PACKAGES[package], name)
    return getattr(found, "fn", found)


@pytest.mark.parametrize("path", [path for path, call in INTERFACE["names"].items() if call])
def test_every_call_still_fits(path):
    assert broken_calls(INTERFACE["names"][path], exported(path)) == []


@pytest.mark.parametrize(("path", "promised"), INTERFACE["returns"].items())
def test_every_result_still_has_its_attributes(path, promised):
    assert broken_uses(promised, result_type(exported(path)), INTERFACE["objects"]) == []


def test_bad_input_is_caught_under_either_name():
    with pytest.raises(exported("symmetry.InputError")) as refusal:
        flows.Settings(rows=0).check()
    assert isinstance(refusal.value, ValueError)


@pytest.mark.parametrize(("name", "choices"), INTERFACE["choices"].items())
def test_every_choice_is_still_a_setting(name, choices):
    for choice in choices.split():
        value = [choice] if name == "tests" else choice
        settings = flows.Settings(**{name: value})
        settings.check()
        assert getattr(settings, name) == value


@pytest.mark.parametrize("role", INTERFACE["column_roles"].split())
def test_every_column_role_is_still_a_setting(role):
    settings = flows.Settings(columns=[f"{role}=name"])
    settings.check()
    assert settings.columns == [f"{role}=name"]


@pytest.mark.parametrize("kind", INTERFACE["label_kinds"].split())
def test_every_kind_of_label_is_still_tested(kind):
    random = np.random.default_rng(0)
    shape = {"class": (), "scalar": (), "tensor": (3, 3), "atom-vector": (ATOMS, 3)}.get(kind, (3,))
    labels = np.arange(ROWS) % 2 if kind == "class" else random.normal(size=(ROWS, *shape))
    positions = random.normal(size=(ROWS, ATOMS, 3))
    assert symmetry.task_test(positions, labels, kind=kind, device="cpu").kind == kind
