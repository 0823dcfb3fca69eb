"""Quick, seeded versions of the benchmarks."""

from collections import Counter
from statistics import fmean

import pytest

from benchmarks import ordinary
from benchmarks.calibration import ALLOWED_SHARE, ARMS, AT_VERDICT_LEVEL
from benchmarks.calibration import audit as false_claims
from benchmarks.rows import read
from symaudit.symmetry.audits.global_ import run_global
from symaudit.symmetry.audits.task import run_task
from symaudit.symmetry.options import Options

QUICK = Options(effort="quick", device="cpu")


@pytest.mark.parametrize(
    ("name", "count", "floor"),
    [("qm9", 3000, 0.86), ("mnist", 3000, 0.85), ("modelnet10", 1000, 0.93)],
)
def test_real_sets_are_aligned_until_they_are_turned(shared_data, name, count, floor):
    rows = read(shared_data, name, count)
    stored, turned = (run_global(each.sample(), QUICK) for each in (rows, rows.turned(seed=0)))
    assert stored.m > floor
    assert "compressed" not in [warning.code for warning in stored.warnings]
    assert turned.verdict == "none"


def test_a_hundred_molecules_are_enough(shared_data):
    assert run_global(read(shared_data, "qm9", 100).sample(), QUICK).p_value <= 0.01


def test_the_dipole_is_informative_only_once_it_lies_on_z(shared_data):
    rows = read(shared_data, "qm7b_dipole")
    stored, on_z = (
        run_task(sample, sample.labels[0], QUICK)
        for sample in (rows.sample(), rows.dipole_on_z().sample())
    )
    assert stored.t == pytest.approx(1, abs=0.1)
    assert on_z.t > 2.5


def test_calibration(shared_data):
    audits = [false_claims(shared_data, "cpu", ARMS[number % 3], number) for number in range(10)]

    # At the level of our verdicts, 30 tests of symmetric rows reject twice 1 time in 28.
    rejections = [false for claims in audits for false in claims.pop(AT_VERDICT_LEVEL)]
    assert len(rejections) == 30
    assert sum(rejections) <= 1

    # At level 0.05, four false claims in ten audits have a chance of 1 in 1,000.
    false, misses = Counter(), []
    for claims in audits:
        for claim, each in claims.items():
            false[claim] += sum(each) / max(len(each), 1)
            misses += each if "misses" in claim else []
    assert len(false) == 7
    assert max(false.values()) < 4
    assert fmean(misses) <= ALLOWED_SHARE


def test_rows_saved_as_people_save_them(shared_data):
    outcomes = [ordinary.audit(shared_data, 1000, number) for number in range(21, 29)]
    assert len({step for each in outcomes for step in each.chain}) >= 10
    assert {each.name for each in outcomes} >= {"modelnet10", "qm9", "mp20", "mnist", "clothing"}
    assert [share.what for share in ordinary.shares(outcomes) if share.missed] == []
    assert [codes for each in outcomes for codes in each.warnings if codes] == []
