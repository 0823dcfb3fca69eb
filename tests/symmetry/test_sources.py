"""Which source of a merged set is aligned."""

import numpy as np
import pytest

from symaudit.symmetry import InputError, global_test

QUICK = {"effort": "quick", "device": "cpu"}


def test_each_source_answers_for_its_own_rows():
    sizes = {"up": 400, "down": 400, "random": 400, None: 5}
    by = [name for name, size in sizes.items() for _ in range(size)]
    rows = np.random.default_rng(0).normal(size=(len(by), 3))
    rows[:, 2] += [{"up": 5, "down": -5}.get(name, 0) for name in by]
    found = {each.value: each for each in global_test(rows, by=by, **QUICK).by}
    assert {value: each.verdict for value, each in found.items()} == {
        "(no value)": "inconclusive",
        "down": "strong",
        "random": "none",
        "up": "strong",
    }
    assert found["(no value)"].m is None
    assert found["random"].low < 0.5 < found["random"].high


def test_of_many_values_the_commonest_are_tested():
    rows = np.random.default_rng(0).normal(size=(60, 3))
    result = global_test(rows, by=[*range(30), *[99] * 30], **QUICK)
    assert len(result.by) == 20
    assert [each.value for each in result.by if each.m is not None] == ["99"]
    assert "sources_left_out" in [warning.code for warning in result.warnings]
    with pytest.raises(InputError, match="60 rows hold 60 values"):
        global_test(rows, by=rows[:, 0])
