"""A report in a few lines for the terminal."""

from ..audits import tests_in
from ..drawing import formats
from ..report import Report
from ..report.naming import title


def summary(report: Report, places: dict[str, str]) -> str:
    """The results, then the `places` where more is to be found, by their headings."""
    lines = [line for test in tests_in(report) for line in test.lines(report)]
    lines.append(("advice", formats.wrapped(report.advice.text)))
    lines += [("warning", formats.wrapped(warning.message)) for warning in report.warnings]
    dataset, source = report.dataset, "cached" if report.cached else report.device
    heading = f"{title(dataset)}: {report.group}, {dataset.rows_used:,} rows ({source})"
    indented = (
        f"  {name:<8} {text}".replace("\n", "\n" + " " * 11)
        for name, text in (*lines, *places.items())
    )
    return "\n".join([heading, *indented, ""])
