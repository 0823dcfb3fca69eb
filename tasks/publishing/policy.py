"""What may be published with nobody looking.

A schedule tests many datasets, and at level 0.01 one unbiased dataset in a hundred would be called
biased. So a finding needs p <= 0.001, and must show again on fresh rows where there are any:

    fresh = the tests_to_confirm(report) on other rows, or None if there are none
    if withheld_reason(report, fresh) is None: publish(screen(report, fresh), unattended=True)
"""

from collections.abc import Iterable
from typing import TypeVar

from ..card.entries import readvised
from ..report.model import (
    BiasTest,
    Caveat,
    GlobalTest,
    LocalTest,
    PartTest,
    Report,
    SubgroupTest,
    TaskTest,
)
from ..settings.modes import BIAS_GRADES, INFORMATIVE, TESTS

UNATTENDED_LEVEL = 0.001
CONFIRMATION_LEVEL = 0.01
# Fewer rows could fail to confirm even a strong bias.
LEAST_FRESH_ROWS = 100

Claim = BiasTest | TaskTest | SubgroupTest
Result = TypeVar("Result", GlobalTest, PartTest, LocalTest, TaskTest)


def own_namespaces() -> set[str]:
    """The token's user, and the organizations to which that user may write, in lower case."""
    from huggingface_hub import HfApi

    from ..runtime import hub

    me = hub.call(HfApi().whoami)
    organizations = [
        org for org in me.get("orgs", []) if org.get("roleInOrg") in ("admin", "write")
    ]
    return {account["name"].lower() for account in (me, *organizations)}


def may_publish_to(repo_id: str, namespaces: Iterable[str]) -> bool:
    """Whether the dataset belongs to one of `namespaces`. The Hub ignores letter case."""
    return repo_id.partition("/")[0].lower() in {namespace.lower() for namespace in namespaces}


def tests_to_confirm(report: Report) -> list[str]:
    """The tests that found something which could be published, if rows are left to check it on."""
    dataset = report.dataset
    drawn = dataset.rows_used + dataset.rows_skipped
    has_fresh_rows = dataset.rows_total is None or dataset.rows_total - drawn >= LEAST_FRESH_ROWS
    if not has_fresh_rows or withheld_reason(report):
        return []
    finding = {test for (test, _), result in _results(screen(report)).items() if _finds(result)}
    return [test for test in TESTS if test in finding]


def withheld_reason(report: Report, fresh: Report | None = None) -> str | None:
    """Why the main verdict is too doubtful to publish, if it is. `fresh` audits other rows."""
    if (result := report.global_) is None or not _finds(result):
        return None
    if not _finds(result, UNATTENDED_LEVEL):
        return (
            f"Not published: p = {result.p_value:.2g} is above {UNATTENDED_LEVEL}. "
            "Review the report and publish it by hand."
        )
    if fresh and not _finds(fresh.global_, CONFIRMATION_LEVEL):
        return "Not published: the bias did not show again on fresh rows."
    return None


def screen(report: Report, fresh: Report | None = None) -> Report:
    """`report` with each finding that falls short of the same standard marked inconclusive.

    A diagnosis with such a finding is left out, since its words and its code rest on all of them.
    So is one that calls a subgroup preserved which the fresh rows break.
    """
    again = _results(fresh) if fresh else None
    doubtful = [
        result
        for name, result in _results(report).items()
        if _finds(result)
        and not (
            _finds(result, UNATTENDED_LEVEL)
            and (again is None or _finds(again.get(name), CONFIRMATION_LEVEL))
        )
    ]
    diagnosis_is_doubtful = any(isinstance(result, SubgroupTest) for result in doubtful)
    if report.diagnosis and fresh and fresh.diagnosis:
        diagnosis_is_doubtful |= bool({*report.diagnosis.preserved} & {*fresh.diagnosis.broken})
    if not doubtful and not diagnosis_is_doubtful:
        return report

    def screened(result: Result) -> Result:
        if result not in doubtful:
            return result
        advice: dict[str, str] = {"advice": "unknown"} if isinstance(result, TaskTest) else {}
        return result.model_copy(update={"verdict": "inconclusive", **advice})

    global_ = report.global_ and screened(report.global_).model_copy(
        update={"parts": list(map(screened, report.global_.parts))}
    )
    note = Caveat(
        code="unconfirmed",
        message=f"This audit ran unattended, so a finding above p = {UNATTENDED_LEVEL}, or not "
        "seen again on fresh rows, is left out or shown as inconclusive.",
    )
    kept = report.model_copy(
        update={
            "global_": global_,
            "local": list(map(screened, report.local)),
            "task": list(map(screened, report.task)),
            "diagnosis": None if diagnosis_is_doubtful else report.diagnosis,
            "warnings": [*(w for w in report.warnings if w.code != note.code), note],
        }
    )
    return readvised(kept)


def _finds(result: Claim | None, level: float = 1.0) -> bool:
    """Whether `result` claims a bias or a pose signal, with a p-value of at most `level`."""
    if result is None or result.verdict not in (*BIAS_GRADES, INFORMATIVE, "broken"):
        return False
    return (1.0 if result.p_value is None else result.p_value) <= level


def _results(report: Report) -> dict[tuple[str, object], Claim]:
    """Every result, under its test and a name that it has in any audit of the same data."""
    whole, subgroups = report.global_, report.diagnosis.tests if report.diagnosis else []
    return {
        **({("global", None): whole} if whole else {}),
        **{("global", part.part): part for part in (whole.parts if whole else [])},
        **{("local", scale.scale): scale for scale in report.local},
        **{("task", task.label): task for task in report.task},
        **{("diagnose", test.group): test for test in subgroups},
    }
