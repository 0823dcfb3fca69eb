"""`--fail-on`: does a result reach a grade?"""

from collections.abc import Sequence

from ...symmetry.errors import InputError, unknown_name
from ..audits import CHANGED, TESTS, grades, tests_in
from ..audits.base import SymmetryTest
from ..audits.global_ import GlobalTest
from ..loading.errors import listed
from ..report import Report
from ..report.naming import Audited, title
from ..runtime.errors import FailOnError


def check_can_be_met(verdict: str, tests: list[str]) -> None:
    """Without a test that can give this verdict, the command would exit with 0 on any data."""
    giving = [GlobalTest()] if verdict == CHANGED else _giving(verdict)
    if not giving:
        raise unknown_name("--fail-on value", verdict, [CHANGED, *grades()])
    if not any(test.name in tests for test in giving):
        raise InputError(f"--fail-on {verdict} needs the {giving[0].name} test; add it to --tests.")


def meets(report: Report, verdict: str) -> bool:
    """Of the tests that can give this verdict, the first that ran decides."""
    return any(
        test.grades.get(result.verdict, 0) >= test.grades[verdict]
        for test in _giving(verdict, report)[:1]
        for result in test.results(report)
    )


def met_by(
    verdict: str, reports: Sequence[Report], changed: Sequence[Audited]
) -> Sequence[Audited]:
    return changed if verdict == CHANGED else [r.dataset for r in reports if meets(r, verdict)]


def raise_if_met(verdict: str, reports: Sequence[Report], changed: Sequence[Audited] = ()) -> None:
    if met := met_by(verdict, reports, changed):
        raise FailOnError(f"--fail-on {verdict} is met by {listed(map(title, met))}.")


def require_tested(verdict: str, reports: Sequence[Report]) -> None:
    untested = [title(report.dataset) for report in reports if not _giving(verdict, report)]
    if untested and (needs := _giving(verdict)[0].needs):
        raise InputError(f"--fail-on {verdict} needs {needs.format(name=untested[0])}.")


def _giving(verdict: str, report: Report | None = None) -> list[SymmetryTest]:
    return [test for test in (tests_in(report) if report else TESTS) if verdict in test.grades]
