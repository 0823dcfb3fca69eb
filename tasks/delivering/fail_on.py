"""`--fail-on`: does a result reach a grade?"""

from ...symmetry.errors import InputError
from ..audits import TESTS, tests_in
from ..audits.base import SymmetryTest
from ..report import Report
from ..report.naming import title
from ..runtime import terminal


def check_can_be_met(verdict: str, tests: list[str]) -> None:
    """Without a test that can give this verdict, the command would exit with 0 on any data."""
    if not any(test.name in tests for test in _giving(verdict)):
        name = _giving(verdict)[0].name
        raise InputError(f"--fail-on {verdict} needs the {name} test; add it to --tests.")


def meets(report: Report, verdict: str) -> bool:
    """Of the tests that can give this verdict, the first that ran decides."""
    return any(
        test.grades.get(result.verdict, 0) >= test.grades[verdict]
        for test in _giving(verdict, report)[:1]
        for result in test.results(report)
    )


def any_meets(reports: list[Report], verdict: str) -> bool:
    met = [title(report.dataset) for report in reports if meets(report, verdict)]
    untested = [title(report.dataset) for report in reports if not _giving(verdict, report)]
    if met:
        terminal.say(f"--fail-on {verdict} is met by {', '.join(met)}.")
    elif untested and (needs := _giving(verdict)[0].needs):
        raise InputError(f"--fail-on {verdict} needs {needs.format(name=untested[0])}.")
    return bool(met)


def _giving(verdict: str, report: Report | None = None) -> list[SymmetryTest]:
    return [test for test in (tests_in(report) if report else TESTS) if verdict in test.grades]
