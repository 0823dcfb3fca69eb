"""A report in a few lines for the terminal."""

from ..audits import tests_in
from ..drawing import formats
from ..report import Report
from ..report.naming import title
from . import wording


def summary(report: Report, places: dict[str, str]) -> str:
    """What was found and what to do; the results; the `places` that hold more, by heading."""
    source = "cached" if report.cached else report.device
    lines = [("audited", f"{report.group}, {wording.coverage(report)} ({source})")]
    lines += [line for test in tests_in(report) for line in test.lines(report)]
    lines.append(("advice", formats.wrapped(wording.advice(report).text)))
    for call in wording.calls(report):
        lines.append(("augment", "\n".join([formats.wrapped(call.text), *call.code.splitlines()])))
    for each in wording.advice(report).augmentations:
        lines.append(("paste", "\n".join([formats.wrapped(each.text), *wording.to_paste(each)])))
    lines += [("warning", formats.wrapped(warning)) for warning in wording.warnings(report)]
    if remedy := wording.remedy(report):
        lines.append(("remedy", formats.wrapped(remedy)))
    indented = formats.beside_headings([*lines, *places.items()])
    found = f"{formats.one_line(title(report.dataset))}: {wording.headline(report)}"
    return "\n".join([found, wording.action(report), *indented, ""])
