import pytest

from symaudit.tasks.delivering.fail_on import meets

from ..reports import report, scale, task, whole

GRADES = ("detected", "weak", "moderate", "strong")


@pytest.mark.parametrize(
    ("verdict", "met"),
    [
        ("strong", GRADES),
        ("moderate", GRADES[:3]),
        ("weak", GRADES[:2]),
        ("detected", GRADES[:2]),
        ("none", ()),
        ("inconclusive", ()),
    ],
)
def test_a_verdict_meets_its_grade_and_the_weaker_ones(verdict, met):
    only_local = report(global_=None, local=[scale(1, verdict="none"), scale(2, verdict=verdict)])
    for audit in (report(global_=whole(verdict=verdict)), only_local):
        assert tuple(grade for grade in GRADES if meets(audit, grade)) == met


def test_informative_is_met_by_any_label():
    assert not meets(report(), "informative")
    assert meets(report(task=[task(), task("dipole", 3.0, "informative")]), "informative")
