"""The checks behind the promises catch each kind of break, and let additions pass."""

from dataclasses import make_dataclass

import pytest
from pydantic import create_model

from .compatibility import broken_calls, broken_uses, key_paths, lost

OBJECTS = {
    "Result": {"attributes": "parts", "holds": {"parts": "list of Part"}},
    "Part": {"fields": "low high", "methods": {"width": "(scale=1)"}},
}


def result(fields="low high", width=lambda self, scale=1: None, container=list):
    part = make_dataclass("Renamed", fields.split(), namespace={"width": width} if width else {})
    return create_model("Renamed", parts=(container[part] | None, None))


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda data, rows=5, *, seed=0: None, None),
        (lambda data=None, rows=5, more=1, seed=0, *, other=2, **rest: None, None),
        (lambda data, rows=5: None, "seed cannot be passed as before"),
        (lambda values, rows=5, *, seed=0: None, "data cannot be passed as before"),
        (lambda data, /, rows=5, *, seed=0: None, "data cannot be passed as before"),
        (lambda data, *, rows=5, seed=0: None, "rows cannot be passed as before"),
        (lambda data, more=1, rows=5, *, seed=0: None, "rows has moved"),
        (lambda data, rows=6, *, seed=0: None, "rows has another default"),
        (lambda data, rows=5, *, seed: None, "seed has another default"),
        (lambda data, rows=5, *, seed=0, more: None, "more is new and required"),
    ],
)
def test_calls(function, cause):
    assert broken_calls("(data, rows=5, *, seed=0)", function)[:1] == ([cause] if cause else [])


def test_a_class_may_be_renamed_and_gain_a_field():
    assert broken_uses("Result", result("low high middle"), OBJECTS) == []


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        (result("low"), "Part.high is gone"),
        (result("low middle high"), "the fields of Part have moved"),
        (result(width=None), "Part.width is gone"),
        (result(width=lambda self: None), "Part.width: scale cannot"),
        (result(container=set), "is not a list of Part"),
        (dict, "Result.parts is gone"),
    ],
)
def test_a_changed_class_is_caught(changed, cause):
    [found] = broken_uses("Result", changed, OBJECTS)
    assert cause in found


@pytest.mark.parametrize(
    ("new", "places"),
    [
        ({"local": [{"m": 0.5, "p": None, "auc": 1}], "novelty": 1}, []),
        ({"local": [{"m": 0.5}]}, [".local[0].p"]),
        ({"local": [{"m": 0.6, "p": None}]}, [".local[0].m"]),
        ({"local": []}, [".local"]),
        ({"local": None}, [".local"]),
    ],
)
def test_stored_values(new, places):
    assert lost({"local": [{"m": 0.5, "p": None}]}, new) == places


def test_keys_are_found_at_any_depth():
    assert key_paths({"local": [{"m": 1}, {"p": None}]}) == {".local", ".local[].m", ".local[].p"}
