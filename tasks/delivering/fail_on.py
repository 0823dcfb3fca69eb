"""`--fail-on`: does a result reach a grade?"""

from ...symmetry.errors import InputError
from ..report.model import Report
from ..report.naming import title
from ..runtime import terminal
from ..settings.modes import BIAS_GRADES, INFORMATIVE


def check_can_be_met(verdict: str, tests: list[str]) -> None:
    """A gate that can never close would pass for one that found nothing."""
    deciding = ["task"] if verdict == INFORMATIVE else ["global", "local"]
    if not set(deciding) & set(tests):
        raise InputError(f"--fail-on {verdict} needs the {deciding[0]} test; add it to --tests.")


def meets(report: Report, verdict: str) -> bool:
    """A grade of bias is judged by the global test, or by the local one when only that ran."""
    if verdict == INFORMATIVE:
        return any(task.verdict == INFORMATIVE for task in report.task)
    tests = [report.global_] if report.global_ else report.local
    return any(BIAS_GRADES.get(test.verdict, 0) >= BIAS_GRADES[verdict] for test in tests)


def any_meets(reports: list[Report], verdict: str) -> bool:
    met = [title(report.dataset) for report in reports if meets(report, verdict)]
    if met:
        terminal.say(f"--fail-on {verdict} is met by {', '.join(met)}.")
    elif verdict == INFORMATIVE and (unlabelled := [r for r in reports if not r.task]):
        name = title(unlabelled[0].dataset)
        raise InputError(f"--fail-on {verdict} needs a label for {name}; give --label COL[:KIND].")
    return bool(met)
