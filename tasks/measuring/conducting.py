"""From a sample to its report, whether or not a flow and a cache stand around it."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime

from ...symmetry.audits.advice import advise
from ...symmetry.errors import InputError
from ...symmetry.learning.progress import Progress
from ...symmetry.options import Options
from ...symmetry.results import Caveat
from ...symmetry.sample import Sample
from ..audits import TESTS
from ..audits.base import SymmetryTest, changed
from ..rendering.pose_calls import pose_calls
from ..report.model import Report, StatedSettings
from ..runtime import terminal
from ..runtime.environment import own_version
from .audit import Audit


def conduct(audit: Audit, first: Sequence[SymmetryTest] = ()) -> Audit:
    """The tests `first`, and then those of the settings. Bad input is refused before any runs."""
    tests = [*first, *(test for test in TESTS if test.name in audit.settings.tests)]
    for test, obstacle in [(test, test.obstacle(audit)) for test in tests]:
        if not obstacle:
            audit.results |= test.holding(test.run(audit))
        elif len(tests) == 1:
            raise InputError(f"{audit.name} has {obstacle}. Mend that, or choose other --tests.")
        elif test.often_applies:
            terminal.say(f"{audit.name}: no {test.name} test, as there is {obstacle}.")
    if audit.units is None:
        notes, audit.units = audit.run(tests[0], storage_notes)
        audit.warnings[:0] = notes
    return audit


def storage_notes(sample: Sample, options: Options, _: Progress) -> tuple[list[Caveat], int]:
    """What preparing the rows found, which bears on every test, and the independent units."""
    from ...symmetry.kinds.preparing import prepare

    prepared = prepare(sample, options)
    return [*prepared.rows.caveats, *prepared.units.caveats], prepared.units.independent


def report_of(audit: Audit) -> Report:
    described = audit.described
    stated = ("kind", "side", "columns", "turning", "rows_total", "rows_used", "rows_skipped")
    dataset = asdict(audit.sample.target) | {name: getattr(described, name) for name in stated}
    dataset |= {"units": audit.units, "unit_column": described.unit}
    del dataset["declared"]
    dataset["other_splits"] = audit.other_splits
    report = Report.model_validate(
        {
            "version": own_version(),
            "group": described.group,
            "settings": StatedSettings.of(audit.settings),
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "device": ", ".join(sorted(audit.devices)),
            "cached": not audit.computed,
            "dataset": dataset,
            **audit.results,
            "portrait": audit.figures,
            "advice": advise(None, []),
            "warnings": list(dict.fromkeys([*described.warnings, *audit.warnings])),
        }
    ).readvised()
    codes = [call.code for call in pose_calls(report) if call.code]
    return changed(report, advice=changed(report.advice, code=codes[-1] if codes else None))
